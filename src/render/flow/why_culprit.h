/* The words for what the kernel's events tell of a part of a hop, or fail to. */
#pragma once

#include "analysis/flow/queueing.h"
#include "base/json.h"

/* For any state but `queued`. It adds nothing where there is nothing to say. */
void why_add_culprit(struct text *out, const struct why_part *part);

/* Adds the same to an open object, as members. */
void why_culprit_json(struct json *json, const struct why_part *part);
