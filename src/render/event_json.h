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
