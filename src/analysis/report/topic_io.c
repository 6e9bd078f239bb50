/* Bytes and latencies of I/O: by task, process, file, operation, block device and interface. */
#include <stdlib.h>

#include "analysis/report/io_state.h"

enum {
    TASKS,
    PROCESSES,
    FILES,
    OPERATIONS,
    DEVICES,
    INTERFACES
};

enum {
    READ = ROW_AFTER_IDS,
    WRITTEN,
    RECEIVED, /* the part of READ that came from sockets; of an interface, its packets */
    SENT,
    BLOCK_READ,
    BLOCK_WRITTEN,
    FAILED = RECEIVED, /* of an operation or a device */
    INTERFACE_NAME_SIZE = 32
};

static double weigh(const struct report_row *row)
{
    return (double)row->values[READ] + (double)row->values[WRITTEN] +
           (double)row->values[BLOCK_READ] + (double)row->values[BLOCK_WRITTEN];
}

static const struct table_layout tables[] = {
    [TASKS] = {"tasks", "Tasks", "their I/O calls", .weigh = weigh,
               .columns = {{"tid", COLUMN_ID, ROW_TID},
                           {"read", COLUMN_BYTES, READ},
                           {"written", COLUMN_BYTES, WRITTEN}}},
    [PROCESSES] = {"processes", "Processes", .weigh = weigh,
                   .columns = {{"pid", COLUMN_ID, ROW_PID},
                               {"read", COLUMN_BYTES, READ},
                               {"written", COLUMN_BYTES, WRITTEN},
                               {"received", COLUMN_BYTES, RECEIVED},
                               {"sent", COLUMN_BYTES, SENT},
                               {"block_read", COLUMN_BYTES, BLOCK_READ},
                               {"block_written", COLUMN_BYTES, BLOCK_WRITTEN}}},
    [FILES] = {"files", "Files", .weigh = weigh,
               .columns = {{"pid", COLUMN_ID, 0},
                           {"fd", COLUMN_ID, 1},
                           {"read", COLUMN_BYTES, READ},
                           {"written", COLUMN_BYTES, WRITTEN}}},
    [OPERATIONS] = {"operations",
                    "Operations",
                    "calls and block requests",
                    true,
                    true,
                    row_lowest_id,
                    {{"failed", COLUMN_COUNT, FAILED}}},
    [DEVICES] = {"devices", "Block devices", "from issue to completion", true, .weigh = weigh,
                 .columns = {{"read", COLUMN_BYTES, READ},
                             {"written", COLUMN_BYTES, WRITTEN},
                             {"failed", COLUMN_COUNT, FAILED}}},
    [INTERFACES] = {"interfaces", "Network interfaces", .weigh = weigh,
                    .columns = {{"received", COLUMN_BYTES, READ},
                                {"sent", COLUMN_BYTES, WRITTEN},
                                {"packets_received", COLUMN_COUNT, RECEIVED},
                                {"packets_sent", COLUMN_COUNT, SENT}}},
    {0},
};

static int start(struct report *report, struct error *error)
{
    const bool *declares = report->declares;
    bool has_calls = declares[KERNEL_SYSCALL_ENTRY] && declares[KERNEL_SYSCALL_EXIT];
    bool has_blocks = declares[KERNEL_BLOCK_ISSUE] && declares[KERNEL_BLOCK_COMPLETE];
    if (!has_calls && !has_blocks && !declares[KERNEL_PACKET_SEND] &&
        !declares[KERNEL_PACKET_RECEIVE])
        return report_lacks(report,
                            "syscall_entry_* and syscall_exit_* events, or block_rq_issue and "
                            "block_rq_complete",
                            "--syscall --all; lttng enable-event --kernel 'block_rq_*'", error);
    if (!has_calls)
        report->doubts.missing = "Calls and files need syscall_entry_* and syscall_exit_*.";
    else if (!has_blocks)
        report->doubts.missing = "Block devices need block_rq_issue and block_rq_complete.";
    if (!(report->io = calloc(1, sizeof(*report->io))) || !array_reserve(&report->io->key.words, 2))
        return error_no_memory(error);
    return has_calls ? report_needs_tasks(report, error) : 0;
}

