/* What a session records: its channels, their rules and contexts, and the processes it tracks. */
#include <stdlib.h>

#include "base/units.h"
#include "buffer/stamps.h"
#include "session/lane.h"

enum {
    CHANNELS_MAX = 256,
    RULES_MAX = 4096, /* in a channel */
    LEAST_FILE_SIZE = 4096,
};

#define SUBBUFFERS_MAX (UINT64_C(64) << 30)

struct session_channel *session_find_channel(const struct session *session, const char *name)
{
    for (size_t i = 0; i < session->channels.count; i++)
        if (strcmp(session->channels.items[i]->settings.name, name) == 0)
            return session->channels.items[i];
    return NULL;
}

static int check_channel(const struct session *session, const struct channel_settings *settings,
                         struct error *error)
{
    if (session_check_name("channel", settings->name, error) < 0)
        return -1;
    if (strchr(settings->name, '@'))
        return error_usage(error, "\"%s\" cannot name a channel: @ marks a channel's later traces",
                           settings->name);
    if (strcmp(settings->name, "metadata") == 0)
        return error_usage(error, "\"metadata\" cannot name a channel: it names a file of a trace");
    if (session_find_channel(session, settings->name))
        return error_fail(error, "session \"%s\" has a channel \"%s\" already",
                          session->settings.name, settings->name);
    if (session->channels.count == (session->settings.is_flat ? 1 : CHANNELS_MAX))
        return error_fail(error, "session \"%s\" cannot have more than %zu channels",
                          session->settings.name, session->channels.count);
    if (settings->overwrites && settings->blocking_us && !session->flight)
        return error_usage(error, "a channel either overwrites or blocks, not both");
    if (settings->files.count && !settings->files.size)
        return error_usage(error, "--tracefile-count needs --tracefile-size");
    if (settings->subbuf_size > SUBBUFFERS_MAX ||
        settings->subbuf_count >
            SUBBUFFERS_MAX / (settings->subbuf_size ? settings->subbuf_size : 1 << 20))
        return error_usage(error, "a channel's sub-buffers may take %s at most",
                           format_size(SUBBUFFERS_MAX).string);
    return 0;
}

int session_add_channel(struct session *session, const struct channel_settings *settings,
                        struct session_channel **out, struct error *error)
{
    if (check_channel(session, settings, error) < 0)
        return -1;
    struct arena *arena = &session->arena;
    struct session_channel *channel = arena_allocate(arena, sizeof(*channel));
    const char *name = arena_string(arena, settings->name);
    if (!channel || !name || !arena_push(arena, &session->channels, channel))
        return error_no_memory(error);
    channel->settings = *settings;
    channel->settings.name = name;
    channel->settings.is_enabled = false;
    channel->settings.overwrites |= session->flight != NULL;
    if (settings->files.size && settings->files.size < LEAST_FILE_SIZE)
        channel->settings.files.size = LEAST_FILE_SIZE;

    struct channel *lanes[LANE_COUNT] = {0};
    if (lanes_create(session, channel, &channel->contexts, lanes, error) < 0) {
        session->channels.count--;
        return -1;
    }
    memcpy(channel->lanes, lanes, sizeof(lanes));
    *out = channel;
    return session_enable_channel(session, channel, settings->is_enabled, error);
}

int session_enable_channel(struct session *session, struct session_channel *channel, bool enable,
                           struct error *error)
{
    if (session->is_active && enable != channel->settings.is_enabled) {
        if (enable && !channel->generation &&
            lanes_begin(session, channel, channel->lanes, error) < 0)
            return -1;
        lanes_switch(session, enable ? NULL : channel->lanes, enable ? channel->lanes : NULL);
    }
    channel->settings.is_enabled = enable;
    return 0;
}

/* So that each event is judged by the rules of its own time. */
static void begin_change(struct session *session)
{
    if (session->is_active)
        collector_sync(session->host->collector);
}

static void end_change(struct session *session)
{
    struct error error;
    if (session->is_active && collector_update(session->host->collector, &error) < 0)
        note(&session->log.notes, "%s", error.message);
}

static bool same_lists(const string_list *a, const string_list *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    return a->count == b->count;
}

static bool same_rules(const struct event_rule *a, const struct event_rule *b)
{
    return same_lists(&a->patterns, &b->patterns) && same_lists(&a->exclusions, &b->exclusions) &&
           a->most_severe == b->most_severe && a->least_severe == b->least_severe &&
           (a->filter && b->filter ? strcmp(a->filter, b->filter) == 0 : a->filter == b->filter);
}

static void set_rule(struct session *session, struct session_channel *channel, size_t index,
                     bool enable)
{
    begin_change(session);
    for (enum lane_kind kind = 0; kind < LANE_COUNT; kind++) {
        if (channel->lanes[kind]) {
            channel->lanes[kind]->rules.items[index]->is_enabled = enable;
            channel->lanes[kind]->has_changed = true;
        }
    }
    end_change(session);
}

