#include "render/flow/why_parts.h"

#include <stdlib.h>

#include "render/event_text.h"
#include "render/figures_view.h"
#include "render/flow/why_culprit.h"
#include "render/time_text.h"

const char *const why_state_names[WHY_STATES] = {
    [WHY_QUEUED] = "queued",   [WHY_RUNNING] = "running", [WHY_RUNNABLE] = "runnable",
    [WHY_BLOCKED] = "blocked", [WHY_FAULT] = "fault",     [WHY_INTERRUPT] = "interrupt",
    [WHY_UNKNOWN] = "unknown",
};

static int longest_first(const void *left, const void *right)
{
    const struct why_part *a = left, *b = right;
    if (a->duration != b->duration)
        return a->duration > b->duration ? -1 : 1;
    if (a->stage != b->stage)
        return a->stage < b->stage ? -1 : 1;
    return (int)a->state - (int)b->state;
}

bool why_parts_list(struct why_parts *parts, const struct slow_flow *slow)
{
    const struct chain *chain = slow->chain;
    for (size_t stage = slow->last_stage; stage > 0; stage--, chain = chain->previous) {
        int64_t durations[WHY_STATES];
        hop_split(chain, durations);
        for (enum why_state state = 0; state < WHY_STATES; state++) {
            struct why_part part = {stage, state, .duration = durations[state]};
            hop_explain(chain, &part);
            if (part.duration && !array_push(parts, part))
                return false;
        }
    }
    if (parts->count)
        qsort(parts->items, parts->count, sizeof(*parts->items), longest_first);
    return true;
}

size_t turn_rank(const struct flow_results *results, const struct turn *turn)
{
    enum {
        MOST_SEARCHED = 1000 /* since every listed flow may ask */
    };
    for (size_t i = 0; i < results->slowest.count && i < MOST_SEARCHED; i++) {
        const struct slow_flow *slow = &results->slowest.items[i];
        if (slow->begin != turn->flow_begin)
            continue;
        const struct event *event = chain_event(slow_flow_stage(slow, turn->stage));
        if (event_is_same(event, turn_event(turn)))
            return i + 1;
    }
    return 0;
}

void why_add_hop(struct text *out, const struct flow_results *results, size_t stage,
                 const char *arrow)
{
    const struct flow_stage *stages = results->definition->stages.items;
    text_format(out, "%s %s %s", stages[stage - 1].label, arrow, stages[stage].label);
}

static void add_flow(struct text *out, const struct flow_results *results, const struct turn *turn,
                     struct why_style style)
{
    size_t rank = turn_rank(results, turn);
    if (rank) {
        text_format(out, "slowest #%zu", rank);
    } else {
        text_add(out, "the flow from ");
        time_text_add(out, &(struct time_style){.gmt = style.gmt}, turn->flow_begin);
        text_add(out, style.gmt ? " UTC" : "");
    }
    text_format(out, " (%s ", results->definition->stages.items[turn->stage].label);
    event_text_fields(out, turn_event(turn));
    if (out->length && out->data[out->length - 1] == ' ')
        out->length--;
    text_add_char(out, ')');
}

static void add_main_cause(struct text *out, const struct flow_results *results,
                           const struct turn *turn, struct why_style style)
{
    if (turn->rival) {
        text_add(out, ", unless that was the rest of ");
        add_flow(out, results, turn->rival, style);
    }
    if (!turn->cause.stage)
        return;
    text_format(out, "; its own main cause: %s, %s in ", why_state_names[turn->cause.state],
                figures_format((double)turn->cause.duration).string);
    why_add_hop(out, results, turn->cause.stage, style.arrow);
    if (turn->cause.state != WHY_UNKNOWN &&
        (turn->cause.culprit.kind || turn->cause.culprit.call || turn->cause.faults)) {
        text_add(out, ": ");
        why_add_culprit(out, &turn->cause);
    }
    if (turn->origin) {
        text_add(out, ", in the end behind ");
        add_flow(out, results, turn->origin, style);
        add_main_cause(out, results, turn->origin, style);
    }
}

static bool names_no_thread(struct text *out, const struct event *event)
{
    struct thread_reader reader = {0};
    struct value id = {0};
    out->failed |= !thread_read_id(&reader, event, &id);
    thread_reader_free(&reader);
    return id.kind == VALUE_ABSENT && kernel_kind_of(event->class) == KERNEL_NONE;
}

void why_add_detail(struct text *out, const struct flow_results *results,
                    const struct slow_flow *slow, const struct why_part *part,
                    struct why_style style)
{
    const struct chain *chain = slow_flow_stage(slow, part->stage);
    if (part->state == WHY_UNKNOWN && names_no_thread(out, chain_event(chain))) {
        text_add(out, "the event does not name its thread; LTTng's add-context -t vtid would");
        return;
    }
    if (part->state == WHY_UNKNOWN && !part->culprit.kind && results->has_kernel_events) {
        text_add(out, "the kernel's events begin later, or are those of another host");
        return;
    }
    if (part->state != WHY_QUEUED) {
        why_add_culprit(out, part);
        return;
    }
    const struct hop_wait *wait = hop_wait_of(chain);
    text_add(out, "behind ");
    add_flow(out, results, wait->ahead, style);
    text_format(out, ", which held the thread for %s", figures_format((double)wait->held).string);
    add_main_cause(out, results, wait->ahead, style);
}
