#include "tracer/extras.h"

#include <linux/perf_event.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "buffer/counter.h"
#include "tracer/hash.h"

/* The program may have closed the descriptor and got its number for a file of its own. */
static uint32_t counter_id(int fd)
{
    uint64_t id = 0;
    return ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0 ? (uint32_t)id | 1U << 31 : 0;
}

static bool is_open(const struct writer *writer, int index)
{
    return writer->counters[index].id &&
           counter_id(writer->counters[index].fd) == writer->counters[index].id;
}

/* These use syscall() because close() and read() are points of cancellation. */
void extras_close(struct writer *writer)
{
    for (int i = 0; i < COUNTERS_MAX; i++) {
        if (is_open(writer, i))
            syscall(SYS_close, writer->counters[i].fd);
        writer->counters[i].id = 0;
    }
}

static void read_counters(uint64_t values[COUNTERS_MAX], struct writer *writer)
{
    struct buffer_header *header = &process.file->header;
    /* They go on counting while other parts of the selection change. */
    uint32_t version =
        hash_bytes(0, header->selection.counters, sizeof(header->selection.counters));
    if (version != writer->counters_version)
        extras_close(writer);
    writer->counters_version = version;

    for (int i = 0; i < COUNTERS_MAX && (uint32_t)i < header->selection.counter_count; i++) {
        if (!is_open(writer, i)) {
            writer->counters[i].fd = counter_open(&header->selection.counters[i]);
            writer->counters[i].id = counter_id(writer->counters[i].fd);
        }
        if (writer->counters[i].id)
            syscall(SYS_read, writer->counters[i].fd, &values[i], sizeof(values[i]));
    }
}

uint32_t extras_gather(char out[EXTRAS_SIZE_MAX], unsigned gate, struct writer *writer,
                       const void *caller)
{
    char *at = out;
    if (gate & EXTRA_CPU)
        at = mempcpy(at, &(uint32_t){(uint32_t)sched_getcpu()}, sizeof(uint32_t));
    if (gate & EXTRA_IP)
        at = mempcpy(at, &(uint64_t){(uintptr_t)caller}, sizeof(uint64_t));
    if (gate & EXTRA_IDS) {
        uint32_t ids[6] = {0};
        getresuid(&ids[0], &ids[1], &ids[2]);
        getresgid(&ids[3], &ids[4], &ids[5]);
        at = mempcpy(at, ids, sizeof(ids));
    }
    if (gate & EXTRA_COUNTERS) {
        uint64_t values[COUNTERS_MAX] = {0};
        if (writer)
            read_counters(values, writer);
        at = mempcpy(at, values, sizeof(values));
    }
    return (uint32_t)(at - out);
}
