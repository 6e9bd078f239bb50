#include "cli/record_flight_summary.h"

#include "base/json.h"

#include "base/json.h"

uint64_t snapshots_bytes(const struct record_flight *flight)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < flight->snapshots.count; i++)
        bytes += flight->snapshots.items[i].result.bytes;
    return bytes;
}

/* Adds a count and its noun between two strings, unless it is 0. */
static void add_counted(struct text *text, const char *before, uint64_t count, const char *noun,
                        const char *after)
{
    if (count)
        text_format(text, "%s%s %s%s%s", before, format_count(count).string, noun,
                    count == 1 ? "" : "s", after);
}

static void describe_violations(const struct snapshot_options *options,
                                const struct trigger_counts *counts, struct text *text)
{
    text_format(text, "\n%s violation%s in %s event%s checked",
                format_count(counts->violations).string, counts->violations == 1 ? "" : "s",
                format_count(counts->checked).string, counts->checked == 1 ? "" : "s");
    add_counted(text, ": ", counts->snapshots, "snapshot", " written");
    add_counted(text, "\n", counts->suppressed, "violation", " passed over by ");
    if (counts->suppressed)
        text_add(text, !options->worst_so_far ? "--cooldown"
                       : options->cooldown    ? "--cooldown or --worst-so-far"
                                              : "--worst-so-far");
    add_counted(text, "\n", counts->skipped, "violation",
                " skipped, for coming faster than snapshots and commands could follow;\n"
                "add --cooldown or --worst-so-far, or loosen the rule.");
    add_counted(text, "\n", counts->removed_snapshots, "snapshot",
                " removed, to keep within --snapshot-space");
    add_counted(
        text, "\n", counts->short_snapshots, "snapshot",
        " cut short for want of memory; raise --snapshot=SIZE, or lower --before or --after.");
}

static void describe_blind_spots(const struct record_flight *flight,
                                 const struct trigger_counts *counts, struct text *text)
{
    add_counted(text, "\n", counts->unchecked, "event",
                " could not be checked, so violations may have been missed");
    if (counts->unchecked)
        text_add(text, flight->options->channel.blocking_us ? "." : "; --blocking prevents that.");
    if (counts->gaps)
        text_add(text, "\nan unknown number of events could not be checked");
    add_counted(text, "\n", counts->forgotten, "flow",
                " could not be followed, since too many were open; add \"once\" or \"within\".");
}

void snapshots_describe(const struct record_flight *flight, struct text *text)
{
    if (flight->options->snapshots.conditions.rules.count) {
        struct trigger_counts counts = flight->counts;
        describe_violations(&flight->options->snapshots, &counts, text);
        describe_blind_spots(flight, &counts, text);
        add_counted(text, "\n", counts.fired - counts.snapshots, "snapshot",
                    " could not be written");
        add_counted(text, "\n", counts.failed_actions - (counts.fired - counts.snapshots),
                    "other action", " failed");
        if (flight->trouble.kind)
            text_format(text, "\nthe latest failure: %s", flight->trouble.message);
    }
    add_counted(text, "\n", flight->unwritten, "snapshot", " could not be written, as said above");
    if (record_flight_last(flight)) {
        const struct written_snapshot *last = &flight->snapshots.items[flight->snapshots.count - 1];
        text_format(text, "\nthe last snapshot has %s %s event%s",
                    last->result.is_short ? "the latest" : "all",
                    format_count(last->result.events).string, last->result.events == 1 ? "" : "s");
    }
}

void snapshots_suggest(const struct record_flight *flight, struct text *text)
{
    const struct written_snapshot *chosen = NULL;
    for (size_t i = 0; i < flight->snapshots.count; i++)
        if (!chosen || !chosen->rule || flight->snapshots.items[i].rule)
            chosen = &flight->snapshots.items[i];
    if (!chosen)
        return;
    text_format(text, "\nnext: eosin %s ",
                chosen->rule || flight->options->channel.flows.count ? "flows" : "info");
    text_add_shell_word(text, chosen->path);
}

static void add_snapshot(struct json *json, const struct written_snapshot *snapshot)
{
    json_begin_object(json, NULL);
    json_string(json, "path", snapshot->path);
    json_string(json, "cause", snapshot->rule ? "rule" : snapshot->is_last ? "end" : "signal");
    if (snapshot->rule)
        json_string(json, "rule", snapshot->rule);
    if (snapshot->reason)
        json_string(json, "reason", snapshot->reason);
    json_unsigned(json, "events", snapshot->result.events);
    json_unsigned(json, "lost", snapshot->result.lost);
    json_bool(json, "lost_is_exact", snapshot->result.lost_is_exact);
    json_unsigned(json, "replayed", snapshot->result.replayed);
    json_unsigned(json, "bytes", snapshot->result.bytes);
    json_bool(json, "is_short", snapshot->result.is_short);
    json_end_object(json);
}

void snapshots_json(const struct record_flight *flight, struct json *json)
{
    json_unsigned(json, "overwritten", flight->overwritten);
    json_begin_array(json, "snapshots");
    for (size_t i = 0; i < flight->snapshots.count; i++)
        add_snapshot(json, &flight->snapshots.items[i]);
    json_end_array(json);
    if (flight->unwritten)
        json_string(json, "write_error", flight->failure.message);
    if (!flight->options->snapshots.conditions.rules.count)
        return;

    struct trigger_counts counts = flight->counts;
    json_begin_object(json, "trigger");
    trigger_counts_json(json, &counts);
    if (flight->trouble.kind)
        json_string(json, "failure", flight->trouble.message);
    json_end_object(json);
}
