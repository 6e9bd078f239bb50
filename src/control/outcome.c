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
