/* A small trace with every kind of field, two threads and a loss, for the languages to work on. */
#pragma once

#include "query/binding.h"

struct sample_trace {
    struct cursor *cursor;
    struct class_list classes;
    ARRAY(struct item) items;
};

/* It is made at the first call, and lasts as long as the process. */
const struct sample_trace *sample_trace(void);
