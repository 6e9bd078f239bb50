#include "collector/runs.h"

#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"
#include "buffer/pool.h"

enum {
    TID_LIMIT = 1 << 22
};

void thread_set(struct thread *thread, const struct source *source, uint32_t tid, const char *name)
{
    const struct identity *process = &source->identity;
    *thread = (struct thread){process, .tid = tid, .uid = source->uid, .gid = source->gid};
    memcpy(thread->name, name, NAME_SIZE - 1);
    uint32_t digest = crc32c(process->pid, thread->name, strlen(thread->name));
    thread->digest = crc32c(digest, process->hostname, strlen(process->hostname));
}

static bool add_run(struct source *source, uint32_t block)
{
    struct chunk *chunk = pool_chunk(source->file, block);
    uint32_t blocks = chunk->blocks, stored = chunk->stored, tid = chunk->tid;
    if (!pool_is_chunk(block, blocks, source->groups) || stored < sizeof(*chunk) ||
        stored > blocks * BLOCK_SIZE || !tid || tid > TID_LIMIT) {
        source_damaged(source, "a chunk's header was overwritten");
        return true;
    }

    struct run *run = malloc(sizeof(*run));
    if (!run || !array_push(&source->runs, run)) {
        free(run);
        return false;
    }
    *run =
        (struct run){source, chunk, block, blocks, chunk->ticket, stored, stored, stored, stored};
    thread_set(&run->thread, source, tid, chunk->name);
    run->thread.pthread_id = chunk->pthread_id;
    source->known[block / GROUP_BLOCKS] |= pool_mask(block, 1);
    return true;
}

static bool find_new_runs(struct source *source)
{
    /* These acquire loads make the headers visible. They pair with pool_announce(). */
    uint32_t announcements =
        atomic_load_explicit(&source->file->header.announcements, memory_order_acquire);
    /* A writer that was stopped just before it counted has written no record there either. */
    if (announcements == source->announcements)
        return true;
    source->announcements = announcements;

    for (uint32_t group = 0; group < source->groups; group++) {
        uint32_t fresh =
            atomic_load_explicit(&source->file->groups[group].announced, memory_order_acquire) &
            ~source->known[group];
        for (; fresh && !source->damage; fresh &= fresh - 1)
            if (!add_run(source, group * GROUP_BLOCKS + (uint32_t)__builtin_ctz(fresh)))
                return false;
    }
    return true;
}

int runs_scan(struct source *source)
{
    if (!find_new_runs(source))
        return -1;

    int newly_closed = 0;
    source->open_blocks = source->closed_blocks = 0;
    for (size_t i = 0; i < source->runs.count; i++) {
        struct run *run = source->runs.items[i];
        if (!run->closed) {
            uint32_t published = chunk_published(run->chunk, &run->closed);
            if (published >= run->published && published <= run->blocks * BLOCK_SIZE)
                run->published = published;
            else
                source_damaged(source, "a chunk's header was overwritten");
            run->closed |= source->dead;
            newly_closed += run->closed;
        }
        *(run->closed ? &source->closed_blocks : &source->open_blocks) += run->blocks;
    }
    return newly_closed;
}

void runs_skip(struct source *source)
{
    for (size_t i = 0; i < source->runs.count; i++)
        source->runs.items[i]->position = source->runs.items[i]->published;
}

void runs_mark(struct source *source)
{
    for (size_t i = 0; i < source->runs.count; i++)
        source->runs.items[i]->marked = source->runs.items[i]->position;
}

void runs_release(struct source *source)
{
    size_t kept = 0;
    uint32_t freed = 0;
    for (size_t i = 0; i < source->runs.count; i++) {
        struct run *run = source->runs.items[i];
        if (run->closed && run->marked == run->published) {
            source->known[run->block / GROUP_BLOCKS] &= ~pool_mask(run->block, 1);
            source->closed_blocks -= run->blocks;
            freed += run->blocks;
            pool_free_blocks(source->file, run->block, run->blocks);
            free(run);
            continue;
        }
        if (run->stored != run->marked)
            run->chunk->stored = run->stored = run->marked;
        source->runs.items[kept++] = run;
    }
    if (freed)
        pool_wake(source->file, (int)freed);
    source->runs.count = kept;
}

void runs_forget(struct source *source)
{
    for (size_t i = 0; i < source->runs.count; i++)
        free(source->runs.items[i]);
    source->runs.count = 0;
}

bool runs_are_pressing(const struct source *source)
{
    uint32_t blocks = source->groups * GROUP_BLOCKS;
    return source->closed_blocks &&
           (source->open_blocks + source->closed_blocks * 5 >= blocks ||
            atomic_load_explicit(&source->file->header.waiting, memory_order_relaxed));
}
