#include "analysis/flow/flow.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/flow/flow_check.h"

struct flow {
    struct flow_definition *definition;
    struct flow_matcher *matcher;
    struct flow_results results;

    bool why, timeline;
    struct queueing queueing;
    struct cause_bands bands;
    const struct snapshot_reason *reason;

    flow_taker *take;
    void *context;

    uint64_t top;
    ARRAY(struct slow_flow) heap; /* the slowest so far, with the least slow of them first */

    int64_t lost_until; /* the latest end of the losses so far */
    /* Word of a loss may come after the events of the very instant at which it begins. */
    int64_t latest_end;
    uint64_t certain_at_latest_end;
};

static bool is_slower(const struct slow_flow *a, const struct slow_flow *b)
{
    if (a->duration != b->duration)
        return a->duration > b->duration;
    return a->begin != b->begin ? a->begin < b->begin : a->number < b->number;
}

static void add_to_heap(struct flow *flow, const struct slow_flow *slow)
{
    struct slow_flow *heap = flow->heap.items;
    size_t at = flow->heap.count++;
    for (; at > 0 && is_slower(&heap[(at - 1) / 2], slow); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = *slow;
}

static void replace_least_slow(struct flow *flow, const struct slow_flow *slow)
{
    struct slow_flow *heap = flow->heap.items;
    flow_matcher_release(flow->matcher, heap[0].chain);
    size_t at = 0;
    for (size_t child = 1; child < flow->heap.count; at = child, child = 2 * at + 1) {
        child += child + 1 < flow->heap.count && is_slower(&heap[child], &heap[child + 1]);
        if (!is_slower(slow, &heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = *slow;
}

static bool keep_if_slow(struct flow *flow, const struct slow_flow *slow)
{
    if (flow->heap.count < flow->top) {
        if (!array_reserve(&flow->heap, flow->heap.count + 1) ||
            !array_reserve(&flow->results.slowest, flow->heap.count + 1))
            return false;
        chain_hold(slow->chain);
        add_to_heap(flow, slow);
    } else if (flow->top && is_slower(slow, &flow->heap.items[0])) {
        chain_hold(slow->chain);
        replace_least_slow(flow, slow);
    }
    return true;
}

/* Every loss that is known has begun by now, so only the flow's beginning matters. */
static bool note_certainty(struct flow *flow, const struct chain *complete, int64_t begin)
{
    if (flow->results.losses &&
        flow->lost_until >= (begin < complete->started ? begin : complete->started)) {
        flow->results.uncertain++;
        return false;
    }
    int64_t end = chain_event(complete)->time;
    flow->certain_at_latest_end = end == flow->latest_end ? flow->certain_at_latest_end + 1 : 1;
    flow->latest_end = end;
    return true;
}

static void note_loss(struct flow *flow, const struct notice *loss)
{
    if (!flow->results.losses++ || loss->end > flow->lost_until)
        flow->lost_until = loss->end;
    if (!flow->certain_at_latest_end || flow->latest_end < loss->begin)
        return;
    flow->results.uncertain += flow->certain_at_latest_end;
    flow->certain_at_latest_end = 0;
    for (size_t i = 0; i < flow->heap.count; i++)
        flow->heap.items[i].uncertain |=
            chain_event(flow->heap.items[i].chain)->time == flow->latest_end;
}

static int observe(void *context, struct chain *complete, struct error *error)
{
    struct flow *flow = context;
    struct flow_results *results = &flow->results;
    const struct chain *first = complete;
    while (first->previous)
        first = first->previous;

    struct slow_flow slow = {
        .chain = complete,
        .begin = first->time,
        .duration = time_between(first->time, complete->time),
        .number = results->figures.total.count,
        .uncertain = !note_certainty(flow, complete, first->time),
        .last_stage = flow->definition->stages.count - 1,
    };
    if (!flow_figures_add(&results->figures, flow->definition->stages.count - 1, complete) ||
        !flow_groups_add(&results->groups, complete) || !keep_if_slow(flow, &slow) ||
        (flow->why && !cause_bands_add(&flow->bands, complete, slow.duration)) ||
        (flow->timeline && !timeline_add(&results->timeline, slow.begin, slow.duration)))
        return error_no_memory(error);
    if (flow->take &&
        !flow->take(flow->context, complete, flow_matcher_counts(flow->matcher, 0)->reached))
        return error_no_memory(error);
    return 0;
}

static void keep_if_offender(struct flow *flow, struct chain *chain, size_t stage)
{
    if (flow->results.offender.chain || stage + 1 != flow->reason->steps.count)
        return;
    const struct chain *link = chain;
    for (size_t i = stage + 1; i--; link = link->previous) {
        const struct event *step = flow->reason->steps.items[i].event;
        if (!step || !event_is_same(step, chain_event(link)))
            return;
    }
    int64_t begin = chain_first(chain)->time;
    flow->results.offender = (struct slow_flow){
        chain_hold(chain), begin, time_between(begin, chain->time), .last_stage = stage};
}

static int observe_wait(void *context, struct chain *chain, size_t stage, struct error *error)
{
    struct flow *flow = context;
    return queueing_add(&flow->queueing, chain, stage) ? 0 : error_no_memory(error);
}

static int observe_offence(void *context, struct chain *chain, size_t stage, struct error *error)
{
    keep_if_offender(context, chain, stage);
    return observe_wait(context, chain, stage, error);
}

static void drop_wait(void *context, void *annex)
{
    queueing_drop_annex(&((struct flow *)context)->queueing, annex);
}

static int blame_groups(const struct flow *flow, struct error *error)
{
    flow_definition_blame(flow->definition, error);
    return error_prefix(error, "--group-by: ");
}

static int prepare(struct flow *flow, const struct flow_options *options, struct error *error)
{
    struct flow_results *results = &flow->results;
    size_t stage_count = flow->definition->stages.count;
    flow->take = options->take;
    flow->context = options->context;
    flow->top = options->top;
    flow->why = options->why;
    flow->timeline = options->timeline;
    if (options->reason && options->reason->flow &&
        strcmp(options->reason->flow->source, flow->definition->source) == 0)
        flow->reason = options->reason;
    flow->bands.hop_count = stage_count - 1;
    results->definition = flow->definition;
    results->limits = options->limits;
    results->stages = calloc(stage_count, sizeof(*results->stages));
    results->figures.hops = calloc(stage_count - 1, sizeof(*results->figures.hops));
    if (!results->stages || !results->figures.hops)
        return error_no_memory(error);

    uint64_t most_kinds = options->limits.max_open; /* of groups, and of threads */
    if (most_kinds < FLOW_DEFAULT_MAX_OPEN)
        most_kinds = FLOW_DEFAULT_MAX_OPEN;
    if (options->group_by && flow_groups_start(&results->groups, flow->definition,
                                               options->group_by, most_kinds, error) < 0)
        return blame_groups(flow, error);

    struct flow_observer observer = {observe, flow->why ? observe_wait : NULL, drop_wait, flow};
    if (flow->why && flow->reason)
        observer.reached = observe_offence;
    int result =
        flow_matcher_create(&flow->matcher, flow->definition, options->limits, observer, error);
    flow->queueing = (struct queueing){flow->matcher, most_kinds, flow->definition};
    return result;
}

int flow_create(struct flow **out, const char *definition, const struct flow_options *options,
                struct error *error)
{
    struct flow *flow = calloc(1, sizeof(*flow));
    if (!flow)
        return error_no_memory(error);
    if (flow_definition_parse(&flow->definition, definition, error) < 0 ||
        prepare(flow, options, error) < 0) {
        flow_free(flow);
        return -1;
    }
    *out = flow;
    return 0;
}

void flow_free(struct flow *flow)
{
    if (!flow)
        return;
    queueing_free(&flow->queueing);
    cause_bands_free(&flow->bands);
    flow_matcher_free(flow->matcher);
    timeline_free(&flow->results.timeline);
    flow_groups_free(&flow->results.groups);
    if (flow->definition)
        flow_figures_free(&flow->results.figures, flow->definition->stages.count - 1);
    flow_definition_free(flow->definition);
    free(flow->results.figures.hops);
    free(flow->results.stages);
    free(flow->results.slowest.items);
    free(flow->heap.items);
    free(flow);
}

int flow_check_names(const struct flow *flow, const struct class_list *classes, struct error *error)
{
    if (flow_check(flow->definition, classes, error) < 0)
        return -1;
    if (flow_groups_check(&flow->results.groups, classes, error) < 0)
        return blame_groups(flow, error);
    return 0;
}

__attribute__((noinline)) static int offer_any(struct flow *flow, const struct item *item,
                                               struct error *error)
{
    if (flow->why && !activity_offer(&flow->queueing.activity, item))
        return error_no_memory(error);
    if (item->event)
        return flow_matcher_offer(flow->matcher, item->event, error);
    if (item->notice->is_loss)
        note_loss(flow, item->notice);
    return 0;
}

/* A program's events leave here before any register is saved. */
int flow_offer(struct flow *flow, const struct item *item, struct error *error)
{
    if (item->event && (!flow->why || activity_ignores(&flow->queueing.activity, item->event)))
        return flow_matcher_offer(flow->matcher, item->event, error);
    return offer_any(flow, item, error);
}

void flow_advance(struct flow *flow, int64_t time)
{
    flow_matcher_advance(flow->matcher, time);
}

static int slowest_first(const void *left, const void *right)
{
    return is_slower(right, left) - is_slower(left, right);
}

const struct flow_results *flow_results(struct flow *flow)
{
    struct flow_results *results = &flow->results;
    results->skewed = 0;
    for (size_t i = 0; i < flow->definition->stages.count; i++) {
        results->stages[i] = *flow_matcher_counts(flow->matcher, i);
        results->skewed += results->stages[i].skewed;
    }
    results->has_kernel_events = flow->queueing.activity.machines.count > 0;
    flow_groups_sort(&results->groups);
    results->causes = cause_bands_slowest(&flow->bands);

    results->slowest.count = flow->heap.count;
    if (flow->heap.count) {
        memcpy(results->slowest.items, flow->heap.items,
               flow->heap.count * sizeof(struct slow_flow));
        qsort(results->slowest.items, flow->heap.count, sizeof(struct slow_flow), slowest_first);
    }
    return results;
}

const struct chain *slow_flow_stage(const struct slow_flow *slow, size_t stage)
{
    const struct chain *chain = slow->chain;
    for (size_t at = slow->last_stage; at > stage; at--)
        chain = chain->previous;
    return chain;
}
