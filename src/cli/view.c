#include <unistd.h>

#include "cli/lttng_options.h"
#include "cli/printing.h"
#include "wire/live_client.h"

static const struct option_spec options[] = {
    {"event", 0, "GLOB", "only events of this name; may be repeated, or a list with commas"},
    {"filter", 0, "EXPR", "only events for which this holds, as in 'qty > 100 && sym == \"A*\"'"},
    {"viewer", 'e', "COMMAND",
     "run this instead, with the folder or the URL as its last argument. As in print, -e with a "
     "value such as md:order or 'md:*' means --event"},
    {"trace-path", 't', "DIR", "a trace's folder, in place of a session"},
    {0},
};

static int view_folder(struct client *client, const char *path)
{
    struct arguments arguments = *client->arguments;
    arguments.operands = (char *[]){(char *)path, NULL};
    arguments.operand_count = 1;
    client->status = print_traces(&arguments);
    return 0;
}

/* As in LTTng, the command is split at spaces, and no shell sees it. */
static int run_viewer(struct client *client, const char *viewer, const char *source)
{
    for (size_t i = 0; i < client->arguments->options.count; i++) {
        const char *name = client->arguments->options.items[i].spec->name;
        if (strcmp(name, "viewer") != 0 && strcmp(name, "trace-path") != 0)
            return error_usage(&client->error,
                               "--%s is for Eosin's own printer\nleave it or --viewer out.", name);
    }
    size_t size = strlen(viewer) + 1, count = 0;
    char *copy = arena_allocate(&client->arena, size), *rest = NULL;
    char **words = arena_allocate(&client->arena, (size + 1) * sizeof(*words));
    if (!copy || !words)
        return error_no_memory(&client->error);
    memcpy(copy, viewer, size);
    while ((words[count] = strtok_r(count ? NULL : copy, " ", &rest)))
        count++;
    if (!count)
        return error_usage(&client->error, "--viewer needs a command, such as babeltrace2");
    words[count] = (char *)source;
    words[count + 1] = NULL;
    execvp(words[0], words);
    return error_from_errno(&client->error, "cannot run the viewer %s", words[0]);
}

/* It lasts until the next request. */
static int find_source(struct client *client, const char **source)
{
    const char *operand = client->arguments->operands[0];
    *source = option_value(client->arguments, "trace-path");
    if (*source && operand)
        return error_usage(&client->error, "give a session or --trace-path, not both");
    if (operand && live_is_url(operand))
        *source = operand;
    if (*source)
        return 0;

    if (client_check(client, eosin_ctl_describe(client->ctl, operand)) < 0)
        return -1;
    struct json_object *session = client->ctl->result;
    const char *name = client_result(client, "name");
    bool is_snapshot = strcmp(client_result(client, "mode"), "snapshot") == 0;
    if ((*source = ctl_get_string(session, "live_url")))
        return 0;
    *source = is_snapshot ? ctl_get_string(ctl_get(session, "snapshot_output"), "path")
                          : ctl_get_string(session, "output");
    if (!*source)
        return error_fail(&client->error,
                          "session \"%s\" has no output to view\n"
                          "name a trace with --trace-path, or create the session with --live.",
                          name);
    if (access(*source, F_OK) < 0 && errno == ENOENT)
        return error_fail(&client->error, "session \"%s\" has written nothing to %s\n%s", name,
                          *source,
                          is_snapshot ? "\"eosin snapshot record\" writes what it holds."
                                      : "enable some events, and start it.");
    return 0;
}

static int view(struct client *client)
{
    const char *source, *viewer = option_value(client->arguments, "viewer");
    if (limit_operands(client, 1) < 0 || find_source(client, &source) < 0)
        return -1;
    if (viewer)
        return run_viewer(client, viewer, source);
    if (!live_is_url(source))
        return view_folder(client, source);
    return print_live(source, client->arguments, &client->error);
}

/* -e is the viewer in LTTng's view, and the events in print. No command looks like an event. */
static int run_view(const struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->options.count; i++) {
        struct given_option *option = &arguments->options.items[i];
        char first_mark = option->value[strcspn(option->value, "/ :*")];
        if (option->spec->letter == 'e' && (first_mark == ':' || first_mark == '*'))
            option->spec = &options[0];
    }
    return client_run(arguments, view);
}

const struct command view_command = {
    .name = "view",
    .summary = "print a session's events; follow a live one",
    .usage = "view [SESSION | URL | --trace-path DIR] [OPTIONS]",
    .about = "Prints each event of a live session as it happens, until the session is destroyed.\n"
             "Of any other session it prints the trace so far, as \"eosin print\" does. Lost\n"
             "events, and those that this viewer was too slow for, are counted on standard error.",
    .examples = "eosin create web --live && eosin enable-event -u -a && eosin start && eosin view\n"
                "eosin view web -e 'md:order_*' --filter 'qty > 100' --json\n"
                "eosin view web --viewer 'babeltrace2 --clock-seconds'",
    .options = {options, printer_options},
    .run = run_view,
};
