#include "collector/session.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/glob.h"
#include "buffer/selection.h"
#include "ctf/eosin_env.h"

/* Every event has its vtid, and a context that is asked for twice is recorded once. */
static int add_context(struct session *session, const char *name, struct selection *counters,
                       struct error *error)
{
    struct context context;
    if (context_find(&context, name, counters, error) < 0)
        return -1;
    for (size_t i = 0; i < session->writer.contexts.count; i++)
        if (strcmp(session->writer.contexts.items[i].name, context.name) == 0)
            return 0;
    if (context.origin != FROM_TID && !array_push(&session->writer.contexts, context))
        return error_no_memory(error);
    return 0;
}

static int build_selection(struct session *session, struct error *error)
{
    const struct session_config *config = session->config;
    struct selection *selection = &session->selection;
    uint8_t gate = EOSIN_GATE_ON | (config->blocking ? EOSIN_GATE_BLOCKING : 0) |
                   filter_extras(&session->filter);
    for (size_t i = 0; i < session->writer.contexts.count; i++)
        gate |= session->writer.contexts.items[i].extra;

    bool fits = selection_add_rule(selection, gate, config->most_severe, config->least_severe);
    if (!config->events.count)
        fits &= selection_add_pattern(selection, "*", false);
    for (size_t i = 0; i < config->events.count; i++)
        fits &= selection_add_pattern(selection, config->events.items[i], false);
    for (size_t i = 0; i < config->exclusions.count; i++)
        fits &= selection_add_pattern(selection, config->exclusions.items[i], true);
    if (!fits)
        return error_usage(error, "the event patterns take more than %d bytes; shorten them with *",
                           RULES_SIZE);
    return 0;
}

static void store_list(struct schema *schema, const char *prefix, const char *const *items,
                       size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char name[40];
        snprintf(name, sizeof(name), "%s%zu", prefix, i);
        schema_set_env_string(schema, name, items[i]);
    }
}

static int configure(struct session *session, struct selection *counters, struct error *error)
{
    const struct session_config *config = session->config;
    if (config->filter && filter_create(&session->filter, config->filter, counters, error) < 0)
        return error_prefix(error, "filter: ");
    for (size_t i = 0; i < config->contexts.count; i++)
        if (add_context(session, config->contexts.items[i], counters, error) < 0)
            return -1;

    struct schema *schema = session->writer.schema =
        metadata_create(config->writes_ctf2 ? 2 : 1, session->writer.contexts.items,
                        session->writer.contexts.count);
    if (!schema || schema_failed(schema))
        return error_no_memory(error);
    store_list(schema, ENV_FLOW_PREFIX, config->flows.items, config->flows.count);
    store_list(schema, ENV_RULE_PREFIX, config->rules.items, config->rules.count);
    /* A program drops an event before the filter has seen it. */
    if (config->filter)
        schema_set_env_integer(schema, ENV_LOSS_IS_UPPER_BOUND, 1);
    return build_selection(session, error);
}

int session_create(struct session **out, const struct session_config *config,
                   struct selection *counters, const struct notes *notes, struct error *error)
{
    struct session *session = calloc(1, sizeof(*session));
    if (!session)
        return error_no_memory(error);
    session->config = config;
    session->writer.notes = notes;
    if (configure(session, counters, error) < 0) {
        session_free(session);
        return -1;
    }
    *out = session;
    return 0;
}

int session_begin(struct session *session, struct sink *sink, struct error *error)
{
    session->writer.sink = sink;
    return trace_writer_begin(&session->writer, error);
}

void session_free(struct session *session)
{
    if (!session)
        return;
    for (size_t i = 0; i < session->choices.count; i++)
        free(session->choices.items[i].places);
    free(session->choices.items);
    filter_free(&session->filter);
    trace_writer_free(&session->writer);
    free(session);
}

bool session_meet(struct session *session, const struct kinds *kinds)
{
    if (!array_reserve(&session->choices, kinds->all.count))
        return false;
    for (; session->choices.count < kinds->all.count; session->choices.count++) {
        struct kind_choice *choice = &session->choices.items[session->choices.count];
        const struct kind *kind = choice->kind = kinds->all.items[session->choices.count];
        if (kind->is_only_name || !selection_gate(&session->selection, kind->name, kind->level))
            continue;
        choice->selected = choice->wanted = true;
        choice->id = metadata_add_event(session->writer.schema, kind, false);
        if (session->filter.expression) {
            choice->places = malloc(session->filter.expression->references.count + 1);
            if (!choice->places)
                return false;
            choice->wanted = filter_bind(&session->filter, kind, choice->places);
        }
    }
    return !schema_failed(session->writer.schema);
}

static inline bool admits(struct session *session, const struct kind_choice *choice,
                          const struct raw_event *record)
{
    if (choice->wanted &&
        (!choice->places || filter_passes(&session->filter, choice->places, record)))
        return true;
    session->filtered_out += choice->selected;
    return false;
}

void session_take(struct session *session, const struct raw_event *records, size_t count)
{
    const struct kind_choice *choices = session->choices.items;
    for (const struct raw_event *record = records; record < records + count; record++) {
        const struct kind_choice *choice = &choices[record->kind->index];
        if (admits(session, choice, record))
            trace_writer_add_quickly(&session->writer, record, choice->id);
    }
}

void session_replay(struct session *session, const struct raw_event *record)
{
    struct kind_choice *choice = &session->choices.items[record->kind->index];
    if (!admits(session, choice, record))
        return;
    if (!choice->replay_id)
        choice->replay_id = metadata_add_event(session->writer.schema, record->kind, true);
    trace_writer_add(&session->writer, record, choice->replay_id);
}

void session_lose(struct session *session, const struct kind *kind, uint64_t count, uint64_t begin,
                  uint64_t end)
{
    struct kind_choice *choice = kind ? &session->choices.items[kind->index] : NULL;
    if (choice && !choice->wanted)
        return;
    *(choice ? &choice->lost : &session->undescribed) += count;
    trace_writer_lose(&session->writer, count, begin, end);
}

static void review_pattern(const struct session *session, const char *pattern, const char *option)
{
    struct suggestion known = {.nearest.wanted = pattern};
    for (size_t i = 0; i < session->choices.count; i++) {
        const struct kind *kind = session->choices.items[i].kind;
        if (kind->is_only_name)
            continue;
        if (glob_match(pattern, kind->name))
            return;
        suggestion_offer(&known, kind->name);
    }
    if (!known.count)
        return;
    struct error error;
    error_fill(&error, ERROR_USAGE, 0, "%s: no event is named \"%s\"", option, pattern);
    error_add_suggestion(&error, &known, "The events are");
    note(session->writer.notes, "%s", error.message);
}

void session_review(const struct session *session)
{
    const struct session_config *config = session->config;
    for (size_t i = 0; i < config->events.count; i++)
        review_pattern(session, config->events.items[i], "--event");
    for (size_t i = 0; i < config->exclusions.count; i++)
        review_pattern(session, config->exclusions.items[i], "--exclude");

    ARRAY(const struct kind *) selected = {0};
    for (size_t i = 0; i < session->choices.count; i++)
        if (session->choices.items[i].selected &&
            !array_push(&selected, session->choices.items[i].kind))
            break;
    struct error error;
    if (filter_review(&session->filter, selected.items, selected.count, &error) < 0)
        note(session->writer.notes, "filter: %s", error.message);
    free(selected.items);
}
