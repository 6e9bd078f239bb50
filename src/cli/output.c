#include "cli/output.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"

void add_message(struct text *text, const char *message, int indent)
{
    for (const char *at = message; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte == '\n')
            text_format(text, "\n%*s", indent, "");
        else if ((byte < 0x20 && byte != '\t') || byte == 0x7f)
            text_format(text, "\\x%02x", byte);
        else
            text_add_char(text, *at);
    }
}

void say(const char *format, ...)
{
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);

    /* One write, so that it does not mingle with a recorded program's output. */
    struct text line = {0};
    text_add(&line, "eosin: ");
    add_message(&line, message, (int)line.length);
    fprintf(stderr, "%s\n", line.failed ? "eosin: out of memory" : text_string(&line));
    text_free(&line);
}

int say_error(const struct error *error)
{
    say("%s", error->message);
    return (int)error->kind;
}

int output_flush(struct text *text, struct error *error)
{
    size_t length = text->length;
    text->length = 0;
    if (text->failed)
        return error_no_memory(error);
    if ((length && fwrite(text->data, 1, length, stdout) != length) || fflush(stdout) != 0)
        return error_from_errno(error, "cannot write to standard output");
    return 0;
}

/* By the variables, since containers often name a locale that they have not installed. */
bool locale_is_utf8(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_CTYPE", "LANG"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *locale = getenv(variables[i]);
        if (locale && *locale)
            return strcasestr(locale, "utf-8") || strcasestr(locale, "utf8");
    }
    return false;
}

bool takes_color(FILE *file)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return isatty(fileno(file)) && !(refusal && *refusal) && terminal &&
           strcmp(terminal, "dumb") != 0;
}
