/* What a recording does while it lasts, and when it is over. */
#include <poll.h>

#include "base/units.h"
#include "buffer/stamps.h"
#include "cli/output.h"
#include "cli/recording.h"

/* How long descendants that are not traced are waited for, in case they start one that is. */
#define GRACE_NS (2 * NS_PER_S)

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

int recording_collect(struct recording *recording, struct error *error)
{
    return collect(recording, error) < 0 ? -1 : collect_aftermath(recording, error);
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
