/* Pairs each block request's issue with its completion, by device and sector. */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/report/io_state.h"

enum {
    MOST_RECORDS = 1 << 16, /* of requests, and of devices */
    SECTOR_BYTES = 512,
    MINOR_BITS = 20,
    DEVICE_NAME_SIZE = 48,
    RWBS_WRITE = 1 << 0, /* LTTng's bits */
    RWBS_DISCARD = 1 << 1,
};

/* A request, or a device's name. */
struct block_record {
    int64_t inserted, issued; /* or unknown */
    struct task_identity task;
    char name[DEVICE_NAME_SIZE];
    struct key_entry entry;
};

static struct block_record *find(struct io_state *io, struct key_table *table, int64_t device,
                                 int64_t sector)
{
    key_clear(&io->key);
    key_add_word(&io->key, (uint64_t)device);
    key_add_word(&io->key, (uint64_t)sector);
    struct key_entry *entry = key_table_find(table, &io->key);
    return entry ? OWNER_OF(entry, struct block_record) : NULL;
}

static void drop(struct key_table *table, struct block_record *record)
{
    key_table_remove(table, &record->entry);
    free(record);
}

static struct block_record *find_or_add(struct report *report, struct key_table *table,
                                        int64_t device, int64_t sector)
{
    struct io_state *io = report->io;
    struct block_record *record = find(io, table, device, sector);
    if (record)
        return record;
    if (table->count == MOST_RECORDS) {
        struct block_record *oldest = OWNER_OF(table->oldest, struct block_record);
        report->doubts.forgotten += oldest->issued != REPORT_UNKNOWN;
        drop(table, oldest);
    }
    if ((record = calloc(1, sizeof(*record) + key_size(&io->key)))) {
        record->inserted = record->issued = REPORT_UNKNOWN;
        key_entry_set(&record->entry, &io->key);
        if (key_table_add(table, &record->entry))
            return record;
    }
    free(record);
    report->machine.failed = true;
    return NULL;
}

static enum sample_kind kind_of(const struct kernel_moment *moment)
{
    int64_t bits = moment_number(moment, KERNEL_RWBS);
    if (bits == REPORT_UNKNOWN) {
        char letters[16];
        kernel_string(moment->class, KERNEL_RWBS, moment->event, letters, sizeof(letters));
        bits = strchr(letters, 'W') ? RWBS_WRITE : strchr(letters, 'R') ? 0 : RWBS_DISCARD;
    }
    if (bits & RWBS_DISCARD)
        return SAMPLE_BLOCK_OTHER;
    return bits & RWBS_WRITE ? SAMPLE_BLOCK_WRITE : SAMPLE_BLOCK_READ;
}

/* A kernel worker often issues what another task inserted, and that task is the one to name. */
static void begin(struct report *report, struct block_record *request,
                  const struct kernel_moment *moment)
{
    struct machine *machine = &report->machine;
    bool inserts = moment->class->kind == KERNEL_BLOCK_INSERT;
    if (request->issued != REPORT_UNKNOWN)
        ++*(machine_lost_since(machine, request->issued) ? &report->doubts.across_loss
                                                         : &report->doubts.unpaired);
    if (inserts || request->inserted == REPORT_UNKNOWN ||
        machine_lost_since(machine, request->inserted)) {
        struct task *task = machine_task(machine, moment_number(moment, KERNEL_TID));
        task = task ? task : machine_current(machine, moment);
        request->task = task->is;
        memcpy(request->name, machine_leader(machine, task)->is.name, TASK_NAME_SIZE);
    }
    request->inserted = inserts ? moment->time : REPORT_UNKNOWN;
    request->issued = inserts ? REPORT_UNKNOWN : moment->time;
}

static void emit(struct report *report, const struct block_record *request,
                 const struct kernel_moment *moment)
{
    int64_t device = moment_number(moment, KERNEL_DEVICE);
    const struct block_record *known = find(report->io, &report->io->devices, device, 0);
    char numbers[DEVICE_NAME_SIZE];
    snprintf(numbers, sizeof(numbers), "%u:%u", (uint32_t)device >> MINOR_BITS,
             (uint32_t)device & ((1U << MINOR_BITS) - 1));

    struct report_sample sample =
        report_sample_of(kind_of(moment), request->issued, moment->time, moment->cpu->number);
    sample.task = &request->task;
    sample.process_name = request->name;
    sample.name = known ? known->name : numbers;
    sample.number = device;
    sample.sector = moment_number(moment, KERNEL_SECTOR);
    sample.size = (int64_t)(uint32_t)moment_number(moment, KERNEL_SECTORS) * SECTOR_BYTES;
    sample.result = moment_number(moment, KERNEL_RESULT);
    report_emit(report, &sample);
}

static void complete(struct report *report, struct block_record *request,
                     const struct kernel_moment *moment)
{
    if (!request || request->issued == REPORT_UNKNOWN)
        report->doubts.unpaired++;
    else if (machine_lost_since(&report->machine, request->issued))
        report->doubts.across_loss++;
    else
        emit(report, request, moment);
    if (request)
        drop(&report->io->requests, request);
}

void io_take_block(struct report *report, const struct kernel_moment *moment)
{
    struct io_state *io = report->io;
    struct block_record *record;
    int64_t device = moment_number(moment, KERNEL_DEVICE);
    int64_t sector = moment_number(moment, KERNEL_SECTOR);
    if (moment->class->kind == KERNEL_DUMP_DEVICE) {
        if ((record = find_or_add(report, &io->devices, device, 0)))
            kernel_string(moment->class, KERNEL_NAME, moment->event, record->name,
                          DEVICE_NAME_SIZE);
    } else if (moment_number(moment, KERNEL_SECTORS) <= 0) {
        return; /* a flush or a command has no sector to be known by */
    } else if (moment->class->kind == KERNEL_BLOCK_COMPLETE) {
        complete(report, find(io, &io->requests, device, sector), moment);
    } else if ((record = find_or_add(report, &io->requests, device, sector))) {
        begin(report, record, moment);
    }
}

void io_forget_blocks(struct io_state *io)
{
    struct key_table *tables[] = {&io->requests, &io->devices};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        while (tables[i]->oldest)
            drop(tables[i], OWNER_OF(tables[i]->oldest, struct block_record));
        key_table_free(tables[i]);
    }
}
