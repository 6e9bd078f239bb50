/* Numbers as text, several times faster than printf(). Each returns the end of what it wrote. */
#pragma once

#include <stdint.h>

enum {
    DIGITS_MAX = 32 /* room for any of these, which may scribble past their result */
};

char *digits_unsigned(char *out, uint64_t number);
char *digits_signed(char *out, int64_t number);
/* Nine digits of a number below 10^9, with zeros in front. */
char *digits_nine(char *out, uint32_t number);
/* Upper case, with no prefix. */
char *digits_hexadecimal(char *out, uint64_t number);
/* As "%g". */
char *digits_real(char *out, double number);
