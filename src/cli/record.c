/* The command: it chooses the way to record, and sums up. */
#include <stdlib.h>
#include <unistd.h>

#include "base/units.h"
#include "buffer/stamps.h"
#include "cli/output.h"
#include "cli/record_flight_summary.h"
#include "cli/record_report.h"
#include "cli/recording.h"
#include "recover/upkeep.h"

enum {
    ATTEMPTS = 3 /* at a process that passes from one collector to another as it is asked for */
};

static void say_note(__attribute__((unused)) void *context, const char *message)
{
    say("%s", message);
}

static int prepare(struct recording *recording, struct error *error)
{
    const struct record_options *options = &recording->options;
    if (collector_create(&recording->collector, &recording->runtime, &recording->notes, error) <
            0 ||
        collector_add_channel(recording->collector, &options->channel, &recording->channel, error) <
            0 ||
        channel_add_rule(recording->channel, &options->selection, error) < 0 ||
        (!options->command && runtime_of_process(&recording->runtime, options->pid, error) < 0) ||
        program_prepare(&recording->program, error) < 0)
        return -1;
    recording->flight = (struct record_flight){options, &recording->notes, recording->collector};
    recording->program.keeps_usr1 = options->snapshots.on_demand;
    return 0;
}

/* Returns whether all was written. */
static bool finish_output(struct recording *recording)
{
    struct record_flight *flight = &recording->flight;
    if (recording->framer) {
        framer_end(recording->framer);
        return !framer_counts(recording->framer).has_failed;
    }
    if (flight->trigger)
        trigger_finish(flight->trigger);
    recording_await_snapshots(recording);
    flight_await_verdicts(flight->flight, UINT64_MAX, 0);
    if (recording->options.snapshots.on_demand)
        record_flight_take(flight, true);
    recording_await_snapshots(recording);
    record_flight_review(flight);
    record_flight_tally(flight);
    flight->overwritten = flight_overwritten(flight->flight, recording->channel);
    return !record_flight_has_failed(flight);
}

static struct record_result sum_up(const struct recording *recording, uint64_t duration)
{
    const struct collector *collector = recording->collector;
    const struct channel *channel = recording->channel;
    struct record_result result = {
        .options = &recording->options,
        .duration = duration,
        .processes = collector->processes,
        .untraced = collector->untraced,
        .dropped = channel->writer.counts.lost,
        .gaps = channel->writer.counts.gaps,
        .late = channel->writer.counts.late,
        .moved = channel->writer.counts.moved,
        .filtered_out = channel->filtered_out,
        .undescribed = channel->undescribed,
        .has_filtered = channel->has_filtered,
        .met_too_large = collector->met_too_large,
        .met_no_space = collector->met_no_space,
    };
    record_result_add_kinds(&result, channel);
    if (recording->framer) {
        result.written = framer_counts(recording->framer);
    } else {
        result.flight = &recording->flight;
        result.written.events = recording->channel->writer.counts.events;
        result.written.bytes = snapshots_bytes(&recording->flight);
    }
    return result;
}

static void await_command(struct recording *recording)
{
    const struct program *program = &recording->program;
    if (program->is_child && !program->ended)
        say("the recording is over; waiting for the command to end");
    while (program->is_child && !program->ended)
        recording_wait(recording, -1, NS_PER_S);
}

/* Returns the exit status, or RECORD_AGAIN if it may and another collector was in the way. */
static int record(struct recording *recording, bool may_retry)
{
    struct program *program = &recording->program;
    struct error error;
    if (prepare(recording, &error) < 0)
        return say_error(&error);
#ifdef EOSIN_SESSIONS
    int joined = recording->options.command ? RECORD_AGAIN : record_through_daemon(recording);
    if (joined != RECORD_AGAIN)
        return joined;
#endif
    if (recording_start(recording, &error) < 0) {
        if (may_retry && recording->was_refused)
            return RECORD_AGAIN;
        int status = say_error(&error);
        return program->status ? program->status : status;
    }

    int status = 0;
    if (recording_collect(recording, &error) < 0)
        status = say_error(&error);
    uint64_t duration = clock_ns(CLOCK_MONOTONIC) - recording->began;
    if (collector_stop(recording->collector, &error) < 0)
        status = say_error(&error);
    if (!finish_output(recording))
        status = ERROR_FAILED;
    /* JSON is to be the last line of an output that the command shares. */
    if (recording->options.json)
        await_command(recording);
    if (recording->options.command)
        recording_review_names(recording);
    struct record_result result = sum_up(recording, duration);
    record_report(&result);
    free(result.losses.items);
    await_command(recording);
    return program->is_child && program->status ? program->status : status;
}

static int attempt(const struct record_options *options, bool may_retry)
{
    struct recording recording = {
        .options = *options,
        .notes = {say_note},
        .program.signals = -1,
        .runtime = {.folder = -1, .notice = -1},
    };
    int status = record(&recording, may_retry);
    record_flight_free(&recording.flight);
    collector_free(recording.collector);
    framer_free(recording.framer);
    runtime_close(&recording.runtime);
    if (recording.program.signals >= 0)
        close(recording.program.signals);
    return status;
}

static int run(const struct arguments *arguments)
{
    struct record_options options;
    struct error error;
    int status =
        record_options_read(&options, arguments, &error) < 0 ? say_error(&error) : RECORD_AGAIN;
    if (status == RECORD_AGAIN)
        leftovers_tidy(&(struct notes){say_note});
    for (int number = 1; status == RECORD_AGAIN; number++)
        status = attempt(&options, number < ATTEMPTS);
    record_options_free(&options);
    return status;
}

const struct command record_command = {
    .name = "record",
    .summary = "record a command or a running process",
    .usage = "record [OPTIONS] -- COMMAND...\n"
             "record [OPTIONS] -p PID",
    .about =
        "Records the events of a command and all its descendants, or of a running process, as a\n"
        "CTF trace. It ends with a summary of what was recorded and what was lost, and exits as\n"
        "the command did, or with 1 if the trace could not be written. If the daemon holds\n"
        "the process, -p records it through a session that lasts as long as the recording.\n"
        "\n"
        "With --snapshot or --snapshot-when it keeps the latest events in memory, and writes only\n"
        "snapshots of them, each a trace in a folder of its own. \"eosin check --help\" lists the\n"
        "kinds of rule, and \"eosin flows\" on a snapshot shows why it was taken.",
    .examples =
        "eosin record -o trace -- ./server --port 8080\n"
        "eosin record -p 4242 --duration 10s -e 'md:*' --filter 'qty > 100'\n"
        "eosin record --flow 'md:packet -> md:order(seq)' -- ./trader\n"
        "eosin record -o trace --rules latency.rules -- ./load-test\n"
        "eosin record --snapshot=64M -p 4242\n"
        "eosin record --flow 'rpc = rpc:in -> rpc:out(id)' --snapshot-when 'rpc > 1ms' -- ./app",
    .options = {record_option_specs, snapshot_option_specs},
    .runs_program = true,
    .run = run,
};
