/* An XML document as a tree of elements, which remembers the ones that were looked at. */
#pragma once

#include "base/arena.h"
#include "control/saved.h"

struct xml_element {
    const char *name;
    const char *text; /* without the space around it; "" if it has children */
    unsigned long line;
    struct xml_element *parent, *first, *last, *next;
    bool is_seen;
};

/* The tree lives in the arena. Attributes are dropped, and a DOCTYPE is refused. */
int xml_parse(struct xml_element **root, struct arena *arena, const struct saved_file *file,
              struct error *error);

/* The first child, or the next sibling, of that name, or NULL. It is marked. Both accept NULL. */
struct xml_element *xml_child(struct xml_element *parent, const char *name);
struct xml_element *xml_next(struct xml_element *element);

/* The child's text, or NULL. */
const char *xml_text(struct xml_element *parent, const char *name);

/* Marks an element with all that is in it. */
void xml_skip(struct xml_element *element);

#define XML_EACH(child, parent, name)                                     \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `child` */ \
    for (struct xml_element *child = xml_child(parent, name); child; child = xml_next(child))
