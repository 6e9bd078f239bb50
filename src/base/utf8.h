/* Strings from a trace may hold any bytes; this tells which of them are UTF-8. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returns the length of the well-formed sequence of several bytes at `bytes`, or 0. */
size_t utf8_decode(const char *bytes, size_t available, uint32_t *point);

/* Writes 1 to 4 bytes, and returns how many. What is not a character becomes U+FFFD. */
size_t utf8_encode(char *out, uint32_t point);
