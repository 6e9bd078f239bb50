/* One trace of a CTF export: its folder, and the new schema, made from the one that was read. */
#pragma once

#include "ctf/trace.h"
#include "export/ctf/ctf_shape.h"
#include "export/distinct_names.h"

struct ctf_stream_class {
    const struct schema_stream *declaration;
    const struct stream_plan *old; /* gives the clock, at least */
    const struct shape *context;   /* of a packet; NULL if it has only the framing */
};

struct ctf_event_class {
    uint32_t id;
    const struct shape *shapes[SCOPE_COUNT]; /* from the stream's context on */
    /* Unless this is 0, its bytes can be copied to any place that is aligned alike, to so many
     * bits. */
    unsigned copy_alignment;
    unsigned alignment; /* of its first field */
};

/* Fill the first member, and leave the rest zero. */
struct ctf_trace {
    const struct trace *old;
    struct schema *schema;
    const char *folder;
    struct ctf_stream_class *streams; /* one for each of the old trace's */
    struct ctf_event_class *events;   /* likewise */
    struct ctf_stream_class spare;
    struct distinct_names files, instances;
};

/* `number` is the trace's place among the cursor's. The folder must exist. */
int ctf_trace_describe(struct ctf_trace *trace, unsigned version, size_t number, const char *folder,
                       struct ctf_changes *changes, struct error *error);

/* Returns a class for the losses of a stream none of whose packets has been read, or NULL. */
const struct ctf_stream_class *ctf_trace_spare_class(struct ctf_trace *trace);

int ctf_trace_write_metadata(const struct ctf_trace *trace, struct error *error);
void ctf_trace_free(struct ctf_trace *trace);

/* Holds no descriptor afterwards, so a trace may have any number of streams. */
int ctf_trace_append(const struct ctf_trace *trace, const char *name, const struct text *bytes,
                     struct error *error);
