/* Writes a session's description. */
#include "daemon/description.h"
#include "daemon/members.h"

static struct json_object *put_object(struct json_object *tree, const char *key)
{
    return ctl_put(tree, key, json_object_new_object());
}

static void describe_channel(struct json_object *tree, const struct session_channel *channel)
{
    const struct channel_settings *settings = &channel->settings;
    ctl_put_string(tree, "name", settings->name);
    ctl_put_string(tree, "domain", "user");
    ctl_put_bool(tree, "enabled", settings->is_enabled);
    ctl_put_bool(tree, "overwrite", settings->overwrites);
    ctl_put_signed(tree, "blocking_timeout_us",
                   settings->blocking_us == BLOCK_FOR_EVER ? -1 : (int64_t)settings->blocking_us);
    ctl_put_unsigned(tree, "subbuf_size", settings->subbuf_size);
    ctl_put_unsigned(tree, "num_subbuf", settings->subbuf_count);
    if (settings->memory_size)
        ctl_put_unsigned(tree, "memory_size", settings->memory_size);
    ctl_put_unsigned(tree, "tracefile_size", settings->files.size);
    ctl_put_unsigned(tree, "tracefile_count", settings->files.count);
    ctl_put_unsigned(tree, "switch_timer_us", settings->switch_timer_us);
    put_strings(tree, "contexts", &channel->contexts);

    const struct channel *lane = channel->lanes[LANE_OUTPUT];
    struct json_object *events = ctl_put(tree, "events", json_object_new_array());
    for (size_t i = 0; i < lane->rules.count; i++) {
        struct json_object *event = put_object(events, NULL);
        put_event_rule(event, &lane->rules.items[i]->given);
        ctl_put_bool(event, "enabled", lane->rules.items[i]->is_enabled);
    }
}

void describe_output(struct json_object *tree, const struct session *session)
{
    const struct snapshot_output *output = &session->snapshot_output;
    if (!output->path) {
        put_string_or_null(tree, "snapshot_output", NULL);
        return;
    }
    tree = put_object(tree, "snapshot_output");
    ctl_put_string(tree, "name", output->name);
    ctl_put_string(tree, "path", output->path);
    ctl_put_unsigned(tree, "max_size", output->max_size);
}

static void describe_tracker(struct json_object *tree, const struct tracker *tracker)
{
    for (enum tracked_attribute attribute = 0; attribute < TRACKED_COUNT; attribute++) {
        const struct tracked *tracked = &tracker->of[attribute];
        const char *key = tracked_attribute_names[attribute];
        if (!tracked->is_limited) {
            put_string_or_null(tree, key, NULL);
            continue;
        }
        struct json_object *values = ctl_put(tree, key, json_object_new_array());
        for (size_t i = 0; i < tracked->values.count; i++)
            ctl_put_unsigned(values, NULL, tracked->values.items[i]);
    }
}

void describe_settings(struct json_object *tree, const struct session *session)
{
    const struct session_settings *settings = &session->settings;
    ctl_put_string(tree, "name", settings->name);
    ctl_put_string(tree, "mode", session_mode_names[settings->mode]);
    ctl_put_bool(tree, "active", session->is_active);
    put_string_or_null(tree, "output", settings->output);
    describe_output(tree, session);
    put_string_or_null(tree, "shm_path", settings->shm_path);
    ctl_put_string(tree, "trace_format", settings->writes_ctf2 ? "ctf2" : "ctf1");
    ctl_put_unsigned(tree, "live_timer_us", settings->live_timer_us);
    put_string_or_null(tree, "live_listen", settings->live_listen);
    put_strings(tree, "flows", &settings->flows);
    put_strings(tree, "rules", &settings->rules);

    struct json_object *rotation = put_object(tree, "rotation");
    ctl_put_unsigned(rotation, "timer_us", session->rotation_timer_us);
    ctl_put_unsigned(rotation, "size", session->rotation_size);
    describe_tracker(put_object(tree, "tracked"), &session->tracker);

    struct json_object *channels = ctl_put(tree, "channels", json_object_new_array());
    for (size_t i = 0; i < session->channels.count; i++)
        describe_channel(put_object(channels, NULL), session->channels.items[i]);
}

/* Several kinds may share a name. */
static void describe_names(struct json_object *names, const struct session *session,
                           const struct session_channel *channel)
{
    const struct kinds *kinds = &session->host->collector->kinds;
    for (size_t i = 0; i < kinds->all.count; i++) {
        const char *name = kinds->all.items[i]->name;
        struct kind_tally tally = session_tally(session, channel, kinds->all.items[i]);
        if (!tally.events && !tally.lost)
            continue;
        tally.events += ctl_get_unsigned(ctl_get(names, name), "events");
        tally.lost += ctl_get_unsigned(ctl_get(names, name), "lost");
        struct json_object *row = put_object(names, name);
        ctl_put_unsigned(row, "events", tally.events);
        ctl_put_unsigned(row, "lost", tally.lost);
    }
}

void describe_status(struct json_object *tree, const struct session *session,
                     const struct session_channel *channel)
{
    struct figures figures = session_figures(session, channel);
    tree = put_object(tree, "status");
    ctl_put_unsigned(tree, "events", figures.events);
    ctl_put_unsigned(tree, "bytes", figures.bytes);
    ctl_put_unsigned(tree, "lost", figures.lost);
    ctl_put_bool(tree, "lost_is_exact", !figures.gaps && !figures.is_upper_bound);
    ctl_put_unsigned(tree, "gaps", figures.gaps);
    ctl_put_unsigned(tree, "unwritten", figures.unwritten);
    ctl_put_unsigned(tree, "overwritten", figures.overwritten);
    ctl_put_unsigned(tree, "late", figures.late);
    ctl_put_unsigned(tree, "moved", figures.moved);
    ctl_put_unsigned(tree, "undescribed", figures.undescribed);
    ctl_put_unsigned(tree, "filtered_out", figures.filtered_out);
    ctl_put_unsigned(tree, "replayed", figures.replayed);
    ctl_put_unsigned(tree, "events_per_s", (uint64_t)(figures.events_per_s + 0.5));
    ctl_put_unsigned(tree, "lost_per_s", (uint64_t)(figures.lost_per_s + 0.5));
    ctl_put_unsigned(tree, "bytes_per_s", (uint64_t)(figures.bytes_per_s + 0.5));
    ctl_put_unsigned(tree, "waiting_bytes", figures.waiting_bytes);
    put_string_or_null(tree, "write_error", figures.is_failing ? figures.failure.message : NULL);
    describe_names(put_object(tree, "by_name"), session, channel);
}

static void add_note(void *list, const char *message)
{
    ctl_put_string(list, NULL, message);
}

void describe_session(struct json_object *tree, struct session *session)
{
    describe_settings(tree, session);
    ctl_put_unsigned(tree, "owner_uid", session->settings.owner.uid);
    ctl_put_signed(tree, "created_ns", session->created);
    put_string_or_null(tree, "live_url", session->live ? live_session_url(session->live) : NULL);
    ctl_put_unsigned(tree, "chunk", session->chunk.number);
    ctl_put_unsigned(tree, "snapshots", session->snapshots);
    note_log_tell(&session->log,
                  &(struct notes){add_note, ctl_put(tree, "notes", json_object_new_array())});
    describe_status(tree, session, NULL);
    for (size_t i = 0; i < session->channels.count; i++) {
        struct json_object *channel = ctl_item(ctl_get(tree, "channels"), i);
        ctl_put_unsigned(channel, "memory",
                         session_channel_memory(session, session->channels.items[i]));
        describe_status(channel, session, session->channels.items[i]);
    }
}
