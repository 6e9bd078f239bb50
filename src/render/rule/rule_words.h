/* What the reports on rules say, in the same words whatever the format. These append to `out`. */
#pragma once

#include "analysis/rule/rule_report.h"
#include "base/text.h"
#include "render/flow/flow_notes.h"

/* "kept", "broken" or "untested". */
const char *rule_verdict_word(enum rule_verdict verdict);

/* As it was written, on one line. */
void rule_words_condition(struct text *out, const struct rule_definition *rule);

/* "33 of 1,000 flows", or why there was nothing to judge. */
void rule_words_outcome(struct text *out, const struct rule_result *result);

/* "took 2.84 ms, from 12:15:24.476857508". */
void rule_words_violation(struct text *out, const struct rule_result *result,
                          const struct violation *violation);

/* The name of a violation's event number `index`: its stage's label, or else its own. */
const char *rule_step_label(const struct rule_result *result, const struct violation *violation,
                            size_t index);

/* What a reader must know before trusting one rule's verdict, and before trusting any. */
void rule_notes(const struct rule_report *report, const struct rule_result *result,
                note_taker *take, void *context);
void rule_report_notes(const struct rule_report *report, note_taker *take, void *context);
