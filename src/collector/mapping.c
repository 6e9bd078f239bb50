#include "collector/mapping.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>

static struct mapping *volatile mappings;

static void on_bus_error(int number, siginfo_t *info, __attribute__((unused)) void *context)
{
    for (struct mapping *mapping = mappings; mapping; mapping = mapping->next) {
        if ((uintptr_t)info->si_addr - (uintptr_t)mapping->address < mapping->size &&
            mmap(mapping->address, mapping->size, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0) != MAP_FAILED) {
            mapping->vanished = 1;
            return;
        }
    }
    signal(number, SIG_DFL);
    raise(number);
}

int mapping_open(struct mapping *mapping, int fd, size_t size, struct error *error)
{
    if (!mappings)
        sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
                  NULL);
    int sharing = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY ? MAP_PRIVATE : MAP_SHARED;
    void *address = mmap(NULL, size, PROT_READ | PROT_WRITE, sharing, fd, 0);
    if (address == MAP_FAILED)
        return error_from_errno(error, "cannot map its buffer");
    *mapping = (struct mapping){.address = address, .size = size, .next = mappings};
    mappings = mapping;
    return 0;
}

void mapping_close(struct mapping *mapping)
{
    if (!mapping->address)
        return;
    struct mapping *volatile *link = &mappings;
    while (*link != mapping)
        link = &(*link)->next;
    *link = mapping->next;
    munmap(mapping->address, mapping->size);
    mapping->address = NULL;
}
