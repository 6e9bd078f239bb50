/* Follows descriptors through the system calls that make, use and close them. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/report/io_state.h"

/* The traced kernel's numbers, which need not be this machine's. */
enum {
    LINUX_CLOEXEC = 02000000,
    LINUX_DUPFD = 0,
    LINUX_DUPFD_CLOEXEC = 1030,
    LINUX_INET = 2,
    LINUX_INET6 = 10,
    LINUX_IN_PROGRESS = -115,
    PATH_SIZE = 4096,
};

enum io_effect {
    NO_EFFECT,
    USES_FILE,
    USES_SOCKET,
    OPENS_PATH,
    MAKES_SOCKET, /* these two may name it after its peer */
    CONNECTS,
    MAKES_OTHER,
    MAKES_PAIR,
    DUPLICATES,
    CONTROLS,
    CLOSES,
};

/* An SAMPLE_SYSCALL is not reported: the call only tells what descriptors are. */
static const struct io_call {
    const char *names;
    enum io_effect effect;
    enum sample_kind kind;
    bool counts_messages; /* and not bytes, in its result */
} io_calls[] = {
    {" read readv pread pread64 preadv preadv2 ", USES_FILE, SAMPLE_READ},
    {" write writev pwrite pwrite64 pwritev pwritev2 ", USES_FILE, SAMPLE_WRITE},
    {" recv recvfrom recvmsg ", USES_SOCKET, SAMPLE_READ},
    {" send sendto sendmsg ", USES_SOCKET, SAMPLE_WRITE},
    {" recvmmsg ", USES_SOCKET, SAMPLE_READ, true},
    {" sendmmsg ", USES_SOCKET, SAMPLE_WRITE, true},
    {" splice sendfile sendfile64 copy_file_range ", USES_FILE, SAMPLE_TRANSFER},
    {" sync syncfs fsync fdatasync sync_file_range sync_file_range2 ", USES_FILE, SAMPLE_SYNC},
    {" open openat openat2 creat ", OPENS_PATH, SAMPLE_OPEN},
    {" socket ", MAKES_SOCKET, SAMPLE_OPEN},
    {" dup dup2 dup3 ", DUPLICATES, SAMPLE_OPEN},
    {" fcntl fcntl64 ", CONTROLS, SAMPLE_OPEN},
    {" close ", CLOSES, SAMPLE_CLOSE},
    {" accept accept4 ", MAKES_SOCKET, SAMPLE_SYSCALL},
    {" connect ", CONNECTS, SAMPLE_SYSCALL},
    {" pipe pipe2 socketpair ", MAKES_PAIR, SAMPLE_SYSCALL},
    {" eventfd eventfd2 timerfd_create signalfd signalfd4 inotify_init inotify_init1 memfd_create "
     "epoll_create epoll_create1 perf_event_open ",
     MAKES_OTHER, SAMPLE_SYSCALL},
};

/* The fields of one class of entry or exit. */
struct io_class {
    const struct io_call *call; /* or NULL */
    struct field fd, target_fd, path, flags, command, pair[2], family, port, address[2][8];
};

static void find_any(struct field *field, const struct event_class *class, const char *const *names)
{
    while (*names && !field_find(field, class, *names, IN_PAYLOAD))
        names++;
}

#define FIND(field, ...) find_any(field, class, (const char *const[]){__VA_ARGS__, NULL})

static void describe(struct io_class *io, const struct event_class *class, const char *call)
{
    char word[64];
    snprintf(word, sizeof(word), " %.60s ", call ? call : "?");
    for (size_t i = 0; !io->call && i < COUNT_OF(io_calls); i++)
        if (strstr(io_calls[i].names, word))
            io->call = &io_calls[i];
    FIND(&io->fd, "fd", "fd_in", "in_fd", "oldfd", "fildes");
    FIND(&io->target_fd, "fd_out", "out_fd");
    FIND(&io->path, "filename", "pathname");
    FIND(&io->flags, "flags", "type");
    FIND(&io->command, "cmd");
    FIND(&io->pair[0], "fildes[0]", "socket[0]");
    FIND(&io->pair[1], "fildes[1]", "socket[1]");
    FIND(&io->family, "family");
    FIND(&io->port, "dport", "sport");
    for (size_t i = 0; io->port.type && i < 16; i++) {
        snprintf(word, sizeof(word), "v%daddr[%zu]", i < 8 ? 4 : 6, i % 8);
        FIND(&io->address[i / 8][i % 8], word);
    }
}

