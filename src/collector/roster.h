/* The collector's dealings with each process: taking it on, looking after it, and letting it go. */
#pragma once

#include "collector/collector.h"

/* Takes on the processes that have appeared. Like the next, it is false if memory is short. */
bool roster_admit(struct collector *collector);

/* Reads a source's new descriptions, and has every session and gate follow them. */
bool roster_meet_events(struct collector *collector, struct source *source);

/* Passes on to the sessions what a source has lost between two times. */
void roster_count_losses(struct collector *collector, struct source *source, uint64_t begin,
                         uint64_t end);

/* Finds out who has died, and notes trouble that programs have left word of. It costs more. */
void roster_make_rounds(struct collector *collector);

/* Lets go of the sources that are damaged, or dead and drained; or of all. Commit first. */
void roster_dismiss(struct collector *collector, bool all);
