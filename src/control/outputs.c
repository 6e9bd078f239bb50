/* The public calls for a session's output: schedules of rotation, snapshots, regeneration. */
#include "control/names.h"
#include "control/paths.h"

int eosin_ctl_enable_rotation(struct eosin_ctl *ctl, const char *session, uint64_t timer_us,
                              uint64_t size)
{
    struct json_object *request = ctl_begin(ctl, "enable-rotation", session);
    if (timer_us)
        ctl_put_unsigned(request, "timer_us", timer_us);
    if (size)
        ctl_put_unsigned(request, "size", size);
    return ctl_send(ctl, request);
}

int eosin_ctl_disable_rotation(struct eosin_ctl *ctl, const char *session, bool timer, bool size)
{
    struct json_object *request = ctl_begin(ctl, "disable-rotation", session);
    ctl_put_bool(request, "timer", timer);
    ctl_put_bool(request, "size", size);
    return ctl_send(ctl, request);
}

static int send_output(struct eosin_ctl *ctl, struct json_object *request,
                       const struct eosin_ctl_snapshot_output *options)
{
    struct eosin_ctl_snapshot_output output;
    if (ctl_copy_options(&output, sizeof(output), options, &ctl->error) < 0 ||
        ctl_put_path(request, "path", output.path, &ctl->error) < 0)
        return ctl_abandon(request);
    ctl_put_string(request, "name", output.name);
    if (output.max_size)
        ctl_put_unsigned(request, "max_size", output.max_size);
    return ctl_send(ctl, request);
}

int eosin_ctl_snapshot(struct eosin_ctl *ctl, const char *session,
                       const struct eosin_ctl_snapshot_output *options)
{
    return send_output(ctl, ctl_begin(ctl, "snapshot", session), options);
}

int eosin_ctl_add_snapshot_output(struct eosin_ctl *ctl, const char *session,
                                  const struct eosin_ctl_snapshot_output *options)
{
    return send_output(ctl, ctl_begin(ctl, "add-snapshot-output", session), options);
}

int eosin_ctl_remove_snapshot_output(struct eosin_ctl *ctl, const char *session)
{
    return ctl_simple_call(ctl, "remove-snapshot-output", session);
}

int eosin_ctl_regenerate(struct eosin_ctl *ctl, const char *session, enum eosin_ctl_part part)
{
    static const char *const parts[] = {"metadata", "statedump", NULL};
    struct json_object *request = ctl_begin(ctl, "regenerate", session);
    if (ctl_put_word(request, "what", parts, part, &ctl->error) < 0)
        return ctl_abandon(request);
    return ctl_send(ctl, request);
}
