/*
 * What the commands that talk to the daemon share: the connection, its notes, --json, the exit
 * status. A command's `run` is `return client_run(arguments, work)`.
 */
#pragma once

#include "base/arena.h"
#include "cli/arguments.h"
#include "control/connection.h"

struct client {
    const struct arguments *arguments;
    struct eosin_ctl *ctl; /* it connects at its first request */
    struct error error;    /* of the work, when that returns -1 */
    struct text out;       /* printed unless --json or --quiet was given */
    struct arena arena;    /* lasts as long as the work */
    bool json;
    int status; /* of the first failure that was passed over */
};

/* The table that holds --json. */
extern const struct option_spec client_options[];

/* Runs the work, prints its text and its error, and returns the exit status. */
int client_run(const struct arguments *arguments, int (*work)(struct client *client));

/*
 * Wraps a call of the library, and returns what that returned: says the notes, and takes over the
 * error. The result is `client->ctl->result`, until the next call.
 */
int client_check(struct client *client, int called);

/* The same, and with --json it prints the result as a line. */
int client_report(struct client *client, int called);

/* In a list of things to do: says the error if `result` is one, and keeps its exit status. */
void client_carry_on(struct client *client, int result);

/* Prints `out` now. */
int client_flush(struct client *client);

/* Adds a line to `out`, with its control characters escaped. */
void client_line(struct client *client, const char *format, ...) PRINTF_LIKE(2);

/* Returns a string of the latest result, or "" if it has none. */
const char *client_result(const struct client *client, const char *key);
