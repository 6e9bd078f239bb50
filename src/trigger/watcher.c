#include "trigger/watcher.h"

#include <stddef.h>
#include <stdlib.h>

#include "output/parcel_reader.h"
#include "output/queue.h"
#include "trigger/rule_needs.h"

#define FLUSH_NS (10 * NS_PER_MS)
#define WATCHER_OF(pointer, member) \
    ((struct watcher *)((char *)(pointer)-offsetof(struct watcher, member)))

/* What a rule's earlier violations mean for the next. */
struct rule_history {
    bool has_fired, has_worst;
    int64_t last_fired;
    double worst;
};

struct watcher {
    const struct trigger_config *config;
    struct watcher_listener listener;
    struct outlet entrance; /* of the queue */
    struct arena arena;
    string_list contexts;
    struct channel *channel;
    struct queue *queue;
    struct worker *worker;
    struct job last_job;
    uint64_t first_time, last_time; /* of the recording; each is set before the worker needs it */

    /* The worker's. */
    struct outlet judge;
    struct admission *admission;
    struct parcel_reader reader;
    struct rule_engine *engine; /* NULL if each event is a match */
    struct captures captures;
    struct rule_history *histories;
    uint64_t checked, suppressed, unjudged;
    uint64_t reached; /* the latest parcel's end */

    _Atomic bool has_failed;
    struct error failure; /* once it has */
    pthread_mutex_t lock;
    struct trigger_counts published;
    uint64_t published_time;
};

static bool is_suppressed(struct watcher *watcher, size_t rule, int64_t time, double badness)
{
    const struct trigger_config *config = watcher->config;
    struct rule_history *history = &watcher->histories[rule];
    if (config->worst_so_far && history->has_worst && badness <= history->worst)
        return true;
    history->has_worst = true;
    history->worst = badness;
    if (config->cooldown && history->has_fired &&
        time_between(history->last_fired, time) < config->cooldown)
        return true;
    history->has_fired = true;
    history->last_fired = time;
    return false;
}

/* `time` is the event's own, since `at` may put a violation's anywhere. */
static uint32_t actions_due(struct watcher *watcher, size_t rule, int64_t end, int64_t time,
                            double badness)
{
    if (!is_suppressed(watcher, rule, end, badness))
        return admission_ask(watcher->admission, time);
    watcher->suppressed++;
    return 0;
}

static void post(struct watcher *watcher, struct firing *firing, uint32_t due)
{
    if (!admission_seal(watcher->admission, firing, due))
        return;
    firing->trigger = watcher->listener.trigger;
    firing->job.finish = watcher->listener.fired;
    mailbox_post(watcher->config->mailbox, &firing->job);
}

static int on_violation(void *context, const struct violation *violation,
                        __attribute__((unused)) struct error *error)
{
    struct watcher *watcher = context;
    const struct rule_set *set = watcher->config->rules;
    const struct rule_definition *rule = set->rules.items[violation->rule].definition;
    bool is_below = rule->below;
    /* A window is short of flows if the trigger ends within it, though nothing is wrong. */
    if (is_below && rule->figure == RULE_COUNT && rule->window && violation->cut_short &&
        !watcher->config->recording) {
        watcher->suppressed++;
        return 0;
    }
    uint32_t due =
        actions_due(watcher, violation->rule, violation->end, chain_event(violation->chain)->time,
                    is_below ? -violation->value : violation->value);
    if (due)
        post(watcher, firing_of_violation(set, violation), due);
    return 0;
}

static void on_match(struct watcher *watcher, const struct event *event)
{
    uint32_t due = actions_due(watcher, 0, event->time, event->time, 0);
    if (due)
        post(watcher, firing_of_match(watcher->config->matches, &watcher->captures, event), due);
}

static int judge_parcel(struct watcher *watcher, const struct parcel *parcel, struct error *error)
{
    struct parcel_reader *reader = &watcher->reader;
    struct rule_engine *engine = watcher->engine;
    if (parcel_reader_enter(reader, parcel, error) < 0)
        return -1;
    if (engine && parcel->kind == PARCEL_PROGRESS)
        return rule_engine_advance(engine, parcel_reader_time(reader, parcel->end), error);
    if (engine && parcel->events > parcel->replays && watcher->first_time)
        rule_engine_begin(engine, parcel_reader_time(reader, watcher->first_time));

    struct item item;
    int result;
    while ((result = parcel_reader_next(reader, &item, error)) > 0) {
        if (engine && rule_engine_offer(engine, &item, error) < 0)
            return -1;
        if (!engine && item.event && !item.event->class->replayed)
            on_match(watcher, item.event);
    }
    return result;
}

