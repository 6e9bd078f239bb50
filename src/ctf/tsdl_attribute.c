/* The `name = value;` lists that TSDL uses for its blocks and for its basic types. */
#include <stdio.h>
#include <strings.h>

#include "ctf/tsdl_parser.h"

int tsdl_number(struct tsdl_parser *parser, uint64_t *number, bool *is_negative)
{
    struct lexer *lexer = &parser->lexer;
    size_t open = 0;
    while (lexer_take(lexer, "("))
        open++;
    *is_negative = lexer_take(lexer, "-");
    if (!*is_negative)
        lexer_take(lexer, "+");
    if (lexer->token.kind != TOKEN_NUMBER)
        return lexer_expected(lexer, "a number");
    *number = *is_negative ? -lexer->token.number : lexer->token.number;
    if (*is_negative && (int64_t)*number > 0)
        return lexer_fail(lexer, lexer->token.offset, "this number needs more than 64 bits");
    *is_negative &= *number != 0;
    for (lexer_advance(lexer); open > 0; open--)
        if (lexer_expect(lexer, ")") < 0)
            return -1;
    return 0;
}

int tsdl_dotted_name(struct tsdl_parser *parser, char *name)
{
    struct lexer *lexer = &parser->lexer;
    size_t length = 0;
    do {
        const struct token *token = &lexer->token;
        if (token->kind != TOKEN_NAME)
            return lexer_expected(lexer, "a name");
        if (length + token->length + 1 > TSDL_NAME_SIZE)
            return lexer_fail(lexer, token->offset,
                              "this name is longer than the limit of %d bytes", TSDL_NAME_SIZE - 1);
        memcpy(name + length, lexer->source + token->offset, token->length);
        length += token->length;
        name[length++] = '.';
        lexer_advance(lexer);
    } while (lexer_take(lexer, ".") || lexer_take(lexer, "->"));
    name[length - 1] = '\0';
    return 0;
}

static int parse_value(struct tsdl_parser *parser, struct attribute *attribute, char *words)
{
    struct lexer *lexer = &parser->lexer;
    if (lexer->token.kind == TOKEN_STRING) {
        attribute->kind = ATTRIBUTE_STRING;
        attribute->string = lexer->token.string;
        lexer_advance(lexer);
        return 0;
    }
    if (lexer->token.kind == TOKEN_NAME) {
        attribute->kind = ATTRIBUTE_WORDS;
        attribute->string = words;
        return tsdl_dotted_name(parser, words);
    }
    attribute->kind = ATTRIBUTE_NUMBER;
    return tsdl_number(parser, &attribute->number, &attribute->is_negative);
}

static int parse_attribute(struct tsdl_parser *parser, attribute_handler *handle, void *target)
{
    struct lexer *lexer = &parser->lexer;
    struct attribute attribute = {.string = ""};
    char words[TSDL_NAME_SIZE];
    if (tsdl_dotted_name(parser, attribute.name) < 0)
        return -1;
    bool is_type = lexer_take(lexer, ":=");
    if (!is_type && lexer_expect(lexer, "=") < 0)
        return -1;
    attribute.offset = lexer->token.offset;
    attribute.kind = ATTRIBUTE_TYPE;
    int result =
        is_type ? tsdl_type(parser, &attribute.type) : parse_value(parser, &attribute, words);
    if (result < 0 || lexer_expect(lexer, ";") < 0)
        return -1;
    return handle(parser, &attribute, target);
}

int tsdl_attributes(struct tsdl_parser *parser, attribute_handler *handle, void *target)
{
    struct lexer *lexer = &parser->lexer;
    size_t outer_aliases = parser->aliases.count;
    if (lexer_expect(lexer, "{") < 0)
        return -1;
    while (!lexer_take(lexer, "}")) {
        if (lexer->token.kind != TOKEN_NAME)
            return lexer_expected(lexer, "an attribute or \"}\"");
        if ((tsdl_at_declaration(parser) ? tsdl_declaration(parser)
                                         : parse_attribute(parser, handle, target)) < 0)
            return -1;
    }
    tsdl_drop_aliases(parser, outer_aliases);
    return 0;
}

int attribute_unsigned(struct tsdl_parser *parser, const struct attribute *attribute,
                       uint64_t *number)
{
    if (attribute->kind != ATTRIBUTE_NUMBER || attribute->is_negative)
        return lexer_fail(&parser->lexer, attribute->offset, "%s must be a number of 0 or more",
                          attribute->name);
    *number = attribute->number;
    return 0;
}

int attribute_bool(struct tsdl_parser *parser, const struct attribute *attribute, bool *truth)
{
    bool is_number = attribute->kind == ATTRIBUTE_NUMBER;
    *truth = is_number ? attribute->number != 0 : !strcasecmp(attribute->string, "true");
    if (!is_number && !*truth && strcasecmp(attribute->string, "false") != 0)
        return lexer_fail(&parser->lexer, attribute->offset, "%s must be true or false",
                          attribute->name);
    return 0;
}

int attribute_byte_order(struct tsdl_parser *parser, const struct attribute *attribute,
                         bool *big_endian, bool *is_native)
{
    const char *order = attribute->string;
    *big_endian = !strcmp(order, "be") || !strcmp(order, "network");
    *is_native = !strcmp(order, "native");
    if (!*big_endian && !*is_native && strcmp(order, "le") != 0)
        return lexer_fail(&parser->lexer, attribute->offset,
                          "byte_order must be le, be, network or native");
    return 0;
}
