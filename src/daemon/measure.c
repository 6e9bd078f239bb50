/* The request `measure`: the flows that one connection has measured, for as long as it lasts. */
#include <stdlib.h>

#include "base/units.h"
#include "daemon/daemon.h"
#include "daemon/measure_meter.h"
#include "daemon/members.h"

enum {
    MEASURED_MAX = 32
};

struct measured {
    struct json_object *wish; /* as the request has it */
    struct meter *meter;
};

struct measurement {
    struct peer_attachment attachment;
    struct daemon *daemon;
    struct worker *worker;
    uint64_t window_us;
    struct measured flows[MEASURED_MAX];
    size_t count;
    struct job last_job;
};

/* It has its own list, since the connection may end meanwhile. */
struct report {
    struct job job;
    struct request *request;
    struct meter *meters[MEASURED_MAX];
    size_t count;
    struct text text;
};

static void retire(struct measured *flows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (flows[i].meter)
            meter_retire(flows[i].meter);
        json_object_put(flows[i].wish);
    }
}

static void free_measurement(struct job *last_job)
{
    struct measurement *measurement =
        (struct measurement *)((char *)last_job - offsetof(struct measurement, last_job));
    worker_end(measurement->worker);
    measurement->daemon->pending--;
    free(measurement);
}

static void drop(struct peer_attachment *attachment)
{
    struct measurement *measurement = (struct measurement *)attachment;
    retire(measurement->flows, measurement->count);
    measurement->daemon->pending++;
    worker_add(measurement->worker, &measurement->last_job);
}

static int find_measurement(struct request *request, struct measurement **out)
{
    for (struct peer_attachment *at = request->peer->attachments; at; at = at->next) {
        if (at->drop == drop) {
            *out = (struct measurement *)at;
            return 0;
        }
    }
    struct measurement *measurement = malloc(sizeof(*measurement));
    if (!measurement)
        return error_no_memory(&request->error);
    *measurement =
        (struct measurement){{drop}, request->daemon, .last_job.finish = free_measurement};
    if (worker_start(&measurement->worker, &request->daemon->mailbox, NULL, &request->error) < 0) {
        free(measurement);
        return -1;
    }
    peer_attach(request->peer, &measurement->attachment);
    *out = measurement;
    return 0;
}

static int create_meter(struct measurement *measurement, struct measured *flow, struct error *error)
{
    static const char *const attributes[TRACKED_COUNT] = {"vpid", "vuid", "vgid"};
    struct meter_config config = {measurement->daemon->host.collector, measurement->worker,
                                  .window = (int64_t)measurement->window_us * NS_PER_US};
    struct json_object *tracked = NULL;
    if (!(config.definition = ctl_get_string(flow->wish, "definition")))
        return error_usage(error, "each of \"flows\" needs a \"definition\"");
    int result = member_tree(flow->wish, "tracked", json_type_object, &tracked, error);
    for (size_t i = 0; result == 0 && i < TRACKED_COUNT; i++)
        result = member_tracked(tracked, attributes[i], &config.tracker.of[i], error);
    if (result == 0)
        return meter_create(&flow->meter, &config, error);
    tracker_free(&config.tracker);
    return -1;
}

static struct meter *take_over(struct measured *flows, size_t count, struct json_object *wish)
{
    for (size_t i = 0; i < count; i++) {
        struct meter *meter = flows[i].meter;
        if (meter && json_object_equal(flows[i].wish, wish)) {
            flows[i].meter = NULL;
            return meter;
        }
    }
    return NULL;
}

static int switch_on(struct measurement *measurement, struct error *error)
{
    struct channel *channels[MEASURED_MAX];
    size_t count = 0;
    for (size_t i = 0; i < measurement->count; i++) {
        struct channel *channel = meter_channel(measurement->flows[i].meter);
        if (channel && channel->state == CHANNEL_OFF)
            channels[count++] = channel;
    }
    return count ? collector_switch(measurement->daemon->host.collector, NULL, 0, channels, count,
                                    error)
                 : 0;
}

/* A flow that was wished for before goes on as it was, unless the window has changed. */
static int follow_wishes(struct measurement *measurement, struct json_object *wishes,
                         uint64_t window_us, struct error *error)
{
    struct measured earlier[MEASURED_MAX];
    size_t earlier_count = measurement->count;
    size_t reusable = window_us == measurement->window_us ? earlier_count : 0;
    memcpy(earlier, measurement->flows, sizeof(earlier));
    measurement->window_us = window_us;
    measurement->count = 0;

    int result = 0;
    for (size_t i = 0; result == 0 && i < ctl_count(wishes); i++) {
        struct json_object *wish = ctl_item(wishes, i);
        struct measured flow = {wish, take_over(earlier, reusable, wish)};
        if (flow.meter || (result = create_meter(measurement, &flow, error)) == 0) {
            json_object_get(wish);
            measurement->flows[measurement->count++] = flow;
        }
    }
    if (result == 0)
        result = switch_on(measurement, error);
    retire(earlier, earlier_count);
    return result;
}

static void write_report(struct job *job)
{
    struct report *report = (struct report *)job;
    text_add_char(&report->text, '[');
    for (size_t i = 0; i < report->count; i++) {
        text_add(&report->text, i ? "," : "");
        meter_report(report->meters[i], &report->text);
    }
    text_add_char(&report->text, ']');
}

static void answer(struct job *job)
{
    struct report *report = (struct report *)job;
    struct request *request = report->request;
    const char *text = text_string(&report->text);
    struct json_object *flows = report->text.failed ? NULL : json_tokener_parse(text);
    for (size_t i = 0; i < ctl_count(flows); i++)
        put_string_or_null(ctl_item(flows, i), "scope",
                           ctl_get_string(ctl_item(ctl_get(request->in, "flows"), i), "scope"));
    request_finish(request,
                   ctl_put(request->result, "flows", flows) ? 0 : error_no_memory(&request->error));
    text_free(&report->text);
    free(report);
}

int handle_measure(struct request *request)
{
    struct error *error = &request->error;
    struct json_object *wishes = NULL;
    struct measurement *measurement;
    uint64_t window_us = 10000000;
    if (member_tree(request->in, "flows", json_type_array, &wishes, error) < 0 ||
        member_number(request->in, "window_us", UINT64_C(86400000000), &window_us, error) < 0)
        return -1;
    if (window_us < 100000)
        return error_usage(error, "the window must be 100 ms or more");
    if (ctl_count(wishes) > MEASURED_MAX)
        return error_usage(error,
                           "at most %d flows are measured at once, and there are %zu\n"
                           "name one session, or give fewer.",
                           MEASURED_MAX, ctl_count(wishes));
    if (find_measurement(request, &measurement) < 0 ||
        follow_wishes(measurement, wishes, window_us, error) < 0)
        return -1;

    struct report *report = malloc(sizeof(*report));
    if (!report)
        return error_no_memory(error);
    *report = (struct report){{write_report, answer}, request, .count = measurement->count};
    for (size_t i = 0; i < measurement->count; i++)
        meter_review(report->meters[i] = measurement->flows[i].meter);
    worker_add(measurement->worker, &report->job);
    return REQUEST_LATER;
}
