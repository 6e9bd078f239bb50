/* The public calls that add, list and remove triggers. */
#include "control/triggers.h"

#include <unistd.h>

#include "control/names.h"
#include "control/paths.h"

const char *const ctl_condition_words[] = {"event-rule-matches",         "rule",
                                           "session-consumed-size",      "buffer-usage-high",
                                           "buffer-usage-low",           "session-rotation-ongoing",
                                           "session-rotation-completed", NULL};
const char *const ctl_action_words[] = {
    "notify",           "run", "print-json", "start-session", "stop-session", "rotate-session",
    "snapshot-session", NULL};

static void put_unless_zero(struct json_object *tree, const char *key, uint64_t number)
{
    if (number)
        ctl_put_unsigned(tree, key, number);
}

static void put_duration(struct json_object *tree, const char *key, int64_t ns)
{
    if (ns)
        ctl_put_signed(tree, key, ns == EOSIN_CTL_NO_TIME ? 0 : ns);
}

static int put_condition(struct json_object *tree, const struct eosin_ctl_trigger *trigger,
                         struct error *error)
{
    if (ctl_put_word(tree, "type", ctl_condition_words, trigger->condition, error) < 0)
        return -1;
    if ((trigger->rules && trigger->condition != EOSIN_CTL_RULE_BROKEN) ||
        ((trigger->event || trigger->captures) && trigger->condition != EOSIN_CTL_EVENT_MATCHES) ||
        (trigger->session && trigger->condition < EOSIN_CTL_CONSUMED_SIZE))
        return error_usage(error, "the trigger's options set what its condition, %s, does not use",
                           ctl_condition_words[trigger->condition]);
    if (trigger->condition == EOSIN_CTL_EVENT_MATCHES) {
        struct eosin_ctl_event event;
        if (ctl_copy_options(&event, sizeof(event), trigger->event, error) < 0)
            return -1;
        ctl_put_event(tree, &event);
        ctl_put_strings(tree, "captures", trigger->captures);
        return ctl_put_word(tree, "domain", ctl_domain_words, event.domain, error);
    }
    ctl_put_strings(tree, "flows", trigger->flows);
    ctl_put_strings(tree, "rules", trigger->rules);
    ctl_put_string(tree, "session", trigger->session);
    ctl_put_string(tree, "channel", trigger->channel);
    if (trigger->threshold_ratio != 0)
        ctl_put(tree, "ratio", json_object_new_double(trigger->threshold_ratio));
    if (trigger->threshold_size ||
        (trigger->condition == EOSIN_CTL_BUFFER_USAGE_LOW && trigger->threshold_ratio == 0))
        ctl_put_unsigned(tree, "size", trigger->threshold_size);
    return 0;
}

static int put_action(struct json_object *description, const struct eosin_ctl_action *options,
                      struct error *error)
{
    struct json_object *tree =
        ctl_put(ctl_get(description, "actions"), NULL, json_object_new_object());
    struct eosin_ctl_action action;
    if (ctl_copy_options(&action, sizeof(action), options, error) < 0 ||
        ctl_put_word(tree, "type", ctl_action_words, action.type, error) < 0 ||
        ctl_put_path(tree, "path", action.path, error) < 0)
        return -1;
    ctl_put_string(tree, "session", action.session);
    ctl_put_string(tree, "command", action.command);
    ctl_put_string(tree, "name", action.name);
    put_unless_zero(tree, "max_size", action.max_size);
    put_unless_zero(tree, "every", action.every);
    put_unless_zero(tree, "once_after", action.once_after);

    char directory[PATH_MAX];
    if (action.type == EOSIN_CTL_RUN && getcwd(directory, sizeof(directory)))
        ctl_put_string(description, "directory", directory);
    return 0;
}

static int put_description(struct json_object *tree, const struct eosin_ctl_trigger *trigger,
                           struct error *error)
{
    ctl_put_string(tree, "name", trigger->name);
    if (put_condition(ctl_put(tree, "condition", json_object_new_object()), trigger, error) < 0)
        return -1;
    ctl_put(tree, "actions", json_object_new_array());
    for (size_t i = 0; trigger->actions && trigger->actions[i]; i++)
        if (put_action(tree, trigger->actions[i], error) < 0)
            return -1;
    put_duration(tree, "before_ns", trigger->before_ns);
    put_duration(tree, "after_ns", trigger->after_ns);
    put_duration(tree, "cooldown_ns", trigger->cooldown_ns);
    put_unless_zero(tree, "snapshot_space", trigger->snapshot_space);
    ctl_put_bool(tree, "worst_so_far", trigger->worst_so_far);
    ctl_put_bool(tree, "blocking", trigger->blocking);
    if (trigger->pid)
        ctl_put_unsigned(ctl_put(tree, "vpid", json_object_new_array()), NULL, trigger->pid);
    return 0;
}

int eosin_ctl_add_trigger(struct eosin_ctl *ctl, const struct eosin_ctl_trigger *options)
{
    /* The options may hold strings of the latest result, which ctl_begin() frees. */
    struct eosin_ctl_trigger trigger;
    struct error error;
    struct json_object *description = json_object_new_object();
    bool is_good = ctl_copy_options(&trigger, sizeof(trigger), options, &error) == 0 &&
                   put_description(description, &trigger, &error) == 0;
    struct json_object *request = ctl_begin(ctl, "add-trigger", NULL);
    ctl_put(request, "description", description);
    if (!is_good) {
        ctl->error = error;
        return ctl_abandon(request);
    }
    if (trigger.owner_uid)
        ctl_put_unsigned(request, "owner_uid", *trigger.owner_uid);
    ctl_put_bool(request, "transient", trigger.transient);
    return ctl_send(ctl, request);
}

int eosin_ctl_list_triggers(struct eosin_ctl *ctl)
{
    return ctl_simple_call(ctl, "list-triggers", NULL);
}

struct json_object *ctl_begin_about(struct eosin_ctl *ctl, const char *op, const char *key,
                                    const char *name)
{
    struct json_object *latest = json_object_get(ctl->result);
    struct json_object *request = ctl_begin(ctl, op, NULL);
    ctl_put_string(request, key, name);
    json_object_put(latest);
    return request;
}

int eosin_ctl_remove_trigger(struct eosin_ctl *ctl, const char *name, const uint32_t *owner_uid)
{
    struct json_object *request = ctl_begin_about(ctl, "remove-trigger", "name", name);
    if (owner_uid)
        ctl_put_unsigned(request, "owner_uid", *owner_uid);
    return ctl_send(ctl, request);
}

static struct json_object *trigger_at(const struct eosin_ctl *ctl, size_t index)
{
    if (index == 0 && ctl_get(ctl->result, "counts"))
        return ctl->result;
    return ctl_item(ctl_get(ctl->result, "triggers"), index);
}

const char *eosin_ctl_result_trigger(const struct eosin_ctl *ctl, size_t index)
{
    return ctl_get_string(trigger_at(ctl, index), "name");
}

uint64_t eosin_ctl_result_trigger_count(const struct eosin_ctl *ctl, size_t index,
                                        const char *count)
{
    return ctl_get_unsigned(ctl_get(trigger_at(ctl, index), "counts"), count);
}
