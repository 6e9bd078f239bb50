/* The names of fields, as they are written in expressions and definitions. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "query/expression.h"

/* A dash is a minus, except in a name that has had a colon: perf:thread:page-fault. */
static void take_rest_of_context(struct scanner *scanner, struct span *name)
{
    for (const char *joints = ":";; joints = ":-") {
        char joint = scanner->source[name->end];
        struct scanner ahead = {.source = scanner->source, .at = name->end + 1};
        struct span part;
        if (!joint || !strchr(joints, joint) || !scanner_take_name(&ahead, &part) ||
            part.begin != name->end + 1)
            return;
        scanner->at = name->end = part.end;
    }
}

static int scan_step(struct reference_step *step, bool is_member, struct scanner *scanner)
{
    if (is_member) {
        struct span name;
        if (!scanner_take_name(scanner, &name))
            return scanner_expected(scanner, "the name of a member");
        return (step->member = scanner_copy(scanner, name)) ? 0 : -1;
    }
    const char *digits = scanner_rest(scanner);
    if (*digits < '0' || *digits > '9')
        return scanner_expected(scanner, "an index, which is a whole number of 0 or more");
    char *end;
    step->index = strtoull(digits, &end, 0);
    scanner->at += (size_t)(end - digits);
    return scanner_take(scanner, "]") ? 0 : scanner_expected(scanner, "\"]\" after the index");
}

static int scan_path(struct reference *reference, struct scanner *scanner)
{
    for (;;) {
        reference->span.end = scanner->at;
        bool is_member = scanner_take(scanner, ".");
        if (!is_member && !scanner_take(scanner, "["))
            return 0;
        if (!array_push(&reference->path, (struct reference_step){0}))
            return error_no_memory(scanner->error);
        if (scan_step(&reference->path.items[reference->path.count - 1], is_member, scanner) < 0)
            return -1;
    }
}

int reference_scan(struct reference *reference, struct scanner *scanner)
{
    scanner_rest(scanner);
    *reference = (struct reference){.span.begin = scanner->at};
    bool of_application = false;
    if (scanner_take(scanner, "$")) {
        reference->scope = REFERENCE_CONTEXT;
        of_application = scanner_take_word(scanner, "app");
        if ((!of_application && !scanner_take_word(scanner, "ctx")) || !scanner_take(scanner, "."))
            return scanner_expected(scanner, "a context, written $ctx.NAME");
    }

    struct span name;
    if (!scanner_take_name(scanner, &name))
        return scanner_expected(scanner, "the name of a field");
    if (reference->scope == REFERENCE_CONTEXT)
        take_rest_of_context(scanner, &name);
    if (!(reference->name = scanner_copy(scanner, name)))
        return -1;

    char *stored;
    if (asprintf(&stored, "%s%s", of_application ? "_app_" : "", reference->name) < 0)
        return error_no_memory(scanner->error);
    reference->stored_name = stored;
    while ((stored = strpbrk(stored, ":-")))
        *stored = '_';
    return scan_path(reference, scanner);
}

void reference_free(struct reference *reference)
{
    for (size_t i = 0; i < reference->path.count; i++)
        free(reference->path.items[i].member);
    free(reference->path.items);
    free(reference->name);
    free(reference->stored_name);
}

int reference_unknown(const struct reference *reference, const char *source, const char *owner,
                      const struct suggestion *known, struct error *error)
{
    bool context = reference->scope == REFERENCE_CONTEXT;
    struct span span = reference->span;
    (void)error_at(error, source, span, "%s has %s %s \"%.*s\"", owner ? owner : "no event",
                   owner ? "no" : "a", context ? "context" : "field", (int)(span.end - span.begin),
                   source + span.begin);
    if (context)
        error_add_suggestion(error, known, "The contexts are");
    else
        error_add_suggestion(error, known, owner ? "Its fields are" : "The fields are");
    return -1;
}

int reference_misused(const struct reference *reference, const char *source, struct error *error)
{
    static const char *const wanted[] = {
        [USED_AS_EITHER] = "a number or a string",
        [USED_AS_NUMBER] = "a number",
        [USED_AS_STRING] = "a string",
    };
    struct span span = reference->span;
    (void)error_at(error, source, span, "\"%.*s\" is used as %s, and is not one",
                   (int)(span.end - span.begin), source + span.begin, wanted[reference->use]);
    return error_append(error, "\ntext goes in double quotes, an enumeration is its integer, and "
                               "a part is written a.b or a[0].");
}
