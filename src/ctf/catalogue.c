#include "ctf/catalogue.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/glob.h"
#include "ctf/metadata.h"
#include "ctf/window.h"

enum {
    MAX_FOLDER_DEPTH = 32
};

/* Metadata that has been parsed, and the folders that it describes. */
struct description {
    struct text text;
    struct schema *schema;
    ARRAY(struct trace_folder *) folders;
};

struct scan {
    struct catalogue *catalogue;
    bool is_first;
    size_t found; /* traces under the present path */
    ARRAY(struct description) descriptions;
    struct stat above[MAX_FOLDER_DEPTH]; /* the folders being searched, to notice a loop of links */
    struct error *error;
};

static int join_path(char *joined, const char *folder, const char *name, struct error *error)
{
    size_t length = strlen(folder);
    const char *slash = length && folder[length - 1] == '/' ? "" : "/";
    if (snprintf(joined, PATH_MAX, "%s%s%s", folder, slash, name) >= PATH_MAX)
        return error_fail(error, "the path of %s in %.200s... is too long", name, folder);
    return 0;
}

static int read_metadata(const char *path, struct text *text, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_from_errno(error, "cannot be opened");
    ssize_t count = 0;
    for (char *room; text->length <= METADATA_MAX_BYTES && (room = text_room(text, 1 << 14)) &&
                     (count = read(descriptor, room, 1 << 14)) > 0;)
        text->length += (size_t)count;
    int result = count < 0 ? error_from_errno(error, "cannot be read") : 0;
    close(descriptor);
    if (text->failed)
        return error_no_memory(error);
    if (text->length > METADATA_MAX_BYTES)
        return error_fail(error, "it is larger than the limit of %d MiB", METADATA_MAX_BYTES >> 20);
    return result < 0 ? -1 : metadata_unpack(text, error);
}

static void description_free(struct description *description)
{
    text_free(&description->text);
    schema_destroy(description->schema);
    free(description->folders.items);
}

/* A tracer only ever adds to its metadata, so the longest text describes all chunks of a trace. */
static bool same_trace(const struct description *a, const struct description *b)
{
    size_t shorter = a->text.length < b->text.length ? a->text.length : b->text.length;
    return a->schema->has_uuid && b->schema->has_uuid &&
           memcmp(a->schema->uuid, b->schema->uuid, UUID_SIZE) == 0 &&
           memcmp(a->text.data, b->text.data, shorter) == 0;
}

/* Leaves in `fresh` whatever the scan does not keep. */
static int add_description(struct scan *scan, struct description *fresh,
                           struct trace_folder *folder)
{
    size_t i = 0;
    while (i < scan->descriptions.count && !same_trace(&scan->descriptions.items[i], fresh))
        i++;
    if (i == scan->descriptions.count && !array_push(&scan->descriptions, (struct description){0}))
        return error_no_memory(scan->error);
    struct description *kept = &scan->descriptions.items[i];
    if (fresh->text.length > kept->text.length) {
        struct description shorter = {kept->text, kept->schema};
        kept->text = fresh->text;
        kept->schema = fresh->schema;
        *fresh = shorter;
    }
    return array_push(&kept->folders, folder) ? 0 : error_no_memory(scan->error);
}

/* Notes the scan's error against the folder, so that the other traces can still be read. */
static int set_aside(struct scan *scan, const struct trace_folder *folder)
{
    struct catalogue *catalogue = scan->catalogue;
    char path[PATH_MAX];
    /* A later scan may meet metadata that is still being written. */
    if (!scan->is_first && scan->error->system_code != ENOMEM)
        return 0;
    if (join_path(path, folder->path, "metadata", scan->error) < 0)
        return -1;
    error_add_before(scan->error, "%s: ", path);
    if (scan->error->system_code)
        return -1;
    struct unreadable_trace unreadable = {arena_string(&catalogue->arena, path),
                                          arena_string(&catalogue->arena, scan->error->message)};
    (void)arena_push(&catalogue->arena, &catalogue->unreadable, unreadable);
    return catalogue->arena.failed ? error_no_memory(scan->error) : 0;
}

static int describe(struct scan *scan, struct trace_folder *folder, const char *path)
{
    struct description fresh = {0};
    struct stat status = {0};
    if (stat(path, &status) == 0 && status.st_ino == folder->metadata.st_ino &&
        status.st_size == folder->metadata.st_size)
        return 0;
    folder->metadata = status;

    int result = 0;
    if (read_metadata(path, &fresh.text, scan->error) == 0 &&
        metadata_parse(&fresh.schema, text_string(&fresh.text), fresh.text.length, scan->error) ==
            0)
        result = add_description(scan, &fresh, folder);
    else
        result = set_aside(scan, folder);
    description_free(&fresh);
    return result;
}

