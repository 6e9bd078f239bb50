#include "cli/record_report.h"

#include "base/json.h"
#include "cli/check.h"
#include "cli/flows.h"
#include "cli/output.h"

/* Returns the trace that the flows and rules are reported on, or NULL. */
static const char *final_trace(const struct record_result *result)
{
    return result->flight ? record_flight_last(result->flight) : result->options->folder;
}

static int report_flows(const struct record_result *result, struct json *json, struct error *error)
{
    const struct record_options *options = result->options;
    const char *folder = final_trace(result);
    if (!folder || !options->channel.flows.count || (!result->wanted && !result->written.events))
        return 0;
    return json ? flows_add_stored(folder, json, error) : flows_print_stored(folder, stdout, error);
}

static int report_rules(const struct record_result *result, struct json *json, struct error *error)
{
    const struct record_options *options = result->options;
    const char *folder = final_trace(result);
    if (!folder || !options->rules.rules.count)
        return 0;
    if (!json && options->channel.flows.count)
        putchar('\n');
    return check_report_recording(folder, &options->rules, json, error);
}

void record_report(const struct record_result *result)
{
    struct text text = {0};
    struct json json = {.out = &text};
    struct error error;

    if (result->options->json) {
        json_begin_object(&json, NULL);
        record_summary_json(result, &json);
    }
    if (report_flows(result, result->options->json ? &json : NULL, &error) < 0)
        say_error(&error);
    if (report_rules(result, result->options->json ? &json : NULL, &error) < 0)
        say_error(&error);
    if (result->options->json) {
        json_end_object(&json);
        json_end_line(&json);
    }
    if (output_flush(&text, &error) < 0)
        say_error(&error);
    if (!result->options->json)
        record_summary_say(result);
    text_free(&text);
}
