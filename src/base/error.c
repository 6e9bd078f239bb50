#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void error_fill(struct error *error, enum error_kind kind, int system_code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);

    error->kind = kind;
    error->system_code = system_code;
    error->position = 0;
    if (system_code)
        error_add_after(error, ": %s", strerror(system_code));
}

void error_fill_no_memory(struct error *error)
{
    error_fill(error, ERROR_FAILED, 0, "out of memory");
    error->system_code = ENOMEM;
}

void error_add_before(struct error *error, const char *format, ...)
{
    struct error rest = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof(error->message), format, arguments);
    va_end(arguments);
    error_add_after(error, "%s", rest.message);
}

void error_add_after(struct error *error, const char *format, ...)
{
    size_t length = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + length, sizeof(error->message) - length, format, arguments);
    va_end(arguments);
}
