/* One refresh of `eosin top` as lines of text. */
#pragma once

#include "cli/screen.h"
#include "control/tree.h"
#include "render/page.h"

/*
 * `frame` is what --json gives. What does not fit is left out, the least important first. `hint`
 * ends the first line.
 */
void top_frame_add(const struct page *page, struct json_object *frame, struct screen_size size,
                   const char *hint);
