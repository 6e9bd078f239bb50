/* Checks that the events and fields which a flow names are in a trace, and can do their jobs. */
#pragma once

#include "analysis/flow/flow_definition.h"
#include "query/binding.h"

/* Fails with ERROR_USAGE, carets and the nearest name. */
int flow_check(const struct flow_definition *definition, const struct class_list *classes,
               struct error *error);

/* The same for a field, written in `source`, that an event of stages `first` to `last` must have.
 */
int flow_check_field(const struct flow_definition *definition, size_t first, size_t last,
                     const struct reference *field, const char *source,
                     const struct class_list *classes, struct error *error);
