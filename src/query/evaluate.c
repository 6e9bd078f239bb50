/* Runs an expression's program. */
#include "base/glob.h"
#include "query/expression.h"
#include "query/instruction.h"

static struct value match(const char *pattern, const struct value *subject)
{
    if (subject->kind != VALUE_STRING)
        return (struct value){.kind = VALUE_ABSENT};
    bool matches = glob_match_bytes(pattern, subject->string.bytes, subject->string.length);
    return (struct value){.kind = VALUE_UNSIGNED, .unsigned_integer = matches};
}

/* A test with no answer is false, or true if it is "!="; other operations pass the absence on. */
static void settle_absence(enum operation operation, struct value *result)
{
    if (operation == TRUTH || operation >= LESS)
        *result = (struct value){.kind = VALUE_UNSIGNED, .unsigned_integer = operation == UNEQUAL};
}

bool instructions_hold(const struct expression *expression, size_t begin, size_t end,
                       reference_fetcher *fetch, void *context)
{
    /* The compiler has checked the depth. The first place stands for the empty stack. */
    struct value stack[1 + EXPRESSION_STACK], *top = stack;
    *top = (struct value){.kind = VALUE_UNSIGNED};

    for (size_t next = begin; next < end;) {
        const struct instruction *instruction = &expression->program.items[next++];
        enum operation operation = instruction->operation;
        if (operation == PUSH_CONSTANT) {
            *++top = instruction->constant;
        } else if (operation == PUSH_REFERENCE) {
            *++top = fetch(context, instruction->target);
        } else if (operation == MATCH) {
            *top = match(instruction->text, top);
        } else if (operation >= TRUTH && operation < MATCH) {
            *top = operate_on_one(operation, top);
        } else if (top == stack) {
            return false;
        } else if (operation >= MULTIPLY) {
            top--;
            *top = operate_on_two(operation, top, top + 1);
        } else if (top->unsigned_integer == (operation == OR_ELSE)) {
            next = instruction->target;
        } else {
            top--;
        }
        if (top->kind == VALUE_ABSENT) {
            if (expression->dialect == DIALECT_FILTER)
                return false;
            settle_absence(operation, top);
        }
    }
    return top->unsigned_integer;
}

bool expression_holds(const struct expression *expression, reference_fetcher *fetch, void *context)
{
    return instructions_hold(expression, 0, expression->program.count, fetch, context);
}
