/* The names of TSDL's types, and their scopes. */
#include <stdio.h>

#include "ctf/tsdl_parser.h"

static size_t bucket_of(const char *name)
{
    size_t hash = 0;
    for (; *name; name++)
        hash = hash * 31 + (unsigned char)*name;
    return hash % TSDL_BUCKETS;
}

int tsdl_add_alias(struct tsdl_parser *parser, const char *name, const struct field_type *type)
{
    if (parser->aliases.count == TSDL_MAX_ALIASES)
        return lexer_fail(&parser->lexer, parser->lexer.token.offset,
                          "more than the limit of %d types have names", TSDL_MAX_ALIASES);
    struct alias alias = {arena_string(&parser->schema->arena, name), type, bucket_of(name)};
    alias.older = parser->buckets[alias.bucket];
    if (!alias.name || !array_push(&parser->aliases, alias))
        return error_no_memory(parser->error);
    parser->buckets[alias.bucket] = parser->aliases.count;
    return 0;
}

static const struct field_type *find_alias(const struct tsdl_parser *parser, const char *name)
{
    for (size_t i = parser->buckets[bucket_of(name)]; i; i = parser->aliases.items[i - 1].older)
        if (strcmp(parser->aliases.items[i - 1].name, name) == 0)
            return parser->aliases.items[i - 1].type;
    return NULL;
}

int tsdl_need_alias(struct tsdl_parser *parser, const char *name, size_t offset,
                    const struct field_type **type)
{
    *type = find_alias(parser, name);
    return *type ? 0 : lexer_fail(&parser->lexer, offset, "the type \"%s\" is not declared", name);
}

void tsdl_drop_aliases(struct tsdl_parser *parser, size_t keep)
{
    while (parser->aliases.count > keep) {
        const struct alias *alias = &parser->aliases.items[--parser->aliases.count];
        parser->buckets[alias->bucket] = alias->older;
    }
}

int tsdl_take_word(struct lexer *lexer, char *name)
{
    size_t length = strlen(name);
    if (length + lexer->token.length + 2 > TSDL_NAME_SIZE)
        return lexer_fail(lexer, lexer->token.offset, "this type's name is too long");
    snprintf(name + length, TSDL_NAME_SIZE - length, "%s%.*s", length ? " " : "",
             (int)lexer->token.length, lexer->source + lexer->token.offset);
    lexer_advance(lexer);
    return 0;
}

int tsdl_take_type_name(struct lexer *lexer, char *name, bool name_follows)
{
    name[0] = '\0';
    while (lexer->token.kind == TOKEN_NAME || lexer_at(lexer, "*")) {
        if (name_follows && name[0] && lexer->token.kind == TOKEN_NAME) {
            struct lexer ahead = *lexer;
            lexer_advance(&ahead);
            if (ahead.token.kind != TOKEN_NAME && !lexer_at(&ahead, "*"))
                break;
        }
        if (!lexer_take(lexer, "const") && tsdl_take_word(lexer, name) < 0)
            return -1;
    }
    return name[0] ? 0 : lexer_expected(lexer, "a type");
}
