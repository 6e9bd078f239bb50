#include "analysis/flow/flow_definition.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/flow/ready_flows.h"
#include "base/glob.h"
#include "base/units.h"

enum {
    MOST_STAGES = 256 /* matching recurses once a stage */
};

static const char default_name[] = "flow";

/* Editors and documents turn "->" into any of the others. */
static bool take_arrow(struct scanner *scanner)
{
    return scanner_take(scanner, "->") || scanner_take(scanner, "\u2192") ||
           scanner_take(scanner, "\u27f6") || scanner_take(scanner, "\u2013>") ||
           scanner_take(scanner, "\u2014>");
}

static bool ends_bare_word(const struct scanner *scanner, size_t at)
{
    struct scanner ahead = {.source = scanner->source, .at = at};
    const char *rest = scanner_rest(&ahead);
    return ahead.at != at || strchr("[]()=,'", *rest) || scanner_at_string(&ahead) ||
           take_arrow(&ahead);
}

int flow_scan_word(struct scanner *scanner, const char *what, struct span *word)
{
    if (scanner_at_string(scanner))
        return scanner_take_string(scanner, word);
    *word = span_between(scanner->at, scanner->at);
    while (!ends_bare_word(scanner, word->end))
        word->end++;
    scanner->at = word->end;
    return word->end > word->begin ? 0 : scanner_expected(scanner, what);
}

static int scan_keys(struct flow_stage *stage, struct scanner *scanner)
{
    do {
        if (!array_push(&stage->keys, (struct flow_key){0}))
            return error_no_memory(scanner->error);
        struct flow_key *key = &stage->keys.items[stage->keys.count - 1];
        if (reference_scan(&key->own, scanner) < 0)
            return -1;
        if (!scanner_take(scanner, "="))
            scanner->at = key->own.span.begin; /* (f) is (f = f) */
        if (reference_scan(&key->earlier, scanner) < 0)
            return -1;
    } while (scanner_take(scanner, ","));

    if (scanner_take(scanner, ")"))
        return 0;
    return scanner_expected(scanner, "\")\" after the keys, which are written (f) or (f = g, h)");
}

static int scan_use(struct flow_stage *stage, bool is_first, struct scanner *scanner)
{
    scanner_rest(scanner);
    size_t begin = scanner->at;
    if (scanner_take_word(scanner, "once"))
        stage->use = FLOW_ONCE;
    else if (scanner_take_word(scanner, "fifo"))
        stage->use = FLOW_FIFO;
    if (!is_first || stage->use == FLOW_FAN_OUT)
        return 0;
    return scanner_fail(scanner, span_between(begin, scanner->at),
                        "the first stage has no chain to use up; move this to the next stage");
}

/* Takes over the name, which is NULL if memory was short. */
static int add_pattern(struct flow_stage *stage, char *name, bool stands_in, struct error *error)
{
    if (!name || !array_push(&stage->patterns, (struct flow_pattern){name, stands_in})) {
        free(name);
        return error_no_memory(error);
    }
    stage->fits_several |= stage->patterns.count > 1 || strchr(name, '*');
    return 0;
}

/* A | within a word is part of the name. */
static int scan_patterns(struct flow_stage *stage, struct scanner *scanner)
{
    bool stands_in = false;
    do {
        struct span word;
        if (flow_scan_word(scanner, "the name of an event", &word) < 0 ||
            add_pattern(stage, scanner_copy(scanner, word), stands_in, scanner->error) < 0)
            return -1;
        stage->event_span = span_between(
            stage->patterns.count == 1 ? word.begin : stage->event_span.begin, word.end);
    } while ((stands_in = scanner_take_word(scanner, "else")) || scanner_take(scanner, "|"));
    return (stage->event = scanner_copy(scanner, stage->event_span)) ? 0 : -1;
}

/* Reads EVENT[condition](keys). */
static int scan_events(struct flow_stage *stage, struct scanner *scanner)
{
    if (scan_patterns(stage, scanner) < 0)
        return -1;
    if (scanner_take(scanner, "[")) {
        if (expression_scan(&stage->condition, scanner) < 0)
            return -1;
        if (!scanner_take(scanner, "]"))
            return scanner_expected(scanner, "an operator or \"]\"");
    }
    return scanner_take(scanner, "(") ? scan_keys(stage, scanner) : 0;
}

/* It is in brackets because an event may have any bare word for a name. */
static bool take_itself(struct flow_stage *stage, struct scanner *scanner)
{
    if (!scanner_take(scanner, "(itself)"))
        return false;
    stage->event_span = span_between(scanner->at - strlen("itself)"), scanner->at - 1);
    return stage->is_itself = true;
}

