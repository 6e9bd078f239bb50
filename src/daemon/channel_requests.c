/* The requests about what a session records. */
#include <stdlib.h>

#include "daemon/daemon.h"
#include "daemon/description.h"
#include "daemon/members.h"
#include "query/suggestion.h"

#define DEFAULT_CHANNEL "channel0"

/* Returns NULL, with the error, unless the request is for a session's programs. */
static struct session *session_of(struct request *request)
{
    struct daemon_session *entry = request_session(request);
    return entry && member_domain(request->in, &request->error) == 0 ? entry->session : NULL;
}

static int no_such_channel(const struct session *session, const char *name, struct error *error)
{
    struct suggestion known = {.nearest.wanted = name};
    for (size_t i = 0; i < session->channels.count; i++)
        suggestion_offer(&known, session->channels.items[i]->settings.name);
    error_fill(error, ERROR_FAILED, 0, "session \"%s\" has no channel \"%s\"",
               session->settings.name, name);
    error_add_suggestion(error, &known, "Its channels are");
    return -1;
}

/* As in LTTng, the default channel is made only in a session that has no other. */
static int find_channel(struct request *request, struct session *session, bool may_add,
                        struct session_channel **out)
{
    struct error *error = &request->error;
    const char *given = NULL;
    if (member_string(request->in, "channel", &given, error) < 0)
        return -1;
    const char *name = given ? given : DEFAULT_CHANNEL;
    ctl_put_string(request->result, "channel", name);
    if ((*out = session_find_channel(session, name)))
        return 0;
    if (!given && session->channels.count)
        return error_fail(error,
                          "session \"%s\" has channels of its own, and no \"" DEFAULT_CHANNEL "\"\n"
                          "name one, as in --channel %s.",
                          session->settings.name, session->channels.items[0]->settings.name);
    if (!may_add)
        return no_such_channel(session, name, error);
    return session_add_channel(session, &(struct channel_settings){name, true}, out, error);
}

int handle_enable_channel(struct request *request)
{
    struct session *session = session_of(request);
    struct json_object *description = ctl_get(request->in, "channel");
    const char *name = ctl_get_string(description, "name");
    if (!session || member_domain(description, &request->error) < 0)
        return -1;
    struct session_channel *channel = name ? session_find_channel(session, name) : NULL;
    ctl_put_string(request->result, "channel", name);
    ctl_put_bool(request->result, "created", !channel);
    if (!channel)
        return description_add_channel(session, description, &request->error);
    if (channel->settings.is_enabled)
        note(&request->notes, "channel \"%s\" is enabled already, and keeps its settings", name);
    return session_enable_channel(session, channel, true, &request->error);
}

int handle_disable_channel(struct request *request)
{
    struct session *session = session_of(request);
    struct session_channel *channel;
    if (!session || find_channel(request, session, false, &channel) < 0)
        return -1;
    return session_enable_channel(session, channel, false, &request->error);
}

/* So that a bad filter leaves no channel behind. */
static int check_filter(const char *source, struct error *error)
{
    static struct selection counters;
    struct filter filter = {0};
    counters.counter_count = 0;
    int result = source ? filter_create(&filter, source, &counters, error) : 0;
    filter_free(&filter);
    return result < 0 ? error_prefix(error, "filter: ") : 0;
}

int handle_enable_event(struct request *request)
{
    struct session *session = session_of(request);
    struct error *error = &request->error;
    struct json_object *event = NULL;
    struct session_channel *channel;
    struct event_rule rule;
    if (!session || member_tree(request->in, "event", json_type_object, &event, error) < 0 ||
        member_event_rule(event, &request->arena, &rule, error) < 0 ||
        check_filter(rule.filter, error) < 0 || find_channel(request, session, true, &channel) < 0)
        return -1;

    const struct channel *lane = channel->lanes[LANE_OUTPUT];
    size_t count = lane->rules.count;
    int added = session_add_rule(session, channel, &rule, error);
    if (added == 1)
        note(&request->notes, "%s is enabled already", rule.patterns.items[0]);
    const struct collector *collector = session->host->collector;
    if (lane->rules.count > count && collector->sources.count)
        channel_rule_review(lane->rules.items[count], &collector->kinds, &request->notes);
    return added < 0 ? -1 : 0;
}

