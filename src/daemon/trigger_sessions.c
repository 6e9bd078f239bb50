/* What triggers do to sessions, and what they need of them. */
#include "daemon/trigger_entry.h"
#include "query/suggestion.h"

enum {
    ROTATIONS_WAITING_MAX = 64,
    /* A watcher lags by no more than its queue, and if it blocks, the programs' pools. */
    UNJUDGED_MAX = 64 << 20,
    UNJUDGED_MAX_IF_BLOCKING = 1 << 30,
};

struct session *trigger_entry_session(const struct trigger_entry *entry, const char *name,
                                      struct error *error)
{
    const struct daemon *daemon = entry->daemon;
    const struct daemon_session *found = daemon_find_session(daemon, entry->owner.uid, name);
    if (found || !error)
        return found ? found->session : NULL;
    struct suggestion known = {.nearest.wanted = name};
    for (size_t i = 0; i < daemon->sessions.count; i++)
        if (daemon_may_use(entry->owner.uid, daemon->sessions.items[i]->session))
            suggestion_offer(&known, daemon->sessions.items[i]->session->settings.name);
    error_fill(error, ERROR_FAILED, 0, "there is no session \"%s\"", name);
    error_add_suggestion(error, &known, "The sessions are");
    return NULL;
}

static int request_snapshot(void *session, const struct snapshot_request *request,
                            struct error *error)
{
    return session_request_snapshot(session, request, error);
}

static int aim(void *context, const struct trigger_action *action, struct snapshot_target *target,
               struct error *error)
{
    const struct trigger_entry *entry = context;
    const struct action_details *details = action->context;
    struct session *session = trigger_entry_session(entry, details->session, error);
    if (!session)
        return -1;
    const struct snapshot_output *own = &session->snapshot_output;
    *target = (struct snapshot_target){
        .flight = session->flight,
        .folder = details->path ? details->path : own->path,
        .max_size = details->max_size || details->path ? details->max_size : own->max_size,
        .flows = session->settings.flows,
        .rules = session->settings.rules,
        .name = details->name,
        .request = request_snapshot,
        .context = session,
    };
    if (!target->flight)
        return error_fail(error,
                          "session \"%s\" is not a snapshot session\n"
                          "create one with --snapshot, or use the action rotate-session.",
                          details->session);
    if (!target->folder)
        return error_fail(error,
                          "session \"%s\" has no snapshot output\n"
                          "add one with \"eosin snapshot add-output DIR\".",
                          details->session);
    /* Else root would remove files in a folder that another user controls. */
    if (entry->config.snapshot_space && session->settings.owner.uid != entry->owner.uid)
        return error_fail(error,
                          "--snapshot-space cannot limit the snapshots of another user's session\n"
                          "add the trigger with --owner-uid %u.",
                          session->settings.owner.uid);
    return 0;
}

static void conclude_action(void *firing, const struct session_outcome *outcome)
{
    trigger_action_done(firing, outcome->error);
}

/* Returns 1 if it is done already. */
static int steer(struct trigger_entry *entry, const struct action_details *details,
                 struct session_done done, struct error *error)
{
    struct session *session = trigger_entry_session(entry, details->session, error);
    if (!session)
        return -1;
    if (details->type == EOSIN_CTL_ROTATE_SESSION) {
        if (session->rotations_under_way >= ROTATIONS_WAITING_MAX)
            return error_fail(error,
                              "%d rotations of session \"%s\" are still waiting for its output\n"
                              "fire less often, with --cooldown or --rate-policy.",
                              ROTATIONS_WAITING_MAX, details->session);
        return session_rotate(session, done, error);
    }
    if (session->is_active == (details->type == EOSIN_CTL_START_SESSION))
        return 1;
    entry->daemon->state_has_changed = true;
    note(&session->log.notes, "trigger %s %s session \"%s\"", entry->config.name,
         session->is_active ? "stops" : "starts", details->session);
    if (session->is_active)
        return session_stop(session, done, error);
    return session_start(session, error) < 0 ? -1 : 1;
}

static void perform(void *context, const struct trigger_action *action, struct firing *firing)
{
    const struct action_details *details = action->context;
    struct error error;
    int result = 1;
    if (details->type == EOSIN_CTL_NOTIFY)
        subscriptions_notify(context, firing);
    else
        result = steer(context, details, (struct session_done){conclude_action, firing}, &error);
    if (result != 0)
        trigger_action_done(firing, result < 0 ? &error : NULL);
}

struct trigger_host trigger_entry_host(struct trigger_entry *entry)
{
    return (struct trigger_host){.aim = aim, .perform = perform, .context = entry};
}

bool trigger_entry_names(const struct trigger_entry *entry, const struct session *session)
{
    const char *name = session->settings.name;
    bool names = entry->watched.session && strcmp(entry->watched.session, name) == 0;
    for (size_t i = 0; i < entry->config.action_count; i++)
        names |= entry->details[i].session && strcmp(entry->details[i].session, name) == 0;
    return names && daemon_may_use(entry->owner.uid, session);
}

