/* Orders that do to the program's own buffer what a stray pointer or a careless script might. */
#include <string.h>
#include <unistd.h>

#include <eosin.h>

#include "buffer/pool.h"
#include "puppet.h"

static char path[4096];

static struct buffer_file *own_file(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    char line[sizeof(path)];
    REQUIRE(maps);
    while (fgets(line, sizeof(line), maps)) {
        if (strstr(line, ".eosin\n")) {
            fclose(maps);
            snprintf(path, sizeof(path), "%s", strchr(line, '/'));
            path[strlen(path) - 1] = '\0';
            return (struct buffer_file *)(uintptr_t)strtoull(line, NULL, 16);
        }
    }
    exit(98);
}

static void scribble(void *start, size_t size, size_t every, unsigned seed)
{
    for (size_t at = 0; at < size; at += 1 + (size_t)rand_r(&seed) % every)
        ((volatile char *)start)[at] = (char)rand_r(&seed);
}

/* Each of these ends the program, as the damage might have. */
ORDER(overwrite_all)
{
    memset(own_file(), (int)first, POOL_OFFSET + (1 << 20));
    usleep((useconds_t)second * 1000);
    _exit(0);
}

ORDER(cut)
{
    own_file();
    REQUIRE(truncate(path, first) == 0);
    usleep((useconds_t)second * 1000);
    _exit(0);
}

/* Spoils records that have been published and, being so recent, not read. */
ORDER(overwrite_records)
{
    emit(9, 0, 50);
    scribble((char *)pool_chunk(own_file(), 0) + sizeof(struct chunk), 1000, 1, (unsigned)first);
    _exit(0);
}

/* Keeps hitting random bytes all over, while it emits. */
ORDER(pepper)
{
    struct buffer_file *file = own_file();
    for (unsigned round = 0; round < 20; round++, usleep(2000)) {
        unsigned seed = (unsigned)first * 100 + round;
        for (int i = 0; i < 500; i++)
            eosin_trace(test, peppered, i, (text, "some text"), eosin_array(&seed, 1));
        scribble(pool_chunk(file, 0), 1 << 18, 4000, seed);
        if (second && round >= 10) {
            scribble(file, 1024, 100, seed);
            scribble(file->losses, 256, 50, seed);
            scribble(file->groups, 256, 50, seed);
            scribble(file->descriptions, 2048, 50, seed);
        }
    }
    _exit(0);
}

const struct order vandal_orders[] = {
    {"overwrite-all", overwrite_all},
    {"truncate", cut},
    {"overwrite-records", overwrite_records},
    {"pepper", pepper},
    {0},
};
