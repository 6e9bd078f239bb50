/* The names of fields, as they are written in expressions and definitions. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ctf/field.h"
#include "query/expression.h"

static const struct {
    const char *word;
    unsigned scopes;
} scope_words[] = {
    {"$payload", IN_PAYLOAD},           {"$ctx", IN_EVENT_CONTEXT},
    {"$stream_ctx", IN_STREAM_CONTEXT}, {"$header", IN_EVENT_HEADER},
    {"$pkt_ctx", IN_PACKET_CONTEXT},    {"$pkt_header", IN_PACKET_HEADER},
};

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
    *reference = (struct reference){.event = OF_THIS_EVENT, .span.begin = scanner->at};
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

/* Takes a word such as "$evt", but not the start of a longer one. */
static bool take_dollar_word(struct scanner *scanner, const char *word)
{
    struct scanner ahead = *scanner;
    if (!scanner_take(&ahead, "$") || !scanner_take_word(&ahead, word + 1))
        return false;
    *scanner = ahead;
    return true;
}

static int take_dot(struct scanner *scanner)
{
    return scanner_take(scanner, ".") ? 0 : scanner_expected(scanner, "\".\"");
}

/* Fails at what stands where one of `words` should, which ends with NULL. */
static int wrong_word(struct scanner *scanner, const char *expected, const char *const *words)
{
    struct scanner ahead = *scanner;
    struct span name;
    bool has_dollar = scanner_take(&ahead, "$");
    if (!scanner_take_name(&ahead, &name))
        return scanner_expected(scanner, expected);

    char found[64];
    snprintf(found, sizeof(found), "%s%.*s", has_dollar ? "$" : "", (int)(name.end - name.begin),
             scanner->source + name.begin);
    struct nearest nearest = {.wanted = found};
    for (; *words; words++)
        nearest_offer(&nearest, *words);
    scanner_rest(scanner);
    (void)scanner_fail(scanner, span_between(scanner->at, name.end),
                       "expected %s, but found \"%s\"", expected, found);
    if (!has_dollar && nearest.distance > 1)
        return error_append(scanner->error,
                            "\na field is written $evt.%s, and text goes in double quotes.", found);
    return error_append(scanner->error, "\ndid you mean \"%s\"?", nearest.best);
}

static int scan_event(struct reference *reference, struct scanner *scanner)
{
    bool of_parent = take_dollar_word(scanner, "$parent");
    if (of_parent && take_dot(scanner) < 0)
        return -1;
    bool of_begin = take_dollar_word(scanner, "$begin");
    if (of_parent && !of_begin)
        return wrong_word(scanner, "$begin, as in $parent.$begin.$evt",
                          (const char *const[]){"$begin", NULL});
    if (of_begin && take_dot(scanner) < 0)
        return -1;
    if (of_begin)
        reference->event = of_parent ? OF_PARENT_EVENT : OF_BEGIN_EVENT;

    if (take_dollar_word(scanner, "$evt"))
        return take_dot(scanner);
    if (of_begin)
        return wrong_word(scanner, "$evt", (const char *const[]){"$evt", NULL});
    return wrong_word(scanner, "$evt, $begin.$evt or $parent.$begin.$evt",
                      (const char *const[]){"$evt", "$begin", "$parent", NULL});
}

static int scan_scope(struct reference *reference, struct scanner *scanner)
{
    const char *words[COUNT_OF(scope_words) + 2] = {"$name"};
    for (size_t i = 0; i < COUNT_OF(scope_words); i++) {
        words[i + 1] = scope_words[i].word;
        if (take_dollar_word(scanner, scope_words[i].word)) {
            reference->scopes = scope_words[i].scopes;
            return take_dot(scanner);
        }
    }
    return wrong_word(scanner, "a field, $name, or a scope such as $payload", words);
}

int reference_scan_period(struct reference *reference, struct scanner *scanner)
{
    scanner_rest(scanner);
    *reference = (struct reference){REFERENCE_SCOPED, OF_THIS_EVENT, IN_ALL_SCOPES,
                                    .span.begin = scanner->at};
    if (scan_event(reference, scanner) < 0)
        return -1;
    if (take_dollar_word(scanner, "$name")) {
        reference->scope = REFERENCE_EVENT_NAME;
        reference->span.end = scanner->at;
        return 0;
    }
    if (*scanner_rest(scanner) == '$' && scan_scope(reference, scanner) < 0)
        return -1;

    struct span name;
    if (!scanner_take_name(scanner, &name))
        return scanner_expected(scanner, "the name of a field");
    if (!(reference->name = scanner_copy(scanner, name)) ||
        !(reference->stored_name = scanner_copy(scanner, name)))
        return -1;
    return scan_path(reference, scanner);
}

const char *reference_scope_word(unsigned scopes)
{
    size_t i = 0;
    while (i + 1 < COUNT_OF(scope_words) && !(scope_words[i].scopes & scopes))
        i++;
    return scope_words[i].word;
}

static bool same_name(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool reference_same_field(const struct reference *a, const struct reference *b)
{
    bool same = a->scope == b->scope && a->scopes == b->scopes &&
                same_name(a->stored_name, b->stored_name) && a->path.count == b->path.count;
    for (size_t i = 0; same && i < a->path.count; i++)
        same = same_name(a->path.items[i].member, b->path.items[i].member) &&
               a->path.items[i].index == b->path.items[i].index;
    return same;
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
    return error_append(error,
                        "\ntext goes in double quotes, an enumeration is its %s, and "
                        "a part is written a.b or a[0].",
                        reference->scope == REFERENCE_SCOPED ? "label" : "integer");
}
