#include "render/flow/proposals_view.h"

#include "render/figures_view.h"

enum {
    WIDEST_NAME = 44
};

/* It is never wrapped or cut, so that it can be pasted. */
static void add_command(struct text *out, const struct proposal *proposal, const char *command)
{
    text_format(out, "%s --flow ", command);
    text_add_shell_word(out, proposal->definition);
}

static void add_sample_size(struct text *out, const struct sample *sample)
{
    text_format(out, "%s %s event%s", sample->is_full ? "the first" : "the",
                format_count(sample->events.count).string, sample->events.count == 1 ? "" : "s");
}

static void add_proposal(const struct page *page, const struct proposal *proposal,
                         const char *command)
{
    const char *first = proposal_stage(proposal, 0)->name;
    const char *last = proposal_stage(proposal, proposal->route.count)->name;
    page_end_line(page);
    page_ink(page, INK_STRONG);
    page_add(page, first, strlen(first), WIDEST_NAME);
    text_format(page->out, " %s ", page_arrow(page));
    page_add(page, last, strlen(last), WIDEST_NAME);
    page_ink(page, INK_PLAIN);
    text_format(page->out, ": %zu stages, %s complete flows, p50 %s", proposal->route.count + 1,
                format_count(proposal->complete).string,
                figures_format((double)proposal->median).string);
    page_end_line(page);
    page_add_blanks(page, 2);
    add_command(page->out, proposal, command);
    page_end_line(page);
}

static void explain_none(const struct page *page, const struct sample *sample)
{
    text_add(page->out, "No flow to propose: in ");
    add_sample_size(page->out, sample);
    text_add(page->out,
             ", no id was seen to pass from one kind of event to another.\n"
             "Describe a flow yourself, in one of these ways:\n\n"
             "  --flow 'app:request -> app:reply(id)'      the events have the same id\n"
             "  --flow 'app:begin -> app:end(vtid) once'   they are of the same thread\n"
             "  --flow 'queue:push -> queue:pop fifo'      the items carry no id, and keep their "
             "order\n\n"
             "\"eosin info\" lists a trace's events; \"eosin flows --help\" has the grammar.\n");
}

void proposals_text(const struct page *page, const struct proposals *proposals,
                    const struct sample *sample, const char *command)
{
    if (proposals->count) {
        text_add(page->out, "Flows to try, going by the values that pass between ");
        add_sample_size(page->out, sample);
        text_add(page->out, ":\n");
    } else {
        explain_none(page, sample);
    }
    for (size_t i = 0; i < proposals->count; i++)
        add_proposal(page, &proposals->list[i], command);
    if (sample->is_full)
        text_add(page->out, "\nTo look further into the trace, give --begin, or choose events "
                            "with -e.\n");
}

void proposals_json(struct json *json, const struct proposals *proposals,
                    const struct sample *sample, const char *command)
{
    struct text line = {0};
    json_begin_array(json, "proposals");
    for (size_t i = 0; i < proposals->count; i++) {
        const struct proposal *proposal = &proposals->list[i];
        json_begin_object(json, NULL);
        json_string(json, "definition", proposal->definition);
        json_begin_array(json, "stages");
        for (size_t stage = 0; stage <= proposal->route.count; stage++)
            json_string(json, NULL, proposal_stage(proposal, stage)->name);
        json_end_array(json);
        json_unsigned(json, "started", proposal->started);
        json_unsigned(json, "complete", proposal->complete);
        json_signed(json, "p50", proposal->median);
        line.length = 0;
        add_command(&line, proposal, command);
        json_string(json, "command", text_string(&line));
        json_end_object(json);
    }
    json_end_array(json);
    json->out->failed |= line.failed;
    text_free(&line);

    json_begin_object(json, "sample");
    json_unsigned(json, "events", sample->events.count);
    json_bool(json, "whole", !sample->is_full);
    json_end_object(json);
}
