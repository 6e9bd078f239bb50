/* Parses `NAME : LIST : LIST`, the values that a period's instances show and are grouped by. */
#include <string.h>

#include "analysis/period/period_definition.h"

/* An item with no name is called by its own text, less any blanks. */
static const char *own_text(struct period_set *set, const char *source, struct span span)
{
    char *name = arena_allocate(&set->arena, span.end - span.begin + 1), *out = name;
    struct scanner scanner = {.source = source, .at = span.begin};
    for (; name && scanner.at < span.end; scanner.at++)
        *out++ = *scanner_rest(&scanner);
    return name;
}

static int assign_slot(struct period *period, struct period_capture *capture, struct error *error)
{
    enum reference_event event = capture->reference.event;
    if (event == OF_PARENT_EVENT && !period->parent)
        return 0;
    if (event == OF_THIS_EVENT && !capture->at_end)
        event = OF_BEGIN_EVENT;
    return period_keep_value(period, &capture->reference, event, &capture->slot, error);
}

static int scan_capture(struct period_set *set, struct period *period, bool at_end,
                        struct scanner *scanner)
{
    struct period_capture *capture = arena_allocate(&set->arena, sizeof(*capture));
    if (!capture || !array_push(&period->captures, capture))
        return error_no_memory(scanner->error);
    capture->at_end = at_end;

    struct scanner ahead = *scanner;
    struct span name;
    bool is_named = scanner_take_name(&ahead, &name) && scanner_take(&ahead, "=");
    if (is_named)
        *scanner = ahead;
    if (reference_scan_period(&capture->reference, scanner) < 0)
        return -1;
    if (!is_named)
        name = capture->reference.span;
    if (!(capture->name = own_text(set, scanner->source, name)))
        return error_no_memory(scanner->error);

    for (struct period_capture **other = period->captures.items; *other != capture; other++)
        if ((*other)->at_end == at_end && strcmp((*other)->name, capture->name) == 0)
            return scanner_fail(scanner, name, "this list already has a capture called %s",
                                capture->name);
    return assign_slot(period, capture, scanner->error);
}

static int scan_list(struct period_set *set, struct period *period, bool at_end,
                     struct scanner *scanner)
{
    if (strchr(":", *scanner_rest(scanner)))
        return 0;
    do {
        if (scan_capture(set, period, at_end, scanner) < 0)
            return -1;
    } while (scanner_take(scanner, ","));
    return 0;
}

static int scan_captures(struct period_set *set, struct scanner *scanner)
{
    struct span name;
    if (!scanner_take_period_name(scanner, &name))
        return scanner_expected(scanner, "a period's name, as in NAME : sym = $evt.sym");
    struct period *period = period_set_find(set, scanner->source, name, scanner->error);
    if (!period)
        return -1;
    if (period->captures_source)
        return scanner_fail(scanner, name, "%s has captures already; list them all in one option",
                            period->name);
    period->captures_source = scanner->source;

    if (!scanner_take(scanner, ":"))
        return scanner_expected(scanner, "\":\" after the name");
    if (scan_list(set, period, false, scanner) < 0 ||
        (scanner_take(scanner, ":") && scan_list(set, period, true, scanner) < 0))
        return -1;
    return *scanner_rest(scanner) ? scanner_expected(scanner, "a comma between captures") : 0;
}

int period_set_add_captures(struct period_set *set, const char *captures, struct error *error)
{
    struct scanner scanner = {.source = arena_string(&set->arena, captures), .error = error};
    if (!scanner.source)
        return error_no_memory(error);
    return scan_captures(set, &scanner) < 0 ? error_prefix(error, "--period-captures: ") : 0;
}
