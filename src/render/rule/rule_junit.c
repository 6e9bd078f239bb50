#include "render/rule/rule_junit.h"

#include "base/utf8.h"
#include "render/rule/rule_text.h"
#include "render/rule/rule_words.h"

static const char *entity_for(char character, bool in_attribute)
{
    switch (character) {
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '&':
        return "&amp;";
    case '"':
        return "&quot;";
    case '\n':
        return in_attribute ? "&#10;" : "\n";
    default:
        return NULL;
    }
}

/* XML has no way at all to write most controls, U+FFFE, U+FFFF or bytes that are not UTF-8. */
static void add_escaped(struct text *out, const char *string, bool in_attribute)
{
    for (size_t left = strlen(string), taken; left; string += taken, left -= taken) {
        uint32_t point = (unsigned char)*string;
        const char *entity = entity_for(*string, in_attribute);
        taken = point < 0x80 ? 1 : utf8_decode(string, left, &point);
        if (entity) {
            text_add(out, entity);
        } else if (taken && point >= ' ' && point != 0xfffe && point != 0xffff) {
            text_add_bytes(out, string, taken);
        } else {
            text_format(out, "\\x%02x", (unsigned char)*string);
            taken = 1;
        }
    }
}

static void add_attribute(struct text *out, const char *name, const char *value)
{
    text_format(out, " %s=\"", name);
    add_escaped(out, value, true);
    text_add_char(out, '"');
}

static void begin_test(struct text *out, const char *name)
{
    text_add(out, "    <testcase classname=\"eosin.check\" time=\"0\"");
    add_attribute(out, "name", name);
}

static void add_note_line(void *text, const char *note)
{
    text_format(text, "%s\n", note);
}

static void add_test(struct text *out, const struct rule_report *report,
                     const struct rule_result *result)
{
    struct text message = {0}, details = {0};
    rule_words_condition(&message, result->rule);
    text_add(&message, ": ");
    rule_words_outcome(&message, result);
    text_format(&details, "%s\n", text_string(&message));
    rule_text_examples(&(struct page){&details, .unicode = true}, result);
    rule_notes(report, result, add_note_line, &details);
    rule_report_notes(report, add_note_line, &details);

    begin_test(out, result->rule->name);
    if (result->origin.file)
        add_attribute(out, "file", result->origin.file);
    text_add(out, ">\n");
    if (result->verdict == RULE_UNTESTED) {
        text_add(out, "      <skipped");
        add_attribute(out, "message", text_string(&message));
        text_add(out, "/>\n");
    }
    bool is_broken = result->verdict == RULE_BROKEN;
    text_add(out, is_broken ? "      <failure type=\"violation\"" : "      <system-out");
    if (is_broken)
        add_attribute(out, "message", text_string(&message));
    text_add_char(out, '>');
    add_escaped(out, text_string(&details), false);
    text_format(out, "</%s>\n    </testcase>\n", is_broken ? "failure" : "system-out");

    out->failed |= message.failed || details.failed;
    text_free(&message);
    text_free(&details);
}

static void add_totals(struct text *out, const struct rule_report *report)
{
    size_t errors = report->damage > 0;
    text_format(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", report->count + errors,
                report->verdicts[RULE_BROKEN], errors);
}

void rule_junit(struct text *out, const struct rule_report *report, const char *trace)
{
    text_add(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"eosin check\"");
    add_totals(out, report);
    text_add(out, ">\n  <testsuite");
    add_attribute(out, "name", trace);
    add_totals(out, report);
    text_format(out, " skipped=\"%zu\" time=\"0\">\n", report->verdicts[RULE_UNTESTED]);
    for (size_t i = 0; i < report->count; i++)
        add_test(out, report, &report->results[i]);
    if (report->damage) {
        begin_test(out, "the trace is whole");
        text_add(out, ">\n      <error type=\"damage\" message=\"the trace is damaged; eosin info "
                      "says where\"/>\n    </testcase>\n");
    }
    text_add(out, "  </testsuite>\n</testsuites>\n");
}
