#include "render/info.h"
#include "cli/output.h"
#include "cli/reading.h"

static int summarise(struct reading *reading, struct summary *summary, struct error *error)
{
    struct item item;
    int result;
    while ((result = reading_next(reading, &item, error)) > 0) {
        result = item.event ? summary_add_events(summary, item.event,
                                                 1 + reading_take_following(reading), error)
                            : summary_add_notice(summary, item.notice, error);
        if (result < 0)
            break;
    }
    return result < 0 ? -1 : summary_finish(summary, error);
}

static int show(const struct summary *summary, const struct snapshot_reason *reason,
                const struct arguments *arguments, struct error *error)
{
    struct text out = {0};
    if (option_given(arguments, "json"))
        info_json(&(struct json){.out = &out}, summary, reason);
    else
        info_text(&out, summary, reason,
                  (struct info_style){locale_is_utf8(), option_given(arguments, "all")});
    int result = output_flush(&out, error);
    text_free(&out);
    return result;
}

static int run_info(const struct arguments *arguments)
{
    struct reading reading;
    struct summary *summary = NULL;
    struct snapshot_reason reason = {0};
    struct error error;
    bool failed = reading_open(&reading, arguments, &error) < 0 ||
                  snapshot_reason_read(&reason, reading.cursor, &error) < 0 ||
                  summary_create(&summary, reading.cursor, &error) < 0 ||
                  summarise(&reading, summary, &error) < 0 ||
                  show(summary, &reason, arguments, &error) < 0;
    snapshot_reason_free(&reason);
    summary_destroy(summary);
    return reading_close(&reading, failed && error.system_code != EPIPE ? &error : NULL);
}

static const struct option_spec options[] = {
    {"json", 0, NULL, "the summary as JSON"},
    {"all", 'a', NULL, "do not shorten the lists of processes, threads and losses"},
    {0},
};

const struct command info_command = {
    .name = "info",
    .summary = "say what a trace holds",
    .usage = "info TRACE... [OPTIONS]",
    .about = "Sums up CTF traces: their span, hosts, processes and threads, each event with its\n"
             "count, rate and fields, and what was lost and when. Each TRACE is a folder, which\n"
             "is searched for traces.",
    .examples = "eosin info trace\n"
                "eosin info trace --json | jq .by_name",
    .options = {options, reading_options},
    .run = run_info,
};
