#include "session/figures.h"

#include <stdlib.h>

#include "base/units.h"
#include "buffer/stamps.h"
#include "session/lane.h"

static void add_counts(struct trace_counts *sum, const struct trace_counts *more)
{
    sum->events += more->events;
    sum->replayed += more->replayed;
    sum->bytes += more->bytes;
    sum->lost += more->lost;
    sum->gaps += more->gaps;
    sum->late += more->late;
    sum->moved += more->moved;
}

static uint64_t add_output(struct figures *sum, const struct file_lane *lane)
{
    struct framer_counts written = framer_counts(lane->framer);
    bool has_harmed = written.unwritten || written.is_failing;
    if (has_harmed && !sum->is_failing)
        sum->failure = written.failure;
    sum->has_failed |= has_harmed;
    sum->is_failing |= written.is_failing && !lane->is_replaced;
    sum->waiting_bytes += queue_size(lane->queue);
    return written.unwritten + lane->queue->dropped;
}

static double rate(uint64_t before, uint64_t now, uint64_t ns)
{
    /* One burst in the first moments would otherwise pass for a vast rate. */
    double span = (double)(ns < RATE_SAMPLE_NS ? RATE_SAMPLE_NS : ns);
    return now > before && ns ? (double)(now - before) * NS_PER_S / span : 0;
}

static void add_channel(struct figures *sum, const struct session *session,
                        const struct session_channel *channel)
{
    const struct channel *output = channel->lanes[LANE_OUTPUT];
    struct trace_counts counts = channel->history.counts;
    add_counts(&counts, &output->writer.counts);
    uint64_t unwritten = 0;
    for (const struct file_lane *lane = session->newest_lane; lane; lane = lane->older)
        if (lane->channel == channel && lane->kind == LANE_OUTPUT)
            unwritten += add_output(sum, lane);

    /* Just after a clearing, the worker may not have forgotten its own count yet. */
    uint64_t events = counts.events > unwritten ? counts.events - unwritten : 0;
    sum->events += events;
    sum->bytes += counts.bytes;
    sum->lost += counts.lost + unwritten;
    sum->unwritten += unwritten;
    sum->gaps += counts.gaps;
    sum->late += counts.late;
    sum->moved += counts.moved;
    sum->undescribed += output->undescribed;
    sum->replayed += counts.replayed;
    sum->filtered_out += channel->history.filtered_out + output->filtered_out;
    sum->is_upper_bound |= output->has_filtered && counts.lost;
    if (session->flight && channel->generation)
        sum->overwritten += flight_overwritten(session->flight, output);

    const struct rate_sample *oldest = channel->history.samples;
    while (!oldest->time && oldest + 1 < channel->history.samples + RATE_SAMPLES)
        oldest++;
    uint64_t ns = session->is_active && oldest->time ? clock_ns(CLOCK_MONOTONIC) - oldest->time : 0;
    sum->events_per_s += rate(oldest->events, events, ns);
    sum->lost_per_s += rate(oldest->lost, counts.lost + unwritten, ns);
    sum->bytes_per_s += rate(oldest->bytes, counts.bytes, ns);
}

struct figures session_figures(const struct session *session, const struct session_channel *channel)
{
    struct figures sum = {0};
    for (size_t i = 0; i < session->channels.count; i++)
        if (!channel || channel == session->channels.items[i])
            add_channel(&sum, session, session->channels.items[i]);
    return sum;
}

struct kind_tally session_tally(const struct session *session,
                                const struct session_channel *channel, const struct kind *kind)
{
    struct kind_tally sum = {0};
    for (size_t i = 0; i < session->channels.count; i++) {
        const struct session_channel *one = session->channels.items[i];
        const struct channel *output = one->lanes[LANE_OUTPUT];
        if (channel && channel != one)
            continue;
        if (kind->index < one->history.kinds.count) {
            sum.events += one->history.kinds.items[kind->index].events;
            sum.lost += one->history.kinds.items[kind->index].lost;
        }
        if (kind->index < output->choices.count) {
            sum.events += output->choices.items[kind->index].taken;
            sum.lost += output->choices.items[kind->index].lost;
        }
    }
    return sum;
}

void figures_sample(struct session *session, struct session_channel *channel, uint64_t now)
{
    struct figures figures = session_figures(session, channel);
    struct rate_sample *samples = channel->history.samples;
    if (figures.unwritten && !figures.has_failed && !channel->history.was_too_slow) {
        channel->history.was_too_slow = true;
        note(&session->log.notes,
             "the output of session \"%s\" is too slow for channel \"%s\"\nevents are dropped and "
             "counted; select fewer, or give the channel more memory or a blocking timeout.",
             session->settings.name, channel->settings.name);
    }
    /* Its facts may have been among what could not be written. */
    if (channel->history.was_failing && !figures.is_failing)
        collector_replay(session->host->collector, channel->lanes[LANE_OUTPUT]);
    channel->history.was_failing = figures.is_failing;
    memmove(samples, samples + 1, (RATE_SAMPLES - 1) * sizeof(*samples));
    samples[RATE_SAMPLES - 1] =
        (struct rate_sample){now, figures.events, figures.lost, figures.bytes};
}

void figures_carry(struct session_channel *channel)
{
    struct channel *output = channel->lanes[LANE_OUTPUT];
    struct channel_history *history = &channel->history;
    add_counts(&history->counts, &output->writer.counts);
    history->filtered_out += output->filtered_out;
    output->writer.counts = (struct trace_counts){0};
    output->filtered_out = 0;

    if (output->choices.count > history->kinds.count &&
        array_reserve(&history->kinds, output->choices.count))
        history->kinds.count = output->choices.count;
    for (size_t i = 0; i < output->choices.count && i < history->kinds.count; i++) {
        struct kind_choice *choice = &output->choices.items[i];
        history->kinds.items[i].events += choice->taken;
        history->kinds.items[i].lost += choice->lost;
        choice->taken = choice->lost = 0;
    }
}

void figures_forget(struct session_channel *channel)
{
    figures_carry(channel);
    free(channel->history.kinds.items);
    channel->history = (struct channel_history){0};
}
