#include "session/chunks.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "session/lane.h"

enum {
    NAME_TRIES = 100000
};

/* The worker uses nothing of the session but its settings, its mirror's path and its `store`. */
struct chunk_task {
    struct job job;
    struct session *session;
    enum chunk_work work;
    struct session_done done;

    struct file_lane *lanes;
    struct chunk_place chunk;
    int64_t began, now; /* the first is when the session was started, if that began the chunk */
    bool made_output;

    char archive[PATH_MAX]; /* "" if there is none */
    bool has_failed;
    struct error error;
};

struct formatted chunk_folder(unsigned claim)
{
    struct formatted name;
    snprintf(name.string, sizeof(name.string), claim > 1 ? USER_FOLDER "-%u" : USER_FOLDER, claim);
    return name;
}

static struct formatted format_time(int64_t seconds, const char *format)
{
    struct formatted text = {""};
    struct tm local;
    if (localtime_r(&(time_t){(time_t)seconds}, &local))
        strftime(text.string, sizeof(text.string), format, &local);
    return text;
}

struct formatted format_stamp(int64_t seconds)
{
    return format_time(seconds, "%Y%m%d-%H%M%S");
}

static void path_of_chunk(const struct chunk_task *task, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s", task->session->settings.output,
             chunk_folder(task->chunk.claim).string);
}

static bool make_archive_folder(struct chunk_task *task)
{
    static const char format[] = "%Y%m%dT%H%M%S%z";
    size_t length = (size_t)snprintf(task->archive, PATH_MAX, "%s/archives/%s-%s-%" PRIu64,
                                     task->session->settings.output,
                                     format_time(task->chunk.began, format).string,
                                     format_time(task->now, format).string, task->chunk.number);
    for (int repeat = 2; !make_folder(task->archive); repeat++) {
        if (errno != EEXIST || repeat == NAME_TRIES)
            return false;
        snprintf(task->archive + length, PATH_MAX - length, "_%d", repeat);
    }
    return true;
}

static int archive(struct chunk_task *task)
{
    char from[PATH_MAX], to[PATH_MAX + sizeof(USER_FOLDER) + 1];
    path_of_chunk(task, from);
    bool has_folder = make_archive_folder(task);
    snprintf(to, sizeof(to), "%s/" USER_FOLDER, task->archive);
    if (has_folder && rename(from, to) == 0)
        return 0;
    (void)error_from_errno(&task->error, "cannot move %s to %s", from, to);
    if (has_folder)
        rmdir(task->archive);
    task->archive[0] = '\0';
    return -1;
}

static int make_writable(const char *path, bool *is_new, struct error *error)
{
    *is_new = make_folder(path);
    if (!*is_new && errno != EEXIST)
        return error_from_errno(error, "cannot make the folder %s", path);
    return 0;
}

/* A folder that another recording has is left to it. */
static int claim(struct chunk_task *task)
{
    char path[PATH_MAX];
    for (task->chunk.claim = 1;; task->chunk.claim++) {
        path_of_chunk(task, path);
        /* A session that this one replaces removes the output, if it is empty, as it ends. */
        if (mkdir(path, 0777) == 0 || (errno == ENOENT && make_folder(path)))
            return 0;
        if (errno != EEXIST || task->chunk.claim == NAME_TRIES)
            return error_from_errno(&task->error, "cannot record into %s",
                                    task->session->settings.output);
    }
}

static int prepare(struct chunk_task *task)
{
    const struct session *session = task->session;
    const char *output = session->settings.output;
    char path[PATH_MAX];
    if (output && make_writable(output, &task->made_output, &task->error) < 0)
        return -1;
    if (output && session->settings.is_flat && !folder_is_empty(output))
        return error_fail(&task->error,
                          "%s is not empty, and a recording never overwrites anything\n"
                          "name another folder with -o, or remove that one.",
                          output);
    if (output && task->chunk.claim) {
        path_of_chunk(task, path);
        if (rmdir(path) < 0 && errno != ENOENT && archive(task) == 0)
            task->chunk.number++;
    }
    task->chunk.began = task->now;
    if (output && !session->settings.is_flat && claim(task) < 0)
        return -1;
    return session->mirror ? make_writable(session->mirror, &(bool){false}, &task->error) : 0;
}

static void end_framers(const struct chunk_task *task)
{
    for (const struct file_lane *lane = task->lanes; lane; lane = lane->older)
        framer_end(lane->framer);
}

static void restart(const struct file_lane *lane)
{
    folder_sink_restart(lane->framer->sink);
    framer_restart(lane->framer);
}

/* Another recording may have taken the place of a chunk that was moved away. */
static bool is_in_place(const struct chunk_task *task)
{
    for (const struct file_lane *lane = task->lanes; lane; lane = lane->older)
        if (lane->kind == LANE_OUTPUT && !folder_sink_is_in_place(lane->framer->sink))
            return false;
    return true;
}

/* A chunk with nothing in it but a failure is left to fill. */
static int check_worth(struct chunk_task *task)
{
    bool has_events = false, is_failing = false;
    for (const struct file_lane *lane = task->lanes; lane; lane = lane->older) {
        struct framer_counts counts = framer_counts(lane->framer);
        if (lane->kind != LANE_OUTPUT)
            continue;
        has_events |= lane->framer->held.events > 0;
        if (counts.is_failing && lane->framer->is_used) {
            is_failing = true;
            task->error = counts.failure;
        }
    }
    return is_failing && !has_events ? error_prefix(&task->error, "cannot rotate: ") : 0;
}

