/* A CSV file that grows. It holds no descriptor, since a trace may have thousands of events. */
#pragma once

#include <sys/types.h>

#include "base/text.h"

struct csv_file {
    struct text path;
    struct text pending;
    off_t size;
    bool is_beyond_ascii;
};

/* Writes what is pending. The first call makes the file. */
int csv_file_flush(struct csv_file *file, struct error *error);

/* Also adds a byte-order mark if the text needs one: without it, Excel misreads UTF-8. */
int csv_file_finish(struct csv_file *file, struct error *error);

void csv_file_free(struct csv_file *file);