static void publish(struct watcher *watcher)
{
    struct trigger_counts counts = {
        .checked = watcher->checked,
        .fired = watcher->admission->fired,
        .suppressed = watcher->suppressed,
        .skipped = watcher->admission->skipped,
        .unchecked = watcher->unjudged,
    };
    for (size_t i = 0; watcher->engine && i < watcher->config->rules->rules.count; i++) {
        struct rule_counts rule = rule_engine_counts(watcher->engine, i);
        counts.forgotten += rule.missed + rule.unwatched;
    }
    pthread_mutex_lock(&watcher->lock);
    watcher->published = counts;
    watcher->published_time = watcher->reached;
    pthread_mutex_unlock(&watcher->lock);
}

static void judge(struct outlet *outlet, const struct parcel *parcel)
{
    struct watcher *watcher = WATCHER_OF(outlet, judge);
    if (!watcher->has_failed && judge_parcel(watcher, parcel, &watcher->failure) < 0)
        watcher->has_failed = true;
    *(watcher->has_failed ? &watcher->unjudged : &watcher->checked) +=
        parcel->events - parcel->replays;
    if (parcel->end > watcher->reached)
        watcher->reached = parcel->end;
    publish(watcher);
}

static void give_last_verdicts(struct job *job)
{
    struct watcher *watcher = WATCHER_OF(job, last_job);
    if (watcher->last_time)
        judge(&watcher->judge, &(struct parcel){PARCEL_PROGRESS, .end = watcher->last_time});
    if (watcher->engine && !watcher->has_failed &&
        rule_engine_finish(watcher->engine, &watcher->failure) < 0)
        watcher->has_failed = true;
    publish(watcher);
}

static void enter(struct outlet *outlet, const struct parcel *parcel)
{
    struct watcher *watcher = WATCHER_OF(outlet, entrance);
    const struct channel *recording = watcher->config->recording;
    const struct collector *collector = watcher->config->collector;
    if (recording && parcel->events > parcel->replays && !watcher->channel->writer.counts.events) {
        uint64_t first = trace_writer_first_time(&recording->writer);
        watcher->first_time = first < parcel->begin ? first : 0;
    }
    /* The time that it takes to stop is no silence, and passes no deadline. */
    if (parcel->kind == PARCEL_PROGRESS && (collector->stopping || !collector->is_holding))
        return;
    watcher->queue->outlet.take(&watcher->queue->outlet, parcel);
    if (parcel->kind == PARCEL_PROGRESS)
        watcher->listener.progressed(watcher->listener.trigger);
}

static uint64_t busy_since(struct outlet *outlet)
{
    struct outlet *queue = &WATCHER_OF(outlet, entrance)->queue->outlet;
    return queue->busy_since(queue);
}

static bool is_congested(struct outlet *outlet)
{
    struct outlet *queue = &WATCHER_OF(outlet, entrance)->queue->outlet;
    return queue->is_congested(queue);
}

static int refuse_sizeless(const struct trigger_config *config, struct error *error)
{
    for (size_t i = 0; i < config->rules->rules.count; i++) {
        const struct rule_definition *rule = config->rules->rules.items[i].definition;
        if (rule->kind == RULE_EVENT || rule->kind == RULE_UNFINISHED)
            return error_usage(error,
                               "--worst-so-far: for rule %s, no %s is worse than another\n"
                               "leave it out, or limit the firings with --cooldown.",
                               rule->name, rule->event ? "event" : "missed deadline");
    }
    return 0;
}

static int prepare_rules(struct watcher *watcher, struct event_rule *selection, struct error *error)
{
    const struct trigger_config *config = watcher->config;
    if (trigger_refuse_kernel_flows(config->rules, error) < 0)
        return -1;
    if (!needs_add_patterns(config->rules, &watcher->arena, &selection->patterns) ||
        !trigger_add_contexts(config->rules, &watcher->arena, &watcher->contexts))
        return error_no_memory(error);
    /* How bad a gap or a window is, is known only when it is over. */
    struct rule_observer observer = {.context = watcher};
    *(config->worst_so_far ? &observer.concluded : &observer.certain) = on_violation;
    return rule_engine_create(&watcher->engine, config->rules,
                              (struct flow_limits){FLOW_DEFAULT_SKEW, FLOW_DEFAULT_MAX_OPEN},
                              observer, error);
}

/* A capture of a context that cannot be had is null, as one of an unknown field is. */
static int prepare_captures(struct watcher *watcher, struct error *error)
{
    if (captures_parse(&watcher->captures, &watcher->config->captures, error) < 0)
        return -1;
    for (size_t i = 0; i < watcher->captures.count; i++) {
        const struct reference *reference = &watcher->captures.items[i].reference;
        struct context context;
        struct error unknown;
        if (reference->scope == REFERENCE_CONTEXT &&
            context_find(&context, reference->name, &watcher->config->collector->selection,
                         &unknown) == 0 &&
            !needs_add_context(reference, &watcher->arena, &watcher->contexts))
            return error_no_memory(error);
    }
    return 0;
}

