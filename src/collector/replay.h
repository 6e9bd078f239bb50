/* Reads the eosin_state() facts of a process that may be changing them, or be stopped. */
#pragma once

#include "base/text.h"
#include "collector/source.h"

/* The facts, oldest first, as records with no time or thread. Their fields are in `bytes`. */
struct fact_list {
    ARRAY(struct raw_event) records;
    struct text bytes;
};

int source_read_facts(struct source *source, struct fact_list *facts, struct error *error);
void fact_list_free(struct fact_list *facts);
