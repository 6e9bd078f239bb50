#include "daemon/daemon.h"

#include <dirent.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"
#include "cli/client.h"
#include "cli/general_options.h"
#include "cli/output.h"
#include "session/chunks.h"

#define LOG_NAME "daemon.log"

enum {
    LOG_SIZE_MAX = 1 << 20
};

static const struct option_spec options[] = {
    {"stop", 0, NULL, "end the daemon that is running, once it has written every trace"},
    {"background", 'b', NULL,
     "return once it is ready; it then writes to daemon.log in its folder"},
    {"group", 'g', "GROUP", "the group that root's daemon serves (default: tracing)"},
    {0},
};

static bool has_own_log;

/* The log is in memory, so it starts again rather than grows. */
static bool trim_log(void)
{
    return lseek(STDERR_FILENO, 0, SEEK_END) <= LOG_SIZE_MAX || ftruncate(STDERR_FILENO, 0) == 0;
}

static void say_note(__attribute__((unused)) void *context, const char *message)
{
    if (has_own_log && !trim_log())
        return;
    say("%s %s", format_stamp(time(NULL)).string, message);
}

static int open_signals(struct error *error)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGHUP);
    sigprocmask(SIG_BLOCK, &set, NULL);
    /* These become errors of the call that caused them. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    int fd = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    return fd < 0 ? error_from_errno(error, "cannot wait for signals") : fd;
}

/* Keeps nothing of the caller's: a pipe would keep its reader waiting, and a folder mounted. */
static void detach(struct daemon *daemon, int ready)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    int log = openat(daemon->runtime.folder, LOG_NAME,
                     O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
    has_own_log = log >= 0;
    daemon->trim_log = has_own_log ? trim_log : NULL;
    dup2(null, STDIN_FILENO);
    dup2(has_own_log ? log : null, STDOUT_FILENO);
    dup2(STDOUT_FILENO, STDERR_FILENO);
    close(null);
    if (has_own_log)
        close(log);
    if (chdir("/") < 0 || write(ready, "", 1) < 0)
        say("cannot detach: %s", strerror(errno));
    close(ready);
}

/* `ready` is -1 in the foreground, and else gets the exit status for the parent. */
static int serve(const char *group, int ready)
{
    static const struct notes notes = {say_note};
    struct daemon *daemon;
    struct error error;
#ifdef M_MMAP_THRESHOLD
    /* Else each packet on its way to a worker would be fresh pages, at twice the cost. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
    /* A trace may hold anyone's events, and is for its owner and their group, as in LTTng. */
    umask(umask(0) | S_IRWXO);
    int signals = open_signals(&error);
    int opened = signals < 0 ? -1 : daemon_open(&daemon, group, &notes, &error);
    if (opened == 1 && ready < 0)
        opened =
            error_fail(&error, "a daemon is running already\n\"eosin daemon --stop\" ends it.");
    if (opened != 0) {
        char status = (char)(opened < 0 ? say_error(&error) : 0);
        return ready >= 0 && write(ready, &status, 1) < 0 ? ERROR_FAILED : status;
    }

    if (ready >= 0)
        detach(daemon, ready);
    else
        say("the daemon is serving %s; Ctrl-C ends it", daemon->runtime.path);
    if (daemon_run(daemon, signals, &error) < 0)
        _exit(say_error(&error)); /* its workers are still at it */
    int status = daemon->has_failed ? ERROR_FAILED : 0;
    daemon_close(daemon);
    close(signals);
    return status;
}

static void close_inherited(int but)
{
    DIR *listing = opendir("/proc/self/fd");
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != but && fd != dirfd(listing))
            close(fd);
    }
    closedir(listing);
}

static int serve_in_background(const char *group)
{
    struct error error;
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (child < 0) {
        (void)error_from_errno(&error, "cannot start the daemon");
        return say_error(&error);
    }
    if (child == 0) {
        setsid();
        close_inherited(ends[1]);
        return serve(group, ends[1]);
    }
    char status = ERROR_FAILED;
    close(ends[1]);
    if (read(ends[0], &status, 1) != 1)
        say("the daemon died as it started");
    close(ends[0]);
    return status;
}

static int stop(struct client *client)
{
    client->ctl->options.never_start = true;
    int result =
        client_report(client, ctl_send(client->ctl, ctl_begin(client->ctl, "shutdown", NULL)));
    if (result == 0 || !client->ctl->found_no_daemon)
        return result;
    say("no daemon is running");
    if (client->json)
        puts("{\"pid\": null}");
    return 0;
}

static int run(const struct arguments *arguments)
{
    const char *group = option_value(arguments, "group");
    if (arguments->operand_count) {
        say("daemon takes no operand, and was given \"%s\"", arguments->operands[0]);
        return ERROR_USAGE;
    }
    if (option_given(arguments, "stop"))
        return client_run(arguments, stop);
    if (!group)
        group = general_options.group;
    return option_given(arguments, "background") ? serve_in_background(group) : serve(group, -1);
}

const struct command daemon_command = {
    .name = "daemon",
    .summary = "run or stop the daemon that holds the sessions",
    .usage = "daemon [--background] [--group GROUP]\n"
             "daemon --stop",
    .about =
        "Runs your daemon in the foreground. The first session command starts it by itself, so\n"
        "this is for a service manager. Sessions and triggers outlast it: the next daemon\n"
        "resumes them, in a new chunk. Root's daemon traces every user's programs, and serves\n"
        "the members of the tracing group.",
    .examples = "eosin daemon\n"
                "eosin daemon --stop",
    .options = {options, client_options},
    .run = run,
};
