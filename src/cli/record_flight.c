#include "cli/record_flight.h"

#include <malloc.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "buffer/stamps.h"
#include "cli/output.h"
#include "output/queue.h"

enum {
    TRIGGERED_TOLD = 10,
    WARM_BLOCK = 1 << 20,
    WARM_MAX = 96 << 20,
    /* A watcher that makes programs wait is behind by no more than its queue and their pools. */
    UNJUDGED_MAX_IF_BLOCKING = 1 << 30,
};

static void free_snapshot(struct written_snapshot *snapshot)
{
    free(snapshot->path);
    free(snapshot->rule);
    free(snapshot->reason);
}

void record_flight_review(struct record_flight *flight)
{
    size_t kept = 0;
    for (size_t i = 0; i < flight->snapshots.count; i++) {
        struct written_snapshot *snapshot = &flight->snapshots.items[i];
        if (flight->options->snapshots.space && access(snapshot->path, F_OK) < 0)
            free_snapshot(snapshot);
        else
            flight->snapshots.items[kept++] = *snapshot;
    }
    flight->snapshots.count = kept;
}

static void remember(struct record_flight *flight, struct written_snapshot snapshot)
{
    if (flight->snapshots.count == flight->snapshots.capacity)
        record_flight_review(flight);
    if (!(snapshot.path = strdup(snapshot.result.path)) ||
        !array_push(&flight->snapshots, snapshot)) {
        say("memory is short, so the summary will leave out %s", snapshot.result.path);
        free_snapshot(&snapshot);
    }
}

void record_flight_hear_triggered(void *context, const struct firing *firing,
                                  const struct snapshot_result *result)
{
    struct record_flight *flight = context;
    char *reason = strndup(firing->reason.length ? firing->reason.data : "", firing->reason.length);
    if (flight->told++ < TRIGGERED_TOLD && reason)
        say("wrote %s: %s%s", result->path, reason,
            flight->told == TRIGGERED_TOLD ? "\nfurther snapshots are written without a word."
                                           : "");
    remember(flight, (struct written_snapshot){
                         .rule = strdup(firing->name), .reason = reason, .result = *result});
}

static void hear_of_failure(struct record_flight *flight, const struct error *error)
{
    flight->unwritten++;
    flight->failure = *error;
    say_error(error);
}

void record_flight_hear_taken(struct record_flight *flight, const struct snapshot_result *result,
                              bool is_last)
{
    if (result->error) {
        hear_of_failure(flight, result->error);
        return;
    }
    if (!is_last)
        say("wrote %s: %s event%s", result->path, format_count(result->events).string,
            result->events == 1 ? "" : "s");
    remember(flight, (struct written_snapshot){.is_last = is_last, .result = *result});
}

static void hear_of_signalled(void *context, const struct snapshot_result *result)
{
    record_flight_hear_taken(context, result, false);
}

static void hear_of_last(void *context, const struct snapshot_result *result)
{
    record_flight_hear_taken(context, result, true);
}

void record_flight_take(struct record_flight *flight, bool is_last)
{
    char moment[32];
    time_t now = time(NULL);
    struct tm local;
    strftime(moment, sizeof(moment), "%Y%m%d-%H%M%S", localtime_r(&now, &local));

    struct text path = {0};
    struct error error;
    text_format(&path, "%s/snapshot-%s-%u", flight->options->folder, moment, ++flight->requested);
    struct snapshot_request request = {
        text_string(&path), .done = is_last ? hear_of_last : hear_of_signalled, .context = flight};
    if ((path.failed ? error_no_memory(&error) : flight_request(flight->flight, &request, &error)) <
        0)
        hear_of_failure(flight, &error);
    text_free(&path);
}

/* A folder that cannot be written is better found now than when something has gone wrong. */
int record_flight_prepare_folder(struct record_flight *flight, struct error *error)
{
    const char *path = flight->options->folder;
    flight->made_folder = make_folder(path);
    if (!flight->made_folder && errno != EEXIST)
        return error_from_errno(error, "cannot make the folder %s", path);
    if (!folder_is_empty(path))
        return error_fail(error,
                          "%s is not an empty folder, and a recording never overwrites anything\n"
                          "name another folder with -o, or remove that one.",
                          path);
    return access(path, W_OK | X_OK) < 0 ? error_from_errno(error, "cannot record into %s", path)
                                         : 0;
}

void record_flight_discard(struct record_flight *flight)
{
    if (flight->made_folder)
        rmdir(flight->options->folder);
}

static size_t list_actions(struct record_flight *flight)
{
    const struct snapshot_options *options = &flight->options->snapshots;
    size_t count = 0;
    if (flight->flight)
        flight->actions[count++] = (struct trigger_action){ACTION_SNAPSHOT};
    if (options->prints_json)
        flight->actions[count++] = (struct trigger_action){ACTION_PRINT, options->json_file};
    for (size_t i = 0; i < options->commands.count; i++)
        flight->actions[count++] = (struct trigger_action){ACTION_RUN, options->commands.items[i]};
    return count;
}

static void await_verdicts(struct record_flight *flight, uint64_t judged)
{
    const struct record_options *options = flight->options;
    flight_await_verdicts(flight->flight, judged,
                          options->channel.blocking_us ? UNJUDGED_MAX_IF_BLOCKING
                                                       : options->snapshots.size);
}

