/* Finds saved sessions and creates them. Every file is read before the first is created. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/nearest.h"
#include "control/connection.h"
#include "control/paths.h"
#include "control/saved.h"

enum {
    FILE_SIZE_MAX = 16 << 20,
    READ_SIZE = 64 << 10
};

struct loader {
    struct eosin_ctl *ctl;
    struct eosin_ctl_load_options options;
    struct json_object *found; /* as saved.h describes it, each with its "path" */
};

static int read_bytes(struct text *text, const char *path, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : 1;
    for (char *room;
         size > 0 && text->length <= FILE_SIZE_MAX && (room = text_room(text, READ_SIZE));)
        if ((size = TEMP_FAILURE_RETRY(read(fd, room, READ_SIZE))) > 0)
            text->length += (size_t)size;
    int result = size < 0 ? error_from_errno(error, "cannot read %s", path) : 0;
    if (fd >= 0)
        close(fd);
    if (text->length > FILE_SIZE_MAX)
        return error_fail(error, "%s has over 16 MiB, which no saved session has", path);
    return text->failed ? error_no_memory(error) : result;
}

/* By its first character, whatever marks of encoding come before that. */
static int parse_file(const struct saved_file *file, struct json_object *found, struct error *error)
{
    size_t start = 0;
    while (start < file->size &&
           ((unsigned char)file->bytes[start] <= ' ' || file->bytes[start] & 0x80))
        start++;
    if (start == file->size)
        return error_fail(error, "%s:1: the file is empty; save the session again", file->path);
    if (file->bytes[start] == '<')
        return saved_lttng_read(file, found, error);
    if (memchr(file->bytes, '\0', file->size))
        return error_fail(error, "%s:1: this is not UTF-8 text; if it is UTF-16, save it as UTF-8",
                          file->path);
    return saved_json_read(file, found, error);
}

static void keep_entry(struct loader *loader, struct json_object *entry, const char *path)
{
    const char *name = ctl_get_string(entry, "name"), *wanted = loader->options.session;
    struct json_object *earlier = ctl_find_named(loader->found, name);
    ctl_put_string(entry, "path", path);
    if (!earlier)
        ctl_put(loader->found, NULL, json_object_get(entry));
    else if (!wanted || strcmp(wanted, name) == 0)
        ctl_add_note(loader->ctl, "ignored the session \"%s\" in %s: %s has one of that name", name,
                     path, ctl_get_string(earlier, "path"));
}

static int search_file(struct loader *loader, const char *path, struct error *error)
{
    struct text text = {0};
    struct json_object *entries = json_object_new_array();
    int result = read_bytes(&text, path, error);
    if (result == 0)
        result =
            parse_file(&(struct saved_file){path, text_string(&text), text.length}, entries, error);
    if (result == 0 && !ctl_tree_is_whole(entries))
        result = error_no_memory(error);
    for (size_t i = 0; result == 0 && i < ctl_count(entries); i++)
        keep_entry(loader, ctl_item(entries, i), path);
    json_object_put(entries);
    text_free(&text);
    return result;
}

static int is_saved_name(const struct dirent *entry)
{
    const char *dot = strrchr(entry->d_name, '.');
    return dot && dot != entry->d_name && (!strcmp(dot, SAVED_SUFFIX) || !strcmp(dot, ".lttng"));
}

/* A bad file does not keep another file's session from being loaded by name. */
static int search_in_folder(struct loader *loader, const char *folder, const char *name)
{
    char path[PATH_MAX + NAME_MAX + 2];
    struct error error;
    snprintf(path, sizeof(path), "%s/%s", folder, name);
    if (search_file(loader, path, &error) == 0)
        return 0;

    const char *wanted = loader->options.session;
    size_t stem = (size_t)(strrchr(name, '.') - name);
    if (wanted && (strlen(wanted) != stem || strncmp(wanted, name, stem) != 0 ||
                   ctl_find_named(loader->found, wanted))) {
        ctl_add_note(loader->ctl, "skipped %s", error.message);
        return 0;
    }
    loader->ctl->error = error;
    return -1;
}

static int search_folder(struct loader *loader, const char *folder)
{
    struct dirent **names;
    int count = scandir(folder, &names, is_saved_name, alphasort), result = 0;
    if (count < 0 && !loader->options.path && (errno == ENOENT || errno == EACCES))
        return 0;
    if (count < 0)
        return error_from_errno(&loader->ctl->error, "cannot list %s", folder);
    for (int i = 0; i < count; i++) {
        if (result == 0)
            result = search_in_folder(loader, folder, names[i]->d_name);
        free(names[i]);
    }
    free(names);
    return result;
}

static int explain_absence(struct loader *loader, const char *const *places, size_t count)
{
    const char *wanted = loader->options.session;
    struct error *error = &loader->ctl->error;
    error_fill(error, ERROR_FAILED, 0, "there is no saved session");
    if (wanted)
        error_add_after(error, " \"%s\"", wanted);
    for (size_t i = 0; i < count; i++)
        error_add_after(error, "%s%s", i ? ", " : " in ", places[i]);

    struct nearest nearest = {.wanted = wanted};
    for (size_t i = 0; wanted && i < ctl_count(loader->found); i++)
        nearest_offer(&nearest, ctl_get_string(ctl_item(loader->found, i), "name"));
    if (nearest.best)
        error_add_after(error, "\ndid you mean \"%s\"?", nearest.best);
    if (wanted && access(wanted, F_OK) == 0 && strpbrk(wanted, "./"))
        error_add_after(error, "\nto load a file, give it as --input-path=%s", wanted);
    if (wanted)
        return -1;
    /* With nothing asked for by name, nothing found is no failure. */
    ctl_add_note(loader->ctl, "%s", error->message);
    *error = (struct error){0};
    return 0;
}

