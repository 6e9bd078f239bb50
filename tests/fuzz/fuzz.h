/* What the libFuzzer targets share. A target aborts where the code breaks one of its promises. */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds, const char *otherwise)
{
    if (!holds) {
        fprintf(stderr, "broken promise: %s\n", otherwise);
        abort();
    }
}

static inline void require_success(int result, const struct error *error)
{
    require(result >= 0, error->message);
}

/* Returns the input with a NUL after it and no spare room, so that an overrun is caught. */
char *input_string(const uint8_t *data, size_t size);

/* An empty folder in memory, which is removed at exit. Each call empties it again. */
const char *scratch_folder(void);
void scratch_write(const char *name, const void *bytes, size_t size);

/* Unpacks, parses and compiles the contents of a metadata file. */
void try_metadata(const uint8_t *data, size_t size);
