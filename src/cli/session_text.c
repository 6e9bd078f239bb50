#include "cli/session_text.h"

#include <math.h>
#include <stdio.h>

#include "base/units.h"
#include "buffer/layout.h"
#include "cli/levels.h"
#include "control/names.h"

#define ROW "  %-12s"
#define COUNT(tree, key) format_count(ctl_get_unsigned(tree, key)).string
#define SIZE(tree, key) format_size(ctl_get_unsigned(tree, key)).string
#define TIME(tree, key) format_duration(ctl_get_real(tree, key) * NS_PER_US).string
#define RATE(tree, key) (uint64_t) llround(ctl_get_real(tree, key))

static const char *string_or(struct json_object *tree, const char *key, const char *otherwise)
{
    const char *string = ctl_get_string(tree, key);
    return string ? string : otherwise;
}

struct phrase events_text(struct json_object *status)
{
    struct phrase phrase;
    snprintf(phrase.string, sizeof(phrase.string), "%s event%s", COUNT(status, "events"),
             ctl_get_unsigned(status, "events") == 1 ? "" : "s");
    return phrase;
}

struct phrase lost_text(struct json_object *status)
{
    struct phrase phrase = {"none lost"};
    uint64_t gaps = ctl_get_unsigned(status, "gaps");
    if (gaps)
        snprintf(phrase.string, sizeof(phrase.string), "%s lost, and an unknown number in %s gap%s",
                 COUNT(status, "lost"), COUNT(status, "gaps"), gaps == 1 ? "" : "s");
    else if (ctl_get_unsigned(status, "lost"))
        snprintf(phrase.string, sizeof(phrase.string), "%s%s lost",
                 ctl_get_bool(status, "lost_is_exact") ? "" : "at most ", COUNT(status, "lost"));
    return phrase;
}

int check_output(struct json_object *status, const char *session, struct error *error)
{
    if (ctl_get_string(status, "write_error"))
        return error_fail(error, "the output of session \"%s\" is failing: %s", session,
                          ctl_get_string(status, "write_error"));
    return 0;
}

/* Makes a row of the text, if it has any, and empties it. */
static void show_text(struct client *client, const char *label, struct text *text)
{
    if (text->length)
        client_line(client, ROW "%s", label, text_string(text));
    client->out.failed |= text->failed;
    text_free(text);
}

static void add_items(struct text *text, struct json_object *list)
{
    for (size_t i = 0; i < ctl_count(list); i++)
        text_format(text, "%s%s", i ? ", " : "", json_object_get_string(ctl_item(list, i)));
}

/* A row for each line of each string. */
static void show_strings(struct client *client, const char *label, struct json_object *list)
{
    for (size_t i = 0; i < ctl_count(list); i++) {
        const char *at = ctl_string(ctl_item(list, i));
        for (const char *before = label; at && *at; before = "") {
            int length = (int)strcspn(at, "\n");
            client_line(client, ROW "%.*s", before, length, at);
            at += length + (at[length] == '\n');
        }
    }
}

static void show_figures(struct client *client, struct json_object *status)
{
    static const struct {
        const char *key, *words;
    } others[] = {
        {"overwritten", "overwritten"},
        {"filtered_out", "filtered out"},
        {"late", "late"},
        {"replayed", "replayed"},
    };
    struct text text = {0};
    text_format(&text, "%s, %s", events_text(status).string, SIZE(status, "bytes"));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (ctl_get_unsigned(status, others[i].key))
            text_format(&text, "; %s %s", COUNT(status, others[i].key), others[i].words);
    show_text(client, "recorded", &text);

    text_add(&text, lost_text(status).string);
    if (ctl_get_unsigned(status, "unwritten"))
        text_format(&text, ", %s of them on the way to the output", COUNT(status, "unwritten"));
    show_text(client, "losses", &text);

    if (RATE(status, "events_per_s") || RATE(status, "lost_per_s"))
        client_line(client, ROW "%s events/s, %s/s, %s lost/s", "now",
                    format_count(RATE(status, "events_per_s")).string,
                    format_size(RATE(status, "bytes_per_s")).string,
                    format_count(RATE(status, "lost_per_s")).string);
    if (ctl_get_unsigned(status, "waiting_bytes"))
        client_line(client, ROW "%s not yet written", "waiting", SIZE(status, "waiting_bytes"));
    if (ctl_get_string(status, "write_error"))
        client_line(client, ROW "%s", "FAILING", ctl_get_string(status, "write_error"));
}

void show_session_briefly(struct client *client, struct json_object *session)
{
    struct json_object *snapshots = ctl_get(session, "snapshot_output");
    client_line(client, "Session %s [%s] %s%s", string_or(session, "name", "?"),
                ctl_get_bool(session, "active") ? "active" : "inactive",
                string_or(session, "mode", "local"),
                ctl_get_bool(session, "current") ? ", current" : "");
    client_line(client, ROW "%s", "output",
                string_or(snapshots, "path", string_or(session, "output", "none")));
    if (ctl_get_string(session, "live_url"))
        client_line(client, ROW "%s", "live", ctl_get_string(session, "live_url"));
    show_figures(client, ctl_get(session, "status"));
}

