#include "cli/record_join.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "buffer/stamps.h"
#include "cli/output.h"
#include "cli/record_flight_summary.h"
#include "cli/record_report.h"
#include "ctf/cursor.h"

enum {
    TICK_NS = 20 * NS_PER_MS,
    LOOK_NS = 500 * NS_PER_MS,
};

/* A snapshot's path, beginning as the user's -o does. The caller frees it. */
static char *path_as_given(const struct join *join, const char *path)
{
    const char *slash = path ? strrchr(path, '/') : NULL;
    char *given;
    return slash && asprintf(&given, "%s%s", join->recording->options.folder, slash) >= 0 ? given
                                                                                          : NULL;
}

static void hear_firing(struct join *join, struct json_object *notification)
{
    struct record_flight *flight = &join->recording->flight;
    struct snapshot_result result = stand_in_read_snapshot(notification, "snapshot_");
    struct firing *firing =
        stand_in_read_firing(notification, &flight->options->snapshots.conditions);
    join->heard++;
    if (firing &&
        (firing->snapshot = path_as_given(join, ctl_get_string(notification, "snapshot")))) {
        result.path = firing->snapshot;
        firing_take_snapshot_figures(firing, &result);
        record_flight_hear_triggered(flight, firing, &result);
    }
    if (flight->trigger)
        trigger_fire(flight->trigger, firing);
    else
        firing_free(firing);
}

static void hear_daemon(struct join *join)
{
    for (struct json_object *line; ctl_receive(join->ctl, &line, 0) > 0; json_object_put(line)) {
        uint64_t missed = ctl_get_unsigned(line, "missed");
        if (json_object_is_type(ctl_get(line, "notification"), json_type_object))
            hear_firing(join, ctl_get(line, "notification"));
        if (missed)
            say("%s snapshots were written while record was held up; it will not list them, nor "
                "run anything for them",
                format_count(missed).string);
        join->heard += missed;
    }
}

static void take_snapshot(struct join *join, bool is_last)
{
    struct record_flight *flight = &join->recording->flight;
    struct json_object *request = ctl_begin(join->ctl, "snapshot", join->stand_in.name);
    ctl_put_unsigned(request, "number", ++flight->requested);
    bool failed = join_ask(join, request) < 0;
    struct snapshot_result result = stand_in_read_snapshot(join->ctl->result, "");
    char *path = path_as_given(join, ctl_get_string(join->ctl->result, "path"));
    if (!failed && !path)
        error_fill_no_memory(&join->ctl->error);
    result.path = path;
    result.error = failed || !path ? &join->ctl->error : NULL;
    if (join->ctl->socket >= 0)
        record_flight_hear_taken(flight, &result, is_last);
    free(path);
}

static void read_trigger(struct join *join)
{
    if (join_ask(join, ctl_begin(join->ctl, "list-triggers", NULL)) < 0)
        return;
    struct json_object *trigger =
        ctl_find_named(ctl_get(join->ctl->result, "triggers"), join->stand_in.name);
    if (trigger)
        stand_in_read_trigger(trigger, &join->recording->flight);
    else
        error_fill(&join->failure, ERROR_FAILED, 0, "someone has removed trigger \"%s\"",
                   join->stand_in.name);
}

/* Passes on the session's troubles, and keeps its figures in case the daemon dies. */
static void look(struct join *join)
{
    if (join_ask_of_session(join, "describe") < 0) {
        join->is_cut_short = true;
        return;
    }
    struct json_object *notes = ctl_get(join->ctl->result, "notes");
    join_keep_status(join);
    say_new_notes(notes, join->notes);
    json_object_put(join->notes);
    join->notes = json_object_get(notes);
    if (!ctl_get_bool(join->ctl->result, "active"))
        error_fill(&join->failure, ERROR_FAILED, 0, "someone has stopped session \"%s\"",
                   join->stand_in.name);
}

/* Returns whether the recording can go on. */
static bool tick(struct join *join, int64_t ns)
{
    struct recording *recording = join->recording;
    hear_daemon(join);
    if (join->ctl->socket >= 0)
        recording_wait(recording, join->ctl->socket, ns);
    return join->ctl->socket >= 0 && !join->is_cut_short && !join->failure.kind &&
           !recording->program.interrupted && !program_has_gone(&recording->program);
}

static void follow(struct join *join)
{
    struct recording *recording = join->recording;
    int64_t limit = recording->options.duration ? recording->options.duration : INT64_MAX;
    for (int64_t passed = 0, looked = 0; passed < limit;
         passed = (int64_t)(clock_ns(CLOCK_MONOTONIC) - recording->began)) {
        bool goes_on = tick(join, limit - passed < TICK_NS ? limit - passed : TICK_NS);
        if (recording->program.has_usr1)
            take_snapshot(join, false);
        recording->program.has_usr1 = false;
        if (!goes_on)
            return;
        if (passed - looked >= LOOK_NS) {
            look(join);
            looked = passed;
        }
    }
}

