#include "cli/record_requests.h"

#include <math.h>
#include <stdio.h>

#include "daemon/members.h"

static struct json_object *put_object(struct json_object *tree, const char *key)
{
    return ctl_put(tree, key, json_object_new_object());
}

static struct json_object *put_list(struct json_object *tree, const char *key)
{
    return ctl_put(tree, key, json_object_new_array());
}

static void put_channel(struct json_object *channel, const struct record_options *options)
{
    ctl_put_string(channel, "name", "record");
    ctl_put_signed(channel, "blocking_timeout_us", options->channel.blocking_us ? -1 : 0);
    ctl_put_unsigned(channel, "memory_size", options->snapshots.size);
    put_strings(channel, "contexts", &options->channel.contexts);

    /* The daemon's rules have one pattern each. */
    struct json_object *events = put_list(channel, "events");
    struct event_rule rest = options->selection;
    put_event_rule(put_object(events, NULL), &rest);
    while (rest.patterns.count > 1) {
        rest.patterns.items++;
        rest.patterns.count--;
        put_event_rule(put_object(events, NULL), &rest);
    }
}

static struct json_object *begin_transient(const struct stand_in *stand_in, struct eosin_ctl *ctl,
                                           const char *op)
{
    struct json_object *request = ctl_begin(ctl, op, NULL);
    ctl_put_bool(request, "transient", true);
    ctl_put_string(put_object(request, "description"), "name", stand_in->name);
    return request;
}

struct json_object *stand_in_session(const struct stand_in *stand_in, struct eosin_ctl *ctl)
{
    const struct record_options *options = stand_in->options;
    struct json_object *request = begin_transient(stand_in, ctl, "create");
    struct json_object *session = ctl_get(request, "description");
    ctl_put_bool(request, "flat", true);
    ctl_put_bool(request, "make_current", false);
    ctl_put_bool(session, "active", true);
    if (options->snapshots.size) {
        struct json_object *output = put_object(session, "snapshot_output");
        ctl_put_string(session, "mode", "snapshot");
        ctl_put_string(output, "name", "snapshot");
        ctl_put_string(output, "path", stand_in->folder);
    } else {
        ctl_put_string(session, "output", stand_in->folder);
    }
    ctl_put_string(session, "trace_format", options->channel.writes_ctf2 ? "ctf2" : "ctf1");
    put_strings(session, "flows", &options->channel.flows);
    put_strings(session, "rules", &options->channel.rules);
    ctl_put_unsigned(put_list(put_object(session, "tracked"), "vpid"), NULL, stand_in->vpid);
    put_channel(put_object(put_list(session, "channels"), NULL), options);
    return request;
}

struct json_object *stand_in_trigger(const struct stand_in *stand_in, struct eosin_ctl *ctl)
{
    const struct snapshot_options *options = &stand_in->options->snapshots;
    struct json_object *request = begin_transient(stand_in, ctl, "add-trigger");
    struct json_object *trigger = ctl_get(request, "description");
    ctl_put_bool(trigger, "goes_by_rule", true);
    ctl_put_signed(trigger, "before_ns", options->before);
    ctl_put_signed(trigger, "after_ns", options->after);
    ctl_put_signed(trigger, "cooldown_ns", options->cooldown);
    ctl_put_bool(trigger, "worst_so_far", options->worst_so_far);
    ctl_put_unsigned(trigger, "snapshot_space", options->space);
    ctl_put_bool(trigger, "blocking", stand_in->options->channel.blocking_us != 0);
    ctl_put_unsigned(put_list(trigger, "vpid"), NULL, stand_in->vpid);

    struct json_object *condition = put_object(trigger, "condition");
    struct json_object *rules = put_list(condition, "rules");
    ctl_put_string(condition, "type", "rule");
    put_strings(condition, "flows", &stand_in->options->channel.flows);
    for (size_t i = 0; i < options->conditions.rules.count; i++)
        ctl_put_string(rules, NULL, options->conditions.rules.items[i].source);

    /* Commands are record's to run, since they are to have its environment and its output. */
    struct json_object *actions = put_list(trigger, "actions");
    struct json_object *snapshot = put_object(actions, NULL);
    ctl_put_string(snapshot, "type", "snapshot-session");
    ctl_put_string(snapshot, "session", stand_in->name);
    ctl_put_string(put_object(actions, NULL), "type", "notify");
    return request;
}

