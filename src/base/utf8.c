#include "base/utf8.h"

#include <stdbool.h>

size_t utf8_decode(const char *bytes, size_t available, uint32_t *point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *at = (const unsigned char *)bytes;
    if (at[0] < 0xc0 || at[0] >= 0xf8)
        return 0;
    size_t length = 2 + (at[0] >= 0xe0) + (at[0] >= 0xf0);
    if (length > available)
        return 0;
    *point = at[0] & (0x7f >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        *point = *point << 6 | (at[i] & 0x3f);
    }
    bool surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point >= least[length] && *point <= 0x10ffff && !surrogate ? length : 0;
}

size_t utf8_encode(char *out, uint32_t point)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    if (point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff))
        point = 0xfffd;
    size_t more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    out[0] = (char)(leads[more] | point >> 6 * more);
    for (size_t i = 1; i <= more; i++)
        out[i] = (char)(0x80 | (point >> 6 * (more - i) & 0x3f));
    return 1 + more;
}
