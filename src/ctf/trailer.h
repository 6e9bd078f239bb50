/*
 * What Eosin adds to each packet: who its threads are, and a checksum. They lie in the padding
 * after the content, which other readers skip, because babeltrace2 warns of unknown fields in a
 * packet's header and prints those of its context with every event.
 *
 * For each thread: u32 vtid, u32 vpid, u64 pid_ns, and procname and hostname, each with a NUL. The
 * footer ends the packet. All is unaligned, and in the trace's byte order.
 */
#pragma once

#include <stdint.h>

#define TRAILER_MAGIC UINT32_C(0x4e534f45)

struct packet_footer {
    uint32_t thread_count;
    uint32_t magic;
    uint32_t checksum; /* CRC-32C of all the packet's bytes before it */
};
