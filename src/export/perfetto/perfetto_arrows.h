/*
 * Arrows along each complete flow. Perfetto joins the events that carry one id, but an event is
 * written long before its flow is known to complete. So the packets first go to a draft, each
 * complete flow leaves a mark for each of its events, and the draft is then copied with the ids put
 * in. Nothing is held back in memory, and the packets keep their order.
 */
#pragma once

#include "base/pair_sort.h"
#include "export/exporter.h"

struct drawn_flow {
    struct perfetto_arrows *arrows;
    struct flow_definition *definition;
    struct flow_matcher *matcher;
    uint64_t complete;
};

/* A zeroed one has no flows. It must not move once it is open. */
struct perfetto_arrows {
    ARRAY(struct drawn_flow) flows;
    struct pair_sort marks; /* a packet's offset; twice an id, plus 1 if it terminates there */
    uint64_t last_id;
};

int perfetto_arrows_open(struct perfetto_arrows *arrows, const struct export_request *request,
                         struct error *error);
void perfetto_arrows_free(struct perfetto_arrows *arrows);

bool perfetto_arrows_may_touch(const struct perfetto_arrows *arrows,
                               const struct event_class *class);

/* `packet` is the offset in the draft of the packet that shows the event. */
int perfetto_arrows_offer(struct perfetto_arrows *arrows, const struct event *event,
                          uint64_t packet, struct error *error);

/* Copies the draft, which has been flushed, to the file at `path`. */
int perfetto_arrows_finish(struct perfetto_arrows *arrows, const struct buffered_file *draft,
                           const char *path, struct text *remarks, struct error *error);
