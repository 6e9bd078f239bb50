/*
 * The library's writers against the collector's reading, in one process and through one mapping, so
 * that ThreadSanitizer sees both sides of the buffer protocol.
 */
#include "unit.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define EOSIN_SHOW_TO_TSAN_
#include <eosin.h>

#include "buffer/pool.h"
#include "buffer/record.h"
#include "collector/merge.h"
#include "tracer/process.h"

enum {
    WRITERS = 6,
    ROUNDS = 5,
    EVENTS = 8000,
    LARGE_EVERY = 500,
    LARGE = 70000
};

static char folder[] = "/dev/shm/eosin-test-XXXXXX";
static _Atomic int writers_done;

/* Before the constructor that registers this file's events. */
__attribute__((constructor(101))) static void choose_folder(void)
{
    if (!mkdtemp(folder))
        abort();
    setenv("EOSIN_RUNTIME_DIR", folder, 1);
    setenv("EOSIN_BUFFER_SIZE", "2M", 1);
}

struct share {
    uint64_t writer, next;
};

static void *write_round(void *argument)
{
    static const char text[LARGE] = "text";
    struct share *share = argument;
    for (uint64_t end = share->next + EVENTS; share->next < end; share->next++)
        eosin_trace(test, event, share->writer, share->next,
                    eosin_bytes(text, share->next % LARGE_EVERY ? share->next % 5 : LARGE));
    return NULL;
}

/* A new thread for each round, so that writers and their chunks are handed on. */
static void *write_rounds(void *writer)
{
    struct share share = {(uintptr_t)writer};
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, write_round, &share) == 0)
            pthread_join(thread, NULL);
    }
    writers_done++;
    return NULL;
}

struct reader {
    struct source *source;
    struct kinds kinds;
    struct clock_map clocks;
    struct merge merge;
    uint64_t next[WRITERS], events;
};

static void read_pass(struct reader *reader)
{
    struct source *source = reader->source;
    reader->merge.watermark = clock_map_sample(&reader->clocks) - 20000;
    assert_true(runs_scan(source) >= 0);
    source_read_descriptions(source, &reader->kinds);
    assert_true(merge_add(&reader->merge, source));

    struct raw_event records[64];
    for (size_t count; (count = merge_next(&reader->merge, records, 64)); reader->events += count) {
        for (size_t i = 0; i < count; i++) {
            uint64_t writer = load_u64(records[i].fields), seq = load_u64(records[i].fields + 8);
            size_t length = seq % LARGE_EVERY ? seq % 5 : LARGE;
            assert_in_range(writer, 0, WRITERS - 1);
            assert_true(seq >= reader->next[writer]);
            assert_int_equal(records[i].size, 20 + length);
            assert_memory_equal(records[i].fields + 20, "text", length < 4 ? length : 4);
            reader->next[writer] = seq + 1;
        }
    }
    runs_mark(source);
    runs_release(source);
    assert_null(source->damage);
}

static uint8_t same_gate(const void *gate, __attribute__((unused)) const struct source *source,
                         __attribute__((unused)) const struct kind *kind)
{
    return *(const uint8_t *)gate;
}

/* Returns how many events were lost, having checked that all the others came, in order. */
static uint64_t run_writers(uint8_t gate)
{
    static struct reader reader;
    struct error error;
    reader = (struct reader){.merge.clocks = &reader.clocks};

    assert_int_equal(source_open(&reader.source, open(process.path, O_RDWR), "self", &error), 0);
    reader.source->file = process.file;
    assert_int_equal(source_claim(reader.source, &error), 0);
    source_read_descriptions(reader.source, &reader.kinds);
    source_take_lost(reader.source, 1, UINT64_MAX);
    source_set_gates(reader.source, same_gate, &gate);

    pthread_t threads[WRITERS];
    writers_done = 0;
    for (uintptr_t i = 0; i < WRITERS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, write_rounds, (void *)i), 0);
    for (bool done = false; !done || reader.source->runs.count; usleep(200)) {
        done = writers_done == WRITERS;
        read_pass(&reader);
    }
    for (int i = 0; i < WRITERS; i++)
        pthread_join(threads[i], NULL);

    uint64_t lost = source_take_lost(reader.source, 1, UINT64_MAX);
    assert_int_equal(reader.events + lost, WRITERS * ROUNDS * EVENTS);
    assert_int_equal(pool_blocks_taken(process.file, reader.source->groups), 0);
    assert_int_equal(process.unshared->held_blocks, 0);
    source_close(reader.source);
    kinds_free(&reader.kinds);
    free(reader.merge.heap.items);
    return lost;
}

TEST(blocking_writers_lose_nothing_and_leave_the_pool_empty)
{
    assert_int_equal(run_writers(EOSIN_GATE_ON | EOSIN_GATE_BLOCKING), 0);
}

TEST(dropping_writers_count_all_that_they_lose)
{
    assert_true(run_writers(EOSIN_GATE_ON | EXTRA_CPU) < WRITERS * ROUNDS * EVENTS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocking_writers_lose_nothing_and_leave_the_pool_empty),
        cmocka_unit_test(dropping_writers_count_all_that_they_lose),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(process.path);
    rmdir(folder);
    return failed;
}
