/*
 * Patterns in which `*` matches anything and a backslash keeps the next character. This file needs
 * nothing else, allocates nothing and is safe in a signal handler, since libeosin builds it too.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool glob_match_bytes(const char *pattern, const char *subject, size_t length);
bool glob_match(const char *pattern, const char *subject);
