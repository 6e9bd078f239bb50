/* The verdicts on rules, for a terminal or a CI job's log. */
#pragma once

#include "analysis/rule/rule_report.h"
#include "render/page.h"

/* The examples of each broken rule, and last, where a log is read first, a line for every rule. */
void rule_text(const struct page *page, const struct rule_report *report);

/* Only one rule's examples. */
void rule_text_examples(const struct page *page, const struct rule_result *result);
