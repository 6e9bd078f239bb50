/* Checks of the runtime folder, of what is left in it, and of where traces go. */
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "collector/runtime.h"
#include "doctor/doctor.h"
#include "recover/upkeep.h"

enum {
    LITTLE_ROOM_FOR_TRACES = 256 << 20
};

static uint64_t room_of(const struct statfs *space)
{
    return (uint64_t)space->f_bavail * (uint64_t)space->f_bsize;
}

static void explain_unusable(struct examination *examination, const char *path, int code)
{
    struct stat status;
    char cause[80];
    bool exists = lstat(path, &status) == 0;
    if (exists && !S_ISDIR(status.st_mode))
        snprintf(cause, sizeof(cause), "it is a %s", S_ISLNK(status.st_mode) ? "link" : "file");
    else if (exists && status.st_uid != geteuid())
        snprintf(cause, sizeof(cause), "it belongs to user %u", status.st_uid);
    else if (exists && status.st_mode & 022)
        snprintf(cause, sizeof(cause), "others can write to it (mode %04o)",
                 status.st_mode & 07777);
    else
        snprintf(cause, sizeof(cause), "%s", strerror(code));
    finding_add(examination, VERDICT_WARNING,
                "%s cannot be used: %s; sessions and record -p will find no program\n%s", path,
                cause, runtime_remedy(code));
}

void examine_runtime(struct examination *examination)
{
    char path[FOLDER_PATH_MAX] = "";
    struct statfs space;
    int folder = folder_path(path) ? folder_open(path) : -1;
    int code = folder < 0 || fstatfs(folder, &space) < 0 || faccessat(folder, ".", W_OK, 0) < 0
                   ? errno
                   : 0;
    if (folder >= 0)
        close(folder);
    if (folder < 0 || code) {
        explain_unusable(examination, path, code);
        return;
    }

    uint64_t room = room_of(&space);
    bool is_memory = space.f_type == TMPFS_MAGIC || (uint32_t)space.f_type == RAMFS_MAGIC;
    if (space.f_blocks && room < POOL_SIZE_DEFAULT)
        finding_add(examination, VERDICT_WARNING,
                    "%s has %s free, and one program's buffer may take %s\n%s", path,
                    format_size(room).string, format_size(POOL_SIZE_DEFAULT).string,
                    runtime_remedy(ENOSPC));
    else if (!is_memory)
        finding_add(examination, VERDICT_WARNING,
                    "%s is not in memory, so an event may wait for a disk\n%s", path,
                    runtime_remedy(0));
    else if (space.f_blocks)
        finding_add(examination, VERDICT_OK,
                    "%s is yours, is in memory, and has %s free: enough for %s full buffers", path,
                    format_size(room).string, format_count(room / POOL_SIZE_DEFAULT).string);
    else
        finding_add(examination, VERDICT_OK, "%s is yours, and is in memory", path);
}

void examine_output_folder(struct examination *examination, const char *path, const char *whose)
{
    char nearest[PATH_MAX], trial[PATH_MAX + 32];
    snprintf(nearest, sizeof(nearest), "%s", path);
    for (char *slash; access(nearest, F_OK) < 0 && errno == ENOENT &&
                      (slash = strrchr(nearest, '/')) && slash[1];)
        slash[slash == nearest] = '\0';

    snprintf(trial, sizeof(trial), "%s/.eosin-doctor-XXXXXX", nearest);
    struct statfs space;
    int fd = mkostemp(trial, O_CLOEXEC);
    if (fd < 0 || unlink(trial) < 0 || write(fd, "", 1) < 0 || fstatfs(fd, &space) < 0) {
        finding_add(examination, VERDICT_WARNING,
                    "%s traces go to %s, where nothing can be written: %s\n"
                    "name another folder with -o.",
                    whose, path, strerror(errno));
    } else {
        bool is_low = space.f_blocks && room_of(&space) < LITTLE_ROOM_FOR_TRACES;
        finding_add(examination, is_low ? VERDICT_WARNING : VERDICT_OK,
                    "%s traces go to %s, which has %s free%s", whose, path,
                    format_size(room_of(&space)).string,
                    is_low ? "\nmake room there, or name another folder with -o." : "");
    }
    if (fd >= 0)
        close(fd);
}

void examine_output(struct examination *examination)
{
    char path[PATH_MAX];
    examine_output_folder(examination, getcwd(path, sizeof(path)) ? path : ".", "record's");
}

/* Returns whether it is worth a word. */
static bool describe_leftover(struct examination *examination, const struct leftover *leftover)
{
    struct worth worth;
    struct error error;
    if (leftover->is_live || leftover_weigh(leftover, &worth, &error) < 0 || !worth.has_news)
        return false;
    struct text word = {0}, text = {0};
    leftover_add_word(leftover, &word);
    if (leftover->damage) {
        text_format(&text, "the ledger of a killed recording in %s cannot be used: %s\n",
                    leftover->folder, leftover->damage);
    } else {
        text_format(&text, "a recording%s%s was killed, and left %s of events in buffers",
                    leftover->plans.count ? " into " : "",
                    leftover->plans.count ? leftover->plans.items[0].stored_in : "",
                    format_size(worth.unstored).string);
        if (worth.running)
            text_format(&text, "; %zu of its programs still run%s", worth.running,
                        worth.running == 1 ? "s" : "");
        text_format(&text, "\n\"eosin recover %s -o OUT --remove\" saves them;\n",
                    text_string(&word));
    }
    finding_add(examination, VERDICT_WARNING, "%s\"eosin recover %s --discard\" removes them.",
                text_string(&text), text_string(&word));
    text_free(&word);
    text_free(&text);
    return true;
}

void examine_leftovers(struct examination *examination)
{
    leftover_list list = {0};
    struct error error;
    bool any = leftovers_find_usual(&list, &error) < 0;
    if (any)
        finding_add(examination, VERDICT_WARNING, "%s", error.message);
    for (size_t i = 0; i < list.count; i++)
        any |= describe_leftover(examination, list.items[i]);
    if (!any)
        finding_add(examination, VERDICT_OK, "no killed recording has left events to recover");
    leftovers_free(&list);
}
