#include "render/chart_json.h"

#include <math.h>

/* In hundredths: about evenly spaced on a log scale, and through 2, so as to meet the median. */
static const unsigned short decade_steps[] = {100, 110, 125, 140, 160, 180, 200, 225, 250, 280,
                                              320, 360, 400, 450, 500, 560, 625, 700, 800, 900};

struct curve {
    struct json *json;
    const struct figures *figures;
    uint64_t passed; /* durations that have been visited */
    size_t point;    /* the next to write */
    bool ended;
};

static double one_in(size_t point)
{
    size_t decade = point / COUNT_OF(decade_steps);
    return decade_steps[point % COUNT_OF(decade_steps)] * pow(10, (double)decade) / 100;
}

static void add_points(void *context, int64_t duration, uint64_t count)
{
    struct curve *curve = context;
    const struct figures *figures = curve->figures;
    for (curve->passed += count; !curve->ended; curve->point++) {
        double rarity = one_in(curve->point);
        uint64_t rank = figures->count - (uint64_t)((double)figures->count / rarity);
        if (rank > curve->passed)
            return;
        curve->ended = rank == figures->count;

        /* The histogram's values are approximate, but the two ends are known. */
        int64_t shown = curve->ended || duration > figures->max ? figures->max : duration;
        json_begin_array(curve->json, NULL);
        json_real(curve->json, NULL, rarity);
        json_signed(curve->json, NULL, rank <= 1 || shown < figures->min ? figures->min : shown);
        json_end_array(curve->json);
    }
}

void chart_json_curve(struct json *json, const struct figures *figures)
{
    json_begin_array(json, "curve");
    histogram_visit(&figures->histogram, add_points, &(struct curve){json, figures});
    json_end_array(json);
}

static void add_slice(struct json *json, struct timeline_slice slice)
{
    if (!slice.count) {
        json_null(json, NULL);
        return;
    }
    json_begin_array(json, NULL);
    json_unsigned(json, NULL, slice.count);
    json_signed(json, NULL, slice.p50);
    json_signed(json, NULL, slice.p99);
    json_signed(json, NULL, slice.max);
    json_end_array(json);
}

void chart_json_timeline(struct json *json, const struct timeline *timeline)
{
    size_t length = timeline_length(timeline);
    if (!length) {
        json_null(json, "timeline");
        return;
    }
    json_begin_object(json, "timeline");
    json_signed(json, "begin", timeline_begin(timeline));
    json_signed(json, "width", INT64_C(1) << timeline->shift);
    json_begin_array(json, "slices");
    for (size_t i = 0; i < length; i++)
        add_slice(json, timeline_slice(timeline, i));
    json_end_array(json);
    json_end_object(json);
}
