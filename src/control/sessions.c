/* The public calls for the daemon, and for a session's life from its creation to its end. */
#include <stdio.h>

#include "control/names.h"
#include "control/paths.h"

enum {
    AUTOMATIC_NAME_MAX = 64
};

int eosin_ctl_describe_daemon(struct eosin_ctl *ctl)
{
    return ctl_simple_call(ctl, "hello", NULL);
}

int eosin_ctl_stop_daemon(struct eosin_ctl *ctl)
{
    bool never_start = ctl->options.never_start;
    ctl->options.never_start = true;
    int result = ctl_simple_call(ctl, "shutdown", NULL);
    ctl->options.never_start = never_start;
    if (ctl->result)
        ctl_disconnect(ctl);
    return result;
}

int eosin_ctl_list_sessions(struct eosin_ctl *ctl)
{
    return ctl_simple_call(ctl, "list", NULL);
}

int eosin_ctl_list_programs(struct eosin_ctl *ctl)
{
    return ctl_simple_call(ctl, "programs", NULL);
}

static int choose_name(struct eosin_ctl *ctl, char name[AUTOMATIC_NAME_MAX])
{
    if (ctl_send(ctl, ctl_request("list", NULL)) < 0)
        return -1;
    struct json_object *sessions = ctl_get(ctl->result, "sessions");
    size_t length = (size_t)snprintf(name, AUTOMATIC_NAME_MAX, "auto-%s", ctl_stamp_now().string);
    for (unsigned repeat = 2; ctl_find_named(sessions, name); repeat++)
        snprintf(name + length, AUTOMATIC_NAME_MAX - length, "-%u", repeat);
    json_object_put(ctl->result);
    ctl->result = NULL;
    return 0;
}

static int describe_new(struct json_object *description, const struct eosin_ctl_session *session,
                        struct error *error)
{
    static const char *const modes[] = {"local", "snapshot", "live", NULL};
    static const char *const formats[] = {"ctf1", "ctf2", NULL};
    if (session->live_timer_us)
        ctl_put_unsigned(description, "live_timer_us", session->live_timer_us);
    ctl_put_string(description, "live_listen", session->live_listen);
    ctl_put_strings(description, "flows", session->flows);
    ctl_put_strings(description, "rules", session->rules);
    if (ctl_put_word(description, "mode", modes, session->mode, error) < 0 ||
        ctl_put_word(description, "trace_format", formats, session->format, error) < 0 ||
        ctl_put_path(description, "shm_path", session->shm_path, error) < 0)
        return -1;
    return session->output && !session->no_output
               ? ctl_set_output(description, session->output, error)
               : 0;
}

static int fill_defaults(struct eosin_ctl *ctl, struct json_object *description,
                         const struct eosin_ctl_session *session)
{
    char automatic[AUTOMATIC_NAME_MAX], path[PATH_MAX];
    if (!session->name && choose_name(ctl, automatic) < 0)
        return -1;
    const char *name = session->name ? session->name : automatic;
    ctl_put_string(description, "name", name);
    if (session->output || session->no_output)
        return 0;
    if (ctl_default_output(path, name, session->name != NULL, &ctl->error) < 0)
        return -1;
    return ctl_set_output(description, path, &ctl->error);
}

int eosin_ctl_create(struct eosin_ctl *ctl, const struct eosin_ctl_session *options)
{
    struct eosin_ctl_session session;
    struct json_object *request = ctl_begin(ctl, "create", NULL);
    struct json_object *description = ctl_put(request, "description", json_object_new_object());
    if (ctl_copy_options(&session, sizeof(session), options, &ctl->error) < 0 ||
        describe_new(description, &session, &ctl->error) < 0 ||
        fill_defaults(ctl, description, &session) < 0)
        return ctl_abandon(request);
    ctl_put_bool(request, "replace", session.replace);
    ctl_put_bool(request, "transient", session.transient);
    ctl_put_bool(request, "make_current", !session.keep_current);
    return ctl_send(ctl, request);
}

static int call_and_wait(struct eosin_ctl *ctl, const char *op, const char *session,
                         enum eosin_ctl_wait wait)
{
    struct json_object *request = ctl_begin(ctl, op, session);
    ctl_put_bool(request, "wait", wait != EOSIN_CTL_NO_WAIT);
    return ctl_send(ctl, request);
}

int eosin_ctl_start(struct eosin_ctl *ctl, const char *session)
{
    return ctl_simple_call(ctl, "start", session);
}

int eosin_ctl_stop(struct eosin_ctl *ctl, const char *session, enum eosin_ctl_wait wait)
{
    return call_and_wait(ctl, "stop", session, wait);
}

int eosin_ctl_rotate(struct eosin_ctl *ctl, const char *session, enum eosin_ctl_wait wait)
{
    return call_and_wait(ctl, "rotate", session, wait);
}

int eosin_ctl_destroy(struct eosin_ctl *ctl, const char *session, enum eosin_ctl_wait wait)
{
    return call_and_wait(ctl, "destroy", session, wait);
}

int eosin_ctl_clear(struct eosin_ctl *ctl, const char *session)
{
    return ctl_simple_call(ctl, "clear", session);
}

int eosin_ctl_set_session(struct eosin_ctl *ctl, const char *session)
{
    return ctl_simple_call(ctl, "set-session", session);
}

int eosin_ctl_describe(struct eosin_ctl *ctl, const char *session)
{
    return ctl_simple_call(ctl, "describe", session);
}
