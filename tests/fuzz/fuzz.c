#include "fuzz.h"

#include <fcntl.h>
#include <ftw.h>
#include <unistd.h>

#include "ctf/field.h"
#include "ctf/metadata.h"
#include "ctf/trace.h"

static char scratch[] = "/dev/shm/eosin-fuzz-XXXXXX";

char *input_string(const uint8_t *data, size_t size)
{
    char *string = strndup((const char *)data, size);
    require(string, "out of memory");
    return string;
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
                        __attribute__((unused)) int kind, struct FTW *place)
{
    return place->level ? remove(path) : 0;
}

static void remove_scratch(void)
{
    rmdir(scratch_folder());
}

const char *scratch_folder(void)
{
    static bool exists;
    if (!exists) {
        require(mkdtemp(scratch), "cannot make a folder in /dev/shm");
        atexit(remove_scratch);
        exists = true;
    }
    require(nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS) == 0, "cannot empty the folder");
    return scratch;
}

void scratch_write(const char *name, const void *bytes, size_t size)
{
    char path[sizeof(scratch) + 32];
    snprintf(path, sizeof(path), "%s/%s", scratch, name);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    require(fd >= 0 && write(fd, bytes, size) == (ssize_t)size, "cannot write in the folder");
    close(fd);
}

static void look_up_fields(const struct event_class *class)
{
    struct field field;
    const char *name;
    for (size_t i = 0; i < 32 && (name = field_name_at(class, IN_ALL_SCOPES, i)); i++)
        field_find(&field, class, name, IN_ALL_SCOPES);
}

static void parse_and_compile(const char *text, size_t length)
{
    struct schema *schema;
    struct trace *trace;
    struct error error;
    if (metadata_parse(&schema, text, length, &error) < 0 ||
        trace_compile(&trace, schema, text, 0, &error) < 0) {
        require(strncmp(error.message, "line ", 5) == 0, error.message);
        return;
    }
    for (size_t i = 0; i < schema->events.count; i++)
        look_up_fields(&trace->classes[i].class);
    trace_destroy(trace);
}

void try_metadata(const uint8_t *data, size_t size)
{
    struct text metadata = {malloc(size), size, size};
    struct error error;
    require(metadata.data, "out of memory");
    memcpy(metadata.data, data, size);
    if (metadata_unpack(&metadata, &error) == 0)
        parse_and_compile(metadata.data, metadata.length);
    text_free(&metadata);
}
