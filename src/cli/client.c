#include "cli/client.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/utf8.h"
#include "cli/general_options.h"
#include "cli/output.h"

const struct option_spec client_options[] = {
    {"json", 0, NULL, "give each result as a line of JSON"},
    {0},
};

/* By its real path, which then names the daemon in ps; but a replaced file has none. */
static const char *own_program(char path[PATH_MAX])
{
    return realpath("/proc/self/exe", path) ? path : "/proc/self/exe";
}

int client_run(const struct arguments *arguments, int (*work)(struct client *client))
{
    char path[PATH_MAX];
    const char *program = general_options.daemon_program;
    struct eosin_ctl_options options = {
        .size = sizeof(options),
        .group = general_options.group,
        .program = program ? program : own_program(path),
        .never_start = general_options.never_start,
    };
    struct client client = {
        .arguments = arguments,
        .ctl = eosin_ctl_new(&options),
        .json = option_given(arguments, "json"),
    };

    int result = client.ctl ? work(&client) : error_no_memory(&client.error);
    client_carry_on(&client, result);
    client_carry_on(&client, client_flush(&client));
    eosin_ctl_free(client.ctl);
    text_free(&client.out);
    arena_free(&client.arena);
    return client.status;
}

void client_carry_on(struct client *client, int result)
{
    if (result >= 0)
        return;
    struct error error = client->error;
    client_flush(client);
    if (!general_options.quiet)
        say_error(&error);
    if (!client->status)
        client->status = (int)error.kind;
}

int client_flush(struct client *client)
{
    if (client->json || general_options.quiet)
        client->out.length = 0;
    return output_flush(&client->out, &client->error);
}

int client_check(struct client *client, int called)
{
    const char *note;
    if (eosin_ctl_note(client->ctl, 0))
        client_carry_on(client, client_flush(client));
    for (size_t i = 0; !general_options.quiet && (note = eosin_ctl_note(client->ctl, i)); i++)
        say("%s", note);
    if (general_options.verbose && client->ctl->result)
        say("the daemon answered %s", eosin_ctl_result_json(client->ctl));
    if (called < 0)
        client->error = client->ctl->error;
    return called;
}

/* Paths and names may hold any bytes, and JSON may not. */
static bool print_as_utf8(const char *line)
{
    for (size_t left = strlen(line), length; left; line += length, left -= length) {
        uint32_t point;
        length = (unsigned char)*line < 0x80 ? 1 : utf8_decode(line, left, &point);
        if (length)
            fwrite(line, 1, length, stdout);
        else
            fputs("\\ufffd", stdout);
        length += !length;
    }
    return puts("") >= 0 && fflush(stdout) == 0 && !ferror(stdout);
}

int client_report(struct client *client, int called)
{
    const char *result = client->json ? eosin_ctl_result_json(client->ctl) : NULL;
    if (result && !print_as_utf8(result) && called >= 0)
        return error_from_errno(&client->error, "cannot write to standard output");
    return client_check(client, called);
}

void client_line(struct client *client, const char *format, ...)
{
    char *line;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&line, format, arguments);
    va_end(arguments);
    if (length < 0) {
        client->out.failed = true;
        return;
    }
    for (const unsigned char *at = (unsigned char *)line; *at; at++) {
        /* U+0080 to U+009F steer a terminal too. */
        if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
            text_format(&client->out, "\\u%04x", *++at);
        else if (*at < 0x20 || *at == 0x7f)
            text_format(&client->out, "\\x%02x", *at);
        else
            text_add_char(&client->out, (char)*at);
    }
    text_add_char(&client->out, '\n');
    free(line);
}

const char *client_result(const struct client *client, const char *key)
{
    const char *string = ctl_get_string(client->ctl->result, key);
    return string ? string : "";
}
