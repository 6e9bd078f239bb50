/* Orders about processes, descriptors and loaded code. */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <eosin.h>

#include "puppet.h"

static void await(pid_t child)
{
    int status;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void say_who(const char *role)
{
    eosin_trace(test, who, role, (pid, getpid()));
}

ORDER(pid)
{
    printf("pid %d\n", getpid());
}

ORDER(who)
{
    say_who(first ? "execed" : "parent");
}

ORDER(nap)
{
    usleep((useconds_t)first * 1000);
}

ORDER(leave)
{
    exit((int)first);
}

/* Goes on as a child, which the parent waits for. */
ORDER(become_child)
{
    pid_t child = fork();
    if (child) {
        await(child);
        _exit(0);
    }
}

ORDER(family)
{
    say_who("parent");
    pid_t child = fork();
    if (child == 0) {
        say_who("forked");
        execl("/proc/self/exe", "puppet", "who 1", NULL);
        _exit(1);
    }
    await(child);

    /* No fork handler runs for this one. */
    if ((child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) == 0) {
        say_who("cloned");
        _exit(0);
    }
    await(child);

    if ((child = fork()) == 0) {
        if (setsid() > 0 && fork() == 0) {
            usleep(500000); /* until the command is over */
            say_who("daemon");
        }
        _exit(0);
    }
    await(child);
    say_who("parent");
}

/* So many children, all alive at once, emit so many events each. */
ORDER(brood)
{
    int hold[2];
    REQUIRE(pipe(hold) == 0);
    for (long i = 0; i < first; i++) {
        pid_t child = fork();
        REQUIRE(child >= 0);
        if (child == 0) {
            char byte;
            close(hold[1]);
            emit((uint32_t)i + 1, 0, (uint64_t)second);
            _exit((int)read(hold[0], &byte, 1));
        }
    }
    close(hold[1]);
    for (int status; wait(&status) > 0;)
        REQUIRE(status == 0);
}

/* Starts a child that emits for ever, and hits it in mid-stride. Says how many calls had returned.
 */
static pid_t strike(uint32_t victim, int signal_number)
{
    volatile uint64_t *returned =
        mmap(NULL, sizeof(*returned), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    REQUIRE(returned != MAP_FAILED && child >= 0);
    if (child == 0)
        for (uint64_t seq = 0;; *returned = ++seq)
            eosin_trace(test, victim, seq, victim);
    while (*returned < 2000)
        usleep(20);
    kill(child, signal_number);
    REQUIRE(waitpid(child, NULL, WUNTRACED) == child);
    printf("victim %d returned %llu\n", child, (unsigned long long)*returned);
    return child;
}

/* Meanwhile the parent emits so many events after each. */
ORDER(kill_writers)
{
    for (long i = 0; i < first; i++) {
        strike((uint32_t)i, SIGKILL);
        emit(0, (uint64_t)(i * second), (uint64_t)second);
    }
}

static pid_t stopped;

ORDER(stop_writer)
{
    stopped = strike(0, SIGSTOP);
}

ORDER(end_stopped)
{
    REQUIRE(stopped > 0 && kill(stopped, SIGKILL) == 0 && waitpid(stopped, NULL, 0) == stopped);
}

/* Closes every descriptor, and opens files under the same numbers, in which nothing may appear. */
ORDER(close_all)
{
    enum {
        FILES = 16
    };
    emit(1, 0, 1000);
    for (int fd = 0; fd < 1024; fd++)
        close(fd);
    for (int fd = 0; fd < FILES; fd++)
        REQUIRE(memfd_create("empty", 0) == fd);
    usleep(300000); /* long enough for a collector to think us dead */
    emit(1, 1000, (uint64_t)first);
    for (int fd = 0; fd < FILES; fd++) {
        struct stat status;
        REQUIRE(fstat(fd, &status) == 0 && status.st_size == 0);
    }
    _exit(0);
}

static void *load(const char *name)
{
    char path[4096];
    snprintf(path, sizeof(path), "%s/%s.so", PLUGIN_FOLDER, name);
    void *plugin = dlopen(path, RTLD_NOW), (*run)(void);
    REQUIRE(plugin);
    *(void **)&run = dlsym(plugin, "plugin_run");
    run();
    return plugin;
}

/* Two of the plugins use the shared library, and the other has a copy of its own. */
ORDER(plugins)
{
    for (long i = 0; i < first; i++) {
        void *loaded[] = {load("plugin_one"), load("plugin_two"), load("plugin_static")};
        for (size_t n = 0; n < 3; n++)
            REQUIRE(dlclose(loaded[n]) == 0);
        emit(0, (uint64_t)i, 1);
    }
}

const struct order process_orders[] = {
    {"pid", pid},
    {"who", who},
    {"nap", nap},
    {"exit", leave},
    {"child", become_child},
    {"family", family},
    {"brood", brood},
    {"kill", kill_writers},
    {"stop", stop_writer},
    {"end-stopped", end_stopped},
    {"close-all", close_all},
    {"plugins", plugins},
    {0},
};