static int compile(struct scan *scan, struct description *description)
{
    struct catalogue *catalogue = scan->catalogue;
    struct schema *schema = description->schema;
    struct trace *trace;
    if (!array_reserve(&catalogue->traces, catalogue->traces.count + 1) ||
        !array_reserve(&catalogue->classes, catalogue->classes.count + schema->events.count))
        return error_no_memory(scan->error);
    description->schema = NULL;
    if (trace_compile(&trace, schema, description->text.data, catalogue->classes.count,
                      scan->error) < 0)
        return set_aside(scan, description->folders.items[0]);

    catalogue->traces.items[catalogue->traces.count++] = trace;
    for (size_t i = 0; i < schema->events.count; i++)
        catalogue->classes.items[catalogue->classes.count++] = &trace->classes[i].class;
    for (size_t i = 0; i < description->folders.count; i++)
        description->folders.items[i]->trace = trace;
    return 0;
}

/* A folder that is reached by two paths is one trace. */
static struct trace_folder *note_folder(struct catalogue *catalogue, const char *path,
                                        const struct stat *status)
{
    for (size_t i = 0; i < catalogue->folders.count; i++)
        if (catalogue->folders.items[i]->inode == status->st_ino &&
            catalogue->folders.items[i]->device == status->st_dev)
            return catalogue->folders.items[i];
    struct trace_folder *folder = arena_allocate(&catalogue->arena, sizeof(*folder));
    if (!folder || !(folder->path = arena_string(&catalogue->arena, path)) ||
        !arena_push(&catalogue->arena, &catalogue->folders, folder))
        return NULL;
    folder->device = status->st_dev;
    folder->inode = status->st_ino;
    return folder;
}

static int note_file(struct scan *scan, struct trace_folder *folder, const char *name,
                     uint64_t size)
{
    struct arena *arena = &scan->catalogue->arena;
    char path[PATH_MAX];
    if (join_path(path, folder->path, name, scan->error) < 0)
        return -1;
    for (size_t i = 0; i < folder->files.count; i++) {
        if (strcmp(folder->files.items[i]->path, path) == 0) {
            folder->files.items[i]->size = size;
            return 0;
        }
    }
    struct stream_file *file = arena_allocate(arena, sizeof(*file));
    if (!file || !(file->path = arena_string(arena, path)) ||
        !arena_push(arena, &folder->files, file))
        return error_no_memory(scan->error);
    file->folder = folder;
    file->size = size;
    return 0;
}

static int search(struct scan *scan, const char *path, const struct stat *status, int depth);

static int visit(struct scan *scan, struct trace_folder *folder, const char *parent,
                 const char *name, int depth)
{
    char path[PATH_MAX];
    struct stat status;
    if (join_path(path, parent, name, scan->error) < 0)
        return -1;
    if (stat(path, &status) < 0)
        return folder && errno != ENOENT ? error_from_errno(scan->error, "cannot examine %s", path)
                                         : 0;
    if (S_ISDIR(status.st_mode))
        return search(scan, path, &status, depth + 1);
    if (folder && S_ISREG(status.st_mode) && strcmp(name, "metadata") != 0)
        return note_file(scan, folder, name, (uint64_t)status.st_size);
    return 0;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && strcmp(entry->d_name, "lost+found") != 0;
}

static int search(struct scan *scan, const char *path, const struct stat *status, int depth)
{
    for (int i = 0; i < depth; i++)
        if (scan->above[i].st_ino == status->st_ino && scan->above[i].st_dev == status->st_dev)
            return 0;
    if (depth == MAX_FOLDER_DEPTH)
        return error_fail(scan->error, "%s is more than %d folders deep; name a deeper folder",
                          path, MAX_FOLDER_DEPTH);
    scan->above[depth] = *status;

    char metadata[PATH_MAX];
    struct stat metadata_status;
    struct trace_folder *folder = NULL;
    if (join_path(metadata, path, "metadata", scan->error) < 0)
        return -1;
    if (stat(metadata, &metadata_status) == 0 && S_ISREG(metadata_status.st_mode)) {
        if (!(folder = note_folder(scan->catalogue, path, status)))
            return error_no_memory(scan->error);
        scan->found++;
    }

    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, versionsort), result = 0;
    if (count < 0)
        return scan->is_first ? error_from_errno(scan->error, "cannot list %s", path) : 0;
    for (int i = 0; i < count; i++) {
        if (result == 0)
            result = visit(scan, folder, path, entries[i]->d_name, depth);
        free(entries[i]);
    }
    free(entries);
    /* The sizes come first: metadata that is read after them describes all that they cover. */
    return result == 0 && folder ? describe(scan, folder, metadata) : result;
}

