/*
 * An event as JSON. An enumeration is its integer, a blob a string of hexadecimal digits, a variant
 * what it holds, and an absent optional field null.
 */
#pragma once

#include "base/json.h"
#include "ctf/record.h"

/* Writes one field's value. */
void event_json_node(struct json *json, const char *key, const struct view *view,
                     const struct node *node);

/* Each writes one object, with a member for each field. */
void event_json_fields(struct json *json, const char *key, const struct event *event);
void event_json_context(struct json *json, const char *key, const struct event *event);

/* Writes `{"time", "name", "fields", "context"}`. */
void event_json(struct json *json, const char *key, const struct event *event);

/*
 * Writes an array's `{"label", "time", "name", "fields", "labels", "context"}`, for a step of a
 * flow. "labels" has the names of the enumerations' values.
 */
void event_json_step(struct json *json, const char *label, int64_t time, const struct event *event);

/* A value that differs between the events of a class: a field, the time, or else a thread's fact.
 */
struct json_hole {
    const struct node *node;
    bool is_time;
    uint8_t fact;
    size_t at; /* in `constant` */
};

struct json_template {
    struct text constant;
    ARRAY(struct json_hole) holes;
};

/* Lines of event_json(), with all that is constant for a class worked out once. Start zeroed. */
struct json_lines {
    ARRAY(struct json_template) templates; /* by class */
};

void json_lines_add(struct json_lines *lines, struct text *out, const struct event *event);
void json_lines_free(struct json_lines *lines);
