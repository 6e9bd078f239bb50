/* How a report's notes reach whichever form it is written in. */
#pragma once

#include "base/json.h"

/* The note lasts until the call returns. */
typedef void note_taker(void *context, const char *note);

/* A note_taker that adds to the open array of a struct json. */
static inline void take_note_as_json(void *json, const char *note)
{
    json_string(json, NULL, note);
}
