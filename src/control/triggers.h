/* What the library's calls about triggers share with the commands and the daemon. */
#pragma once

#include "control/connection.h"

/* The protocol's words. Each list ends with NULL, and is in the order of its enumeration. */
extern const char *const ctl_condition_words[], *const ctl_action_words[];

/* As ctl_begin(), with a name, unless it is NULL, that may belong to the latest result. */
struct json_object *ctl_begin_about(struct eosin_ctl *ctl, const char *op, const char *key,
                                    const char *name);
