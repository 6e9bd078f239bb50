/* An event's fields as text, in babeltrace2's notation. Control characters are escaped. */
#pragma once

#include "base/text.h"
#include "ctf/event.h"

/* Appends the payload with no braces, and enumerations by label: `seq = 7, side = "BUY"`. */
void event_text_fields(struct text *out, const struct event *event);

/* Appends the contexts and the payload: `{ cpu_id = 0 }, { vtid = 5 }, { seq = 7 }`. */
void event_text_scopes(struct text *out, const struct event *event, bool color);

/* Appends a name or other text from a trace, with only its control characters escaped. */
void event_text_name(struct text *out, const char *name);

struct template_hole {
    size_t at; /* in `constant` */
    const struct node *node;
    bool is_plain; /* a decimal integer, with no color */
};

/* The same text as event_text_scopes() gives, with all that is constant for a class worked out. */
struct event_template {
    struct text constant;
    ARRAY(struct template_hole) holes; /* the last has no node, and ends the text */
    bool color;
};

/* Start with a zeroed template. The text begins with what is in `constant`, and ends the line. */
void event_template_build(struct event_template *template, const struct event_class *class,
                          bool color);
void event_template_fill(const struct event_template *template, const struct event *event,
                         struct text *out);
void event_template_free(struct event_template *template);
