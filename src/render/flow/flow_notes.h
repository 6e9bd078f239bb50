/* What a reader must know before trusting a flow's figures, each in a sentence or two. */
#pragma once

#include "analysis/flow/flow.h"
#include "render/note_taker.h"

void flow_notes(const struct flow_results *results, note_taker *take, void *context);
