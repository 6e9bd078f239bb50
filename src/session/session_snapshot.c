/* A snapshot session's output, and the snapshots that are taken of it. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "session/chunks.h"

#define DEFAULT_NAME "snapshot"

struct snapshot_call {
    struct session *session;
    struct session_done done;                                              /* one of these two */
    void (*raw_done)(void *context, const struct snapshot_result *result); /* is set */
};

static int check_mode(const struct session *session, struct error *error)
{
    if (session->flight)
        return 0;
    return error_fail(error,
                      "session \"%s\" is not a snapshot session\n"
                      "create one with --snapshot, or use \"eosin rotate\" on this one.",
                      session->settings.name);
}

static int check_output(const struct snapshot_output *output, struct error *error)
{
    if (output->path && (*output->path != '/' || strlen(output->path) > PATH_MAX / 2))
        return error_usage(error, "\"%.200s\" is not an absolute path of at most %d bytes",
                           output->path, PATH_MAX / 2);
    return output->name ? session_check_name("snapshot", output->name, error) : 0;
}

int session_set_snapshot_output(struct session *session, const struct snapshot_output *output,
                                struct error *error)
{
    if (check_mode(session, error) < 0 || check_output(output, error) < 0)
        return -1;
    struct snapshot_output copy = {.max_size = output->max_size};
    if (output->path && (!(copy.name = strdup(output->name ? output->name : DEFAULT_NAME "-1")) ||
                         !(copy.path = strdup(output->path)))) {
        free(copy.name);
        return error_no_memory(error);
    }
    free(session->snapshot_output.name);
    free(session->snapshot_output.path);
    session->snapshot_output = copy;
    return 0;
}

static void conclude(void *context, const struct snapshot_result *result)
{
    struct snapshot_call *call = context;
    struct session_outcome outcome = {call->session,  result->error ? NULL : result->path,
                                      result->events, result->bytes,
                                      result->error,  result};
    call->session->snapshots += !result->error;
    if (result->error)
        note(&call->session->log.notes, "%s", result->error->message);
    if (call->raw_done)
        call->raw_done(call->done.context, result);
    else if (call->done.call)
        call->done.call(call->done.context, &outcome);
    free(call);
}

static int ask(struct snapshot_call wanted, struct snapshot_request request, struct error *error)
{
    struct session *session = wanted.session;
    if (check_mode(session, error) < 0)
        return -1;
    bool has_begun = false;
    for (size_t i = 0; i < session->channels.count; i++)
        has_begun |= session->channels.items[i]->generation > 0;
    if (!has_begun)
        return error_fail(error, "session \"%s\" %s, so there is nothing to take a snapshot of",
                          session->settings.name,
                          session->has_run ? "has had no channel" : "has not been started");

    struct snapshot_call *call = malloc(sizeof(*call));
    if (!call)
        return error_no_memory(error);
    *call = wanted;
    request.done = conclude;
    request.context = call;
    if (flight_request(session->flight, &request, error) < 0) {
        free(call);
        return -1;
    }
    session->snapshots_asked++;
    return 0;
}

int session_request_snapshot(struct session *session, const struct snapshot_request *request,
                             struct error *error)
{
    return ask((struct snapshot_call){session, {.context = request->context}, request->done},
               *request, error);
}

int session_snapshot(struct session *session, const struct snapshot_output *output,
                     struct session_done done, struct error *error)
{
    const struct snapshot_output *own = &session->snapshot_output;
    const char *folder = output->path ? output->path : own->path;
    const char *name = output->name ? output->name : output->path ? DEFAULT_NAME : own->name;
    if (check_mode(session, error) < 0 || check_output(output, error) < 0)
        return -1;
    if (!folder)
        return error_fail(error,
                          "session \"%s\" has no snapshot output\n"
                          "give a folder, or add one with \"eosin snapshot add-output DIR\".",
                          session->settings.name);

    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/%s-%s-%" PRIu64, folder, name, format_stamp(time(NULL)).string,
             output->number ? output->number : session->snapshots_asked);
    struct snapshot_request request = {path, output->max_size || output->path ? output->max_size
                                                                              : own->max_size};
    return ask((struct snapshot_call){session, done}, request, error);
}
