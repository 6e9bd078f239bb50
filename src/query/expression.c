/* Compiles an expression in one pass, by precedence climbing, and checks what types it can. */
#include "query/expression.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "query/instruction.h"

enum {
    DEEPEST_NESTING = 100,
    TEST_PRECEDENCE = 3 /* that of == */
};

struct compiler {
    struct scanner *scanner;
    struct expression *expression;
    unsigned nesting, stacked;
};

/* What is known of the value that the instructions so far leave on top. */
struct operand {
    enum {
        OPERAND_FIELD,
        OPERAND_STRING,
        OPERAND_REAL,
        OPERAND_NUMBER,
        OPERAND_BITS,
        OPERAND_TRUTH
    } type;
    size_t index; /* of a field's reference, or a string's instruction */
    struct span span;
};

struct binary_operator {
    const char *symbol;
    enum operation operation;
    int precedence;
};

/* As in LTTng, and not C, the bitwise ones bind tighter than comparisons. Longer symbols first. */
static const struct binary_operator binary_operators[] = {
    {"||", OR_ELSE, 1},       {"&&", AND_THEN, 2},
    {"==", EQUAL, 3},         {"!=", UNEQUAL, 3},
    {"<=", LESS_OR_EQUAL, 4}, {">=", GREATER_OR_EQUAL, 4},
    {"<<", SHIFT_LEFT, 8},    {">>", SHIFT_RIGHT, 8},
    {"<", LESS, 4},           {">", GREATER, 4},
    {"|", BIT_OR, 5},         {"^", BIT_XOR, 6},
    {"&", BIT_AND, 7},        {"+", ADD, 9},
    {"-", SUBTRACT, 9},       {"*", MULTIPLY, 10},
    {"/", DIVIDE, 10},        {"%", REMAINDER, 10},
};

static const struct binary_operator shell_match = {"=*", SHELL_MATCH, TEST_PRECEDENCE};

static int compile_binary(struct compiler *compiler, int least_precedence, struct operand *left);

static bool is_for_periods(const struct compiler *compiler)
{
    return compiler->expression->dialect == DIALECT_PERIOD;
}

static int too_deep(struct scanner *scanner)
{
    return scanner_fail(scanner, span_between(scanner->at, scanner->at),
                        "the expression is nested too deeply; write it with fewer levels");
}

/* Takes over the instruction's text. */
static int emit(struct compiler *compiler, struct instruction instruction)
{
    if (!array_push(&compiler->expression->program, instruction)) {
        free(instruction.text);
        return error_no_memory(compiler->scanner->error);
    }
    if (instruction.operation <= PUSH_REFERENCE)
        compiler->stacked++;
    else if (instruction.operation < TRUTH || instruction.operation > MATCH)
        compiler->stacked--;
    return compiler->stacked > EXPRESSION_STACK ? too_deep(compiler->scanner) : 0;
}

static int emit_operation(struct compiler *compiler, enum operation operation)
{
    return emit(compiler, (struct instruction){.operation = operation});
}

static void note_use(struct compiler *compiler, const struct operand *operand,
                     enum reference_use use)
{
    if (operand->type == OPERAND_FIELD)
        compiler->expression->references.items[operand->index].use = use;
}

static bool works_on_bits(enum operation operation)
{
    return operation == INVERT || (operation >= SHIFT_LEFT && operation <= BIT_OR);
}

static int need_number(struct compiler *compiler, const struct operand *operand,
                       enum operation operation)
{
    note_use(compiler, operand, USED_AS_NUMBER);
    if (operand->type == OPERAND_STRING)
        return scanner_fail(compiler->scanner, operand->span,
                            "a string can only be compared with another, as in name == \"text\"");
    if (operand->type == OPERAND_REAL && works_on_bits(operation))
        return scanner_fail(compiler->scanner, operand->span, "bitwise operators need integers");
    return 0;
}

static int need_truth(struct compiler *compiler, struct operand *operand)
{
    if (operand->type == OPERAND_TRUTH)
        return 0;
    if (need_number(compiler, operand, TRUTH) < 0)
        return -1;
    operand->type = OPERAND_TRUTH;
    return emit_operation(compiler, TRUTH);
}

