/* The schema of a recording. packer.h writes the bytes that it describes. */
#pragma once

#include "collector/context.h"
#include "ctf/schema.h"

/* An event's header is compact, or else wide (a 16-bit id, 32 bits of time), or else whole. */
enum {
    ID_WIDE = 254,
    ID_EXTENDED = 255,
    COMPACT_TIME_BITS = 24
};

/* Returns NULL, or a schema that has failed, if memory is short. */
struct schema *metadata_create(const struct context *contexts, size_t context_count);

/* Returns the id of the new event class. */
uint32_t metadata_add_event(struct schema *schema, const struct kind *kind, bool replayed);
