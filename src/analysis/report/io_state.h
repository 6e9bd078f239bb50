/* What the report on I/O keeps between events, and its two sources of samples. */
#pragma once

#include "analysis/report/report_method.h"

struct io_state {
    ARRAY(struct io_class *) classes; /* by index; all of its capacity is in use */
    struct key_table requests, devices;
    struct key key;
};

/* Takes a system call's entry or exit, or a descriptor of the state dump. */
void io_take_call(struct report *report, const struct kernel_moment *moment);
void io_take_dumped_file(struct report *report, const struct kernel_moment *moment);

/* Takes an event of a block request, or a device of the state dump. */
void io_take_block(struct report *report, const struct kernel_moment *moment);
void io_forget_blocks(struct io_state *io);
