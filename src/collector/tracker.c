#include "collector/tracker.h"

#include <stdlib.h>

size_t tracked_find(const struct tracked *tracked, uint32_t value)
{
    size_t at = 0;
    while (at < tracked->values.count && tracked->values.items[at] != value)
        at++;
    return at;
}

bool tracker_is_limited(const struct tracker *tracker)
{
    for (size_t i = 0; tracker && i < TRACKED_COUNT; i++)
        if (tracker->of[i].is_limited)
            return true;
    return false;
}

bool tracker_takes(const struct tracker *tracker, uint32_t pid, uint32_t uid, uint32_t gid)
{
    const uint32_t values[TRACKED_COUNT] = {pid, uid, gid};
    for (size_t i = 0; tracker && i < TRACKED_COUNT; i++) {
        const struct tracked *tracked = &tracker->of[i];
        if (tracked->is_limited && tracked_find(tracked, values[i]) == tracked->values.count)
            return false;
    }
    return true;
}

void tracker_free(struct tracker *tracker)
{
    for (size_t i = 0; i < TRACKED_COUNT; i++)
        free(tracker->of[i].values.items);
}
