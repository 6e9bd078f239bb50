/* `list` and `status`. */
#include <inttypes.h>

#include "cli/levels.h"
#include "cli/lttng_options.h"
#include "cli/session_text.h"
#include "control/names.h"

static const char *text_of(struct json_object *tree, const char *key)
{
    const char *string = ctl_get_string(tree, key);
    return string ? string : "?";
}

static int list_sessions(struct client *client)
{
    if (client_report(client, eosin_ctl_list_sessions(client->ctl)) < 0)
        return -1;
    struct json_object *sessions = ctl_get(client->ctl->result, "sessions");
    struct json_object *untraced = ctl_get(client->ctl->result, "untraced");
    if (!ctl_count(sessions))
        client_line(client, "There are no sessions. \"eosin create\" makes one.");
    for (size_t i = 0; i < ctl_count(sessions); i++) {
        text_add(&client->out, i ? "\n" : "");
        show_session_briefly(client, ctl_item(sessions, i));
    }
    for (size_t i = 0; i < ctl_count(untraced); i++) {
        struct json_object *process = ctl_item(untraced, i);
        text_add(&client->out, i ? "" : "\n");
        client_line(client, "Process %" PRId64 " (%s) is not traced: %s",
                    ctl_get_signed(process, "pid"), text_of(process, "name"),
                    text_of(process, "reason"));
    }
    return 0;
}

static void show_program(struct client *client, struct json_object *program)
{
    struct json_object *events = ctl_get(program, "events");
    client_line(client, "Process %" PRId64 " (%s), of user %" PRId64 " on %s",
                ctl_get_signed(program, "pid"), text_of(program, "name"),
                ctl_get_signed(program, "uid"), text_of(program, "hostname"));
    if (ctl_get(program, "held_by"))
        client_line(client,
                    "  Another collector holds it, process %" PRId64 ", so no session records it.",
                    ctl_get_signed(program, "held_by"));
    for (size_t i = 0; i < ctl_count(events); i++) {
        struct json_object *event = ctl_item(events, i), *fields = ctl_get(event, "fields");
        client_line(client, "  %s (%s)", text_of(event, "name"),
                    level_name(ctl_get_unsigned(event, "level")));
        for (size_t j = 0; option_given(client->arguments, "fields") && j < ctl_count(fields); j++)
            client_line(client, "    %s: %s", text_of(ctl_item(fields, j), "name"),
                        text_of(ctl_item(fields, j), "type"));
    }
}

static int list_programs(struct client *client)
{
    enum eosin_ctl_domain domain;
    if (read_domain(client, &domain) < 0 ||
        client_report(client, eosin_ctl_list_programs(client->ctl)) < 0)
        return -1;
    struct json_object *programs = ctl_get(client->ctl->result, "programs");
    if (!ctl_count(programs))
        client_line(client, "No running program has events.");
    for (size_t i = 0; i < ctl_count(programs); i++) {
        text_add(&client->out, i ? "\n" : "");
        show_program(client, ctl_item(programs, i));
    }
    return 0;
}

/* Takes out of the description what --channel and the domains leave out, for --json too. */
static int narrow(struct client *client, struct json_object *session)
{
    struct json_object *channels = ctl_get(session, "channels");
    const char *wanted = option_value(client->arguments, "channel");
    enum eosin_ctl_domain domain;
    bool hides_all =
        given_domains(client, &domain) && !option_given(client->arguments, "userspace");
    if (wanted && !ctl_find_named(channels, wanted))
        return error_fail(
            &client->error,
            "session \"%s\" has no channel \"%s\"\n\"eosin list %s\" shows its channels.",
            text_of(session, "name"), wanted, text_of(session, "name"));
    for (size_t i = ctl_count(channels); i-- > 0;)
        if (hides_all || (wanted && strcmp(wanted, text_of(ctl_item(channels, i), "name")) != 0))
            json_object_array_del_idx(channels, i, 1);
    return 0;
}

static int list_session(struct client *client, const char *name)
{
    int called = eosin_ctl_describe(client->ctl, name);
    struct json_object *session = client->ctl->result, *channels = ctl_get(session, "channels");
    bool has_several = ctl_count(channels) > 1;
    if ((called == 0 && narrow(client, session) < 0) || client_report(client, called) < 0)
        return -1;
    show_session_briefly(client, session);
    if (option_given(client->arguments, "domain")) {
        client_line(client, "  %-12s%s", "domains", ctl_count(channels) ? "user space" : "none");
        return 0;
    }
    show_session_details(client, session);
    for (size_t i = 0; i < ctl_count(channels); i++)
        show_channel(client, ctl_item(channels, i), has_several);
    return 0;
}

static int list(struct client *client)
{
    const struct arguments *arguments = client->arguments;
    enum eosin_ctl_domain domain;
    if (limit_operands(client, 1) < 0)
        return -1;
    if (arguments->operand_count)
        return list_session(client, arguments->operands[0]);
    if (option_given(arguments, "channel") || option_given(arguments, "domain"))
        client_note("--channel and --domain have no effect without a session's name");
    return given_domains(client, &domain) ? list_programs(client) : list_sessions(client);
}
CLIENT_RUN(list)

static int status(struct client *client)
{
    if (limit_operands(client, 1) < 0 || list_session(client, client->arguments->operands[0]) < 0)
        return -1;
    return check_output(ctl_get(client->ctl->result, "status"), client_result(client, "name"),
                        &client->error);
}
CLIENT_RUN(status)

static const struct option_spec options[] = {
    {"userspace", 'u', NULL,
     "the events of running programs; with a session, its channels for them"},
    {"fields", 'f', NULL, "with -u, each event's fields too"},
    {"channel", 'c', "CHANNEL", "only this channel of the session"},
    {"domain", 'd', NULL, "only the session's domains"},
    {"kernel", 'k', NULL, "the kernel's events, which this version does not record"},
    {"syscall", 'S', NULL, "with -k, the system calls"},
    {0},
};

const struct command list_command = {
    .name = "list",
    .summary = "list the sessions, one session's channels, or running programs' events",
    .usage = "list [SESSION] [OPTIONS]\nlist --userspace [--fields]",
    .about = "Lists your sessions, or shows one in full. With -u and no session, it lists the\n"
             "events of every running program, whether or not they have fired.",
    .examples = "eosin list\neosin list web\neosin list -u --fields",
    .options = {options, logger_options, client_options},
    .run = run_list,
};

const struct command status_command = {
    .name = "status",
    .summary = "show a session's settings, rates and losses",
    .usage = "status [SESSION] [--json]",
    .about =
        "Shows a session, by default the current one: its settings, what it has recorded and\n"
        "lost, and its rates now. It exits with 1 if the output is failing or has cost events.",
    .examples = "eosin status\neosin status --json | jq .status.lost",
    .options = {client_options},
    .run = run_status,
};
