/* The input is a rules file. */
#include "analysis/rule/rule_file.h"
#include "fuzz.h"
#include "render/rule/rule_json.h"
#include "render/rule/rule_junit.h"
#include "render/rule/rule_text.h"
#include "sample_trace.h"

static void judge(const struct rule_set *set, const struct sample_trace *sample, size_t choice)
{
    struct flow_limits limits = {choice % 2 ? FLOW_DEFAULT_SKEW : 0,
                                 choice % 3 ? FLOW_DEFAULT_MAX_OPEN : 2};
    struct rule_report report;
    struct error error;
    require_success(rule_report_start(&report, set, limits, choice % 5, &error), &error);
    for (size_t i = 0; i < sample->items.count; i++)
        require_success(rule_report_offer(&report, &sample->items.items[i], &error), &error);
    require_success(rule_report_finish(&report, &error), &error);
    for (size_t i = 0; i < report.count; i++)
        require(report.results[i].counts.violations <= report.results[i].counts.judged,
                "a rule has more violations than it judged things");

    struct text out = {0};
    rule_junit(&out, &report, "trace");
    for (size_t i = 0; i < out.length; i++)
        require((unsigned char)out.data[i] >= ' ' || out.data[i] == '\n',
                "a control is in the XML");
    rule_text(&(struct page){&out, .unicode = choice % 7 < 3}, &report);
    rule_json(&(struct json){.out = &out}, &report);
    require(!out.failed, "out of memory");
    text_free(&out);
    rule_report_free(&report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct sample_trace *sample = sample_trace();
    struct rule_set set = {0};
    struct error error;
    if (rule_file_parse(&set, "file", (const char *)data, size, &error) == 0 &&
        rule_set_resolve(&set, &error) == 0) {
        /* A live source is judged before its names are known, so wrong ones must do no harm. */
        judge(&set, sample, size);
        require(rule_set_check_names(&set, &sample->classes, &error) == 0 ||
                    error.kind == ERROR_USAGE,
                error.message);
    } else {
        require(error.kind == ERROR_USAGE && strncmp(error.message, "file", 4) == 0, error.message);
    }
    rule_set_free(&set);
    return 0;
}
