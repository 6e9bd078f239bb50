/* Why a snapshot was taken. These add nothing if no trigger took it. */
#pragma once

#include "analysis/snapshot_reason.h"
#include "base/json.h"
#include "render/page.h"

void reason_text(const struct page *page, struct snapshot_reason *reason);

/* Adds the member "trigger" to an open object; with its events, if they have been offered. */
void reason_json(struct json *json, const struct snapshot_reason *reason, bool has_events);
