/* Checks of the kernel, the limits and other tools. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "buffer/stamps.h"
#include "collector/perf_counter.h"
#include "doctor/doctor.h"

enum {
    FEW_DESCRIPTORS = 1024
};

/* Reads a file's first line, or "", and closes it. */
static void take_line(int fd, char *line, size_t size)
{
    ssize_t length = fd < 0 ? 0 : pread(fd, line, size - 1, 0);
    line[length > 0 ? length : 0] = '\0';
    line[strcspn(line, "\n")] = '\0';
    if (fd >= 0)
        close(fd);
}

static bool is_monotonic_chosen(void)
{
    const char *chosen = secure_getenv("EOSIN_CLOCK");
    return chosen && strcmp(chosen, "monotonic") == 0;
}

bool programs_count_cycles(char source[32])
{
    take_line(open(CLOCK_SOURCE_PATH, O_RDONLY | O_CLOEXEC), source, 32);
    return EOSIN_HAS_CYCLES_ && !is_monotonic_chosen() && strcmp(source, CYCLES_SOURCE) == 0;
}

void examine_clock(struct examination *examination)
{
    char source[32];
    if (programs_count_cycles(source))
        finding_add(examination, VERDICT_OK,
                    "the clock source is %s, so programs read the cycle counter", source);
    else if (!EOSIN_HAS_CYCLES_)
        finding_add(examination, VERDICT_NOTE,
                    "programs call clock_gettime(), since Eosin reads no cycle counter on this "
                    "kind of processor");
    else if (is_monotonic_chosen())
        finding_add(examination, VERDICT_NOTE,
                    "programs call clock_gettime(), as EOSIN_CLOCK asks, and events cost more\n"
                    "unset EOSIN_CLOCK.");
    else
        finding_add(examination, VERDICT_NOTE,
                    "the clock source is %s, so programs call clock_gettime(), and events cost "
                    "more\nif the kernel offers " CYCLES_SOURCE ", write that to " CLOCK_SOURCE_PATH
                    ".",
                    *source ? source : "unknown");
}

void examine_inotify(struct examination *examination)
{
    int notifier = inotify_init1(IN_CLOEXEC);
    if (notifier >= 0 && inotify_add_watch(notifier, "/proc/self/fd", IN_MOVED_TO) >= 0)
        finding_add(examination, VERDICT_OK, "a program whose buffer fills can wake the collector");
    else
        finding_add(examination, VERDICT_WARNING,
                    "a folder cannot be watched (%s), so the collector polls, and takes more CPU "
                    "time\nraise fs.inotify.%s with sysctl, and have /proc mounted.",
                    strerror(errno), notifier < 0 ? "max_user_instances" : "max_user_watches");
    if (notifier >= 0)
        close(notifier);
}

void examine_descriptors(struct examination *examination)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    bool is_low = limit.rlim_max < FEW_DESCRIPTORS;
    finding_add(examination, is_low ? VERDICT_WARNING : VERDICT_OK,
                "a collector may open %s files, and needs one for each traced process%s",
                format_count(limit.rlim_max).string,
                is_low ? "\nraise the hard limit (ulimit -Hn)." : "");
}

void examine_file_size(struct examination *examination)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_FSIZE, &limit);
    if (limit.rlim_cur == RLIM_INFINITY)
        finding_add(examination, VERDICT_OK, "files may have any size");
    else
        finding_add(examination, VERDICT_WARNING,
                    "a file may have %s, which %s\nraise the limit (ulimit -f).",
                    format_size(limit.rlim_cur).string,
                    limit.rlim_cur < POOL_OFFSET + POOL_SIZE_DEFAULT
                        ? "is too little for a buffer of the usual size"
                        : "limits each stream of a trace");
}

void examine_counters(struct examination *examination)
{
    static const char *const names[] = {"perf:thread:task-clock", "perf:thread:context-switches",
                                        "perf:thread:cpu-cycles"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct counter counter;
        struct error error;
        if (perf_counter_find(&counter, names[i], &error) == 0)
            finding_add(examination, VERDICT_OK, "%s can be a context", names[i]);
        else
            finding_add(examination, VERDICT_NOTE, "%s", error.message);
    }
}

void examine_babeltrace(struct examination *examination)
{
    char *words[] = {"babeltrace2", "--version", NULL}, version[80];
    int output = memfd_create("version", MFD_CLOEXEC), status = -1;
    pid_t child;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (!posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) &&
        !posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO) &&
        !posix_spawnp(&child, words[0], &actions, NULL, words, environ))
        waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    take_line(output, version, sizeof(version));
    if (status == 0)
        finding_add(examination, VERDICT_OK, "%s", version);
    else
        finding_add(examination, VERDICT_NOTE,
                    "it is not installed, or does not run; Eosin does not need it\n"
                    "install babeltrace2 to read traces with it too.");
}
