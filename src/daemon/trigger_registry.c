/* The daemon's list of triggers: seeing them in and out, and keeping them across a restart. */
#include <stdio.h>
#include <stdlib.h>

#include "buffer/stamps.h"
#include "daemon/members.h"
#include "daemon/trigger_entry.h"

enum {
    TRIGGERS_OF_A_USER_MAX = 256,
    LOOK_NS = 10 * NS_PER_MS,
};

struct trigger_entry *triggers_find(const struct daemon *daemon, uid_t user, const char *name)
{
    for (size_t i = 0; i < daemon->triggers->entries.count; i++) {
        struct trigger_entry *entry = daemon->triggers->entries.items[i];
        if (!entry->removed && entry->owner.uid == user && strcmp(entry->config.name, name) == 0)
            return entry;
    }
    return NULL;
}

static void free_entry(struct trigger_entry *entry)
{
    trigger_free(entry->trigger);
    free(entry->watched.waiting.items);
    rule_set_free(&entry->rules);
    tracker_free(&entry->tracker);
    arena_free(&entry->arena);
    note_log_close(&entry->log);
    json_object_put(entry->description);
    free(entry);
}

static int claim_name(struct trigger_entry *entry, struct error *error)
{
    const struct daemon *daemon = entry->daemon;
    uid_t user = entry->owner.uid;
    size_t count = 0;
    for (size_t i = 0; i < daemon->triggers->entries.count; i++)
        count += daemon->triggers->entries.items[i]->owner.uid == user;
    if (count >= TRIGGERS_OF_A_USER_MAX)
        return error_fail(error, "you have %d triggers, which is the limit",
                          TRIGGERS_OF_A_USER_MAX);

    for (unsigned number = 0; !ctl_get(entry->description, "name") && number <= count; number++) {
        char name[16];
        snprintf(name, sizeof(name), "T%u", number);
        if (!triggers_find(daemon, user, name))
            ctl_put_string(entry->description, "name", name);
    }
    const char *name = ctl_get_string(entry->description, "name");
    if (name && triggers_find(daemon, user, name))
        return error_fail(
            error, "there is a trigger \"%s\" already\nchoose another name, or remove it.", name);
    return 0;
}

static void recall(struct trigger_entry *entry, struct json_object *saved)
{
    struct trigger_counts *earlier = &entry->config.earlier;
    for (const struct count_name *count = trigger_count_names; count->name; count++)
        *(uint64_t *)((char *)earlier + count->offset) =
            ctl_get_unsigned(ctl_get(saved, "counts"), count->name);
    earlier->gaps += !entry->watched.session;
    entry->config.id = ctl_get_unsigned(saved, "id");
}

static int start(struct trigger_entry *entry, struct json_object *saved, struct error *error)
{
    struct daemon *daemon = entry->daemon;
    struct trigger_config *config = &entry->config;
    if (claim_name(entry, error) < 0 || trigger_description_read(entry, error) < 0)
        return -1;
    config->collector = daemon->host.collector;
    config->mailbox = &daemon->mailbox;
    config->notes = &entry->log.notes;
    config->owner = &entry->owner;
    config->host = trigger_entry_host(entry);
    if (saved)
        recall(entry, saved);
    if (trigger_create(&entry->trigger, config, error) < 0)
        return -1;
    struct channel *channel = trigger_channel(entry->trigger);
    if (channel && collector_switch(config->collector, NULL, 0, &channel, 1, error) < 0)
        note(config->notes, "%s", error->message);
    return 0;
}

int triggers_add(struct daemon *daemon, struct json_object *description, const struct owner *owner,
                 struct json_object *saved, struct trigger_entry **out, struct error *error)
{
    struct daemon_triggers *triggers = daemon->triggers;
    if (!json_object_is_type(description, json_type_object))
        return error_usage(error, "a trigger needs a \"description\", which is an object");
    struct trigger_entry *entry = calloc(1, sizeof(*entry));
    if (!entry)
        return error_no_memory(error);
    entry->daemon = daemon;
    entry->owner = *owner;
    entry->serial = ++triggers->last_serial;
    note_log_open(&entry->log, daemon->host.notes);
    bool has_memory = array_reserve(&triggers->entries, triggers->entries.count + 1) &&
                      json_object_deep_copy(description, &entry->description, NULL) == 0;
    if ((has_memory ? start(entry, saved, error) : error_no_memory(error)) < 0) {
        free_entry(entry);
        return -1;
    }
    triggers->entries.items[triggers->entries.count++] = *out = entry;
    return 0;
}

void triggers_remove(struct trigger_entry *entry)
{
    if (entry->transient_for)
        peer_detach(entry->transient_for, &entry->attachment);
    entry->transient_for = NULL;
    trigger_entry_look(entry);
    entry->removed = clock_ns(CLOCK_MONOTONIC);
    entry->daemon->pending++;
    trigger_finish(entry->trigger);
}

static void put_counts(struct json_object *tree, const struct trigger_entry *entry)
{
    struct trigger_counts counts = trigger_counts(entry->trigger);
    struct json_object *members = ctl_put(tree, "counts", json_object_new_object());
    for (const struct count_name *count = trigger_count_names; count->name; count++)
        ctl_put_unsigned(members, count->name, trigger_count(&counts, count));
}

static void add_to_list(void *list, const char *message)
{
    ctl_put_string(list, NULL, message);
}

