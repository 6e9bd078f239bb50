/* Reads a trigger's description, as docs/control-protocol.md gives it. */
#include <limits.h>

#include "daemon/members.h"
#include "daemon/trigger_entry.h"

enum {
    SNAPSHOT_SPACE_MIN = 64 << 10
};

#define DURATION_MAX (INT64_MAX / 4)

static int read_type(struct json_object *tree, const char *what, const char *const *names,
                     unsigned *type, struct error *error)
{
    if (!ctl_get(tree, "type"))
        return error_usage(error, "%s needs a \"type\"", what);
    return member_choice(tree, "type", names, type, error);
}

static int read_path(struct json_object *tree, const char *key, const char **path,
                     struct error *error)
{
    if (member_string(tree, key, path, error) < 0)
        return -1;
    if (*path && (**path != '/' || strlen(*path) > PATH_MAX / 2))
        return error_usage(error, "\"%.200s\" is not an absolute path of at most %d bytes", *path,
                           PATH_MAX / 2);
    return 0;
}

/* Without a name it is the session that is current now, whichever that may be later. */
static int read_session(const struct trigger_entry *entry, struct json_object *tree,
                        const char **name, struct error *error)
{
    if (!ctl_get(tree, "session")) {
        const struct session *current = trigger_entry_session(entry, NULL, NULL);
        if (!current)
            return error_usage(error, "%s needs a session's name, since there is no current one",
                               ctl_get_string(tree, "type"));
        ctl_put_string(tree, "session", current->settings.name);
    }
    if (member_string(tree, "session", name, error) < 0)
        return -1;
    return session_check_name("session", *name, error);
}

static int read_rate(struct json_object *tree, struct trigger_action *action, struct error *error)
{
    uint64_t every = 1, once_after = 1;
    if (member_number(tree, "every", UINT64_MAX, &every, error) < 0 ||
        member_number(tree, "once_after", UINT64_MAX, &once_after, error) < 0)
        return -1;
    action->only_once = ctl_get(tree, "once_after") != NULL;
    action->every = action->only_once ? once_after : every;
    if (!action->every || (action->only_once && ctl_get(tree, "every")))
        return error_usage(error, "an action has one rate policy, whose count is above 0");
    return 0;
}

static int read_snapshot(struct json_object *tree, struct action_details *details,
                         struct error *error)
{
    if (read_path(tree, "path", &details->path, error) < 0 ||
        member_string(tree, "name", &details->name, error) < 0 ||
        member_number(tree, "max_size", INT64_MAX, &details->max_size, error) < 0)
        return -1;
    return details->name ? session_check_name("snapshot", details->name, error) : 0;
}

static int read_action(struct trigger_entry *entry, struct json_object *tree, size_t index,
                       struct error *error)
{
    struct trigger_action *action = &entry->actions[index];
    struct action_details *details = &entry->details[index];
    unsigned type;
    *action = (struct trigger_action){ACTION_HOST, .context = details};
    if (read_type(tree, "an action", ctl_action_words, &type, error) < 0 ||
        read_rate(tree, action, error) < 0 ||
        (type >= EOSIN_CTL_START_SESSION &&
         read_session(entry, tree, &details->session, error) < 0))
        return -1;

    details->type = type;
    if (type == EOSIN_CTL_SNAPSHOT_SESSION) {
        action->kind = ACTION_SNAPSHOT;
        return read_snapshot(tree, details, error);
    }
    if (type == EOSIN_CTL_PRINT_JSON) {
        action->kind = ACTION_PRINT;
        return read_path(tree, "path", &action->text, error);
    }
    if (type != EOSIN_CTL_RUN)
        return 0;
    action->kind = ACTION_RUN;
    if (member_string(tree, "command", &action->text, error) < 0)
        return -1;
    return action->text && *action->text ? 0 : error_usage(error, "the action run needs a command");
}

static int add_default_action(struct trigger_entry *entry, struct error *error)
{
    const struct session *current = trigger_entry_session(entry, NULL, NULL);
    if (!current || !current->flight)
        return error_usage(
            error,
            "the trigger has no action, and %s to take a snapshot of\n"
            "create one with \"eosin create --snapshot\", or give an --action such as notify.",
            current ? "the current session is no snapshot session" : "there is no current session");
    struct json_object *actions = ctl_put(entry->description, "actions", json_object_new_array());
    ctl_put_string(ctl_put(actions, NULL, json_object_new_object()), "type",
                   ctl_action_words[EOSIN_CTL_SNAPSHOT_SESSION]);
    return 0;
}

