#include "wire/live_peer.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "wire/live_address.h"

/* An IPv4 peer of an IPv6 listener is looked for as what it is. */
static void unmap(union live_address *address)
{
    if (address->any.sa_family != AF_INET6 || !IN6_IS_ADDR_V4MAPPED(&address->v6.sin6_addr))
        return;
    struct in_addr host = {address->v6.sin6_addr.s6_addr32[3]};
    address->v4 = (struct sockaddr_in){AF_INET, address->v6.sin6_port, host};
}

static void copy_host(uint32_t *words, const union live_address *address)
{
    if (address->any.sa_family == AF_INET)
        words[0] = address->v4.sin_addr.s_addr;
    else
        memcpy(words, &address->v6.sin6_addr, sizeof(address->v6.sin6_addr));
}

/* A socket that has been closed has no inode, and seems to be root's. */
static bool is_telling(unsigned long state, unsigned long inode)
{
    return state != TCP_LISTEN && inode != 0;
}

static bool ask_kernel(const union live_address *peer, const union live_address *own, uid_t *uid)
{
    struct {
        struct nlmsghdr head;
        struct inet_diag_req_v2 body;
    } request = {
        {sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
        {(uint8_t)peer->any.sa_family, IPPROTO_TCP, .idiag_states = ~0U,
         .id = {peer->v4.sin_port, own->v4.sin_port,
                .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}},
    };
    struct {
        struct nlmsghdr head;
        struct inet_diag_msg body;
    } reply;
    struct sockaddr_nl sender = {0};
    copy_host(request.body.id.idiag_src, peer);
    copy_host(request.body.id.idiag_dst, own);

    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (fd < 0)
        return false;
    bool found = send(fd, &request, sizeof(request), 0) == sizeof(request) &&
                 recvfrom(fd, &reply, sizeof(reply), MSG_DONTWAIT, (struct sockaddr *)&sender,
                          &(socklen_t){sizeof(sender)}) == sizeof(reply) &&
                 sender.nl_pid == 0 && reply.head.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                 is_telling(reply.body.idiag_state, reply.body.idiag_inode);
    close(fd);
    if (found)
        *uid = reply.body.idiag_uid;
    return found;
}

static void spell_as_table(char out[static 40], const union live_address *address, bool as_v6)
{
    uint32_t words[4] = {0, 0, htonl(0xffff)};
    copy_host(address->any.sa_family == AF_INET ? words + 3 : words, address);
    for (int i = as_v6 ? 0 : 3; i < 4; i++)
        out += sprintf(out, "%08X", words[i]);
    sprintf(out, ":%04X", live_address_port(address));
}

/* For a kernel without sock_diag. */
static bool search_table(bool is_v6, const union live_address *peer, const union live_address *own,
                         uid_t *uid)
{
    char line[256], from[40], to[40], words[5][40];
    spell_as_table(from, peer, is_v6);
    spell_as_table(to, own, is_v6);
    FILE *table = fopen(is_v6 ? "/proc/net/tcp6" : "/proc/net/tcp", "re");
    if (!table)
        return false;
    bool found = false;
    while (!found && fgets(line, sizeof(line), table))
        found = sscanf(line, "%*s %39s %39s %39s %*s %*s %*s %39s %*s %39s", words[0], words[1],
                       words[2], words[3], words[4]) == 5 &&
                strcmp(words[0], from) == 0 && strcmp(words[1], to) == 0 &&
                is_telling(strtoul(words[2], NULL, 16), strtoul(words[4], NULL, 10));
    fclose(table);
    if (found)
        *uid = (uid_t)strtoul(words[3], NULL, 10);
    return found;
}

/* Only an address that this machine does not have cannot be bound. */
static bool is_foreign(union live_address address)
{
    int fd = socket(address.any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    address.v4.sin_port = 0;
    bool foreign =
        bind(fd, &address.any, live_address_size(&address)) < 0 && errno == EADDRNOTAVAIL;
    close(fd);
    return foreign;
}

struct live_peer live_peer_of(int fd)
{
    union live_address peer = {0}, own = {0};
    uid_t uid;
    if (getpeername(fd, &peer.any, &(socklen_t){sizeof(peer)}) < 0 ||
        getsockname(fd, &own.any, &(socklen_t){sizeof(own)}) < 0)
        return (struct live_peer){PEER_UNKNOWN};
    unmap(&peer);
    unmap(&own);
    if (!live_address_is_loopback(&own) && is_foreign(peer))
        return (struct live_peer){PEER_REMOTE};
    if (ask_kernel(&peer, &own, &uid) ||
        (peer.any.sa_family == AF_INET && search_table(false, &peer, &own, &uid)) ||
        search_table(true, &peer, &own, &uid))
        return (struct live_peer){PEER_LOCAL, uid};
    return (struct live_peer){PEER_UNKNOWN};
}
