#include "cli/trigger_text.h"

#include "base/units.h"
#include "buffer/layout.h"
#include "cli/levels.h"
#include "control/names.h"

int read_trigger_owner(struct client *client, uint32_t *uid, const uint32_t **owner)
{
    const char *given = option_value(client->arguments, "owner-uid");
    uint64_t number;
    if (!given)
        return 0;
    if (parse_count(given, &number, &client->error) == 0 && number < UINT32_MAX)
        *uid = (uint32_t)number;
    else if (!ctl_find_id(EOSIN_CTL_VUID, given, uid))
        return error_usage(&client->error, "--owner-uid: there is no user \"%s\"", given);
    *owner = uid;
    return 0;
}

/* Shows the words unless there are none, a line of them at a time, and empties them. */
static void show(struct client *client, const char *label, struct text *words)
{
    for (const char *at = text_string(words); *at; label = "") {
        int length = (int)strcspn(at, "\n");
        client_line(client, "  %-10s %.*s", label, length, at);
        at += length + (at[length] == '\n');
    }
    client->out.failed |= words->failed;
    text_free(words);
}

static void add_strings(struct text *out, const char *first, const char *between,
                        struct json_object *list)
{
    for (size_t i = 0; i < ctl_count(list); i++)
        text_format(out, "%s%s", i ? between : first, json_object_get_string(ctl_item(list, i)));
}

static void add_member(struct text *out, const char *before, struct json_object *tree,
                       const char *key)
{
    if (ctl_get_string(tree, key))
        text_format(out, "%s%s", before, ctl_get_string(tree, key));
}

static void add_levels(struct text *out, struct json_object *condition)
{
    uint64_t most = ctl_get_unsigned(condition, "most_severe");
    uint64_t least = ctl_get_unsigned(condition, "least_severe");
    if (ctl_get(condition, "least_severe") && (most || least < LEVEL_MAX))
        text_format(out, ", %s %s", most == least ? "only" : "at least", level_name(least));
}

static void show_condition(struct client *client, struct json_object *condition)
{
    struct text words = {0};
    add_strings(&words, "", "\n", ctl_get(condition, "flows"));
    show(client, "flow", &words);
    add_strings(&words, "", "\n", ctl_get(condition, "rules"));
    if (!words.length)
        add_member(&words, "", condition, "type");
    add_member(&words, " ", condition, "pattern");
    add_strings(&words, ", except ", " and ", ctl_get(condition, "exclusions"));
    add_levels(&words, condition);
    add_member(&words, ", if ", condition, "filter");
    add_member(&words, " ", condition, "session");
    add_member(&words, ", channel ", condition, "channel");
    if (ctl_get(condition, "size"))
        text_format(&words, ", at %s", format_size(ctl_get_unsigned(condition, "size")).string);
    if (ctl_get(condition, "ratio"))
        text_format(&words, ", at %g%%", ctl_get_real(condition, "ratio") * 100);
    show(client, "when", &words);
    add_strings(&words, "", ", ", ctl_get(condition, "captures"));
    show(client, "captures", &words);
}

static void add_action(struct text *out, struct json_object *action)
{
    add_member(out, "", action, "type");
    add_member(out, " ", action, "session");
    add_member(out, " ", action, "command");
    add_member(out, " to ", action, "path");
    add_member(out, ", named ", action, "name");
    if (ctl_get_unsigned(action, "max_size"))
        text_format(out, ", at most %s", format_size(ctl_get_unsigned(action, "max_size")).string);
    if (ctl_get_unsigned(action, "every") > 1)
        text_format(out, ", every %s firings",
                    format_count(ctl_get_unsigned(action, "every")).string);
    if (ctl_get(action, "once_after"))
        text_format(out, ", only at firing %s",
                    format_count(ctl_get_unsigned(action, "once_after")).string);
    text_add_char(out, '\n');
}

static const char *comma(const struct text *words)
{
    return words->length ? ", " : "";
}

static struct formatted duration_of(struct json_object *trigger, const char *key)
{
    return format_duration((double)ctl_get_signed(trigger, key));
}

void show_trigger_settings(struct client *client, struct json_object *trigger)
{
    struct json_object *actions = ctl_get(trigger, "actions");
    struct text words = {0};
    show_condition(client, ctl_get(trigger, "condition"));
    add_strings(&words, "only ", ", ", ctl_get(trigger, "vpid"));
    show(client, "process", &words);
    for (size_t i = 0; i < ctl_count(actions); i++)
        add_action(&words, ctl_item(actions, i));
    show(client, "actions", &words);

    if (ctl_get(trigger, "after_ns"))
        text_format(&words, "%s before, %s after",
                    ctl_get(trigger, "before_ns") ? duration_of(trigger, "before_ns").string
                                                  : "all",
                    duration_of(trigger, "after_ns").string);
    if (ctl_get_unsigned(trigger, "snapshot_space"))
        text_format(&words, ", at most %s in all",
                    format_size(ctl_get_unsigned(trigger, "snapshot_space")).string);
    show(client, "snapshots", &words);

    if (ctl_get_signed(trigger, "cooldown_ns"))
        text_format(&words, "a cool-down of %s", duration_of(trigger, "cooldown_ns").string);
    if (ctl_get_bool(trigger, "worst_so_far"))
        text_format(&words, "%sonly the worst so far", comma(&words));
    if (ctl_get_bool(trigger, "blocking"))
        text_format(&words, "%sblocking", comma(&words));
    show(client, "with", &words);
}

static void add_count(struct text *out, struct json_object *counts, const char *key,
                      const char *one, const char *many)
{
    uint64_t count = ctl_get_unsigned(counts, key);
    if (count || !out->length)
        text_format(out, "%s%s %s", comma(out), format_count(count).string,
                    count == 1 ? one : many);
}

void show_trigger_counts(struct client *client, struct json_object *trigger)
{
    struct json_object *counts = ctl_get(trigger, "counts");
    struct text words = {0};
    add_count(&words, counts, "fired", "time", "times");
    add_count(&words, counts, "suppressed", "more suppressed", "more suppressed");
    add_count(&words, counts, "skipped", "more skipped as too many", "more skipped as too many");
    show(client, "fired", &words);
    if (ctl_get(trigger, "after_ns")) {
        add_count(&words, counts, "snapshots", "snapshot", "snapshots");
        add_count(&words, counts, "short_snapshots", "cut short", "cut short");
        add_count(&words, counts, "removed_snapshots", "since removed", "since removed");
        show(client, "took", &words);
    }
    if (!ctl_get(ctl_get(trigger, "condition"), "session")) {
        add_count(&words, counts, "checked", "event", "events");
        add_count(&words, counts, "unchecked", "more lost unchecked", "more lost unchecked");
        add_count(&words, counts, "gaps", "gap of unknown size", "gaps of unknown size");
        add_count(&words, counts, "forgotten", "flow forgotten", "flows forgotten");
        show(client, "checked", &words);
    }
    if (ctl_get_unsigned(counts, "failed_actions"))
        add_count(&words, counts, "failed_actions", "action", "actions");
    add_member(&words, words.length ? "; the latest: " : "", trigger, "failure");
    show(client, "failed", &words);
    add_strings(&words, "", "\n", ctl_get(trigger, "notes"));
    show(client, "note", &words);
}
