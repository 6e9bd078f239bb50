/* What `eosin flows` does when it is given no flow: it proposes some. */
#pragma once

#include "analysis/flow/flow_matcher.h"
#include "cli/reading.h"

/* Reads a sample from the start of an open reading, and prints the proposals as text or JSON. */
int propose_flows(struct reading *reading, const struct arguments *arguments,
                  struct flow_limits limits, struct error *error);
