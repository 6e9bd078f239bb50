/* Why a snapshot was taken. These add nothing if no trigger took it. */
#pragma once

#include "analysis/flow/flow.h"
#include "base/json.h"
#include "render/page.h"

/* `why` is NULL, or results that hold the offender, whose hops are then split by cause. */
void reason_text(const struct page *page, struct snapshot_reason *reason,
                 const struct flow_results *why);

/* Adds the member "trigger" to an open object; with its events, if they have been offered. */
void reason_json(struct json *json, const struct snapshot_reason *reason, bool has_events,
                 const struct flow_results *why);
