#include <signal.h>

#include "base/json.h"
#include "cli/arguments.h"
#include "cli/general_options.h"
#include "cli/html_page.h"
#include "cli/output.h"
#include "doctor/doctor.h"

enum {
    VERDICT_WIDTH = 9,
    CHECK_WIDTH = 13
};

static const struct option_spec options[] = {
    {"json", 0, NULL, "give the findings as JSON"},
    {0},
};

static const char *const verdict_words[] = {"ok", "note", "warning", "failed"};

static size_t count_of(const struct examination *examination, enum verdict verdict)
{
    size_t count = 0;
    for (size_t i = 0; i < examination->findings.count; i++)
        count += examination->findings.items[i].verdict == verdict;
    return count;
}

static void write_text(const struct examination *examination, struct text *text)
{
    for (size_t i = 0; i < examination->findings.count; i++) {
        const struct finding *finding = &examination->findings.items[i];
        text_format(text, "%-*s%-*s", VERDICT_WIDTH, verdict_words[finding->verdict], CHECK_WIDTH,
                    finding->check);
        add_message(text, finding->detail, VERDICT_WIDTH + CHECK_WIDTH);
        if (finding->remedy) {
            add_message(text, "\n", VERDICT_WIDTH + CHECK_WIDTH);
            add_message(text, finding->remedy, VERDICT_WIDTH + CHECK_WIDTH);
        }
        text_add_char(text, '\n');
    }
    size_t warnings = count_of(examination, VERDICT_WARNING);
    if (count_of(examination, VERDICT_FAILED))
        text_add(text, "\nRecording cannot work here.\n");
    else if (warnings)
        text_format(text, "\nRecording works, with %zu warning%s.\n", warnings,
                    warnings == 1 ? "" : "s");
    else
        text_add(text, "\nRecording works.\n");
}

static void write_json(const struct examination *examination, struct text *text)
{
    struct json json = {.out = text};
    json_begin_object(&json, NULL);
    json_string(&json, "version", EOSIN_VERSION);
    json_bool(&json, "can_record", !count_of(examination, VERDICT_FAILED));
    json_begin_array(&json, "findings");
    for (size_t i = 0; i < examination->findings.count; i++) {
        const struct finding *finding = &examination->findings.items[i];
        json_begin_object(&json, NULL);
        json_string(&json, "check", finding->check);
        json_string(&json, "status", verdict_words[finding->verdict]);
        json_string(&json, "detail", finding->detail);
        if (finding->remedy)
            json_string(&json, "remedy", finding->remedy);
        else
            json_null(&json, "remedy");
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    json_end_line(&json);
}

static int run(const struct arguments *arguments)
{
    struct examination examination = {general_options.group ? general_options.group : "tracing",
                                      .has_html = html_page_head[0] != '\0'};
    struct text text = {0};
    struct error error;
    signal(SIGXFSZ, SIG_IGN);
    int result = arguments->operand_count
                     ? error_usage(&error, "doctor takes no operand, and was given \"%s\"",
                                   arguments->operands[0])
                     : examination_run(&examination, &error);
    if (result == 0) {
        (option_given(arguments, "json") ? write_json : write_text)(&examination, &text);
        result = output_flush(&text, &error);
    }
    int status = result < 0 ? say_error(&error) : count_of(&examination, VERDICT_FAILED) > 0;
    text_free(&text);
    examination_free(&examination);
    return status;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "say what works on this machine, and how to mend the rest",
    .usage = "doctor [--json]",
    .about = "Tries what recording and sessions need, and gives the cause and the remedy of each\n"
             "thing that does not work. It starts no daemon. The exit status is 1 only if nothing\n"
             "can be recorded.",
    .examples = "eosin doctor\n"
                "EOSIN_RUNTIME_DIR=/run/shared/eosin eosin doctor --json",
    .options = {options},
    .run = run,
};
