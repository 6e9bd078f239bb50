#include "daemon/viewers.h"

void viewers_welcome(struct session *session)
{
    struct collector *collector = session->host->collector;
    if (!session->live || !live_welcome_begin(session->live))
        return;
    for (size_t i = 0; i < session->channels.count; i++) {
        struct channel *lane = session->channels.items[i]->lanes[LANE_LIVE];
        if (!lane || lane->state != CHANNEL_ON)
            continue;
        /* Facts that shared a parcel with events would go to every viewer. */
        trace_writer_flush(&lane->writer, collector->drained);
        collector_replay(collector, lane);
    }
    live_welcome_end(session->live);
}
