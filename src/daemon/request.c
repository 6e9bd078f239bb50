#include "daemon/request.h"

#include <stdlib.h>
#include <unistd.h>

#include "daemon/daemon.h"
#include "daemon/members.h"
#include "daemon/triggers.h"
#include "query/suggestion.h"

enum {
    PROTOCOL_VERSION = 1,
    NOTES_MAX = 50
};

static int handle_hello(struct request *request)
{
    ctl_put_signed(request->result, "pid", getpid());
    ctl_put_unsigned(request->result, "uid", geteuid());
    ctl_put_string(request->result, "version", EOSIN_VERSION);
    ctl_put_string(request->result, "runtime", request->daemon->runtime.path);
    return 0;
}

/* daemon_run() answers it. */
static int handle_shutdown(struct request *request)
{
    if (request->owner.uid != geteuid())
        return error_fail(&request->error, "only root may stop root's daemon");
    ctl_put_signed(request->result, "pid", getpid());
    if (!array_push(&request->daemon->farewells, request))
        return error_no_memory(&request->error);
    request->daemon->is_asked_to_end = true;
    return REQUEST_LATER;
}

static const struct {
    const char *op;
    request_handler *handle;
    bool changes_state, awaits_triggers;
} handlers[] = {
    {"hello", handle_hello},
    {"shutdown", handle_shutdown},
    {"programs", handle_programs},
    {"measure", handle_measure},
    {"list", handle_list},
    {"describe", handle_describe},
    {"create", handle_create, true},
    {"destroy", handle_destroy, true, true},
    {"start", handle_start, true},
    {"stop", handle_stop, true, true},
    {"clear", handle_clear, false, true},
    {"set-session", handle_set_session, true},
    {"enable-channel", handle_enable_channel, true},
    {"disable-channel", handle_disable_channel, true},
    {"enable-event", handle_enable_event, true},
    {"disable-event", handle_disable_event, true},
    {"add-context", handle_add_context, true},
    {"track", handle_track, true},
    {"untrack", handle_untrack, true},
    {"rotate", handle_rotate},
    {"enable-rotation", handle_enable_rotation, true},
    {"disable-rotation", handle_disable_rotation, true},
    {"snapshot", handle_snapshot, false, true},
    {"add-snapshot-output", handle_add_snapshot_output, true},
    {"remove-snapshot-output", handle_remove_snapshot_output, true},
    {"regenerate", handle_regenerate},
    {"add-trigger", handle_add_trigger, true},
    {"list-triggers", handle_list_triggers},
    {"remove-trigger", handle_remove_trigger, true},
    {"subscribe", handle_subscribe},
    {"unsubscribe", handle_unsubscribe},
};

static void add_note(void *context, const char *message)
{
    struct request *request = context;
    size_t count = ctl_count(request->note_list);
    for (size_t i = 0; i < count; i++)
        if (strcmp(ctl_string(ctl_item(request->note_list, i)), message) == 0)
            return;
    if (count <= NOTES_MAX)
        ctl_put_string(request->note_list, NULL, count < NOTES_MAX ? message : "and more");
}

static struct request *request_create(struct peer *peer)
{
    struct request *request = malloc(sizeof(*request));
    peer->is_broken |= !request;
    if (!request)
        return NULL;
    *request = (struct request){peer->daemon,
                                peer,
                                peer->owner,
                                .result = json_object_new_object(),
                                .notes = {add_note, request},
                                .note_list = json_object_new_array()};
    return peer->request = request;
}

void request_finish(struct request *request, int result)
{
    struct daemon *daemon = request->daemon;
    daemon_save(daemon);
    if (daemon->state_is_unsaved)
        note(&request->notes,
             "the daemon cannot save its state in %s, and would forget changes if it restarted",
             daemon->runtime.path);

    struct json_object *answer = json_object_new_object();
    if (result < 0) {
        struct json_object *error = ctl_put(answer, "error", json_object_new_object());
        ctl_put_signed(error, "kind",
                       request->error.kind == ERROR_USAGE ? ERROR_USAGE : ERROR_FAILED);
        ctl_put_string(error, "message", request->error.message);
    }
    if (result == 0 || request->has_result)
        ctl_put(answer, "result", json_object_get(request->result));
    ctl_put(answer, "notes", request->note_list);
    if (request->peer)
        peer_answer(request->peer, answer);
    if (daemon->present == request)
        daemon->present = NULL;
    json_object_put(answer);
    json_object_put(request->result);
    json_object_put(request->in);
    arena_free(&request->arena);
    free(request);
}

