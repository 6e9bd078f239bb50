#include "daemon/description.h"

#include <stdlib.h>

#include "analysis/rule/rule_set.h"
#include "base/units.h"
#include "daemon/members.h"

#define MICROSECONDS_MAX (INT64_MAX / NS_PER_US)

const char *const session_mode_names[] = {"local", "snapshot", "live", NULL};
const char *const tracked_attribute_names[] = {"vpid", "vuid", "vgid", NULL};

static int read_blocking(struct json_object *tree, uint32_t *blocking_us, struct error *error)
{
    static const char key[] = "blocking_timeout_us";
    uint64_t timeout = BLOCK_FOR_EVER;
    if (ctl_get_signed(tree, key) != -1) {
        timeout = 0;
        if (member_number(tree, key, INT64_MAX, &timeout, error) < 0)
            return -1;
    }
    /* That is over an hour for one event. */
    *blocking_us = timeout < BLOCK_FOR_EVER ? (uint32_t)timeout : BLOCK_FOR_EVER;
    return 0;
}

static int read_channel(struct json_object *tree, struct channel_settings *settings,
                        struct error *error)
{
    *settings = (struct channel_settings){.is_enabled = true};
    if (!json_object_is_type(tree, json_type_object))
        return error_usage(error, "a channel must be an object");
    if (member_domain(tree, error) < 0 || member_string(tree, "name", &settings->name, error) < 0 ||
        member_bool(tree, "enabled", &settings->is_enabled, error) < 0 ||
        member_bool(tree, "overwrite", &settings->overwrites, error) < 0 ||
        member_number(tree, "subbuf_size", INT64_MAX, &settings->subbuf_size, error) < 0 ||
        member_number(tree, "num_subbuf", INT64_MAX, &settings->subbuf_count, error) < 0 ||
        member_number(tree, "memory_size", INT64_MAX, &settings->memory_size, error) < 0 ||
        member_number(tree, "tracefile_size", INT64_MAX, &settings->files.size, error) < 0 ||
        member_number(tree, "tracefile_count", INT64_MAX, &settings->files.count, error) < 0 ||
        member_number(tree, "switch_timer_us", MICROSECONDS_MAX, &settings->switch_timer_us,
                      error) < 0)
        return -1;
    return read_blocking(tree, &settings->blocking_us, error);
}

static int add_rule(struct session *session, struct session_channel *channel,
                    struct json_object *tree, struct arena *arena, struct error *error)
{
    struct event_rule rule;
    bool is_enabled = true;
    size_t index = channel->lanes[LANE_OUTPUT]->rules.count;
    if (!json_object_is_type(tree, json_type_object))
        return error_usage(error, "an event's rule must be an object");
    if (member_event_rule(tree, arena, &rule, error) < 0 ||
        member_bool(tree, "enabled", &is_enabled, error) < 0 ||
        session_add_rule(session, channel, &rule, error) < 0)
        return -1;
    if (!is_enabled && channel->lanes[LANE_OUTPUT]->rules.count > index)
        session_disable_rule(session, channel, index);
    return 0;
}

/* It is enabled last, so that in a running session it begins with all its contexts. */
int description_add_channel(struct session *session, struct json_object *description,
                            struct error *error)
{
    struct channel_settings settings;
    if (read_channel(description, &settings, error) < 0)
        return -1;
    bool is_enabled = settings.is_enabled;
    settings.is_enabled = false;

    struct arena arena = {0};
    string_list contexts = {0};
    struct json_object *events = NULL;
    struct session_channel *channel = NULL;
    int result = 0;
    if (member_strings(description, "contexts", &arena, &contexts, error) < 0 ||
        member_tree(description, "events", json_type_array, &events, error) < 0 ||
        session_add_channel(session, &settings, &channel, error) < 0)
        result = -1;
    for (size_t i = 0; result == 0 && i < contexts.count; i++)
        result = session_add_context(session, channel, contexts.items[i], error);
    for (size_t i = 0; result == 0 && i < ctl_count(events); i++)
        result = add_rule(session, channel, ctl_item(events, i), &arena, error);
    arena_free(&arena);
    return result < 0 ? -1 : session_enable_channel(session, channel, is_enabled, error);
}

int description_read_output(struct json_object *tree, struct snapshot_output *output,
                            struct error *error)
{
    const char *name = NULL, *path = NULL;
    *output = (struct snapshot_output){0};
    if (member_string(tree, "name", &name, error) < 0 ||
        member_string(tree, "path", &path, error) < 0)
        return -1;
    output->name = (char *)name;
    output->path = (char *)path;
    return member_number(tree, "max_size", INT64_MAX, &output->max_size, error);
}

