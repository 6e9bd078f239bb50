/* The verdicts on rules as JUnit XML, which CI servers show as test results. */
#pragma once

#include "analysis/rule/rule_report.h"
#include "base/text.h"

/*
 * Appends a whole document, with a test for each rule: failed if it was broken, and skipped if it
 * had nothing to judge. Damage adds a test that ends in an error.
 */
void rule_junit(struct text *out, const struct rule_report *report, const char *trace);
