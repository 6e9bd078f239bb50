#include "trigger/firing.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/rule/rule_definition.h"
#include "base/json.h"
#include "buffer/stamps.h"
#include "collector/metadata.h"
#include "snapshot/flight.h"

struct firing *firing_create(void)
{
    struct firing *firing = calloc(1, sizeof(*firing));
    if (!firing)
        return NULL;
    firing->clock_offset = metadata_clock_offset();
    firing->begin = firing->end = (int64_t)clock_ns(CLOCK_MONOTONIC) + firing->clock_offset;
    firing->value = NAN;
    return firing;
}

void firing_free(struct firing *firing)
{
    if (!firing)
        return;
    for (size_t i = 0; i < firing->events.count; i++)
        free(firing->events.items[i].name);
    free(firing->events.items);
    text_free(&firing->condition);
    text_free(&firing->reason);
    text_free(&firing->details);
    free(firing->snapshot);
    free(firing->chunk);
    free(firing);
}

void firing_take_snapshot_figures(struct firing *firing, const struct snapshot_result *result)
{
    firing->snapshot_events = result->events;
    firing->snapshot_bytes = result->bytes;
    firing->snapshot_lost = result->lost;
    firing->snapshot_lost_is_exact = result->lost_is_exact;
    firing->snapshot_replayed = result->replayed;
    firing->snapshot_is_short = result->is_short;
}

void firing_add_string(struct firing *firing, const char *key, const char *string)
{
    json_string(&(struct json){&firing->details, firing->details.length > 0}, key, string);
}

void firing_add_number(struct firing *firing, const char *key, uint64_t number)
{
    json_unsigned(&(struct json){&firing->details, firing->details.length > 0}, key, number);
}

static void add_name(struct json *json, const char *key, const char *name)
{
    if (name)
        json_string(json, key, name);
    else
        json_null(json, key);
}

void firing_json(struct text *out, const struct firing *firing, bool has_details)
{
    struct json json = {.out = out};
    json_begin_object(&json, NULL);
    json_string(&json, "trigger", firing->name);
    json_unsigned(&json, "number", firing->number);
    add_name(&json, "rule", firing->rule ? firing->rule->name : NULL);
    add_name(&json, "flow", firing->flow ? firing->flow->name : NULL);
    json_string(&json, "condition", firing->condition.data);
    json_string(&json, "reason", firing->reason.data);
    json_signed(&json, "begin", firing->begin);
    json_signed(&json, "end", firing->end);
    if (isnan(firing->value))
        json_null(&json, "value");
    else if (firing->value == floor(firing->value) && fabs(firing->value) < 0x1p63)
        json_signed(&json, "value", (int64_t)firing->value);
    else
        json_real(&json, "value", firing->value);
    add_name(&json, "snapshot", firing->snapshot);
    if (firing->snapshot) {
        json_unsigned(&json, "snapshot_events", firing->snapshot_events);
        json_unsigned(&json, "snapshot_bytes", firing->snapshot_bytes);
        json_unsigned(&json, "snapshot_lost", firing->snapshot_lost);
        json_bool(&json, "snapshot_lost_is_exact", firing->snapshot_lost_is_exact);
        json_unsigned(&json, "snapshot_replayed", firing->snapshot_replayed);
        json_bool(&json, "snapshot_is_short", firing->snapshot_is_short);
    }
    if (firing->chunk)
        json_string(&json, "chunk", firing->chunk);
    if (has_details && firing->details.length)
        text_add_bytes(json_begin_value(&json, NULL), firing->details.data, firing->details.length);
    json_end_object(&json);
}
