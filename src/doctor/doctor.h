/*
 * Checks of what works on this machine. Each really tries its thing, and leaves nothing behind. To
 * add one, write its function and give it a row in doctor.c. They are for one thread.
 */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"

enum verdict {
    VERDICT_OK,
    VERDICT_NOTE,    /* worth knowing, and usual */
    VERDICT_WARNING, /* something does not work, or may cost events */
    VERDICT_FAILED,  /* nothing can be recorded */
};

struct finding {
    const char *check;
    enum verdict verdict;
    const char *detail, *remedy; /* the second may be NULL */
};

/* Fill the first two members, and leave the rest zero. */
struct examination {
    const char *group; /* whose members root's daemon serves */
    bool has_html;

    struct arena arena;
    ARRAY(struct finding) findings;
    const char *check; /* that is under way */
};

/* It may raise SIGXFSZ, which the caller should ignore. */
int examination_run(struct examination *examination, struct error *error);
void examination_free(struct examination *examination);

/* The rest is for the checks, each of which gives at least one finding. */

/* What follows the message's first line is the remedy, as in an error's message. */
void finding_add(struct examination *examination, enum verdict verdict, const char *format, ...)
    PRINTF_LIKE(3);

/* Whether a file can be made in the folder, or else in the nearest one above it that exists. */
void examine_output_folder(struct examination *examination, const char *path, const char *whose);

/* Writes the kernel's clock source, and returns whether programs then read the cycle counter. */
bool programs_count_cycles(char source[32]);

/* machine.c */
void examine_clock(struct examination *examination);
void examine_inotify(struct examination *examination);
void examine_descriptors(struct examination *examination);
void examine_file_size(struct examination *examination);
void examine_counters(struct examination *examination);
void examine_babeltrace(struct examination *examination);

/* folders.c */
void examine_runtime(struct examination *examination);
void examine_output(struct examination *examination);
void examine_leftovers(struct examination *examination);

/* round_trip.c */
void examine_recording(struct examination *examination);

/* sessions.c, in a build that has them */
void examine_daemon(struct examination *examination);
void examine_group(struct examination *examination);
void examine_live_port(struct examination *examination);
void examine_session_output(struct examination *examination);
