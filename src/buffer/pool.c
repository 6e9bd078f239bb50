#include "buffer/pool.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

uint32_t pool_size_for(uint64_t wanted)
{
    if (wanted < POOL_SIZE_MIN)
        return POOL_SIZE_MIN;
    return wanted > POOL_SIZE_MAX ? POOL_SIZE_MAX : (uint32_t)wanted / GROUP_SIZE * GROUP_SIZE;
}

uint32_t pool_blocks_for(uint32_t bytes)
{
    if (bytes > GROUP_SIZE)
        return (bytes + GROUP_SIZE - 1) / GROUP_SIZE * GROUP_BLOCKS;
    uint32_t blocks = 1;
    while (blocks * BLOCK_SIZE < bytes)
        blocks *= 2;
    return blocks;
}

bool pool_is_chunk(uint32_t block, uint32_t blocks, uint32_t groups)
{
    return blocks > 0 && blocks <= groups * GROUP_BLOCKS - block &&
           blocks == pool_blocks_for(blocks * BLOCK_SIZE) &&
           block % (blocks < GROUP_BLOCKS ? blocks : GROUP_BLOCKS) == 0;
}

/* Takes an aligned run of up to a group's blocks, and returns its place in the group. */
static uint32_t take_in_group(struct buffer_file *file, const struct pool_request *request,
                              uint32_t group, uint32_t blocks)
{
    _Atomic uint32_t *word = &file->groups[group].taken;
    uint32_t barred =
        request->usable ? ~atomic_load_explicit(&request->usable[group], memory_order_relaxed) : 0;
    uint32_t taken = atomic_load_explicit(word, memory_order_relaxed);

    for (uint32_t at = 0; at < GROUP_BLOCKS && (taken | barred) != UINT32_MAX;) {
        uint32_t mask = pool_mask(at, blocks);
        if ((taken | barred) & mask)
            at += blocks;
        /* Orders our writes after the collector's last reads. Pairs with pool_free_blocks(). */
        else if (atomic_compare_exchange_weak_explicit(word, &taken, taken | mask,
                                                       memory_order_acquire, memory_order_relaxed))
            return at;
    }
    return NO_BLOCK;
}

/* Takes `span` whole groups from `first` on, or none of them. */
static bool take_groups(struct buffer_file *file, const struct pool_request *request,
                        uint32_t first, uint32_t span)
{
    for (uint32_t i = 0; i < span; i++)
        if (atomic_load_explicit(&file->groups[first + i].taken, memory_order_relaxed) ||
            (request->usable && request->usable[first + i] != UINT32_MAX))
            return false;

    for (uint32_t i = 0; i < span; i++) {
        if (take_in_group(file, request, first + i, GROUP_BLOCKS) == NO_BLOCK) {
            pool_free_blocks(file, first * GROUP_BLOCKS, i * GROUP_BLOCKS);
            pool_wake(file, 1);
            return false;
        }
    }
    return true;
}

uint32_t pool_take_blocks(struct buffer_file *file, const struct pool_request *request)
{
    uint32_t span = pool_span(request->blocks);
    for (uint32_t i = 0; i + span <= request->groups; i++) {
        uint32_t group = request->from_top ? request->groups - span - i : i;
        if (span > 1) {
            if (take_groups(file, request, group, span))
                return group * GROUP_BLOCKS;
            continue;
        }
        uint32_t at = take_in_group(file, request, group, request->blocks);
        if (at != NO_BLOCK)
            return group * GROUP_BLOCKS + at;
    }
    return NO_BLOCK;
}

void pool_announce(struct buffer_file *file, uint32_t block)
{
    /* Publish the header, and then the bit. Both pair with acquire loads in the collector's scan.
     */
    atomic_fetch_or_explicit(&file->groups[block / GROUP_BLOCKS].announced, pool_mask(block, 1),
                             memory_order_release);
    atomic_fetch_add_explicit(&file->header.announcements, 1, memory_order_release);
}

void pool_free_blocks(struct buffer_file *file, uint32_t block, uint32_t blocks)
{
    struct block_group *group = &file->groups[block / GROUP_BLOCKS];
    if (blocks)
        atomic_fetch_and_explicit(&group->announced, ~pool_mask(block, 1), memory_order_relaxed);
    /* Ends our use of the blocks. Pairs with the exchange in take_in_group(). */
    for (uint32_t i = 0; i < pool_span(blocks); i++)
        atomic_fetch_and_explicit(&group[i].taken, ~pool_mask(block, blocks), memory_order_release);
}

/*
 * A waiter sets `waiting` and then the kernel reads `releases`; a waker changes `releases` and then
 * reads `waiting`. All are sequentially consistent, so one of the two sees the other.
 */
void pool_wake(struct buffer_file *file, int most)
{
    struct buffer_header *header = &file->header;
    atomic_fetch_add(&header->releases, 1);
    if (atomic_exchange(&header->waiting, 0) &&
        syscall(SYS_futex, &header->releases, FUTEX_WAKE, most, NULL, NULL, 0) == most)
        atomic_store(&header->waiting, 1);
}

void pool_wait(struct buffer_file *file, uint32_t seen, long microseconds)
{
    /* This system call's time is two longs, whatever the size of time_t. */
    long timeout[2] = {microseconds / 1000000, microseconds % 1000000 * 1000};
    atomic_store(&file->header.waiting, 1);
    syscall(SYS_futex, &file->header.releases, FUTEX_WAIT, seen, timeout, NULL, 0);
}

uint32_t pool_blocks_taken(struct buffer_file *file, uint32_t groups)
{
    uint32_t blocks = 0;
    for (uint32_t i = 0; i < groups; i++)
        blocks += (uint32_t)__builtin_popcount(
            atomic_load_explicit(&file->groups[i].taken, memory_order_relaxed));
    return blocks;
}
