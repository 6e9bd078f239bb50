/* A viewer's end of a connection: it asks, and waits for the reply. */
#pragma once

#include "base/text.h"
#include "wire/live_messages.h"

struct live_call {
    int fd;           /* -1 if it is not open */
    uint64_t session; /* the id of the one that the URL names */
};

/* Connects and finds the session, but does not attach to it. The caller closes `fd` in any case. */
int live_call_open(struct live_call *call, const char *url, struct error *error);

/* Sends a request, and reads the first `size` bytes of its reply. */
int live_call_ask(struct live_call *call, enum live_command command, uint64_t id, uint64_t offset,
                  uint32_t extent, void *reply, size_t size, struct error *error);

/* These read more of it. The second leaves READ_SLACK readable bytes after the text. */
int live_call_read(struct live_call *call, void *bytes, size_t size, struct error *error);
int live_call_read_text(struct live_call *call, struct text *text, uint64_t size,
                        struct error *error);

/* For a reply that makes no sense. Returns -1. */
int live_call_refuse(const char *what, struct error *error);
