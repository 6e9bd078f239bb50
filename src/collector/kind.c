#include "collector/kind.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/checksum.h"
#include "buffer/record.h"
#include "buffer/selection.h"
#include "collector/field_names.h"

/* Each of these returns NULL if the description ends first. */
static const char *take_bytes(struct piece *rest, uint64_t size)
{
    if (size > (size_t)(rest->end - rest->begin))
        return NULL;
    rest->begin += size;
    return rest->begin - size;
}

static const char *take_string(struct piece *rest)
{
    return take_bytes(rest, strnlen(rest->begin, (size_t)(rest->end - rest->begin)) + 1);
}

static bool is_valid_type(unsigned type)
{
    unsigned size = type & EOSIN_TYPE_SIZE, flags = type & ~(EOSIN_TYPE_SIZE | EOSIN_TYPE_CLASS);
    if (is_string_type(type))
        return flags == EOSIN_TYPE_SEQUENCE;
    if ((type & EOSIN_TYPE_CLASS) == EOSIN_TYPE_REAL)
        return (size == 4 || size == 8) && !(flags & ~EOSIN_TYPE_SEQUENCE);
    return ((type & EOSIN_TYPE_CLASS) == EOSIN_TYPE_SIGNED ||
            (type & EOSIN_TYPE_CLASS) == EOSIN_TYPE_UNSIGNED) &&
           (size == 1 || size == 2 || size == 4 || size == 8) &&
           !(flags & ~(EOSIN_TYPE_HEX | EOSIN_TYPE_SEQUENCE | EOSIN_TYPE_LABELLED));
}

/* babeltrace2 takes a field x for a repeat of an earlier _x, and refuses the whole trace. */
static bool clashes(const char *earlier, const char *later)
{
    return earlier && later &&
           (strcmp(earlier, later) == 0 || (earlier[0] == '_' && strcmp(earlier + 1, later) == 0));
}

/* Whether a name cannot stand at that place, among the names given so far. */
static bool is_taken(const struct kind *kind, size_t index, const char *name)
{
    for (size_t i = 0; i < kind->field_count; i++) {
        const struct kind_field *other = &kind->fields[i];
        if (i < index ? clashes(other->name, name) || clashes(other->count_name, name)
                      : clashes(name, other->name))
            return true;
    }
    return false;
}

static const char *unique_name(struct arena *arena, const struct kind *kind, size_t index,
                               char name[FIELD_NAME_SIZE])
{
    size_t length = strlen(name);
    for (int repeat = 2; is_taken(kind, index, name); repeat++)
        snprintf(name + length, FIELD_NAME_SIZE - length, "_%d", repeat);
    return arena_string(arena, name);
}

/* The program's own fields choose first, and the arrays' counts after them. */
static void name_fields(struct arena *arena, struct kind *kind, const char *texts)
{
    char name[FIELD_NAME_SIZE];
    struct piece list = {texts, texts + strlen(texts)};
    for (size_t i = 0; i < kind->field_count; i++) {
        field_name_of(name, piece_next(&list));
        if (!name[0])
            snprintf(name, sizeof(name), "arg%zu", i + 1);
        kind->fields[i].name = unique_name(arena, kind, i, name);
    }
    for (size_t i = 0; i < kind->field_count && !arena->failed; i++) {
        struct kind_field *field = &kind->fields[i];
        if (field->type & EOSIN_TYPE_SEQUENCE && !is_string_type(field->type)) {
            snprintf(name, sizeof(name), "_%s_length", field->name);
            field->count_name = unique_name(arena, kind, i, name);
        }
    }
}

static bool read_labels(struct arena *arena, struct kind_field *field, struct piece *rest)
{
    const char *count = take_bytes(rest, sizeof(uint32_t));
    const char *values =
        count ? take_bytes(rest, load_u32(count) * (uint64_t)sizeof(int64_t)) : NULL;
    const char *names = values ? take_string(rest) : NULL;
    if (!names)
        return false;

    struct piece list = {names, names + strlen(names)};
    for (size_t i = 0; i < load_u32(count); i++) {
        char name[FIELD_NAME_SIZE];
        field_name_of(name, piece_next(&list));
        if (!name[0])
            continue;
        struct kind_label label = {arena_string(arena, name), (int64_t)load_u64(values + i * 8)};
        if (!label.name || !arena_push(arena, &field->labels, label))
            return false;
    }
    return true;
}

