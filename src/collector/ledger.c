#include "collector/ledger.h"

#include <sys/stat.h>

#include "base/checksum.h"
#include "base/units.h"
#include "buffer/stamps.h"
#include "collector/collector.h"

enum {
    FIRST_SAMPLES = 256 /* these reach back further than any watermark lags */
};

/* Sweeps go by a file's age, which writing to a mapping does not change. */
#define TOUCH_NS (3600 * NS_PER_S)

static bool is_listed(const struct channel *channel)
{
    return channel->state == CHANNEL_ON && channel->config.is_stored;
}

static void add_number(struct text *text, size_t number)
{
    text_add_bytes(text, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

static void add_string(struct text *text, const char *string)
{
    text_add(text, string ? string : "");
    text_add_char(text, '\0');
}

static void add_strings(struct text *text, const string_list *strings)
{
    add_number(text, strings->count);
    for (size_t i = 0; i < strings->count; i++)
        add_string(text, strings->items[i]);
}

static void add_env(struct text *text, const struct schema *schema)
{
    size_t count = 0;
    for (size_t i = 0; i < schema->env.count; i++)
        count += schema->env.items[i].value.kind == VALUE_STRING;
    add_number(text, 2 * count);
    for (size_t i = 0; i < schema->env.count; i++) {
        if (schema->env.items[i].value.kind == VALUE_STRING) {
            add_string(text, schema->env.items[i].name);
            add_string(text, schema->env.items[i].value.string.bytes);
        }
    }
}

static void add_choice(struct text *text, const struct channel *channel)
{
    static const struct tracker everyone;
    const struct tracker *tracker = channel->config.tracker ? channel->config.tracker : &everyone;
    for (const struct tracked *of = tracker->of; of < tracker->of + TRACKED_COUNT; of++) {
        add_number(text, of->is_limited);
        add_number(text, of->values.count);
        text_add_bytes(text, of->values.items, of->values.count * sizeof(uint32_t));
    }

    size_t enabled = 0;
    for (size_t i = 0; i < channel->rules.count; i++)
        enabled += channel->rules.items[i]->is_enabled;
    add_number(text, enabled);
    for (size_t i = 0; i < channel->rules.count; i++) {
        const struct event_rule *rule = &channel->rules.items[i]->given;
        if (!channel->rules.items[i]->is_enabled)
            continue;
        add_number(text, rule->most_severe);
        add_number(text, rule->least_severe);
        add_string(text, rule->filter);
        add_strings(text, &rule->patterns);
        add_strings(text, &rule->exclusions);
    }
}

static void release_up_to(struct ledger_entry *entry, uint64_t time)
{
    if (entry && entry->released < time)
        entry->released = time;
}

/* Earlier events were chosen in another way, so they can no longer be taken from the buffers. */
static void follow_choice(struct collector *collector, struct channel *channel, uint32_t digest)
{
    struct ledger_account *account = &channel->account;
    if (account->since && account->choice_digest == digest)
        return;
    if (!account->since) {
        struct ledger_entry entry = {ENTRY_CHANNEL,
                                     .key = ledger_key(channel->writer.schema->uuid, UUID_SIZE)};
        entry.earlier = entry.earlier_event = collector->merge.watermark;
        account->entry = ledger_file_add_entry(&collector->ledger, entry);
    }
    release_up_to(account->entry, channel->writer.streams[0]->end);
    account->since = collector->merge.watermark;
    account->choice_digest = digest;
}

static void add_channel(struct text *text, struct collector *collector, struct channel *channel)
{
    const struct trace_writer *writer = &channel->writer;
    struct text choice = {0};
    add_choice(&choice, channel);
    follow_choice(collector, channel, crc32c(0, choice.data, choice.length));

    struct ledger_channel head = {
        .clock_offset = clock_to_ns(writer->schema->clocks.items[0], 0),
        .since = channel->account.since,
        .writes_ctf2 = channel->config.writes_ctf2,
        .is_spare = channel->config.is_spare,
    };
    memcpy(head.uuid, writer->schema->uuid, UUID_SIZE);
    text_add_bytes(text, &head, sizeof(head));
    add_string(text, channel->config.stored_in);
    add_env(text, writer->schema);
    add_number(text, writer->contexts.count);
    text_add_bytes(text, writer->contexts.items, writer->contexts.count * sizeof(struct context));
    text_add_bytes(text, choice.data, choice.length);
    text->failed |= choice.failed;
    text_free(&choice);
}

static void open_ledger(struct collector *collector)
{
    struct ledger *ledger = &collector->ledger;
    bool has_told = ledger->has_told_failure;
    if (!ledger_file_create(ledger, collector->runtime)) {
        if (!has_told)
            note(collector->notes,
                 "cannot keep a ledger in %s: %s\nshould this recording be killed, recover can "
                 "mend its trace but not add to it.",
                 collector->runtime->path, strerror(errno));
        ledger->has_told_failure = true;
        return;
    }
    uint64_t samples = collector->clocks.count;
    ledger->file->header.began = ledger->touched = collector->began;
    ledger->sampled = samples > FIRST_SAMPLES ? samples - FIRST_SAMPLES : 0;
    ledger_follow_clocks(collector);
    for (size_t i = 0; i < collector->sources.count; i++)
        ledger_hold(collector, collector->sources.items[i]);
}

void ledger_describe(struct collector *collector)
{
    struct ledger *ledger = &collector->ledger;
    bool any = false;
    for (size_t i = 0; i < collector->channels.count; i++)
        any |= is_listed(collector->channels.items[i]);
    if (!any)
        ledger_close(collector);
    else if (!ledger->file)
        open_ledger(collector);
    if (!ledger->file)
        return;

    struct ledger_header *header = &ledger->file->header;
    memcpy(header->counters, collector->selection.counters, sizeof(header->counters));
    header->counter_count = collector->selection.counter_count;
    struct text text = {0};
    for (size_t i = 0; i < collector->channels.count; i++)
        if (is_listed(collector->channels.items[i]))
            add_channel(&text, collector, collector->channels.items[i]);
    ledger_file_describe(ledger, &text);
    text_free(&text);

    for (size_t i = 0; i < collector->channels.count; i++) {
        struct channel *channel = collector->channels.items[i];
        if (!is_listed(channel) && channel->account.entry)
            channel->account.entry->subject = ENTRY_FREE;
        if (!is_listed(channel))
            channel->account = (struct ledger_account){0};
    }
}

void ledger_close(struct collector *collector)
{
    if (!collector->ledger.file)
        return;
    for (size_t i = 0; i < collector->channels.count; i++)
        collector->channels.items[i]->account = (struct ledger_account){0};
    for (size_t i = 0; i < collector->sources.count; i++) {
        ledger_let_go(collector->sources.items[i]);
        ledger_forget(collector->sources.items[i]);
    }
    ledger_file_remove(&collector->ledger);
}

void ledger_begin_chunk(struct channel *channel)
{
    const struct packer *stream = channel->writer.streams[0];
    channel->account.chunk_began = clock_ns(CLOCK_MONOTONIC);
    channel->account.chunk_follows = stream ? stream->end : 0;
}

void ledger_note_failure(struct collector *collector)
{
    if (collector->ledger.file)
        collector->ledger.file->header.has_failed = 1;
}

void ledger_follow_clocks(struct collector *collector)
{
    struct ledger *ledger = &collector->ledger;
    const struct clock_map *clocks = &collector->clocks;
    if (!ledger->file)
        return;
    if (ledger->sampled > clocks->count)
        ledger->sampled = 0;
    ledger->file->header.first = clocks->first;
    for (; ledger->sampled < clocks->count; ledger->sampled++)
        ledger_file_add_sample(ledger, clocks->ring[ledger->sampled % CLOCK_SAMPLES]);

    if (collector->last_pass - ledger->touched < TOUCH_NS)
        return;
    ledger->touched = collector->last_pass;
    futimens(ledger->fd, NULL);
    for (size_t i = 0; i < collector->sources.count; i++)
        futimens(collector->sources.items[i]->fd, NULL);
}

void ledger_mark(struct collector *collector)
{
    for (size_t i = 0; i < collector->channels.count; i++) {
        struct channel *channel = collector->channels.items[i];
        if (channel->account.entry)
            channel->account.marked_end = channel->writer.streams[0]->end;
    }
}

void ledger_release(struct collector *collector)
{
    if (!collector->ledger.file)
        return;
    uint64_t settled = collector->released_early ? 0 : collector->marked;
    if (settled)
        collector->ledger.file->header.settled = settled;
    for (size_t i = 0; i < collector->channels.count; i++) {
        const struct ledger_account *account = &collector->channels.items[i]->account;
        release_up_to(account->entry, account->marked_end);
        if (account->entry && account->chunk_began && account->chunk_began <= settled) {
            account->entry->earlier = account->chunk_began;
            account->entry->earlier_event = account->chunk_follows;
        }
    }
    ledger_in_order();
}

static uint64_t key_of(const struct source *source)
{
    return ledger_key(source->file_name, strlen(source->file_name));
}

void ledger_hold(struct collector *collector, struct source *source)
{
    if (!collector->ledger.file)
        return;
    for (uint32_t id = 0; id < source->events.count; id++)
        if (source->events.items[id].lost)
            ledger_pass_on(collector, source, id);
    struct ledger_entry entry = {ENTRY_HELD, source->identity.pid, key_of(source)};
    entry.claims = atomic_load(&source->file->header.claims);
    source->entry = ledger_file_add_entry(&collector->ledger, entry);
}

void ledger_let_go(struct source *source)
{
    if (source->entry)
        source->entry->subject = ENTRY_LET_GO;
    ledger_in_order();
}

void ledger_forget(struct source *source)
{
    for (size_t id = 0; id < source->events.count; id++) {
        if (source->events.items[id].entry)
            source->events.items[id].entry->subject = ENTRY_FREE;
        source->events.items[id].entry = NULL;
    }
    if (source->entry)
        source->entry->subject = ENTRY_FREE;
    source->entry = NULL;
}

void ledger_lose(struct collector *collector, const struct channel *channel,
                 const struct source *source, uint32_t id, uint64_t count, uint64_t begin,
                 uint64_t end)
{
    if (!channel->account.entry)
        return;
    struct ledger_loss *slot = ledger_file_next_loss(&collector->ledger);
    for (size_t i = 0; slot->end && i < collector->channels.count; i++) {
        struct ledger_entry *entry = collector->channels.items[i]->account.entry;
        if (entry && entry->key == slot->channel)
            entry->forgotten = slot->end;
    }
    ledger_in_order();
    slot->end = 0;
    ledger_in_order();
    *slot = (struct ledger_loss){
        .begin = begin,
        .channel = channel->account.entry->key,
        .buffer = source ? key_of(source) : 0,
        .count = count,
        .passed_on = source ? source->events.items[id].lost : 0,
        .id = id,
    };
    ledger_in_order();
    slot->end = end;
    ledger_in_order();
}

void ledger_pass_on(struct collector *collector, struct source *source, uint32_t id)
{
    struct source_event *event = &source->events.items[id];
    struct ledger_entry entry = {ENTRY_LOSSES, id, key_of(source), {.passed_on = event->lost}};
    if (event->entry)
        event->entry->passed_on = event->lost;
    else if (collector->ledger.file)
        event->entry = ledger_file_add_entry(&collector->ledger, entry);
}
