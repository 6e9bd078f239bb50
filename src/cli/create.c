#include <ctype.h>

#include "cli/lttng_options.h"
#include "cli/record_options.h"
#include "cli/rule_options.h"

static int read_mode(struct client *client, struct eosin_ctl_session *session)
{
    const struct arguments *arguments = client->arguments;
    const char *timer = option_value(arguments, "live");
    session->live_listen = option_value(arguments, "live-listen");
    if (timer || session->live_listen)
        session->mode = EOSIN_CTL_LIVE;
    if (option_given(arguments, "snapshot")) {
        if (session->mode == EOSIN_CTL_LIVE)
            return error_usage(&client->error,
                               "a session is --live or --snapshot, not both; create two");
        session->mode = EOSIN_CTL_SNAPSHOT;
    }
    if (!timer || !*timer)
        return 0;
    if (lttng_time(client, "live", &session->live_timer_us) < 0)
        return -1;
    return session->live_timer_us
               ? 0
               : error_usage(&client->error, "--live: the delay must be above 0");
}

/* What a script names so that a viewer on this machine can follow, which needs no relay here. */
static bool is_local_relay(const char *url)
{
    return strcmp(url, "net://localhost") == 0 || strcmp(url, "net://127.0.0.1") == 0;
}

static int read_output(struct client *client, struct eosin_ctl_session *session)
{
    const struct arguments *arguments = client->arguments;
    const char *url = option_value(arguments, "set-url");
    if (url && session->mode == EOSIN_CTL_LIVE && is_local_relay(url)) {
        client_note("--set-url has no effect: Eosin's daemon serves live viewers itself");
        url = NULL;
    }
    session->output = url ? url : option_value(arguments, "output");
    session->shm_path = option_value(arguments, "shm-path");
    session->no_output =
        option_given(arguments, "no-output") || option_given(arguments, "no-consumer");
    if (url && option_given(arguments, "output"))
        return error_usage(&client->error, "give --output or --set-url, not both");
    if (session->no_output && session->output)
        client_note("--no-output overrides the folder that is given: nothing will be written");
    if (option_given(arguments, "no-consumer"))
        client_note("--no-consumer is taken as --no-output");
    return refuse_relay(client);
}

static int read_format(struct client *client, struct eosin_ctl_session *session)
{
    bool is_ctf2 = false;
    int result = trace_format_read(&is_ctf2, client->arguments, &client->error);
    if (is_ctf2)
        session->format = EOSIN_CTL_CTF2;
    return result;
}

static int read_rules(struct client *client, struct eosin_ctl_session *session,
                      struct rule_set *set)
{
    string_list flows = {0}, rules = {0};
    if (rule_options_read(set, client->arguments, &client->error) < 0 ||
        rule_set_resolve(set, &client->error) < 0 ||
        rule_sources_list(set, &client->arena, &flows, &rules, &client->error) < 0)
        return -1;
    session->flows = flows.items;
    session->rules = rules.items;
    return 0;
}

static void report(struct client *client, enum eosin_ctl_mode mode)
{
    const char *path = eosin_ctl_result_path(client->ctl);
    client_line(client, "Session %s created.", client_result(client, "name"));
    if (path)
        client_line(client, "Its %s to %s",
                    mode == EOSIN_CTL_SNAPSHOT ? "snapshots go" : "trace goes", path);
    if (*client_result(client, "live_url"))
        client_line(client, "Follow it at %s", client_result(client, "live_url"));
}

static int create(struct client *client)
{
    struct eosin_ctl_session session = {sizeof(session), .name = client->arguments->operands[0]};
    struct rule_set rules = {0};
    bool failed = limit_operands(client, 1) < 0 || read_mode(client, &session) < 0 ||
                  read_output(client, &session) < 0 || read_format(client, &session) < 0 ||
                  read_rules(client, &session, &rules) < 0 ||
                  client_report(client, eosin_ctl_create(client->ctl, &session)) < 0;
    if (!failed)
        report(client, session.mode);
    rule_set_free(&rules);
    return failed ? -1 : 0;
}
CLIENT_RUN(create)

static bool is_delay(const char *word)
{
    return isdigit((unsigned char)*word);
}

static const struct option_spec options[] = {
    {"output", 'o', "DIR", "where the trace goes (default: ~/eosin-traces/SESSION-DATE-TIME)"},
    {"set-url", 'U', "URL", "the same, as file:///DIR"},
    {"no-output", 0, NULL, "write nothing; with --snapshot, each snapshot then names its folder"},
    {"snapshot", 0, NULL, "keep the latest events in memory, for \"eosin snapshot record\""},
    {"live", 0, "[DELAY]",
     "serve viewers too, with at most this delay, in microseconds or with a unit", is_delay},
    {"live-listen", 0, "HOST:PORT", "where viewers connect (default: 127.0.0.1:5344)"},
    {"shm-path", 0, "DIR", "keep there what \"eosin recover\" needs after a crash"},
    {"trace-format", 0, "FORMAT", "ctf1 (CTF 1.8, the default, which more tools read) or ctf2"},
    {"flow", 0, "DEFINITION", "store a flow in the trace; may be repeated"},
    {"rules", 0, "FILE", "the same for a file's flows and rules, which \"eosin check\" describes"},
    {"rule", 0, "RULE", "the same for one rule, as in 'slow: order > 500us'"},
    {"no-consumer", 0, NULL, "an older name of --no-output"},
    {"ctrl-url", 'C', "URL", "is refused: there is no relay daemon"},
    {"data-url", 'D', "URL", "likewise"},
    {0},
};

const struct command create_command = {
    .name = "create",
    .summary = "create a session, and make it the current one",
    .usage = "create [SESSION] [OPTIONS]",
    .about = "Creates a session, which records running and future programs once it has events and\n"
             "is started. Without a name it is auto-DATE-TIME. The daemon is started if need be.",
    .examples = "eosin create web -o trace && eosin enable-event -u 'app:*' && eosin start\n"
                "eosin create flight --snapshot",
    .options = {options, client_options},
    .run = run_create,
};
