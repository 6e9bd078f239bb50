/*
 * Building and reading json-c trees without a check at every step.
 *
 * An object or list that could not take a member is marked, and ctl_tree_is_whole() finds the mark,
 * so a builder checks once at its end. Every function accepts NULL for a tree.
 */
#pragma once

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>

/* Takes over `value`, and returns it, or NULL on failure. `key` is NULL to append to a list. */
struct json_object *ctl_put(struct json_object *tree, const char *key, struct json_object *value);

/* A null string is left out. */
void ctl_put_string(struct json_object *tree, const char *key, const char *string);
void ctl_put_bool(struct json_object *tree, const char *key, bool value);
void ctl_put_signed(struct json_object *tree, const char *key, int64_t value);
void ctl_put_unsigned(struct json_object *tree, const char *key, uint64_t value);
/* `strings` ends with NULL. If it is NULL itself, the list is left out. */
void ctl_put_strings(struct json_object *tree, const char *key, const char *const *strings);

bool ctl_tree_is_whole(struct json_object *tree);

/* These borrow from the tree. What is absent, or of another type, is NULL, 0 or false. */
struct json_object *ctl_get(struct json_object *tree, const char *key);
const char *ctl_get_string(struct json_object *tree, const char *key);
bool ctl_get_bool(struct json_object *tree, const char *key);
int64_t ctl_get_signed(struct json_object *tree, const char *key);
uint64_t ctl_get_unsigned(struct json_object *tree, const char *key);
double ctl_get_real(struct json_object *tree, const char *key);
size_t ctl_count(struct json_object *list);
struct json_object *ctl_item(struct json_object *list, size_t index);
const char *ctl_string(struct json_object *value);
/* The first object in the list whose "name" is that. */
struct json_object *ctl_find_named(struct json_object *list, const char *name);

/* On one line. It is valid until the tree changes; NULL when memory is short. */
const char *ctl_tree_text(struct json_object *tree);
