#include "analysis/flow/causes.h"

#include <stdlib.h>

enum {
    BAND_BITS = 8,
    BANDS = 1 << BAND_BITS /* in an octave */
};

/* A band is its number of flows, and then a sum for each state of each hop. */
static size_t band_size(const struct cause_bands *bands)
{
    return 1 + bands->hop_count * WHY_STATES;
}

static size_t sum_index(size_t stage, enum why_state state)
{
    return 1 + (stage - 1) * WHY_STATES + state;
}

bool cause_bands_add(struct cause_bands *bands, const struct chain *complete, int64_t duration)
{
    uint64_t size = duration > 0 ? (uint64_t)duration : 1;
    unsigned zeros = (unsigned)__builtin_clzll(size);
    double **octave = &bands->octaves[63 - zeros];
    if (!*octave && !(*octave = calloc(BANDS * band_size(bands), sizeof(double))))
        return false;

    double *band = *octave + (size << zeros >> (63 - BAND_BITS)) % BANDS * band_size(bands);
    band[0]++;
    bands->flows++;
    for (size_t stage = bands->hop_count; stage > 0; stage--, complete = complete->previous) {
        int64_t parts[WHY_STATES];
        hop_split(complete, parts);
        for (enum why_state state = 0; state < WHY_STATES; state++)
            band[sum_index(stage, state)] += (double)parts[state];
    }
    return true;
}

static double sum_of_slowest(const struct cause_bands *bands, uint64_t flows, size_t index)
{
    double sum = 0, wanted = (double)flows;
    for (size_t octave = COUNT_OF(bands->octaves); wanted > 0 && octave--;) {
        for (size_t i = BANDS; bands->octaves[octave] && wanted > 0 && i--;) {
            const double *band = bands->octaves[octave] + i * band_size(bands);
            sum += band[0] <= wanted ? band[index] : band[index] * wanted / band[0];
            wanted -= band[0];
        }
    }
    return sum;
}

static int longest_first(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;
    if (a->duration != b->duration)
        return a->duration > b->duration ? -1 : 1;
    return (int)a->state - (int)b->state;
}

struct causes cause_bands_slowest(const struct cause_bands *bands)
{
    struct causes causes = {.flows = (bands->flows + 99) / 100};
    double total = 0;
    for (enum why_state state = 0; state < WHY_STATES; state++) {
        struct cause cause = {state};
        for (size_t stage = 1; stage <= bands->hop_count; stage++) {
            double sum = sum_of_slowest(bands, causes.flows, sum_index(stage, state));
            cause.duration += sum;
            if (sum > cause.main_duration)
                cause.main_stage = stage, cause.main_duration = sum;
        }
        if (cause.duration > 0) {
            causes.by_size[causes.count++] = cause;
            total += cause.duration;
        }
    }
    for (size_t i = 0; i < causes.count; i++)
        causes.by_size[i].share = causes.by_size[i].duration / total;
    qsort(causes.by_size, causes.count, sizeof(struct cause), longest_first);
    return causes;
}

void cause_bands_free(struct cause_bands *bands)
{
    for (size_t i = 0; i < COUNT_OF(bands->octaves); i++)
        free(bands->octaves[i]);
}
