#include "render/info.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/units.h"
#include "render/event_line.h"
#include "render/page.h"

enum {
    SPARK_WIDTH = 60,
    WIDEST_NAME = 48,
    /* How much of each list is shown, unless all is asked for. */
    SHOWN_PROCESSES = 12,
    SHOWN_THREADS = 12,
    SHOWN_LOSSES = 10,
};

struct sheet {
    struct text *out;
    const struct summary *summary;
    struct info_style style;
};

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static size_t shown(const struct sheet *sheet, size_t count, size_t limit)
{
    return sheet->style.all || count <= limit + 1 ? count : limit;
}

static void write_more(struct sheet *sheet, const char *indent, uint64_t count, const char *things)
{
    if (count)
        text_format(sheet->out, "%s... and %s more %s%s\n", indent, format_count(count).string,
                    things, sheet->style.all ? "" : " (--all lists them)");
}

/* Appends the name, and blanks up to `width` columns. */
static void write_padded(struct sheet *sheet, const char *name, size_t width)
{
    struct page page = {sheet->out, sheet->style.unicode};
    size_t used = page_add(&page, name, strlen(name), SIZE_MAX);
    page_add_blanks(&page, used < width ? width - used : 0);
}

static struct formatted format_rate(uint64_t events, double ns)
{
    struct formatted result = {"-"};
    double rate = ns > 0 ? (double)events * 1e9 / ns : 0;
    if (rate >= 100 && rate < 1e18)
        result = format_count((uint64_t)(rate + 0.5));
    else if (rate > 0)
        snprintf(result.string, sizeof(result.string), "%.3g", rate);
    return result;
}

static bool same_kind(const struct schema *a, const struct schema *b)
{
    const char *ours = schema_env_string(a, "tracer_name"),
               *its = schema_env_string(b, "tracer_name");
    return a->version == b->version && strcmp(ours ? ours : "", its ? its : "") == 0;
}

static void write_origin(struct sheet *sheet)
{
    const struct cursor *cursor = sheet->summary->cursor;
    struct cursor_totals totals = cursor_totals(cursor);
    text_add(sheet->out, "Trace     ");
    for (size_t i = 0; i < cursor_schema_count(cursor); i++) {
        const struct schema *schema = cursor_schema(cursor, i);
        const char *tracer = schema_env_string(schema, "tracer_name");
        size_t first = 0;
        while (!same_kind(cursor_schema(cursor, first), schema))
            first++;
        if (first < i)
            continue;
        text_format(sheet->out, "CTF %s%s", schema->version == 1 ? "1.8" : "2",
                    tracer ? " by " : "");
        event_text_name(sheet->out, tracer ? tracer : "");
        text_add(sheet->out, ", ");
    }
    text_format(sheet->out, "%s in %zu stream%s\n", format_size(totals.bytes).string,
                totals.streams, plural(totals.streams));

    const struct summary_threads *threads = &sheet->summary->threads;
    for (size_t i = 0; i < threads->hosts.count; i++) {
        text_format(sheet->out, i ? ", " : "Host%-6s", plural(threads->hosts.count));
        event_text_name(sheet->out, threads->hosts.items[i]);
    }
    text_add(sheet->out, threads->hosts.count ? "\n" : "");
}

static void write_snapshot(struct sheet *sheet, const struct snapshot_reason *reason)
{
    size_t count = cursor_snapshot_count(sheet->summary->cursor);
    if (reason->trigger) {
        text_add(sheet->out, "Snapshot  taken by ");
        write_padded(sheet, reason->trigger, 0);
        text_add(sheet->out, ": ");
        write_padded(sheet, reason->condition, 0);
        text_add(sheet->out, "\n          ");
        write_padded(sheet, reason->words, 0);
        text_add_char(sheet->out, '\n');
    } else if (count > 1) {
        text_format(sheet->out, "Snapshots %s, read as one\n", format_count(count).string);
    }
}

