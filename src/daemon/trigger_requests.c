/* The requests about triggers, and the wait of other requests for triggers' verdicts. */
#include <grp.h>
#include <pwd.h>

#include "buffer/stamps.h"
#include "daemon/members.h"
#include "daemon/trigger_entry.h"
#include "query/suggestion.h"

static int read_owner_uid(struct request *request, uid_t *user)
{
    uint64_t given = request->owner.uid;
    if (member_number(request->in, "owner_uid", UINT32_MAX - 1, &given, &request->error) < 0)
        return -1;
    *user = (uid_t)given;
    if (*user != request->owner.uid && request->owner.uid != 0)
        return error_fail(&request->error, "--owner-uid: only root may act for another user");
    return 0;
}

/* A user who is in no database gets the group that may do the least. */
static void look_up_owner(uid_t user, struct owner *owner)
{
    enum {
        NO_GROUP = 65534
    };
    struct passwd entry, *found = NULL;
    char strings[4096];
    *owner = (struct owner){user, NO_GROUP};
    if (getpwuid_r(user, &entry, strings, sizeof(strings), &found) != 0 || !found)
        return;
    int count = OWNER_GROUPS_MAX;
    owner->gid = entry.pw_gid;
    if (getgrouplist(entry.pw_name, entry.pw_gid, owner->groups, &count) >= 0)
        owner->group_count = (size_t)count;
}

static void drop_transient(struct peer_attachment *attachment)
{
    struct trigger_entry *entry =
        (struct trigger_entry *)((char *)attachment - offsetof(struct trigger_entry, attachment));
    entry->transient_for = NULL;
    triggers_remove(entry);
}

int handle_add_trigger(struct request *request)
{
    struct owner owner = request->owner;
    struct trigger_entry *entry;
    bool is_transient = false;
    uid_t user;
    if (read_owner_uid(request, &user) < 0 ||
        member_bool(request->in, "transient", &is_transient, &request->error) < 0)
        return -1;
    if (user != owner.uid)
        look_up_owner(user, &owner);
    if (triggers_add(request->daemon, ctl_get(request->in, "description"), &owner, NULL, &entry,
                     &request->error) < 0)
        return -1;
    if (is_transient) {
        entry->attachment.drop = drop_transient;
        peer_attach(entry->transient_for = request->peer, &entry->attachment);
    }
    for (size_t i = 0; request->daemon->trim_log && i < entry->config.action_count; i++)
        if (entry->actions[i].kind == ACTION_PRINT && !entry->actions[i].text)
            note(&request->notes,
                 "its lines go to daemon.log in %s, which starts again when it is full\n"
                 "to keep them, give a file: --action print-json FILE",
                 request->daemon->runtime.path);
    note_log_tell(&entry->log, &request->notes);
    trigger_entry_review(entry, &request->notes);
    describe_trigger(request->result, entry);
    return 0;
}

static int list_triggers(struct request *request)
{
    const struct daemon_triggers *triggers = request->daemon->triggers;
    note_log_tell(&request->daemon->news, &request->notes);
    struct json_object *list = ctl_put(request->result, "triggers", json_object_new_array());
    for (size_t i = 0; i < triggers->entries.count; i++)
        if (trigger_entry_is_visible(triggers->entries.items[i], request->owner.uid))
            describe_trigger(ctl_put(list, NULL, json_object_new_object()),
                             triggers->entries.items[i]);
    return 0;
}

static int refuse_unknown(struct request *request, uid_t user, const char *name)
{
    const struct daemon_triggers *triggers = request->daemon->triggers;
    struct suggestion known = {.nearest.wanted = name};
    for (size_t i = 0; i < triggers->entries.count; i++) {
        const struct trigger_entry *entry = triggers->entries.items[i];
        if (!trigger_entry_is_visible(entry, request->owner.uid))
            continue;
        if (entry->owner.uid == user)
            suggestion_offer(&known, entry->config.name);
        else if (strcmp(entry->config.name, name) == 0)
            return error_fail(&request->error,
                              "trigger \"%s\" is another user's; give --owner-uid %u", name,
                              entry->owner.uid);
    }
    error_fill(&request->error, ERROR_FAILED, 0, "there is no trigger \"%s\"", name);
    error_add_suggestion(&request->error, &known, "The triggers are");
    return -1;
}

