#include "cli/record_summary.h"

#include "base/json.h"
#include "base/units.h"
#include "cli/output.h"
#include "cli/record_flight_summary.h"

enum {
    LOSSES_LISTED = 8
};

static const char *plural(uint64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

static uint64_t lost_in_all(const struct record_result *result)
{
    return result->dropped + result->written.unwritten;
}

/* Returns NULL if there are events. */
static const char *reason_for_no_events(const struct record_result *result)
{
    if (result->written.events)
        return NULL;
    if (lost_in_all(result) || result->gaps)
        return "every event was lost";
    if (result->untraced)
        return "a process could not be traced, as said above";
    if (!result->processes)
        return "no process used libeosin. Add eosin_trace() to the program, and build it with "
               "pkg-config eosin\nand without -DEOSIN_DISABLE. It must run as you, and "
               "inherit " RUNTIME_VARIABLE ";\nenv -i, sudo and setuid programs do not";
    if (!result->defined)
        return "the program defines no events";
    if (!result->selected)
        return "--event, --exclude and --loglevel leave none of the program's events";
    if (!result->wanted)
        return "no selected event has all the fields of the filter";
    if (result->filtered_out)
        return "the filter rejected every event";
    return "none of the selected events happened while recording";
}

void record_result_add_loss(struct record_result *result, const char *name, uint64_t count)
{
    for (size_t i = 0; count && i < result->losses.count; i++) {
        if (strcmp(result->losses.items[i].name, name) == 0) {
            result->losses.items[i].count += count;
            return;
        }
    }
    if (count)
        (void)array_push(&result->losses, (struct named_loss){name, count});
}

void record_result_add_kinds(struct record_result *result, const struct channel *channel)
{
    for (size_t i = 0; i < channel->choices.count; i++) {
        const struct kind_choice *choice = &channel->choices.items[i];
        result->defined += !choice->kind->is_only_name;
        result->selected += choice->selected;
        result->wanted += choice->wanted;
        record_result_add_loss(result, choice->kind->name, choice->lost);
    }
}

static void describe_losses(const struct record_result *result, struct text *text)
{
    size_t listed = result->losses.count;
    for (size_t i = 0; i < listed && i < LOSSES_LISTED; i++)
        text_format(text, "\n%14s %s", format_count(result->losses.items[i].count).string,
                    result->losses.items[i].name);
    if (listed > LOSSES_LISTED)
        text_format(text, "\n%14s and %zu more kinds, which --json lists", "",
                    listed - LOSSES_LISTED);
    if (result->undescribed)
        text_format(text, "\n%14s of kinds that the program had no room to describe",
                    format_count(result->undescribed).string);
    if (result->written.unwritten)
        text_format(text, "\n%14s that could not be written",
                    format_count(result->written.unwritten).string);

    if (listed && result->met_too_large)
        text_add(text, "\nsome were too large: an event may take an eighth of --buffer-size.");
    else if (listed && !result->met_no_space)
        text_add(text, "\na buffer was full: raise --buffer-size, select fewer events with -e, or "
                       "use --blocking.");
}

static void describe_output(const struct record_result *result, struct text *text)
{
    const char *folder = result->options->folder;
    struct formatted size = format_size(result->written.bytes);
    size_t count = result->flight ? result->flight->snapshots.count : 0;
    if (!result->flight)
        text_format(text, "%s in %s\n", size.string, folder);
    else if (count)
        text_format(text, "%s snapshot%s, %s, in %s\n", format_count(count).string,
                    plural(count, "s"), size.string, folder);
    else
        text_format(text, "no snapshot in %s\n", folder);
}

void record_summary_say(const struct record_result *result)
{
    uint64_t processes = result->processes, untraced = result->untraced;
    struct text text = {0};

    text_format(&text, "recorded %s event%s from %s process%s in %s: ",
                format_count(result->written.events).string, plural(result->written.events, "s"),
                format_count(processes).string, plural(processes, "es"),
                format_duration((double)result->duration).string);
    describe_output(result, &text);
    text_format(&text, "%s%s lost", result->has_filtered && lost_in_all(result) ? "at most " : "",
                format_count(lost_in_all(result)).string);
    if (result->gaps)
        text_add(&text, ", and an unknown number more");
    if (untraced)
        text_format(&text, "; at least %s process%s not traced", format_count(untraced).string,
                    plural(untraced, "es"));
    if (result->written.replayed)
        text_format(&text, "; %s earlier fact%s replayed",
                    format_count(result->written.replayed).string,
                    plural(result->written.replayed, "s"));
    if (result->late)
        text_format(&text, "; %s came late", format_count(result->late).string);
    if (result->moved)
        text_format(&text, ", and %s of those had to be given a later time",
                    format_count(result->moved).string);
    describe_losses(result, &text);
    if (result->written.has_failed)
        text_format(&text, "\nthe trace is incomplete: %s", result->written.failure.message);
    if (result->flight)
        snapshots_describe(result->flight, &text);

    const char *reason = reason_for_no_events(result);
    if (reason && !result->written.replayed) {
        text_format(&text, "\nthe trace is empty: %s.", reason);
    } else if (result->flight) {
        snapshots_suggest(result->flight, &text);
    } else {
        const char *next = result->options->channel.flows.count ? "flows" : "info";
        text_format(&text, "\nnext: eosin %s ",
                    result->options->channel.rules.count ? "check" : next);
        text_add_shell_word(&text, result->options->folder);
    }
    say("%s", text_string(&text));
    text_free(&text);
}

void record_summary_json(const struct record_result *result, struct json *json)
{
    json_string(json, "output", result->options->folder);
    json_unsigned(json, "events", result->written.events);
    json_unsigned(json, "lost", lost_in_all(result));
    json_bool(json, "lost_is_exact",
              !result->gaps && !(result->has_filtered && lost_in_all(result)));
    json_begin_object(json, "lost_by_name");
    for (size_t i = 0; i < result->losses.count; i++)
        json_unsigned(json, result->losses.items[i].name, result->losses.items[i].count);
    json_end_object(json);
    json_unsigned(json, "unwritten", result->written.unwritten);
    json_unsigned(json, "filtered_out", result->filtered_out);
    json_unsigned(json, "replayed", result->written.replayed);
    json_unsigned(json, "late", result->late);
    json_unsigned(json, "moved", result->moved);
    json_unsigned(json, "bytes", result->written.bytes);
    json_unsigned(json, "processes", result->processes);
    json_unsigned(json, "untraced_processes", result->untraced);
    json_unsigned(json, "duration_ns", result->duration);
    if (result->flight)
        snapshots_json(result->flight, json);

    const char *reason = reason_for_no_events(result);
    if (reason)
        json_string(json, "empty_because", reason);
    if (result->written.has_failed)
        json_string(json, "write_error", result->written.failure.message);
}