static void stop(struct report *report)
{
    struct io_state *io = report->io;
    if (!io)
        return;
    for (size_t i = 0; i < io->classes.capacity; i++)
        free(io->classes.items[i]);
    free(io->classes.items);
    io_forget_blocks(io);
    key_free(&io->key);
    free(io);
}

static void take_packet(struct report *report, const struct kernel_moment *moment)
{
    char name[INTERFACE_NAME_SIZE];
    kernel_string(moment->class, KERNEL_NAME, moment->event, name, sizeof(name));
    bool sends = moment->class->kind == KERNEL_PACKET_SEND;
    struct report_sample sample = report_sample_of(sends ? SAMPLE_SEND : SAMPLE_RECEIVE,
                                                   moment->time, moment->time, moment->cpu->number);
    sample.name = name;
    sample.size = moment_number(moment, KERNEL_LENGTH);
    if (kernel_integer(moment->class, KERNEL_RESULT, moment->event, 0) == 0)
        report_emit(report, &sample);
}

static void take_event(struct report *report, const struct kernel_moment *moment)
{
    switch (moment->class->kind) {
    case KERNEL_SYSCALL_ENTRY:
    case KERNEL_SYSCALL_EXIT:
        io_take_call(report, moment);
        break;
    case KERNEL_DUMP_FILE:
        io_take_dumped_file(report, moment);
        break;
    case KERNEL_BLOCK_INSERT:
    case KERNEL_BLOCK_ISSUE:
    case KERNEL_BLOCK_COMPLETE:
    case KERNEL_DUMP_DEVICE:
        io_take_block(report, moment);
        break;
    case KERNEL_PACKET_SEND:
    case KERNEL_PACKET_RECEIVE:
        take_packet(report, moment);
        break;
    default:
        break;
    }
}

static bool is_block(const struct report_sample *sample)
{
    return sample->kind >= SAMPLE_BLOCK_READ && sample->kind <= SAMPLE_BLOCK_OTHER;
}

/* These return the file that the call read or wrote, or NULL. */
static const struct sample_file *source_of(const struct report_sample *sample)
{
    bool reads = sample->kind == SAMPLE_READ || sample->kind == SAMPLE_TRANSFER;
    return reads ? &sample->file : NULL;
}

static const struct sample_file *sink_of(const struct report_sample *sample)
{
    if (sample->kind == SAMPLE_TRANSFER)
        return &sample->target;
    return sample->kind == SAMPLE_WRITE ? &sample->file : NULL;
}

static bool add_bytes(struct report_row *row, const struct report_sample *sample)
{
    const struct sample_file *source = source_of(sample), *sink = sink_of(sample);
    if (!row)
        return false;
    row_add(row, READ, source ? sample->size : 0);
    row_add(row, RECEIVED, source && source->is_socket ? sample->size : 0);
    row_add(row, WRITTEN, sink ? sample->size : 0);
    row_add(row, SENT, sink && sink->is_socket ? sample->size : 0);
    row_add(row, BLOCK_READ, sample->kind == SAMPLE_BLOCK_READ ? sample->size : 0);
    row_add(row, BLOCK_WRITTEN, sample->kind == SAMPLE_BLOCK_WRITE ? sample->size : 0);
    return true;
}

/* A task whose process is not known stands for it. */
static int64_t process_of(const struct task_identity *task)
{
    return task->pid == REPORT_UNKNOWN ? task->tid : task->pid;
}

static bool count_for_task(struct report_table *table, const struct report_sample *sample)
{
    if (is_block(sample))
        return true;
    struct report_row *row = table_task_row(table, sample->task, NULL);
    return add_bytes(row, sample) && row_add_duration(row, sample);
}

static struct report_row *process_row(struct report_table *table, int64_t pid, const char *name)
{
    struct task_identity process = {pid, pid};
    memcpy(process.name, name, TASK_NAME_SIZE);
    return table_task_row(table, &process, NULL);
}

