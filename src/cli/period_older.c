/* The options by which lttng-analyses defined one period before it had --period. */
#include <stdlib.h>

#include "cli/period_options.h"

const struct option_spec period_older_options[] = {
    {"period-begin", 0, "EVENT", "in place of --period: one period, which begins at this event"},
    {"period-end", 0, "EVENT", "and ends at this one (default: the same)"},
    {"period-begin-key", 0, "FIELDS", "fields of the first event (default cpu_id)"},
    {"period-end-key", 0, "FIELDS",
     "fields of the second that must equal them (default: the same)"},
    {"period-key-value", 0, "VALUES",
     "begin only where the first event's fields have these values"},
    {"no-color", 0, NULL, "write no colour, even to a terminal"},
    {"no-progress", 0, NULL, "show no progress"},
    {"version", 'V', NULL, "show the version"},
    {"no-intersection", 0, NULL, "has no effect: the whole trace is always read"},
    {"skip-validation", 0, NULL, "has no effect: there is only one pass"},
    {"progress-use-size", 0, NULL, "has no effect: progress always goes by size"},
    {"debug", 0, NULL, "has no effect"},
    {"cpu", 0, "LIST", "has no effect, as in lttng-analyses; use --filter 'cpu_id == 2'"},
    {"refresh", 'r', "DURATION", "is refused, as in lttng-analyses"},
    {0},
};

struct list_item {
    const char *text;
    int length;
};

/* Gives the next item of a list with commas. `*list` becomes NULL after the last. */
static struct list_item take_item(const char **list)
{
    struct list_item item = {*list, (int)strcspn(*list, ",")};
    *list = item.text[item.length] ? item.text + item.length + 1 : NULL;
    return item;
}

static void add_quoted(struct text *out, const char *text, size_t length)
{
    text_add_char(out, '"');
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"' || text[i] == '\\')
            text_add_char(out, '\\');
        text_add_char(out, text[i]);
    }
    text_add_char(out, '"');
}

static bool is_number(struct list_item value)
{
    char *end;
    (void)strtod(value.text, &end);
    return end == value.text + value.length &&
           strcspn(value.text, "0123456789") < (size_t)value.length;
}

static const char *value_or(const struct arguments *arguments, const char *name, const char *usual)
{
    const char *value = option_value(arguments, name);
    return value && *value ? value : usual;
}

void period_older_definition(struct text *out, const struct arguments *arguments)
{
    const char *begin = value_or(arguments, "period-begin", "");
    const char *end = value_or(arguments, "period-end", begin);
    const char *begin_keys = value_or(arguments, "period-begin-key", "cpu_id");
    const char *end_keys = value_or(arguments, "period-end-key", begin_keys);
    const char *values = value_or(arguments, "period-key-value", NULL);

    text_add(out, ": $evt.$name == ");
    add_quoted(out, begin, strlen(begin));
    for (const char *keys = begin_keys; keys && values;) {
        struct list_item key = take_item(&keys), value = take_item(&values);
        text_format(out, " && $evt.%.*s == ", key.length, key.text);
        if (is_number(value))
            text_add_bytes(out, value.text, (size_t)value.length);
        else
            add_quoted(out, value.text, (size_t)value.length);
    }

    text_add(out, " : $evt.$name == ");
    add_quoted(out, end, strlen(end));
    while (begin_keys && end_keys) {
        struct list_item first = take_item(&begin_keys), second = take_item(&end_keys);
        text_format(out, " && $evt.%.*s == $begin.$evt.%.*s", second.length, second.text,
                    first.length, first.text);
    }
}
