#include "cli/flows.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/flow/flow.h"
#include "base/sanitizer.h"
#include "cli/flow_options.h"
#include "cli/html_report.h"
#include "cli/output.h"
#include "cli/propose.h"
#include "cli/reading.h"
#include "render/flow/flow_json.h"
#include "render/flow/flow_text.h"
#include "render/flow/reason_view.h"

enum {
    TOP_IN_TEXT = 3
};

struct flow_set {
    struct flow_options options;
    struct flow_view view, page_view;
    struct text group_by;
    struct rule_set chosen;
    ARRAY(struct flow *) flows;
    struct snapshot_reason reason;
    struct flow *offended; /* the reason's flow, if `why` needs it and it is not among the chosen */
};

static struct flow_set empty_set(bool as_json)
{
    struct flow_limits limits = {FLOW_DEFAULT_SKEW, FLOW_DEFAULT_MAX_OPEN};
    uint64_t top = as_json ? 0 : TOP_IN_TEXT;
    return (struct flow_set){.options = {limits, top}, .view = {top}};
}

static void free_set(struct flow_set *set)
{
    for (size_t i = 0; i < set->flows.count; i++)
        flow_free(set->flows.items[i]);
    free(set->flows.items);
    flow_free(set->offended);
    snapshot_reason_free(&set->reason);
    text_free(&set->group_by);
    rule_set_free(&set->chosen);
}

static int start_flow(struct flow_set *set, size_t index, const struct class_list *classes,
                      struct error *error)
{
    if (!array_reserve(&set->flows, set->flows.count + 1))
        return error_no_memory(error);
    struct flow **flow = &set->flows.items[set->flows.count];
    if (rule_set_check_flow(&set->chosen, index, classes, error) < 0 ||
        flow_create(flow, set->chosen.flows.items[index]->source, &set->options, error) < 0)
        return -1;
    if (flow_check_names(*flow, classes, error) < 0) {
        flow_free(*flow);
        return -1;
    }
    set->flows.count++;
    return 0;
}

/* Starts the chosen flows whose names are all in the trace. The error is about the first other. */
static int start_flows(struct flow_set *set, const struct cursor *cursor, struct error *error)
{
    struct class_list classes = {0};
    if (class_list_add_cursor(&classes, cursor, error) < 0) {
        free(classes.items);
        return -1;
    }
    int result = 0;
    struct error later;
    for (size_t i = 0; i < set->chosen.flows.count; i++)
        if (start_flow(set, i, &classes, result < 0 ? &later : error) < 0)
            result = -1;
    free(classes.items);
    return result;
}

static int start_offended_flow(struct flow_set *set, struct error *error)
{
    if (!set->options.why || !set->reason.flow)
        return 0;
    const char *source = set->reason.flow->source;
    for (size_t i = 0; i < set->flows.count; i++)
        if (strcmp(flow_results(set->flows.items[i])->definition->source, source) == 0)
            return 0;
    struct flow_options options = {set->options.limits, .why = true, .reason = &set->reason};
    return flow_create(&set->offended, source, &options, error);
}

/* The reason comes first, since a flow knows the offender by the events that it has found. */
static inline int offer(struct flow_set *set, const struct item *item, struct error *error)
{
    if (set->reason.steps.count && item->event &&
        snapshot_reason_offer(&set->reason, item->event, error) < 0)
        return -1;
    for (size_t i = 0; i < set->flows.count; i++)
        if (flow_offer(set->flows.items[i], item, error) < 0)
            return -1;
    return set->offended ? flow_offer(set->offended, item, error) : 0;
}

static const struct flow_results *final_results(struct flow *flow)
{
    flow_advance(flow, INT64_MAX);
    return flow_results(flow);
}

static const struct flow_results *results_with_offender(struct flow_set *set, struct flow_view view)
{
    for (size_t i = 0; view.why && set->reason.flow && i <= set->flows.count; i++) {
        struct flow *flow = i < set->flows.count ? set->flows.items[i] : set->offended;
        const struct flow_results *results = flow ? final_results(flow) : NULL;
        if (results && results->offender.chain)
            return results;
    }
    return NULL;
}

static void render_json(struct flow_set *set, struct json *json, struct flow_view view)
{
    reason_json(json, &set->reason, true, results_with_offender(set, view));
    json_begin_array(json, "flows");
    for (size_t i = 0; i < set->flows.count; i++)
        flow_json(json, final_results(set->flows.items[i]), view);
    json_end_array(json);
}

