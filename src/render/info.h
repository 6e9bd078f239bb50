/* A finished summary, for a person and for a program. */
#pragma once

#include "analysis/snapshot_reason.h"
#include "analysis/summary.h"
#include "base/json.h"

struct info_style {
    bool unicode; /* the terminal can show block characters */
    bool all;     /* do not shorten long lists */
};

void info_text(struct text *out, const struct summary *summary,
               const struct snapshot_reason *reason, struct info_style style);
void info_json(struct json *json, const struct summary *summary,
               const struct snapshot_reason *reason);