static bool parse(struct arena *arena, struct kind *kind, struct piece rest)
{
    struct description head;
    memcpy(&head, take_bytes(&rest, sizeof(head)), sizeof(head));
    const char *types = take_bytes(&rest, head.field_count * sizeof(uint16_t));
    const char *stem = types ? take_string(&rest) : NULL;
    const char *texts = stem ? take_string(&rest) : NULL;
    if (!texts || !*stem || head.kind > EOSIN_KIND_NAME || head.field_count > EOSIN_FIELDS_MAX ||
        head.level > LEVEL_MAX)
        return false;

    char name[EVENT_NAME_MAX];
    event_name(name, stem, head.kind);
    *kind = (struct kind){
        .name = arena_string(arena, name),
        .stem = arena_string(arena, stem),
        .level = head.level,
        .field_count = head.field_count,
        .is_only_name = head.kind == EOSIN_KIND_NAME,
        .fields = arena_allocate(arena, (head.field_count + 1U) * sizeof(*kind->fields)),
    };
    if (arena->failed)
        return false;
    for (size_t i = 0; i < kind->field_count; i++) {
        struct kind_field *field = &kind->fields[i];
        field->type = load_u16(types + i * sizeof(uint16_t));
        if (!is_valid_type(field->type) ||
            (field->type & EOSIN_TYPE_LABELLED && !read_labels(arena, field, &rest)))
            return false;
        if (field->type & EOSIN_TYPE_SEQUENCE)
            kind->size = VARIABLE_SIZE;
        else if (kind->size != VARIABLE_SIZE)
            kind->size += field->type & EOSIN_TYPE_SIZE;
    }
    name_fields(arena, kind, texts);
    return !arena->failed;
}

static bool same_field(const struct kind_field *a, const struct kind_field *b)
{
    if (a->type != b->type || strcmp(a->name, b->name) != 0 || a->labels.count != b->labels.count)
        return false;
    for (size_t i = 0; i < a->labels.count; i++)
        if (a->labels.items[i].value != b->labels.items[i].value ||
            strcmp(a->labels.items[i].name, b->labels.items[i].name) != 0)
            return false;
    return true;
}

static bool same_kind(const struct kind *a, const struct kind *b)
{
    if (strcmp(a->name, b->name) != 0 || a->level != b->level ||
        a->is_only_name != b->is_only_name || a->field_count != b->field_count)
        return false;
    for (size_t i = 0; i < a->field_count; i++)
        if (!same_field(&a->fields[i], &b->fields[i]))
            return false;
    return true;
}

const struct kind *kinds_find_or_add(struct kinds *kinds, const char *description, size_t size)
{
    /* Parsed aside first, so that the table does not grow with the number of processes. */
    struct piece bytes = {description, description + size};
    struct arena scratch = {0};
    struct kind parsed, *kind = NULL;
    if (size < sizeof(struct description) || !parse(&scratch, &parsed, bytes))
        goto out;

    struct kind **bucket =
        &kinds->buckets[crc32c(0, parsed.name, strlen(parsed.name)) % COUNT_OF(kinds->buckets)];
    for (kind = *bucket; kind; kind = kind->older)
        if (same_kind(kind, &parsed))
            goto out;

    kind = arena_allocate(&kinds->arena, sizeof(*kind));
    if (!kind || !parse(&kinds->arena, kind, bytes) ||
        !arena_push(&kinds->arena, &kinds->all, kind)) {
        kind = NULL;
        goto out;
    }
    kind->index = (uint32_t)kinds->all.count - 1;
    kind->older = *bucket;
    *bucket = kind;
out:
    kinds->arena.failed |= scratch.failed;
    arena_free(&scratch);
    return kind;
}

void kinds_free(struct kinds *kinds)
{
    arena_free(&kinds->arena);
}

bool kind_split(const struct kind *kind, const char *fields, uint32_t available,
                struct field_offsets *offsets)
{
    uint64_t at = 0;
    for (size_t i = 0; i < kind->field_count; i++) {
        unsigned type = kind->fields[i].type;
        uint64_t size = type & EOSIN_TYPE_SIZE;
        offsets->of[i] = (uint32_t)at;
        if (type & EOSIN_TYPE_SEQUENCE) {
            if (at + sizeof(uint32_t) > available)
                return false;
            size = sizeof(uint32_t) + size * load_u32(fields + at);
        }
        at += size;
    }
    offsets->of[kind->field_count] = (uint32_t)at;
    return at <= available;
}
