/* The schedules of rotation, and `regenerate`. */
#include "base/units.h"
#include "cli/lttng_options.h"

static int check_schedules(struct client *client)
{
    if (!option_given(client->arguments, "timer") && !option_given(client->arguments, "size"))
        return error_usage(&client->error, "a schedule is missing; give --timer, --size or both");
    return limit_operands(client, 0);
}

static int enable_rotation(struct client *client)
{
    uint64_t timer = 0, size = 0;
    if (check_schedules(client) < 0 || lttng_time(client, "timer", &timer) < 0 ||
        lttng_size(client, "size", &size) < 0)
        return -1;
    if ((option_given(client->arguments, "timer") && !timer) ||
        (option_given(client->arguments, "size") && !size))
        return error_usage(&client->error,
                           "--timer and --size must be above 0; disable-rotation ends a schedule");
    if (client_report(client, eosin_ctl_enable_rotation(client->ctl, target_session(client), timer,
                                                        size)) < 0)
        return -1;
    const char *session = client_result(client, "session");
    if (timer)
        client_line(client, "Session %s rotates every %s.", session,
                    format_duration((double)timer * NS_PER_US).string);
    if (size)
        client_line(client, "Session %s rotates every %s.", session, format_size(size).string);
    return 0;
}
CLIENT_RUN(enable_rotation)

static int disable_rotation(struct client *client)
{
    bool timer = option_given(client->arguments, "timer"),
         size = option_given(client->arguments, "size");
    if (check_schedules(client) < 0 ||
        client_report(client, eosin_ctl_disable_rotation(client->ctl, target_session(client), timer,
                                                         size)) < 0)
        return -1;
    client_line(client, "Session %s no longer rotates by %s%s%s.", client_result(client, "session"),
                timer ? "time" : "", timer && size ? " or by " : "", size ? "size" : "");
    return 0;
}
CLIENT_RUN(disable_rotation)

/* In the order of enum eosin_ctl_part. */
static const char *const parts[] = {"metadata", "statedump", NULL};
static const char *const older_actions[] = {"regenerate", NULL};

static int regenerate_part(struct client *client, int part)
{
    if (part < 0 || limit_operands(client, 1) < 0 ||
        client_report(client, eosin_ctl_regenerate(client->ctl, target_session(client), part)) < 0)
        return -1;
    client_line(client, "Session %s has regenerated its %s.", client_result(client, "session"),
                parts[part]);
    return 0;
}

static int regenerate(struct client *client)
{
    return regenerate_part(client, read_action(client, parts));
}
CLIENT_RUN(regenerate)

static int metadata(struct client *client)
{
    return read_action(client, older_actions) < 0 ? -1
                                                  : regenerate_part(client, EOSIN_CTL_METADATA);
}
CLIENT_RUN(metadata)

static const struct option_spec enable_options[] = {
    {"timer", 0, "TIME", "this often, in microseconds or with a unit"},
    {"size", 0, "SIZE", "whenever the current chunk has reached this size"},
    {0},
};

const struct command enable_rotation_command = {
    .name = "enable-rotation",
    .summary = "rotate by time or by size",
    .usage = "enable-rotation [--timer TIME] [--size SIZE] [OPTIONS]",
    .about =
        "Makes a session rotate by itself, as \"eosin rotate\" does. It may have both schedules.",
    .examples = "eosin enable-rotation --timer 10m --size 1G",
    .options = {enable_options, target_options, client_options},
    .run = run_enable_rotation,
};

static const struct option_spec disable_options[] = {
    {"timer", 0, NULL, "the schedule by time"},
    {"size", 0, NULL, "the schedule by size"},
    {0},
};

const struct command disable_rotation_command = {
    .name = "disable-rotation",
    .summary = "end a schedule of rotation",
    .usage = "disable-rotation [--timer] [--size] [OPTIONS]",
    .about = "Ends a schedule that \"eosin enable-rotation\" set.",
    .examples = "eosin disable-rotation --timer",
    .options = {disable_options, target_options, client_options},
    .run = run_disable_rotation,
};

const struct command regenerate_command = {
    .name = "regenerate",
    .summary = "write a session's clock offset or its programs' facts again",
    .usage = "regenerate metadata [OPTIONS]\nregenerate statedump [OPTIONS]",
    .about = "\"metadata\" takes the offset to the wall clock anew, for after that was set.\n"
             "\"statedump\" replays the facts that programs keep with eosin_state().",
    .examples = "eosin regenerate metadata",
    .options = {target_options, client_options},
    .actions = parts,
    .run = run_regenerate,
};

const struct command metadata_command = {
    .name = "metadata",
    .summary = "an older spelling of \"regenerate metadata\"",
    .usage = "metadata regenerate [OPTIONS]",
    .about = "The same as \"eosin regenerate metadata\".",
    .examples = "eosin metadata regenerate",
    .options = {target_options, client_options},
    .actions = older_actions,
    .run = run_metadata,
};