static int read_actions(struct trigger_entry *entry, struct error *error)
{
    struct json_object *actions = NULL;
    if (member_tree(entry->description, "actions", json_type_array, &actions, error) < 0 ||
        (!ctl_count(actions) && add_default_action(entry, error) < 0))
        return -1;
    actions = ctl_get(entry->description, "actions");
    if (ctl_count(actions) > TRIGGER_ACTIONS_MAX)
        return error_usage(error, "a trigger has at most %d actions", TRIGGER_ACTIONS_MAX);
    entry->config.actions = entry->actions;
    entry->config.action_count = ctl_count(actions);
    for (size_t i = 0; i < ctl_count(actions); i++)
        if (read_action(entry, ctl_item(actions, i), i, error) < 0)
            return -1;
    return 0;
}

/* Of those that its actions name; or NULL. */
static const char *first_session(const struct trigger_entry *entry)
{
    const char *name = NULL;
    for (size_t i = 0; !name && i < entry->config.action_count; i++)
        name = entry->details[i].session;
    return name;
}

static int add_stored_flows(struct trigger_entry *entry, struct error *error)
{
    const struct session *session = trigger_entry_session(entry, first_session(entry), NULL);
    for (size_t i = 0; session && i < session->settings.flows.count; i++)
        if (rule_set_add_spare_flow(&entry->rules, session->settings.flows.items[i], error) < 0)
            return -1;
    return 0;
}

/* Only the flows that the rules use are kept, and so the description no longer needs a session. */
static void put_rules(struct json_object *condition, const struct rule_set *set)
{
    struct json_object *flows = ctl_put(condition, "flows", json_object_new_array());
    struct json_object *rules = ctl_put(condition, "rules", json_object_new_array());
    for (size_t i = 0; i < set->flows.count; i++) {
        bool is_used = false;
        for (size_t j = 0; j < set->rules.count; j++)
            is_used |=
                !set->rules.items[j].definition->event && set->rules.items[j].definition->flow == i;
        if (is_used)
            ctl_put_string(flows, NULL, set->flows.items[i]->source);
    }
    for (size_t i = 0; i < set->rules.count; i++)
        ctl_put_string(rules, NULL, set->rules.items[i].source);
}

static int read_rules(struct trigger_entry *entry, struct json_object *condition,
                      struct error *error)
{
    struct rule_set *set = &entry->rules;
    string_list flows = {0}, rules = {0};
    if (member_strings(condition, "flows", &entry->arena, &flows, error) < 0 ||
        member_strings(condition, "rules", &entry->arena, &rules, error) < 0)
        return -1;
    for (size_t i = 0; i < flows.count; i++)
        if (rule_set_add_flow(set, flows.items[i], (struct rule_origin){0}, error) < 0)
            return -1;

    if (add_stored_flows(entry, error) < 0)
        return -1;
    for (size_t i = 0; i < rules.count; i++)
        if (trigger_add_condition(set, rules.items[i], entry->config.name, error) < 0)
            return -1;
    if (rule_set_resolve(set, error) < 0)
        return -1;
    put_rules(condition, set);
    entry->config.rules = set;
    return 0;
}

static int read_threshold(struct trigger_entry *entry, struct json_object *condition,
                          struct error *error)
{
    struct session_condition *watched = &entry->watched;
    struct json_object *ratio = ctl_get(condition, "ratio");
    const char *type = ctl_condition_words[entry->type];
    watched->ratio = ratio ? ctl_get_real(condition, "ratio") : -1;
    if (member_string(condition, "channel", &watched->channel, error) < 0 ||
        member_number(condition, "size", INT64_MAX, &watched->size, error) < 0)
        return -1;
    if (entry->type == EOSIN_CTL_CONSUMED_SIZE && (ratio || !watched->size))
        return error_usage(error, "%s needs a size above 0, as in --threshold 100M", type);
    if (!ratio == !ctl_get(condition, "size"))
        return error_usage(error, "%s needs one size or share, as in --threshold 75%%", type);
    bool is_number =
        json_object_is_type(ratio, json_type_double) || json_object_is_type(ratio, json_type_int);
    if (ratio && !(is_number && watched->ratio >= 0 && watched->ratio <= 1))
        return error_usage(error, "%s: a share is from 0 to 100%%", type);
    return 0;
}

static int refuse_endless_rotation(const struct trigger_entry *entry, struct error *error)
{
    for (size_t i = 0; i < entry->config.action_count; i++) {
        const struct trigger_action *action = &entry->actions[i];
        if (entry->details[i].type == EOSIN_CTL_ROTATE_SESSION && !action->only_once &&
            action->every == 1 && strcmp(entry->details[i].session, entry->watched.session) == 0)
            return error_usage(error, "each rotation of session \"%s\" would lead to another",
                               entry->watched.session);
    }
    return 0;
}