static int repeat_events(struct flow_stage *stage, const struct flow_stage *before,
                         struct error *error)
{
    for (size_t i = 0; i < before->patterns.count; i++) {
        const struct flow_pattern *pattern = &before->patterns.items[i];
        if (add_pattern(stage, strdup(pattern->name), pattern->stands_in, error) < 0)
            return -1;
    }
    return (stage->event = strdup(before->event)) ? 0 : error_no_memory(error);
}

static int scan_unless(struct flow_stage *stage, bool is_first, struct scanner *scanner)
{
    struct span word = span_between(scanner->at - strlen("unless"), scanner->at);
    if (is_first || stage->is_itself)
        return scanner_fail(scanner, word,
                            "no chain waits for this stage; move this to a later one");
    if (!(stage->unless = calloc(1, sizeof(*stage->unless))))
        return error_no_memory(scanner->error);
    if (scan_events(stage->unless, scanner) < 0)
        return -1;
    if (stage->unless->keys.count != stage->keys.count)
        return scanner_fail(
            scanner, span_between(word.begin, scanner->at),
            "this needs a field for each of its stage's keys, of which there %s %zu",
            stage->keys.count == 1 ? "is" : "are", stage->keys.count);
    for (size_t i = 0; i < stage->keys.count; i++) {
        const struct flow_key *key = &stage->unless->keys.items[i];
        if (key->earlier.span.begin != key->own.span.begin)
            return scanner_fail(scanner, key->earlier.span,
                                "the stage's key names the earlier field; give only this event's");
    }
    return 0;
}

static int scan_stage(struct flow_stage *stage, bool is_first, struct scanner *scanner)
{
    if (!is_first && take_itself(stage, scanner)) {
        if (repeat_events(stage, stage - 1, scanner->error) < 0)
            return -1;
    } else if (scan_events(stage, scanner) < 0 || scan_use(stage, is_first, scanner) < 0) {
        return -1;
    }
    if (scanner_take_word(scanner, "at") && reference_scan(&stage->at, scanner) < 0)
        return -1;

    struct span label = stage->event_span;
    if (scanner_take_word(scanner, "as") && flow_scan_word(scanner, "a label", &label) < 0)
        return -1;
    if (!(stage->label = scanner_copy(scanner, label)))
        return -1;
    return scanner_take_word(scanner, "unless") ? scan_unless(stage, is_first, scanner) : 0;
}

static int scan_name(struct flow_definition *definition, struct scanner *scanner)
{
    struct span name;
    if (flow_scan_word(scanner, "the name of an event", &name) < 0)
        return -1;
    bool named = scanner_take(scanner, "=") && *scanner_rest(scanner) != '>';
    if (!named)
        scanner->at = 0;
    definition->name = named ? scanner_copy(scanner, name) : strdup(default_name);
    return definition->name ? 0 : error_no_memory(scanner->error);
}

int flow_scan_duration(struct scanner *scanner, int64_t *ns)
{
    struct span number, unit;
    if (flow_scan_word(scanner, "a duration such as 500us", &number) < 0)
        return -1;
    unit = span_between(number.end, number.end);
    if (strchr("0123456789.", scanner->source[number.end - 1]) && *scanner_rest(scanner) &&
        flow_scan_word(scanner, "a unit such as us", &unit) < 0)
        return -1;

    /* Any kind of blank may stand before the unit. */
    char *duration;
    if (asprintf(&duration, "%.*s%s%.*s", (int)(number.end - number.begin),
                 scanner->source + number.begin, unit.end > unit.begin ? " " : "",
                 (int)(unit.end - unit.begin), scanner->source + unit.begin) < 0)
        return error_no_memory(scanner->error);
    int result = parse_duration(duration, ns, scanner->error);
    free(duration);
    if (result < 0)
        error_add_carets(scanner->error, scanner->source, span_between(number.begin, unit.end));
    return result;
}

static int scan_within(struct flow_definition *definition, struct scanner *scanner)
{
    if (flow_scan_duration(scanner, &definition->within) < 0)
        return -1;
    return *scanner_rest(scanner) ? scanner_expected(scanner, "nothing after the duration") : 0;
}

/* A key on the first stage compares nothing. It may repeat the second's, as in a(id) -> b(id). */
static int check_first_keys(const struct flow_stage *stages, struct scanner *scanner)
{
    for (size_t i = 0; i < stages[0].keys.count; i++) {
        const struct reference *field = &stages[0].keys.items[i].own;
        bool repeated = false;
        for (size_t j = 0; j < stages[1].keys.count; j++)
            repeated |= strcmp(field->name, stages[1].keys.items[j].earlier.name) == 0;
        if (repeated)
            continue;
        (void)scanner_fail(scanner, field->span,
                           "the first stage has nothing to compare a key with");
        return error_append(scanner->error,
                            "\na key goes on the later stage: a -> b(%s), or a -> b(other = %s).",
                            field->name, field->name);
    }
    return 0;
}