void triggers_keep_unjudged(struct daemon *daemon)
{
    const struct daemon_triggers *triggers = daemon->triggers;
    for (size_t i = 0; i < daemon->sessions.count; i++) {
        const struct session *session = daemon->sessions.items[i]->session;
        uint64_t judged = UINT64_MAX, most = 0;
        for (size_t j = 0; session->flight && j < triggers->entries.count; j++) {
            const struct trigger_entry *entry = triggers->entries.items[j];
            if (entry->watched.session || !trigger_entry_names(entry, session))
                continue;
            judged = entry->judged < judged ? entry->judged : judged;
            if (most < UNJUDGED_MAX_IF_BLOCKING)
                most = entry->config.is_blocking ? UNJUDGED_MAX_IF_BLOCKING : UNJUDGED_MAX;
        }
        if (session->flight)
            flight_await_verdicts(session->flight, judged, most);
    }
    for (size_t i = 0; i < triggers->entries.count; i++)
        triggers->entries.items[i]->judged = trigger_judged(triggers->entries.items[i]->trigger);
}

static bool records(const struct session *session, const struct kind *kind)
{
    for (size_t i = 0; i < session->channels.count; i++) {
        const struct session_channel *channel = session->channels.items[i];
        const struct channel *lane = channel->lanes[LANE_OUTPUT];
        for (size_t j = 0; channel->settings.is_enabled && j < lane->rules.count; j++)
            if (lane->rules.items[j]->is_enabled &&
                event_rule_selects(&lane->rules.items[j]->given, kind))
                return true;
    }
    return false;
}

static bool has_context(const struct session *session, const char *name)
{
    for (size_t i = 0; i < session->channels.count; i++)
        for (size_t j = 0; j < session->channels.items[i]->contexts.count; j++)
            if (strcmp(session->channels.items[i]->contexts.items[j], name) == 0)
                return true;
    return false;
}

/* A snapshot holds what its session records, whatever the trigger watches. */
static void review_contents(const struct trigger_entry *entry, const struct session *session,
                            const struct notes *notes)
{
    const struct channel *watching = trigger_channel(entry->trigger);
    const char *name = session->settings.name;
    if (!session->is_active)
        note(notes,
             "session \"%s\" is not recording, so its snapshots will not show the violation\n"
             "\"eosin start %s\" starts it.",
             name, name);
    for (size_t i = 0; i < watching->choices.count; i++) {
        const struct kind_choice *choice = &watching->choices.items[i];
        if (choice->wanted && !records(session, choice->kind)) {
            note(notes,
                 "session \"%s\" does not record %s, so its snapshots will not show the violation\n"
                 "\"eosin enable-event -u -s %s %s\" adds it.",
                 name, choice->kind->name, name, choice->kind->name);
            break;
        }
    }
    struct arena arena = {0};
    string_list contexts = {0};
    (void)trigger_add_contexts(&entry->rules, &arena, &contexts);
    for (size_t i = 0; !arena.failed && i < contexts.count; i++)
        if (!has_context(session, contexts.items[i]))
            note(notes,
                 "session \"%s\" lacks the context %s, which its snapshots need for the flow\n"
                 "\"eosin add-context -u -s %s -t %s\" adds it.",
                 name, contexts.items[i], name, contexts.items[i]);
    arena_free(&arena);
}

static void review_action(const struct trigger_entry *entry, size_t index,
                          const struct notes *notes)
{
    const struct action_details *details = &entry->details[index];
    struct snapshot_target target;
    struct error error;
    const struct session *session = trigger_entry_session(entry, details->session, &error);
    if (!session || (details->type == EOSIN_CTL_SNAPSHOT_SESSION &&
                     aim((void *)entry, &entry->actions[index], &target, &error) < 0))
        note(notes, "%s would fail now: %s", ctl_action_words[details->type], error.message);
    else if (details->type == EOSIN_CTL_SNAPSHOT_SESSION && entry->type == EOSIN_CTL_RULE_BROKEN)
        review_contents(entry, session, notes);
}

static void review_counts(const struct trigger_entry *entry, const struct notes *notes)
{
    struct trigger_counts counts = trigger_counts(entry->trigger);
    if (counts.unchecked)
        note(notes, "events were lost before they were checked, so it may have missed some%s",
             entry->config.is_blocking ? "" : "\nwith --blocking, programs wait instead.");
    if (counts.forgotten)
        note(notes, "too many flows were open to follow them all, so it may have missed some\n"
                    "\"once\" or \"within\" in the flow lets old ones go.");
    if (counts.skipped)
        note(notes, "its condition held more often than its actions could be done\n"
                    "--cooldown limits that.");
    if (counts.short_snapshots)
        note(notes, "some snapshots lack a part of their span, for want of memory or space\n"
                    "lower --before or --after, or raise the channel's --subbuf-size or the "
                    "limit on size.");
}

void trigger_entry_review(const struct trigger_entry *entry, const struct notes *notes)
{
    const struct session_condition *watched = &entry->watched;
    struct error error;
    trigger_review(entry->trigger, notes);
    review_counts(entry, notes);
    if (entry->removed)
        return;
    for (size_t i = 0; i < entry->rules.rules.count; i++) {
        const struct rule_definition *rule = entry->rules.rules.items[i].definition;
        if (rule->kind == RULE_FIGURE && !rule->window)
            note(notes,
                 "rule %s has one window, which ends only with the trigger; add as in \"over 10s\"",
                 rule->name);
    }
    const struct session *session =
        watched->session ? trigger_entry_session(entry, watched->session, &error) : NULL;
    if (watched->session && !session)
        note(notes, "the condition cannot hold now: %s", error.message);
    if (session && watched->channel && !session_find_channel(session, watched->channel))
        note(notes, "the condition cannot hold now: session \"%s\" has no channel \"%s\"",
             watched->session, watched->channel);
    for (size_t i = 0; i < entry->config.action_count; i++)
        if (entry->details[i].session)
            review_action(entry, i, notes);
}
