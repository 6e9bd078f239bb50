#include "cli/top_sample.h"

#include <inttypes.h>

#include "base/units.h"
#include "buffer/stamps.h"

static bool is_same(const char *one, const char *other)
{
    return one == other || (one && other && strcmp(one, other) == 0);
}

/* A session that was destroyed and created again is another. */
static struct json_object *find_earlier(struct json_object *frame, struct json_object *session)
{
    struct json_object *sessions = ctl_get(frame, "sessions");
    for (size_t i = 0; i < ctl_count(sessions); i++) {
        struct json_object *earlier = ctl_item(sessions, i);
        if (is_same(ctl_get_string(earlier, "name"), ctl_get_string(session, "name")) &&
            ctl_get_signed(earlier, "owner_uid") == ctl_get_signed(session, "owner_uid") &&
            ctl_get_signed(earlier, "created_ns") == ctl_get_signed(session, "created_ns"))
            return earlier;
    }
    return NULL;
}

static void put_rates(struct json_object *figures, struct json_object *earlier, double seconds)
{
    static const char *const keys[][2] = {
        {"events", "events_per_s"}, {"lost", "lost_per_s"}, {"bytes", "bytes_per_s"}};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        uint64_t now = ctl_get_unsigned(figures, keys[i][0]);
        uint64_t before = ctl_get_unsigned(earlier, keys[i][0]);
        /* `eosin clear` takes the counts back to 0. */
        double rate = (double)(now >= before ? now - before : now) / seconds;
        if (ctl_get(figures, keys[i][0]))
            ctl_put(figures, keys[i][1], json_object_new_double(rate));
    }
}

/* The session's own rates are replaced too, so that they cover the same time as its events'. */
static void add_rates(struct json_object *status, struct json_object *earlier, double seconds)
{
    struct json_object *by_name = ctl_get(status, "by_name");
    if (!earlier || !json_object_is_type(by_name, json_type_object))
        return;
    put_rates(status, earlier, seconds);
    json_object_object_foreach(by_name, name, figures)
        put_rates(figures, ctl_get(ctl_get(earlier, "by_name"), name), seconds);
}

static void add_session(const struct sampler *sampler, struct json_object *sessions,
                        struct json_object *description, uint64_t now)
{
    static const char *const kept[] = {"name", "owner_uid", "created_ns",
                                       "mode", "active",    "status"};
    struct json_object *session = ctl_put(sessions, NULL, json_object_new_object());
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        if (ctl_get(description, kept[i]))
            ctl_put(session, kept[i], json_object_get(ctl_get(description, kept[i])));
    add_rates(ctl_get(session, "status"), ctl_get(find_earlier(sampler->frame, session), "status"),
              (double)(now - sampler->taken) / NS_PER_S);
}

/*
 * `description` is a session's or a trigger's, or NULL. One that takes every process has the same
 * flows as anyone, so they are measured once.
 */
static void want_flow(struct json_object *wanted, const char *definition,
                      struct json_object *description)
{
    struct json_object *flow = json_object_new_object(), *tracked = ctl_get(description, "tracked");
    ctl_put_string(flow, "definition", definition);
    if (ctl_get(tracked, "vpid") || ctl_get(tracked, "vuid") || ctl_get(tracked, "vgid")) {
        ctl_put_string(flow, "scope", ctl_get_string(description, "name"));
        ctl_put(flow, "tracked", json_object_get(tracked));
    }
    for (size_t i = 0; i < ctl_count(wanted); i++) {
        if (json_object_equal(ctl_item(wanted, i), flow)) {
            json_object_put(flow);
            return;
        }
    }
    ctl_put(wanted, NULL, flow);
}

static void want_flows(struct json_object *wanted, struct json_object *flows,
                       struct json_object *description)
{
    for (size_t i = 0; i < ctl_count(flows); i++)
        want_flow(wanted, ctl_string(ctl_item(flows, i)), description);
}

static void note_untraced(struct json_object *notes, struct json_object *untraced)
{
    struct text words = {0};
    if (!ctl_count(untraced))
        return;
    struct json_object *first = ctl_item(untraced, 0);
    text_format(&words, "process %" PRId64 " is not traced", ctl_get_signed(first, "pid"));
    if (ctl_count(untraced) > 1)
        text_format(&words, ", nor are %zu more", ctl_count(untraced) - 1);
    text_add(&words, "; \"eosin list\" says why");
    ctl_put_string(notes, NULL, text_string(&words));
    text_free(&words);
}