int handle_remove_trigger(struct request *request)
{
    const char *name = NULL;
    uid_t user;
    if (read_owner_uid(request, &user) < 0 ||
        member_string(request->in, "name", &name, &request->error) < 0)
        return -1;
    if (!name)
        return error_usage(&request->error, "the trigger's name is missing");
    struct trigger_entry *entry = triggers_find(request->daemon, user, name);
    if (!entry)
        return refuse_unknown(request, user, name);
    triggers_remove(entry);
    entry->removal = request;
    return REQUEST_LATER;
}

/* A listing is about the user's triggers, and any other request about a session's. */
static bool concerns(const struct request *request, request_handler *handle,
                     const struct trigger_entry *entry)
{
    if (handle == list_triggers)
        return trigger_entry_is_visible(entry, request->owner.uid);
    const struct daemon_session *named = daemon_find_session(
        request->daemon, request->owner.uid, ctl_get_string(request->in, "session"));
    return named && (entry->owner.uid == named->session->settings.owner.uid ||
                     trigger_entry_names(entry, named->session));
}

int triggers_settle_for(struct request *request, request_handler *handle)
{
    struct daemon *daemon = request->daemon;
    struct daemon_triggers *triggers = daemon->triggers;
    struct held_request held = {request, handle, clock_ns(CLOCK_MONOTONIC)};
    for (size_t i = 0; i < triggers->entries.count; i++) {
        struct trigger_entry *entry = triggers->entries.items[i];
        if (!concerns(request, handle, entry))
            continue;
        if (!held.marks.count)
            collector_sync(daemon->host.collector);
        trigger_entry_look(entry);
        if (!arena_push(&request->arena, &held.marks,
                        (struct awaited_mark){entry->serial, trigger_mark(entry->trigger)}))
            return error_no_memory(&request->error);
    }
    if (!held.marks.count)
        return handle(request);
    if (!array_push(&triggers->held, held))
        return error_no_memory(&request->error);
    daemon->pending++;
    return REQUEST_LATER;
}

int handle_list_triggers(struct request *request)
{
    const struct daemon_triggers *triggers = request->daemon->triggers;
    bool is_brief = false;
    if (member_bool(request->in, "brief", &is_brief, &request->error) < 0)
        return -1;
    if (!is_brief)
        return triggers_settle_for(request, list_triggers);
    struct json_object *list = ctl_put(request->result, "triggers", json_object_new_array());
    for (size_t i = 0; i < triggers->entries.count; i++)
        if (trigger_entry_is_visible(triggers->entries.items[i], request->owner.uid))
            ctl_put(list, NULL, json_object_get(triggers->entries.items[i]->description));
    return 0;
}

static const struct trigger_entry *find_laggard(const struct daemon_triggers *triggers,
                                                const struct held_request *held)
{
    for (size_t i = 0; i < triggers->entries.count; i++) {
        const struct trigger_entry *entry = triggers->entries.items[i];
        for (size_t j = 0; j < held->marks.count; j++)
            if (held->marks.items[j].serial == entry->serial &&
                !trigger_has_passed(entry->trigger, held->marks.items[j].mark))
                return entry;
    }
    return NULL;
}

void triggers_release_held(struct daemon *daemon, uint64_t now)
{
    struct daemon_triggers *triggers = daemon->triggers;
    size_t kept = 0;
    for (size_t i = 0; i < triggers->held.count; i++) {
        struct held_request held = triggers->held.items[i];
        const struct trigger_entry *laggard = find_laggard(triggers, &held);
        bool is_listing = held.handle == list_triggers;
        if (laggard && now - held.since < (is_listing ? NS_PER_S : TRIGGER_PATIENCE_NS)) {
            triggers->held.items[kept++] = held;
            continue;
        }
        if (laggard && !is_listing)
            note(&held.request->notes, "trigger %s has yet to finish acting on earlier events",
                 laggard->config.name);
        daemon->pending--;
        daemon->state_has_changed |= !is_listing;
        daemon->present = held.request;
        int result = held.handle(held.request);
        daemon->present = NULL;
        if (result != REQUEST_LATER)
            request_finish(held.request, result);
    }
    triggers->held.count = kept;
}