static bool count_for_process(struct report_table *table, const struct report_sample *sample)
{
    return add_bytes(process_row(table, process_of(sample->task), sample->process_name), sample);
}

static bool count_for_files(struct report_table *table, const struct report_sample *sample)
{
    const struct sample_file *files[] = {source_of(sample), sink_of(sample)};
    for (size_t i = 0; sample->size > 0 && i < COUNT_OF(files); i++) {
        const struct sample_file *file = files[i];
        if (!file || !file->name)
            continue;
        struct report_row *row =
            file->is_anonymous
                ? table_named_row(table, file->name, process_of(sample->task), file->fd)
                : table_named_row(table, file->name, REPORT_UNKNOWN, REPORT_UNKNOWN);
        if (!row)
            return false;
        row_add(row, i ? WRITTEN : READ, sample->size);
    }
    return true;
}

static bool add_outcome(struct report_row *row, const struct report_sample *sample)
{
    if (!row || !row_add_duration(row, sample))
        return false;
    row_add(row, FAILED,
            is_block(sample) ? sample->result && sample->result != REPORT_UNKNOWN
                             : result_is_error(sample->result));
    return true;
}

static bool count_for_operation(struct report_table *table, const struct report_sample *sample)
{
    return add_outcome(table_named_row(table, sample_kind_name(sample->kind), sample->kind, 0),
                       sample);
}

/* Like a task, a device keeps its row when the state dump comes to name it. */
static bool count_for_device(struct report_table *table, const struct report_sample *sample)
{
    if (!is_block(sample))
        return true;
    struct task_identity device = {.tid = sample->number};
    memcpy(device.name, sample->name, strnlen(sample->name, TASK_NAME_SIZE - 1));
    struct report_row *row = table_task_row(table, &device, NULL);
    if (row && sample->kind != SAMPLE_BLOCK_OTHER)
        row_add(row, sample->kind == SAMPLE_BLOCK_READ ? READ : WRITTEN, sample->size);
    return add_outcome(row, sample);
}

static bool count_for_interface(struct report_table *table, const struct report_sample *sample)
{
    struct report_row *row = table_named_row(table, sample->name, 0, 0);
    if (row) {
        row_add(row, sample->kind == SAMPLE_SEND ? WRITTEN : READ, sample->size);
        row_add(row, sample->kind == SAMPLE_SEND ? SENT : RECEIVED, 1);
    }
    return row != NULL;
}

static bool count(struct report_section *section, const struct report_sample *sample)
{
    static bool (*const counters[])(struct report_table *, const struct report_sample *) = {
        [TASKS] = count_for_task,     [PROCESSES] = count_for_process,
        [FILES] = count_for_files,    [OPERATIONS] = count_for_operation,
        [DEVICES] = count_for_device, [INTERFACES] = count_for_interface,
    };
    bool is_packet = sample->kind >= SAMPLE_SEND;
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        if (section_table(section, i) && is_packet == (i == INTERFACES) &&
            !counters[i](&section->tables[i], sample))
            return false;
    return true;
}

/* A thread stood for its process until the state dump told which that is. */
static void end_section(struct report *report, struct report_section *section)
{
    struct report_table *table = &section->tables[PROCESSES];
    size_t kept = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct report_row *row = table->rows.items[i].row;
        struct task *task = machine_find_task(&report->machine, row->values[ROW_PID]);
        struct task *leader =
            task && !task->is.born ? machine_leader(&report->machine, task) : task;
        struct report_row *whole = NULL;
        if (leader != task)
            whole = process_row(table, leader->is.tid, leader->is.name);
        for (size_t value = READ; whole && value <= BLOCK_WRITTEN; value++)
            row_add(whole, value, row->values[value]);
        if (!whole)
            table->rows.items[kept++] = table->rows.items[i];
    }
    table->rows.count = kept;
}

static const struct report_method method = {start, take_event, count, NULL, end_section, stop};

const struct report_topic io_topic = {
    "io",   "I/O calls or block requests", BY_TASK | BY_DURATION | BY_CALL | BY_IO, true, tables,
    &method};
