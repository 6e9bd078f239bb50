#include "recover/repair.h"

#include <stdio.h>

#include "base/files.h"
#include "recover/append.h"
#include "recover/mend.h"
#include "recover/packet_file.h"

bool is_recording(const struct trace_folder *folder)
{
    const struct trace *trace = folder->trace;
    return trace && trace->has_trailers && trace->schema->has_uuid &&
           trace->schema->clocks.count == 1 &&
           (trace->schema->version > 1 || trace->schema->big_endian == HOST_IS_BIG_ENDIAN);
}

bool is_chunk_of(const struct trace_folder *folder, const uint8_t *uuid)
{
    return is_recording(folder) && memcmp(folder->trace->schema->uuid, uuid, UUID_SIZE) == 0;
}

bool is_first_chunk(const struct catalogue *catalogue, size_t index)
{
    const struct trace_folder *folder = catalogue->folders.items[index];
    if (!is_recording(folder))
        return false;
    size_t first = 0;
    while (!is_chunk_of(catalogue->folders.items[first], folder->trace->schema->uuid))
        first++;
    return first == index;
}

int repair_gather(struct repair *repair, const struct catalogue *catalogue, const uint8_t *uuid,
                  struct error *error)
{
    for (size_t i = 0; i < catalogue->folders.count; i++)
        if (is_chunk_of(catalogue->folders.items[i], uuid) &&
            !array_push(&repair->chunks, catalogue->folders.items[i]))
            return error_no_memory(error);
    return 0;
}

static bool is_archived(const struct trace_folder *folder)
{
    return strstr(folder->path, "/archives/") != NULL;
}

/* Metadata only grows, and a new class must not take the id that another chunk gives to one. */
static const struct trace_folder *last_chunk(const chunk_list *chunks)
{
    const struct trace_folder *last = NULL;
    for (size_t i = 0; i < chunks->count; i++) {
        const struct trace_folder *chunk = chunks->items[i];
        if (!last || chunk->metadata.st_size > last->metadata.st_size ||
            (chunk->metadata.st_size == last->metadata.st_size &&
             is_archived(chunk) <= is_archived(last)))
            last = chunk;
    }
    return last;
}

/* Names the folder for a chunk, or for a trace that has none, and in a copy makes it. */
static int prepare_folder(struct repair *repair, const struct trace_folder *chunk,
                          char path[PATH_MAX], struct error *error)
{
    const char *rest = chunk ? chunk->path + strlen(repair->root) : "";
    if (snprintf(path, PATH_MAX, "%s%s%s", repair->target ? repair->target : repair->root,
                 *rest && *rest != '/' ? "/" : "", rest) >= PATH_MAX - FILE_NAME_MAX)
        return error_fail(error, "the path %.200s... is too long", path);
    if (repair->target && !make_folder(path) && errno != EEXIST)
        return error_from_errno(error, "cannot make the folder %s", path);
    return 0;
}

static int mend_chunk(struct repair *repair, struct mending *mending,
                      const struct trace_folder *chunk, struct error *error)
{
    char path[PATH_MAX];
    struct text metadata = {0};
    if (!repair->target)
        return mend_folder(mending, chunk, NULL, error);
    int result = prepare_folder(repair, chunk, path, error) < 0 ||
                         metadata_file_read(chunk->path, &metadata, error) < 0 ||
                         metadata_file_write(path, &metadata, error) < 0
                     ? -1
                     : mend_folder(mending, chunk, path, error);
    text_free(&metadata);
    return result;
}

static uint64_t later(uint64_t one, uint64_t other)
{
    return one > other ? one : other;
}

/* The sum of the losses that the channel was told of after one time, and up to another. */
static struct loss losses_between(const struct plan *plan, uint64_t after, uint64_t until)
{
    struct loss sum = {0};
    uint64_t key = plan_key(plan);
    for (size_t i = 0; i < plan->leftover->losses.count; i++) {
        const struct ledger_loss *loss = &plan->leftover->losses.items[i];
        if (loss->channel == key && loss->end > after && loss->end <= until)
            loss_add(&sum, (struct loss){loss->begin, loss->end, loss->count, !loss->count});
    }
    return sum;
}

/* Returns why events may be missing that neither the trace nor the buffers count, or NULL. */
static const char *find_gap(const struct leftover *leftover, const struct ledger_entry *entry,
                            const struct mending *mending)
{
    if (!entry || leftover->header.is_incomplete ||
        entry->forgotten > later(mending->last_loss, entry->earlier))
        return "the collector's ledger had no room for all that it should say";
    if (entry->released > later(mending->last_event, entry->earlier_event) ||
        (mending->torn_end && mending->torn_end <= entry->released))
        return "they had left the buffers, and are not in the trace";
    return NULL;
}