/* Losses that there is no room to tell are told in the next chunk, so the reserve is kept. */
static int rotate(struct chunk_task *task)
{
    char path[PATH_MAX];
    path_of_chunk(task, path);
    for (const struct file_lane *lane = task->lanes; lane; lane = lane->older)
        framer_settle(lane->framer);
    bool has_moved = !is_in_place(task);
    if (!has_moved && (check_worth(task) < 0 || archive(task) < 0))
        return -1;

    task->chunk.number++;
    task->chunk.began = task->now;
    make_folder(path);
    for (const struct file_lane *lane = task->lanes; lane; lane = lane->older)
        if (lane->kind == LANE_OUTPUT)
            restart(lane);
    return has_moved ? error_fail(&task->error, "%s has been moved; a new chunk begins there", path)
                     : 0;
}

static int clear(struct chunk_task *task)
{
    task->chunk.began = task->now;
    for (const struct file_lane *lane = task->lanes; lane; lane = lane->older) {
        folder_sink_discard(lane->framer->sink);
        framer_forget(lane->framer, lane->kind == LANE_MIRROR || !task->chunk.number);
        restart(lane);
    }
    return 0;
}

/* Closing a file may take long too. */
static void close_files(const struct chunk_task *task)
{
    for (const struct file_lane *lane = task->lanes; lane; lane = lane->older) {
        lane->framer->sink->prepare_end(lane->framer->sink);
        folder_sink_restart(lane->framer->sink);
    }
}

static int finish(struct chunk_task *task)
{
    const struct session *session = task->session;
    end_framers(task);
    for (const struct file_lane *lane = task->lanes; lane; lane = lane->older)
        if (lane->kind == LANE_MIRROR)
            folder_sink_discard(lane->framer->sink);
    if (session->mirror)
        rmdir(session->mirror);

    char path[PATH_MAX];
    int result = 0;
    bool is_ours = task->chunk.claim && is_in_place(task);
    close_files(task);
    if (is_ours) {
        path_of_chunk(task, path);
        if (rmdir(path) < 0 && errno != ENOENT && task->chunk.number)
            result = archive(task);
    }
    if (task->made_output)
        rmdir(session->settings.output);
    return result;
}

static int work(struct chunk_task *task)
{
    switch (task->work) {
    case CHUNK_PREPARE:
        return prepare(task);
    case CHUNK_ROTATE:
        return rotate(task);
    case CHUNK_CLEAR:
        return clear(task);
    case CHUNK_FINISH:
        return finish(task);
    case CHUNK_FLUSH:
    case CHUNK_LEAVE:
        break;
    }
    end_framers(task);
    if (task->work == CHUNK_LEAVE)
        close_files(task);
    return 0;
}

static void run(struct job *job)
{
    struct chunk_task *task = (struct chunk_task *)job;
    task->chunk = task->session->store;
    if (task->began > task->chunk.began)
        task->chunk.began = task->began;
    task->has_failed = work(task) < 0;
    task->session->store = task->chunk;
}

static void take_stock(struct chunk_task *task)
{
    struct figures figures = session_figures(task->session, NULL);
    if (!figures.has_failed || task->has_failed)
        return;
    task->has_failed = true;
    error_fill(&task->error, ERROR_FAILED, 0, "the trace of session \"%s\" is incomplete: %s",
               task->session->settings.name, figures.failure.message);
}

static void take_place(struct session *session, const struct chunk_task *task)
{
    session->made_output = task->made_output;
    session->is_open = !task->has_failed;
    if (session->is_open && task->chunk.claim > 1)
        note(&session->log.notes, "%s holds another recording, so this one goes to %s in it",
             session->settings.output, chunk_folder(task->chunk.claim).string);
}

static void conclude(struct job *job)
{
    struct chunk_task *task = (struct chunk_task *)job;
    struct session *session = task->session;
    struct session_host *host = session->host;
    bool is_last = task->work == CHUNK_LEAVE || task->work == CHUNK_FINISH;
    int64_t began = session->chunk.began;
    session->chunk = task->chunk;
    if (began > session->chunk.began)
        session->chunk.began = began;
    if (task->work == CHUNK_PREPARE)
        take_place(session, task);
    if (task->work == CHUNK_FLUSH || is_last)
        take_stock(task);
    session->rotations_under_way -= task->work == CHUNK_ROTATE;

    struct session_outcome outcome = {session, task->archive[0] ? task->archive : NULL,
                                      .error = task->has_failed ? &task->error : NULL};
    if (outcome.path && task->work != CHUNK_PREPARE && host->on_rotation)
        host->on_rotation(host, session, outcome.path);
    if (task->done.call)
        task->done.call(task->done.context, &outcome);
    else if (outcome.error)
        note(&session->log.notes, "%s", outcome.error->message);
    if (is_last)
        session_free(session);
    free(task);
}

struct chunk_task *chunk_task_create(struct session *session, enum chunk_work work,
                                     struct session_done done, struct error *error)
{
    struct chunk_task *task = malloc(sizeof(*task));
    if (task)
        *task = (struct chunk_task){{run, conclude}, session, work, done};
    else
        error_fill_no_memory(error);
    return task;
}

void chunk_task_start(struct chunk_task *task)
{
    struct session *session = task->session;
    task->lanes = session->newest_lane;
    task->began = session->chunk.began;
    task->made_output = session->made_output;
    task->now = time(NULL);
    for (const struct file_lane *lane = task->lanes; lane; lane = lane->older)
        queue_settle(lane->queue);
    session->rotations_under_way += task->work == CHUNK_ROTATE;
    worker_add(session->worker, &task->job);
}
