#include "cli/lttng_options.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/units.h"
#include "cli/general_options.h"
#include "cli/output.h"

#define SESSION_HELP "the session (default: the current one)"

const struct option_spec target_options[] = {
    {"session", 's', "SESSION", SESSION_HELP},
    {0},
};

const struct option_spec domain_options[] = {
    {"session", 's', "SESSION", SESSION_HELP},
    {"userspace", 'u', NULL, "the events of programs"},
    {"kernel", 'k', NULL, "the kernel's, which this version does not record"},
    {0},
};

const struct option_spec logger_options[] = {
    {"jul", 'j', NULL, "java.util.logging, which this version does not record"},
    {"log4j2", 0, NULL, "Log4j 2, likewise"},
    {"python", 'p', NULL, "Python's logging, likewise"},
    {"log4j", 'l', NULL, "Log4j 1, which is refused"},
    {0},
};

/* In the order of enum eosin_ctl_domain, and then Log4j 1. */
static const struct {
    const char *option, *events;
} domains[] = {
    {"userspace"},
    {"kernel", "kernel events"},
    {"jul", "Java's logging"},
    {"log4j2", "Java's logging"},
    {"python", "Python's logging"},
    {"log4j"},
};

const char *target_session(const struct client *client)
{
    return option_value(client->arguments, "session");
}

int given_domains(const struct client *client, enum eosin_ctl_domain *domain)
{
    int count = 0;
    for (size_t i = 0; i < COUNT_OF(domains); i++) {
        if (option_given(client->arguments, domains[i].option)) {
            *domain = i > EOSIN_CTL_PYTHON ? EOSIN_CTL_LOG4J2 : (enum eosin_ctl_domain)i;
            count++;
        }
    }
    return count;
}

int read_domain(struct client *client, enum eosin_ctl_domain *domain)
{
    *domain = EOSIN_CTL_USER;
    int count = given_domains(client, domain);
    if (count == 0)
        return error_usage(&client->error, "no domain is given; add -u for the events of programs");
    if (count > 1)
        return error_usage(&client->error,
                           "several domains are given; run the command once for each");
    if (option_given(client->arguments, "log4j"))
        return error_usage(
            &client->error,
            "--log4j: Eosin does not record Log4j 1\n"
            "its successor's option is --log4j2, though this version does not record that either.");
    if (*domain != EOSIN_CTL_USER)
        return error_fail(&client->error,
                          "--%s: this version of Eosin does not record %s\n"
                          "it records the events of C and C++ programs, with -u.",
                          domains[*domain].option, domains[*domain].events);
    return 0;
}

int limit_operands(struct client *client, size_t most)
{
    if (client->arguments->operand_count <= most)
        return 0;
    return error_usage(
        &client->error,
        "\"%s\" is one word too many\n"
        "a list has commas and no spaces, and a pattern with * needs quotes; see --help.",
        client->arguments->operands[most]);
}

int read_action(struct client *client, const char *const *actions)
{
    const char *given = client->arguments->operands[0];
    for (int i = 0; given && actions[i]; i++)
        if (strcmp(given, actions[i]) == 0)
            return i;
    if (given)
        error_fill(&client->error, ERROR_USAGE, 0, "there is no action \"%s\"; give", given);
    else
        error_fill(&client->error, ERROR_USAGE, 0, "an action is missing; give");
    for (int i = 0; actions[i]; i++)
        error_add_after(&client->error, "%s %s",
                        !i               ? ""
                        : actions[i + 1] ? ","
                                         : " or",
                        actions[i]);
    return -1;
}

int refuse_relay(struct client *client)
{
    if (!option_given(client->arguments, "ctrl-url") &&
        !option_given(client->arguments, "data-url"))
        return 0;
    return error_usage(&client->error,
                       "--ctrl-url and --data-url: Eosin does not send traces to lttng-relayd\n"
                       "its network output is ws://, which this version lacks. Give a folder.");
}

void client_note(const char *note)
{
    if (!general_options.quiet)
        say("%s", note);
}

int split_list(struct client *client, const char *given, const char *what, const char ***list)
{
    size_t size = given ? strlen(given) : 0, count = 0;
    char *out = arena_allocate(&client->arena, size + 1), *start = out;
    *list = arena_allocate(&client->arena, (size / 2 + 2) * sizeof(**list));
    if (!out || !*list)
        return error_no_memory(&client->error);
    for (size_t i = 0; given && i <= size; i++) {
        if (given[i] == '\\' && given[i + 1]) {
            /* Other escapes are the pattern's own. */
            if (given[++i] != ',')
                *out++ = '\\';
            *out++ = given[i];
        } else if (given[i] && given[i] != ',') {
            *out++ = given[i];
        } else if (out > start) {
            (*list)[count++] = start;
            start = ++out;
        }
    }
    return count ? 0 : error_usage(&client->error, "%s is missing; see --help", what);
}

int lttng_size(struct client *client, const char *option, uint64_t *bytes)
{
    const char *given = option_value(client->arguments, option);
    if (!given || given[0] != '0' || !(isdigit((unsigned char)given[1]) || given[1] == 'x'))
        return option_size(client->arguments, option, bytes, &client->error);

    /* Hexadecimal or octal, as in C. */
    char *unit, decimal[64];
    unsigned long long number = strtoull(given, &unit, 0);
    snprintf(decimal, sizeof(decimal), "%llu %s", number, unit);
    if (parse_size(decimal, bytes, &client->error) == 0)
        return 0;
    return error_usage(&client->error,
                       "--%s: \"%s\" is not a size; write one as in 4096, 0x1000 or 4k", option,
                       given);
}

int lttng_time(struct client *client, const char *option, uint64_t *micros)
{
    const char *given = option_value(client->arguments, option);
    if (!given || !given[strspn(given, "0123456789")])
        return option_count(client->arguments, option, micros, &client->error);
    int64_t ns = 0;
    if (option_duration(client->arguments, option, &ns, &client->error) < 0)
        return -1;
    *micros = ((uint64_t)ns + NS_PER_US - 1) / NS_PER_US;
    return 0;
}

int for_all_sessions(struct client *client, int (*step)(struct client *client, const char *session))
{
    if (eosin_ctl_list_sessions(client->ctl) < 0)
        return client_check(client, -1);
    struct json_object *sessions = json_object_get(ctl_get(client->ctl->result, "sessions"));
    if (!ctl_count(sessions))
        client_line(client, "There are no sessions.");
    for (size_t i = 0; i < ctl_count(sessions); i++)
        client_carry_on(client, step(client, ctl_get_string(ctl_item(sessions, i), "name")));
    json_object_put(sessions);
    return 0;
}
