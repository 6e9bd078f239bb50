/* Writes a session's configuration to a file, which appears whole or not at all. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/files.h"
#include "control/connection.h"
#include "control/paths.h"
#include "control/saved.h"

/* A link fails if its name is taken, which serves the file systems that lack the flag. */
static bool publish(const char *draft, const char *path, bool overwrite)
{
    if (renameat2(AT_FDCWD, draft, AT_FDCWD, path, overwrite ? 0 : RENAME_NOREPLACE) == 0)
        return true;
    return errno == EINVAL && link(draft, path) == 0 && unlink(draft) == 0;
}

static int write_file(const char *folder, const char *path, const char *text, bool overwrite,
                      struct error *error)
{
    char draft[PATH_MAX + 16];
    snprintf(draft, sizeof(draft), "%s/.draft-XXXXXX", folder);
    make_parent_folders(draft);
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(error, "cannot write in %s", folder);

    struct iovec parts[] = {{(void *)text, strlen(text)}, {"\n", 1}};
    int result = 0;
    if (!write_parts_at(fd, parts, 2, 0) || fsync(fd) < 0 || !publish(draft, path, overwrite)) {
        result = errno == EEXIST ? error_fail(error, "%s exists already; --force replaces it", path)
                                 : error_from_errno(error, "cannot write %s", path);
        unlink(draft);
    }
    close(fd);
    return result;
}

static int save_description(struct eosin_ctl *ctl, struct json_object *description,
                            const char *folder, bool overwrite)
{
    char path[PATH_MAX];
    const char *name = ctl_get_string(description, "name");
    if (!name || strchr(name, '/') ||
        (size_t)snprintf(path, sizeof(path), "%s/%s" SAVED_SUFFIX, folder, name) >= sizeof(path))
        return error_fail(&ctl->error, "the session's name makes no file's name in %s", folder);

    int style = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    struct json_object *file = saved_json_make(description);
    const char *text = ctl_tree_is_whole(file) ? json_object_to_json_string_ext(file, style) : NULL;
    int result = text ? write_file(folder, path, text, overwrite, &ctl->error)
                      : error_no_memory(&ctl->error);
    json_object_put(file);
    if (result < 0)
        return -1;
    ctl->result = json_object_new_object();
    ctl_put_string(ctl->result, "session", name);
    ctl_put_string(ctl->result, "path", path);
    return 0;
}

int eosin_ctl_save(struct eosin_ctl *ctl, const char *session,
                   const struct eosin_ctl_save_options *options)
{
    struct eosin_ctl_save_options given;
    char folder[PATH_MAX];
    ctl_reset(ctl);
    if (ctl_copy_options(&given, sizeof(given), options, &ctl->error) < 0 ||
        (given.folder ? ctl_absolute_path(folder, given.folder, &ctl->error)
                      : ctl_home_path(folder, SAVED_FOLDER, &ctl->error)) < 0 ||
        ctl_send(ctl, ctl_request("describe", session)) < 0)
        return -1;

    struct json_object *description = ctl->result;
    ctl->result = NULL;
    int result = save_description(ctl, description, folder, given.overwrite);
    json_object_put(description);
    return result;
}