static int compile_number(struct compiler *compiler, struct operand *operand)
{
    struct scanner *scanner = compiler->scanner;
    const char *digits = scanner_rest(scanner);
    char *end, *real_end;
    double real = strtod(digits, &real_end);
    /* lttng-analyses has no octal numbers, and none that are too large. */
    int base = is_for_periods(compiler) && strncasecmp(digits, "0x", 2) != 0 ? 10 : 0;
    errno = 0;
    struct value number = {VALUE_UNSIGNED, .unsigned_integer = strtoull(digits, &end, base)};

    operand->type = OPERAND_NUMBER;
    if ((base && errno == ERANGE) ||
        (end < real_end && strcspn(end, ".eEpP") < (size_t)(real_end - end))) {
        number = (struct value){.kind = VALUE_REAL, .real = real};
        operand->type = OPERAND_REAL;
        end = real_end + (*real_end == 'f' || *real_end == 'F');
    } else {
        end += strspn(end, "uUlL");
    }
    size_t junk = strspn(end, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789.");
    struct span span = {scanner->at, scanner->at + (size_t)(end - digits) + junk};
    if (junk)
        return scanner_fail(scanner, span, "this is not a number; write 42, 0x2a%s or 4.2e1",
                            is_for_periods(compiler) ? "" : ", 052");
    if (number.kind == VALUE_UNSIGNED && errno == ERANGE)
        return scanner_fail(scanner, span, "this needs more than 64 bits; end it with .0");
    scanner->at = span.end;
    return emit(compiler, (struct instruction){.operation = PUSH_CONSTANT, .constant = number});
}

static char escaped_character(const struct compiler *compiler, char letter)
{
    static const char letters[] = "fnrt", meanings[] = "\f\n\r\t";
    const char *found = strchr(letters + !is_for_periods(compiler), letter);
    return found ? meanings[found - letters] : letter;
}

/*
 * Only the operator that comes later shows whether a literal is a pattern, so both readings are
 * kept in its text: first the pattern, then the plain string.
 */
static int compile_string(struct compiler *compiler, struct operand *operand)
{
    struct span inside;
    if (scanner_take_string(compiler->scanner, &inside) < 0)
        return -1;
    size_t room = inside.end - inside.begin + 1, length = 0;
    char *text = calloc(2, room), *pattern = text;
    if (!text)
        return error_no_memory(compiler->scanner->error);

    for (size_t at = inside.begin; at < inside.end; at++) {
        char character = compiler->scanner->source[at];
        if (character == '\\') {
            *pattern++ = character;
            character = escaped_character(compiler, compiler->scanner->source[++at]);
        }
        text[room + length++] = *pattern++ = character;
    }
    operand->type = OPERAND_STRING;
    operand->index = compiler->expression->program.count;
    struct value string = {.kind = VALUE_STRING, .string = {text + room, length}};
    return emit(compiler, (struct instruction){PUSH_CONSTANT, .constant = string, .text = text,
                                               .span = inside});
}

static int compile_field(struct compiler *compiler, struct operand *operand)
{
    struct expression *expression = compiler->expression;
    operand->type = OPERAND_FIELD;
    operand->index = expression->references.count;
    if (!array_push(&expression->references, (struct reference){0}))
        return error_no_memory(compiler->scanner->error);
    struct reference *reference = &expression->references.items[operand->index];
    if ((is_for_periods(compiler) ? reference_scan_period(reference, compiler->scanner)
                                  : reference_scan(reference, compiler->scanner)) < 0)
        return -1;
    compiler->scanner->at = reference->span.end;
    return emit(compiler, (struct instruction){PUSH_REFERENCE, .target = operand->index});
}

static int compile_primary(struct compiler *compiler, struct operand *operand)
{
    struct scanner *scanner = compiler->scanner, ahead = *scanner;
    const char *rest = scanner_rest(scanner), *digit = rest + (*rest == '.');
    struct span name;

    if (*digit >= '0' && *digit <= '9')
        return compile_number(compiler, operand);
    if (scanner_at_string(scanner))
        return compile_string(compiler, operand);
    if (*rest == '$' || scanner_take_name(&ahead, &name))
        return compile_field(compiler, operand);
    if (*rest == '.' && is_for_periods(compiler))
        return scanner_fail(scanner, span_between(scanner->at, scanner->at + 1),
                            "$evt is missing here. A shell takes it away between double quotes, "
                            "so put the definition in single ones");
    if (!scanner_take(scanner, "("))
        return scanner_expected(scanner, "a field, a number or a string");
    if (compile_binary(compiler, 0, operand) < 0)
        return -1;
    return scanner_take(scanner, ")") ? 0 : scanner_expected(scanner, "an operator or \")\"");
}

static int compile_unary(struct compiler *compiler, struct operand *operand)
{
    static const char symbols[] = "!+-~";
    static const enum operation operations[] = {NOT, PLUS, NEGATE, INVERT};
    struct scanner *scanner = compiler->scanner;
    char first = *scanner_rest(scanner);
    const char *symbol = first ? strchr(symbols, first) : NULL;
    size_t begin = scanner->at;

    if (++compiler->nesting > DEEPEST_NESTING)
        return too_deep(scanner);
    if (first == '!' && is_for_periods(compiler)) {
        scanner->at++;
        if (compile_binary(compiler, TEST_PRECEDENCE, operand) < 0 ||
            need_truth(compiler, operand) < 0 || emit_operation(compiler, NOT) < 0)
            return -1;
    } else if (symbol) {
        enum operation operation = operations[symbol - symbols];
        scanner->at++;
        if (compile_unary(compiler, operand) < 0 || need_number(compiler, operand, operation) < 0 ||
            emit_operation(compiler, operation) < 0)
            return -1;
        if (operation == NOT || operation == INVERT)
            operand->type = operation == NOT ? OPERAND_TRUTH : OPERAND_BITS;
        else if (operand->type != OPERAND_REAL)
            operand->type = OPERAND_NUMBER;
    } else if (compile_primary(compiler, operand) < 0) {
        return -1;
    }
    compiler->nesting--;
    operand->span = span_between(begin, scanner->at);
    return 0;
}

static bool is_pattern(const struct compiler *compiler, const struct operand *operand)
{
    return operand->type == OPERAND_STRING && !is_for_periods(compiler) &&
           strchr(compiler->expression->program.items[operand->index].text, '*');
}

/* Both sides are one instruction each. The literal's turns into a MATCH, after the other. */
static void turn_into_match(struct compiler *compiler, const struct operand *literal)
{
    struct instruction *program = compiler->expression->program.items;
    size_t last = compiler->expression->program.count - 1;
    char *pattern = program[literal->index].text;
    program[literal->index] = program[last];
    program[last] = (struct instruction){.operation = MATCH, .text = pattern};
    compiler->stacked--;
}

static int compile_comparison(struct compiler *compiler, enum operation operation,
                              const struct operand *left, const struct operand *right)
{
    bool strings = left->type == OPERAND_STRING || right->type == OPERAND_STRING;
    bool numbers = left->type > OPERAND_STRING || right->type > OPERAND_STRING;
    if (numbers && operation == SHELL_MATCH)
        return scanner_fail(compiler->scanner, (left->type > OPERAND_STRING ? left : right)->span,
                            "=* compares a string with a pattern, as in $evt.sym =* \"A*\"");
    if (numbers &&
        (need_number(compiler, left, operation) < 0 || need_number(compiler, right, operation) < 0))
        return -1;
    if (strings) {
        note_use(compiler, left, USED_AS_STRING);
        note_use(compiler, right, USED_AS_STRING);
    }
    if (operation != EQUAL && operation != UNEQUAL)
        return emit_operation(compiler, operation);

    if (is_pattern(compiler, right) || is_pattern(compiler, left))
        turn_into_match(compiler, is_pattern(compiler, right) ? right : left);
    else if (left->type != OPERAND_BITS && right->type != OPERAND_BITS)
        return emit_operation(compiler, operation);
    else if (emit_operation(compiler, SAME_BITS) < 0) /* ~0 is both -1 and 0xffffffffffffffff */
        return -1;
    return operation == UNEQUAL ? emit_operation(compiler, NOT) : 0;
}

static int compile_logical(struct compiler *compiler, const struct binary_operator *binary,
                           struct operand *left)
{
    struct operand right;
    if (need_truth(compiler, left) < 0 || emit_operation(compiler, binary->operation) < 0)
        return -1;
    size_t jump = compiler->expression->program.count - 1;
    if (compile_binary(compiler, binary->precedence + 1, &right) < 0 ||
        need_truth(compiler, &right) < 0)
        return -1;
    compiler->expression->program.items[jump].target = compiler->expression->program.count;
    return 0;
}

/* Compiles the operator's right side and the operator, and leaves the result in `left`. */
static int compile_operator(struct compiler *compiler, const struct binary_operator *binary,
                            struct operand *left)
{
    enum operation operation = binary->operation;
    if (operation == AND_THEN || operation == OR_ELSE)
        return compile_logical(compiler, binary, left);

    struct operand right;
    if (compile_binary(compiler, binary->precedence + 1, &right) < 0)
        return -1;
    if (operation >= LESS) {
        int result = compile_comparison(compiler, operation, left, &right);
        left->type = OPERAND_TRUTH;
        return result;
    }
    if (need_number(compiler, left, operation) < 0 || need_number(compiler, &right, operation) < 0)
        return -1;
    left->type = works_on_bits(operation) ? OPERAND_BITS : OPERAND_NUMBER;
    return emit_operation(compiler, operation);
}

static const struct binary_operator *take_operator(struct compiler *compiler, int least_precedence)
{
    struct scanner *scanner = compiler->scanner;
    if (is_for_periods(compiler) && shell_match.precedence >= least_precedence &&
        scanner_take(scanner, shell_match.symbol))
        return &shell_match;
    const char *rest = scanner_rest(scanner);
    if (strncmp(rest, "->", 2) == 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(binary_operators); i++) {
        const struct binary_operator *binary = &binary_operators[i];
        if (strncmp(rest, binary->symbol, strlen(binary->symbol)) == 0)
            return binary->precedence >= least_precedence && scanner_take(scanner, binary->symbol)
                       ? binary
                       : NULL;
    }
    return NULL;
}

static int compile_binary(struct compiler *compiler, int least_precedence, struct operand *left)
{
    struct scanner *scanner = compiler->scanner;
    if (compile_unary(compiler, left) < 0)
        return -1;
    for (const struct binary_operator *binary;
         (binary = take_operator(compiler, least_precedence));) {
        if (compile_operator(compiler, binary, left) < 0)
            return -1;
        left->span.end = scanner->at;
    }
    if (least_precedence == 0 && *scanner_rest(scanner) == '=')
        return scanner_fail(scanner, span_between(scanner->at, scanner->at + 1),
                            "\"=\" is not an operator; to compare, write ==");
    return 0;
}

int expression_scan_dialect(struct expression **out, enum dialect dialect, struct scanner *scanner)
{
    struct expression *expression = calloc(1, sizeof(*expression));
    if (!expression || !(expression->source = strdup(scanner->source))) {
        free(expression);
        return error_no_memory(scanner->error);
    }
    expression->dialect = dialect;
    struct compiler compiler = {.scanner = scanner, .expression = expression};
    struct operand result;
    if (compile_binary(&compiler, 0, &result) < 0 || need_truth(&compiler, &result) < 0) {
        expression_free(expression);
        return -1;
    }
    *out = expression;
    return 0;
}

int expression_scan(struct expression **out, struct scanner *scanner)
{
    return expression_scan_dialect(out, DIALECT_FILTER, scanner);
}

int expression_parse(struct expression **out, const char *source, struct error *error)
{
    struct scanner scanner = {.source = source, .error = error};
    struct expression *expression;
    if (expression_scan(&expression, &scanner) < 0)
        return -1;
    if (*scanner_rest(&scanner)) {
        expression_free(expression);
        return scanner_expected(&scanner, "an operator");
    }
    *out = expression;
    return 0;
}

void expression_free(struct expression *expression)
{
    if (!expression)
        return;
    for (size_t i = 0; i < expression->references.count; i++)
        reference_free(&expression->references.items[i]);
    for (size_t i = 0; i < expression->program.count; i++)
        free(expression->program.items[i].text);
    free(expression->references.items);
    free(expression->program.items);
    free(expression->source);
    free(expression);
}
