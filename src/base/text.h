/*
 * A growing string of bytes. A zeroed one is empty. When memory runs short, `failed` is set and
 * later additions do nothing, so a writer checks once at its end.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "base/error.h"

struct text {
    char *data;
    size_t length, capacity;
    bool failed;
};

bool text_grow(struct text *text, size_t more);

/* Returns room for `more` bytes at the end, or NULL. The caller adds what it used to `length`. */
static inline char *text_room(struct text *text, size_t more)
{
    if (text->capacity - text->length <= more && !text_grow(text, more))
        return NULL;
    return text->data + text->length;
}

static inline void text_add_bytes(struct text *text, const void *bytes, size_t size)
{
    char *room = text_room(text, size);
    if (room && size) {
        memcpy(room, bytes, size);
        text->length += size;
    }
}

static inline void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

static inline void text_add_char(struct text *text, char character)
{
    text_add_bytes(text, &character, 1);
}

/* Two digits in lower case for each byte. */
void text_add_hex(struct text *text, const void *bytes, size_t size);

/* Quotes the word for a shell, if it needs that. */
void text_add_shell_word(struct text *text, const char *word);

void text_format(struct text *text, const char *format, ...) PRINTF_LIKE(2);

/* Returns the contents with a NUL after them, valid until the next change. */
const char *text_string(struct text *text);

/* Frees the memory and leaves the text empty. */
void text_free(struct text *text);
