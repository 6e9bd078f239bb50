#include "base/text.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"

bool text_grow(struct text *text, size_t more)
{
    /* The extra byte is for the NUL of text_string(). */
    if (text->failed || more >= SIZE_MAX - text->length ||
        !array_grow(&text->data, &text->capacity, text->length + more + 1, 1))
        text->failed = true;
    return !text->failed;
}

void text_add_hex(struct text *text, const void *bytes, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    for (const unsigned char *byte = bytes; size > 0; size--, byte++)
        text_add_bytes(text, (char[]){digits[*byte / 16], digits[*byte % 16]}, 2);
}

void text_add_shell_word(struct text *text, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./+:";
    if (*word && !word[strspn(word, plain)]) {
        text_add(text, word);
        return;
    }
    text_add_char(text, '\'');
    for (; *word; word++)
        text_add_bytes(text, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    text_add_char(text, '\'');
}

void text_format(struct text *text, const char *format, ...)
{
    for (size_t size = 128;;) {
        char *room = text_room(text, size);
        if (!room)
            return;
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(room, size + 1, format, arguments);
        va_end(arguments);
        if (length < 0) {
            text->failed = true;
            return;
        }
        if ((size_t)length <= size) {
            text->length += (size_t)length;
            return;
        }
        size = (size_t)length;
    }
}

const char *text_string(struct text *text)
{
    if (!text->data)
        return "";
    text->data[text->length] = '\0';
    return text->data;
}

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}