static const struct io_class *class_of(struct report *report, const struct kernel_moment *moment)
{
    const struct event_class *class = moment->event->class;
    if (!array_reserve(&report->io->classes, class->index + 1))
        return NULL;
    struct io_class **io = &report->io->classes.items[class->index];
    if (!*io && (*io = calloc(1, sizeof(**io))))
        describe(*io, class, moment->class->call);
    return *io;
}

static int64_t number_in(const struct field *field, const struct kernel_moment *moment)
{
    struct value value;
    field_read(field, moment->event, &value);
    return value_integer_or(&value, REPORT_UNKNOWN);
}

static void name_new_file(struct report *report, struct open_call *call, const char *string,
                          bool is_socket, bool is_anonymous)
{
    file_name_release(call->path);
    call->path = file_name_create(string, is_socket, is_anonymous);
    report->machine.failed |= !call->path;
}

/* If the event has an Internet address, the call's socket is named after it. */
static void take_peer(struct report *report, struct open_call *call, const struct io_class *io,
                      const struct kernel_moment *moment)
{
    int64_t family = number_in(&io->family, moment), port = number_in(&io->port, moment);
    bool is_six = family == LINUX_INET6;
    if ((family != LINUX_INET && !is_six) || port == REPORT_UNKNOWN)
        return;
    uint8_t bytes[16];
    for (size_t i = 0; i < (is_six ? 8U : 4U); i++) {
        int64_t part = number_in(&io->address[is_six][i], moment);
        if (part == REPORT_UNKNOWN)
            return;
        if (is_six)
            bytes[2 * i] = (uint8_t)(part >> 8);
        bytes[is_six ? 2 * i + 1 : i] = (uint8_t)part;
    }
    char address[INET6_ADDRSTRLEN], peer[INET6_ADDRSTRLEN + 16];
    inet_ntop(is_six ? AF_INET6 : AF_INET, bytes, address, sizeof(address));
    snprintf(peer, sizeof(peer), is_six ? "[%s]:%u" : "%s:%u", address, (unsigned)(uint16_t)port);
    name_new_file(report, call, peer, true, false);
}

static void take_path(struct report *report, struct open_call *call,
                      const struct kernel_moment *moment)
{
    struct value value;
    char path[PATH_SIZE];
    field_read(&call->io->path, moment->event, &value);
    if (value.kind != VALUE_STRING || !value.string.length)
        return;
    size_t length = value.string.length < PATH_SIZE ? value.string.length : PATH_SIZE - 1;
    memcpy(path, value.string.bytes, length);
    path[length] = '\0';
    name_new_file(report, call, path, false, false);
}

/* After a loss, a descriptor may have been closed and opened again unseen. */
static struct file_name *name_of(const struct report *report, const struct task *leader, int64_t fd)
{
    const struct descriptor *found = descriptors_find(&leader->descriptors, fd);
    return found && !machine_lost_since(&report->machine, found->since) ? found->name : NULL;
}

static void enter(struct report *report, struct task *task, const struct io_class *io,
                  const struct kernel_moment *moment)
{
    struct open_call *call = &task->call;
    int64_t flags = number_in(&io->flags, moment), command = number_in(&io->command, moment);
    enum io_effect effect = io->call->effect;
    if (effect == CONTROLS && command != LINUX_DUPFD && command != LINUX_DUPFD_CLOEXEC)
        return;
    call->io = io;
    call->fd = number_in(&io->fd, moment);
    call->target_fd = number_in(&io->target_fd, moment);
    call->closes_on_exec = (flags & LINUX_CLOEXEC) || command == LINUX_DUPFD_CLOEXEC;

    struct task *leader = machine_leader(&report->machine, task);
    if (effect == OPENS_PATH) {
        take_path(report, call, moment);
    } else if (effect == CONNECTS) {
        take_peer(report, call, io, moment);
    } else if (effect == MAKES_SOCKET || strcmp(call->name, "socketpair") == 0) {
        name_new_file(report, call, "socket", true, true);
    } else if (effect == MAKES_OTHER || effect == MAKES_PAIR) {
        name_new_file(report, call, effect == MAKES_PAIR ? "pipe" : call->name, false, true);
    } else {
        call->path = file_name_hold(name_of(report, leader, call->fd));
        /* Another thread may get the number before this one has returned. */
        if (effect == CLOSES)
            descriptors_close(&leader->descriptors, call->fd);
    }
}

