/* What a reader must know before trusting a flow's figures, each in a sentence or two. */
#pragma once

#include "analysis/flow/flow.h"

/* The note lasts until the call returns. */
typedef void note_taker(void *context, const char *note);

void flow_notes(const struct flow_results *results, note_taker *take, void *context);
