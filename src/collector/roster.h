/* The collector's dealings with each process: taking it on, looking after it, and letting it go. */
#pragma once

#include "collector/collector.h"

/* Takes on the processes that have appeared. */
void roster_admit(struct collector *collector);

/* Has every channel that is not off decide about the kinds and rules that are new. */
void roster_meet_kinds(struct collector *collector);

/* Reads a source's new descriptions, and has every channel and gate follow them. */
void roster_meet_events(struct collector *collector, struct source *source);

/* Gives a source the present selection, and sets its gates. */
void roster_publish(struct collector *collector, struct source *source);

/* Replays a source's facts into a channel, if that follows it: all, or those of the kinds owed. */
void roster_replay(struct collector *collector, struct source *source, struct channel *channel,
                   bool only_owed);

/* Passes on to the channels what a source has lost between two times. */
void roster_count_losses(struct collector *collector, struct source *source, uint64_t begin,
                         uint64_t end);

/* Finds out who has died, and notes trouble that programs have left word of. It costs more. */
void roster_make_rounds(struct collector *collector);

/* Lets go of the sources that are damaged, or dead and drained; or of all. Commit first. */
void roster_dismiss(struct collector *collector, bool all);

/* For admission.c. */

#define PROCESS "process %u (%s)"
#define PROCESS_OF(source) (source)->identity.pid, (source)->identity.name

/* Tells the channels that follow the source, or all if it is NULL, of a loss of unknown size. */
void roster_lose_unknown_number(struct collector *collector, const struct source *source,
                                uint64_t begin);

/* Counts and notes a process that is not traced. Call it with the cause in `collector->refusal`. */
void roster_refuse(struct collector *collector, uint32_t pid, const char *name);

/* These two also serve `record -p` of a process that the daemon holds. */

/* Whether a buffer with the wanted pid is that of a dead process, or of another namespace's. */
bool runtime_passes_over(const struct runtime *runtime, const struct source *source);

/* Notes that a running process cannot be given another size of buffer. */
void source_note_kept_size(const struct source *source, const struct notes *notes);
