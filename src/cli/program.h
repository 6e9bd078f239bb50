/* The program that `eosin record` runs or joins, and the signals that say when it is over. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

enum {
    ALTERED_SIGNALS = 3
};

struct program {
    pid_t pid;
    bool is_child;
    bool ended;
    int status;           /* of a child that has ended, as a shell would give it */
    bool has_descendants; /* that outlive a child */
    bool interrupted;     /* the user has asked for the end */

    bool keeps_usr1; /* set it, and SIGUSR1 is not passed on but sets the next */
    bool has_usr1;

    int signals; /* readable when program_update() has something to do */
    sigset_t mask;
    struct sigaction actions[ALTERED_SIGNALS];
};

/* From here on, signals that would end this process only set `interrupted`. */
int program_prepare(struct program *program, struct error *error);

/* Starts the command, as this process was started. If it cannot, `status` is 126 or 127. */
int program_start(struct program *program, char **command, const char *runtime_folder,
                  struct error *error);

/* Handles signals: passes them on to a child, and notices its end. */
void program_update(struct program *program);

bool program_has_gone(const struct program *program);