static int refuse_file(const char *path, const char *folder, struct error *error)
{
    static const char *const archives[][2] = {
        {"*.tar", "tar xf"}, {"*.tar.*", "tar xf"}, {"*.tgz", "tar xf"},
        {"*.txz", "tar xf"}, {"*.zip", "unzip"},    {"*.7z", "7z x"},
    };
    for (size_t i = 0; i < COUNT_OF(archives); i++)
        if (glob_match(archives[i][0], path))
            return error_fail(error, "%s is an archive\nunpack it (%s %s), and name the folder.",
                              path, archives[i][1], path);
    char metadata[PATH_MAX];
    if (join_path(metadata, folder, "metadata", error) == 0 && access(metadata, F_OK) == 0)
        return error_fail(error, "%s is only one file of a trace\nname its folder, %s", path,
                          folder);
    return error_fail(error, "%s is a file\na CTF trace is a folder that has a \"metadata\" file.",
                      path);
}

static int scan_path(struct scan *scan, const char *path)
{
    char folder[PATH_MAX];
    struct stat status;
    if (stat(path, &status) < 0)
        return scan->is_first ? error_from_errno(scan->error, "cannot open the trace %s", path) : 0;
    if (!S_ISDIR(status.st_mode)) {
        const char *slash = strrchr(path, '/');
        snprintf(folder, sizeof(folder), "%.*s", slash ? (int)(slash - path) + (slash == path) : 1,
                 slash ? path : ".");
        if (strcmp(slash ? slash + 1 : path, "metadata") != 0 || stat(folder, &status) < 0)
            return refuse_file(path, folder, scan->error);
        path = folder;
    }
    scan->found = 0;
    if (search(scan, path, &status, 0) < 0)
        return -1;
    if (scan->is_first && !scan->found)
        return error_fail(scan->error,
                          "there is no CTF trace in %s\nneither it nor any folder under it has a "
                          "\"metadata\" file.",
                          path);
    return 0;
}

int catalogue_scan(struct catalogue *catalogue, const char *const *paths, size_t path_count,
                   struct error *error)
{
    struct scan scan = {catalogue, .is_first = !catalogue->folders.count, .error = error};
    int result = 0;
    for (size_t i = 0; result == 0 && i < path_count; i++)
        result = scan_path(&scan, paths[i]);
    for (size_t i = 0; i < scan.descriptions.count; i++) {
        if (result == 0)
            result = compile(&scan, &scan.descriptions.items[i]);
        description_free(&scan.descriptions.items[i]);
    }
    free(scan.descriptions.items);
    if (result == 0 && !catalogue->traces.count && catalogue->unreadable.count)
        return error_fail(error, "%s", catalogue->unreadable.items[0].message);
    return result;
}

void catalogue_free(struct catalogue *catalogue)
{
    for (size_t i = 0; i < catalogue->traces.count; i++)
        trace_destroy(catalogue->traces.items[i]);
    free(catalogue->traces.items);
    free(catalogue->classes.items);
    arena_free(&catalogue->arena);
}

int stream_file_probe(struct stream_file *file, struct error *error)
{
    struct window window;
    struct packet *packet = NULL;
    uint64_t offset = 1;
    window_open(&window, file->path, file->size, 4096, true);
    enum packet_verdict verdict = window_packet(&window, file->folder->trace, 0, &packet, error);
    int found = verdict == PACKET_FAILED ? -1 : verdict == PACKET_GOOD;
    if (found == 0)
        found =
            window_find_packet(&window, file->folder->trace, &offset, file->size, &packet, error);
    window_close(&window);
    if (found <= 0)
        return found;

    file->has_instance = packet->roles & ROLE_STREAM_INSTANCE;
    file->has_sequence = packet->roles & ROLE_SEQUENCE;
    file->stream_class = packet->plan->declaration->id;
    file->instance = packet->instance;
    file->sequence = packet->sequence;
    file->begin = packet->roles & ROLE_TIME ? stream_plan_time(packet->plan, packet->begin) : 0;
    packet_release(packet);
    return 1;
}
