/* Finds the daemon that holds the process, and has it begin the recording. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/general_options.h"
#include "cli/output.h"
#include "cli/record_gift.h"
#include "cli/record_join.h"
#include "cli/record_peek.h"
#include "collector/roster.h"
#include "control/locate.h"

enum {
    GREETING_MS = 5000,
    ANSWER_MS = 120000, /* Ctrl-C cannot end the wait for an answer, so something must */
};

int join_ask(struct join *join, struct json_object *request)
{
    return join->ctl->socket < 0 ? ctl_abandon(request) : ctl_send(join->ctl, request);
}

int join_ask_of_session(struct join *join, const char *op)
{
    return join_ask(join, ctl_begin(join->ctl, op, join->stand_in.name));
}

/* A folder may be given to the daemon's user, so it is the kernel that says who that is. */
static bool greets_as_holder(struct join *join)
{
    struct ucred peer;
    socklen_t size = sizeof(peer);
    if (ctl_simple_call(join->ctl, "hello", NULL) == 0 &&
        ctl_get_unsigned(join->ctl->result, "pid") == join->daemon_pid &&
        getsockopt(join->ctl->socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0) {
        join->daemon_uid = peer.uid;
        join->daemon_gid = peer.gid;
        join->ctl->options.timeout_ms = ANSWER_MS;
        return true;
    }
    ctl_disconnect(join->ctl);
    return false;
}

static bool reach_holder(struct join *join)
{
    const struct runtime *runtime = &join->recording->runtime;
    struct eosin_ctl_options options = {sizeof(options), general_options.group,
                                        .timeout_ms = GREETING_MS, .never_start = true};
    if (!(join->source = peek_open(runtime)) || !(join->daemon_pid = peek_holder(join->source)) ||
        !(join->ctl = eosin_ctl_new(&options)))
        return false;
    return greets_as_holder(join) ||
           (geteuid() == 0 &&
            (join->ctl->socket = ctl_dial_owner(runtime->folder, GREETING_MS)) >= 0 &&
            greets_as_holder(join));
}

static bool is_anothers_daemon(const struct join *join)
{
    return join->daemon_uid != 0 && join->daemon_uid != geteuid();
}

static int prepare_folder(struct join *join, struct error *error)
{
    struct record_flight *flight = &join->recording->flight;
    const char *folder = flight->options->folder;
    if (is_anothers_daemon(join) &&
        (join->folder = gift_folder_make(folder, join->daemon_uid, join->daemon_gid)) < 0 &&
        errno != EEXIST)
        return error_from_errno(error, "cannot make %s for user %u, whose daemon is to write it",
                                folder, join->daemon_uid);
    int result = record_flight_prepare_folder(flight, error);
    flight->made_folder |= join->folder >= 0;
    if (result < 0)
        return -1;
    if (!realpath(folder, join->stand_in.folder) ||
        (join->folder < 0 &&
         (join->folder = open(join->stand_in.folder, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0))
        return error_from_errno(error, "cannot record into %s", folder);
    return 0;
}

void join_keep_status(struct join *join)
{
    struct json_object *status = ctl_get(join->ctl->result, "status");
    if (!status)
        return;
    json_object_put(join->status);
    join->status = json_object_get(status);
}

void say_new_notes(struct json_object *notes, struct json_object *said)
{
    for (size_t i = 0; i < ctl_count(notes); i++) {
        bool is_new = ctl_string(ctl_item(notes, i)) != NULL;
        for (size_t j = 0; j < ctl_count(said); j++)
            is_new &= !json_object_equal(ctl_item(notes, i), ctl_item(said, j));
        if (is_new)
            say("%s", ctl_string(ctl_item(notes, i)));
    }
}

/* The daemon would look for a misspelt name among the events of all its programs. */
static void introduce(struct join *join, struct json_object *trigger_notes)
{
    struct recording *recording = join->recording;
    uint32_t wanted = recording->options.channel.pool_size;
    if (wanted && wanted != join->source->groups * GROUP_SIZE)
        source_note_kept_size(join->source, &recording->notes);
    if (is_anothers_daemon(join))
        say("the daemon of user %u holds the process, so the trace will be that user's",
            join->daemon_uid);
    recording_announce(recording);
    source_read_descriptions(join->source, &recording->collector->kinds);
    channel_review(recording->channel, &recording->collector->kinds, &recording->notes);
    say_new_notes(trigger_notes, NULL);
}

static int start(struct join *join, struct error *error)
{
    struct recording *recording = join->recording;
    struct stand_in *stand_in = &join->stand_in;
    struct eosin_ctl *ctl = join->ctl;
    *stand_in = (struct stand_in){&recording->options, .vpid = recording->runtime.only_pid};
    snprintf(stand_in->name, sizeof(stand_in->name), "record-%d-by-%d", recording->options.pid,
             getpid());
    if (prepare_folder(join, error) < 0 ||
        record_flight_start_actions(&recording->flight, error) < 0)
        return -1;

    join->has_trigger = recording->options.snapshots.conditions.rules.count > 0;
    int result = join_ask(join, stand_in_session(stand_in, ctl));
    join_keep_status(join);
    if (result == 0 && join->has_trigger) {
        struct json_object *request = ctl_begin(ctl, "subscribe", NULL);
        ctl_put_string(request, "trigger", stand_in->name);
        result = join_ask(join, request) < 0 ? -1 : join_ask(join, stand_in_trigger(stand_in, ctl));
    }
    *error = ctl->error;
    if (result < 0 && is_anothers_daemon(join) && error->kind == ERROR_FAILED)
        return error_append(error,
                            "\nthe daemon of user %u holds the process, and writes as that "
                            "user; name a folder that it can reach.",
                            join->daemon_uid);
    return result;
}

/* The session's files, if it got as far as that, are the only ones in a folder that was empty. */
static void withdraw(struct join *join)
{
    if (join->status && join_ask_of_session(join, "clear") == 0)
        (void)join_ask_of_session(join, "destroy");
    if (join->status)
        unlinkat(join->folder, "metadata", 0);
    record_flight_discard(&join->recording->flight);
}

int join_begin(struct join *join)
{
    if (!reach_holder(join))
        return RECORD_AGAIN;
    struct error error;
    bool failed = start(join, &error) < 0;
    /* The daemon may have ended since it was greeted, or have let go and been too late again. */
    uint32_t holder = peek_holder(join->source);
    bool is_lost = failed ? join->ctl->socket < 0 || holder != join->daemon_pid
                          : holder && holder != join->daemon_pid;
    if (failed || is_lost) {
        withdraw(join);
        return is_lost ? RECORD_AGAIN : say_error(&error);
    }
    introduce(join, join->has_trigger ? ctl_get(join->ctl->result, "notes") : NULL);
    return 0;
}
