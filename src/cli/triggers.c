/* list-triggers and remove-trigger. */
#include <unistd.h>

#include "base/units.h"
#include "buffer/stamps.h"
#include "cli/lttng_options.h"
#include "cli/trigger_text.h"

static bool is_wanted(const struct client *client, const char *name)
{
    bool is_named = client->arguments->operand_count == 0;
    for (char **wanted = client->arguments->operands; name && *wanted; wanted++)
        is_named |= strcmp(*wanted, name) == 0;
    return is_named;
}

static void show_notification(struct client *client, const struct eosin_ctl_notification *heard)
{
    if (heard->missed) {
        client_line(client, "(%s missed here, since they were not read in time)",
                    format_count(heard->missed).string);
        return;
    }
    struct json_object *captures = ctl_get(client->ctl->result, "captures");
    struct text more = {0};
    for (size_t i = 0; i < ctl_count(captures); i++) {
        struct json_object *value = ctl_get(ctl_item(captures, i), "value");
        text_format(&more, ", %s = %s", ctl_get_string(ctl_item(captures, i), "name"),
                    value ? ctl_tree_text(value) : "unavailable");
    }
    if (heard->snapshot)
        text_format(&more, "; snapshot in %s", heard->snapshot);
    client_line(client, "%s: %s%s", heard->trigger, heard->reason, text_string(&more));
    text_free(&more);
}

static int subscribe(struct client *client)
{
    char **name = client->arguments->operands;
    do {
        if (client_check(client, eosin_ctl_subscribe(client->ctl, *name)) < 0)
            return -1;
    } while (*name && *++name);
    client_note("waiting for notifications; Ctrl-C stops");
    return 0;
}

/* Returns -1 if there is no limit. */
static int milliseconds_left(int64_t timeout, uint64_t began)
{
    int64_t left = timeout - (int64_t)(clock_ns(CLOCK_MONOTONIC) - began);
    if (timeout < 0)
        return -1;
    return left <= 0 ? 0 : left > NS_PER_S ? 1000 : (int)(left / NS_PER_MS) + 1;
}

static int follow(struct client *client)
{
    uint64_t wanted = UINT64_MAX, began = clock_ns(CLOCK_MONOTONIC);
    int64_t timeout = -1;
    if (option_count(client->arguments, "count", &wanted, &client->error) < 0 ||
        option_duration(client->arguments, "timeout", &timeout, &client->error) < 0 ||
        subscribe(client) < 0)
        return -1;
    uint64_t count = 0;
    for (int left; count < wanted && (left = milliseconds_left(timeout, began)) != 0;) {
        const struct eosin_ctl_notification *heard;
        int got = client_report(client, eosin_ctl_receive(client->ctl, left, &heard));
        if (got > 0) {
            count += !heard->missed;
            show_notification(client, heard);
        }
        if (got < 0 || client_flush(client) < 0)
            return -1;
    }
    if (count < wanted && option_given(client->arguments, "count"))
        return error_fail(&client->error, "%s of %s notifications came within %s",
                          format_count(count).string, format_count(wanted).string,
                          option_value(client->arguments, "timeout"));
    return 0;
}

static int keep_named(struct client *client, struct json_object *triggers)
{
    for (char **name = client->arguments->operands; *name; name++)
        if (!ctl_find_named(triggers, *name))
            return error_fail(&client->error,
                              "there is no trigger \"%s\"; \"eosin list-triggers\" shows them all",
                              *name);
    for (size_t i = ctl_count(triggers); i-- > 0;)
        if (!is_wanted(client, ctl_get_string(ctl_item(triggers, i), "name")))
            json_object_array_del_idx(triggers, i, 1);
    return 0;
}

static int list_triggers(struct client *client)
{
    const struct arguments *arguments = client->arguments;
    if (option_given(arguments, "follow"))
        return follow(client);
    if (option_given(arguments, "count") || option_given(arguments, "timeout"))
        return error_usage(&client->error, "--count and --timeout are for --follow");
    int called = eosin_ctl_list_triggers(client->ctl);
    struct json_object *triggers = ctl_get(client->ctl->result, "triggers");
    if ((called == 0 && keep_named(client, triggers) < 0) || client_report(client, called) < 0)
        return -1;
    if (!ctl_count(triggers))
        client_note("there are no triggers; \"eosin add-trigger\" adds one");
    for (size_t i = 0; i < ctl_count(triggers); i++) {
        struct json_object *trigger = ctl_item(triggers, i);
        unsigned owner = (unsigned)ctl_get_unsigned(trigger, "owner_uid");
        text_add(&client->out, i ? "\n" : "");
        if (owner == geteuid())
            client_line(client, "Trigger %s", ctl_get_string(trigger, "name"));
        else
            client_line(client, "Trigger %s, of user %u", ctl_get_string(trigger, "name"), owner);
        show_trigger_settings(client, trigger);
        show_trigger_counts(client, trigger);
    }
    return 0;
}
CLIENT_RUN(list_triggers)

static int remove_one(struct client *client, const char *name, const uint32_t *owner)
{
    if (client_report(client, eosin_ctl_remove_trigger(client->ctl, name, owner)) < 0)
        return -1;
    client_line(client, "Trigger %s removed.", name);
    show_trigger_counts(client, client->ctl->result);
    return 0;
}

static int remove_trigger(struct client *client)
{
    const uint32_t *owner = NULL;
    uint32_t uid;
    if (!client->arguments->operand_count)
        return error_usage(&client->error,
                           "the trigger's name is missing; \"eosin list-triggers\" shows them");
    if (read_trigger_owner(client, &uid, &owner) < 0)
        return -1;
    for (char **name = client->arguments->operands; *name; name++)
        client_carry_on(client, remove_one(client, *name, owner));
    return 0;
}
CLIENT_RUN(remove_trigger)

static const struct option_spec list_options[] = {
    {"follow", 'f', NULL, "wait for the notifications of the action notify, and print each"},
    {"count", 0, "N", "with --follow, end after so many"},
    {"timeout", 0, "TIME", "with --follow, end after so long; with 1 if --count is not reached"},
    {0},
};

const struct command list_triggers_command = {
    .name = "list-triggers",
    .summary = "show triggers and what they have done, or wait for them",
    .usage = "list-triggers [NAME]... [OPTIONS]",
    .about = "Shows each of your triggers, and for root everyone's: how often it has fired, what\n"
             "failed, what it could not check, and any name in it that fits no event met so far.",
    .examples =
        "eosin list-triggers\neosin list-triggers slow --follow --count 1 --timeout 60s --json",
    .options = {list_options, client_options},
    .run = run_list_triggers,
};

static const struct option_spec remove_options[] = {
    {"owner-uid", 0, "UID", "for root: remove that user's trigger"},
    {0},
};

const struct command remove_trigger_command = {
    .name = "remove-trigger",
    .summary = "remove a trigger",
    .usage = "remove-trigger NAME... [OPTIONS]",
    .about =
        "Removes a trigger, once it has acted on the events so far, and gives its last counts.\n"
        "Its snapshots stay.",
    .examples = "eosin remove-trigger slow",
    .options = {remove_options, client_options},
    .run = run_remove_trigger,
};
