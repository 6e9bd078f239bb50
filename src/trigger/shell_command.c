#include "trigger/shell_command.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/array.h"
#include "output/worker.h"

enum {
    STATUS_FD = 3
};

/* The user's line is an argument, never a part of this. */
static const char reporter[] = "trap : HUP INT TERM; /bin/sh -c \"$1\" 3>&-; echo $? >&3";

struct shell_command {
    struct job job;
    struct shell_request request;
    struct arena arena;
    struct owner owner;
    bool is_for_other;
    bool is_abandoned;
    ARRAY(char *) environment;
    struct error error; /* of kind 0 after a success */
};

/* Held to set `is_abandoned`, and to post to a mailbox that may close once that is set. */
static pthread_mutex_t abandoning = PTHREAD_MUTEX_INITIALIZER;

static void free_command(struct shell_command *command)
{
    arena_free(&command->arena);
    free(command);
}

/* The first of each name stays. */
static void add_variable(struct shell_command *command, const char *variable)
{
    size_t length = strcspn(variable, "=") + 1;
    for (size_t i = 0; !command->arena.failed && i < command->environment.count; i++)
        if (strncmp(command->environment.items[i], variable, length) == 0)
            return;
    (void)arena_push(&command->arena, &command->environment,
                     arena_string(&command->arena, variable));
}

static void add_login_variables(struct shell_command *command)
{
    struct passwd entry, *found = NULL;
    char strings[4096];
    add_variable(command, "PATH=/usr/local/bin:/usr/bin:/bin");
    getpwuid_r(command->owner.uid, &entry, strings, sizeof(strings), &found);
    const char *const values[][2] = {
        {"HOME", found ? entry.pw_dir : "/"},
        {"USER", found ? entry.pw_name : ""},
        {"LOGNAME", found ? entry.pw_name : ""},
    };
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        struct text variable = {0};
        text_format(&variable, "%s=%s", values[i][0], values[i][1]);
        add_variable(command, text_string(&variable));
        text_free(&variable);
    }
}

static void close_from(int first)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    for (long fd = first, limit = sysconf(_SC_OPEN_MAX); fd < limit; fd++)
        close((int)fd);
}

static bool take_descriptors(const struct shell_command *command, int report)
{
    if (dup2(report, STATUS_FD) < 0 || fcntl(STATUS_FD, F_SETFD, 0) < 0)
        return false;
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = 0; fd <= (command->is_for_other ? STDERR_FILENO : STDIN_FILENO); fd++)
        if (dup2(nothing, fd) < 0)
            return false;
    close_from(STATUS_FD + 1);
    return true;
}

static bool take_identity(const struct owner *owner)
{
    return setgroups(owner->group_count, owner->groups) == 0 &&
           setresgid(owner->gid, owner->gid, owner->gid) == 0 &&
           setresuid(owner->uid, owner->uid, owner->uid) == 0;
}

/* In the child. If it cannot go on, it reports a NUL and the errno. */
static _Noreturn void become_shell(const struct shell_command *command, int report)
{
    const char *directory = command->request.directory;
    setsid();
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (take_descriptors(command, report)) {
        report = STATUS_FD;
        if ((!command->is_for_other || take_identity(&command->owner)) &&
            (!directory || chdir(directory) == 0 || chdir("/") == 0)) {
            sigset_t none;
            sigemptyset(&none);
            sigprocmask(SIG_SETMASK, &none, NULL);
            execle("/bin/sh", "sh", "-c", reporter, "sh", command->request.line, (char *)NULL,
                   command->environment.items);
        }
    }
    _exit(write(report, (char[]){0, (char)errno}, 2) < 0 ? 127 : 126);
}

static int read_status(int fd, const char *line, struct error *error)
{
    char answer[16] = "";
    ssize_t size = read(fd, answer, sizeof(answer) - 1);
    if (size <= 0)
        return error_fail(error, "this command was killed: %s", line);
    if (!answer[0]) {
        errno = (unsigned char)answer[1];
        return error_from_errno(error, "cannot start a shell for a command");
    }
    long status = strtol(answer, NULL, 10);
    if (!status)
        return 0;
    return error_fail(error, "this command exited with %ld%s: %s", status,
                      status == 127   ? " (not found)"
                      : status == 126 ? " (not executable)"
                                      : "",
                      line);
}

static int run(struct shell_command *command, struct error *error)
{
    if (command->is_for_other)
        add_login_variables(command);
    if (!arena_push(&command->arena, &command->environment, NULL) || command->arena.failed)
        return error_no_memory(error);
    int report[2];
    if (pipe2(report, O_CLOEXEC) < 0)
        return error_from_errno(error, "cannot run a command");
    /*
     * After fork() the collector would take a fault on each page of its memory. But a process of
     * another user's must not share that memory.
     */
    /* NOLINTBEGIN(clang-analyzer-*fork,*unsafe-functions): the child only makes system calls */
    pid_t pid = command->is_for_other ? fork() : vfork();
    if (pid == 0)
        become_shell(command, report[1]);
    /* NOLINTEND(clang-analyzer-*fork,*unsafe-functions) */
    int result = pid < 0 ? error_from_errno(error, "cannot run a command") : 0;
    close(report[1]);
    if (pid > 0) {
        result = read_status(report[0], command->request.line, error);
        waitpid(pid, NULL, 0);
    }
    close(report[0]);
    return result;
}

static void *attend(void *context)
{
    struct shell_command *command = context;
    (void)run(command, &command->error);
    pthread_mutex_lock(&abandoning);
    if (command->is_abandoned)
        free_command(command);
    else
        mailbox_post(command->request.mailbox, &command->job);
    pthread_mutex_unlock(&abandoning);
    return NULL;
}

static void on_ended(struct job *job)
{
    struct shell_command *command = (struct shell_command *)job;
    if (!command->is_abandoned)
        command->request.ended(command->request.context,
                               command->error.kind ? &command->error : NULL);
    free_command(command);
}

static void copy_request(struct shell_command *command, const struct shell_request *request)
{
    command->job.finish = on_ended;
    command->request = *request;
    command->request.line = arena_string(&command->arena, request->line);
    command->is_for_other = request->owner && request->owner->uid != geteuid();
    if (command->is_for_other) {
        command->owner = *request->owner;
        command->request.directory = "/";
    }
    if (request->directory)
        command->request.directory = arena_string(&command->arena, request->directory);

    const struct text *variables = request->variables;
    for (size_t at = 0; at < variables->length; at += strlen(variables->data + at) + 1)
        add_variable(command, variables->data + at);
    for (char **variable = environ; !command->is_for_other && variable && *variable; variable++)
        add_variable(command, *variable);
}

int shell_command_start(struct shell_command **out, const struct shell_request *request,
                        struct error *error)
{
    struct shell_command *command = calloc(1, sizeof(*command));
    if (!command)
        return error_no_memory(error);
    copy_request(command, request);

    pthread_t thread;
    int code = thread_start(&thread, attend, command);
    if (code) {
        free_command(command);
        error_fill(error, ERROR_FAILED, code, "cannot start a thread for a command");
        return -1;
    }
    pthread_detach(thread);
    *out = command;
    return 0;
}

void shell_command_abandon(struct shell_command *command)
{
    pthread_mutex_lock(&abandoning);
    command->is_abandoned = true;
    pthread_mutex_unlock(&abandoning);
}
