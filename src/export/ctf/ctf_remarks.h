/* Puts into words how a CTF export differs from its input. */
#pragma once

#include "export/ctf/ctf_shape.h"

struct ctf_repairs {
    uint64_t damage_losses, extra_streams, moved_events;
};

/* Appends a line for each sort of change, however many fields it touched. */
void ctf_remarks(struct text *out, const struct ctf_changes *changes,
                 const struct ctf_repairs *repairs);