int handle_disable_event(struct request *request)
{
    struct session *session = session_of(request);
    struct session_channel *channel;
    const char *pattern = NULL;
    if (!session || member_string(request->in, "pattern", &pattern, &request->error) < 0 ||
        find_channel(request, session, false, &channel) < 0)
        return -1;

    const struct channel *lane = channel->lanes[LANE_OUTPUT];
    struct suggestion known = {.nearest.wanted = pattern ? pattern : ""};
    size_t count = 0;
    for (size_t i = 0; i < lane->rules.count; i++) {
        const char *given = lane->rules.items[i]->given.patterns.items[0];
        suggestion_offer(&known, given);
        if (pattern && strcmp(given, pattern) != 0)
            continue;
        count++;
        if (lane->rules.items[i]->is_enabled)
            session_disable_rule(session, channel, i);
    }
    ctl_put_unsigned(request->result, "count", count);
    if (count || !pattern)
        return 0;
    error_fill(&request->error, ERROR_FAILED, 0,
               "channel \"%s\" has no rule \"%s\"; a rule is disabled as it was enabled",
               channel->settings.name, pattern);
    error_add_suggestion(&request->error, &known, "Its rules are");
    return -1;
}

int handle_add_context(struct request *request)
{
    static struct selection counters;
    struct session *session = session_of(request);
    struct error *error = &request->error;
    struct session_channel *only = NULL;
    struct context context;
    const char *name = "";
    counters.counter_count = 0;
    if (!session || member_string(request->in, "context", &name, error) < 0 ||
        context_find(&context, name, &counters, error) < 0)
        return -1;
    if ((ctl_get(request->in, "channel") || !session->channels.count) &&
        find_channel(request, session, true, &only) < 0)
        return -1;

    struct json_object *names = ctl_put(request->result, "channels", json_object_new_array());
    for (size_t i = 0; i < session->channels.count; i++) {
        struct session_channel *channel = session->channels.items[i];
        if (only && channel != only)
            continue;
        if (session_add_context(session, channel, name, error) < 0)
            return -1;
        ctl_put_string(names, NULL, channel->settings.name);
    }
    return 0;
}

/* Adds the values of `from` to `to`, but for those that are in `except`. */
static bool add_values(struct tracked *to, const struct tracked *from, const struct tracked *except)
{
    for (size_t i = 0; i < from->values.count; i++)
        if (tracked_find(except, from->values.items[i]) == except->values.count &&
            !array_push(&to->values, from->values.items[i]))
            return false;
    return true;
}

static int combine(struct request *request, bool adds, const struct tracked *old,
                   const struct tracked *given, struct tracked *fresh)
{
    *fresh = (struct tracked){.is_limited = !adds || given->is_limited};
    if (!given->is_limited)
        return 0;
    if (!adds && !old->is_limited)
        note(&request->notes,
             "as in LTTng, taking a value out of \"all\" leaves none, so nothing is recorded now\n"
             "name the ones that you want with \"eosin track\".");
    for (size_t i = 0; !adds && old->is_limited && i < given->values.count; i++)
        if (tracked_find(old, given->values.items[i]) == old->values.count)
            note(&request->notes, "%u was not tracked", given->values.items[i]);
    if (!add_values(fresh, old, given) || (adds && !add_values(fresh, given, &(struct tracked){0})))
        return error_no_memory(&request->error);
    if (fresh->values.count > TRACKED_MAX)
        return error_fail(&request->error, "at most %d can be tracked", TRACKED_MAX);
    return 0;
}

static int change_tracking(struct request *request, bool adds)
{
    struct session *session = session_of(request);
    struct error *error = &request->error;
    struct tracked given = {0}, fresh = {0};
    unsigned attribute = TRACKED_PID;
    int result = 0;
    if (!session ||
        member_choice(request->in, "attribute", tracked_attribute_names, &attribute, error) < 0 ||
        member_tracked(request->in, "values", &given, error) < 0 ||
        combine(request, adds, &session->tracker.of[attribute], &given, &fresh) < 0) {
        free(fresh.values.items);
        result = -1;
    } else {
        session_track(session, attribute, fresh);
    }
    free(given.values.items);
    return result;
}

int handle_track(struct request *request)
{
    return change_tracking(request, true);
}

int handle_untrack(struct request *request)
{
    return change_tracking(request, false);
}
