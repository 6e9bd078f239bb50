/*
 * Perfetto knows a thread or process by its number alone. This gives equal ids from different hosts
 * or pid namespaces different numbers: the first keeps its own, and each later one has a multiple
 * of ten million added, which leaves the real id readable.
 */
#pragma once

#include "export/perfetto/perfetto_packets.h"

/* The place in which an id means one thread. */
struct id_space {
    const char *host; /* "" if it is not known */
    size_t host_length;
    uint64_t pid_ns; /* 0 for the first namespace, or if it is not known */
    struct key_entry entry;
};

/* Start with `{.packets = packets}`. */
struct perfetto_ids {
    struct perfetto_packets *packets;
    /* Of the kernel whose scheduling is shown, or NULL. All of its ids are kept for it. */
    const struct id_space *home;
    const struct id_space *recent;
    struct key_table spaces, numbers, taken;
    int32_t spares_used;
};

/* `host` may be absent. The space lasts as long as the packets. NULL when memory is short. */
const struct id_space *perfetto_ids_space(struct perfetto_ids *ids, const struct value *host,
                                          uint64_t pid_ns);

int32_t perfetto_ids_number(struct perfetto_ids *ids, const struct id_space *space, int64_t id);

void perfetto_ids_free(struct perfetto_ids *ids);
