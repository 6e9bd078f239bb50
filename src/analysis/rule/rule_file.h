/*
 * A rules file: `flow DEFINITION` and `rule NAME: CONDITION` entries, # comments and indented
 * continuation lines, in UTF-8 or UTF-16 and with any system's line ends.
 */
#pragma once

#include "analysis/rule/rule_set.h"

/* Adds the entries of a file's contents to the set, and fails if there is none. `name` is for
 * messages. */
int rule_file_parse(struct rule_set *set, const char *name, const char *bytes, size_t size,
                    struct error *error);

/* The same for a path, or standard input if that is "-". */
int rule_file_read(struct rule_set *set, const char *path, struct error *error);