int session_add_rule(struct session *session, struct session_channel *channel,
                     const struct event_rule *rule, struct error *error)
{
    const struct channel *first = channel->lanes[LANE_OUTPUT];
    size_t count = first->rules.count;
    for (size_t i = 0; i < count; i++) {
        bool was_enabled = first->rules.items[i]->is_enabled;
        if (same_rules(&first->rules.items[i]->given, rule)) {
            set_rule(session, channel, i, true);
            return was_enabled;
        }
    }
    if (count == RULES_MAX)
        return error_fail(error, "channel \"%s\" has %d rules, which is the limit; use * in them",
                          channel->settings.name, RULES_MAX);

    begin_change(session);
    int result = 0;
    for (enum lane_kind kind = 0; kind < LANE_COUNT && result == 0; kind++)
        if (channel->lanes[kind])
            result = channel_add_rule(channel->lanes[kind], rule, error);
    for (enum lane_kind kind = 0; kind < LANE_COUNT && result < 0; kind++)
        if (channel->lanes[kind] && channel->lanes[kind]->rules.count > count)
            filter_free(
                &channel->lanes[kind]->rules.items[--channel->lanes[kind]->rules.count]->filter);
    end_change(session);
    return result;
}

void session_disable_rule(struct session *session, struct session_channel *channel, size_t index)
{
    set_rule(session, channel, index, false);
}

/* Every event of a trace has the same contexts, so a channel that has begun goes on in another. */
int session_add_context(struct session *session, struct session_channel *channel, const char *name,
                        struct error *error)
{
    for (size_t i = 0; i < channel->contexts.count; i++)
        if (strcmp(channel->contexts.items[i], name) == 0)
            return 0;
    if (channel->generation && session->settings.is_flat)
        return error_fail(error, "session \"%s\" is one trace, which has begun with its contexts",
                          session->settings.name);
    string_list contexts = channel->contexts;
    if (!arena_push(&session->arena, &contexts, arena_string(&session->arena, name)) ||
        session->arena.failed)
        return error_no_memory(error);

    struct channel *lanes[LANE_COUNT] = {0};
    if (lanes_create(session, channel, &contexts, lanes, error) < 0)
        return -1;
    const struct channel *old = channel->lanes[LANE_OUTPUT];
    bool is_new = lanes[LANE_OUTPUT]->writer.contexts.count > old->writer.contexts.count;
    int result = is_new && channel->generation ? lanes_begin(session, channel, lanes, error) : 0;
    if (result == 0)
        channel->contexts = contexts;
    if (result < 0 || !is_new) {
        lanes_remove(session, lanes);
        return result;
    }
    if (old->state == CHANNEL_ON)
        lanes_switch(session, channel->lanes, lanes);
    figures_carry(channel);
    lanes_remove(session, channel->lanes);
    memcpy(channel->lanes, lanes, sizeof(lanes));
    return 0;
}

void session_track(struct session *session, enum tracked_attribute attribute,
                   struct tracked tracked)
{
    struct tracked *old = &session->tracker.of[attribute];
    bool has_more =
        old->is_limited && (!tracked.is_limited || tracked.values.count > old->values.count);
    begin_change(session);
    free(old->values.items);
    *old = tracked;
    end_change(session);
    if (has_more)
        session_replay_facts(session);
}

/* Returns each lane of each channel in turn, then NULL. `*position` starts at 0. */
static struct channel *next_lane(const struct session *session, size_t *position)
{
    struct channel *lane = NULL;
    for (; !lane && *position < session->channels.count * LANE_COUNT; ++*position)
        lane = session->channels.items[*position / LANE_COUNT]->lanes[*position % LANE_COUNT];
    return lane;
}

/* A snapshot gets the facts when it is taken. */
void session_replay_facts(struct session *session)
{
    struct channel *lane;
    for (size_t position = 0; (lane = next_lane(session, &position));) {
        if (!lane->config.has_facts_last)
            collector_replay(session->host->collector, lane);
    }
}

void session_regenerate_metadata(struct session *session)
{
    session->clock_offset = metadata_clock_offset();
    struct channel *lane;
    for (size_t position = 0; (lane = next_lane(session, &position));) {
        if (lane->config.only_appends && lane->writer.outlet)
            continue;
        metadata_set_clock_offset(lane->writer.schema, session->clock_offset);
        lane->writer.owes_metadata = true;
        if (lane->writer.outlet && session->chunk_is_used)
            trace_writer_flush(&lane->writer, session->host->collector->drained);
    }
}

void session_mark_gap(struct session *session, uint64_t since)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    struct channel *lane;
    for (size_t position = 0; (lane = next_lane(session, &position));) {
        if (lane->state != CHANNEL_ON)
            continue;
        trace_writer_lose(&lane->writer, 0, since, now);
        ledger_lose(session->host->collector, lane, NULL, 0, 0, since, now);
    }
}

void session_review(const struct session *session, const struct notes *notes)
{
    for (size_t i = 0; i < session->channels.count; i++)
        if (session->channels.items[i]->settings.is_enabled)
            channel_review(session->channels.items[i]->lanes[LANE_OUTPUT],
                           &session->host->collector->kinds, notes);
}
