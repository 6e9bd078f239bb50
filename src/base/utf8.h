/* Strings from a trace may hold any bytes; this tells which of them are UTF-8. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Returns the length of the well-formed sequence of several bytes at `bytes`, or 0. */
size_t utf8_decode(const char *bytes, size_t available, uint32_t *point);
