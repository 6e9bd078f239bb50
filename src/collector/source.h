/*
 * One traced process, as a collector holds it: its file, its events' descriptions, their gates
 * and its losses. Its chunks are in runs.h, and its facts in replay.h.
 *
 * Everything read from the file is checked. A source that fails a check is `damaged`, and the
 * collector then lets it go.
 */
#pragma once

#include <fcntl.h>

#include "base/error.h"
#include "buffer/folder.h"
#include "collector/mapping.h"
#include "collector/raw_event.h"

struct ledger_entry;
struct place;

struct source_event {
    const struct kind *kind;    /* NULL for id 0 */
    uint64_t lost;              /* as far as it has been passed on */
    struct ledger_entry *entry; /* that says so, or NULL */
};

struct source {
    char file_name[FILE_NAME_MAX];
    int fd;
    struct mapping mapping;
    struct buffer_file *file;

    const struct place *place; /* its folder */
    struct identity identity;
    uint32_t uid, gid; /* of the file */
    enum clock_kind clock;
    uint32_t groups;
    bool born_selected;         /* as the file says, and no collector held it before */
    bool was_abandoned;         /* by a collector that died */
    struct ledger_entry *entry; /* that says that it is held, or NULL */

    ARRAY(struct source_event) events; /* by id */
    uint32_t descriptions_read;

    ARRAY(struct run *) runs;
    uint32_t *known;        /* a bit for the first block of each run */
    uint32_t announcements; /* as of the last search for chunks */
    uint32_t open_blocks, closed_blocks;

    bool dead;
    const char *damage; /* the first that was found, or NULL */
};

/*
 * Opens a buffer, and nothing that the folder's owner could not: root may be looking into a user's
 * folder. Returns -1 and sets errno if it cannot.
 */
int source_open_file_for(int folder, const char *name, int access);

static inline int source_open_file(int folder, const char *name)
{
    return source_open_file_for(folder, name, O_RDWR);
}

/* Takes over `fd`, even if it fails. */
int source_open(struct source **out, int fd, const char *file_name, struct error *error);

/* Fails if another collector holds the process. */
int source_claim(struct source *source, struct error *error);

/* Shuts every gate, so that the program goes on undisturbed. */
void source_let_go(struct source *source);
void source_close(struct source *source);

static inline void source_damaged(struct source *source, const char *what)
{
    if (!source->damage)
        source->damage = what;
}

/* Looks at what never changes in a sound file. */
void source_check(struct source *source);

/* Returns whether there were new descriptions. */
bool source_read_descriptions(struct source *source, struct kinds *kinds);

/* Gives the program a selection for the events that it has yet to register. */
void source_publish(struct source *source, const struct selection *selection);

/* `gate_of` is given NULL for the events that the program had no room to describe. */
typedef uint8_t gate_function(const void *context, const struct source *source,
                              const struct kind *kind);
void source_set_gates(struct source *source, gate_function *gate_of, const void *context);

/* No machine drops events faster than this, so a higher count has been overwritten. */
enum {
    DROPS_PER_NS = 64
};

/* Returns how many more of that event were lost since the last call. `most` is what is credible. */
uint64_t source_take_lost(struct source *source, uint32_t id, uint64_t most);
