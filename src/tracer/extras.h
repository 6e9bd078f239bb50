/* The contexts that only the writing thread can know, gathered when a gate asks for them. */
#pragma once

#include "tracer/process.h"

/* Fills `out` as layout.h has it, and returns the size. Without a writer, counters read 0. */
uint32_t extras_gather(char out[EXTRAS_SIZE_MAX], unsigned gate, struct writer *writer,
                       const void *caller);

/* Closes the thread's perf counters. */
void extras_close(struct writer *writer);
