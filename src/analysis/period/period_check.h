/* Finds the events and fields that periods name and a trace lacks. None of it stops an analysis. */
#pragma once

#include "analysis/period/period_definition.h"
#include "query/binding.h"

/* Each has carets and the nearest name. A zeroed list is empty. */
struct period_warnings {
    ARRAY(const char *) list;
    struct arena arena;
};

int period_warn(struct period_warnings *warnings, const struct error *doubt, struct error *error);
void period_warnings_free(struct period_warnings *warnings);

int period_set_check(const struct period_set *set, const struct class_list *classes,
                     struct period_warnings *warnings, struct error *error);
