/* An event's fields and contexts as debug annotations, which Perfetto shows as arguments. */
#pragma once

#include "ctf/record.h"
#include "export/perfetto/perfetto_packets.h"

enum {
    /* Perfetto refuses a whole file for one packet of 256 MiB. */
    PERFETTO_ARGUMENTS_MAX_BYTES = 16 << 20
};

/* For the events of one class. */
struct perfetto_arguments {
    const struct node *payload;
    ARRAY(const struct node *) contexts; /* but for those that the track already tells */
};

/* What it allocates is in the packets' arena. */
void perfetto_arguments_prepare(struct perfetto_arguments *arguments,
                                struct perfetto_packets *packets, const struct event_class *class);

/*
 * Adds them to the open event; inside one annotation, if `group` gives it a name. Returns false if
 * some were left out for their size.
 */
bool perfetto_arguments_write(const struct perfetto_arguments *arguments,
                              struct perfetto_packets *packets, const struct event *event,
                              const char *group);
