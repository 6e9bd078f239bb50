/* The addresses of the live protocol. Names are not looked up, since that can take seconds. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"

#define LIVE_USUAL_ADDRESS "127.0.0.1:5344"

union live_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* Takes `size` bytes of 127.0.0.1:5344, [::1]:5344 or localhost:5344. Fails with ERROR_USAGE. */
int live_address_parse(union live_address *address, const char *string, size_t size,
                       struct error *error);
void live_address_format(const union live_address *address, struct text *out);

static inline socklen_t live_address_size(const union live_address *address)
{
    return address->any.sa_family == AF_INET ? sizeof(address->v4) : sizeof(address->v6);
}

/* The port is at the same place in both families. */
static inline uint16_t live_address_port(const union live_address *address)
{
    return ntohs(address->v4.sin_port);
}

bool live_address_is_loopback(const union live_address *address);

/* Where this machine reaches a listener: on loopback, if that listens everywhere. */
union live_address live_address_to_reach(const union live_address *listener);

/* Returns a socket that never blocks, or -1 with errno. A port of 0 is replaced by the real one. */
int live_address_listen(union live_address *address);
