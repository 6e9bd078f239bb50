/* The schema of a recording. packer.h writes the bytes that it describes. */
#pragma once

#include "collector/context.h"
#include "ctf/framing.h"

/* Measures what takes CLOCK_MONOTONIC to the time of day. Traces merge exactly if they share it. */
int64_t metadata_clock_offset(void);
void metadata_set_clock_offset(struct schema *schema, int64_t offset);

/* Writes the UUID that the kernel chose as it started. False if it does not tell. */
bool metadata_boot_id(uint8_t *uuid);

/* `version` is CTF's: 1 or 2. Returns NULL, or a schema that has failed, if memory is short. */
struct schema *metadata_create(unsigned version, int64_t clock_offset,
                               const struct context *contexts, size_t context_count);

/* Makes it the schema of another trace. */
void metadata_draw_uuid(struct schema *schema);

/* Returns the id of the new event class. */
uint32_t metadata_add_event(struct schema *schema, const struct kind *kind, bool replayed);