static void render_text(struct flow_set *set, struct text *out, FILE *destination)
{
    struct page page = {out, .unicode = locale_is_utf8(), .color = takes_color(destination)};
    reason_text(&page, &set->reason, results_with_offender(set, set->view));
    for (size_t i = 0; i < set->flows.count; i++) {
        text_add(out, i || set->reason.trigger ? "\n\n" : "");
        flow_text(&page, final_results(set->flows.items[i]), set->view);
    }
}

/* Renders as JSON if `json` is given, and otherwise as text for `file`. */
static int report_stored(const char *folder, struct json *json, struct text *text, FILE *file,
                         struct error *error)
{
    struct cursor *cursor;
    if (cursor_open(&cursor, &folder, 1, error) < 0)
        return -1;

    struct flow_set set = empty_set(json != NULL);
    struct item item;
    int result = stored_flows_add(&set.chosen, cursor, error);
    int named = result < 0 ? -1 : start_flows(&set, cursor, error);
    while (result >= 0 && set.flows.count && (result = cursor_next(cursor, &item, error)) > 0)
        result = offer(&set, &item, error);

    if (result >= 0 && json)
        render_json(&set, json, set.view);
    else if (result >= 0)
        render_text(&set, text, file);
    free_set(&set);
    cursor_close(cursor);
    return result < 0 ? -1 : named;
}

int flows_print_stored(const char *folder, FILE *file, struct error *error)
{
    struct text text = {0};
    int result = report_stored(folder, NULL, &text, file, error);
    if (text.failed)
        result = error_no_memory(error);
    else if (fputs(text_string(&text), file) < 0 || fflush(file) != 0)
        result = error_from_errno(error, "cannot write the report of the flows");
    text_free(&text);
    return result;
}

int flows_add_stored(const char *folder, struct json *json, struct error *error)
{
    return report_stored(folder, json, NULL, NULL, error);
}

/* The page has its own defaults, and the flows keep what either report needs. */
static int choose_views(struct flow_set *set, const struct arguments *arguments,
                        struct error *error)
{
    const char *page = option_value(arguments, "html");
    if (option_given(arguments, "why"))
        set->view = (struct flow_view){TOP_IN_TEXT, .why = true};
    set->page_view = (struct flow_view){HTML_DEFAULT_TOP, .why = true, .charts = true};
    if (option_count(arguments, "top", &set->view.top, error) < 0 ||
        option_count(arguments, "top", &set->page_view.top, error) < 0 ||
        (page && html_report_check(page, error) < 0))
        return -1;

    struct flow_view widest = page ? set->page_view : set->view;
    set->options.top = widest.top;
    set->options.why = widest.why;
    set->options.timeline = widest.charts;
    return 0;
}

static int read_options(struct flow_set *set, const struct arguments *arguments,
                        struct error *error)
{
    struct flow_options *options = &set->options;
    if (choose_views(set, arguments, error) < 0 ||
        flow_limits_read(&options->limits, arguments, error) < 0)
        return -1;

    const char *value;
    for (size_t at = 0; (value = option_next(arguments, "group-by", &at));) {
        text_format(&set->group_by, "%s%s", options->group_by ? "," : "", value);
        options->group_by = text_string(&set->group_by);
    }
    if (set->group_by.failed)
        return error_no_memory(error);
    if (option_given(arguments, "propose") &&
        (option_given(arguments, "flow") || option_given(arguments, "rules")))
        return error_usage(error,
                           "--propose looks for flows, and --%s gives them; "
                           "give only one of them",
                           option_given(arguments, "flow") ? "flow" : "rules");
    return given_flows_add(&set->chosen, arguments, error);
}

static int analyse(struct flow_set *set, struct reading *reading, struct error *error)
{
    if (lacks_a_clock(reading->cursor))
        say("a trace has no clock, so its events are all at time 0");

    struct item item;
    int result;
    while ((result = reading_next(reading, &item, error)) > 0)
        if (offer(set, &item, error) < 0)
            return -1;
    return result;
}

static void render_document(struct flow_set *set, struct text *out, struct flow_view view)
{
    struct json json = {.out = out};
    json_begin_object(&json, NULL);
    render_json(set, &json, view);
    json_end_object(&json);
    json_end_line(&json);
}

static int report(struct flow_set *set, const struct arguments *arguments,
                  const struct reading *reading, struct error *error)
{
    const char *page = option_value(arguments, "html");
    struct text out = {0}, document = {0};
    if (option_given(arguments, "json"))
        render_document(set, &out, set->view);
    else
        render_text(set, &out, stdout);
    if (page)
        render_document(set, &document, set->page_view);
    int result = report_with_page(&out, page, reading, &document, error);
    text_free(&document);
    text_free(&out);
    return result;
}

