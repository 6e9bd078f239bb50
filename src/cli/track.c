/* `track` and `untrack`. */
#include <ctype.h>

#include "base/units.h"
#include "cli/lttng_options.h"
#include "control/names.h"

struct change {
    enum eosin_ctl_attribute attribute;
    const char *given;
    ARRAY(uint32_t) values; /* none for all */
};

static int read_value(struct client *client, struct change *change, const char *word)
{
    const char *option = ctl_attribute_words[change->attribute];
    uint64_t number = 0;
    uint32_t id;
    if (change->attribute != EOSIN_CTL_VPID && ctl_find_id(change->attribute, word, &id) &&
        !isdigit((unsigned char)*word))
        number = id;
    else if (change->attribute != EOSIN_CTL_VPID && !isdigit((unsigned char)*word))
        return error_fail(&client->error, "--%s: there is no %s \"%s\"; give a name or a number",
                          option, change->attribute == EOSIN_CTL_VUID ? "user" : "group", word);
    else if (parse_count(word, &number, &client->error) < 0)
        return error_prefix(&client->error, "--%s: ", option);
    if (number >= UINT32_MAX)
        return error_usage(&client->error, "--%s: %s is too large", option, word);
    return arena_push(&client->arena, &change->values, (uint32_t)number)
               ? 0
               : error_no_memory(&client->error);
}

/* Returns 1 if the option names an attribute, else 0 or -1. */
static int read_change(struct client *client, const struct given_option *option,
                       struct change *change)
{
    const char *name = option->spec->name, **words;
    if (strcmp(name, "uid") == 0 || strcmp(name, "gid") == 0)
        return error_usage(&client->error, "--%s is for kernel events; with -u give --v%s", name,
                           name);
    unsigned attribute = 0;
    while (ctl_attribute_words[attribute] && strcmp(ctl_attribute_words[attribute], name) != 0)
        attribute++;
    if (strcmp(name, "pid") == 0)
        attribute = EOSIN_CTL_VPID;
    if (!ctl_attribute_words[attribute])
        return 0;

    *change = (struct change){attribute, option->value};
    if (option_given(client->arguments, "all") == (*option->value != '\0'))
        return error_usage(&client->error, "give --%s with a list, or with --all and no list",
                           name);
    if (!*option->value)
        return 1;
    if (split_list(client, option->value, "a value", &words) < 0)
        return -1;
    for (; *words; words++)
        if (read_value(client, change, *words) < 0)
            return -1;
    return 1;
}

static int apply(struct client *client, const struct change *change, enum eosin_ctl_domain domain,
                 bool tracks)
{
    int called = (tracks ? eosin_ctl_track : eosin_ctl_untrack)(
        client->ctl, target_session(client), domain, change->attribute, change->values.items,
        change->values.count);
    if (client_report(client, called) < 0)
        return -1;
    const char *session = client_result(client, "session"),
               *attribute = ctl_attribute_words[change->attribute];
    if (change->values.count)
        client_line(client, "Session %s %s %s %s.", session, tracks ? "tracks" : "no longer tracks",
                    attribute, change->given);
    else
        client_line(client, "Session %s tracks %s %s.", session, tracks ? "every" : "no",
                    attribute);
    return 0;
}

/* All are read first, so that a mistake changes nothing. */
static int change_tracking(struct client *client, bool tracks)
{
    enum eosin_ctl_domain domain;
    ARRAY(struct change) changes = {0};
    if (limit_operands(client, 0) < 0 || read_domain(client, &domain) < 0)
        return -1;
    for (size_t i = 0; i < client->arguments->options.count; i++) {
        struct change change;
        int found = read_change(client, &client->arguments->options.items[i], &change);
        if (found < 0)
            return -1;
        if (found && !arena_push(&client->arena, &changes, change))
            return error_no_memory(&client->error);
    }
    if (!changes.count)
        return error_usage(&client->error,
                           "an attribute is missing; give --vpid, --vuid or --vgid");
    for (size_t i = 0; i < changes.count; i++)
        client_carry_on(client, apply(client, &changes.items[i], domain, tracks));
    return 0;
}

static int track(struct client *client)
{
    return change_tracking(client, true);
}
CLIENT_RUN(track)

static int untrack(struct client *client)
{
    return change_tracking(client, false);
}
CLIENT_RUN(untrack)

static bool is_list(const char *word)
{
    return *word != '-';
}

static const struct option_spec options[] = {
    {"vpid", 0, "[LIST]", "process ids, as the processes see them", is_list},
    {"vuid", 0, "[LIST]", "users, by name or number", is_list},
    {"vgid", 0, "[LIST]", "groups, by name or number", is_list},
    {"all", 'a', NULL, "all values of the attributes that are given, which then have no list"},
    {"pid", 'p', "[LIST]", "with -u, the same as --vpid", is_list},
    {"uid", 0, "[LIST]", "with -k, users", is_list},
    {"gid", 0, "[LIST]", "with -k, groups", is_list},
    {0},
};

const struct command track_command = {
    .name = "track",
    .summary = "record only certain processes, users or groups",
    .usage = "track -u (--vpid LIST | --vuid LIST | --vgid LIST)... [OPTIONS]\n"
             "track -u --all (--vpid | --vuid | --vgid)...",
    .about = "A new session records every process. Once a list is given, it records only the\n"
             "processes whose id, user and group are all tracked. Later lists add to it.",
    .examples = "eosin track -u --vpid 4242,4243\neosin track -u --vpid --all",
    .options = {options, domain_options, client_options},
    .run = run_track,
};

const struct command untrack_command = {
    .name = "untrack",
    .summary = "stop recording processes, users or groups that are tracked",
    .usage = "untrack -u (--vpid LIST | --vuid LIST | --vgid LIST)... [OPTIONS]\n"
             "untrack -u --all (--vpid | --vuid | --vgid)...",
    .about =
        "Takes values out of the lists that \"eosin track\" made. With --all the list is empty,\n"
        "and nothing is recorded until something is tracked.",
    .examples = "eosin untrack -u --vpid 4242",
    .options = {options, domain_options, client_options},
    .run = run_untrack,
};