void request_conclude(void *context, const struct session_outcome *outcome)
{
    struct request *request = context;
    ctl_put_string(request->result, "path", outcome->path);
    if (outcome->error)
        request->error = *outcome->error;
    request_finish(request, outcome->error ? -1 : 0);
}

void request_refuse(struct peer *peer, const char *reason)
{
    struct request *request = request_create(peer);
    if (request)
        request_finish(request, error_usage(&request->error, "%s", reason));
}

static int dispatch(struct request *request)
{
    struct error *error = &request->error;
    const char *op = NULL;
    uint64_t version = 0;
    if (!json_object_is_type(request->in, json_type_object))
        return error_usage(error, "a request is a JSON object on one line");
    if (member_string(request->in, "op", &op, error) < 0 ||
        member_number(request->in, "version", UINT32_MAX, &version, error) < 0)
        return -1;
    if (version != PROTOCOL_VERSION)
        return error_fail(error,
                          "the daemon is eosin " EOSIN_VERSION ", which speaks version %d of the "
                          "protocol, not %u\nend it with SIGTERM (it is process %d); the next "
                          "command starts another, and its sessions resume.",
                          PROTOCOL_VERSION, (unsigned)version, getpid());

    for (size_t i = 0; op && i < COUNT_OF(handlers); i++) {
        if (strcmp(handlers[i].op, op) != 0)
            continue;
        if (request->daemon->is_asked_to_end && handlers[i].handle != handle_shutdown)
            return error_fail(error, "the daemon is ending; try again");
        request->daemon->state_has_changed |= handlers[i].changes_state;
        return handlers[i].awaits_triggers ? triggers_settle_for(request, handlers[i].handle)
                                           : handlers[i].handle(request);
    }
    return error_usage(error, "the daemon, which is eosin " EOSIN_VERSION ", has no request \"%s\"",
                       op ? op : "");
}

void request_handle(struct peer *peer, const char *line, size_t length)
{
    struct request *request = request_create(peer);
    struct json_tokener *tokener = request ? json_tokener_new() : NULL;
    if (!request)
        return;
    if (tokener) {
        request->in = json_tokener_parse_ex(tokener, line, (int)length);
        json_tokener_free(tokener);
    }
    struct daemon *daemon = peer->daemon;
    daemon->present = request;
    int result = dispatch(request);
    daemon->present = NULL;
    if (result != REQUEST_LATER)
        request_finish(request, result);
}

struct daemon_session *request_session(struct request *request)
{
    const struct daemon *daemon = request->daemon;
    const char *name = NULL;
    if (member_string(request->in, "session", &name, &request->error) < 0)
        return NULL;
    struct daemon_session *entry = daemon_find_session(daemon, request->owner.uid, name);
    if (entry) {
        ctl_put_string(request->result, "session", entry->session->settings.name);
        return entry;
    }

    note_log_tell(&request->daemon->news, &request->notes);
    struct suggestion known = {.nearest.wanted = name ? name : ""};
    for (size_t i = 0; i < daemon->sessions.count; i++) {
        const struct session *session = daemon->sessions.items[i]->session;
        if (!daemon_may_use(request->owner.uid, session))
            continue;
        if (name && strcmp(session->settings.name, name) == 0) {
            error_fill(&request->error, ERROR_FAILED, 0,
                       "session \"%s\" is still waiting for its output to answer", name);
            return NULL;
        }
        suggestion_offer(&known, session->settings.name);
    }
    if (name)
        error_fill(&request->error, ERROR_FAILED, 0, "there is no session \"%s\"", name);
    else
        error_fill(&request->error, ERROR_FAILED, 0, "there is no current session");
    if (!known.count)
        error_add_after(&request->error, "\n\"eosin create NAME\" makes one.");
    else if (name)
        error_add_suggestion(&request->error, &known, "The sessions are");
    else
        error_add_after(&request->error, "\nname one, or choose one with \"eosin set-session\".");
    return NULL;
}
