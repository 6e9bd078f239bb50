#include "cli/lttng_options.h"
#include "cli/rule_options.h"
#include "cli/trigger_draft.h"
#include "cli/trigger_text.h"

static const char *rule_of_file(const struct rule_set *set, const char *name)
{
    for (size_t i = 0; i < set->rules.count; i++)
        if (strcmp(set->rules.items[i].definition->name, name) == 0)
            return set->rules.items[i].source;
    return name;
}

static int read_rules(struct trigger_draft *draft)
{
    const struct arguments *arguments = draft->client->arguments;
    struct error *error = &draft->client->error;
    struct rule_set *set = &draft->files;
    if (rule_options_read(set, arguments, error) < 0 || rule_set_resolve(set, error) < 0)
        return -1;
    int result = 0;
    const char *when;
    for (size_t position = 0; (when = option_next(arguments, "when", &position));)
        result |= draft_add_word(draft, &draft->rules, rule_of_file(set, when));
    for (size_t i = 0; !option_given(arguments, "when") && i < set->rules.count; i++)
        result |= draft_add_word(draft, &draft->rules, set->rules.items[i].source);
    for (size_t i = 0; i < set->flows.count; i++)
        result |= draft_add_word(draft, &draft->flows, set->flows.items[i]->source);
    return result;
}

static int choose_condition(struct trigger_draft *draft)
{
    struct eosin_ctl_trigger *trigger = &draft->trigger;
    struct error *error = &draft->client->error;
    if (draft->has_condition && trigger->condition != EOSIN_CTL_RULE_BROKEN &&
        (draft->rules.count || draft->flows.count))
        return error_usage(error, "give --condition or a rule, not both; a trigger has one");
    if (!draft->has_condition || trigger->condition == EOSIN_CTL_RULE_BROKEN) {
        if (!draft->rules.count)
            return error_usage(
                error, "the trigger has no condition; give --when or --condition, as in\n"
                       "  --flow 'call = app:request -> app:reply(id)' --when 'call > 1ms'\n"
                       "  --condition event-rule-matches --name 'app:error'");
        trigger->condition = EOSIN_CTL_RULE_BROKEN;
    }
    if (trigger->condition == EOSIN_CTL_BUFFER_USAGE_LOW && !draft->has_threshold)
        return error_usage(error, "buffer-usage-low needs a size or share, as in --threshold 25%%");
    if (draft_add_word(draft, &draft->flows, NULL) < 0 ||
        draft_add_word(draft, &draft->rules, NULL) < 0 ||
        draft_add_word(draft, &draft->captures, NULL) < 0 ||
        draft_add_word(draft, &draft->exclusions, NULL) < 0)
        return -1;
    if (trigger->condition == EOSIN_CTL_RULE_BROKEN) {
        trigger->flows = draft->flows.items;
        trigger->rules = draft->rules.items;
    } else if (trigger->condition == EOSIN_CTL_EVENT_MATCHES) {
        draft->event.exclusions = draft->exclusions.items;
        trigger->event = &draft->event;
        trigger->captures = draft->captures.items;
    }
    return 0;
}

static int read_limits(struct trigger_draft *draft)
{
    const struct arguments *arguments = draft->client->arguments;
    struct eosin_ctl_trigger *trigger = &draft->trigger;
    struct error *error = &draft->client->error;
    uint64_t pid = 0;
    if (option_duration(arguments, "before", &trigger->before_ns, error) < 0 ||
        option_duration(arguments, "after", &trigger->after_ns, error) < 0 ||
        option_duration(arguments, "cooldown", &trigger->cooldown_ns, error) < 0 ||
        option_size(arguments, "snapshot-space", &trigger->snapshot_space, error) < 0 ||
        option_count(arguments, "pid", &pid, error) < 0 ||
        read_trigger_owner(draft->client, &draft->owner_uid, &trigger->owner_uid) < 0)
        return -1;
    if (option_given(arguments, "pid") && (pid == 0 || pid > INT32_MAX))
        return error_usage(error, "--pid: %s cannot be a process", option_value(arguments, "pid"));
    trigger->pid = (uint32_t)pid;
    if (option_given(arguments, "before") && !trigger->before_ns)
        trigger->before_ns = EOSIN_CTL_NO_TIME;
    if (option_given(arguments, "after") && !trigger->after_ns)
        trigger->after_ns = EOSIN_CTL_NO_TIME;
    trigger->worst_so_far = option_given(arguments, "worst-so-far");
    trigger->blocking = option_given(arguments, "blocking");
    return 0;
}

static int send_draft(struct trigger_draft *draft)
{
    struct client *client = draft->client;
    if (refuse_relay(client) < 0 || draft_take_words(draft) < 0 || read_rules(draft) < 0 ||
        choose_condition(draft) < 0 || read_limits(draft) < 0)
        return -1;
    if (!arena_push(&client->arena, &draft->actions, NULL))
        return error_no_memory(&client->error);
    draft->trigger.actions = draft->actions.items;
    if (client_report(client, eosin_ctl_add_trigger(client->ctl, &draft->trigger)) < 0)
        return -1;
    client_line(client, "Trigger %s added.", client_result(client, "name"));
    show_trigger_settings(client, client->ctl->result);
    return 0;
}

