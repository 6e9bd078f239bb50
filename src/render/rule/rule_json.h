/* The verdicts on rules as JSON. */
#pragma once

#include "analysis/rule/rule_report.h"
#include "base/json.h"

/* Adds the member "rules" to an open object. */
void rule_json(struct json *json, const struct rule_report *report);
