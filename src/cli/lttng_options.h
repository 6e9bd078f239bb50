/* What the session commands' options have in common, read as LTTng's tools read it. */
#pragma once

#include "cli/client.h"

/* --session, --userspace and --kernel; and the domains of loggers. */
extern const struct option_spec domain_options[], logger_options[];
/* --session alone. */
extern const struct option_spec target_options[];

/* The value of --session, or NULL for the current one. */
const char *target_session(const struct client *client);

/* Returns how many domains the options name. `domain` is one of them. */
int given_domains(const struct client *client, enum eosin_ctl_domain *domain);

/* Wants exactly one domain, and refuses those that cannot be recorded. */
int read_domain(struct client *client, enum eosin_ctl_domain *domain);

/* Refuses operands past the `most` first. */
int limit_operands(struct client *client, size_t most);

/* Returns the place of the first operand among `actions`, or -1. */
int read_action(struct client *client, const char *const *actions);

/* Refuses --ctrl-url and --data-url, which only name a relay daemon. */
int refuse_relay(struct client *client);

/* Says a note, unless --quiet was given. */
void client_note(const char *note);

/*
 * Splits at commas, of which "\," is none, and drops empty pieces. The list ends with NULL and
 * lives in the client's arena. `what` names an item, for the error when there is none.
 */
int split_list(struct client *client, const char *given, const char *what, const char ***list);

/* These leave the result as it is when the option was not given. */
int lttng_size(struct client *client, const char *option, uint64_t *bytes);  /* 4096, 0x1000, 4k */
int lttng_time(struct client *client, const char *option, uint64_t *micros); /* 1000, 1ms */

/* Does the step for each session in turn, whatever becomes of the others. */
int for_all_sessions(struct client *client,
                     int (*step)(struct client *client, const char *session));

/* Declares the `run` of a command whose work is the function `work`. */
#define CLIENT_RUN(work)                                     \
    static int run_##work(const struct arguments *arguments) \
    {                                                        \
        return client_run(arguments, work);                  \
    }
