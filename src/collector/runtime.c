#include "collector/runtime.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/files.h"
#include "base/units.h"
#include "buffer/selection.h"
#include "collector/ledger_file.h"

#define NOTICE_DRAFT "." NOTICE_NAME

enum {
    LEAST_FREE_SPACE = 128 << 10 /* about what one program needs for its first event */
};

const char *runtime_remedy(int code)
{
    switch (code) {
    case ENOSPC:
    case EDQUOT:
        return "make room there (in Docker, with --shm-size), or set " RUNTIME_VARIABLE
               " to a folder that has some.";
    case EPERM:
    case EACCES:
    case ELOOP:
    case ENOTDIR:
        return "the runtime folder must be a real folder that the program's user owns, and that no "
               "one else can write to.";
    case EFBIG:
        return "raise the limit on file sizes (ulimit -f) above the buffer's size and 4 MiB more.";
    default:
        return "set " RUNTIME_VARIABLE " to a folder on a memory file system.";
    }
}

static void remove_private(int parent, const char *name)
{
    DIR *listing = open_listing(parent, name);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (is_buffer_name(entry->d_name) || is_draft_name(entry->d_name) ||
            !strcmp(entry->d_name, NOTICE_NAME) || !strcmp(entry->d_name, NOTICE_DRAFT))
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
    unlinkat(parent, name, AT_REMOVEDIR);
}

/* Returns whether the ledger stays. */
static bool remove_if_expired(int folder, const char *name)
{
    struct stat status;
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno != ENOENT;
    bool has_expired = fstat(fd, &status) == 0 && time(NULL) - status.st_mtime > KEEP_SECONDS &&
                       !collector_lock_is_held(fd);
    close(fd);
    return !has_expired || unlinkat(folder, name, 0) < 0;
}

/* Whether its collector has died and left no ledger, and all its programs have ended. */
static bool is_forsaken(int parent, const char *name)
{
    DIR *listing = open_listing(parent, name);
    struct stat status;
    if (!listing)
        return false;
    bool has_notice = false, in_use = fstat(dirfd(listing), &status) < 0;
    for (const struct dirent *entry; !in_use && (entry = readdir(listing));) {
        in_use = is_ledger_name(entry->d_name) && remove_if_expired(dirfd(listing), entry->d_name);
        bool is_notice = strcmp(entry->d_name, NOTICE_NAME) == 0;
        int fd = is_notice || is_buffer_name(entry->d_name)
                     ? openat(dirfd(listing), entry->d_name, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                     : -1;
        if (fd < 0)
            continue;
        has_notice |= is_notice;
        in_use = collector_lock_is_held(fd) || (!is_notice && !buffer_is_orphan(fd));
        close(fd);
    }
    closedir(listing);
    return !in_use && (has_notice || time(NULL) - status.st_mtime > SETUP_SECONDS);
}

void runtime_remove_if_forsaken(int parent, const char *name)
{
    if (is_forsaken(parent, name))
        remove_private(parent, name);
}

void runtime_sweep(int folder)
{
    DIR *listing = open_listing(folder, ".");
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (is_buffer_name(entry->d_name) || is_draft_name(entry->d_name))
            folder_remove_if_abandoned(folder, entry->d_name);
        else if (is_ledger_name(entry->d_name))
            (void)remove_if_expired(folder, entry->d_name);
        else if (strncmp(entry->d_name, PRIVATE_PREFIX, strlen(PRIVATE_PREFIX)) == 0)
            runtime_remove_if_forsaken(folder, entry->d_name);
    }
    closedir(listing);
}

/* Returns 0 or an errno value. */
static int create_within(struct runtime *runtime, const char *parent_path)
{
    int parent = folder_open(parent_path);
    if (parent < 0)
        return errno;
    runtime_sweep(parent);
    struct statvfs space;
    bool full = fstatvfs(parent, &space) == 0 && space.f_blocks &&
                (uint64_t)space.f_bavail * space.f_frsize < LEAST_FREE_SPACE;
    close(parent);
    if (full)
        return ENOSPC;

    if (snprintf(runtime->path, sizeof(runtime->path), "%s/" PRIVATE_PREFIX "XXXXXX",
                 parent_path) >= (int)sizeof(runtime->path))
        return ENAMETOOLONG;
    if (!mkdtemp(runtime->path) || (runtime->folder = folder_open(runtime->path)) < 0)
        return errno;
    runtime->is_private = true;
    return 0;
}

void runtime_spare_path(char path[FOLDER_PATH_MAX])
{
    const char *temporary = secure_getenv("TMPDIR");
    snprintf(path, FOLDER_PATH_MAX, "%s/eosin-%u",
             temporary && *temporary == '/' ? temporary : "/tmp", geteuid());
}

int runtime_create_private(struct runtime *runtime, const struct notes *notes, struct error *error)
{
    *runtime = (struct runtime){.folder = -1, .notice = -1};
    char usual[FOLDER_PATH_MAX] = "", spare[FOLDER_PATH_MAX];
    int code = folder_path(usual) ? create_within(runtime, usual) : errno;
    if (!code)
        return 0;
    error_fill(error, ERROR_FAILED, code, "cannot use the runtime folder %s", usual);
    error_add_after(error, "\n%s", runtime_remedy(code));

    runtime_spare_path(spare);
    if (create_within(runtime, spare) != 0)
        return -1;
    note(notes, "%s\nusing %s instead; if that is on a disk, some events will be slow.",
         error->message, spare);
    return 0;
}