static int check_definitions(const struct session_settings *settings, struct error *error)
{
    struct rule_set set = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < settings->flows.count; i++)
        result = rule_set_add_flow(&set, settings->flows.items[i], (struct rule_origin){0}, error);
    for (size_t i = 0; result == 0 && i < settings->rules.count; i++)
        result = rule_set_add_rule(&set, settings->rules.items[i], (struct rule_origin){0}, error);
    if (result == 0)
        result = rule_set_resolve(&set, error);
    rule_set_free(&set);
    return result;
}

static int read_settings(struct json_object *tree, struct arena *arena,
                         struct session_settings *settings, struct error *error)
{
    static const char *const formats[] = {"ctf1", "ctf2", NULL};
    unsigned mode = SESSION_LOCAL, format = 0;
    uint64_t timer = NS_PER_S / NS_PER_US;
    if (!json_object_is_type(tree, json_type_object))
        return error_usage(error, "a session's description must be an object");
    if (member_string(tree, "name", &settings->name, error) < 0 ||
        member_choice(tree, "mode", session_mode_names, &mode, error) < 0 ||
        member_string(tree, "output", &settings->output, error) < 0 ||
        member_string(tree, "shm_path", &settings->shm_path, error) < 0 ||
        member_choice(tree, "trace_format", formats, &format, error) < 0 ||
        member_number(tree, "live_timer_us", UINT32_MAX, &timer, error) < 0 ||
        member_string(tree, "live_listen", &settings->live_listen, error) < 0 ||
        member_strings(tree, "flows", arena, &settings->flows, error) < 0 ||
        member_strings(tree, "rules", arena, &settings->rules, error) < 0)
        return -1;
    settings->mode = mode;
    settings->writes_ctf2 = format == 1;
    settings->live_timer_us = mode == SESSION_LIVE ? (uint32_t)timer : 0;
    return check_definitions(settings, error);
}

static int read_trackers(struct session *session, struct json_object *tree, struct error *error)
{
    struct json_object *all = NULL;
    if (member_tree(tree, "tracked", json_type_object, &all, error) < 0)
        return -1;
    for (enum tracked_attribute attribute = 0; attribute < TRACKED_COUNT; attribute++) {
        struct tracked tracked;
        int result = member_tracked(all, tracked_attribute_names[attribute], &tracked, error);
        session_track(session, attribute, tracked);
        if (result < 0)
            return -1;
    }
    return 0;
}

static int fill(struct session *session, struct json_object *tree, struct error *error)
{
    struct json_object *rotation = NULL, *snapshots = NULL, *channels = NULL;
    struct snapshot_output output;
    uint64_t timer = 0, size = 0;
    if (member_tree(tree, "rotation", json_type_object, &rotation, error) < 0 ||
        member_number(rotation, "timer_us", MICROSECONDS_MAX, &timer, error) < 0 ||
        member_number(rotation, "size", INT64_MAX, &size, error) < 0 ||
        session_schedule_rotation(session, timer, size, error) < 0 ||
        member_tree(tree, "snapshot_output", json_type_object, &snapshots, error) < 0 ||
        description_read_output(snapshots, &output, error) < 0 ||
        (snapshots && session_set_snapshot_output(session, &output, error) < 0) ||
        member_tree(tree, "channels", json_type_array, &channels, error) < 0)
        return -1;
    for (size_t i = 0; i < ctl_count(channels); i++)
        if (description_add_channel(session, ctl_item(channels, i), error) < 0)
            return -1;
    return read_trackers(session, tree, error);
}

int description_read(struct session **out, struct session_host *host,
                     struct json_object *description, const struct owner *owner, bool is_flat,
                     bool *is_active, struct error *error)
{
    struct arena arena = {0};
    struct session_settings settings = {.is_flat = is_flat, .owner = *owner};
    struct session *session = NULL;
    int result = 0;
    if (read_settings(description, &arena, &settings, error) < 0 ||
        member_bool(description, "active", is_active, error) < 0 ||
        session_create(&session, host, &settings, error) < 0 ||
        fill(session, description, error) < 0)
        result = -1;
    arena_free(&arena);
    if (result < 0 && session)
        session_free(session);
    else
        *out = session;
    return result;
}
