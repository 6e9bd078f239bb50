/*
 * One trace of a snapshot: references to the parcels that bear on a span, and the means to cut them
 * to it. The collector's thread fills one, and hands it to a worker for all the rest.
 */
#pragma once

#include "output/framer.h"
#include "output/parcel_reader.h"

typedef ARRAY(const struct parcel *) parcel_list;

/* A zeroed one is empty. */
struct excerpt {
    char *folder;
    size_t ring;         /* those of one ring stand together, and share its part of a size limit */
    bool is_optional;    /* it is left out if it has neither events nor losses */
    uint64_t begin, end; /* CLOCK_MONOTONIC, both included */
    uint64_t reached;    /* the end, or the present if that is earlier */
    bool is_short, lacks_memory;

    const struct parcel *metadata;
    parcel_list packets, facts, losses;
    uint64_t size; /* of those in memory */

    struct parcel_reader reader;
    uint64_t metadata_size; /* at most */
};

/* What an excerpt holds from some time on. */
struct excerpt_extent {
    uint64_t bytes; /* of its files, at most; 0 if it is left out */
    uint64_t events, lost;
    uint64_t first; /* the time of the first event, or UINT64_MAX */
    bool has_gaps;
    bool cuts_loss; /* some of `lost` may lie outside the span */
};

/* Keeps a parcel of events, facts or loss, or sets `lacks_memory`. */
void excerpt_add(struct excerpt *excerpt, const struct parcel *parcel);
void excerpt_free(struct excerpt *excerpt);

/* Makes it a trace of its own, with more entries in its env. It must precede the next two. */
int excerpt_open(struct excerpt *excerpt, const struct schema_env *env, size_t env_count,
                 struct error *error);

int excerpt_measure(struct excerpt *excerpt, uint64_t begin, struct excerpt_extent *extent,
                    struct error *error);

/* The facts are given the time `start`, unless that is UINT64_MAX. The framer keeps its failure. */
int excerpt_write(struct excerpt *excerpt, uint64_t start, struct framer *framer,
                  struct error *error);