static int ask_for_sessions(struct sampler *sampler, struct json_object *frame,
                            struct json_object *wanted)
{
    struct eosin_ctl *ctl = sampler->ctl;
    if ((sampler->session ? eosin_ctl_describe(ctl, sampler->session)
                          : eosin_ctl_list_sessions(ctl)) < 0)
        return -1;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    ctl_put_unsigned(frame, "time", clock_ns(CLOCK_REALTIME)); /* of the answer, as the rates are */
    struct json_object *sessions = ctl_put(frame, "sessions", json_object_new_array());
    struct json_object *listed = ctl_get(ctl->result, "sessions");
    for (size_t i = 0; i < sampler->given->flows.count; i++)
        want_flow(wanted, sampler->given->flows.items[i]->source,
                  sampler->session ? ctl->result : NULL);
    for (size_t i = 0; i < (sampler->session ? 1 : ctl_count(listed)); i++) {
        struct json_object *description = sampler->session ? ctl->result : ctl_item(listed, i);
        add_session(sampler, sessions, description, now);
        want_flows(wanted, ctl_get(description, "flows"), description);
    }
    note_untraced(ctl_get(frame, "notes"), ctl_get(ctl->result, "untraced"));
    sampler->taken = now;
    return 0;
}

static bool acts_on(struct json_object *trigger, const char *session)
{
    struct json_object *actions = ctl_get(trigger, "actions");
    for (size_t i = 0; i < ctl_count(actions); i++)
        if (is_same(ctl_get_string(ctl_item(actions, i), "session"), session))
            return true;
    return false;
}

static int ask_for_triggers(struct sampler *sampler, struct json_object *wanted)
{
    struct json_object *request = ctl_begin(sampler->ctl, "list-triggers", NULL);
    ctl_put_bool(request, "brief", true);
    if (ctl_send(sampler->ctl, request) < 0)
        return -1;
    struct json_object *triggers = ctl_get(sampler->ctl->result, "triggers");
    for (size_t i = 0; i < ctl_count(triggers); i++) {
        struct json_object *trigger = ctl_item(triggers, i), *pids = ctl_get(trigger, "vpid");
        if (pids)
            ctl_put(ctl_put(trigger, "tracked", json_object_new_object()), "vpid",
                    json_object_get(pids));
        if (!sampler->session || acts_on(trigger, sampler->session))
            want_flows(wanted, ctl_get(ctl_get(trigger, "condition"), "flows"), trigger);
    }
    return 0;
}

static int ask_for_flows(struct sampler *sampler, struct json_object *frame,
                         struct json_object *wanted)
{
    struct json_object *request = ctl_begin(sampler->ctl, "measure", NULL);
    ctl_put(request, "flows", json_object_get(wanted));
    ctl_put_signed(request, "window_us", sampler->window / NS_PER_US);
    if (ctl_send(sampler->ctl, request) < 0)
        return -1;
    ctl_put(frame, "flows", json_object_get(ctl_get(sampler->ctl->result, "flows")));
    return 0;
}

int sampler_take(struct sampler *sampler, struct error *error)
{
    struct json_object *frame = json_object_new_object(), *wanted = json_object_new_array();
    ctl_put_unsigned(frame, "time", clock_ns(CLOCK_REALTIME));
    ctl_put_signed(frame, "window_ns", sampler->window);
    struct json_object *notes = ctl_put(frame, "notes", json_object_new_array());

    int result = ask_for_sessions(sampler, frame, wanted);
    if (result == 0)
        result = ask_for_triggers(sampler, wanted);
    if (result == 0)
        result = ask_for_flows(sampler, frame, wanted);
    json_object_put(wanted);
    if (result < 0 && sampler->ctl->found_no_daemon && !sampler->session) {
        ctl_put_string(notes, NULL,
                       "no daemon is running, so there are no sessions. To record every program:\n"
                       "eosin create && eosin enable-event -u -a && eosin start\n"
                       "or to measure a flow alone: eosin top --flow DEFINITION");
        result = 0;
    } else if (result < 0 && sampler->frame) {
        ctl_put_string(notes, NULL, sampler->ctl->error.message);
        result = 0;
    }
    json_object_put(sampler->frame);
    sampler->frame = frame;
    if (result < 0)
        *error = sampler->ctl->error;
    return result == 0 && !ctl_tree_is_whole(frame) ? error_no_memory(error) : result;
}

void sampler_free(struct sampler *sampler)
{
    json_object_put(sampler->frame);
}
