#include "control/xml.h"

#include <expat.h>

#include "base/text.h"

enum {
    DEPTH_MAX = 32
};

struct builder {
    XML_Parser parser;
    struct arena *arena;
    struct xml_element top, *open;
    unsigned depth;
    struct text text;
    const char *refusal;
};

static void refuse(struct builder *builder, const char *why)
{
    builder->refusal = why;
    XML_StopParser(builder->parser, XML_FALSE);
}

static void begin_element(void *context, const char *name, const char **attributes)
{
    (void)attributes;
    struct builder *builder = context;
    struct xml_element *element = arena_allocate(builder->arena, sizeof(*element));
    if (!element || !(element->name = arena_string(builder->arena, name)))
        refuse(builder, "out of memory");
    else if (++builder->depth > DEPTH_MAX)
        refuse(builder, "the elements are nested too deeply");
    if (!element || builder->refusal)
        return;

    struct xml_element *parent = builder->open;
    element->line = XML_GetCurrentLineNumber(builder->parser);
    element->parent = parent;
    *(parent->last ? &parent->last->next : &parent->first) = element;
    parent->last = builder->open = element;
    builder->text.length = 0;
}

static void end_element(void *context, const char *name)
{
    (void)name;
    struct builder *builder = context;
    struct xml_element *element = builder->open;
    if (builder->refusal)
        return;
    const char *text = element->first ? "" : text_string(&builder->text);
    text += strspn(text, " \t\r\n");
    size_t length = strlen(text);
    while (length && strchr(" \t\r\n", text[length - 1]))
        length--;
    element->text = arena_string_bytes(builder->arena, text, length);
    if (!element->text || builder->text.failed)
        refuse(builder, "out of memory");
    builder->open = element->parent;
    builder->depth--;
}

static void take_text(void *context, const char *text, int length)
{
    text_add_bytes(&((struct builder *)context)->text, text, (size_t)length);
}

/* Entities could name other files, or grow without bound. */
static void begin_doctype(void *context, const char *name, const char *system, const char *public,
                          int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    refuse(context, "a saved session has no DOCTYPE; remove it");
}

int xml_parse(struct xml_element **root, struct arena *arena, const struct saved_file *file,
              struct error *error)
{
    struct builder builder = {XML_ParserCreate(NULL), arena, .open = &builder.top};
    if (!builder.parser)
        return error_no_memory(error);
    XML_SetUserData(builder.parser, &builder);
    XML_SetElementHandler(builder.parser, begin_element, end_element);
    XML_SetCharacterDataHandler(builder.parser, take_text);
    XML_SetStartDoctypeDeclHandler(builder.parser, begin_doctype);

    int result = 0;
    if (XML_Parse(builder.parser, file->bytes, (int)file->size, XML_TRUE) == XML_STATUS_OK &&
        builder.top.first) {
        *root = builder.top.first;
        (*root)->parent = NULL;
    } else {
        result = error_fail(error, "%s:%lu: %s%s", file->path,
                            (unsigned long)XML_GetCurrentLineNumber(builder.parser),
                            builder.refusal ? "" : "this is not XML: ",
                            builder.refusal ? builder.refusal
                                            : XML_ErrorString(XML_GetErrorCode(builder.parser)));
    }
    XML_ParserFree(builder.parser);
    text_free(&builder.text);
    return result;
}

static struct xml_element *find_from(struct xml_element *element, const char *name)
{
    while (element && strcmp(element->name, name) != 0)
        element = element->next;
    if (element)
        element->is_seen = true;
    return element;
}

struct xml_element *xml_child(struct xml_element *parent, const char *name)
{
    return parent ? find_from(parent->first, name) : NULL;
}

struct xml_element *xml_next(struct xml_element *element)
{
    return element ? find_from(element->next, element->name) : NULL;
}

const char *xml_text(struct xml_element *parent, const char *name)
{
    struct xml_element *child = xml_child(parent, name);
    return child ? child->text : NULL;
}

void xml_skip(struct xml_element *element)
{
    if (!element)
        return;
    element->is_seen = true;
    for (struct xml_element *child = element->first; child; child = child->next)
        xml_skip(child);
}
