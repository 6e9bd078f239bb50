/* The part of the rule engine that judges single events, and the gaps between them. */
#pragma once

#include "analysis/rule/rule_watch.h"

struct event_fit {
    struct rule_watch *watch;
    struct condition condition; /* zeroed if the rule has none, or the class lacks its fields */
};

/* The rules that a class's events concern. */
struct class_watches {
    bool known;
    ARRAY(struct event_fit) fits;
};

/* Zero it, and fill `watches`. */
struct rule_events {
    struct watch_list watches;
    ARRAY(struct class_watches) classes; /* all of its capacity is in use */
};

int events_judge(struct rule_events *events, struct rule_scene *scene, const struct event *event,
                 struct error *error);

static inline bool events_may_concern(const struct rule_events *events, size_t class_index)
{
    return class_index >= events->classes.capacity || !events->classes.items[class_index].known ||
           events->classes.items[class_index].fits.count;
}

/* For a "silent" rule: announces a gap that has grown too long, and at the end concludes it. */
int gap_catch_up(struct rule_watch *watch, struct rule_scene *scene, bool at_end,
                 struct error *error);

/* It leaves the copies of events to the scene's store. */
void events_free(struct rule_events *events);