static void show_rotation(struct client *client, struct json_object *session)
{
    struct json_object *rotation = ctl_get(session, "rotation");
    struct text text = {0};
    if (ctl_get_unsigned(rotation, "timer_us"))
        text_format(&text, "every %s", TIME(rotation, "timer_us"));
    if (ctl_get_unsigned(rotation, "size"))
        text_format(&text, "%severy %s", text.length ? ", and " : "", SIZE(rotation, "size"));
    show_text(client, "rotation", &text);
    if (ctl_get_unsigned(session, "chunk"))
        client_line(client, ROW "%s finished", "chunks", COUNT(session, "chunk"));
}

void show_session_details(struct client *client, struct json_object *session)
{
    struct json_object *snapshots = ctl_get(session, "snapshot_output");
    if (strcmp(string_or(session, "trace_format", ""), "ctf2") == 0)
        client_line(client, ROW "CTF 2", "format");
    if (ctl_get_string(session, "shm_path"))
        client_line(client, ROW "%s", "recovery", ctl_get_string(session, "shm_path"));
    if (ctl_get_unsigned(snapshots, "max_size"))
        client_line(client, ROW "%s a snapshot", "at most", SIZE(snapshots, "max_size"));
    if (ctl_get_unsigned(session, "snapshots"))
        client_line(client, ROW "%s taken", "snapshots", COUNT(session, "snapshots"));
    show_rotation(client, session);

    for (const char *const *attribute = ctl_attribute_words; *attribute; attribute++) {
        struct json_object *values = ctl_get(ctl_get(session, "tracked"), *attribute);
        struct text text = {0};
        if (values)
            text_format(&text, ctl_count(values) ? "%s " : "no %s, so nothing is recorded",
                        *attribute);
        add_items(&text, values);
        show_text(client, "tracks", &text);
    }
    show_strings(client, "flow", ctl_get(session, "flows"));
    show_strings(client, "rule", ctl_get(session, "rules"));
    show_strings(client, "note", ctl_get(session, "notes"));
}

static void show_event(struct client *client, const char *label, struct json_object *event)
{
    uint64_t most = ctl_get_unsigned(event, "most_severe");
    uint64_t least =
        ctl_get(event, "least_severe") ? ctl_get_unsigned(event, "least_severe") : LEVEL_MAX;
    struct text text = {0};
    text_format(&text, "%s [%s]", string_or(event, "pattern", "*"),
                ctl_get_bool(event, "enabled") ? "enabled" : "disabled");
    if (most == least)
        text_format(&text, " only %s", level_name(most));
    else if (most || least < LEVEL_MAX)
        text_format(&text, " %s to %s", level_name(most), level_name(least));
    if (ctl_count(ctl_get(event, "exclusions")))
        text_add(&text, " except ");
    add_items(&text, ctl_get(event, "exclusions"));
    if (ctl_get_string(event, "filter"))
        text_format(&text, " if %s", ctl_get_string(event, "filter"));
    show_text(client, label, &text);
}

static void show_names(struct client *client, struct json_object *by_name)
{
    if (!json_object_is_type(by_name, json_type_object) || !json_object_object_length(by_name))
        return;
    struct json_object_iter each;
    client_line(client, "  %14s %14s", "events", "lost");
    json_object_object_foreachC(by_name, each)
        client_line(client, "  %14s %14s  %s", COUNT(each.val, "events"), COUNT(each.val, "lost"),
                    each.key);
}

static void show_limits(struct client *client, struct json_object *channel)
{
    int64_t timeout = ctl_get_signed(channel, "blocking_timeout_us");
    if (ctl_get_bool(channel, "overwrite"))
        client_line(client, ROW "the oldest events are overwritten", "when full");
    else if (timeout < 0)
        client_line(client, ROW "programs wait", "when full");
    else if (timeout)
        client_line(client, ROW "programs wait up to %s", "when full",
                    TIME(channel, "blocking_timeout_us"));
    else
        client_line(client, ROW "new events are dropped and counted", "when full");

    client_line(client, ROW "%s", "memory", SIZE(channel, "memory"));
    struct text text = {0};
    if (ctl_get_unsigned(channel, "tracefile_size"))
        text_format(&text, "up to %s each", SIZE(channel, "tracefile_size"));
    if (ctl_get_unsigned(channel, "tracefile_count"))
        text_format(&text, "; the latest %s are kept", COUNT(channel, "tracefile_count"));
    show_text(client, "files", &text);
    if (ctl_get_unsigned(channel, "switch_timer_us"))
        client_line(client, ROW "every %s", "written", TIME(channel, "switch_timer_us"));
}

void show_channel(struct client *client, struct json_object *channel, bool with_totals)
{
    struct json_object *events = ctl_get(channel, "events"), *status = ctl_get(channel, "status");
    struct text text = {0};
    client_line(client, "%s", "");
    client_line(client, "Channel %s [%s]", string_or(channel, "name", "?"),
                ctl_get_bool(channel, "enabled") ? "enabled" : "disabled");
    show_limits(client, channel);
    add_items(&text, ctl_get(channel, "contexts"));
    show_text(client, "contexts", &text);
    if (!ctl_count(events))
        client_line(client, ROW "none; \"eosin enable-event\" adds some", "events");
    for (size_t i = 0; i < ctl_count(events); i++)
        show_event(client, i ? "" : "events", ctl_item(events, i));
    if (with_totals)
        show_figures(client, status);
    show_names(client, ctl_get(status, "by_name"));
}
