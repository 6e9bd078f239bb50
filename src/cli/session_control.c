/* The commands that take a session's name and little else: start, stop, destroy and the like. */
#include "cli/lttng_options.h"
#include "cli/session_text.h"

static enum eosin_ctl_wait waiting(const struct client *client)
{
    return option_given(client->arguments, "no-wait") ? EOSIN_CTL_NO_WAIT : EOSIN_CTL_WAIT;
}

static int for_chosen(struct client *client, int (*step)(struct client *, const char *))
{
    const char *session = client->arguments->operands[0];
    if (limit_operands(client, 1) < 0)
        return -1;
    if (!option_given(client->arguments, "all"))
        return step(client, session);
    if (session)
        client_note("--all overrides the session's name");
    return for_all_sessions(client, step);
}

static int report_plainly(struct client *client, int called, const char *done)
{
    if (client_report(client, called) < 0)
        return -1;
    client_line(client, "Session %s %s.", client_result(client, "session"), done);
    return 0;
}

/* An incomplete trace comes as an error with a result. */
static int report_end(struct client *client, int called, const char *done)
{
    int result = client_report(client, called);
    struct json_object *status = ctl_get(client->ctl->result, "status");
    if (!client->ctl->result)
        return result;
    const char *session = client_result(client, "session"),
               *path = eosin_ctl_result_path(client->ctl);
    client_line(client, "Session %s %s: %s, %s.", session, done, events_text(status).string,
                lost_text(status).string);
    if (path && eosin_ctl_result_events(client->ctl))
        client_line(client, "Its %s %s",
                    *client_result(client, "path") ? "last chunk is" : "trace is in", path);
    return result < 0 ? -1 : check_output(status, session, &client->error);
}

static int start_one(struct client *client, const char *session)
{
    return report_plainly(client, eosin_ctl_start(client->ctl, session), "started");
}

static int stop_one(struct client *client, const char *session)
{
    return report_end(client, eosin_ctl_stop(client->ctl, session, waiting(client)), "stopped");
}

static int destroy_one(struct client *client, const char *session)
{
    return report_end(client, eosin_ctl_destroy(client->ctl, session, waiting(client)),
                      "destroyed");
}

static int clear_one(struct client *client, const char *session)
{
    return report_plainly(client, eosin_ctl_clear(client->ctl, session), "cleared");
}

static int set_one(struct client *client, const char *session)
{
    if (!session)
        return error_usage(&client->error,
                           "the session's name is missing; \"eosin list\" shows them");
    return report_plainly(client, eosin_ctl_set_session(client->ctl, session),
                          "is the current one");
}

static int rotate_one(struct client *client, const char *session)
{
    int result = client_report(client, eosin_ctl_rotate(client->ctl, session, waiting(client)));
    const char *name = client_result(client, "session"), *path = client_result(client, "path");
    if (*path)
        client_line(client, "Session %s rotated. The chunk is %s", name, path);
    else if (result == 0)
        client_line(client, "Session %s is rotating.", name);
    return result;
}

#define RUN_FOR_CHOSEN(name)                   \
    static int name(struct client *client)     \
    {                                          \
        return for_chosen(client, name##_one); \
    }                                          \
    CLIENT_RUN(name)

RUN_FOR_CHOSEN(start)
RUN_FOR_CHOSEN(stop)
RUN_FOR_CHOSEN(destroy)
RUN_FOR_CHOSEN(clear)
RUN_FOR_CHOSEN(set)
RUN_FOR_CHOSEN(rotate)

static const struct option_spec all_options[] = {
    {"all", 'a', NULL, "every session that \"eosin list\" shows"},
    {0},
};

static const struct option_spec wait_options[] = {
    {"no-wait", 'n', NULL, "return before the trace is written"},
    {0},
};

const struct command start_command = {
    .name = "start",
    .summary = "start recording",
    .usage = "start [SESSION]",
    .about = "Starts a session, by default the current one. Events, channels and contexts can\n"
             "still be added while it runs.",
    .examples = "eosin start web",
    .options = {client_options},
    .run = run_start,
};

const struct command stop_command = {
    .name = "stop",
    .summary = "stop recording, and say what was lost",
    .usage = "stop [SESSION] [OPTIONS]",
    .about =
        "Stops a session, by default the current one, and returns when its trace can be read.\n"
        "It exits with 1 if the output is failing or has left the trace incomplete.",
    .examples = "eosin stop web",
    .options = {wait_options, client_options},
    .run = run_stop,
};

const struct command destroy_command = {
    .name = "destroy",
    .summary = "stop a session and forget it; its trace stays",
    .usage = "destroy [SESSION | --all] [OPTIONS]",
    .about = "Stops a session, by default the current one, and removes it from the daemon. Its\n"
             "trace stays. It exits with 1 if the output has left the trace incomplete.",
    .examples = "eosin destroy web\neosin destroy --all",
    .options = {all_options, wait_options, client_options},
    .run = run_destroy,
};

const struct command clear_command = {
    .name = "clear",
    .summary = "delete what a session has recorded so far",
    .usage = "clear [SESSION | --all]",
    .about =
        "Deletes what a session, by default the current one, has recorded. Finished chunks and\n"
        "snapshots stay, and a running session runs on.",
    .examples = "eosin clear web",
    .options = {all_options, client_options},
    .run = run_clear,
};

const struct command set_session_command = {
    .name = "set-session",
    .summary = "choose the session that commands mean by default",
    .usage = "set-session SESSION",
    .about = "Makes a session your current one, which commands mean when they are given none.",
    .examples = "eosin set-session web",
    .options = {client_options},
    .run = run_set,
};

const struct command rotate_command = {
    .name = "rotate",
    .summary = "finish the current chunk of a trace, and begin the next",
    .usage = "rotate [SESSION] [OPTIONS]",
    .about = "Finishes what a session has recorded since its last rotation as a chunk: a whole\n"
             "trace, which you may read, move or delete. Every event is in exactly one chunk.",
    .examples = "eosin rotate\neosin print \"$(eosin rotate --json | jq -r .path)\"",
    .options = {wait_options, client_options},
    .run = run_rotate,
};
