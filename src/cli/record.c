#include <poll.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/units.h"
#include "buffer/stamps.h"
#include "cli/output.h"
#include "cli/record_flight_summary.h"
#include "cli/record_report.h"
#include "cli/recording.h"
#include "recover/upkeep.h"

/* How long descendants that are not traced are waited for, in case they start one that is. */
#define GRACE_NS (2 * NS_PER_S)

enum {
    ATTEMPTS = 3 /* at a process that passes from one collector to another as it is asked for */
};

static void say_note(__attribute__((unused)) void *context, const char *message)
{
    say("%s", message);
}

static void review_names(const struct recording *recording)
{
    channel_review(recording->channel, &recording->collector->kinds, &recording->notes);
    if (recording->flight.trigger)
        trigger_review(recording->flight.trigger, &recording->notes);
}

void recording_announce(struct recording *recording)
{
    const struct record_options *options = &recording->options;
    recording->program.pid = options->pid;
    say("recording process %d, without its children, into %s; Ctrl-C stops", options->pid,
        options->folder);
    if (options->snapshots.on_demand)
        say("\"kill -USR1 %d\" takes a snapshot", (int)getpid());
}

static int start_program(struct recording *recording, struct error *error)
{
    const struct record_options *options = &recording->options;
    const struct trigger *trigger = recording->flight.trigger;
    struct channel *channels[] = {recording->channel, trigger ? trigger_channel(trigger) : NULL};
    if (collector_switch(recording->collector, NULL, 0, channels, trigger ? 2 : 1, error) < 0)
        return -1;
    if (options->command)
        return program_start(&recording->program, options->command, recording->runtime.path, error);

    const struct collector *collector = recording->collector;
    if (!collector->processes && collector->untraced) {
        *error = collector->refusal;
        error->kind = ERROR_FAILED;
        recording->was_refused = true;
        return -1;
    }
    if (!collector->processes)
        return error_fail(error, "process %d has no buffer of its own in %s", options->pid,
                          recording->runtime.path);
    recording_announce(recording);
    review_names(recording);
    return 0;
}

static int begin_trace(struct recording *recording, struct error *error)
{
    if (channel_begin(recording->channel, &recording->framer->outlet, error) < 0)
        return -1;
    struct framer_counts written = framer_counts(recording->framer);
    *error = written.failure;
    recording->framer->notes = &recording->notes;
    return written.has_failed ? -1 : 0;
}

static int start_on_disk(struct recording *recording, struct error *error)
{
    struct sink *sink;
    if (folder_sink_open(&sink, recording->options.folder, error) < 0)
        return -1;
    if (!(recording->framer = framer_create(sink, NULL)))
        return error_no_memory(error);
    struct channel_config *config = &recording->channel->config;
    config->is_stored = true;
    config->stored_in = realpath(recording->options.folder, recording->trace_path);
    if (begin_trace(recording, error) < 0 || start_program(recording, error) < 0) {
        folder_sink_discard(sink);
        return -1;
    }
    return 0;
}

