/*
 * The files of saved sessions: Eosin's JSON and LTTng's XML. Each reader turns a file's bytes into
 * descriptions as "create" takes them. Its errors begin with the file's name and the line.
 */
#pragma once

#include "base/error.h"
#include "control/tree.h"

#define SAVED_SUFFIX ".eosin"
#define SAVED_FOLDER ".eosin/sessions"

struct saved_file {
    const char *path, *bytes;
    size_t size;
};

/*
 * These append to the list `found` an object for each session: its "name" and "description", the
 * "notes" on what was left out of that, and the "url" of an output that was on the network.
 */
int saved_json_read(const struct saved_file *file, struct json_object *found, struct error *error);
int saved_lttng_read(const struct saved_file *file, struct json_object *found, struct error *error);

/* Returns the contents of a file: the description without its figures. The caller frees it. */
struct json_object *saved_json_make(struct json_object *description);
