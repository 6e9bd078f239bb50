/* A flow's results as JSON. docs/flows.md describes the members. */
#pragma once

#include "analysis/flow/flow.h"
#include "base/json.h"
#include "render/flow/flow_view.h"

/* Writes one object, as an element of an open array. */
void flow_json(struct json *json, const struct flow_results *results, struct flow_view view);
