#include "export/ctf/ctf_loss.h"

static bool has_events(const struct ctf_loss *loss)
{
    return loss->events || loss->has_unknown_count;
}

bool ctf_loss_goes_on(const struct ctf_loss *loss, const struct notice *notice)
{
    return loss->packets && !has_events(loss) && notice->kind == NOTICE_LOST_EVENTS &&
           notice->begin == loss->begin && notice->end >= loss->end;
}

void ctf_loss_add(struct ctf_loss *loss, const struct notice *notice)
{
    loss->begin = notice->begin;
    loss->end = notice->end;
    if (notice->kind == NOTICE_LOST_EVENTS) {
        loss->events = notice->count;
        loss->has_unknown_count = !notice->count;
    } else {
        loss->packets = notice->count ? notice->count : 1;
        loss->packets_end = notice->end;
    }
}

/* Returns the clock's first value that is not earlier. A search undoes its rounding exactly. */
static uint64_t cycles_at(const struct stream_plan *plan, int64_t time)
{
    uint64_t low = 0, high = plan->clock ? UINT64_MAX - 1 : 0;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (stream_plan_time(plan, middle) < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int64_t within(struct ctf_span span, int64_t time)
{
    if (time == INT64_MAX)
        return span.last;
    return time == INT64_MIN && span.first <= span.last ? span.first : time;
}

int ctf_loss_write(struct ctf_loss *loss, struct ctf_stream *stream, struct ctf_span span,
                   struct error *error)
{
    const struct ctf_loss lost = *loss;
    *loss = (struct ctf_loss){0};
    if (!lost.packets && !has_events(&lost))
        return 0;
    const struct stream_plan *plan = stream->class->old;
    uint64_t end = cycles_at(plan, within(span, lost.end));
    uint64_t begin = cycles_at(plan, within(span, lost.begin));
    if (lost.begin == INT64_MIN && begin > end)
        begin = end;
    if (ctf_stream_flush(stream, error) < 0)
        return -1;

    /* A total in the first packet of a stream that began earlier is how CTF says "some". */
    if (lost.has_unknown_count && !lost.packets && !stream->has_packets) {
        stream->sequence = stream->discarded = 1;
        return ctf_stream_mark(stream, begin, end, error);
    }
    if ((!stream->has_packets || stream->end < begin) &&
        ctf_stream_mark(stream, begin, begin, error) < 0)
        return -1;
    stream->sequence += lost.packets ? lost.packets : lost.has_unknown_count;
    stream->discarded += lost.events;
    return ctf_stream_mark(
        stream, lost.packets ? cycles_at(plan, within(span, lost.packets_end)) : end, end, error);
}