/* A clock that reads less than a year counts from a boot, not from 1970. */
static struct time_style time_style_of(const struct summary *summary, bool date)
{
    return (struct time_style){.seconds = summary->last < NS_PER_S * 3600 * 24 * 365, .date = date};
}

static void write_span(struct sheet *sheet)
{
    const struct summary *summary = sheet->summary;
    if (!summary_has_time(summary)) {
        text_add(sheet->out, summary->events ? "Span      unknown: the trace has no clock\n" : "");
        return;
    }
    char first[TIME_TEXT_MAX], last[TIME_TEXT_MAX];
    struct time_style style = time_style_of(summary, true);
    *time_text(first, &style, summary->first) = '\0';
    *time_text(last, &style, summary->last) = '\0';
    text_format(sheet->out, "Span      %s, from %s to %s\n",
                format_duration((double)summary_span(summary)).string, first, last);
}

static void write_counts(struct sheet *sheet)
{
    const struct summary *summary = sheet->summary;
    struct text *out = sheet->out;
    text_format(out, "Events    %s", format_count(summary->events).string);
    if (summary_span(summary))
        text_format(out, ", %s a second",
                    format_rate(summary->events, (double)summary_span(summary)).string);
    if (summary->replayed)
        text_format(out, "; besides, %s replayed fact%s", format_count(summary->replayed).string,
                    plural(summary->replayed));

    text_format(out, "\nLost      %s", summary->loss_count ? "" : "nothing");
    const char *before = "";
    if (summary->discarded) {
        text_format(out, "%s%s event%s (%.3g%%)",
                    summary->discarded_is_upper_bound ? "at most " : "",
                    format_count(summary->discarded).string, plural(summary->discarded),
                    100 / (1 + (double)summary->events / (double)summary->discarded));
        before = ", and ";
    }
    if (summary->lost_packets) {
        text_format(out, "%s%s whole packet%s", before, format_count(summary->lost_packets).string,
                    plural(summary->lost_packets));
        before = ", and ";
    }
    if (summary->uncounted_losses)
        text_format(out, "%san unknown number of events in %s place%s", before,
                    format_count(summary->uncounted_losses).string,
                    plural(summary->uncounted_losses));
    text_add_char(out, '\n');
    if (summary->damage)
        text_format(out, "Damaged   in %s place%s\n", format_count(summary->damage).string,
                    plural(summary->damage));
}

static void write_sparkline(struct sheet *sheet)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char plain[] = " _.-:=+*#";
    uint64_t parts[SPARK_WIDTH], peak = 0;
    if (summary_span(sheet->summary) < SPARK_WIDTH)
        return;
    summary_timeline(sheet->summary, parts, SPARK_WIDTH);
    for (size_t i = 0; i < SPARK_WIDTH; i++)
        peak = parts[i] > peak ? parts[i] : peak;

    text_add(sheet->out, "Rate      ");
    for (size_t i = 0; i < SPARK_WIDTH; i++) {
        size_t level = parts[i] ? 1 + (size_t)(7.99 * (double)parts[i] / (double)peak) : 0;
        if (sheet->style.unicode)
            text_add(sheet->out, blocks[level]);
        else
            text_add_char(sheet->out, plain[level]);
    }
    text_format(sheet->out, "  peak %s a second\n",
                format_rate(peak, (double)summary_span(sheet->summary) / SPARK_WIDTH).string);
}

static void write_names(struct sheet *sheet)
{
    const struct summary *summary = sheet->summary;
    int width = (int)strlen("<unknown>");
    for (size_t i = 0; i < summary->names.count; i++) {
        size_t length = strlen(summary->names.items[i].name);
        width = length > (size_t)width && length <= WIDEST_NAME ? (int)length : width;
    }
    if (summary->names.count)
        text_format(sheet->out, "\n%-*s %13s %12s  Fields\n", width, "Event", "Count", "A second");
    for (size_t i = 0; i < summary->names.count; i++) {
        const struct summary_name *name = &summary->names.items[i];
        const char *field;
        write_padded(sheet, *name->name ? name->name : "<unknown>", width);
        text_format(sheet->out, " %13s %12s", format_count(name->events).string,
                    format_rate(name->events, (double)summary_span(summary)).string);
        for (size_t j = 0; (field = summary_name_field(name, j)); j++) {
            text_add(sheet->out, j ? ", " : "  ");
            event_text_name(sheet->out, field);
        }
        text_add_char(sheet->out, '\n');
    }
}

