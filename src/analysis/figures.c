#include "analysis/figures.h"

#include <math.h>

bool figures_add(struct figures *figures, int64_t duration)
{
    if (!histogram_add(&figures->histogram, duration))
        return false;
    if (!figures->count || duration < figures->min)
        figures->min = duration;
    if (!figures->count || duration > figures->max)
        figures->max = duration;

    /* Each deviation is from the mean so far: a plain sum of squares would cancel itself out. */
    double before = (double)figures->count++;
    if (before > 0) {
        double excess = (double)duration * before - figures->sum;
        figures->squared_deviations += excess * excess / (before * (before + 1));
    }
    figures->sum += (double)duration;
    return true;
}

bool figures_merge(struct figures *figures, const struct figures *other)
{
    if (!other->count)
        return true;
    if (!histogram_merge(&figures->histogram, &other->histogram))
        return false;
    if (!figures->count || other->min < figures->min)
        figures->min = other->min;
    if (!figures->count || other->max > figures->max)
        figures->max = other->max;

    double ours = (double)figures->count, theirs = (double)other->count;
    double apart = figures->count ? figures_mean(other) - figures_mean(figures) : 0;
    figures->squared_deviations +=
        other->squared_deviations + apart * apart * ours * theirs / (ours + theirs);
    figures->sum += other->sum;
    figures->count += other->count;
    return true;
}

void figures_free(struct figures *figures)
{
    histogram_free(&figures->histogram);
}

double figures_mean(const struct figures *figures)
{
    return figures->count ? figures->sum / (double)figures->count : NAN;
}

double figures_stdev(const struct figures *figures)
{
    if (figures->count < 2)
        return NAN;
    return sqrt(figures->squared_deviations / (double)(figures->count - 1));
}

struct rank_search {
    uint64_t rank, passed;
    int64_t found;
};

static void seek_rank(void *context, int64_t value, uint64_t count)
{
    struct rank_search *search = context;
    if (search->passed < search->rank)
        search->found = value;
    search->passed += count;
}

uint64_t figures_rank(uint64_t count, unsigned per_mille)
{
    uint64_t rank = count / 1000 * per_mille + (count % 1000 * per_mille + 999) / 1000;
    return rank ? rank : 1;
}

int64_t figures_percentile(const struct figures *figures, unsigned per_mille)
{
    uint64_t count = figures->count, rank = figures_rank(count, per_mille);
    struct rank_search search = {.rank = rank};
    histogram_visit(&figures->histogram, seek_rank, &search);
    if (rank <= 1 || search.found < figures->min)
        return figures->min;
    return rank == count || search.found > figures->max ? figures->max : search.found;
}
