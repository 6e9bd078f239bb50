/*
 * Runs a user's command with /bin/sh, in a session of its own, with no input, no signal blocked or
 * ignored, and none of our descriptors but standard output and error. A thread starts it and waits
 * for it. Its status is learnt even if the process reaps all its children elsewhere.
 *
 * Only the collector's thread calls these.
 */
#pragma once

#include "base/text.h"
#include "output/mailbox.h"
#include "output/owner.h"

/* All that it points to is copied, but for the mailbox. */
struct shell_request {
    const char *line;
    const struct text *variables; /* each NAME=VALUE and a NUL */
    const char *directory;        /* or NULL; if it cannot be entered, "/" is used */
    /* If this is another user, the command gets neither our environment nor our output. */
    const struct owner *owner;
    struct mailbox *mailbox;
    void (*ended)(void *context, const struct error *error); /* NULL after a status of 0 */
    void *context;
};

struct shell_command;

/* The command is freed once `ended` has returned. */
int shell_command_start(struct shell_command **out, const struct shell_request *request,
                        struct error *error);

/* `ended` will not be called. The command runs on, and is still reaped. */
void shell_command_abandon(struct shell_command *command);
