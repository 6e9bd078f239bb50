#include "base/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    if (wanted > SIZE_MAX / 2 / item_size)
        return false;
    size_t larger = *capacity ? *capacity * 2 : 4;
    if (larger < wanted)
        larger = wanted;

    char *memory;
    memcpy(&memory, items, sizeof(memory));
    memory = realloc(memory, larger * item_size);
    if (!memory)
        return false;
    memset(memory + *capacity * item_size, 0, (larger - *capacity) * item_size);
    memcpy(items, &memory, sizeof(memory));
    *capacity = larger;
    return true;
}
