#include "query/terms.h"

#include <string.h>

#include "query/instruction.h"

enum verdict {
    NEVER,
    ALWAYS,
    DEPENDS /* on the terms that were added; the other two add none */
};

struct splitter {
    const struct expression *expression;
    const struct instruction *program;
    struct value name;
    unsigned named_events;
    struct term_list *terms;
    bool failed;
};

static struct value fetch_name(void *context, size_t reference)
{
    (void)reference;
    return ((const struct splitter *)context)->name;
}

/* For instructions that cannot be taken further apart. */
static enum verdict add_term(struct splitter *splitter, size_t begin, size_t end, bool is_choice)
{
    const struct instruction *program = splitter->program;
    struct term term = {.is_choice = is_choice, .begin = begin, .end = end};
    bool is_known = true;
    for (size_t i = begin; i < end; i++) {
        if (program[i].operation != PUSH_REFERENCE)
            continue;
        const struct reference *read = &splitter->expression->references.items[program[i].target];
        term.events |= read->event;
        is_known &= read->scope == REFERENCE_EVENT_NAME && read->event & splitter->named_events;
    }
    if (is_known)
        return term_holds(splitter->expression, &term, fetch_name, splitter) ? ALWAYS : NEVER;

    term.is_equality = end - begin == 3 && program[begin].operation == PUSH_REFERENCE &&
                       program[begin + 1].operation == PUSH_REFERENCE &&
                       program[begin + 2].operation == EQUAL;
    if (term.is_equality) {
        term.left = program[begin].target;
        term.right = program[begin + 1].target;
    }
    splitter->failed |= !array_push(splitter->terms, term);
    return DEPENDS;
}

/* Returns the place of the outermost && or ||, which is the first to jump to the end; or `end`. */
static size_t find_junction(const struct instruction *program, size_t begin, size_t end)
{
    while (begin < end &&
           !((program[begin].operation == AND_THEN || program[begin].operation == OR_ELSE) &&
             program[begin].target == end))
        begin++;
    return begin;
}

static bool equates_events(const struct term_list *terms, size_t first)
{
    for (size_t i = first; i < terms->count; i++) {
        const struct term *term = &terms->items[i];
        if (term->is_choice || (term->is_equality && __builtin_popcount(term->events) > 1))
            return true;
    }
    return false;
}

static enum verdict split(struct splitter *splitter, size_t begin, size_t end)
{
    size_t junction = find_junction(splitter->program, begin, end), before = splitter->terms->count;
    enum verdict verdict = DEPENDS;
    if (junction < end) {
        enum verdict left = split(splitter, begin, junction);
        enum verdict right = split(splitter, junction + 1, end);
        enum verdict settling = splitter->program[junction].operation == AND_THEN ? NEVER : ALWAYS;
        if (left == settling || right == settling)
            verdict = settling;
        else if (left != DEPENDS || right != DEPENDS || settling == NEVER)
            return left == DEPENDS ? left : right;
    } else if (splitter->program[end - 1].operation == NOT) {
        verdict = split(splitter, begin, end - 1);
        if (verdict != DEPENDS)
            verdict = verdict == NEVER ? ALWAYS : NEVER;
    }
    bool is_choice = junction < end && equates_events(splitter->terms, before);
    splitter->terms->count = before;
    return verdict == DEPENDS ? add_term(splitter, begin, end, is_choice) : verdict;
}

static int add_terms(const struct expression *expression, size_t begin, size_t end,
                     const char *name, unsigned events, struct term_list *terms,
                     struct error *error)
{
    struct splitter splitter = {
        .expression = expression,
        .program = expression->program.items,
        .name = {VALUE_STRING, .string = {name, strlen(name)}},
        .named_events = events,
        .terms = terms,
    };
    enum verdict verdict = split(&splitter, begin, end);
    return splitter.failed ? error_no_memory(error) : verdict != NEVER;
}

int expression_terms(const struct expression *expression, const char *name, unsigned events,
                     struct term_list *terms, struct error *error)
{
    return add_terms(expression, 0, expression->program.count, name, events, terms, error);
}

int choice_terms(const struct expression *expression, const struct term *choice, bool right,
                 const char *name, unsigned events, struct term_list *terms, struct error *error)
{
    size_t junction = find_junction(expression->program.items, choice->begin, choice->end);
    return add_terms(expression, right ? junction + 1 : choice->begin,
                     right ? choice->end : junction, name, events, terms, error);
}

bool term_holds(const struct expression *expression, const struct term *term,
                reference_fetcher *fetch, void *context)
{
    return instructions_hold(expression, term->begin, term->end, fetch, context);
}

static const struct reference *pushed(const struct expression *expression,
                                      const struct instruction *instruction)
{
    return instruction->operation == PUSH_REFERENCE
               ? &expression->references.items[instruction->target]
               : NULL;
}

bool expression_next_likeness_test(const struct expression *expression, size_t *position,
                                   struct likeness_test *test)
{
    while (*position + 2 < expression->program.count) {
        const struct instruction *at = &expression->program.items[(*position)++];
        enum operation operation = at[2].operation;
        if (operation != EQUAL && operation != UNEQUAL && operation != SHELL_MATCH)
            continue;
        bool is_turned = operation != SHELL_MATCH && !pushed(expression, at);
        const struct instruction *other = &at[!is_turned];
        *test =
            (struct likeness_test){pushed(expression, &at[is_turned]), pushed(expression, other),
                                   other->constant, operation == SHELL_MATCH, other->span};
        if (test->subject && (test->other || other->text))
            return true;
    }
    return false;
}