void describe_trigger(struct json_object *tree, struct trigger_entry *entry)
{
    json_object_object_foreach(entry->description, key, value)
    {
        if (value)
            ctl_put(tree, key, json_object_get(value));
    }
    ctl_put_unsigned(tree, "owner_uid", entry->owner.uid);
    ctl_put_bool(tree, "transient", entry->attachment.drop != NULL);
    put_counts(tree, entry);
    put_string_or_null(tree, "failure", trigger_failure(entry->trigger));
    struct notes notes = {add_to_list, ctl_put(tree, "notes", json_object_new_array())};
    trigger_entry_review(entry, &notes);
}

/* Returns whether it is gone. One whose output hangs is answered for, and waited for further. */
static bool see_out(struct trigger_entry *entry, uint64_t now)
{
    int64_t waited = time_between((int64_t)entry->removed, (int64_t)now);
    if (waited > TRIGGER_PATIENCE_NS)
        trigger_abandon(entry->trigger);
    bool is_busy = trigger_is_busy(entry->trigger);
    if (entry->removal && (!is_busy || waited > TRIGGER_PATIENCE_NS + NS_PER_S)) {
        if (is_busy)
            note(&entry->removal->notes, "its last actions are still under way");
        describe_trigger(entry->removal->result, entry);
        request_finish(entry->removal, 0);
        entry->removal = NULL;
    }
    if (is_busy)
        return false;
    entry->daemon->pending--;
    return true;
}

/* So that a daemon that is killed does not repeat an action that was to be done once. */
static void save_counts(struct daemon *daemon)
{
    for (size_t i = 0; i < daemon->triggers->entries.count; i++) {
        struct trigger_entry *entry = daemon->triggers->entries.items[i];
        struct trigger_counts counts = trigger_counts(entry->trigger);
        uint64_t activity = counts.violations + counts.snapshots + counts.failed_actions +
                            counts.removed_snapshots + counts.unchecked;
        daemon->state_has_changed |= activity != entry->saved_activity;
        entry->saved_activity = activity;
    }
}

static int64_t step(struct daemon *daemon)
{
    struct daemon_triggers *triggers = daemon->triggers;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    bool looks = now - triggers->last_look >= LOOK_NS, is_waiting = false;
    if (looks) {
        triggers->last_look = now;
        triggers_keep_unjudged(daemon);
    }
    for (size_t i = 0; i < triggers->entries.count; i++) {
        struct trigger_entry *entry = triggers->entries.items[i];
        if (looks || entry->watched.waiting.count)
            is_waiting |= trigger_entry_look(entry);
        else
            is_waiting |= entry->watched.session != NULL;
    }
    for (size_t i = triggers->entries.count; i-- > 0;) {
        struct trigger_entry **place = &triggers->entries.items[i], *entry = *place;
        is_waiting |= entry->removed != 0;
        if (entry->removed && see_out(entry, now)) {
            memmove(place, place + 1, (--triggers->entries.count - i) * sizeof(void *));
            free_entry(entry);
        }
    }
    triggers_release_held(daemon, now);
    subscriptions_catch_up(triggers);
    if (now - triggers->last_save >= NS_PER_S) {
        triggers->last_save = now;
        save_counts(daemon);
        if (triggers->entries.count && daemon->trim_log)
            daemon->trim_log();
    }
    return is_waiting || triggers->held.count ? LOOK_NS : INT64_MAX;
}

static void on_rotation(struct daemon *daemon, struct session *session, const char *path)
{
    for (size_t i = 0; i < daemon->triggers->entries.count; i++)
        trigger_entry_hear_rotation(daemon->triggers->entries.items[i], session, path);
}

static struct json_object *save(struct daemon *daemon)
{
    struct json_object *list = json_object_new_array();
    for (size_t i = 0; i < daemon->triggers->entries.count; i++) {
        const struct trigger_entry *entry = daemon->triggers->entries.items[i];
        if (entry->removed || entry->transient_for)
            continue;
        struct json_object *saved = ctl_put(list, NULL, json_object_new_object());
        ctl_put(saved, "description", json_object_get(entry->description));
        put_owner(saved, "owner", &entry->owner);
        ctl_put_unsigned(saved, "id", trigger_id(entry->trigger));
        put_counts(saved, entry);
    }
    return list;
}

static void resume(struct daemon *daemon, struct json_object *list)
{
    for (size_t i = 0; i < ctl_count(list); i++) {
        struct json_object *saved = ctl_item(list, i), *description = ctl_get(saved, "description");
        const char *name = ctl_get_string(description, "name");
        struct trigger_entry *entry;
        struct owner owner;
        struct error error;
        if (member_owner(saved, "owner", &owner, &error) < 0 ||
            triggers_add(daemon, description, &owner, saved, &entry, &error) < 0)
            note(&daemon->news.notes, "cannot resume trigger \"%s\": %s", name ? name : "",
                 error.message);
    }
}

static int open_triggers(struct daemon *daemon, struct error *error)
{
    daemon->triggers = calloc(1, sizeof(*daemon->triggers));
    return daemon->triggers ? 0 : error_no_memory(error);
}

static void end(struct daemon *daemon)
{
    for (size_t i = 0; i < daemon->triggers->entries.count; i++)
        if (!daemon->triggers->entries.items[i]->removed)
            triggers_remove(daemon->triggers->entries.items[i]);
}

static void close_triggers(struct daemon *daemon)
{
    struct daemon_triggers *triggers = daemon->triggers;
    for (size_t i = 0; i < triggers->entries.count; i++)
        free_entry(triggers->entries.items[i]);
    free(triggers->entries.items);
    free(triggers->subscriptions.items);
    free(triggers->held.items);
    free(triggers);
}

const struct daemon_part triggers_part = {
    .name = "triggers",
    .open = open_triggers,
    .resume = resume,
    .save = save,
    .step = step,
    .on_rotation = on_rotation,
    .end = end,
    .close = close_triggers,
};
