/* `save` and `load`. */
#include "cli/lttng_options.h"

static int save_one(struct client *client, const char *session)
{
    struct eosin_ctl_save_options options = {
        .size = sizeof(options),
        .folder = option_value(client->arguments, "output-path"),
        .overwrite = option_given(client->arguments, "force"),
    };
    if (client_report(client, eosin_ctl_save(client->ctl, session, &options)) < 0)
        return -1;
    client_line(client, "Session %s saved in %s", client_result(client, "session"),
                client_result(client, "path"));
    return 0;
}

/* NULL for all. */
static const char *chosen_session(const struct client *client)
{
    bool all = option_given(client->arguments, "all");
    if (all && client->arguments->operand_count)
        client_note("--all overrides the session's name");
    return all ? NULL : client->arguments->operands[0];
}

static int save(struct client *client)
{
    if (limit_operands(client, 1) < 0)
        return -1;
    const char *session = chosen_session(client);
    return session ? save_one(client, session) : for_all_sessions(client, save_one);
}
CLIENT_RUN(save)

static int load(struct client *client)
{
    if (limit_operands(client, 1) < 0)
        return -1;
    struct eosin_ctl_load_options options = {
        .size = sizeof(options),
        .path = option_value(client->arguments, "input-path"),
        .session = chosen_session(client),
        .new_name = option_value(client->arguments, "override-name"),
        .new_output = option_value(client->arguments, "override-url"),
        .replace = option_given(client->arguments, "force"),
    };
    int result = client_report(client, eosin_ctl_load(client->ctl, &options));
    struct json_object *loaded = ctl_get(client->ctl->result, "sessions");
    for (size_t i = 0; i < ctl_count(loaded); i++)
        client_line(client, "Session %s loaded from %s",
                    ctl_get_string(ctl_item(loaded, i), "session"),
                    ctl_get_string(ctl_item(loaded, i), "path"));
    return result;
}
CLIENT_RUN(load)

static const struct option_spec save_options[] = {
    {"all", 'a', NULL, "every session, which is the default"},
    {"output-path", 'o', "DIR", "the folder (default: ~/.eosin/sessions)"},
    {"force", 'f', NULL, "replace a file that exists"},
    {0},
};

const struct command save_command = {
    .name = "save",
    .summary = "write sessions' settings to files",
    .usage = "save [SESSION | --all] [OPTIONS]",
    .about =
        "Writes a session's settings, not its events, to SESSION.eosin, for \"eosin load\". The\n"
        "file is JSON, and may be edited.",
    .examples = "eosin save web\neosin save --force -o sessions",
    .options = {save_options, client_options},
    .run = run_save,
};

static const struct option_spec load_options[] = {
    {"all", 'a', NULL, "every session that is found, which is the default"},
    {"input-path", 'i', "PATH", "a file, or a folder of *.eosin and *.lttng files"},
    {"force", 'f', NULL, "destroy a session of the same name first"},
    {"override-name", 0, "NAME", "call the session this"},
    {"override-url", 0, "DIR", "send its trace there; a path or file:///DIR"},
    {0},
};

const struct command load_command = {
    .name = "load",
    .summary = "create sessions from what eosin or lttng saved",
    .usage = "load [SESSION | --all] [OPTIONS]",
    .about =
        "Creates sessions from the files of \"eosin save\" or \"lttng save\", and starts those\n"
        "that were running. It looks in ~/.eosin/sessions, /etc/eosin/sessions,\n"
        "~/.lttng/sessions and /etc/lttng/sessions, and says what it had to leave out.",
    .examples = "eosin load web\neosin load -i web.lttng --override-url /var/tmp/web",
    .options = {load_options, client_options},
    .run = run_load,
};
