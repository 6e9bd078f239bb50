#include "control/connection.h"

#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "control/locate.h"

enum {
    PROTOCOL_VERSION = 1,
    REQUEST_MAX = 4 << 20,
    READ_SIZE = 64 << 10,
    OPTIONS_SIZE_MAX = 4096
};

#define NEVER INT64_MAX

int ctl_copy_options(void *copy, size_t size, const void *given, struct error *error)
{
    memset(copy, 0, size);
    if (!given)
        return 0;
    size_t given_size = *(const size_t *)given;
    if (given_size < sizeof(size_t) || given_size > OPTIONS_SIZE_MAX)
        return error_usage(error, "the options do not begin with their size\n"
                                  "set options.size = sizeof(options)");
    for (size_t i = size; i < given_size; i++)
        if (((const char *)given)[i])
            return error_usage(error, "an option is set that libeosin-ctl " EOSIN_VERSION
                                      " does not have; install a newer library");
    memcpy(copy, given, given_size < size ? given_size : size);
    return 0;
}

struct eosin_ctl *eosin_ctl_new(const struct eosin_ctl_options *options)
{
    struct eosin_ctl *ctl = calloc(1, sizeof(*ctl));
    if (!ctl)
        return NULL;
    ctl->socket = -1;
    ctl_copy_options(&ctl->options, sizeof(ctl->options), options, &ctl->options_error);

    const char *program = ctl->options.program;
    ctl->options.group = strdup(ctl->options.group ? ctl->options.group : "tracing");
    ctl->options.program = program ? strdup(program) : NULL;
    ctl->pushed = json_object_new_array();
    if (ctl->options.group && ctl->pushed && (ctl->options.program || !program))
        return ctl;
    eosin_ctl_free(ctl);
    return NULL;
}

void ctl_disconnect(struct eosin_ctl *ctl)
{
    if (ctl->socket >= 0)
        close(ctl->socket);
    ctl->socket = -1;
    text_free(&ctl->input);
}

void eosin_ctl_free(struct eosin_ctl *ctl)
{
    if (!ctl)
        return;
    ctl_disconnect(ctl);
    ctl_reset(ctl);
    json_object_put(ctl->previous);
    json_object_put(ctl->pushed);
    free((char *)ctl->options.group);
    free((char *)ctl->options.program);
    free(ctl);
}

void ctl_reset(struct eosin_ctl *ctl)
{
    json_object_put(ctl->previous);
    ctl->previous = ctl->result;
    json_object_put(ctl->notes);
    ctl->result = ctl->notes = NULL;
    ctl->error = (struct error){0};
    ctl->found_no_daemon = false;
}

static int connect_once(struct eosin_ctl *ctl)
{
    if (ctl->options_error.kind) {
        ctl->error = ctl->options_error;
        return -1;
    }
    if (ctl->socket < 0)
        ctl->socket = ctl_locate_daemon(&ctl->options, &ctl->found_no_daemon, &ctl->error);
    return ctl->socket < 0 ? -1 : 0;
}

int eosin_ctl_connect(struct eosin_ctl *ctl)
{
    ctl_reset(ctl);
    return connect_once(ctl);
}

struct json_object *ctl_request(const char *op, const char *session)
{
    struct json_object *request = json_object_new_object();
    ctl_put_signed(request, "version", PROTOCOL_VERSION);
    ctl_put_string(request, "op", op);
    ctl_put_string(request, "session", session);
    return request;
}

struct json_object *ctl_begin(struct eosin_ctl *ctl, const char *op, const char *session)
{
    ctl_reset(ctl);
    return ctl_request(op, session);
}

int ctl_abandon(struct json_object *request)
{
    json_object_put(request);
    return -1;
}

int ctl_simple_call(struct eosin_ctl *ctl, const char *op, const char *session)
{
    return ctl_send(ctl, ctl_begin(ctl, op, session));
}

void ctl_add_note(struct eosin_ctl *ctl, const char *format, ...)
{
    char note[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof(note), format, arguments);
    va_end(arguments);
    if (!ctl->notes)
        ctl->notes = json_object_new_array();
    ctl_put_string(ctl->notes, NULL, note);
}

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Returns 1 when the socket is ready, or 0 at the deadline or after a signal. */
static int wait_for(struct eosin_ctl *ctl, short events, int64_t deadline)
{
    int64_t left = deadline - now_ms();
    int timeout = left > INT_MAX ? INT_MAX : (int)(left > 0 ? left : 0);
    int ready = poll(&(struct pollfd){ctl->socket, events, 0}, 1, timeout);
    if (ready < 0 && errno != EINTR)
        return error_from_errno(&ctl->error, "cannot wait for the daemon");
    return ready > 0;
}

static int time_out(struct eosin_ctl *ctl)
{
    return error_fail(&ctl->error, "the daemon did not answer in time; it may still do the work");
}

/* A daemon that hangs up may have said why, so that is left for the reading to find. */
static int write_all(struct eosin_ctl *ctl, const char *bytes, size_t size, int64_t deadline)
{
    while (size) {
        ssize_t sent = send(ctl->socket, bytes, size, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent >= 0) {
            bytes += sent;
            size -= (size_t)sent;
        } else if (errno == EPIPE || errno == ECONNRESET) {
            return 0;
        } else if (errno != EAGAIN && errno != EINTR) {
            return error_from_errno(&ctl->error, "cannot write to the daemon");
        } else if (now_ms() >= deadline) {
            return time_out(ctl);
        } else if (wait_for(ctl, POLLOUT, deadline) < 0) {
            return -1;
        }
    }
    return 0;
}