static int follow_or_propose(struct flow_set *set, const struct arguments *arguments,
                             struct reading *reading, struct error *error)
{
    struct rule_set *chosen = &set->chosen;
    bool takes_stored = !chosen->flows.count && !option_given(arguments, "propose");
    if (takes_stored && stored_flows_add(chosen, reading->cursor, error) < 0)
        return -1;
    if (!option_given(arguments, "propose") &&
        snapshot_reason_read(&set->reason, reading->cursor, error) < 0)
        return -1;
    if (!chosen->flows.count && !set->reason.trigger)
        return propose_flows(reading, arguments, set->options.limits, error);

    /* A stored flow cannot be put right, so one that does not fit must not cost the others. */
    set->options.reason = &set->reason;
    int named = start_flows(set, reading->cursor, error);
    if (named < 0 && !(takes_stored && (set->flows.count || set->reason.trigger)))
        return -1;
    if (start_offended_flow(set, error) < 0 || analyse(set, reading, error) < 0 ||
        report(set, arguments, reading, error) < 0)
        return -1;
    return named;
}

static int run(const struct arguments *arguments)
{
    struct flow_set set = empty_set(option_given(arguments, "json"));
    struct error error;
    if (read_options(&set, arguments, &error) < 0) {
        free_set(&set);
        return say_error(&error);
    }

    struct reading reading;
    bool failed = reading_open(&reading, arguments, &error) < 0 ||
                  follow_or_propose(&set, arguments, &reading, &error) < 0;
    /* The exit frees a million chains sooner than a walk over them. A leak checker needs the walk.
     */
    if (CHECKS_ADDRESSES)
        free_set(&set);
    return reading_close(&reading, failed ? &error : NULL);
}

static const struct option_spec report_options[] = {
    {"group-by", 0, "FIELDS",
     "repeat the figures for each value of these, as in venue,sym or LABEL.sym"},
    {"top", 0, "N",
     "list the N slowest flows event by event (default 3; in JSON none, without --why)"},
    {"why", 0, NULL,
     "split the slowest flows' hops by cause: queued behind which flow, and with kernel events, "
     "running, runnable, blocked, in faults or in interrupts"},
    {"propose", 0, NULL, "propose flows, as is done when none is given or stored"},
    {"json", 0, NULL, "write JSON, with times in ns"},
    {NULL},
};

const struct command flows_command = {
    .name = "flows",
    .summary = "follow each piece of work through a chain of events, and time every hop",
    .usage = "flows TRACE... [--flow DEFINITION]... [OPTIONS]",
    .about =
        "Follows each piece of work through a chain of events, across threads and processes.\n"
        "Reports how many got how far, the latency of every hop, and the slowest flows.\n"
        "With no flow given or stored, it proposes some from the values that events share.\n"
        "Of a snapshot that a trigger took, it first shows the reason and the offending flow.\n"
        "\n"
        "  [NAME =] STAGE -> STAGE [-> STAGE]... [within DURATION]\n"
        "  [NAME =] @READY_MADE [within DURATION]\n"
        "\n"
        "The ready-made flows are for the kernel's events: @wakeup, @offcpu, @syscall, @block,\n"
        "@irq-to-user, @first-byte and @socket. --flow @ says what each measures.\n"
        "\n"
        "A stage is an event's name, in which * matches anything, or a | b for either, or "
        "(itself)\n"
        "for the event before at another time. Then come any of these, in order:\n"
        "\n"
        "  [qty > 100]   only events for which this holds\n"
        "  (id)          it follows the chain with the same id; (id = parent) if the earlier\n"
        "                field has another name; (a, b) for several\n"
        "  once          it uses the chain up, where otherwise many events may follow one\n"
        "  fifo          it uses up the oldest chain: a queue whose items carry no id\n"
        "  at FIELD      its time is that field's value, such as a hardware time stamp\n"
        "  as LABEL      its name in the report\n"
        "  unless e(id)  an event e with this id drops the chain that waits for the stage",
    .examples = "eosin flows trace --flow 'md:packet -> md:update(seq) -> oms:sent(upd)' --why\n"
                "eosin flows trace --flow 'wait = q:push -> q:pop fifo' --group-by vtid --top 10\n"
                "eosin flows kernel-trace --flow @wakeup --group-by comm --why\n"
                "eosin flows trace --flow 'rpc:call -> rpc:reply(id) once within 1s' --json",
    .options = {flow_options, report_options, html_options, reading_options},
    .run = run,
};
