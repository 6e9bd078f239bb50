#include "analysis/propose/value_index.h"

#include <stdlib.h>

static int compare_occurrences(const void *left, const void *right)
{
    const struct occurrence *a = left, *b = right;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    return (a->owner > b->owner) - (a->owner < b->owner);
}

void occurrences_sort(struct occurrence *list, size_t count)
{
    qsort(list, count, sizeof(*list), compare_occurrences);
}

uint64_t value_index_at(const struct value_index *index, size_t row)
{
    uint64_t value = index->first->cells.items[row];
    if (!index->second || value == CELL_ABSENT)
        return value;
    uint64_t other = index->second->cells.items[row];
    return other == CELL_ABSENT ? other : cell_scramble(cell_scramble(value) + other);
}

bool value_index_build(struct value_index *index, const struct column *first,
                       const struct column *second)
{
    const struct kind *kind = first->kind;
    *index = (struct value_index){first, second, calloc(kind->rows.count, sizeof(*index->list))};
    if (!index->list)
        return false;
    for (uint32_t row = 0; row < kind->rows.count; row++) {
        uint64_t value = value_index_at(index, row);
        if (value != CELL_ABSENT)
            index->list[index->count++] = (struct occurrence){value, kind->rows.items[row], row};
    }
    occurrences_sort(index->list, index->count);
    for (size_t i = 0; i < index->count; i++)
        index->distinct += i == 0 || index->list[i].value != index->list[i - 1].value;
    return true;
}

struct neighbours value_index_around(const struct value_index *index, uint64_t value,
                                     uint32_t place)
{
    const struct occurrence *list = index->list;
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list[middle].value < value ||
            (list[middle].value == value && list[middle].place < place))
            low = middle + 1;
        else
            high = middle;
    }
    return (struct neighbours){
        low > 0 && list[low - 1].value == value ? &list[low - 1] : NULL,
        low < index->count && list[low].value == value ? &list[low] : NULL,
    };
}