static int read_more(struct eosin_ctl *ctl)
{
    char *room = text_room(&ctl->input, READ_SIZE);
    if (!room)
        return error_no_memory(&ctl->error);
    ssize_t size = recv(ctl->socket, room, READ_SIZE, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno == ECONNRESET)) {
        error_fill(&ctl->error, ERROR_FAILED, 0,
                   "the daemon closed the connection: it was stopped, or it died\n"
                   "\"eosin list\" shows what became of its sessions.");
        ctl->error.system_code = ECONNRESET;
        return -1;
    }
    if (size < 0 && errno != EAGAIN && errno != EINTR)
        return error_from_errno(&ctl->error, "cannot read from the daemon");
    ctl->input.length += size < 0 ? 0 : (size_t)size;
    return 0;
}

/* Returns as ctl_receive() does. */
static int read_line(struct eosin_ctl *ctl, struct json_object **line, int64_t deadline)
{
    struct text *input = &ctl->input;
    char *end = NULL;
    for (size_t seen = 0;;) {
        if (seen < input->length && (end = memchr(input->data + seen, '\n', input->length - seen)))
            break;
        seen = input->length;
        int ready = wait_for(ctl, POLLIN, deadline);
        if (ready <= 0)
            return ready;
        if (read_more(ctl) < 0)
            return -1;
    }
    *end++ = '\0';
    *line = json_tokener_parse(input->data);
    input->length -= (size_t)(end - input->data);
    memmove(input->data, end, input->length);
    if (json_object_is_type(*line, json_type_object))
        return 1;
    json_object_put(*line);
    *line = NULL;
    return error_fail(&ctl->error, "the daemon sent something that is not a JSON object\n"
                                   "restart it: \"eosin daemon --stop\" ends it.");
}

static int read_answer(struct eosin_ctl *ctl, struct json_object **answer, int64_t deadline)
{
    for (;;) {
        int got = read_line(ctl, answer, deadline);
        if (got < 0)
            return -1;
        if (got && (ctl_get(*answer, "result") || ctl_get(*answer, "error")))
            return 0;
        if (got && !ctl_put(ctl->pushed, NULL, *answer))
            return error_no_memory(&ctl->error);
        if (now_ms() >= deadline)
            return time_out(ctl);
    }
}

static int take_answer(struct eosin_ctl *ctl, struct json_object *answer)
{
    struct json_object *notes = ctl_get(answer, "notes"), *failure = ctl_get(answer, "error");
    ctl->result = json_object_get(ctl_get(answer, "result"));
    for (size_t i = 0; i < ctl_count(notes); i++)
        if (ctl_string(ctl_item(notes, i)))
            ctl_add_note(ctl, "%s", ctl_string(ctl_item(notes, i)));
    if (!failure)
        return 0;
    const char *message = ctl_get_string(failure, "message");
    bool is_usage = ctl_get_signed(failure, "kind") == ERROR_USAGE;
    return error_set(&ctl->error, is_usage ? ERROR_USAGE : ERROR_FAILED, "%s",
                     message ? message : "the daemon refused, and did not say why");
}

static int exchange(struct eosin_ctl *ctl, const char *request)
{
    size_t size = strlen(request);
    if (size >= REQUEST_MAX)
        return error_usage(&ctl->error, "the request has %zu bytes, and the daemon takes 4 MiB",
                           size);
    if (connect_once(ctl) < 0)
        return -1;

    uint64_t timeout = ctl->options.timeout_ms;
    int64_t deadline = timeout && timeout < NEVER / 2 ? now_ms() + (int64_t)timeout : NEVER;
    struct json_object *answer = NULL;
    if (write_all(ctl, request, size, deadline) < 0 || write_all(ctl, "\n", 1, deadline) < 0 ||
        read_answer(ctl, &answer, deadline) < 0) {
        /* A late answer would be taken for the next request's. */
        ctl_disconnect(ctl);
        return -1;
    }
    int result = take_answer(ctl, answer);
    json_object_put(answer);
    return result;
}

int ctl_send(struct eosin_ctl *ctl, struct json_object *request)
{
    json_object_put(ctl->result);
    ctl->result = NULL;
    const char *text = ctl_tree_is_whole(request) ? ctl_tree_text(request) : NULL;
    int result = text ? exchange(ctl, text) : error_no_memory(&ctl->error);
    json_object_put(request);
    return result;
}

int ctl_receive(struct eosin_ctl *ctl, struct json_object **line, int timeout_ms)
{
    *line = json_object_get(ctl_item(ctl->pushed, 0));
    if (*line) {
        json_object_array_del_idx(ctl->pushed, 0, 1);
        return 1;
    }
    if (ctl->socket < 0)
        return error_fail(&ctl->error, "there is no connection to the daemon");
    int got = read_line(ctl, line, timeout_ms < 0 ? NEVER : now_ms() + timeout_ms);
    if (got < 0)
        ctl_disconnect(ctl);
    return got;
}
