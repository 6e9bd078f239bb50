#include "daemon/measure_meter.h"

#include <stdlib.h>

#include "analysis/flow/flow_check.h"
#include "daemon/measure_figures.h"
#include "output/parcel_reader.h"
#include "output/queue.h"
#include "trigger/rule_needs.h"

#define FLUSH_NS (20 * NS_PER_MS)

enum {
    METER_QUEUE_SIZE = 16 << 20,
    METER_MAX_OPEN = 1 << 16, /* chains, for each stage */
};

struct meter {
    struct outlet outlet; /* on the worker's side of the queue */
    struct job last_job;
    struct meter_config config;
    struct flow_definition *definition;
    struct arena arena;
    string_list contexts;
    struct channel *channel;
    struct queue *queue;
    size_t kinds_reviewed;
    struct error doubt; /* about its names; of kind 0 if there is none */

    /* The worker's. */
    struct parcel_reader reader;
    struct flow_matcher *matcher;
    struct running_figures figures;
    uint64_t events;
    struct loss loss;
    struct error failure; /* after which it measures no more */
};

static int on_flow(void *context, struct chain *complete, struct error *error)
{
    struct meter *meter = context;
    return running_figures_add(&meter->figures, complete) ? 0 : error_no_memory(error);
}

static int read_parcel(struct meter *meter, const struct parcel *parcel, struct error *error)
{
    if (parcel_reader_enter(&meter->reader, parcel, error) < 0)
        return -1;
    if (parcel->kind == PARCEL_PROGRESS) {
        int64_t time = parcel_reader_time(&meter->reader, parcel->end);
        flow_matcher_advance(meter->matcher, time);
        return running_figures_advance(&meter->figures, time) ? 0 : error_no_memory(error);
    }
    struct item item;
    int result;
    while ((result = parcel_reader_next(&meter->reader, &item, error)) > 0)
        if (item.event && flow_matcher_offer(meter->matcher, item.event, error) < 0)
            return -1;
    return result;
}

static void take(struct outlet *outlet, const struct parcel *parcel)
{
    struct meter *meter = (struct meter *)outlet;
    struct error error;
    if (!meter->failure.kind && read_parcel(meter, parcel, &error) < 0)
        meter->failure = error;
    if (meter->failure.kind || parcel->kind == PARCEL_LOSS)
        loss_add(&meter->loss, parcel_as_loss(parcel));
    else
        meter->events += parcel->events - parcel->replays;
}

/* Forgetting a chain is usual, and matters only if an event then finds none, with none lost. */
static void doubt_matches(const struct meter *meter, struct error *doubt)
{
    const struct flow_stage *stages = meter->definition->stages.items;
    for (size_t i = 1; !doubt->kind && i < meter->definition->stages.count; i++) {
        const struct stage_counts *counts = flow_matcher_counts(meter->matcher, i);
        if (counts->unmatched_after_forgetting ||
            (stages[i].use == FLOW_FIFO && flow_matcher_counts(meter->matcher, i - 1)->forgotten))
            error_fill(doubt, ERROR_FAILED, 0,
                       "only the latest %s chains at %s are kept, so the slowest may be missed",
                       format_count(METER_MAX_OPEN).string, stages[i - 1].label);
        else if (counts->unmatched && !counts->reached)
            error_fill(doubt, ERROR_FAILED, 0, "no event of %s has continued a chain at %s",
                       stages[i].label, stages[i - 1].label);
    }
}

void meter_report(struct meter *meter, struct text *out)
{
    struct json json = {out};
    struct error problem = meter->failure.kind ? meter->failure : meter->doubt;
    if (!loss_is_any(&meter->loss))
        doubt_matches(meter, &problem);
    json_begin_object(&json, NULL);
    json_string(&json, "name", meter->definition->name);
    json_string(&json, "definition", meter->definition->source);
    json_unsigned(&json, "events", meter->events);
    json_unsigned(&json, "lost", meter->loss.events);
    json_unsigned(&json, "gaps", meter->loss.gaps);
    json_unsigned(&json, "started", flow_matcher_counts(meter->matcher, 0)->reached);
    if (problem.kind)
        json_string(&json, "problem", problem.message);
    else
        json_null(&json, "problem");
    running_figures_add_members(&json, &meter->figures);
    json_end_object(&json);
}

