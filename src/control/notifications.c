/* The public calls that receive triggers' notifications. The latest one is the latest result. */
#include <math.h>

#include "control/triggers.h"

int eosin_ctl_subscribe(struct eosin_ctl *ctl, const char *trigger)
{
    return ctl_send(ctl, ctl_begin_about(ctl, "subscribe", "trigger", trigger));
}

int eosin_ctl_unsubscribe(struct eosin_ctl *ctl, const char *trigger)
{
    return ctl_send(ctl, ctl_begin_about(ctl, "unsubscribe", "trigger", trigger));
}

int eosin_ctl_notification_fd(const struct eosin_ctl *ctl)
{
    return ctl->socket;
}

static struct eosin_ctl_notification read_notification(struct json_object *tree)
{
    return (struct eosin_ctl_notification){
        .trigger = ctl_get_string(tree, "trigger"),
        .reason = ctl_get_string(tree, "reason"),
        .json = ctl_tree_text(tree),
        .snapshot = ctl_get_string(tree, "snapshot"),
        .chunk = ctl_get_string(tree, "chunk"),
        .number = ctl_get_unsigned(tree, "number"),
        .begin_ns = ctl_get_signed(tree, "begin"),
        .end_ns = ctl_get_signed(tree, "end"),
        .value = ctl_get(tree, "value") ? ctl_get_real(tree, "value") : NAN,
        .capture_count = ctl_count(ctl_get(tree, "captures")),
    };
}

int eosin_ctl_receive(struct eosin_ctl *ctl, int timeout_ms,
                      const struct eosin_ctl_notification **notification)
{
    ctl_reset(ctl);
    *notification = NULL;
    struct json_object *line;
    int got;
    while ((got = ctl_receive(ctl, &line, timeout_ms)) > 0 && !ctl_get(line, "notification") &&
           !ctl_get(line, "missed"))
        json_object_put(line);
    if (got <= 0)
        return got;

    if (ctl_get(line, "missed")) {
        ctl->result = json_object_get(line);
        ctl->notification = (struct eosin_ctl_notification){ctl_get_unsigned(line, "missed"), "",
                                                            "", ctl_tree_text(line), .value = NAN};
    } else {
        ctl->result = json_object_get(ctl_get(line, "notification"));
        ctl->notification = read_notification(ctl->result);
        ctl->notification.owner_uid = (uint32_t)ctl_get_unsigned(line, "owner_uid");
    }
    json_object_put(line);
    if (!ctl->notification.json)
        return error_no_memory(&ctl->error);
    *notification = &ctl->notification;
    return 1;
}

static struct eosin_ctl_value read_value(struct json_object *tree)
{
    struct eosin_ctl_value value = {EOSIN_CTL_UNAVAILABLE};
    switch (json_object_get_type(tree)) {
    case json_type_boolean:
    case json_type_int:
        value.type = EOSIN_CTL_INTEGER;
        value.integer = json_object_get_int64(tree);
        if (value.integer == INT64_MAX)
            value.integer = (int64_t)json_object_get_uint64(tree);
        break;
    case json_type_double:
        value.type = EOSIN_CTL_REAL;
        value.real = json_object_get_double(tree);
        break;
    case json_type_string:
        value.type = EOSIN_CTL_STRING;
        value.string = json_object_get_string(tree);
        break;
    case json_type_array:
        value.type = EOSIN_CTL_ARRAY;
        value.count = ctl_count(tree);
        break;
    default:
        break;
    }
    return value;
}

/* JSON does not tell 2.0 from 2, nor NaN from "nan". */
static struct eosin_ctl_value read_captured(struct json_object *capture, struct json_object *tree)
{
    struct eosin_ctl_value value = read_value(tree);
    if (ctl_get_bool(capture, "real") &&
        (value.type == EOSIN_CTL_INTEGER || value.type == EOSIN_CTL_STRING))
        return (struct eosin_ctl_value){EOSIN_CTL_REAL, .real = json_object_get_double(tree)};
    return value;
}

struct eosin_ctl_value eosin_ctl_capture(const struct eosin_ctl *ctl, size_t index)
{
    struct json_object *capture = ctl_item(ctl_get(ctl->result, "captures"), index);
    return read_captured(capture, ctl_get(capture, "value"));
}

struct eosin_ctl_value eosin_ctl_capture_element(const struct eosin_ctl *ctl, size_t index,
                                                 size_t element)
{
    struct json_object *capture = ctl_item(ctl_get(ctl->result, "captures"), index);
    return read_captured(capture, ctl_item(ctl_get(capture, "value"), element));
}