static void write_task(struct sheet *sheet, int indent, int64_t id, const char *name,
                       uint64_t events)
{
    if (id == NO_ID)
        text_format(sheet->out, "%*s%-*s ", indent, "", 11 - indent, "?");
    else
        text_format(sheet->out, "%*s%-*" PRId64 " ", indent, "", 11 - indent, id);
    write_padded(sheet, name, 20);
    text_format(sheet->out, " %13s", format_count(events).string);
}

static void write_process(struct sheet *sheet, const struct summary_process *process,
                          bool several_namespaces)
{
    const struct summary_thread *threads = process->threads;
    write_task(sheet, 0, threads->pid, process->name, process->events);
    if (sheet->summary->threads.hosts.count > 1 && *threads->host) {
        text_add(sheet->out, "  on ");
        event_text_name(sheet->out, threads->host);
    }
    if (several_namespaces && threads->pid_ns)
        text_format(sheet->out, "  in pid namespace %" PRIu64, threads->pid_ns);
    text_add_char(sheet->out, '\n');

    if (process->thread_count == 1 && (threads->tid == NO_ID || threads->tid == threads->pid))
        return;
    size_t count = shown(sheet, process->thread_count, SHOWN_THREADS);
    for (size_t i = 0; i < count; i++) {
        write_task(sheet, 2, threads[i].tid, threads[i].name, threads[i].events);
        text_add_char(sheet->out, '\n');
    }
    write_more(sheet, "  ", process->thread_count - count, "threads");
}

static void write_processes(struct sheet *sheet)
{
    const struct summary *summary = sheet->summary;
    const struct summary_process *processes = summary->processes.items;
    if (!summary->processes.count)
        return;
    uint64_t namespace = 0;
    bool several_namespaces = false;
    for (size_t i = 0; i < summary->processes.count; i++) {
        uint64_t its = processes[i].threads->pid_ns;
        several_namespaces |= its && namespace && its != namespace;
        namespace = its ? its : namespace;
    }
    size_t count = shown(sheet, summary->processes.count, SHOWN_PROCESSES);
    text_format(sheet->out, "\n%-32s %13s\n", "Processes and their threads", "Events");
    for (size_t i = 0; i < count; i++)
        write_process(sheet, &processes[i], several_namespaces);
    write_more(sheet, "", summary->processes.count - count, "processes");
    if (summary->threads.unlisted_events)
        text_format(sheet->out, "%s events are of threads past the limit of %s\n",
                    format_count(summary->threads.unlisted_events).string,
                    format_count(SUMMARY_MAX_THREADS).string);
}

static void write_losses(struct sheet *sheet)
{
    const struct summary *summary = sheet->summary;
    struct time_style style = time_style_of(summary, false);
    size_t count = shown(sheet, summary->losses.count, SHOWN_LOSSES);
    text_add(sheet->out, count ? "\nLosses\n" : "");
    for (size_t i = 0; i < count; i++) {
        text_add(sheet->out, "  ");
        loss_text(sheet->out, &style, &summary->losses.items[i]);
        text_add(sheet->out, ", in ");
        event_text_name(sheet->out, strrchr(summary->losses.items[i].path, '/') + 1);
        text_add_char(sheet->out, '\n');
    }
    write_more(sheet, "  ", summary->loss_count - count, "losses");
}

void info_text(struct text *out, const struct summary *summary,
               const struct snapshot_reason *reason, struct info_style style)
{
    struct sheet sheet = {out, summary, style};
    write_origin(&sheet);
    write_snapshot(&sheet, reason);
    write_span(&sheet);
    write_counts(&sheet);
    write_sparkline(&sheet);
    write_names(&sheet);
    write_processes(&sheet);
    write_losses(&sheet);
}