static int search(struct loader *loader)
{
    char own[PATH_MAX], theirs[PATH_MAX];
    const char *places[] = {own, "/etc/eosin/sessions", theirs, "/etc/lttng/sessions"};
    const char *path = loader->options.path, *wanted = loader->options.session;
    struct error *error = &loader->ctl->error;
    if (path)
        places[0] = path;
    else if (ctl_home_path(own, SAVED_FOLDER, error) < 0 ||
             ctl_lttng_home_path(theirs, ".lttng/sessions", error) < 0)
        return -1;

    size_t count = path ? 1 : COUNT_OF(places);
    for (size_t i = 0; i < count; i++) {
        struct stat status;
        bool is_file = path && (stat(path, &status) < 0 || !S_ISDIR(status.st_mode));
        if ((is_file ? search_file(loader, path, error) : search_folder(loader, places[i])) < 0)
            return -1;
        if (wanted && ctl_find_named(loader->found, wanted))
            return 0;
    }
    return wanted || !ctl_count(loader->found) ? explain_absence(loader, places, count) : 0;
}

static int choose_output(struct loader *loader, struct json_object *entry)
{
    struct json_object *description = ctl_get(entry, "description");
    struct error *error = &loader->ctl->error;
    const char *url = ctl_get_string(entry, "url"), *mode = ctl_get_string(description, "mode");
    if (loader->options.new_output)
        return ctl_set_output(description, loader->options.new_output, error);
    if (!url)
        return 0;
    if (!mode || strcmp(mode, "live") != 0)
        return error_fail(error,
                          "its output is %s, and Eosin does not send traces to lttng-relayd\n"
                          "give a folder with --override-url.",
                          url);

    char path[PATH_MAX];
    if (ctl_default_output(path, ctl_get_string(description, "name"), true, error) < 0)
        return -1;
    ctl_add_note(loader->ctl,
                 "ignored the relay daemon at %s: Eosin's daemon serves live viewers itself", url);
    return ctl_set_output(description, path, error);
}

static int create_session(struct loader *loader, struct json_object *entry, bool make_current)
{
    struct eosin_ctl *ctl = loader->ctl;
    struct json_object *notes = ctl_get(entry, "notes");
    for (size_t i = 0; i < ctl_count(notes); i++)
        ctl_add_note(ctl, "%s", ctl_string(ctl_item(notes, i)));
    if (choose_output(loader, entry) < 0)
        return -1;
    struct json_object *request = ctl_request("create", NULL);
    ctl_put(request, "description", json_object_get(ctl_get(entry, "description")));
    ctl_put_bool(request, "replace", loader->options.replace);
    ctl_put_bool(request, "make_current", make_current);
    return ctl_send(ctl, request);
}

/* The current session stays so, as with LTTng; if there is none, a session loaded alone is it. */
static void load_entry(struct loader *loader, struct json_object *entry, const char *current,
                       struct json_object *loaded)
{
    struct eosin_ctl *ctl = loader->ctl;
    struct json_object *description = ctl_get(entry, "description");
    const char *path = ctl_get_string(entry, "path");
    ctl_put_string(description, "name", loader->options.new_name);
    const char *name = ctl_get_string(description, "name");
    bool is_alone = loader->options.session || ctl_count(loader->found) == 1;

    struct error earlier = ctl->error;
    if (create_session(loader, entry, current ? strcmp(current, name) == 0 : is_alone) < 0) {
        error_add_before(&ctl->error, "%s: cannot load the session \"%s\": ", path, name);
        ctl->error.kind = ERROR_FAILED;
        if (earlier.kind)
            error_add_before(&ctl->error, "%s\n", earlier.message);
        return;
    }
    struct json_object *item = ctl_put(loaded, NULL, json_object_new_object());
    ctl_put_string(item, "session", name);
    ctl_put_string(item, "path", path);
}

static int load_found(struct loader *loader)
{
    struct eosin_ctl *ctl = loader->ctl;
    const char *wanted = loader->options.session;
    if (loader->options.new_name && !wanted && ctl_count(loader->found) > 1)
        return error_usage(&ctl->error,
                           "%zu sessions cannot all be called \"%s\"; name the one to load",
                           ctl_count(loader->found), loader->options.new_name);
    if (ctl_send(ctl, ctl_request("list", NULL)) < 0)
        return -1;

    struct json_object *listing = json_object_get(ctl->result), *result = json_object_new_object();
    struct json_object *loaded = ctl_put(result, "sessions", json_object_new_array());
    for (size_t i = 0; i < ctl_count(loader->found); i++) {
        struct json_object *entry = ctl_item(loader->found, i);
        if (!wanted || strcmp(wanted, ctl_get_string(entry, "name")) == 0)
            load_entry(loader, entry, ctl_get_string(listing, "current"), loaded);
    }
    json_object_put(listing);
    json_object_put(ctl->result);
    ctl->result = result;
    return ctl->error.kind ? -1 : 0;
}

int eosin_ctl_load(struct eosin_ctl *ctl, const struct eosin_ctl_load_options *options)
{
    struct loader loader = {ctl, .found = json_object_new_array()};
    ctl_reset(ctl);
    int result = -1;
    if (ctl_copy_options(&loader.options, sizeof(loader.options), options, &ctl->error) == 0 &&
        search(&loader) == 0)
        result =
            ctl_tree_is_whole(loader.found) ? load_found(&loader) : error_no_memory(&ctl->error);
    json_object_put(loader.found);
    return result;
}