static int start_in_memory(struct recording *recording, struct error *error)
{
    struct record_flight *flight = &recording->flight;
    if (record_flight_start(flight, recording->channel, error) < 0 ||
        start_program(recording, error) < 0) {
        record_flight_discard(flight);
        return -1;
    }
    return 0;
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

/* Leaves no trace behind if it fails. */
static int start(struct recording *recording, struct error *error)
{
    const struct record_options *options = &recording->options;
    if ((options->command &&
         runtime_create_private(&recording->runtime, &recording->notes, error) < 0) ||
        (options->snapshots.size ? start_in_memory : start_on_disk)(recording, error) < 0)
        return -1;

    /* Each traced process takes a descriptor. The command has kept the limit that it expects. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    recording->began = clock_ns(CLOCK_MONOTONIC);
    return 0;
}

static bool command_is_over(struct recording *recording, uint64_t now)
{
    const struct program *program = &recording->program;
    bool any_traced = recording->collector->sources.count > 0;
    if (!program->ended)
        recording->command_ended = now;
    if (!program->ended || any_traced)
        recording->last_traced = now;
    if (!program->ended || !program->has_descendants)
        return program->ended;

    /* After Ctrl-C the others get a moment to end too. */
    bool over = program->interrupted ? now - recording->command_ended > NS_PER_S / 2
                                     : now - recording->last_traced > GRACE_NS;
    if (over)
        say("processes that the command started still run, and are no longer recorded");
    else if (!recording->told_waiting && any_traced && now - recording->command_ended > NS_PER_S) {
        say("the command has ended; recording the processes that it started, until they end or "
            "Ctrl-C");
        recording->told_waiting = true;
    }
    return over;
}

static bool is_over(struct recording *recording, uint64_t now)
{
    if (recording->options.command)
        return command_is_over(recording, now);
    return recording->program.interrupted ||
           (!recording->collector->sources.count && program_has_gone(&recording->program));
}

void recording_wait(struct recording *recording, int fd, int64_t ns)
{
    struct mailbox *mailbox = recording->flight.has_mailbox ? &recording->flight.mailbox : NULL;
    struct pollfd waits[] = {
        {recording->program.signals, POLLIN}, {mailbox ? mailbox->fd : -1, POLLIN}, {fd, POLLIN}};
    ppoll(waits, COUNT_OF(waits), &(struct timespec){ns / NS_PER_S, ns % NS_PER_S}, NULL);
    if (waits[0].revents)
        program_update(&recording->program);
    if (mailbox && waits[1].revents)
        mailbox_deliver(mailbox);
}

/* Returns as collector_pass() does. */
static int64_t make_pass(struct recording *recording, struct error *error)
{
    int64_t sleep = collector_pass(recording->collector, error);
    if (recording->flight.flight)
        record_flight_step(&recording->flight);
    return sleep;
}

static void heed_signal(struct recording *recording)
{
    if (recording->program.has_usr1)
        record_flight_take(&recording->flight, false);
    recording->program.has_usr1 = false;
}

static int collect(struct recording *recording, struct error *error)
{
    for (;;) {
        int64_t sleep = make_pass(recording, error);
        if (sleep < 0)
            return -1;
        if (recording->framer && framer_counts(recording->framer).is_failing)
            ledger_note_failure(recording->collector);
        uint64_t now = clock_ns(CLOCK_MONOTONIC);
        int64_t left = recording->options.duration - (int64_t)(now - recording->began);
        if (recording->options.duration && left < sleep)
            sleep = left;
        if (sleep <= 0)
            return 0;
        recording_wait(recording, collector_fd(recording->collector), sleep);
        heed_signal(recording);
        if (is_over(recording, clock_ns(CLOCK_MONOTONIC)))
            return 0;
    }
}

/* A program that runs on has yet to emit the ends of the latest snapshots. Ctrl-C gives them up. */
static int collect_aftermath(struct recording *recording, struct error *error)
{
    struct trigger *trigger = recording->flight.trigger;
    if (!trigger)
        return 0;
    collector_sync(recording->collector);
    uint64_t mark = trigger_mark(trigger), began = clock_ns(CLOCK_MONOTONIC);
    recording->program.interrupted = false;
    for (bool has_told = false; recording->collector->sources.count &&
                                !recording->program.interrupted &&
                                !trigger_has_passed(trigger, mark);) {
        int64_t sleep = make_pass(recording, error);
        if (sleep < 0)
            return -1;
        recording_wait(recording, collector_fd(recording->collector), sleep);
        if (!has_told && (has_told = clock_ns(CLOCK_MONOTONIC) - began > NS_PER_S))
            say("recording the rest of a snapshot; Ctrl-C cuts it short");
    }
    return 0;
}

void recording_await_snapshots(struct recording *recording)
{
    struct record_flight *flight = &recording->flight;
    uint64_t began = clock_ns(CLOCK_MONOTONIC);
    bool has_told = !recording->options.snapshots.commands.count;
    for (recording->program.interrupted = false; record_flight_is_busy(flight);) {
        recording_wait(recording, -1, NS_PER_S);
        if (recording->program.interrupted && flight->trigger)
            trigger_abandon(flight->trigger);
        if (!has_told && (has_told = clock_ns(CLOCK_MONOTONIC) - began > NS_PER_S))
            say("waiting for the commands of --run; Ctrl-C leaves them to themselves");
    }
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
    if (start(recording, &error) < 0) {
        if (may_retry && recording->was_refused)
            return RECORD_AGAIN;
        int status = say_error(&error);
        return program->status ? program->status : status;
    }

    int status = 0;
    if (collect(recording, &error) < 0 || collect_aftermath(recording, &error) < 0)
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
        review_names(recording);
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
