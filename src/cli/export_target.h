/* The file or folder that an export makes. It replaces nothing, and no half of one is left. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct export_target {
    const char *path;
    bool is_claimed;
    bool was_there; /* as an empty folder */
};

int export_target_claim(struct export_target *target, const char *path, bool is_folder,
                        struct error *error);

bool export_target_is_under(const struct export_target *target, const char *folder);

uint64_t export_target_size(const struct export_target *target);

/* Removes all that was written there. It does nothing to a target that was not claimed. */
void export_target_discard(const struct export_target *target);
