#include "cli/record_peek.h"

#include <stdlib.h>

#include "base/files.h"
#include "collector/roster.h"

static struct source *open_if_wanted(const struct runtime *runtime, const char *name)
{
    if (!is_buffer_name(name) || strtoul(name, NULL, 10) != runtime->only_pid)
        return NULL;
    struct source *source;
    struct error error;
    int fd = source_open_file(runtime->folder, name);
    if (fd < 0 || source_open(&source, fd, name, &error) < 0)
        return NULL;
    if (!runtime_passes_over(runtime, source))
        return source;
    source_close(source);
    return NULL;
}

struct source *peek_open(const struct runtime *runtime)
{
    DIR *listing = open_listing(runtime->folder, ".");
    if (!listing)
        return NULL;
    struct source *source = NULL;
    for (const struct dirent *entry; !source && (entry = readdir(listing));)
        source = open_if_wanted(runtime, entry->d_name);
    closedir(listing);
    return source;
}

uint32_t peek_holder(const struct source *source)
{
    return collector_lock_is_held(source->fd) ? source->file->header.collector_pid : 0;
}
