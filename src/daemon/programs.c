/* Lists the running programs and their events, without holding or disturbing any. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "base/units.h"
#include "buffer/record.h"
#include "daemon/daemon.h"

static struct formatted type_name(const struct kind_field *field)
{
    unsigned type = field->type, class = type & EOSIN_TYPE_CLASS,
             bits = (type & EOSIN_TYPE_SIZE) * 8;
    struct formatted name = {"string"};
    if (is_string_type(type))
        return name;
    const char *brackets = type & EOSIN_TYPE_SEQUENCE ? "[]" : "";
    if (class == EOSIN_TYPE_REAL)
        snprintf(name.string, sizeof(name.string), "%s%s", bits == 32 ? "float" : "double",
                 brackets);
    else
        snprintf(name.string, sizeof(name.string), "%s%sint%u%s",
                 type & EOSIN_TYPE_LABELLED ? "enum " : "", class == EOSIN_TYPE_SIGNED ? "" : "u",
                 bits, brackets);
    return name;
}

static void describe_kind(struct json_object *event, const struct kind *kind)
{
    ctl_put_string(event, "name", kind->name);
    ctl_put_unsigned(event, "level", kind->level);
    struct json_object *fields = ctl_put(event, "fields", json_object_new_array());
    for (size_t i = 0; i < kind->field_count; i++) {
        struct json_object *field = ctl_put(fields, NULL, json_object_new_object());
        ctl_put_string(field, "name", kind->fields[i].name);
        ctl_put_string(field, "type", type_name(&kind->fields[i]).string);
    }
}

struct census {
    struct json_object *programs;
    struct kinds kinds;
    ARRAY(struct json_object *) events; /* by the kind's index; programs share them */
};

static struct json_object *event_of(struct census *census, const struct kind *kind)
{
    if (!array_reserve(&census->events, census->kinds.all.count))
        return NULL;
    census->events.count = census->kinds.all.count;
    struct json_object **event = &census->events.items[kind->index];
    if (!*event)
        describe_kind(*event = json_object_new_object(), kind);
    return json_object_get(*event);
}

static void describe_program(struct census *census, struct source *source)
{
    struct json_object *program = ctl_put(census->programs, NULL, json_object_new_object());
    ctl_put_unsigned(program, "pid", source->identity.pid);
    ctl_put_string(program, "name", source->identity.name);
    ctl_put_unsigned(program, "uid", source->uid);
    ctl_put_string(program, "hostname", source->identity.hostname);
    uint32_t holder = source->file->header.collector_pid;
    if (collector_lock_is_held(source->fd) && holder != (uint32_t)getpid())
        ctl_put_unsigned(program, "held_by", holder);
    else if (program)
        json_object_object_add(program, "held_by", NULL);

    struct json_object *events = ctl_put(program, "events", json_object_new_array());
    source_read_descriptions(source, &census->kinds);
    for (size_t id = 1; id < source->events.count; id++)
        if (!source->events.items[id].kind->is_only_name)
            ctl_put(events, NULL, event_of(census, source->events.items[id].kind));
}

/* Each `record` has a folder of its own within the user's. */
static void search(struct census *census, int parent, const char *name, bool is_inner)
{
    DIR *listing = open_listing(parent, name);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        struct source *source;
        struct error error;
        if (!is_inner && strncmp(entry->d_name, PRIVATE_PREFIX, strlen(PRIVATE_PREFIX)) == 0)
            search(census, dirfd(listing), entry->d_name, true);
        int fd =
            is_buffer_name(entry->d_name) ? source_open_file(dirfd(listing), entry->d_name) : -1;
        if (fd < 0 || source_open(&source, fd, entry->d_name, &error) < 0)
            continue;
        if (!buffer_is_orphan(source->fd))
            describe_program(census, source);
        source_close(source);
    }
    closedir(listing);
}

static int by_pid(const void *a, const void *b)
{
    uint64_t first = ctl_get_unsigned(*(struct json_object *const *)a, "pid");
    uint64_t second = ctl_get_unsigned(*(struct json_object *const *)b, "pid");
    return (first > second) - (first < second);
}

int handle_programs(struct request *request)
{
    struct collector *collector = request->daemon->host.collector;
    struct census *census = calloc(1, sizeof(*census));
    if (!census || !collector_watch(collector)) {
        free(census);
        return error_no_memory(&request->error);
    }
    census->programs = ctl_put(request->result, "programs", json_object_new_array());
    for (size_t i = 0; i < collector->watch.places.count; i++)
        search(census, collector->watch.places.items[i]->folder, ".", false);
    if (census->programs)
        json_object_array_sort(census->programs, by_pid);

    for (size_t i = 0; i < census->events.count; i++)
        json_object_put(census->events.items[i]);
    free(census->events.items);
    kinds_free(&census->kinds);
    free(census);
    return 0;
}
