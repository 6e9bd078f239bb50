#include "cli/propose.h"

#include "cli/output.h"
#include "render/flow/proposals_view.h"

static int read_sample(struct sample *sample, struct reading *reading, struct error *error)
{
    struct item item;
    int result = 0;
    while (!sample->is_full && (result = reading_next(reading, &item, error)) > 0)
        if (item.event && !sample_add(sample, item.event))
            return error_no_memory(error);
    return result < 0 ? -1 : reading_interrupt(reading, error);
}

/* It repeats the user's options, since the flows were tried with them. */
static void write_command(struct text *command, const struct arguments *arguments)
{
    text_add(command, "eosin flows");
    for (size_t i = 0; i < arguments->operand_count; i++) {
        text_add(command, arguments->operands[i][0] == '-' ? " ./" : " ");
        text_add_shell_word(command, arguments->operands[i]);
    }
    for (size_t i = 0; i < arguments->options.count; i++) {
        const struct given_option *option = &arguments->options.items[i];
        if (strcmp(option->spec->name, "propose") == 0 || strcmp(option->spec->name, "json") == 0)
            continue;
        text_format(command, " --%s", option->spec->name);
        if (option->spec->value) {
            text_add_char(command, '=');
            text_add_shell_word(command, option->value);
        }
    }
}

static int print_proposals(const struct proposals *proposals, const struct sample *sample,
                           const struct arguments *arguments, struct error *error)
{
    struct text out = {0}, command = {0};
    write_command(&command, arguments);
    if (option_given(arguments, "json")) {
        struct json json = {.out = &out};
        json_begin_object(&json, NULL);
        json_begin_array(&json, "flows");
        json_end_array(&json);
        proposals_json(&json, proposals, sample, text_string(&command));
        json_end_object(&json);
        json_end_line(&json);
    } else {
        struct page page = {&out, .unicode = locale_is_utf8(), .color = takes_color(stdout)};
        proposals_text(&page, proposals, sample, text_string(&command));
    }
    int result = command.failed ? error_no_memory(error) : output_flush(&out, error);
    text_free(&command);
    text_free(&out);
    return result;
}

/* A script that asked for a page or for groups must not take proposals for its answer. */
static int refuse_report_options(const struct arguments *arguments, struct error *error)
{
    static const char *const names[] = {"html", "why", "group-by", "top"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (option_given(arguments, names[i]))
            return error_usage(error, "--%s needs a flow to follow; give one with --flow",
                               names[i]);
    return 0;
}

int propose_flows(struct reading *reading, const struct arguments *arguments,
                  struct flow_limits limits, struct error *error)
{
    struct sample sample = {0};
    struct proposals proposals = {0};
    bool failed = read_sample(&sample, reading, error) < 0 ||
                  proposals_find(&proposals, &sample, limits, error) < 0 ||
                  print_proposals(&proposals, &sample, arguments, error) < 0;
    proposals_free(&proposals);
    sample_free(&sample);
    return failed ? -1 : refuse_report_options(arguments, error);
}