static int read_condition(struct trigger_entry *entry, struct error *error)
{
    struct json_object *condition = NULL;
    unsigned type;
    if (member_tree(entry->description, "condition", json_type_object, &condition, error) < 0 ||
        read_type(condition, "a trigger's \"condition\"", ctl_condition_words, &type, error) < 0)
        return -1;
    entry->type = type;
    if (type == EOSIN_CTL_RULE_BROKEN)
        return read_rules(entry, condition, error);
    if (type == EOSIN_CTL_EVENT_MATCHES) {
        entry->config.matches = &entry->matches;
        if (member_domain(condition, error) < 0 ||
            member_event_rule(condition, &entry->arena, &entry->matches, error) < 0)
            return -1;
        return member_strings(condition, "captures", &entry->arena, &entry->config.captures, error);
    }
    if (read_session(entry, condition, &entry->watched.session, error) < 0)
        return -1;
    return type < EOSIN_CTL_ROTATION_ONGOING ? read_threshold(entry, condition, error)
                                             : refuse_endless_rotation(entry, error);
}

static int read_duration(struct json_object *tree, const char *key, int64_t *ns,
                         struct error *error)
{
    uint64_t given = (uint64_t)*ns;
    int result = member_number(tree, key, DURATION_MAX, &given, error);
    *ns = (int64_t)given;
    return result;
}

/* LTTng's conditions take all that the memory holds, up to the moment, as its snapshots do. */
static int read_span(struct trigger_entry *entry, struct error *error)
{
    struct trigger_config *config = &entry->config;
    struct json_object *tree = entry->description;
    config->before =
        entry->type == EOSIN_CTL_RULE_BROKEN ? TRIGGER_BEFORE_DEFAULT : TRIGGER_BEFORE_ALL;
    config->after = TRIGGER_AFTER_DEFAULT;
    if (read_duration(tree, "before_ns", &config->before, error) < 0 ||
        read_duration(tree, "after_ns", &config->after, error) < 0 ||
        member_number(tree, "snapshot_space", INT64_MAX, &config->snapshot_space, error) < 0)
        return -1;
    if (config->snapshot_space && config->snapshot_space < SNAPSHOT_SPACE_MIN)
        return error_usage(error, "--snapshot-space: a snapshot needs 64k at the least");

    bool takes_snapshots = false;
    for (size_t i = 0; i < config->action_count; i++)
        takes_snapshots |= entry->actions[i].kind == ACTION_SNAPSHOT;
    if (!takes_snapshots &&
        (ctl_get(tree, "before_ns") || ctl_get(tree, "after_ns") || config->snapshot_space))
        return error_usage(error, "--before, --after and --snapshot-space are about snapshots, "
                                  "and the trigger takes none\nadd --action snapshot-session.");
    if (takes_snapshots && config->before != TRIGGER_BEFORE_ALL)
        ctl_put_signed(tree, "before_ns", config->before);
    if (takes_snapshots)
        ctl_put_signed(tree, "after_ns", config->after);
    return 0;
}

int trigger_description_read(struct trigger_entry *entry, struct error *error)
{
    struct trigger_config *config = &entry->config;
    struct json_object *tree = entry->description;
    config->tracker = &entry->tracker;
    if (member_string(tree, "name", &config->name, error) < 0 ||
        session_check_name("trigger", config->name, error) < 0 || read_actions(entry, error) < 0 ||
        read_condition(entry, error) < 0 || read_span(entry, error) < 0 ||
        read_duration(tree, "cooldown_ns", &config->cooldown, error) < 0 ||
        member_bool(tree, "worst_so_far", &config->worst_so_far, error) < 0 ||
        member_bool(tree, "goes_by_rule", &config->goes_by_rule, error) < 0 ||
        member_bool(tree, "blocking", &config->is_blocking, error) < 0 ||
        member_tracked(tree, "vpid", &entry->tracker.of[TRACKED_PID], error) < 0 ||
        read_path(tree, "directory", &config->directory, error) < 0)
        return -1;
    /* So that a firing's times are the very ones of its session's traces. */
    const struct session *session = trigger_entry_session(entry, first_session(entry), NULL);
    config->clock_offset = session && first_session(entry) ? session->clock_offset : 0;
    if (entry->watched.session && (config->is_blocking || tracker_is_limited(&entry->tracker)))
        return error_usage(error, "--pid and --blocking are for conditions about events");
    return ctl_tree_is_whole(tree) ? 0 : error_no_memory(error);
}
