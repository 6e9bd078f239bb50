#include "analysis/report/descriptors.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_DESCRIPTORS = 1 << 20 /* the kernel's usual ceiling */
};

struct file_name *file_name_create(const char *string, bool is_socket, bool is_anonymous)
{
    size_t size = strlen(string) + 1;
    struct file_name *name = malloc(sizeof(*name) + size);
    if (name) {
        *name = (struct file_name){1, is_socket, is_anonymous};
        memcpy(name->string, string, size);
    }
    return name;
}

struct file_name *file_name_hold(struct file_name *name)
{
    if (name)
        name->holders++;
    return name;
}

void file_name_release(struct file_name *name)
{
    if (name && !--name->holders)
        free(name);
}

static size_t place_of(const struct descriptors *descriptors, int64_t fd)
{
    size_t low = 0, high = descriptors->open.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (descriptors->open.items[middle].fd < fd)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct descriptor *descriptors_find(const struct descriptors *descriptors, int64_t fd)
{
    size_t place = place_of(descriptors, fd);
    bool is_open = place < descriptors->open.count && descriptors->open.items[place].fd == fd;
    return is_open ? &descriptors->open.items[place] : NULL;
}

void descriptors_close(struct descriptors *descriptors, int64_t fd)
{
    struct descriptor *found = descriptors_find(descriptors, fd);
    if (!found)
        return;
    file_name_release(found->name);
    const struct descriptor *last = &descriptors->open.items[--descriptors->open.count];
    memmove(found, found + 1, (size_t)(last - found) * sizeof(*found));
}

bool descriptors_set(struct descriptors *descriptors, struct descriptor descriptor)
{
    bool is_kept = descriptor.name && descriptor.fd >= 0 && descriptor.fd < MOST_DESCRIPTORS;
    if (is_kept && !array_reserve(&descriptors->open, descriptors->open.count + 1))
        return false;
    if (is_kept)
        file_name_hold(descriptor.name);
    descriptors_close(descriptors, descriptor.fd);
    if (!is_kept)
        return true;
    size_t place = place_of(descriptors, descriptor.fd);
    struct descriptor *slot = &descriptors->open.items[place];
    memmove(slot + 1, slot, (descriptors->open.count++ - place) * sizeof(*slot));
    *slot = descriptor;
    return true;
}

void descriptors_exec(struct descriptors *descriptors)
{
    size_t kept = 0;
    for (size_t i = 0; i < descriptors->open.count; i++) {
        if (descriptors->open.items[i].closes_on_exec)
            file_name_release(descriptors->open.items[i].name);
        else
            descriptors->open.items[kept++] = descriptors->open.items[i];
    }
    descriptors->open.count = kept;
}

bool descriptors_copy(struct descriptors *copy, const struct descriptors *original)
{
    if (!array_reserve(&copy->open, original->open.count))
        return false;
    for (size_t i = 0; i < original->open.count; i++) {
        copy->open.items[copy->open.count++] = original->open.items[i];
        file_name_hold(original->open.items[i].name);
    }
    return true;
}

void descriptors_free(struct descriptors *descriptors)
{
    for (size_t i = 0; i < descriptors->open.count; i++)
        file_name_release(descriptors->open.items[i].name);
    free(descriptors->open.items);
    *descriptors = (struct descriptors){0};
}
