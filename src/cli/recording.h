/* One run of `eosin record`, which has a collector of its own or else goes through the daemon. */
#pragma once

#include <limits.h>

#include "cli/program.h"
#include "cli/record_flight.h"
#include "output/framer.h"

struct recording {
    struct record_options options; /* a shallow copy */
    struct notes notes;
    struct program program;
    struct runtime runtime;
    struct collector *collector; /* these two stay off if the daemon records */
    struct channel *channel;
    struct framer *framer; /* NULL if it records into memory, with the next */
    struct record_flight flight;
    char trace_path[PATH_MAX];
    uint64_t began;
    uint64_t last_traced; /* when the command, or a traced descendant, was last known to run */
    uint64_t command_ended;
    bool told_waiting;
    bool was_refused; /* the process of -p could not be held */
};

/* In place of an exit status: nothing has been done or said, and another way may work. */
enum {
    RECORD_AGAIN = -1
};

/* With its own collector. Leaves no trace behind if it fails. */
int recording_start(struct recording *recording, struct error *error);

/* Makes passes until the recording is over, and the snapshots under way have their events. */
int recording_collect(struct recording *recording, struct error *error);

/* Notes the names in the options that fit none of the events met so far. */
void recording_review_names(const struct recording *recording);

/* Says that the process of -p is being recorded. */
void recording_announce(struct recording *recording);

/* Waits for `fd`, which may be -1, and meanwhile handles signals and the flight's mailbox. */
void recording_wait(struct recording *recording, int fd, int64_t ns);

/* Waits until the flight's snapshots and commands are done. Ctrl-C gives up the commands. */
void recording_await_snapshots(struct recording *recording);

/* Does all of -p, up to its report, if a daemon that we can reach holds the process. Needs json-c.
 */
int record_through_daemon(struct recording *recording);
