/*
 * The outlet that makes a CTF trace of parcels: numbers and checksums each packet, keeps the
 * metadata ahead of them, and accounts for every event that the sink refuses.
 *
 * It is for one thread at a time, but any thread may call framer_counts().
 */
#pragma once

#include <pthread.h>

#include "base/notes.h"
#include "base/text.h"
#include "output/parcel.h"
#include "output/sink.h"

struct framer_counts {
    uint64_t events, replayed; /* in the sink; the first leaves out the second */
    uint64_t unwritten;        /* events that it refused */
    uint64_t bytes;
    bool has_failed, is_failing; /* ever; and since events were last written */
    struct error failure;        /* the first of the latest run of them */
};

struct framer {
    struct outlet outlet;
    struct sink *sink;
    const struct notes *notes;

    const struct parcel *metadata;
    bool owes_metadata, lacks_metadata; /* to the sink; for want of memory */
    size_t metadata_size;               /* that the sink has */
    uint64_t sequences[STREAM_COUNT];   /* of the next packets */

    struct loss owed;              /* to the sink */
    uint64_t discarded, loss_end;  /* as the sink has them */
    struct loss told;              /* to it so far */
    struct loss held;              /* the events in it, as they would be lost with it */
    bool is_used, has_loss_packet; /* in this sink */

    pthread_mutex_t lock;
    struct framer_counts counts;
};

/* It takes the sink over, even if memory is short and it returns NULL. The sink may be NULL then.
 */
struct framer *framer_create(struct sink *sink, const struct notes *notes);
void framer_free(struct framer *framer);

/* Leaves the sink whole, and can say what was lost even on a full disk. More may follow. */
void framer_end(struct framer *framer);

/* The same, if there is room. */
void framer_settle(struct framer *framer);

/* Goes on with the same trace in a sink that has started afresh, and so opens by itself too. */
void framer_restart(struct framer *framer);

struct framer_counts framer_counts(struct framer *framer);

/* For a sink whose contents have been thrown away, which may have been all of the trace. */
void framer_forget(struct framer *framer, bool is_all);