static void set_descriptor(struct report *report, struct task *leader, const struct open_call *call,
                           int64_t fd)
{
    struct descriptor descriptor = {fd, call->begin, call->path, call->closes_on_exec};
    report->machine.failed |= !descriptors_set(&leader->descriptors, descriptor);
}

static void apply_effect(struct report *report, struct task *leader, struct open_call *call,
                         const struct io_class *exit, const struct kernel_moment *moment)
{
    int64_t result = moment_number(moment, KERNEL_RESULT);
    enum io_effect effect = call->io->call->effect;
    if (effect == CONNECTS) {
        if (call->path && (result == 0 || result == LINUX_IN_PROGRESS))
            set_descriptor(report, leader, call, call->fd);
    } else if (effect == MAKES_PAIR) {
        for (size_t i = 0; result == 0 && i < 2; i++)
            set_descriptor(report, leader, call, number_in(&exit->pair[i], moment));
    } else if (effect >= OPENS_PATH && effect != CLOSES) {
        take_peer(report, call, exit, moment);
        call->fd = result >= 0 ? result : REPORT_UNKNOWN;
        set_descriptor(report, leader, call, call->fd);
    }
}

static struct sample_file file_of(const struct file_name *name, int64_t fd, bool is_socket)
{
    if (name)
        return (struct sample_file){name->string, fd, name->is_socket || is_socket,
                                    name->is_anonymous};
    if (fd == REPORT_UNKNOWN)
        return (struct sample_file){NULL, fd};
    return (struct sample_file){is_socket ? "socket" : "(unknown)", fd, is_socket, true};
}

static void leave(struct report *report, struct task *task, const struct io_class *exit,
                  const struct kernel_moment *moment)
{
    struct open_call *call = &task->call;
    struct report_sample sample;
    if (!(call->io || (!call->name && exit->call)) || !call_end(report, task, moment, &sample) ||
        !call->io)
        return;
    const struct io_call *what = call->io->call;
    struct task *leader = machine_leader(&report->machine, task);
    apply_effect(report, leader, call, exit, moment);
    if (what->kind == SAMPLE_SYSCALL)
        return;

    sample.kind = what->kind;
    sample.process_name = leader->is.name;
    sample.file = file_of(call->path, call->fd, what->effect == USES_SOCKET);
    if (what->kind == SAMPLE_TRANSFER)
        sample.target = file_of(name_of(report, leader, call->target_fd), call->target_fd, false);
    if (what->kind >= SAMPLE_READ && what->kind <= SAMPLE_TRANSFER && sample.result >= 0 &&
        !what->counts_messages)
        sample.size = sample.result;
    report_emit(report, &sample);
}

void io_take_call(struct report *report, const struct kernel_moment *moment)
{
    const struct io_class *io = class_of(report, moment);
    struct task *task = machine_current(&report->machine, moment);
    if (!io) {
        report->machine.failed = true;
    } else if (moment->class->kind == KERNEL_SYSCALL_EXIT) {
        leave(report, task, io, moment);
        open_call_clear(&task->call);
    } else {
        if (!task->call.io)
            open_call_clear(&task->call);
        call_begin(report, task, moment);
        if (io->call)
            enter(report, task, io, moment);
    }
}

/* Since LTTng 2.12 a descriptor names a table, which the task dumped just before it has. */
static struct task *owner_of_dumped(struct machine *machine, const struct kernel_moment *moment)
{
    int64_t table = moment_number(moment, KERNEL_FILE_TABLE);
    if (table == REPORT_UNKNOWN)
        return machine_task(machine, moment_number(moment, KERNEL_PID));
    for (struct key_entry *at = machine->tasks.newest; at; at = at->older)
        if (OWNER_OF(at, struct task)->file_table == table)
            return machine_leader(machine, OWNER_OF(at, struct task));
    return NULL;
}

void io_take_dumped_file(struct report *report, const struct kernel_moment *moment)
{
    struct task *owner = owner_of_dumped(&report->machine, moment);
    char path[PATH_SIZE];
    kernel_string(moment->class, KERNEL_NAME, moment->event, path, sizeof(path));
    if (!owner || !*path)
        return;
    struct open_call opening = {
        .begin = moment->time,
        .closes_on_exec = moment_number(moment, KERNEL_FLAGS) & LINUX_CLOEXEC,
    };
    name_new_file(report, &opening, path, strncmp(path, "socket:", strlen("socket:")) == 0,
                  strncmp(path, "anon_inode:", strlen("anon_inode:")) == 0);
    set_descriptor(report, owner, &opening, moment_number(moment, KERNEL_FD));
    open_call_clear(&opening);
}
