/* Makes one trace whole: mends it, adds its tail, and settles what was lost. It maps no file. */
#pragma once

#include "ctf/catalogue.h"
#include "recover/tail.h"

/* The folders that have one UUID. There may be none, if only the tail is left. */
typedef ARRAY(const struct trace_folder *) chunk_list;

struct repair_counts {
    uint64_t written; /* events that the trace had */
    uint64_t mended;  /* of those, in torn packets */
    uint64_t added;   /* from the buffers */
    uint64_t facts;
    uint64_t lost, lost_after; /* in all; and of those, what the trace did not report */
    size_t torn, processes, running;
    bool has_buffers, has_gaps, is_upper_bound, met_damage;
};

struct repair {
    const char *root;   /* every chunk's path begins with it */
    const char *target; /* takes the place of the root in the copy; NULL to work in place */
    chunk_list chunks;
    const struct tail *tail; /* or NULL */
    bool is_cut_short;       /* as is known without a tail */
    const struct notes *notes;

    char path[PATH_MAX]; /* of the chunk that was added to */
    struct repair_counts counts;
};

int repair_run(struct repair *repair, struct error *error);

/* Gives a repair the catalogue's folders that are chunks of that trace. */
int repair_gather(struct repair *repair, const struct catalogue *catalogue, const uint8_t *uuid,
                  struct error *error);

/* Whether its sink had only claimed it, with an empty file in place of the metadata. */
static inline bool is_stub(const struct trace_folder *folder)
{
    return !folder->metadata.st_size && !folder->files.count;
}

/* Whether Eosin recorded it, on a machine of this one's byte order. */
bool is_recording(const struct trace_folder *folder);

bool is_chunk_of(const struct trace_folder *folder, const uint8_t *uuid);

/* Whether a folder is a recording, and the first in the catalogue with its UUID. */
bool is_first_chunk(const struct catalogue *catalogue, size_t index);
