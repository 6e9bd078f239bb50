/* What a connection's latest call left: its error, notes and result. */
#include "control/connection.h"

enum eosin_ctl_error eosin_ctl_error_kind(const struct eosin_ctl *ctl)
{
    if (!ctl->error.kind)
        return EOSIN_CTL_OK;
    if (ctl->found_no_daemon)
        return EOSIN_CTL_NO_DAEMON;
    return ctl->error.kind == ERROR_USAGE ? EOSIN_CTL_USAGE : EOSIN_CTL_FAILED;
}

const char *eosin_ctl_error_message(const struct eosin_ctl *ctl)
{
    return ctl->error.message;
}

const char *eosin_ctl_note(const struct eosin_ctl *ctl, size_t index)
{
    return ctl_string(ctl_item(ctl->notes, index));
}

const char *eosin_ctl_result_json(const struct eosin_ctl *ctl)
{
    return ctl->result ? ctl_tree_text(ctl->result) : NULL;
}

const char *eosin_ctl_result_session(const struct eosin_ctl *ctl)
{
    const char *session = ctl_get_string(ctl->result, "session");
    return session ? session : ctl_get_string(ctl->result, "name");
}

const char *eosin_ctl_result_path(const struct eosin_ctl *ctl)
{
    const char *path = ctl_get_string(ctl->result, "path");
    if (!path)
        path = ctl_get_string(ctl->result, "output");
    return path ? path : ctl_get_string(ctl_get(ctl->result, "snapshot_output"), "path");
}

static struct json_object *figures(const struct eosin_ctl *ctl)
{
    struct json_object *status = ctl_get(ctl->result, "status");
    return status ? status : ctl->result;
}

uint64_t eosin_ctl_result_events(const struct eosin_ctl *ctl)
{
    return ctl_get_unsigned(figures(ctl), "events");
}

uint64_t eosin_ctl_result_lost(const struct eosin_ctl *ctl)
{
    return ctl_get_unsigned(figures(ctl), "lost");
}

bool eosin_ctl_result_lost_is_exact(const struct eosin_ctl *ctl)
{
    return ctl_get_bool(figures(ctl), "lost_is_exact");
}
