/* An event's fields as text, in babeltrace2's notation. Control characters are escaped. */
#pragma once

#include "base/text.h"
#include "ctf/event.h"

/* Appends the payload with no braces around it: `seq = 7, venue = "X"`. */
void event_text_fields(struct text *out, const struct event *event);

/* Appends the contexts and the payload: `{ cpu_id = 0 }, { vtid = 5 }, { seq = 7 }`. */
void event_text_scopes(struct text *out, const struct event *event, bool color);
