/* The requests about a session as a whole, and about its output. */
#include "base/units.h"
#include "daemon/daemon.h"
#include "daemon/description.h"
#include "daemon/members.h"

int handle_create(struct request *request)
{
    struct session_origin origin = {request->owner, request};
    struct error *error = &request->error;
    struct daemon_session *entry;
    bool wants_current = true, is_transient = false;
    if (member_bool(request->in, "replace", &origin.replaces, error) < 0 ||
        member_bool(request->in, "flat", &origin.is_flat, error) < 0 ||
        member_bool(request->in, "make_current", &wants_current, error) < 0 ||
        member_bool(request->in, "transient", &is_transient, error) < 0 ||
        daemon_add_session(request->daemon, ctl_get(request->in, "description"), &origin, &entry,
                           error) < 0)
        return -1;
    entry->wants_current = wants_current;
    entry->is_transient = is_transient;
    return REQUEST_LATER;
}

static void name_untraced(struct request *request)
{
    const struct refusals *refusals = &request->daemon->host.collector->refusals;
    for (size_t i = 0; i < refusals->all.count; i++) {
        const struct refusal *refusal = &refusals->all.items[i];
        if (refusal->reason)
            note(&request->notes, "process %u%s%s%s is not traced: %s", refusal->pid,
                 refusal->name[0] ? " (" : "", refusal->name, refusal->name[0] ? ")" : "",
                 refusal->reason);
    }
}

int handle_start(struct request *request)
{
    struct daemon_session *entry = request_session(request);
    if (!entry)
        return -1;
    struct session *session = entry->session;
    if (session->is_active)
        note(&request->notes, "session \"%s\" is recording already", session->settings.name);
    if (session_start(session, &request->error) < 0)
        return -1;
    if (!session->channels.count)
        note(&request->notes,
             "session \"%s\" has no events yet; \"eosin enable-event -u -a\" adds them all",
             session->settings.name);
    name_untraced(request);
    if (session->host->collector->sources.count)
        session_review(session, &request->notes);
    return 0;
}

static void describe_end(struct request *request, const struct session *session)
{
    put_string_or_null(request->result, "output", session->settings.output);
    describe_status(request->result, session, NULL);
    request->has_result = true;
    if (session->was_resumed)
        note(&request->notes,
             "the counts are since the daemon restarted; \"eosin info\" has them all");
}

static void conclude_end(void *context, const struct session_outcome *outcome)
{
    describe_end(context, outcome->session);
    request_conclude(context, outcome);
}

static int read_wait(struct request *request, struct session_done *done,
                     void (*call)(void *context, const struct session_outcome *outcome))
{
    bool waits = true;
    if (member_bool(request->in, "wait", &waits, &request->error) < 0)
        return -1;
    *done = (struct session_done){waits ? call : NULL, request};
    return 0;
}

static int stop_or_destroy(struct request *request, bool destroys)
{
    struct daemon_session *entry = request_session(request);
    struct session_done done;
    if (!entry || read_wait(request, &done, conclude_end) < 0)
        return -1;
    struct session *session = entry->session;
    bool was_active = session->is_active;
    if (!was_active && !destroys)
        note(&request->notes, "session \"%s\" is not recording", session->settings.name);
    if (was_active)
        name_untraced(request);
    if ((destroys ? daemon_end_session(entry, END_FOR_GOOD, done, &request->error)
                  : session_stop(session, done, &request->error)) < 0)
        return -1;
    if (was_active)
        session_review(session, &request->notes);
    if (done.call)
        return REQUEST_LATER;
    describe_end(request, session);
    return 0;
}

int handle_stop(struct request *request)
{
    return stop_or_destroy(request, false);
}

int handle_destroy(struct request *request)
{
    return stop_or_destroy(request, true);
}

int handle_clear(struct request *request)
{
    struct daemon_session *entry = request_session(request);
    struct session_done done = {request_conclude, request};
    return entry && session_clear(entry->session, done, &request->error) == 0 ? REQUEST_LATER : -1;
}

int handle_set_session(struct request *request)
{
    struct daemon_session *entry = request_session(request);
    if (!entry)
        return -1;
    daemon_choose_session(entry, request->owner.uid);
    return 0;
}

static void describe_entry(struct request *request, struct json_object *tree,
                           const struct daemon_session *entry)
{
    describe_session(tree, entry->session);
    ctl_put_bool(tree, "current",
                 daemon_find_session(request->daemon, request->owner.uid, NULL) == entry);
}

int handle_describe(struct request *request)
{
    struct daemon_session *entry = request_session(request);
    if (!entry)
        return -1;
    if (entry->session->is_active)
        collector_sync(request->daemon->host.collector);
    json_object_object_del(request->result, "session");
    describe_entry(request, request->result, entry);
    return 0;
}

