#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "buffer/stamps.h"
#include "cli/flow_options.h"
#include "cli/general_options.h"
#include "cli/lttng_options.h"
#include "cli/output.h"
#include "cli/top_frame.h"
#include "cli/top_sample.h"

struct top {
    struct client *client;
    struct sampler sampler;
    struct rule_set flows;
    int64_t interval;
    uint64_t count; /* of frames; UINT64_MAX for no end */
};

static int read_period(struct client *client, const char *name, int64_t least, int64_t *ns)
{
    if (option_duration(client->arguments, name, ns, &client->error) < 0)
        return -1;
    if (*ns < least || *ns > 86400 * NS_PER_S)
        return error_usage(&client->error, "--%s must be between %s and a day", name,
                           format_duration((double)least).string);
    return 0;
}

static int read_options(struct top *top)
{
    struct client *client = top->client;
    if (limit_operands(client, 1) < 0 ||
        read_period(client, "interval", 10 * NS_PER_MS, &top->interval) < 0 ||
        read_period(client, "window", 100 * NS_PER_MS, &top->sampler.window) < 0 ||
        option_count(client->arguments, "count", &top->count, &client->error) < 0 ||
        given_flows_add(&top->flows, client->arguments, &client->error) < 0)
        return -1;
    if (!top->count)
        return error_usage(&client->error, "--count must be 1 or more");
    if (option_given(client->arguments, "once"))
        top->count = 1;
    return 0;
}

/* A refresh that is late is not made up for. */
static uint64_t next_deadline(const struct top *top, uint64_t previous)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC), due = previous + (uint64_t)top->interval;
    return due > now ? due : now + (uint64_t)top->interval;
}

static int print_frame(struct top *top, bool is_first)
{
    struct client *client = top->client;
    struct page page = {&client->out, locale_is_utf8(), takes_color(stdout)};
    if (client->json) {
        const char *line = ctl_tree_text(top->sampler.frame);
        if (!line)
            return error_no_memory(&client->error);
        text_format(&client->out, "%s\n", line);
    } else {
        size_t columns = isatty(STDOUT_FILENO) ? screen_size().columns : 140;
        text_add(&client->out, is_first ? "" : "\n");
        top_frame_add(&page, top->sampler.frame, (struct screen_size){columns, SIZE_MAX}, "");
    }
    return output_flush(&client->out, &client->error);
}

/* Rates take two samples, so the first is not printed. */
static int print_frames(struct top *top)
{
    uint64_t deadline = clock_ns(CLOCK_MONOTONIC);
    for (uint64_t i = 0; i < top->count; i++) {
        deadline = next_deadline(top, deadline);
        struct timespec until = {(time_t)(deadline / NS_PER_S), (long)(deadline % NS_PER_S)};
        while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
            continue;
        if (sampler_take(&top->sampler, &top->client->error) < 0 || print_frame(top, i == 0) < 0)
            return top->client->error.system_code == EPIPE ? 0 : -1;
    }
    return 0;
}

static int draw(struct top *top)
{
    struct text lines = {0};
    struct page page = {&lines, locale_is_utf8(), takes_color(stdout)};
    struct screen_size size = screen_size();
    /* Erasing the rest of a full line would erase its last character. */
    size.columns -= size.columns > 1;
    top_frame_add(&page, top->sampler.frame, size, "  (q quits)");
    int result = screen_draw(&lines, &top->client->error);
    text_free(&lines);
    return result;
}

static int draw_frames(struct top *top)
{
    uint64_t deadline = next_deadline(top, 0);
    enum screen_news news;
    int result = 0;
    screen_open();
    while (result == 0 && (result = draw(top)) == 0 &&
           (news = screen_wait(deadline)) != SCREEN_QUIT) {
        if (news == SCREEN_TIME_IS_UP) {
            result = sampler_take(&top->sampler, &top->client->error);
            deadline = next_deadline(top, deadline);
        }
    }
    screen_close();
    return result;
}

static int watch(struct client *client)
{
    struct top top = {
        .client = client,
        .sampler = {client->ctl, client->arguments->operands[0], &top.flows, 10 * NS_PER_S},
        .interval = NS_PER_S,
        .count = UINT64_MAX,
    };
    int result = read_options(&top);
    /* Only the flows that are given here can be measured without a session. */
    client->ctl->options.never_start |= !top.flows.flows.count || top.sampler.session;
    if (result == 0)
        result = sampler_take(&top.sampler, &client->error);
    client->ctl->options.never_start = true;
    if (result == 0)
        result = !client->json && top.count == UINT64_MAX && screen_is_possible()
                     ? draw_frames(&top)
                     : print_frames(&top);
    sampler_free(&top.sampler);
    rule_set_free(&top.flows);
    return result;
}
CLIENT_RUN(watch)

static const struct option_spec options[] = {
    {"flow", 0, "DEFINITION", "measure this flow too; may be repeated"},
    {"rules", 0, "FILE", "the same for the flows of a rules file"},
    {"interval", 0, "DURATION", "between refreshes (default 1s)"},
    {"window", 0, "DURATION", "what the recent percentiles cover (default 10s)"},
    {"count", 'n', "N", "print so many plain frames, and end"},
    {"once", 0, NULL, "print one, after one interval"},
    {"json", 0, NULL, "a line of JSON for each refresh"},
    {0},
};

const struct command top_command = {
    .name = "top",
    .summary = "show event rates, losses and flows' percentiles as they happen",
    .usage = "top [SESSION] [OPTIONS]",
    .about =
        "Shows the rates and losses of every session, or of one, and of each event. Below them\n"
        "are the percentiles of the flows that the sessions and triggers have, and of those given\n"
        "here: over a recent window, and since top began. The daemon measures the flows only\n"
        "while top runs, and needs no recording for that. Without a terminal it prints frames.",
    .examples = "eosin top\n"
                "eosin top --flow 'order = md:order_new -> md:order_ack(oid)'\n"
                "eosin top web --json | jq '.flows[0].total.recent.p99'",
    .options = {options},
    .run = run_watch,
};
