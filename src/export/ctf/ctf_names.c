#include "export/ctf/ctf_names.h"

#include <ctype.h>
#include <stdio.h>

#include "ctf/tsdl_write.h"

static const char *join(struct schema *schema, const char *first, const char *second)
{
    size_t size = strlen(first) + strlen(second) + 1;
    char *joined = arena_allocate(&schema->arena, size);
    if (joined)
        snprintf(joined, size, "%s%s", first, second);
    return joined;
}

static const char *identifier(struct schema *schema, const char *wanted)
{
    char *name = arena_string(&schema->arena, *wanted ? wanted : "unnamed");
    for (char *at = name; at && *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = '_';
    return name;
}

const char *ctf_plain_name(struct schema *schema, const char *wanted)
{
    const char *name = identifier(schema, wanted);
    return !name || tsdl_is_plain_name(name) ? name : join(schema, "_", name);
}

const char *ctf_numbered_name(struct schema *schema, const char *name, size_t number)
{
    char suffix[24];
    snprintf(suffix, sizeof(suffix), "_%zu", number);
    return join(schema, name, suffix);
}

bool ctf_has_member(const struct field_type *parent, const char *name)
{
    for (size_t i = 0; i < parent->members.count; i++)
        if (strcmp(parent->members.items[i].name, name) == 0)
            return true;
    return false;
}

static bool is_free(const struct schema *schema, enum scope scope, const struct field_type *parent,
                    const char *name)
{
    static const struct field_type integer = {.kind = TYPE_INTEGER};
    if (ctf_has_member(parent, name))
        return false;
    if (schema->version >= 2)
        return true;
    return !schema_roles(schema, scope, &(struct type_member){name, name, &integer}) &&
           tsdl_can_follow(parent, name);
}

const char *ctf_field_name(struct schema *schema, enum scope scope, const struct field_type *parent,
                           const char *wanted, const struct field_type *old_type,
                           const struct node *old_parent)
{
    const char *stem =
        schema->version < 2 ? identifier(schema, wanted) : arena_string(&schema->arena, wanted);
    const char *name = stem;
    for (size_t number = 2; name; name = ctf_numbered_name(schema, stem, number++)) {
        bool is_own = old_type && strcmp(name, wanted) == 0;
        if (is_free(schema, scope, parent, name) && (is_own || !node_member(old_parent, name)))
            break;
    }
    return name;
}
