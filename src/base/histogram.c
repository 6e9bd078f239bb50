#include "base/histogram.h"

#include <stdlib.h>

enum {
    VALUES_KEPT = 512,
    PAGE_BITS = 9,
    PAGE_COUNTERS = 1 << PAGE_BITS,
    /* Pages 0 and 1 count single values, and each later one is twice as coarse as the last. */
    PAGES_PER_SIGN = 64 - PAGE_BITS + 1,
    PAGES = 2 * PAGES_PER_SIGN
};

struct counter_place {
    unsigned page, counter;
};

static inline struct counter_place place_of(int64_t value)
{
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    unsigned shift = 63 - PAGE_BITS - (unsigned)__builtin_clzll(size | PAGE_COUNTERS);
    return (struct counter_place){(value < 0 ? PAGES_PER_SIGN : 0) + shift +
                                      (size >= PAGE_COUNTERS),
                                  (size >> shift) % PAGE_COUNTERS};
}

static bool count_value(uint64_t **pages, int64_t value)
{
    struct counter_place place = place_of(value);
    uint64_t **page = &pages[place.page];
    if (!*page && !(*page = calloc(PAGE_COUNTERS, sizeof(**page))))
        return false;
    (*page)[place.counter]++;
    return true;
}

static uint64_t middle_of(unsigned page, unsigned counter)
{
    if (page == 0)
        return counter;
    uint64_t width = UINT64_C(1) << (page - 1);
    return (PAGE_COUNTERS + counter) * width + (width - 1) / 2;
}

static bool change_to_pages(struct histogram *histogram)
{
    struct histogram paged = {.pages = calloc(PAGES, sizeof(*paged.pages))};
    bool counted = paged.pages != NULL;
    for (size_t i = 0; counted && i < histogram->values.count; i++)
        counted = count_value(paged.pages, histogram->values.items[i]);
    histogram_free(counted ? histogram : &paged);
    if (counted)
        histogram->pages = paged.pages;
    return counted;
}

__attribute__((noinline)) static bool add_slowly(struct histogram *histogram, int64_t value)
{
    if (!histogram->pages && histogram->values.count < VALUES_KEPT)
        return array_push(&histogram->values, value);
    return (histogram->pages || change_to_pages(histogram)) && count_value(histogram->pages, value);
}

bool histogram_add(struct histogram *histogram, int64_t value)
{
    struct counter_place place = place_of(value);
    if (!histogram->pages || !histogram->pages[place.page])
        return add_slowly(histogram, value);
    histogram->pages[place.page][place.counter]++;
    return true;
}

bool histogram_merge(struct histogram *histogram, const struct histogram *other)
{
    for (size_t i = 0; i < other->values.count; i++)
        if (!histogram_add(histogram, other->values.items[i]))
            return false;
    if (!other->pages)
        return true;
    if (!histogram->pages && !change_to_pages(histogram))
        return false;
    for (size_t i = 0; i < PAGES; i++) {
        uint64_t **page = &histogram->pages[i];
        if (other->pages[i] && !*page && !(*page = calloc(PAGE_COUNTERS, sizeof(**page))))
            return false;
        for (size_t j = 0; other->pages[i] && j < PAGE_COUNTERS; j++)
            (*page)[j] += other->pages[i][j];
    }
    return true;
}

static int compare_values(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static void visit_pages(uint64_t *const *pages, histogram_visitor *visit, void *context)
{
    for (unsigned page = PAGES_PER_SIGN; page--;) {
        const uint64_t *counts = pages[PAGES_PER_SIGN + page];
        for (unsigned i = PAGE_COUNTERS; counts && i--;) {
            uint64_t size = middle_of(page, i);
            if (counts[i])
                visit(context, size > INT64_MAX ? INT64_MIN : -(int64_t)size, counts[i]);
        }
    }
    for (unsigned page = 0; page < PAGES_PER_SIGN; page++)
        for (unsigned i = 0; pages[page] && i < PAGE_COUNTERS; i++)
            if (pages[page][i])
                visit(context, (int64_t)middle_of(page, i), pages[page][i]);
}

void histogram_visit(const struct histogram *histogram, histogram_visitor *visit, void *context)
{
    if (histogram->pages) {
        visit_pages(histogram->pages, visit, context);
    } else if (histogram->values.count) {
        qsort(histogram->values.items, histogram->values.count, sizeof(int64_t), compare_values);
        for (size_t i = 0; i < histogram->values.count; i++)
            visit(context, histogram->values.items[i], 1);
    }
}

void histogram_free(struct histogram *histogram)
{
    for (size_t i = 0; histogram->pages && i < PAGES; i++)
        free(histogram->pages[i]);
    free(histogram->pages);
    free(histogram->values.items);
    *histogram = (struct histogram){0};
}
