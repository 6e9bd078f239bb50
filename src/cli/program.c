#include "cli/program.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "buffer/folder.h"

/* A closed pipe or a limit on file sizes must not cut a recording short, nor a child go unseen. */
static const int altered[ALTERED_SIGNALS] = {SIGPIPE, SIGXFSZ, SIGCHLD};

int program_prepare(struct program *program, struct error *error)
{
    sigset_t handled;
    sigemptyset(&handled);
    static const int numbers[] = {SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&handled, numbers[i]);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* not nohup */
        sigaddset(&handled, SIGHUP);

    for (size_t i = 0; i < ALTERED_SIGNALS; i++)
        sigaction(altered[i],
                  &(struct sigaction){.sa_handler = altered[i] == SIGCHLD ? SIG_DFL : SIG_IGN},
                  &program->actions[i]);
    sigprocmask(SIG_BLOCK, &handled, &program->mask);
    program->signals = signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC);
    return program->signals < 0 ? error_from_errno(error, "cannot watch for signals") : 0;
}

static _Noreturn void become(const struct program *program, char **command,
                             const char *runtime_folder, int report)
{
    for (size_t i = 0; i < ALTERED_SIGNALS; i++)
        sigaction(altered[i], &program->actions[i], NULL);
    sigprocmask(SIG_SETMASK, &program->mask, NULL);
    if (setenv(RUNTIME_VARIABLE, runtime_folder, 1) == 0)
        execvp(command[0], command);
    int code = errno;
    _exit(write(report, &code, sizeof(code)) < 0 ? 127 : 126);
}

int program_start(struct program *program, char **command, const char *runtime_folder,
                  struct error *error)
{
    /* Orphans, such as a daemon after its double fork, become our children. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    int report[2], code = 0;
    program->status = 126;
    if (pipe2(report, O_CLOEXEC) < 0)
        return error_from_errno(error, "cannot run %s", command[0]);
    program->pid = fork();
    if (program->pid == 0)
        become(program, command, runtime_folder, report[1]);
    if (program->pid < 0)
        code = errno;
    close(report[1]);
    if (read(report[0], &code, sizeof(code)) > 0)
        waitpid(program->pid, NULL, 0);
    close(report[0]);

    program->is_child = true;
    if (!code)
        return 0;
    program->status += code == ENOENT;
    error_fill(error, ERROR_FAILED, code, "cannot run %s", command[0]);
    if (code == ENOENT && !strchr(command[0], '/') && access(command[0], X_OK) == 0)
        error_add_after(error, "\ndid you mean ./%s?", command[0]);
    return -1;
}

/* The children of other threads are a trigger's commands. */
static void reap(struct program *program)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG | __WNOTHREAD)) > 0) {
        if (pid == program->pid && !program->ended) {
            program->ended = true;
            program->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        }
    }
    program->has_descendants = pid == 0;
}

static bool is_running(pid_t pid)
{
    char path[40], line[512] = "";
    snprintf(path, sizeof(path), "/proc/%d/stat", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return errno != ENOENT;
    const char *name_end = fgets(line, sizeof(line), file) ? strrchr(line, ')') : NULL;
    fclose(file);
    return name_end && name_end[2] != 'Z' && name_end[2] != 'X';
}

void program_update(struct program *program)
{
    struct signalfd_siginfo info;
    while (read(program->signals, &info, sizeof(info)) == sizeof(info)) {
        int number = (int)info.ssi_signo;
        if (number == SIGCHLD) {
            if (program->is_child)
                reap(program);
            continue;
        }
        if (number == SIGUSR1 && program->keeps_usr1) {
            program->has_usr1 = true;
            continue;
        }
        /* What a terminal sends, the child has had too; but a hang-up goes to the leader alone. */
        bool had = info.ssi_code == SI_KERNEL && !(number == SIGHUP && getsid(0) == getpid());
        if (program->is_child && !program->ended && !had)
            kill(program->pid, number);
        program->interrupted |= number != SIGUSR1 && number != SIGUSR2;
    }
}

bool program_has_gone(const struct program *program)
{
    return program->is_child ? program->ended : !is_running(program->pid);
}
