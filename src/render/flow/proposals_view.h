/* Proposed flows, each with a command line that follows it. */
#pragma once

#include "analysis/propose/proposals.h"
#include "base/json.h"
#include "render/page.h"

/* `command` is quoted for a shell already, and lacks only --flow. */
void proposals_text(const struct page *page, const struct proposals *proposals,
                    const struct sample *sample, const char *command);

/* Adds "proposals" and "sample" to an open object. */
void proposals_json(struct json *json, const struct proposals *proposals,
                    const struct sample *sample, const char *command);