/* A program that runs on has yet to emit the ends of the latest snapshots. Ctrl-C gives them up. */
static void end_trigger(struct join *join)
{
    struct recording *recording = join->recording;
    recording->program.interrupted = false;
    read_trigger(join);
    hear_daemon(join);
    uint64_t fired = recording->flight.counts.fired;
    if (join->heard < fired && join->ctl->socket >= 0 && !program_has_gone(&recording->program))
        say("recording the rest of a snapshot; Ctrl-C cuts it short");
    while (join->heard < fired && tick(join, TICK_NS))
        continue;

    struct json_object *request = ctl_begin(join->ctl, "remove-trigger", NULL);
    ctl_put_string(request, "name", join->stand_in.name);
    if (join_ask(join, request) == 0) {
        stand_in_read_trigger(join->ctl->result, &recording->flight);
        say_new_notes(join->ctl->notes, NULL);
    }
    hear_daemon(join);
}

/* Such a request fails with a result if the trace is incomplete, and without one if it has gone. */
static void end_session(struct join *join, const char *op)
{
    bool failed = join_ask_of_session(join, op) < 0;
    join_keep_status(join);
    if (failed && !ctl_get(join->ctl->result, "status"))
        join->is_cut_short = true;
    else if (failed)
        join->failure = join->ctl->error;
}

/* A daemon that is shutting down hangs up once its traces are written. */
static void explain_cut(struct join *join)
{
    struct json_object *line = NULL;
    while (ctl_receive(join->ctl, &line, 1000) > 0)
        json_object_put(line);
    if (join->ctl->socket >= 0)
        error_fill(&join->failure, ERROR_FAILED, 0, "session \"%s\" was ended in the daemon",
                   join->stand_in.name);
    else
        error_fill(&join->failure, ERROR_FAILED, 0,
                   "the daemon (process %u) ended, or stopped answering, while recording",
                   join->daemon_pid);
}

/* The daemon's latest figures may be behind what it wrote, or ahead. */
static void recount(struct record_result *result)
{
    struct cursor *cursor;
    struct error error;
    if (cursor_open(&cursor, &result->options->folder, 1, &error) < 0)
        return;
    uint64_t events = 0, replayed = result->written.replayed;
    for (struct item item; cursor_next(cursor, &item, &error) > 0;)
        events += item.event ? 1 + cursor_take_following(cursor) : 0;
    result->written.events = events > replayed ? events - replayed : 0;
    cursor_close(cursor);
}

/* The daemon's count leaves out the metadata, and includes what the disk refused. */
static uint64_t size_of_trace(const char *folder)
{
    DIR *listing = open_listing(AT_FDCWD, folder);
    if (!listing)
        return 0;
    uint64_t size = 0;
    struct stat file;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (fstatat(dirfd(listing), entry->d_name, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(file.st_mode))
            size += (uint64_t)file.st_size;
    closedir(listing);
    return size;
}

static void report(struct join *join, uint64_t duration)
{
    struct recording *recording = join->recording;
    struct record_flight *flight = &recording->flight;
    struct record_result result = {
        .options = &recording->options,
        .duration = duration,
        .flight = recording->options.snapshots.size ? flight : NULL,
        .written = {.has_failed = join->failure.kind != 0, .failure = join->failure},
        .processes = 1,
        .has_filtered = recording->options.selection.filter != NULL,
        .met_too_large = join->source->file->header.too_large != 0,
        .met_no_space = join->source->file->header.no_space != 0,
    };
    source_read_descriptions(join->source, &recording->collector->kinds);
    (void)channel_meet(recording->channel, &recording->collector->kinds);
    record_result_add_kinds(&result, recording->channel);
    stand_in_read_status(join->status, &result);
    result.gaps += join->is_cut_short;
    flight->overwritten = ctl_get_unsigned(join->status, "overwritten");
    if (result.flight)
        result.written.bytes = snapshots_bytes(flight);
    else
        result.written.bytes = size_of_trace(join->stand_in.folder);
    if (!result.flight && join->is_cut_short)
        recount(&result);
    record_report(&result);
    free(result.losses.items);
}

static int finish(struct join *join)
{
    struct recording *recording = join->recording;
    struct record_flight *flight = &recording->flight;
    if (join->has_trigger)
        end_trigger(join);
    uint64_t duration = clock_ns(CLOCK_MONOTONIC) - recording->began;
    if (recording->options.snapshots.on_demand) {
        end_session(join, "stop");
        if (!join->is_cut_short)
            take_snapshot(join, true);
    }
    end_session(join, "destroy");
    if (join->is_cut_short)
        explain_cut(join);
    if (join->failure.kind)
        say_error(&join->failure);

    if (flight->trigger)
        trigger_finish(flight->trigger);
    recording_await_snapshots(recording);
    record_flight_review(flight);
    record_flight_tally(flight);
    report(join, duration);
    return join->failure.kind || record_flight_has_failed(flight) ? ERROR_FAILED : 0;
}

static int record(struct join *join)
{
    int status = join_begin(join);
    if (status != 0)
        return status;
    join->recording->began = clock_ns(CLOCK_MONOTONIC);
    follow(join);
    return finish(join);
}

int record_through_daemon(struct recording *recording)
{
    struct join join = {recording, .folder = -1};
    int status = record(&join);
    if (status == RECORD_AGAIN) {
        record_flight_free(&recording->flight);
        recording->flight =
            (struct record_flight){&recording->options, &recording->notes, recording->collector};
    }
    json_object_put(join.status);
    json_object_put(join.notes);
    eosin_ctl_free(join.ctl);
    if (join.folder >= 0)
        close(join.folder);
    if (join.source)
        source_close(join.source);
    return status;
}
