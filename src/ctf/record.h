/* Runs a layout's program over untrusted bytes, and reads the fields that it located. */
#pragma once

#include "ctf/event.h"
#include "ctf/plan.h"

enum record_fault {
    RECORD_WHOLE,
    RECORD_SHORT, /* it goes on past the bytes that there are */
    RECORD_NO_OPTION,
    RECORD_NO_SOURCE,
    RECORD_LONG_INTEGER,
    RECORD_TOO_MANY_ELEMENTS,
    RECORD_TOO_LARGE,
    RECORD_UNKNOWN_ID,
    RECORD_EMPTY,
};

/* A record together with what its lengths and selectors may refer to. */
struct view {
    struct record record;
    const struct packet *packet;
    enum region region;
};

/*
 * Sets the layout's marks, beginning at bit `start` and looking no further than `record.end`. If
 * the record is whole, `*end` is where it ends.
 */
enum record_fault view_locate(const struct view *view, const struct layout *layout, uint64_t start,
                              uint32_t *end);
const char *record_fault_text(enum record_fault fault);

/* Returns the view through which nodes of that region are read. The rest needs a whole record. */
struct view event_view(const struct event *event, enum region region);

/* False if a variant or optional around the node holds something else. */
bool node_is_present(const struct view *view, const struct node *node);

static inline uint32_t node_position(const struct view *view, const struct node *node)
{
    return view->record.marks[node->mark] + node->offset;
}

uint64_t node_unusual_bits(const struct view *view, const struct node *node);

/* Of an integer, boolean, bit array or real. */
static inline uint64_t node_bits(const struct view *view, const struct node *node)
{
    if (!node->format.bits)
        return node_unusual_bits(view, node);
    return read_bits(view->record.bytes, node_position(view, node), node->format);
}

/* Returns how many bits the integer has room for. */
unsigned node_width(const struct view *view, const struct node *node);

/* Of an array, or the bytes of a blob or counted text. */
static inline uint64_t node_count(const struct view *view, const struct node *node)
{
    return node->dependency ? view->record.marks[node->own_mark] : node->type->length;
}

static inline const uint8_t *node_bytes(const struct view *view, const struct node *node)
{
    return view->record.bytes + node_position(view, node) / 8;
}

/* Returns what a variant or optional holds, or NULL. */
static inline const struct node *node_option(const struct view *view, const struct node *node)
{
    uint32_t option = view->record.marks[node->own_mark];
    return option < node->child_count ? &node->children[option] : NULL;
}

/* Gives VALUE_ABSENT for what is not a number or text. */
void node_value(const struct view *view, const struct node *node, struct value *value);

/* Start with `{0}`, or with an `index` to pass over elements. */
struct element {
    uint64_t index; /* of the next one */
    uint64_t located;
    uint32_t end;
};

/* Makes the array's one child stand for its next element. False after the last. */
bool node_next_element(const struct view *view, const struct node *array, struct element *element);
