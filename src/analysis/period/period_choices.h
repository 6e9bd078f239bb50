/* Reads the lists of --select, --aggregate-by and --group-by. Private to periods.c. */
#pragma once

#include "analysis/period/periods.h"

int period_choices_read(struct period_results *results, struct error *error);