static struct loss settle_with_tail(const struct repair *repair, const struct mending *mending)
{
    const struct tail *tail = repair->tail;
    const struct plan *plan = tail->plan;
    const struct ledger_entry *entry =
        leftover_entry(plan->leftover, plan_key(plan), ENTRY_CHANNEL, 0);
    uint64_t earlier = entry ? entry->earlier : plan->head.since;

    struct loss loss = losses_between(plan, later(mending->last_loss, earlier), UINT64_MAX);
    if (!mending->has_recovered_losses)
        loss_add(&loss, tail->loss);
    const char *cause = find_gap(plan->leftover, entry, mending);
    if (cause) {
        earlier = entry && entry->earlier_event < earlier ? entry->earlier_event : earlier;
        note(repair->notes, "an unknown number of events is lost: %s", cause);
        loss_add(&loss, (struct loss){later(mending->last_event, earlier), tail->last_heard, 0, 1});
    }
    loss.begin = later(loss.begin, earlier);
    return loss;
}

/* A recording that ended well looks no different from one that was cut between two packets. */
static bool may_be_cut_short(const struct repair *repair, const struct mending *mending,
                             const struct trace_folder *last)
{
    const struct schema_clock *clock = last->trace->schema->clocks.items[0];
    if (mending->torn || repair->is_cut_short)
        return true;
    return mending->highest_stream < STREAMS_APART && !is_archived(last) && clock->has_uuid &&
           !is_this_boot(clock->uuid);
}

static struct loss settle_losses(const struct repair *repair, const struct mending *mending,
                                 const struct trace_folder *last)
{
    uint64_t end = later(mending->last_event, mending->last_loss);
    struct loss loss = repair->tail ? settle_with_tail(repair, mending) : (struct loss){0};
    if (mending->hides_damage || (!repair->tail && last && may_be_cut_short(repair, mending, last)))
        loss_add(&loss, (struct loss){end, end, 0, 1});
    return loss;
}

/* An output that fails counts events as lost which the buffers may still have. */
static bool may_count_twice(const struct mending *mending, const struct appendix *appendix)
{
    return appendix->events && appendix->first_time <= mending->last_loss &&
           mending->lost_lately >
               losses_between(appendix->tail->plan, mending->lately, mending->last_loss).events;
}

static void count(struct repair *repair, const struct mending *mending,
                  const struct appendix *appendix)
{
    const struct tail *tail = repair->tail;
    const struct trace_folder *last = last_chunk(&repair->chunks);
    bool has_filter = last ? last->trace->loss_is_upper_bound : tail->channel->has_filtered;
    uint64_t lost = mending->lost + appendix->loss.events;
    repair->counts = (struct repair_counts){
        .written = mending->events,
        .mended = mending->mended,
        .added = appendix->events,
        .facts = appendix->facts,
        .lost = lost,
        .lost_after = appendix->loss.events,
        .torn = mending->torn,
        .processes = tail ? tail->processes : 0,
        .running = tail ? tail->running : 0,
        .has_buffers = tail != NULL,
        .has_gaps = mending->gaps || appendix->loss.gaps,
        .is_upper_bound = lost && (has_filter || (tail && may_count_twice(mending, appendix))),
        .met_damage = mending->met_damage || (tail && tail->met_damage),
    };
}

static int complete(struct repair *repair, const struct mending *mending, struct error *error)
{
    const struct trace_folder *last = last_chunk(&repair->chunks);
    struct appendix appendix = {
        .folder = repair->path,
        .schema = last ? last->trace->schema : NULL,
        .highest_stream = mending->highest_stream,
        .tail = repair->tail,
        .overlap = mending->overlap,
        .loss = settle_losses(repair, mending, last),
    };
    /* A whole trace has every fact already: replayed at its start, or as an event. */
    appendix.wants_facts =
        !mending->has_start || mending->met_damage || loss_is_any(&appendix.loss);

    int result = prepare_folder(repair, last, repair->path, error);
    if (result == 0 && last)
        result = metadata_file_read(last->path, &appendix.metadata, error);
    if (result == 0)
        result = append_to_trace(&appendix, error);
    text_free(&appendix.metadata);
    count(repair, mending, &appendix);
    return result;
}

int repair_run(struct repair *repair, struct error *error)
{
    struct overlap overlap = {0};
    struct mending mending = {repair->tail, &overlap, repair->notes};
    if (!repair->tail && !repair->chunks.count)
        return error_fail(error, "there is nothing to recover in %s", repair->root);

    int result = repair->tail ? overlap_index(&overlap, repair->tail, error) : 0;
    for (size_t i = 0; i < repair->chunks.count && result == 0; i++)
        result = mend_chunk(repair, &mending, repair->chunks.items[i], error);
    if (result == 0)
        result = complete(repair, &mending, error);
    overlap_free(&overlap);
    return result;
}
