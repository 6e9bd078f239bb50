#include "cli/record_summary.h"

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
    return result->channel->writer.counts.lost + result->written.unwritten;
}

/* Returns NULL if there are events. */
static const char *reason_for_no_events(const struct record_result *result)
{
    const struct channel *channel = result->channel;
    size_t defined = 0, selected = 0, wanted = 0;
    for (size_t i = 0; i < channel->choices.count; i++) {
        defined += !channel->choices.items[i].kind->is_only_name;
        selected += channel->choices.items[i].selected;
        wanted += channel->choices.items[i].wanted;
    }
    if (result->written.events)
        return NULL;
    if (lost_in_all(result) || channel->writer.counts.gaps)
        return "every event was lost";
    if (result->collector->untraced)
        return "a process could not be traced, as said above";
    if (!result->collector->processes)
        return "no process used libeosin. Add eosin_trace() to the program, and build it with "
               "pkg-config eosin\nand without -DEOSIN_DISABLE. It must run as you, and "
               "inherit " RUNTIME_VARIABLE ";\nenv -i, sudo and setuid programs do not";
    if (!defined)
        return "the program defines no events";
    if (!selected)
        return "--event, --exclude and --loglevel leave none of the program's events";
    if (!wanted)
        return "no selected event has all the fields of the filter";
    if (channel->filtered_out)
        return "the filter rejected every event";
    return "none of the selected events happened while recording";
}

/* Several kinds may share a name. Returns their losses for the first of them, and 0 for the rest.
 */
static uint64_t lost_under_name(const struct channel *channel, size_t index)
{
    const struct kind_choice *choices = channel->choices.items;
    uint64_t lost = 0;
    for (size_t i = 0; choices[index].lost && i < channel->choices.count; i++) {
        if (!choices[i].lost || strcmp(choices[i].kind->name, choices[index].kind->name) != 0)
            continue;
        if (i < index)
            return 0;
        lost += choices[i].lost;
    }
    return lost;
}

static void describe_losses(const struct record_result *result, struct text *text)
{
    const struct channel *channel = result->channel;
    size_t listed = 0;
    for (size_t i = 0; i < channel->choices.count; i++) {
        uint64_t lost = lost_under_name(channel, i);
        if (lost && listed++ < LOSSES_LISTED)
            text_format(text, "\n%14s %s", format_count(lost).string,
                        channel->choices.items[i].kind->name);
    }
    if (listed > LOSSES_LISTED)
        text_format(text, "\n%14s and %zu more kinds, which --json lists", "",
                    listed - LOSSES_LISTED);
    if (channel->undescribed)
        text_format(text, "\n%14s of kinds that the program had no room to describe",
                    format_count(channel->undescribed).string);
    if (result->written.unwritten)
        text_format(text, "\n%14s that could not be written",
                    format_count(result->written.unwritten).string);

    if (listed && result->collector->met_too_large)
        text_add(text, "\nsome were too large: an event may take an eighth of --buffer-size.");
    else if (listed && !result->collector->met_no_space)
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
    const struct channel *channel = result->channel;
    const struct trace_counts *counts = &channel->writer.counts;
    uint64_t processes = result->collector->processes, untraced = result->collector->untraced;
    struct text text = {0};

    text_format(&text, "recorded %s event%s from %s process%s in %s: ",
                format_count(result->written.events).string, plural(result->written.events, "s"),
                format_count(processes).string, plural(processes, "es"),
                format_duration((double)result->duration).string);
    describe_output(result, &text);
    text_format(&text, "%s%s lost", channel->has_filtered && lost_in_all(result) ? "at most " : "",
                format_count(lost_in_all(result)).string);
    if (counts->gaps)
        text_add(&text, ", and an unknown number more");
    if (untraced)
        text_format(&text, "; at least %s process%s not traced", format_count(untraced).string,
                    plural(untraced, "es"));
    if (result->written.replayed)
        text_format(&text, "; %s earlier fact%s replayed",
                    format_count(result->written.replayed).string,
                    plural(result->written.replayed, "s"));
    if (counts->late)
        text_format(&text, "; %s came late", format_count(counts->late).string);
    if (counts->moved)
        text_format(&text, ", and %s of those had to be given a later time",
                    format_count(counts->moved).string);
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
    const struct channel *channel = result->channel;
    const struct trace_counts *counts = &channel->writer.counts;
    json_string(json, "output", result->options->folder);
    json_unsigned(json, "events", result->written.events);
    json_unsigned(json, "lost", lost_in_all(result));
    json_bool(json, "lost_is_exact",
              !counts->gaps && !(channel->has_filtered && lost_in_all(result)));
    json_begin_object(json, "lost_by_name");
    for (size_t i = 0; i < channel->choices.count; i++) {
        uint64_t lost = lost_under_name(channel, i);
        if (lost)
            json_unsigned(json, channel->choices.items[i].kind->name, lost);
    }
    json_end_object(json);
    json_unsigned(json, "unwritten", result->written.unwritten);
    json_unsigned(json, "filtered_out", channel->filtered_out);
    json_unsigned(json, "replayed", result->written.replayed);
    json_unsigned(json, "late", counts->late);
    json_unsigned(json, "moved", counts->moved);
    json_unsigned(json, "bytes", result->written.bytes);
    json_unsigned(json, "processes", result->collector->processes);
    json_unsigned(json, "untraced_processes", result->collector->untraced);
    json_unsigned(json, "duration_ns", result->duration);
    if (result->flight)
        snapshots_json(result->flight, channel, json);

    const char *reason = reason_for_no_events(result);
    if (reason)
        json_string(json, "empty_because", reason);
    if (result->written.has_failed)
        json_string(json, "write_error", result->written.failure.message);
}
