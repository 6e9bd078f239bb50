#include "ctf/field.h"

#include <ctype.h>
#include <stdlib.h>

#include "ctf/packet.h"

enum access {
    ACCESS_NONE,
    ACCESS_NODE,
    ACCESS_FACT, /* `offset` is the thread_fact */
};

static enum value_kind kind_of(const struct field_type *type)
{
    switch (type->kind) {
    case TYPE_INTEGER:
    case TYPE_BOOL:
    case TYPE_BITS:
        return type->is_signed ? VALUE_SIGNED : VALUE_UNSIGNED;
    case TYPE_REAL:
        return VALUE_REAL;
    case TYPE_STRING:
    case TYPE_TEXT:
        return VALUE_STRING;
    default:
        return VALUE_ABSENT;
    }
}

static const struct node *through_optionals(const struct node *node)
{
    while (node && node->type->kind == TYPE_OPTIONAL)
        node = node->children;
    return node;
}

/* Takes `[3]` from the front of the path. */
static const struct node *take_subscript(struct field *field, const struct node *array,
                                         const char **path)
{
    char *end;
    if (array->type->kind != TYPE_ARRAY || !isdigit((unsigned char)(*path)[1]) ||
        field->subscript_count == FIELD_MAX_SUBSCRIPTS)
        return NULL;
    unsigned long long index = strtoull(*path + 1, &end, 10);
    if (*end != ']')
        return NULL;
    field->subscripts[field->subscript_count++] = index < UINT32_MAX ? (uint32_t)index : UINT32_MAX;
    *path = end + 1;
    return array->children;
}

static const struct node *follow_path(struct field *field, const struct node *root,
                                      const char *path)
{
    /* A name in CTF 2 may itself hold dots and brackets. */
    const struct node *node = node_member(root, path);
    if (node)
        return through_optionals(node);

    for (node = root; node; path++) {
        size_t length = strcspn(path, ".[");
        node = through_optionals(node_child(node, path, length));
        for (path += length; node && *path == '[';)
            node = through_optionals(take_subscript(field, node, &path));
        if (*path != '.')
            break;
    }
    return node && !*path ? node : NULL;
}

static bool has_fact(const struct event_class *class, int fact)
{
    return class->plan->implied_facts & 1U << fact;
}

static bool find_fact(struct field *field, const struct event_class *class, const char *name)
{
    static const struct field_type string = {.kind = TYPE_STRING, .alignment = 8, .unit = 1};
    static const struct field_type integer = {
        .kind = TYPE_INTEGER, .alignment = 8, .bits = 64, .base = 10};
    for (int fact = 0; fact < THREAD_FACT_COUNT; fact++) {
        if (strcmp(name, thread_fact_names[fact]) != 0 || !has_fact(class, fact))
            continue;
        const struct field_type *type = fact < THREAD_PROCNAME ? &integer : &string;
        *field =
            (struct field){type, kind_of(type), .access = ACCESS_FACT, .offset = (uint32_t)fact};
        return true;
    }
    return false;
}

bool field_find(struct field *field, const struct event_class *class, const char *path,
                unsigned scopes)
{
    for (int scope = SCOPE_COUNT - 1; scope >= 0; scope--) {
        *field = (struct field){0};
        if (!(scopes & 1U << scope))
            continue;
        const struct node *node = follow_path(field, class->plan->roots[scope], path);
        if (node) {
            bool plain = node->type->kind == TYPE_INTEGER && node->format.bits &&
                         node->region == REGION_EVENT_BODY && !node->is_conditional &&
                         !node->is_repeated;
            field->type = node->type;
            field->kind = kind_of(node->type);
            field->access = ACCESS_NODE;
            if (plain)
                field->format = node->format;
            field->mark = node->mark;
            field->offset = node->offset;
            field->node = node;
            return true;
        }
        if (scope == SCOPE_STREAM_CONTEXT && find_fact(field, class, path))
            return true;
    }
    *field = (struct field){0};
    return false;
}

/* Points the marks at the elements that lead to the node. False if the event has no such node. */
static bool reach(const struct view *view, const struct node *node, const uint32_t *subscripts_end)
{
    if (!node->is_conditional && !node->is_repeated)
        return true;
    const struct node *parent = node->parent;
    if (parent->type->kind == TYPE_ARRAY)
        return reach(view, parent, subscripts_end - 1) &&
               node_next_element(view, parent, &(struct element){.index = subscripts_end[-1]});
    return reach(view, parent, subscripts_end) &&
           (!node_is_choice(parent) || node_option(view, parent) == node);
}

void field_read_any(const struct field *field, const struct event *event, struct value *value)
{
    value->kind = VALUE_ABSENT;
    if (field->access == ACCESS_NODE) {
        struct view view = event_view(event, field->node->region);
        if (reach(&view, field->node, field->subscripts + field->subscript_count))
            node_value(&view, field->node, value);
    } else if (field->access == ACCESS_FACT) {
        event_fact(event, (enum thread_fact)field->offset, value);
    }
}

const char *field_label(const struct field *field, const struct value *value)
{
    if (!field->type || (value->kind != VALUE_SIGNED && value->kind != VALUE_UNSIGNED))
        return NULL;
    return type_label_of(field->type, value->unsigned_integer);
}

const char *field_name_at(const struct event_class *class, unsigned scopes, size_t index)
{
    for (int scope = SCOPE_COUNT - 1; scope >= 0; scope--) {
        const struct node *root = class->plan->roots[scope];
        if (!(scopes & 1U << scope))
            continue;
        /* A packet's sizes and counters can be found, but are not worth offering. */
        for (uint32_t i = 0; root && i < root->child_count; i++)
            if (!node_is_bookkeeping(&root->children[i]) && index-- == 0)
                return root->children[i].name;
        for (int fact = 0; scope == SCOPE_STREAM_CONTEXT && fact < THREAD_FACT_COUNT; fact++)
            if (has_fact(class, fact) && index-- == 0)
                return thread_fact_names[fact];
    }
    return NULL;
}