int runtime_open_shared(struct runtime *runtime, struct error *error)
{
    *runtime = (struct runtime){.folder = -1, .notice = -1};
    if (!folder_path(runtime->path) || (runtime->folder = folder_open(runtime->path)) < 0) {
        (void)error_from_errno(error, "cannot use the runtime folder %s", runtime->path);
        return error_append(error, "\n%s", runtime_remedy(error->system_code));
    }
    runtime->serves_all = geteuid() == 0 && strcmp(runtime->path, ROOTS_FOLDER) == 0;
    return 0;
}

/* Writes the folder of the first buffer that the process maps. Returns 1, or 0 if none, or -1. */
static int find_mapped_folder(pid_t pid, char *folder, uint32_t *own_pid)
{
    char path[40], *line = NULL;
    snprintf(path, sizeof(path), "/proc/%d/maps", pid);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return -1;

    int found = 0;
    for (size_t size = 0; !found && getline(&line, &size, maps) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        char *start = strchr(line, '/'), *slash = strrchr(line, '/');
        if (!start || !is_buffer_name(slash + 1) || slash - start >= FOLDER_PATH_MAX)
            continue;
        *own_pid = (uint32_t)strtoul(slash + 1, NULL, 10);
        snprintf(folder, FOLDER_PATH_MAX, "%.*s", (int)(slash - start), start);
        found = 1;
    }
    free(line);
    fclose(maps);
    return found;
}

static int explain_no_buffer(pid_t pid, struct error *error)
{
    error_fill(error, ERROR_FAILED, 0, "process %d has no Eosin buffer\n", pid);
    char usual[FOLDER_PATH_MAX] = "";
    struct runtime trial = {.folder = -1, .notice = -1};
    int code = folder_path(usual) ? create_within(&trial, usual) : errno;
    runtime_close(&trial);
    if (code)
        return error_append(error, "the runtime folder %s cannot be used: %s\n%s", usual,
                            strerror(code), runtime_remedy(code));
    return error_append(error,
                        "it is not built with libeosin, or its runtime folder was missing or "
                        "full when it started, or its file has been removed.");
}

int runtime_of_process(struct runtime *runtime, pid_t pid, struct error *error)
{
    *runtime = (struct runtime){.folder = -1, .notice = -1};

    /* It may have been started a moment ago. */
    int found = 0;
    for (int tries = 0; tries < 100; tries++) {
        if ((found = find_mapped_folder(pid, runtime->path, &runtime->only_pid)) != 0)
            break;
        nanosleep(&(struct timespec){.tv_nsec = 10 * NS_PER_MS}, NULL);
    }
    if (found < 0 && errno == ENOENT)
        return error_fail(error, "there is no process %d", pid);
    if (found < 0) {
        (void)error_from_errno(error, "cannot look into process %d", pid);
        return error_append(error, "\nrun eosin as its user, or as root.");
    }
    if (!found)
        return explain_no_buffer(pid, error);

    /* The process may see other files than we do. */
    char path[FOLDER_PATH_MAX + 40];
    struct stat status;
    snprintf(path, sizeof(path), "/proc/%d/ns/pid", pid);
    runtime->only_namespace = stat(path, &status) == 0 ? status.st_ino : 0;
    snprintf(path, sizeof(path), "/proc/%d/root%s", pid, runtime->path);
    int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    if ((runtime->folder = open(path, flags)) < 0 &&
        (runtime->folder = open(runtime->path, flags)) < 0)
        return error_from_errno(error, "cannot open %s, the runtime folder of process %d",
                                runtime->path, pid);
    return 0;
}

void runtime_close(struct runtime *runtime)
{
    runtime_withdraw_notice(runtime);
    if (runtime->is_private)
        remove_private(AT_FDCWD, runtime->path);
    if (runtime->folder >= 0)
        close(runtime->folder);
    runtime->folder = -1;
    runtime->is_private = false;
}

/* By a rename, so that a program reads the whole of one notice. */
int runtime_post_notice(struct runtime *runtime, const struct selection *selection,
                        uint32_t pool_size, struct error *error)
{
    struct runtime_notice notice = {BUFFER_MAGIC, BUFFER_VERSION, pool_size};
    selection_copy(&notice.selection, selection);

    unlinkat(runtime->folder, NOTICE_DRAFT, 0);
    int fd = openat(runtime->folder, NOTICE_DRAFT, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    errno = fd < 0 ? errno : ENOSPC; /* which is what a short write means */
    if (fd < 0 || !collector_lock_take(fd) || (runtime->serves_all && fchmod(fd, 0644) < 0) ||
        write(fd, &notice, sizeof(notice)) != sizeof(notice) ||
        renameat(runtime->folder, NOTICE_DRAFT, runtime->folder, NOTICE_NAME) < 0) {
        (void)error_from_errno(error, "cannot write in the runtime folder %s", runtime->path);
        if (fd >= 0)
            close(fd);
        unlinkat(runtime->folder, NOTICE_DRAFT, 0);
        return error_append(error, "\n%s", runtime_remedy(error->system_code));
    }
    if (runtime->notice >= 0)
        close(runtime->notice);
    runtime->notice = fd;
    return 0;
}

void runtime_withdraw_notice(struct runtime *runtime)
{
    if (runtime->notice < 0)
        return;
    unlinkat(runtime->folder, NOTICE_NAME, 0);
    close(runtime->notice);
    runtime->notice = -1;
}

bool runtime_take_failure(struct runtime *runtime, struct failure *failure)
{
    static const struct failure none;
    off_t offset = offsetof(struct runtime_notice, failure);
    return runtime->notice >= 0 &&
           pread(runtime->notice, failure, sizeof(*failure), offset) == sizeof(*failure) &&
           failure->code && pwrite(runtime->notice, &none, sizeof(none), offset) >= 0;
}