static int start_trigger(struct record_flight *flight, const struct channel *channel,
                         struct error *error)
{
    const struct record_options *options = flight->options;
    const struct snapshot_options *snapshots = &options->snapshots;
    struct trigger_config config = {
        .collector = flight->collector,
        .mailbox = &flight->mailbox,
        .notes = flight->notes,
        .rules = &snapshots->conditions,
        .is_blocking = options->channel.blocking_us != 0,
        .backlog = snapshots->size < SIZE_MAX / 4 ? (size_t)snapshots->size : SIZE_MAX / 4,
        .recording = channel,
        .cooldown = snapshots->cooldown,
        .worst_so_far = snapshots->worst_so_far,
        .actions = flight->actions,
        .action_count = list_actions(flight),
        .host = {.took_snapshot = record_flight_hear_triggered, .context = flight},
        .target = {flight->flight, options->folder, 0, options->channel.flows,
                   options->channel.rules},
        .before = snapshots->before,
        .after = snapshots->after,
        .snapshot_space = snapshots->space,
    };
    await_verdicts(flight, 0);
    return trigger_create(&flight->trigger, &config, error);
}

/*
 * Memory that is touched for the first time costs the collector as much again as all its other work
 * on an event. So the heap is made ready before the program starts, and then kept.
 */
static void warm_heap(uint64_t size)
{
#ifdef M_TRIM_THRESHOLD
    char *blocks[WARM_MAX / WARM_BLOCK];
    size_t count = 0;
    mallopt(M_MMAP_THRESHOLD, 2 * WARM_BLOCK);
    mallopt(M_TRIM_THRESHOLD, 2 * WARM_MAX);
    while (count < COUNT_OF(blocks) && count < size / WARM_BLOCK &&
           (blocks[count] = malloc(WARM_BLOCK)))
        explicit_bzero(blocks[count++], WARM_BLOCK);
    while (count)
        free(blocks[--count]);
#else
    (void)size;
#endif
}

int record_flight_start(struct record_flight *flight, struct channel *channel, struct error *error)
{
    const struct snapshot_options *options = &flight->options->snapshots;
    if (mailbox_open(&flight->mailbox, error) < 0)
        return -1;
    flight->has_mailbox = true;
    if (worker_start(&flight->worker, &flight->mailbox, NULL, error) < 0)
        return -1;
    if (!(flight->flight = flight_create(flight->collector, flight->worker)))
        return error_no_memory(error);
    if (flight_attach(flight->flight, channel, "", options->size, NULL, error) < 0 ||
        (options->conditions.rules.count && start_trigger(flight, channel, error) < 0))
        return -1;
    warm_heap(options->size + (flight->trigger ? QUEUE_SIZE_DEFAULT : 0));
    return record_flight_prepare_folder(flight, error);
}

int record_flight_start_actions(struct record_flight *flight, struct error *error)
{
    struct trigger_config config = {
        .collector = flight->collector,
        .mailbox = &flight->mailbox,
        .notes = flight->notes,
        .actions = flight->actions,
        .action_count = list_actions(flight),
    };
    if (!config.action_count)
        return 0;
    if (mailbox_open(&flight->mailbox, error) < 0)
        return -1;
    flight->has_mailbox = true;
    return trigger_create(&flight->trigger, &config, error);
}

/* The verdicts on a parcel are in the mailbox by the time that the watcher is done with it. */
void record_flight_step(struct record_flight *flight)
{
    struct channel *watched = flight->trigger ? trigger_channel(flight->trigger) : NULL;
    struct outlet *watcher = watched ? watched->writer.outlet : NULL;
    bool has_caught_up = watcher && watcher->busy_since(watcher) > flight->asked_at;
    mailbox_deliver(&flight->mailbox);
    flight_step(flight->flight);
    if (!has_caught_up)
        return;
    await_verdicts(flight, flight->asked);
    trace_writer_flush(&watched->writer, flight->collector->drained);
    flight->asked = flight->collector->drained;
    flight->asked_at = clock_ns(CLOCK_MONOTONIC);
}

bool record_flight_is_busy(const struct record_flight *flight)
{
    return (flight->flight && flight_is_busy(flight->flight)) ||
           (flight->trigger && trigger_is_busy(flight->trigger));
}

void record_flight_tally(struct record_flight *flight)
{
    if (!flight->trigger)
        return;
    struct trigger_counts counts = trigger_counts(flight->trigger);
    if (flight->flight)
        flight->counts = counts;
    else
        flight->counts.failed_actions += counts.failed_actions + counts.skipped;
    if (trigger_failure(flight->trigger))
        error_fill(&flight->trouble, ERROR_FAILED, 0, "%s", trigger_failure(flight->trigger));
}

bool record_flight_has_failed(const struct record_flight *flight)
{
    return flight->unwritten || flight->counts.snapshots < flight->counts.fired ||
           (flight->trouble.kind && !flight->counts.failed_actions);
}

const char *record_flight_last(const struct record_flight *flight)
{
    size_t count = flight->snapshots.count;
    const struct written_snapshot *last = count ? &flight->snapshots.items[count - 1] : NULL;
    return last && last->is_last ? last->path : NULL;
}

void record_flight_free(struct record_flight *flight)
{
    trigger_free(flight->trigger);
    worker_end(flight->worker);
    flight_free(flight->flight);
    if (flight->has_mailbox)
        mailbox_close(&flight->mailbox);
    for (size_t i = 0; i < flight->snapshots.count; i++)
        free_snapshot(&flight->snapshots.items[i]);
    free(flight->snapshots.items);
}