static int add_trigger(struct client *client)
{
    struct trigger_draft draft = {client, {sizeof(draft.trigger)}, {sizeof(draft.event)}};
    int result = send_draft(&draft);
    rule_set_free(&draft.files);
    return result;
}
CLIENT_RUN(add_trigger)

static const struct option_spec trigger_options[] = {
    {"name", 'n', "NAME",
     "the trigger's name (default: T0, T1 and so on). After --condition event-rule-matches, the "
     "events' name instead, in which * matches anything"},
    {"when", 0, "CONDITION", "fire at each violation of this rule; may be repeated"},
    {"flow", 0, "DEFINITION", "a flow for --when, unless the session stores it; may be repeated"},
    {"rules", 0, "FILE", "a file's rules; with --when, its flows and the rules that --when names"},
    {"before", 0, "TIME", "a snapshot begins this long before the violation (default: 100ms)"},
    {"after", 0, "TIME", "and ends this long after it (default: 10ms)"},
    {"cooldown", 0, "TIME", "after firing, only count the violations for this long"},
    {"worst-so-far", 0, NULL, "fire only for a violation that is worse than all before it"},
    {"snapshot-space", 0, "SIZE", "remove the trigger's oldest snapshots to keep within this"},
    {"pid", 'p', "PID", "watch only this process"},
    {"blocking", 0, NULL, "make programs wait, rather than leave events unchecked"},
    {"owner-uid", 0, "UID", "for root: add it as that user"},
    {0},
};

const struct option_spec trigger_condition_options[] = {
    {"condition", 0, "TYPE",
     "event-rule-matches; or, about a session: session-consumed-size, buffer-usage-high, "
     "buffer-usage-low, session-rotation-ongoing, session-rotation-completed"},
    {"type", 't', "TYPE",
     "user, the default; this version refuses those of the kernel and loggers"},
    {"exclude-name", 'x', "NAME", "leave these events out; may be repeated"},
    {"log-level", 'l', "LEVEL", "exactly this level; or LEVEL.. for at least as severe"},
    {"filter", 'f', "EXPR", "only events for which this holds, as in 'qty > 100'"},
    {"capture", 0, "FIELD", "give this field or $ctx.NAME with each firing; may be repeated"},
    {"location", 'L', "PLACE", "is for the kernel's probes"},
    {"event-name", 'E', "NAME", "likewise"},
    {"session", 's', "SESSION", "of a condition or an action (default: the current one)"},
    {"channel", 'c', "CHANNEL", "whose usage is meant (default: the fullest)"},
    {"threshold", 0, "SIZE", "as in 100M; for a usage also a share, as in 75%"},
    {0},
};

const struct option_spec trigger_action_options[] = {
    {"action", 0, "TYPE",
     "notify; run COMMAND; print-json [FILE]; or start-session, stop-session, rotate-session or "
     "snapshot-session, each with [SESSION]. Several are done in order"},
    {"rate-policy", 0, "POLICY", "do the action only every:COUNT firings, or once-after:COUNT"},
    {"path", 0, "DIR", "where its snapshots go, in place of the session's snapshot output"},
    {"url", 0, "URL", "the same, as file://DIR"},
    {"max-size", 'm', "SIZE", "of each of its snapshots"},
    {"ctrl-url", 0, "URL", "is refused: there is no relay daemon"},
    {"data-url", 0, "URL", "likewise"},
    {0},
};

const struct command add_trigger_command = {
    .name = "add-trigger",
    .summary = "act the moment a flow is slow, an event comes or a session fills",
    .usage =
        "add-trigger [--name NAME] [--flow DEF] --when CONDITION [OPTIONS] [--action TYPE]...\n"
        "add-trigger [--name NAME] --condition TYPE [ITS OPTIONS] [--action TYPE]...",
    .about =
        "Has the daemon check a condition as events come, and do the actions each time it holds.\n"
        "--when takes any rule of \"eosin check\". With no --action it takes a snapshot of the\n"
        "current session, which \"eosin flows\" then explains. A trigger watches all your "
        "programs\n"
        "whether or not a session records them, and stays until it is removed. A command that it\n"
        "runs finds the details in EOSIN_REASON, EOSIN_SNAPSHOT, EOSIN_JSON and the like.",
    .examples =
        "eosin add-trigger --name slow --flow 'call = app:request -> app:reply(id)' \\\n"
        "    --when 'call > 1ms' --cooldown 10s --snapshot-space 1G \\\n"
        "    --action snapshot-session web --action run 'logger \"$EOSIN_REASON\"'\n"
        "eosin add-trigger --when 'app:tick silent for 50ms' --action print-json stalls.json\n"
        "eosin add-trigger --condition event-rule-matches --type user --name 'app:*' \\\n"
        "    --log-level WARNING.. --capture code --action notify --rate-policy every:10\n"
        "eosin add-trigger --condition session-consumed-size web --threshold 10G \\\n"
        "    --action stop-session web",
    .options = {trigger_options, trigger_condition_options, trigger_action_options, client_options},
    .run = run_add_trigger,
};
