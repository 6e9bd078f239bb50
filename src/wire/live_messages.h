/*
 * The messages of LTTng's live protocol, version 2.4. A viewer sends a request and reads its reply.
 * Numbers are big-endian.
 */
#pragma once

#include <endian.h>
#include <stdint.h>

#define LIVE_PACKED __attribute__((packed))

enum {
    LIVE_MAJOR = 2,
    LIVE_MINOR = 4,
    LIVE_HOST_SIZE = 64,
    LIVE_NAME_SIZE = 255,
    LIVE_PATH_SIZE = 4096,
};

enum live_command {
    LIVE_CONNECT = 1,
    LIVE_LIST,
    LIVE_ATTACH,
    LIVE_NEXT_INDEX,
    LIVE_GET_PACKET,
    LIVE_GET_METADATA,
    LIVE_NEW_STREAMS,
    LIVE_CREATE,
    LIVE_DETACH,
};

/* Each command numbers its outcomes in its own way. */
enum live_status {
    LIVE_OK = 1,
    LIVE_NOTHING_NEW = 2, /* of an index, metadata or streams */
    LIVE_ERROR = 3,       /* of a packet, metadata or streams */
    LIVE_ATTACH_ALREADY = 2,
    LIVE_ATTACH_UNKNOWN = 3,
    LIVE_ATTACH_BAD_SEEK = 5,
    LIVE_DETACH_UNKNOWN = 2,
    LIVE_INDEX_ENDED = 3,
    LIVE_INDEX_ERROR = 4,
    LIVE_INDEX_IDLE = 5, /* a beacon: the stream has nothing more before `end` */
    LIVE_STREAMS_ENDED = 4,
};

enum {
    LIVE_HAS_NEW_METADATA = 1,
    LIVE_HAS_NEW_STREAMS = 2,
    LIVE_SEEK_BEGINNING = 1,
    LIVE_SEEK_LAST = 2,
    LIVE_COMMAND_CONNECTION = 1,
};

/* Ours, as the `id` of a greeting: the viewer shows each packet at once, and needs no nudges. */
#define LIVE_PROMPT_VIEWER UINT64_C(0x656f73696e)

struct LIVE_PACKED live_greeting {
    uint64_t id;
    uint32_t major, minor, type;
};

struct LIVE_PACKED live_request_head {
    uint64_t size; /* of what follows */
    uint32_t command, version;
};

struct LIVE_PACKED live_request {
    struct live_request_head head;
    union LIVE_PACKED {
        struct live_greeting greeting;
        struct LIVE_PACKED {
            uint64_t id; /* of a session or a stream */
            uint64_t offset;
            uint32_t extent; /* a length for a packet, and where to begin for an attachment */
        };
    };
};

/* The size of what follows the head; -1 for no known command. */
static inline int live_request_size(uint32_t command)
{
    static const int sizes[] = {
        [0] = -1,
        [LIVE_CONNECT] = 20,
        [LIVE_ATTACH] = 20,
        [LIVE_NEXT_INDEX] = 8,
        [LIVE_GET_PACKET] = 20,
        [LIVE_GET_METADATA] = 8,
        [LIVE_NEW_STREAMS] = 8,
        [LIVE_DETACH] = 8,
    };
    return command <= LIVE_DETACH ? sizes[command] : -1;
}

/* A count precedes these. */
struct LIVE_PACKED live_session_entry {
    uint64_t id;
    uint32_t timer_us, viewers, streams;
    char host[LIVE_HOST_SIZE], name[LIVE_NAME_SIZE];
};

/* A status and a count precede these. */
struct LIVE_PACKED live_stream_entry {
    uint64_t id, trace;
    uint32_t is_metadata;
    char path[LIVE_PATH_SIZE], name[LIVE_NAME_SIZE];
};

struct LIVE_PACKED live_index {
    uint64_t offset, packet_bits, content_bits, begin, end, discarded, stream_class;
    uint32_t status, flags;
};

struct LIVE_PACKED live_packet_reply {
    uint32_t status, size, flags;
};

struct LIVE_PACKED live_metadata_reply {
    uint64_t size;
    uint32_t status;
};

_Static_assert(sizeof(struct live_request) == 36 && sizeof(struct live_index) == 64 &&
                   sizeof(struct live_session_entry) == 339 &&
                   sizeof(struct live_stream_entry) == 4371,
               "the protocol fixes these");
