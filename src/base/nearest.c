#include "base/nearest.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST = 128,
    EDIT = 4,
    SWAP = 3,
    CASE = 1
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t change_cost(unsigned char from, unsigned char to)
{
    if (from == to)
        return 0;
    return tolower(from) == tolower(to) ? CASE : EDIT;
}

/* Edit distance, in which the commonest slips (case, two letters swapped) cost less. */
static size_t distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, LONGEST), b_length = strnlen(b, LONGEST);
    size_t rows[3][LONGEST + 1] = {{0}};

    for (size_t i = 0; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = (i + j) * EDIT;
                continue;
            }
            row[j] = least(least(above[j], row[j - 1]) + EDIT,
                           above[j - 1] + change_cost(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                row[j] = least(row[j], two_above[j - 2] + SWAP);
        }
    }
    return rows[a_length % 3][b_length];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
    size_t found = distance(nearest->wanted, candidate);

    /* An event's name typed without its provider. */
    const char *colon = strchr(candidate, ':');
    if (colon && !strchr(nearest->wanted, ':'))
        found = least(found, distance(nearest->wanted, colon + 1) + CASE);

    if (!nearest->best || found < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = found;
    }
}