void stand_in_read_status(struct json_object *status, struct record_result *result)
{
    result->written.events = ctl_get_unsigned(status, "events");
    result->written.bytes = ctl_get_unsigned(status, "bytes");
    result->written.replayed = result->flight ? 0 : ctl_get_unsigned(status, "replayed");
    result->written.unwritten = ctl_get_unsigned(status, "unwritten");
    result->dropped = ctl_get_unsigned(status, "lost") - result->written.unwritten;
    result->gaps = ctl_get_unsigned(status, "gaps");
    result->late = ctl_get_unsigned(status, "late");
    result->moved = ctl_get_unsigned(status, "moved");
    result->filtered_out = ctl_get_unsigned(status, "filtered_out");
    result->undescribed = ctl_get_unsigned(status, "undescribed");

    struct json_object *names = ctl_get(status, "by_name");
    if (!json_object_is_type(names, json_type_object))
        return;
    json_object_object_foreach(names, name, row)
    {
        record_result_add_loss(result, name, ctl_get_unsigned(row, "lost"));
    }
}

void stand_in_read_trigger(struct json_object *trigger, struct record_flight *flight)
{
    for (const struct count_name *count = trigger_count_names; count->name; count++)
        *(uint64_t *)((char *)&flight->counts + count->offset) =
            ctl_get_unsigned(ctl_get(trigger, "counts"), count->name);
    const char *failure = ctl_get_string(trigger, "failure");
    if (failure)
        error_fill(&flight->trouble, ERROR_FAILED, 0, "%s", failure);
}

static struct formatted prefixed(const char *prefix, const char *name)
{
    struct formatted key;
    snprintf(key.string, sizeof(key.string), "%s%s", prefix, name);
    return key;
}

struct snapshot_result stand_in_read_snapshot(struct json_object *tree, const char *prefix)
{
    return (struct snapshot_result){
        .events = ctl_get_unsigned(tree, prefixed(prefix, "events").string),
        .bytes = ctl_get_unsigned(tree, prefixed(prefix, "bytes").string),
        .lost = ctl_get_unsigned(tree, prefixed(prefix, "lost").string),
        .replayed = ctl_get_unsigned(tree, prefixed(prefix, "replayed").string),
        .lost_is_exact = ctl_get_bool(tree, prefixed(prefix, "lost_is_exact").string),
        .is_short = ctl_get_bool(tree, prefixed(prefix, "is_short").string),
    };
}

static const char *text_of(struct json_object *tree, const char *key)
{
    const char *string = ctl_get_string(tree, key);
    return string ? string : "";
}

/* They are the members that firing_json() does not write by itself. */
static void add_details(struct text *details, struct json_object *notification)
{
    static const char *const own[] = {"trigger", "number", "rule", "flow", "condition",
                                      "reason",  "begin",  "end",  "value"};
    json_object_object_foreach(notification, key, value)
    {
        bool is_own = strncmp(key, "snapshot", strlen("snapshot")) == 0;
        for (size_t i = 0; i < COUNT_OF(own); i++)
            is_own |= strcmp(key, own[i]) == 0;
        const char *text = is_own ? NULL : value ? ctl_tree_text(value) : "null";
        if (text)
            text_format(details, "%s\"%s\":%s", details->length ? "," : "", key, text);
    }
}

struct firing *stand_in_read_firing(struct json_object *notification,
                                    const struct rule_set *conditions)
{
    struct firing *firing = firing_create();
    if (!firing)
        return NULL;
    for (size_t i = 0; i < conditions->rules.count; i++)
        if (strcmp(conditions->rules.items[i].definition->name, text_of(notification, "rule")) == 0)
            firing->rule = conditions->rules.items[i].definition;
    if (firing->rule && ctl_get(notification, "flow") && !firing->rule->event)
        firing->flow = conditions->flows.items[firing->rule->flow];
    firing->name = firing->rule ? firing->rule->name : "trigger";
    firing->begin = ctl_get_signed(notification, "begin");
    firing->end = ctl_get_signed(notification, "end");
    firing->value = ctl_get(notification, "value") ? ctl_get_real(notification, "value") : NAN;
    text_add(&firing->condition, text_of(notification, "condition"));
    text_add(&firing->reason, text_of(notification, "reason"));
    add_details(&firing->details, notification);
    if (text_string(&firing->condition) && text_string(&firing->reason) &&
        !firing->condition.failed && !firing->reason.failed && !firing->details.failed)
        return firing;
    firing_free(firing);
    return NULL;
}
