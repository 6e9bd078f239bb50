#include "analysis/rule/rule_report.h"

#include <stdlib.h>

static int worst_first(const void *left, const void *right)
{
    const struct rule_example *a = left, *b = right;
    if (a->violation.uncertain != b->violation.uncertain)
        return a->violation.uncertain ? 1 : -1;
    if (a->badness != b->badness)
        return a->badness > b->badness ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static void trim_examples(struct rule_report *report, size_t rule)
{
    struct rule_result *result = &report->results[rule];
    if (result->examples.count)
        qsort(result->examples.items, result->examples.count, sizeof(struct rule_example),
              worst_first);
    while (result->examples.count > report->most_examples) {
        result->is_trimmed = true;
        rule_engine_release(report->engine, rule,
                            result->examples.items[--result->examples.count].violation.chain);
    }
}

/* Examples gather until there are twice too many. The least bad that then stays sets the bar. */
static int keep_if_bad(void *context, const struct violation *violation, struct error *error)
{
    struct rule_report *report = context;
    struct rule_result *result = &report->results[violation->rule];
    struct rule_example example = {
        *violation,
        result->rule->below ? -violation->value : violation->value,
        result->counts.violations++,
    };
    if (result->is_trimmed &&
        worst_first(&example, &result->examples.items[report->most_examples - 1]) > 0)
        return 0;
    if (!array_push(&result->examples, example))
        return error_no_memory(error);
    chain_hold(violation->chain);
    if (result->examples.count / 2 >= report->most_examples)
        trim_examples(report, violation->rule);
    return 0;
}

int rule_report_start(struct rule_report *report, const struct rule_set *set,
                      struct flow_limits limits, uint64_t most_examples, struct error *error)
{
    *report = (struct rule_report){.limits = limits, .most_examples = most_examples};
    if (!(report->results = calloc(set->rules.count + 1, sizeof(*report->results))))
        return error_no_memory(error);
    for (; report->count < set->rules.count; report->count++) {
        const struct rule_entry *entry = &set->rules.items[report->count];
        const struct rule_definition *rule = entry->definition;
        report->results[report->count] = (struct rule_result){
            rule, rule->event ? NULL : set->flows.items[rule->flow], entry->origin};
    }
    struct rule_observer observer = {.concluded = most_examples ? keep_if_bad : NULL,
                                     .context = report};
    return rule_engine_create(&report->engine, set, limits, observer, error);
}

int rule_report_finish(struct rule_report *report, struct error *error)
{
    if (rule_engine_finish(report->engine, error) < 0)
        return -1;
    for (size_t i = 0; i < report->count; i++) {
        struct rule_result *result = &report->results[i];
        result->counts = rule_engine_counts(report->engine, i);
        if (result->counts.violations)
            result->verdict = RULE_BROKEN;
        else
            result->verdict = result->counts.judged ? RULE_KEPT : RULE_UNTESTED;
        report->verdicts[result->verdict]++;
        trim_examples(report, i);
    }
    return 0;
}

void rule_report_free(struct rule_report *report)
{
    rule_engine_free(report->engine);
    for (size_t i = 0; i < report->count; i++)
        free(report->results[i].examples.items);
    free(report->results);
}

const struct chain *violation_step(const struct violation *violation, size_t index)
{
    const struct chain *chain = violation->chain;
    for (size_t steps = violation->length - 1 - index; steps; steps--)
        chain = chain->previous;
    return chain;
}
