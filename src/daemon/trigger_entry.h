/* What the daemon's files about triggers share. */
#pragma once

#include "control/triggers.h"
#include "daemon/triggers.h"
#include "trigger/trigger.h"

struct session_condition {
    const char *session, *channel; /* the second is NULL for the fullest */
    uint64_t size;
    double ratio; /* of a channel's memory, in place of the size; or else negative */
    bool holds;   /* when it was last looked at */
    ARRAY(struct firing *) waiting; /* a session cannot be steered in mid-rotation */
};

/* The `context` of a trigger_action. */
struct action_details {
    enum eosin_ctl_action_type type;
    const char *session;
    const char *name, *path; /* of snapshots, in place of the session's output's */
    uint64_t max_size;
};

struct trigger_entry {
    struct daemon *daemon;
    struct owner owner;
    struct json_object *description; /* with the defaults; the strings below are its own */
    struct arena arena;

    enum eosin_ctl_condition type;
    struct rule_set rules;
    struct event_rule matches;
    struct tracker tracker;
    struct session_condition watched;
    struct trigger_action actions[TRIGGER_ACTIONS_MAX];
    struct action_details details[TRIGGER_ACTIONS_MAX];
    struct trigger_config config;

    struct trigger *trigger;
    struct note_log log;
    uint64_t serial;         /* which no other entry of this daemon has */
    uint64_t judged;         /* as it was one delivery of the mailbox ago */
    uint64_t saved_activity; /* a sum of its counts, when they were last saved */
    struct peer *transient_for;
    struct peer_attachment attachment;

    /* Once it has been removed, and until its last actions are done. */
    uint64_t removed;        /* CLOCK_MONOTONIC; else 0 */
    struct request *removal; /* to answer, or NULL */
};

struct subscription {
    struct peer_attachment attachment;
    struct peer *peer;
    bool takes_all;
    ARRAY(char *) names;
    uint64_t missed; /* that the peer has not been told of */
};

struct awaited_mark {
    uint64_t serial, mark;
};

struct held_request {
    struct request *request;
    request_handler *handle;
    uint64_t since;
    ARRAY(struct awaited_mark) marks; /* in the request's arena */
};

struct daemon_triggers {
    ARRAY(struct trigger_entry *) entries;
    ARRAY(struct subscription *) subscriptions;
    ARRAY(struct held_request) held;
    uint64_t last_serial, last_look, last_save;
};

/* trigger_description.c */

/* Fills the entry from its description, and adds the defaults to that. */
int trigger_description_read(struct trigger_entry *entry, struct error *error);

/* trigger_conditions.c */

/* Fires it if its condition about a session has come true. Returns whether that is recording. */
bool trigger_entry_look(struct trigger_entry *entry);
void trigger_entry_hear_rotation(struct trigger_entry *entry, const struct session *session,
                                 const char *path);

/* trigger_sessions.c */

/* Returns NULL unless the trigger's owner has such a session. `error` may be NULL. */
struct session *trigger_entry_session(const struct trigger_entry *entry, const char *name,
                                      struct error *error);

/* The functions by which a trigger steers sessions and notifies. */
struct trigger_host trigger_entry_host(struct trigger_entry *entry);

/* Has snapshot sessions keep the events that a trigger's verdict may yet ask for. */
void triggers_keep_unjudged(struct daemon *daemon);

/* Whether its condition or an action names the session. */
bool trigger_entry_names(const struct trigger_entry *entry, const struct session *session);

/* Notes what would keep it from doing its job: misspelt names, and sessions that do not suit. */
void trigger_entry_review(const struct trigger_entry *entry, const struct notes *notes);

/* trigger_subscriptions.c */

void subscriptions_notify(const struct trigger_entry *entry, const struct firing *firing);

/* Tells subscribers that have room again how many notifications they have missed. */
void subscriptions_catch_up(struct daemon_triggers *triggers);

/* trigger_registry.c */

/* Returns NULL if the user has none of that name. */
struct trigger_entry *triggers_find(const struct daemon *daemon, uid_t user, const char *name);

/* Copies the description. `saved` is NULL unless it is from an earlier daemon. */
int triggers_add(struct daemon *daemon, struct json_object *description, const struct owner *owner,
                 struct json_object *saved, struct trigger_entry **out, struct error *error);

/* It stays on the list until its last actions are done. */
void triggers_remove(struct trigger_entry *entry);

/* Adds the description, the owner, and what the trigger has done. */
void describe_trigger(struct json_object *tree, struct trigger_entry *entry);

static inline bool trigger_entry_is_visible(const struct trigger_entry *entry, uid_t user)
{
    return !entry->removed && (user == 0 || user == entry->owner.uid);
}

/* trigger_requests.c */

/* Lets the held requests go on whose wait is over. */
void triggers_release_held(struct daemon *daemon, uint64_t now);

/* How long a request waits for a trigger's actions. */
#define TRIGGER_PATIENCE_NS (3 * NS_PER_S)
