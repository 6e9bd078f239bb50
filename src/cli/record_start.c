/* Opens the output of a recording with its own collector, and starts or finds the program. */
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "buffer/stamps.h"
#include "cli/output.h"
#include "cli/recording.h"

void recording_review_names(const struct recording *recording)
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
    recording_review_names(recording);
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

int recording_start(struct recording *recording, struct error *error)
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
