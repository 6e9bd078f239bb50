/* The open files of one process. Names are shared between descriptors, and counted. */
#pragma once

#include <stdint.h>

#include "base/array.h"

struct file_name {
    size_t holders;
    bool is_socket, is_anonymous;
    char string[];
};

/* Returns NULL when memory is short. The other two take NULL. */
struct file_name *file_name_create(const char *string, bool is_socket, bool is_anonymous);
struct file_name *file_name_hold(struct file_name *name);
void file_name_release(struct file_name *name);

struct descriptor {
    int64_t fd;
    int64_t since; /* when it was known to be this file */
    struct file_name *name;
    bool closes_on_exec;
};

/* In order of number. A zeroed one is empty. */
struct descriptors {
    ARRAY(struct descriptor) open;
};

/* The result is valid until the next change, or NULL. */
struct descriptor *descriptors_find(const struct descriptors *descriptors, int64_t fd);

/* It holds the name. With no name it only closes the number. False when memory is short. */
bool descriptors_set(struct descriptors *descriptors, struct descriptor descriptor);
void descriptors_close(struct descriptors *descriptors, int64_t fd);
void descriptors_exec(struct descriptors *descriptors);

/* `copy` must be empty. False when memory is short. */
bool descriptors_copy(struct descriptors *copy, const struct descriptors *original);

/* Leaves it empty. */
void descriptors_free(struct descriptors *descriptors);
