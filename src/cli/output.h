/* Results go to standard output, and messages to standard error. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"

/*
 * Prints "eosin: " and the message, with its further lines indented to match. Control characters
 * are escaped, since messages quote names that come from traces and programs.
 */
void say(const char *format, ...) PRINTF_LIKE(1);

/* Adds a message to a text in that way. */
void add_message(struct text *text, const char *message, int indent);

/* Says the error, and returns the exit status that goes with it. */
int say_error(const struct error *error);

/* Writes the text to standard output and empties it. */
int output_flush(struct text *text, struct error *error);

/* What the terminal can show. */
bool locale_is_utf8(void);
bool takes_color(FILE *file);
