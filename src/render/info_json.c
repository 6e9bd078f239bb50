#include "render/info.h"

#include "render/flow/reason_view.h"

enum {
    TIMELINE_PARTS = 100
};

static void write_time(struct json *json, const char *key, int64_t time)
{
    if (time == INT64_MIN || time == INT64_MAX)
        json_null(json, key);
    else
        json_signed(json, key, time);
}

static void write_id(struct json *json, const char *key, int64_t id)
{
    if (id == NO_ID)
        json_null(json, key);
    else
        json_signed(json, key, id);
}

static void write_names(struct json *json, const struct summary *summary)
{
    json_begin_object(json, "by_name");
    for (size_t i = 0; i < summary->names.count; i++)
        json_unsigned(json, summary->names.items[i].name, summary->names.items[i].events);
    json_end_object(json);

    json_begin_object(json, "fields");
    for (size_t i = 0; i < summary->names.count; i++) {
        const char *field;
        json_begin_array(json, summary->names.items[i].name);
        for (size_t j = 0; (field = summary_name_field(&summary->names.items[i], j)); j++)
            json_string(json, NULL, field);
        json_end_array(json);
    }
    json_end_object(json);
}

static void write_process(struct json *json, const struct summary_process *process)
{
    const struct summary_thread *threads = process->threads;
    json_begin_object(json, NULL);
    json_string(json, "hostname", threads->host);
    write_id(json, "pid_ns", threads->pid_ns ? (int64_t)threads->pid_ns : NO_ID);
    write_id(json, "pid", threads->pid);
    json_string(json, "name", process->name);
    json_unsigned(json, "events", process->events);
    json_begin_array(json, "threads");
    for (size_t i = 0; i < process->thread_count; i++) {
        if (threads[i].tid == NO_ID)
            continue;
        json_begin_object(json, NULL);
        json_signed(json, "tid", threads[i].tid);
        json_string(json, "name", threads[i].name);
        json_unsigned(json, "events", threads[i].events);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_losses(struct json *json, const struct summary *summary)
{
    static const char *const kinds[] = {
        [NOTICE_LOST_EVENTS] = "events",
        [NOTICE_LOST_PACKETS] = "packets",
        [NOTICE_DAMAGE] = "damage",
    };
    json_unsigned(json, "loss_count", summary->loss_count);
    json_begin_array(json, "losses");
    for (size_t i = 0; i < summary->losses.count; i++) {
        const struct notice *loss = &summary->losses.items[i];
        json_begin_object(json, NULL);
        json_string(json, "kind", kinds[loss->kind]);
        json_value(json, "count",
                   &(struct value){loss->count ? VALUE_UNSIGNED : VALUE_ABSENT,
                                   .unsigned_integer = loss->count});
        write_time(json, "begin_ns", loss->has_time ? loss->begin : INT64_MIN);
        write_time(json, "end_ns", loss->has_time ? loss->end : INT64_MAX);
        json_string(json, "file", loss->path);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_traces(struct json *json, const struct cursor *cursor)
{
    json_unsigned(json, "streams", cursor_totals(cursor).streams);
    json_unsigned(json, "bytes", cursor_totals(cursor).bytes);
    json_begin_array(json, "traces");
    for (size_t i = 0; i < cursor_schema_count(cursor); i++) {
        const struct schema *schema = cursor_schema(cursor, i);
        json_begin_object(json, NULL);
        json_string(json, "ctf", schema->version == 1 ? "1.8" : "2");
        json_begin_object(json, "env");
        for (size_t j = 0; j < schema->env.count; j++)
            json_value(json, schema->env.items[j].name, &schema->env.items[j].value);
        json_end_object(json);
        json_end_object(json);
    }
    json_end_array(json);
}

void info_json(struct json *json, const struct summary *summary,
               const struct snapshot_reason *reason)
{
    json_begin_object(json, NULL);
    json_unsigned(json, "events", summary->events);
    json_unsigned(json, "discarded", summary->discarded);
    json_bool(json, "discarded_is_upper_bound", summary->discarded_is_upper_bound);
    json_unsigned(json, "lost_packets", summary->lost_packets);
    json_unsigned(json, "damage", summary->damage);
    json_unsigned(json, "replayed", summary->replayed);
    write_time(json, "first_ns", summary->first);
    write_time(json, "last_ns", summary->last);
    write_names(json, summary);

    json_begin_array(json, "hosts");
    for (size_t i = 0; i < summary->threads.hosts.count; i++)
        json_string(json, NULL, summary->threads.hosts.items[i]);
    json_end_array(json);
    json_begin_array(json, "processes");
    for (size_t i = 0; i < summary->processes.count; i++)
        write_process(json, &summary->processes.items[i]);
    json_end_array(json);
    json_unsigned(json, "events_of_unlisted_threads", summary->threads.unlisted_events);
    write_losses(json, summary);

    uint64_t parts[TIMELINE_PARTS];
    summary_timeline(summary, parts, TIMELINE_PARTS);
    json_begin_array(json, "timeline");
    for (size_t i = 0; summary_has_time(summary) && i < TIMELINE_PARTS; i++)
        json_unsigned(json, NULL, parts[i]);
    json_end_array(json);
    json_unsigned(json, "snapshots", cursor_snapshot_count(summary->cursor));
    reason_json(json, reason, false, NULL);
    write_traces(json, summary->cursor);
    json_end_object(json);
    json_end_line(json);
}
