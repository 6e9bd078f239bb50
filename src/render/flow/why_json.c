#include <stdlib.h>

#include "render/event_json.h"
#include "render/flow/why.h"
#include "render/flow/why_culprit.h"
#include "render/flow/why_parts.h"

static void add_hop(struct json *json, const struct flow_results *results, size_t stage)
{
    json_unsigned(json, "hop", stage - 1);
    json_string(json, "from", results->definition->stages.items[stage - 1].label);
    json_string(json, "to", results->definition->stages.items[stage].label);
}

static void add_part(struct json *json, const struct flow_results *results,
                     const struct why_part *part)
{
    add_hop(json, results, part->stage);
    json_string(json, "state", why_state_names[part->state]);
    json_signed(json, "duration", part->duration);
    why_culprit_json(json, part);
}

static void add_flow_ahead(struct json *json, const char *key, const struct flow_results *results,
                           const struct turn *turn)
{
    size_t rank = turn_rank(results, turn);
    json_begin_object(json, key);
    json_signed(json, "begin", turn->flow_begin);
    json_value(json, "rank",
               &(struct value){rank ? VALUE_UNSIGNED : VALUE_ABSENT, {(int64_t)rank}});
    json_string(json, "label", results->definition->stages.items[turn->stage].label);
    event_json(json, "event", turn_event(turn));
    if (turn->rival)
        add_flow_ahead(json, "or_else", results, turn->rival);
    if (turn->cause.stage) {
        json_begin_object(json, "cause");
        add_part(json, results, &turn->cause);
        if (turn->origin)
            add_flow_ahead(json, "ahead", results, turn->origin);
        json_end_object(json);
    } else {
        json_null(json, "cause");
    }
    json_end_object(json);
}

void why_json(struct json *json, const struct flow_results *results, const struct slow_flow *slow)
{
    struct why_parts parts = {0};
    struct text detail = {0};
    json->out->failed |= !why_parts_list(&parts, slow);
    json_begin_array(json, "why");
    for (size_t i = 0; i < parts.count; i++) {
        const struct why_part *part = &parts.items[i];
        json_begin_object(json, NULL);
        add_part(json, results, part);
        detail.length = 0;
        why_add_detail(&detail, results, slow, part, (struct why_style){"->", .gmt = true});
        json_string(json, "detail", text_string(&detail));
        if (part->state == WHY_QUEUED) {
            const struct hop_wait *wait = hop_wait_of(slow_flow_stage(slow, part->stage));
            json_signed(json, "held", wait->held);
            add_flow_ahead(json, "ahead", results, wait->ahead);
        }
        json_end_object(json);
    }
    json_end_array(json);
    json->out->failed |= detail.failed;
    text_free(&detail);
    free(parts.items);
}

void causes_json(struct json *json, const struct flow_results *results)
{
    json_begin_array(json, "causes");
    for (size_t i = 0; i < results->causes.count; i++) {
        const struct cause *cause = &results->causes.by_size[i];
        json_begin_object(json, NULL);
        json_string(json, "state", why_state_names[cause->state]);
        json_real(json, "duration", cause->duration);
        json_real(json, "share", cause->share);
        json_begin_object(json, "main_hop");
        add_hop(json, results, cause->main_stage);
        json_real(json, "duration", cause->main_duration);
        json_end_object(json);
        json_end_object(json);
    }
    json_end_array(json);
}