void meter_review(struct meter *meter)
{
    struct collector *collector = meter->config.collector;
    if (!meter->channel)
        return;
    queue_settle(meter->queue);
    if (!collector->kinds.all.count) {
        error_fill(&meter->doubt, ERROR_FAILED, 0, "no program with events has run yet");
    } else if (meter->kinds_reviewed != collector->kinds.all.count) {
        meter->doubt.kind = 0;
        if (needs_check_flow(collector, meter->definition, &meter->contexts, &meter->doubt) < 0)
            error_add_before(&meter->doubt, "so far, ");
    }
    meter->kinds_reviewed = collector->kinds.all.count;
}

static int open_channel(struct meter *meter, struct error *error)
{
    struct event_rule selection = {.least_severe = UINT8_MAX};
    if (trigger_refuse_kernel_flow(meter->definition, error) < 0)
        return -1;
    if (!needs_add_flow(meter->definition, &meter->arena, &selection.patterns, &meter->contexts) ||
        !(meter->queue =
              queue_create(meter->config.worker, &meter->outlet, METER_QUEUE_SIZE, DROP_NEWEST)))
        return error_no_memory(error);
    struct channel_config config = {
        .contexts = meter->contexts,
        .flush_ns = FLUSH_NS,
        .late_events = LATE_IN_PLACE,
        .tracker = &meter->config.tracker,
    };
    if (collector_add_channel(meter->config.collector, &config, &meter->channel, error) < 0 ||
        channel_add_rule(meter->channel, &selection, error) < 0)
        return -1;
    return channel_begin(meter->channel, &meter->queue->outlet, error);
}

static struct meter *meter_of(struct job *last_job)
{
    return (struct meter *)((char *)last_job - offsetof(struct meter, last_job));
}

/* On the worker's thread, since freeing the chains takes a while. */
static void free_analysis(struct job *last_job)
{
    struct meter *meter = meter_of(last_job);
    flow_matcher_free(meter->matcher);
    running_figures_free(&meter->figures);
    parcel_reader_free(&meter->reader);
}

static void free_rest(struct job *last_job)
{
    struct meter *meter = meter_of(last_job);
    if (meter->queue)
        queue_free(meter->queue);
    flow_definition_free(meter->definition);
    tracker_free(&meter->config.tracker);
    arena_free(&meter->arena);
    free(meter);
}

static int prepare_analysis(struct meter *meter, struct error *error)
{
    if (flow_definition_parse(&meter->definition, meter->config.definition, error) < 0)
        return -1;
    if (!running_figures_start(&meter->figures, meter->definition, meter->config.window))
        return error_no_memory(error);
    return flow_matcher_create(&meter->matcher, meter->definition,
                               (struct flow_limits){FLOW_DEFAULT_SKEW, METER_MAX_OPEN},
                               (struct flow_observer){on_flow, .context = meter}, error);
}

int meter_create(struct meter **out, struct meter_config *config, struct error *error)
{
    struct meter *meter = malloc(sizeof(*meter));
    if (!meter) {
        tracker_free(&config->tracker);
        return error_no_memory(error);
    }
    *meter = (struct meter){{take}, {free_analysis, free_rest}, *config};
    if (prepare_analysis(meter, error) < 0) {
        meter_retire(meter);
        return -1;
    }
    if (open_channel(meter, error) < 0) {
        meter->doubt = *error;
        collector_remove_channel(config->collector, meter->channel);
        meter->channel = NULL;
    }
    *out = meter;
    return 0;
}

struct channel *meter_channel(const struct meter *meter)
{
    return meter->channel;
}

void meter_retire(struct meter *meter)
{
    collector_remove_channel(meter->config.collector, meter->channel);
    meter->channel = NULL;
    worker_add(meter->config.worker, &meter->last_job);
}
