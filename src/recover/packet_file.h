/* Reads and writes the packets of a recording's stream files, whose framing is always the same. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/text.h"
#include "output/parcel.h"

/* Each recovery numbers the streams that it adds from the next multiple of this. */
enum {
    STREAMS_APART = 64
};

struct packet_source {
    const char *path;
    int fd;
    uint64_t size;
    const uint8_t *uuid;
    struct text bytes; /* of the packet that was last loaded; READ_SLACK more are readable */
};

/* Whether a head of this trace is at the offset, with sizes that make sense. */
bool packet_source_head(const struct packet_source *source, uint64_t offset,
                        struct packet_head *head);

/* Returns the offset of the first such head from `offset` on, or the file's size. */
uint64_t packet_source_find(const struct packet_source *source, uint64_t offset);

int packet_source_load(struct packet_source *source, uint64_t offset, size_t size,
                       struct error *error);

/* Whether the loaded bytes end in a footer with their checksum. */
bool packet_source_is_intact(const struct packet_source *source);

/* Start with a path and `.fd = -1`. The file is made for the first packet, and must not exist. */
struct packet_target {
    char path[PATH_MAX];
    int fd;
    off_t size;
};

int packet_target_copy(struct packet_target *target, const struct text *packet,
                       struct error *error);

/* Writes a parcel's events. Of `numbers`, it uses the UUID, stream, sequence and `discarded`. */
int packet_target_add(struct packet_target *target, const struct parcel *parcel,
                      const struct packet_head *numbers, struct error *error);

/* Returns `result`, or -1 if the file cannot be closed. */
int packet_target_close(struct packet_target *target, int result, struct error *error);
