/* The daemon's list of sessions: finding one, and seeing it in and out. */
#include <stdlib.h>

#include "daemon/daemon.h"
#include "daemon/description.h"

enum {
    SESSIONS_MAX = 1024
};

bool daemon_may_use(uid_t user, const struct session *session)
{
    return user == 0 || user == session->settings.owner.uid;
}

static bool *current_flag(struct daemon_session *entry, uid_t user)
{
    return user == 0 ? &entry->is_current_for_root : &entry->is_current;
}

struct daemon_session *daemon_find_session(const struct daemon *daemon, uid_t user,
                                           const char *name)
{
    for (size_t i = 0; i < daemon->sessions.count; i++) {
        struct daemon_session *entry = daemon->sessions.items[i];
        if (entry->session->is_open && daemon_may_use(user, entry->session) &&
            (name ? strcmp(entry->session->settings.name, name) == 0 : *current_flag(entry, user)))
            return entry;
    }
    return NULL;
}

void daemon_choose_session(struct daemon_session *entry, uid_t user)
{
    struct daemon_session *before = daemon_find_session(entry->daemon, user, NULL);
    if (before)
        *current_flag(before, user) = false;
    *current_flag(entry, user) = true;
}

static void remove_entry(struct daemon_session *entry)
{
    struct daemon *daemon = entry->daemon;
    size_t kept = 0;
    for (size_t i = 0; i < daemon->sessions.count; i++)
        if (daemon->sessions.items[i] != entry)
            daemon->sessions.items[kept++] = daemon->sessions.items[i];
    daemon->sessions.count = kept;
    if (entry->transient_for)
        peer_detach(entry->transient_for, &entry->attachment);
    free(entry);
}

struct farewell {
    struct daemon *daemon;
    struct session_done done;
};

static void conclude_ending(void *context, const struct session_outcome *outcome)
{
    struct farewell *farewell = context;
    struct daemon *daemon = farewell->daemon;
    daemon->pending--;
    if (farewell->done.call)
        farewell->done.call(farewell->done.context, outcome);
    else if (outcome->error)
        note(daemon->host.notes, "%s", outcome->error->message);
    for (size_t i = 0; outcome->error && i < daemon->farewells.count; i++)
        note(&daemon->farewells.items[i]->notes, "%s", outcome->error->message);
    daemon->has_failed |= daemon->is_ending && outcome->error;
    free(farewell);
}

int daemon_end_session(struct daemon_session *entry, enum session_ending ending,
                       struct session_done done, struct error *error)
{
    struct daemon *daemon = entry->daemon;
    struct farewell *farewell = malloc(sizeof(*farewell));
    if (!farewell)
        return error_no_memory(error);
    *farewell = (struct farewell){daemon, done};
    if (session_end(entry->session, ending, (struct session_done){conclude_ending, farewell},
                    error) < 0) {
        free(farewell);
        return -1;
    }
    daemon->pending++;
    daemon->state_has_changed = true;
    remove_entry(entry);
    return 0;
}

static void drop_transient(struct peer_attachment *attachment)
{
    struct daemon_session *entry =
        (struct daemon_session *)((char *)attachment - offsetof(struct daemon_session, attachment));
    struct error error;
    entry->transient_for = NULL;
    if (daemon_end_session(entry, END_FOR_GOOD, (struct session_done){0}, &error) < 0)
        note(entry->daemon->host.notes, "%s", error.message);
}

static void resume(struct daemon_session *entry)
{
    struct session *session = entry->session;
    struct error error;
    session->was_resumed = session->chunk.number > 0 || entry->wants_start;
    if (entry->wants_start && session_start(session, &error) < 0)
        note(&session->log.notes, "%s", error.message);
    if (!session->is_active)
        return;
    session_mark_gap(session, entry->daemon->absent_since);
    note(&session->log.notes,
         "session \"%s\" has resumed after the daemon restarted; events may be missing between",
         session->settings.name);
}

static int welcome(struct daemon_session *entry, struct request *request)
{
    struct session *session = entry->session;
    if (entry->wants_current)
        daemon_choose_session(entry, request->owner.uid);
    request->daemon->present = request;
    int result = entry->wants_start ? session_start(session, &request->error) : 0;
    request->daemon->present = NULL;
    note_log_tell(&session->log, &request->notes);
    describe_session(request->result, session);
    ctl_put_bool(request->result, "current", entry->wants_current);

    if (entry->is_transient) {
        entry->attachment.drop = drop_transient;
        if ((entry->transient_for = request->peer))
            peer_attach(request->peer, &entry->attachment);
        else
            drop_transient(&entry->attachment);
    }
    return result;
}

static void conclude_opening(void *context, const struct session_outcome *outcome)
{
    struct daemon_session *entry = context;
    struct daemon *daemon = entry->daemon;
    struct request *request = entry->request;
    daemon->pending--;
    daemon->resuming -= !request;
    daemon->state_has_changed = true;
    entry->request = NULL;

    if (!outcome->error && request) {
        request_finish(request, welcome(entry, request));
    } else if (request) {
        remove_entry(entry);
        session_free(outcome->session);
        request_conclude(request, outcome);
    } else {
        /* Its output may come back, and is tried again with each packet. */
        if (outcome->error)
            note(&entry->session->log.notes, "%s", outcome->error->message);
        entry->session->is_open = true;
        resume(entry);
    }
}

static int make_way(struct daemon *daemon, const struct session *session, bool replaces,
                    struct error *error)
{
    const char *name = session->settings.name;
    for (size_t i = 0; i < daemon->sessions.count; i++) {
        struct daemon_session *other = daemon->sessions.items[i];
        if (strcmp(other->session->settings.name, name) != 0)
            continue;
        if (replaces && daemon_find_session(daemon, session->settings.owner.uid, name))
            return daemon_end_session(other, END_FOR_GOOD, (struct session_done){0}, error);
        return error_fail(
            error, "there is a session \"%s\" already\nchoose another name, or destroy it.", name);
    }
    if (daemon->sessions.count == SESSIONS_MAX)
        return error_fail(error, "the daemon has %d sessions, which is its limit", SESSIONS_MAX);
    return 0;
}

int daemon_add_session(struct daemon *daemon, struct json_object *description,
                       const struct session_origin *origin, struct daemon_session **out,
                       struct error *error)
{
    struct daemon_session *entry = calloc(1, sizeof(*entry));
    if (!entry || !array_reserve(&daemon->sessions, daemon->sessions.count + 1)) {
        free(entry);
        return error_no_memory(error);
    }
    entry->daemon = daemon;
    entry->request = origin->request;
    if (description_read(&entry->session, &daemon->host, description, &origin->owner,
                         origin->is_flat, &entry->wants_start, error) < 0 ||
        make_way(daemon, entry->session, origin->replaces, error) < 0 ||
        session_open(entry->session, origin->chunk, (struct session_done){conclude_opening, entry},
                     error) < 0) {
        if (entry->session)
            session_free(entry->session);
        free(entry);
        return -1;
    }
    daemon->sessions.items[daemon->sessions.count++] = *out = entry;
    daemon->pending++;
    daemon->resuming += !origin->request;
    return 0;
}
