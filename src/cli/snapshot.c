#include "base/units.h"
#include "cli/lttng_options.h"
#include "cli/session_text.h"

static const char *const actions[] = {"record", "add-output", "list-output", "del-output", NULL};

static int read_output(struct client *client, struct eosin_ctl_snapshot_output *output)
{
    *output = (struct eosin_ctl_snapshot_output){
        .size = sizeof(*output),
        .name = option_value(client->arguments, "name"),
        .path = client->arguments->operands[1],
    };
    return refuse_relay(client) < 0 ? -1 : lttng_size(client, "max-size", &output->max_size);
}

static int take_snapshot(struct client *client)
{
    struct eosin_ctl_snapshot_output output;
    if (read_output(client, &output) < 0)
        return -1;
    int result =
        client_report(client, eosin_ctl_snapshot(client->ctl, target_session(client), &output));
    struct json_object *taken = client->ctl->result;
    if (taken)
        client_line(client, "Snapshot of session %s, with %s (%s), is in %s",
                    client_result(client, "session"), events_text(taken).string,
                    format_size(ctl_get_unsigned(taken, "bytes")).string,
                    client_result(client, "path"));
    return result;
}

static void show_output(struct client *client, struct json_object *output)
{
    const char *name = ctl_get_string(output, "name"), *path = ctl_get_string(output, "path");
    uint64_t limit = ctl_get_unsigned(output, "max_size");
    if (!path)
        client_line(client, "Session %s has no snapshot output.", client_result(client, "session"));
    else
        client_line(client, "[1] %s: %s%s%s", name ? name : "snapshot-1", path,
                    limit ? ", at most " : "", limit ? format_size(limit).string : "");
}

static int add_output(struct client *client)
{
    struct eosin_ctl_snapshot_output output;
    if (read_output(client, &output) < 0)
        return -1;
    if (!output.path)
        return error_usage(&client->error, "the folder is missing: eosin snapshot add-output DIR");
    if (client_report(client, eosin_ctl_add_snapshot_output(client->ctl, target_session(client),
                                                            &output)) < 0)
        return -1;
    client_line(client, "Snapshot output added to session %s:", client_result(client, "session"));
    show_output(client, ctl_get(client->ctl->result, "snapshot_output"));
    return 0;
}

/* Leaves a result of the form that adding an output gives. */
static int find_output(struct client *client)
{
    struct eosin_ctl *ctl = client->ctl;
    if (client_check(client, eosin_ctl_describe(ctl, target_session(client))) < 0)
        return -1;
    struct json_object *description = ctl->result, *result = json_object_new_object();
    ctl_put_string(result, "session", ctl_get_string(description, "name"));
    bool is_whole =
        ctl_tree_is_whole(result) &&
        json_object_object_add(result, "snapshot_output",
                               json_object_get(ctl_get(description, "snapshot_output"))) == 0;
    ctl_reset(ctl);
    ctl->result = result;
    return is_whole ? 0 : error_no_memory(&client->error);
}

static int list_output(struct client *client)
{
    if (limit_operands(client, 1) < 0 || find_output(client) < 0 || client_report(client, 0) < 0)
        return -1;
    show_output(client, ctl_get(client->ctl->result, "snapshot_output"));
    return 0;
}

static int delete_output(struct client *client)
{
    const char *wanted = client->arguments->operands[1];
    if (find_output(client) < 0)
        return -1;
    const char *session = client_result(client, "session");
    const char *name = ctl_get_string(ctl_get(client->ctl->result, "snapshot_output"), "name");
    if (wanted && name && strcmp(wanted, "1") != 0 && strcmp(wanted, name) != 0)
        return error_fail(
            &client->error,
            "session \"%s\" has no snapshot output \"%s\"; its output is 1, or \"%s\"", session,
            wanted, name);
    if (client_report(client, eosin_ctl_remove_snapshot_output(client->ctl, session)) < 0)
        return -1;
    client_line(client, "Snapshot output removed from session %s.",
                client_result(client, "session"));
    return 0;
}

static int snapshot(struct client *client)
{
    static int (*const work[])(struct client *) = {take_snapshot, add_output, list_output,
                                                   delete_output};
    int action = read_action(client, actions);
    return action < 0 || limit_operands(client, 2) < 0 ? -1 : work[action](client);
}
CLIENT_RUN(snapshot)

static const struct option_spec options[] = {
    {"name", 'n', "NAME", "what the snapshot's folder begins with"},
    {"max-size", 'm', "SIZE", "write only the latest events that fit in this"},
    {"ctrl-url", 'C', "URL", "is refused: there is no relay daemon"},
    {"data-url", 'D', "URL", "likewise"},
    {0},
};

const struct command snapshot_command = {
    .name = "snapshot",
    .summary = "write what a snapshot session holds in memory",
    .usage = "snapshot record [DIR] [OPTIONS]\nsnapshot add-output DIR [OPTIONS]\n"
             "snapshot list-output\nsnapshot del-output [1 | NAME]",
    .about =
        "\"record\" writes the latest events of a session that was created with --snapshot, as a\n"
        "trace in a new folder under DIR or under the session's snapshot output. The session\n"
        "runs on, and keeps them. The other actions set, show and remove that output.",
    .examples = "eosin snapshot record\neosin snapshot record --name stall --max-size 10M /var/tmp",
    .options = {options, target_options, client_options},
    .actions = actions,
    .run = run_snapshot,
};
