#include "wire/live_address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

static bool parse_host(union live_address *address, char *host)
{
    size_t length = strlen(host);
    if (length > 2 && host[0] == '[' && host[length - 1] == ']') {
        host[length - 1] = '\0';
        address->v6.sin6_family = AF_INET6;
        return inet_pton(AF_INET6, host + 1, &address->v6.sin6_addr) == 1;
    }
    address->v4.sin_family = AF_INET;
    const char *numbers = strcmp(host, "localhost") == 0 ? "127.0.0.1" : host;
    return inet_pton(AF_INET, numbers, &address->v4.sin_addr) == 1;
}

int live_address_parse(union live_address *address, const char *string, size_t size,
                       struct error *error)
{
    char copy[64] = "", *end = NULL;
    memset(address, 0, sizeof(*address));
    if (size < sizeof(copy))
        memcpy(copy, string, size);
    char *colon = strrchr(copy, ':');
    unsigned long port = 0;
    if (colon && isdigit((unsigned char)colon[1])) {
        *colon = '\0';
        port = strtoul(colon + 1, &end, 10);
    }
    if (!end || *end || port > UINT16_MAX || !parse_host(address, copy))
        return error_usage(error,
                           "\"%.*s\" is no address for viewers\n"
                           "give HOST:PORT in numbers, such as 127.0.0.1:5344 or [::1]:5344.",
                           (int)size, string);
    address->v4.sin_port = htons((uint16_t)port);
    return 0;
}

void live_address_format(const union live_address *address, struct text *out)
{
    char host[INET6_ADDRSTRLEN];
    bool is_v4 = address->any.sa_family == AF_INET;
    inet_ntop(address->any.sa_family,
              is_v4 ? (const void *)&address->v4.sin_addr : (const void *)&address->v6.sin6_addr,
              host, sizeof(host));
    text_format(out, is_v4 ? "%s:%u" : "[%s]:%u", host, live_address_port(address));
}

bool live_address_is_loopback(const union live_address *address)
{
    if (address->any.sa_family == AF_INET)
        return ntohl(address->v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

union live_address live_address_to_reach(const union live_address *listener)
{
    union live_address address = *listener;
    if (address.any.sa_family == AF_INET && address.v4.sin_addr.s_addr == htonl(INADDR_ANY))
        address.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (address.any.sa_family == AF_INET6 && IN6_IS_ADDR_UNSPECIFIED(&address.v6.sin6_addr))
        address.v6.sin6_addr = in6addr_loopback;
    return address;
}

int live_address_listen(union live_address *address)
{
    socklen_t size = live_address_size(address);
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, &address->any, size) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, &address->any, &size) == 0)
        return fd;
    int code = errno;
    close(fd);
    errno = code;
    return -1;
}
