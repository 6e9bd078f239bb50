/* Reads a trace's metadata from memory, in either language, packetized or not. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "ctf/schema.h"

enum {
    METADATA_MAX_BYTES = 64 << 20,
    METADATA_MAX_STREAMS = 4096,
    METADATA_MAX_NAMED = 4096, /* clocks, and entries of the env */
};

/* Turns the contents of a metadata file into its text, by taking it out of its packets, if any. */
int metadata_unpack(struct text *metadata, struct error *error);

/* The message of an error in the text begins "line L, column C: ". */
int metadata_parse(struct schema **out, const char *text, size_t length, struct error *error);

/* The two languages, behind metadata_parse(). Each fills an empty schema. */
int tsdl_parse(struct schema *schema, const char *text, size_t length, struct error *error);
int ctf2_parse(struct schema *schema, const char *text, size_t length, struct error *error);

/* Puts the line and column of `offset` before the error's message. */
void metadata_add_place(struct error *error, const char *text, size_t offset);

/* Fails if there is one with this id already, or if there are too many. */
int metadata_add_stream(struct schema_stream **out, struct schema *schema, uint64_t id,
                        struct error *error);
/* Call it after adding a clock or an entry of the env: both are found by a plain search. */
int metadata_check_named(const struct schema *schema, struct error *error);
int metadata_check_alignment(uint64_t bits, struct error *error);