static int open_channel(struct watcher *watcher, const struct event_rule *selection,
                        struct error *error)
{
    const struct trigger_config *config = watcher->config;
    struct channel_config channel = {
        .contexts = watcher->contexts,
        .clock_offset =
            config->recording ? config->recording->config.clock_offset : config->clock_offset,
        .blocking_us = config->is_blocking ? BLOCK_FOR_EVER : 0,
        .flush_ns = FLUSH_NS,
        .late_events = LATE_IN_PLACE,
        .tracker = config->tracker,
    };
    if (collector_add_channel(config->collector, &channel, &watcher->channel, error) < 0 ||
        channel_add_rule(watcher->channel, selection, error) < 0 ||
        worker_start(&watcher->worker, config->mailbox, NULL, error) < 0)
        return -1;
    watcher->queue =
        queue_create(watcher->worker, &watcher->judge,
                     config->backlog > QUEUE_SIZE_DEFAULT ? config->backlog : QUEUE_SIZE_DEFAULT,
                     config->is_blocking ? DROP_NOTHING : DROP_NEWEST);
    if (!watcher->queue)
        return error_no_memory(error);
    return channel_begin(watcher->channel, &watcher->entrance, error);
}

int watcher_create(struct watcher **out, struct admission *admission,
                   struct watcher_listener listener, struct error *error)
{
    const struct trigger_config *config = admission->config;
    struct watcher *watcher = *out = malloc(sizeof(*watcher));
    if (!watcher)
        return error_no_memory(error);
    *watcher = (struct watcher){
        .config = config,
        .listener = listener,
        .entrance = {enter, busy_since, is_congested},
        .last_job = {give_last_verdicts},
        .judge = {judge},
        .admission = admission,
        .histories =
            calloc(config->rules ? config->rules->rules.count + 1 : 1, sizeof(struct rule_history)),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (!watcher->histories)
        return error_no_memory(error);
    publish(watcher);

    struct event_rule selection = {.least_severe = UINT8_MAX};
    if ((config->worst_so_far && refuse_sizeless(config, error) < 0) ||
        (config->rules ? prepare_rules(watcher, &selection, error)
                       : prepare_captures(watcher, error)) < 0)
        return -1;
    return open_channel(watcher, config->rules ? &selection : config->matches, error);
}

struct channel *watcher_channel(const struct watcher *watcher)
{
    return watcher->channel;
}

void watcher_review(const struct watcher *watcher, const struct notes *notes)
{
    if (!watcher->config->rules)
        channel_review(watcher->channel, &watcher->config->collector->kinds, notes);
    needs_review(watcher->config, &watcher->contexts, &watcher->captures, notes);
}

void watcher_follow(struct watcher *watcher, struct job *job)
{
    queue_settle(watcher->queue);
    worker_add(watcher->worker, job);
}

void watcher_finish(struct watcher *watcher)
{
    const struct trigger_config *config = watcher->config;
    struct error error;
    if (watcher->channel->state != CHANNEL_OFF)
        (void)collector_switch(config->collector, &watcher->channel, 1, NULL, 0, &error);
    if (config->recording && config->recording->writer.streams[0])
        watcher->last_time = config->recording->writer.streams[0]->end;
    watcher_follow(watcher, &watcher->last_job);
}

void watcher_count(struct watcher *watcher, struct trigger_counts *counts)
{
    pthread_mutex_lock(&watcher->lock);
    struct trigger_counts published = watcher->published;
    pthread_mutex_unlock(&watcher->lock);
    const struct trace_counts *given = &watcher->channel->writer.counts;
    counts->checked += published.checked;
    counts->fired = published.fired;
    counts->suppressed += published.suppressed;
    counts->skipped = published.skipped;
    counts->forgotten += published.forgotten;
    counts->unchecked += published.unchecked + given->lost + watcher->queue->dropped;
    counts->gaps += given->gaps;
}

uint64_t watcher_judged(struct watcher *watcher)
{
    pthread_mutex_lock(&watcher->lock);
    uint64_t time = watcher->published_time;
    pthread_mutex_unlock(&watcher->lock);
    return time;
}

const char *watcher_failure(const struct watcher *watcher)
{
    return watcher->has_failed ? watcher->failure.message : NULL;
}

void watcher_free(struct watcher *watcher)
{
    if (!watcher)
        return;
    collector_remove_channel(watcher->config->collector, watcher->channel);
    worker_end(watcher->worker);
    queue_free(watcher->queue);
    rule_engine_free(watcher->engine);
    captures_free(&watcher->captures);
    parcel_reader_free(&watcher->reader);
    arena_free(&watcher->arena);
    pthread_mutex_destroy(&watcher->lock);
    free(watcher->histories);
    free(watcher);
}
