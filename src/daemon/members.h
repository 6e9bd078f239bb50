/*
 * Reads the members of a request or a description. One that is absent or null leaves the result as
 * it is; one of the wrong type or range fails with ERROR_USAGE. Strings are borrowed from the tree.
 */
#pragma once

#include "collector/channel.h"
#include "control/tree.h"
#include "output/owner.h"

int member_string(struct json_object *tree, const char *key, const char **string,
                  struct error *error);
int member_bool(struct json_object *tree, const char *key, bool *truth, struct error *error);
int member_number(struct json_object *tree, const char *key, uint64_t most, uint64_t *number,
                  struct error *error);
int member_strings(struct json_object *tree, const char *key, struct arena *arena,
                   string_list *list, struct error *error);

/* For an object or a list. */
int member_tree(struct json_object *tree, const char *key, enum json_type type,
                struct json_object **member, struct error *error);

/* One of the words, which end with NULL. */
int member_choice(struct json_object *tree, const char *key, const char *const *words,
                  unsigned *index, struct error *error);

/* Fails unless "domain" is that of programs. */
int member_domain(struct json_object *tree, struct error *error);

/* An event rule's members. Without a pattern it takes every event. */
int member_event_rule(struct json_object *tree, struct arena *arena, struct event_rule *rule,
                      struct error *error);

/* A list of process, user or group ids, or all. The caller frees the values, even on failure. */
int member_tracked(struct json_object *tree, const char *key, struct tracked *tracked,
                   struct error *error);

/* The other way round. Unlike ctl_put_string(), the first writes null. */
void put_string_or_null(struct json_object *tree, const char *key, const char *string);
void put_strings(struct json_object *tree, const char *key, const string_list *list);
void put_event_rule(struct json_object *tree, const struct event_rule *rule);
void put_owner(struct json_object *tree, const char *key, const struct owner *owner);
int member_owner(struct json_object *tree, const char *key, struct owner *owner,
                 struct error *error);