static int scan_stages(struct flow_definition *definition, struct scanner *scanner)
{
    do {
        size_t index = definition->stages.count;
        if (index == MOST_STAGES)
            return error_usage(scanner->error, "a flow has at most %d stages", MOST_STAGES);
        if (!array_push(&definition->stages, (struct flow_stage){0}))
            return error_no_memory(scanner->error);
        if (scan_stage(&definition->stages.items[index], index == 0, scanner) < 0)
            return -1;
    } while (take_arrow(scanner));

    bool enough = definition->stages.count >= 2;
    if (enough && scanner_take_word(scanner, "within")) {
        if (scan_within(definition, scanner) < 0)
            return -1;
    } else if (!enough || *scanner_rest(scanner)) {
        (void)scanner_expected(scanner,
                               enough ? "\"->\" or \"within\"" : "\"->\" and another stage");
        return error_append(scanner->error, "\na stage is written, in this order: "
                                            "EVENT[condition](keys) once|fifo at FIELD as LABEL");
    }
    return check_first_keys(definition->stages.items, scanner);
}

static int scan_ready_flow(struct flow_definition *definition, bool is_named,
                           struct scanner *scanner)
{
    const struct ready_flow *ready = ready_flow_scan(scanner);
    if (!ready)
        return -1;
    if (!is_named) {
        free(definition->name);
        if (!(definition->name = strdup(ready->name)))
            return error_no_memory(scanner->error);
        for (char *hyphen; (hyphen = strchr(definition->name, '-'));)
            *hyphen = '_';
    }
    definition->text = ready->definition;
    if (scan_stages(definition, &(struct scanner){ready->definition, 0, scanner->error}) < 0)
        return -1;
    if (scanner_take_word(scanner, "within"))
        return scan_within(definition, scanner);
    return *scanner_rest(scanner)
               ? scanner_expected(scanner, "\"within\" or nothing after a ready-made flow")
               : 0;
}

/* An event's name may begin with an @ too, but then another stage follows. */
static bool has_arrow(struct scanner ahead)
{
    for (; *scanner_rest(&ahead); ahead.at++)
        if (take_arrow(&ahead))
            return true;
    return false;
}

static int scan_flow(struct flow_definition *definition, struct scanner *scanner)
{
    if (scan_name(definition, scanner) < 0)
        return -1;
    bool is_named = scanner->at > 0;
    return !has_arrow(*scanner) && scanner_take(scanner, "@")
               ? scan_ready_flow(definition, is_named, scanner)
               : scan_stages(definition, scanner);
}

int flow_definition_parse(struct flow_definition **out, const char *source, struct error *error)
{
    struct flow_definition *definition = calloc(1, sizeof(*definition));
    if (!definition || !(definition->source = strdup(source))) {
        free(definition);
        return error_no_memory(error);
    }
    definition->text = definition->source;
    definition->within = INT64_MAX;

    struct scanner scanner = {.source = source, .error = error};
    if (scan_flow(definition, &scanner) < 0) {
        flow_definition_blame(definition, error);
        flow_definition_free(definition);
        return -1;
    }
    *out = definition;
    return 0;
}

static void free_stage(struct flow_stage *stage)
{
    for (size_t i = 0; i < stage->keys.count; i++) {
        reference_free(&stage->keys.items[i].own);
        reference_free(&stage->keys.items[i].earlier);
    }
    free(stage->keys.items);
    for (size_t i = 0; i < stage->patterns.count; i++)
        free(stage->patterns.items[i].name);
    free(stage->patterns.items);
    if (stage->unless)
        free_stage(stage->unless);
    free(stage->unless);
    reference_free(&stage->at);
    expression_free(stage->condition);
    free(stage->label);
    free(stage->event);
}

void flow_definition_free(struct flow_definition *definition)
{
    if (!definition)
        return;
    for (size_t i = 0; i < definition->stages.count; i++)
        free_stage(&definition->stages.items[i]);
    free(definition->stages.items);
    free(definition->name);
    free(definition->source);
    free(definition);
}

static bool defines(const struct schema *schema, const char *pattern)
{
    for (size_t i = 0; i < schema->events.count; i++)
        if (glob_match(pattern, schema->events.items[i]->name))
            return true;
    return false;
}

bool flow_stage_fits(const struct flow_stage *stage, const struct event_class *class)
{
    for (size_t i = 0; i < stage->patterns.count; i++) {
        const struct flow_pattern *pattern = &stage->patterns.items[i];
        if (!glob_match(pattern->name, class->name))
            continue;
        while (pattern->stands_in && !defines(class->schema, pattern[-1].name))
            pattern--;
        if (!pattern->stands_in)
            return true;
    }
    return false;
}

int flow_definition_blame(const struct flow_definition *definition, struct error *error)
{
    if (!definition->name || strcmp(definition->name, default_name) == 0)
        return error_prefix(error, "flow: ");
    return error_prefix(error, "flow %s: ", definition->name);
}