int handle_list(struct request *request)
{
    const struct daemon *daemon = request->daemon;
    collector_sync(daemon->host.collector);
    note_log_tell(&request->daemon->news, &request->notes);
    struct json_object *sessions = ctl_put(request->result, "sessions", json_object_new_array());
    for (size_t i = 0; i < daemon->sessions.count; i++) {
        const struct daemon_session *entry = daemon->sessions.items[i];
        if (entry->session->is_open && daemon_may_use(request->owner.uid, entry->session))
            describe_entry(request, ctl_put(sessions, NULL, json_object_new_object()), entry);
    }
    const struct daemon_session *current = daemon_find_session(daemon, request->owner.uid, NULL);
    put_string_or_null(request->result, "current",
                       current ? current->session->settings.name : NULL);

    const struct refusals *refusals = &daemon->host.collector->refusals;
    struct json_object *untraced = ctl_put(request->result, "untraced", json_object_new_array());
    for (size_t i = 0; i < refusals->all.count; i++) {
        struct json_object *row = ctl_put(untraced, NULL, json_object_new_object());
        ctl_put_unsigned(row, "pid", refusals->all.items[i].pid);
        ctl_put_string(row, "name", refusals->all.items[i].name);
        ctl_put_string(row, "reason", refusals->all.items[i].reason);
    }
    return 0;
}

int handle_rotate(struct request *request)
{
    struct daemon_session *entry = request_session(request);
    struct session_done done;
    if (!entry || read_wait(request, &done, request_conclude) < 0 ||
        session_rotate(entry->session, done, &request->error) < 0)
        return -1;
    return done.call ? REQUEST_LATER : 0;
}

int handle_enable_rotation(struct request *request)
{
    struct daemon_session *entry = request_session(request);
    struct error *error = &request->error;
    uint64_t timer = 0, size = 0;
    if (!entry ||
        member_number(request->in, "timer_us", INT64_MAX / NS_PER_US, &timer, error) < 0 ||
        member_number(request->in, "size", INT64_MAX, &size, error) < 0)
        return -1;
    if (!timer && !size)
        return error_usage(error, "a schedule needs a period or a size above 0");
    struct session *session = entry->session;
    return session_schedule_rotation(session, timer ? timer : session->rotation_timer_us,
                                     size ? size : session->rotation_size, error);
}

int handle_disable_rotation(struct request *request)
{
    struct daemon_session *entry = request_session(request);
    struct error *error = &request->error;
    bool timer = false, size = false;
    if (!entry || member_bool(request->in, "timer", &timer, error) < 0 ||
        member_bool(request->in, "size", &size, error) < 0)
        return -1;
    struct session *session = entry->session;
    if ((timer && !session->rotation_timer_us) || (size && !session->rotation_size))
        return error_fail(error, "session \"%s\" does not rotate by %s", session->settings.name,
                          timer && !session->rotation_timer_us ? "time" : "size");
    return session_schedule_rotation(session, timer ? 0 : session->rotation_timer_us,
                                     size ? 0 : session->rotation_size, error);
}

static void conclude_snapshot(void *context, const struct session_outcome *outcome)
{
    struct request *request = context;
    ctl_put_unsigned(request->result, "events", outcome->events);
    ctl_put_unsigned(request->result, "bytes", outcome->bytes);
    ctl_put_unsigned(request->result, "lost", outcome->snapshot->lost);
    ctl_put_bool(request->result, "lost_is_exact", outcome->snapshot->lost_is_exact);
    ctl_put_unsigned(request->result, "replayed", outcome->snapshot->replayed);
    ctl_put_bool(request->result, "is_short", outcome->snapshot->is_short);
    request_conclude(request, outcome);
}

int handle_snapshot(struct request *request)
{
    struct daemon_session *entry = request_session(request);
    struct snapshot_output output;
    if (!entry || description_read_output(request->in, &output, &request->error) < 0 ||
        member_number(request->in, "number", INT64_MAX, &output.number, &request->error) < 0 ||
        session_snapshot(entry->session, &output, (struct session_done){conclude_snapshot, request},
                         &request->error) < 0)
        return -1;
    return REQUEST_LATER;
}

int handle_add_snapshot_output(struct request *request)
{
    struct daemon_session *entry = request_session(request);
    struct error *error = &request->error;
    struct snapshot_output output;
    if (!entry || description_read_output(request->in, &output, error) < 0)
        return -1;
    struct session *session = entry->session;
    if (!output.path)
        return error_usage(error, "a snapshot output needs a folder");
    if (session->snapshot_output.path)
        return error_fail(error,
                          "session \"%s\" has a snapshot output already, %s\n"
                          "remove that with \"eosin snapshot del-output 1\".",
                          session->settings.name, session->snapshot_output.path);
    if (session_set_snapshot_output(session, &output, error) < 0)
        return -1;
    describe_output(request->result, session);
    return 0;
}

int handle_remove_snapshot_output(struct request *request)
{
    struct daemon_session *entry = request_session(request);
    if (!entry)
        return -1;
    if (!entry->session->snapshot_output.path)
        return error_fail(&request->error, "session \"%s\" has no snapshot output",
                          entry->session->settings.name);
    return session_set_snapshot_output(entry->session, &(struct snapshot_output){0},
                                       &request->error);
}

int handle_regenerate(struct request *request)
{
    static const char *const things[] = {"metadata", "statedump", NULL};
    struct daemon_session *entry = request_session(request);
    unsigned what = 0;
    if (!entry || member_choice(request->in, "what", things, &what, &request->error) < 0)
        return -1;
    struct session *session = entry->session;
    if (what == 1 && !session->is_active)
        return error_fail(&request->error, "session \"%s\" is not recording; start it first",
                          session->settings.name);
    collector_sync(session->host->collector);
    if (what == 0)
        session_regenerate_metadata(session);
    else
        session_replay_facts(session);
    return 0;
}
