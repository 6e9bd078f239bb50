#include "wire/live_call.h"

#include <netinet/tcp.h>

#include "ctf/bits.h"
#include "ctf/metadata.h"
#include "wire/live_address.h"

static int fail_for_connection(int code, struct error *error)
{
    error_fill(error, ERROR_FAILED, code, "the connection to the live session broke");
    return error_append(error, "\nits daemon may have ended, or have too many viewers.");
}

int live_call_refuse(const char *what, struct error *error)
{
    return error_fail(error,
                      "the server's %s is not as Eosin's daemon sends it\n"
                      "for LTTng's relay daemon, use --viewer babeltrace2.",
                      what);
}

int live_call_read(struct live_call *call, void *bytes, size_t size, struct error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = recv(call->fd, (char *)bytes + done, size - done, 0);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return fail_for_connection(got ? errno : 0, error);
    }
    return 0;
}

int live_call_read_text(struct live_call *call, struct text *text, uint64_t size,
                        struct error *error)
{
    if (size > METADATA_MAX_BYTES - text->length)
        return live_call_refuse("reply", error);
    char *room = text_room(text, (size_t)size + READ_SLACK);
    if (!room)
        return error_no_memory(error);
    memset(room + size, 0, READ_SLACK);
    text->length += (size_t)size;
    return live_call_read(call, room, (size_t)size, error);
}

static int exchange(struct live_call *call, enum live_command command, struct live_request *request,
                    void *reply, size_t size, struct error *error)
{
    size_t rest = (size_t)live_request_size(command);
    request->head = (struct live_request_head){htobe64(rest), htobe32(command)};
    if (send(call->fd, request, sizeof(request->head) + rest, MSG_NOSIGNAL) < 0)
        return fail_for_connection(errno, error);
    return live_call_read(call, reply, size, error);
}

int live_call_ask(struct live_call *call, enum live_command command, uint64_t id, uint64_t offset,
                  uint32_t extent, void *reply, size_t size, struct error *error)
{
    struct live_request request = {
        .id = htobe64(id), .offset = htobe64(offset), .extent = htobe32(extent)};
    return exchange(call, command, &request, reply, size, error);
}

static int greet(struct live_call *call, struct error *error)
{
    struct live_request request = {
        .greeting = {htobe64(LIVE_PROMPT_VIEWER), htobe32(LIVE_MAJOR), htobe32(LIVE_MINOR),
                     htobe32(LIVE_COMMAND_CONNECTION)},
    };
    struct live_greeting reply;
    uint32_t status;
    if (exchange(call, LIVE_CONNECT, &request, &reply, sizeof(reply), error) < 0)
        return -1;
    if (be32toh(reply.major) != LIVE_MAJOR)
        return live_call_refuse("greeting", error);
    return live_call_ask(call, LIVE_CREATE, 0, 0, 0, &status, sizeof(status), error);
}

/* `path` is HOST/NAME. */
static int find_session(struct live_call *call, const char *path, struct error *error)
{
    uint32_t count;
    unsigned found = 0;
    if (live_call_ask(call, LIVE_LIST, 0, 0, 0, &count, sizeof(count), error) < 0)
        return -1;
    for (count = be32toh(count); count > 0; count--) {
        struct live_session_entry entry;
        if (live_call_read(call, &entry, sizeof(entry), error) < 0)
            return -1;
        size_t length = strnlen(entry.host, sizeof(entry.host));
        if (strncmp(path, entry.host, length) == 0 && path[length] == '/' &&
            strncmp(path + length + 1, entry.name, sizeof(entry.name)) == 0) {
            call->session = be64toh(entry.id);
            found++;
        }
    }
    if (found > 1)
        return error_fail(error, "several users have a live session %s\nview it as its owner.",
                          path);
    if (!found)
        return error_fail(error,
                          "there is no live session %s at that address, or it is another user's\n"
                          "\"eosin status\" gives a live session's URL.",
                          path);
    return 0;
}

int live_call_open(struct live_call *call, const char *url, struct error *error)
{
    const char *start = strstr(url, "://"), *path = start ? strstr(start + 3, "/host/") : NULL;
    union live_address address;
    call->fd = -1;
    if (!path)
        return error_usage(error,
                           "\"%s\" names no live session\n"
                           "the form is net://127.0.0.1:5344/host/HOST/NAME.",
                           url);
    start += 3;
    if (live_address_parse(&address, start, (size_t)(path - start), error) < 0)
        return -1;
    call->fd = socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (call->fd < 0 || connect(call->fd, &address.any, live_address_size(&address)) < 0)
        return error_from_errno(error, "cannot connect to %.*s", (int)(path - start), start);
    (void)setsockopt(call->fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return greet(call, error) < 0 ? -1 : find_session(call, path + strlen("/host/"), error);
}
