#include "render/report/report_view.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/notes.h"

size_t report_rows_shown(const struct report_view *view, const struct report_table *table)
{
    bool is_cut = view->limit_is_chosen || !table->layout->is_never_cut;
    return is_cut && table->rows.count > view->limit ? (size_t)view->limit : table->rows.count;
}

bool report_shows_histograms(const struct report_view *view, const struct report_table *table)
{
    return view->freq && table->layout->durations &&
           (table->layout->has_histograms || view->tables_are_chosen);
}

double report_share(const struct report_section *section, const struct report_row *row,
                    const struct report_column *column)
{
    int64_t span = time_between(section->begin, section->end);
    if (row->is_uncertain || span <= 0)
        return NAN;
    return 100 * (double)row->values[column->value] / (double)span;
}

/* Linux's numbers on x86, Arm, PowerPC, RISC-V and s390, and those with which it restarts calls. */
struct formatted report_result_name(int64_t result)
{
    /* clang-format off */
    static const char *const names[] = {
        [1] = "EPERM", "ENOENT", "ESRCH", "EINTR", "EIO", "ENXIO", "E2BIG", "ENOEXEC", "EBADF",
        "ECHILD", "EAGAIN", "ENOMEM", "EACCES", "EFAULT", "ENOTBLK", "EBUSY", "EEXIST", "EXDEV",
        "ENODEV", "ENOTDIR", "EISDIR", "EINVAL", "ENFILE", "EMFILE", "ENOTTY", "ETXTBSY", "EFBIG",
        "ENOSPC", "ESPIPE", "EROFS", "EMLINK", "EPIPE", "EDOM", "ERANGE", "EDEADLK",
        "ENAMETOOLONG", "ENOLCK", "ENOSYS", "ENOTEMPTY", "ELOOP",
        [42] = "ENOMSG", "EIDRM", [61] = "ENODATA", "ETIME", [71] = "EPROTO",
        [74] = "EBADMSG", "EOVERFLOW",
        [88] = "ENOTSOCK", "EDESTADDRREQ", "EMSGSIZE", "EPROTOTYPE", "ENOPROTOOPT",
        "EPROTONOSUPPORT", "ESOCKTNOSUPPORT", "EOPNOTSUPP", "EPFNOSUPPORT", "EAFNOSUPPORT",
        "EADDRINUSE", "EADDRNOTAVAIL", "ENETDOWN", "ENETUNREACH", "ENETRESET", "ECONNABORTED",
        "ECONNRESET", "ENOBUFS", "EISCONN", "ENOTCONN", "ESHUTDOWN", "ETOOMANYREFS", "ETIMEDOUT",
        "ECONNREFUSED", "EHOSTDOWN", "EHOSTUNREACH", "EALREADY", "EINPROGRESS", "ESTALE",
        [122] = "EDQUOT", [125] = "ECANCELED", [130] = "EOWNERDEAD",
    };
    /* clang-format on */
    static const char *const restarts[] = {"ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND",
                                           "ENOIOCTLCMD", "ERESTART_RESTARTBLOCK"};
    uint64_t code = -(uint64_t)result, restart = code - 512;
    const char *name = code < COUNT_OF(names)         ? names[code]
                       : restart < COUNT_OF(restarts) ? restarts[restart]
                                                      : NULL;
    struct formatted formatted;
    if (name)
        snprintf(formatted.string, sizeof(formatted.string), "%s", name);
    else
        snprintf(formatted.string, sizeof(formatted.string), "%" PRId64, result);
    return formatted;
}

size_t report_sample_fields(const struct report_sample *sample, struct sample_field *fields)
{
    const int64_t none = REPORT_UNKNOWN;
    const struct task_identity *task = sample->task, *waker = sample->waker;
    enum sample_kind kind = sample->kind;
    bool is_irq = kind == SAMPLE_HARD_IRQ || kind == SAMPLE_SOFT_IRQ;
    bool has_kind = is_irq || kind > SAMPLE_SYSCALL;
    const char *task_name = task ? task->name : NULL;
    const struct sample_field all[] = {
        {"name", 0, sample->name ? sample->name : task_name},
        {"kind", none, has_kind ? sample_kind_name(kind) : NULL},
        {"irq", is_irq ? sample->number : none},
        {"task", none, sample->name ? task_name : NULL},
        {"tid", task ? task->tid : none},
        {"pid", task ? task->pid : none},
        {"cpu", sample->cpu},
        {"priority", sample->priority},
        {"waker", none, waker ? waker->name : NULL},
        {"waker_tid", waker ? waker->tid : none},
        {"raise_latency", sample->raise_latency, .is_duration = true},
        {"result", sample->result, .is_result = true},
        {kind >= SAMPLE_ALLOCATE ? "pages" : "bytes", sample->size},
        {"sector", sample->sector},
        {"fd", sample->file.name ? sample->file.fd : none},
        {"file", none, sample->file.name},
        {"to_fd", sample->target.name ? sample->target.fd : none},
        {"to_file", none, sample->target.name},
    };
    _Static_assert(COUNT_OF(all) <= MOST_SAMPLE_FIELDS, "callers give this much room");
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i].string || all[i].number != none)
            fields[count++] = all[i];
    return count;
}

double report_bin_edge(const struct report_bins *bins, size_t bin)
{
    double width = (double)bins->high - (double)bins->low;
    return (double)bins->low + width * (double)bin / (double)bins->count;
}

static void count_in_bin(void *context, int64_t duration, uint64_t count)
{
    struct report_bins *bins = context;
    double width = (double)bins->high - (double)bins->low, last = (double)(bins->count - 1);
    double place = ((double)duration - (double)bins->low) * (double)bins->count / fmax(width, 1);
    bins->counts[(size_t)fmin(fmax(place, 0), last)] += count;
}

struct report_bins report_bins_of(const struct report_view *view, const struct report_table *table,
                                  const struct report_row *row)
{
    struct report_bins bins = {row->figures.min, row->figures.max, view->bin_count};
    for (size_t i = 0; view->bins_are_uniform && i < report_rows_shown(view, table); i++) {
        const struct figures *other = &table->rows.items[i].row->figures;
        if (other->count && other->min < bins.low)
            bins.low = other->min;
        if (other->count && other->max > bins.high)
            bins.high = other->max;
    }
    if (bins.low == bins.high)
        bins.count = 1;
    if ((bins.counts = calloc(bins.count, sizeof(*bins.counts))))
        histogram_visit(&row->figures.histogram, count_in_bin, &bins);
    return bins;
}

void report_notes(const struct report_view *view, const struct report *report, note_taker *take,
                  void *context)
{
    const struct report_doubts *doubts = report_doubts(report);
    const struct notes *notes = &(struct notes){take, context};
    if (!report_whole(report)->sample_count)
        note(notes, "No %s were found. \"eosin info\" counts the trace's events.",
             view->topic->samples);
    if (doubts->missing)
        note(notes, "%s The trace was recorded without them.", doubts->missing);
    if (doubts->losses)
        note(notes,
             "Spans in which the kernel's events were lost: %s. Measurements left out for "
             "touching one: %s. Counts and totals are too low, and the longest may be missing.",
             format_count(doubts->losses).string, format_count(doubts->across_loss).string);
    if (doubts->gaps && view->topic->choices & BY_TASK)
        note(notes,
             "Switches that do not follow from their CPU's last: %s. The trace seems to hold only "
             "some tasks; figures for the others cannot be trusted, and rows known to be affected "
             "are marked uncertain.",
             format_count(doubts->gaps).string);
    if (doubts->across_gap)
        note(notes, "Wake-ups left out because their task's switches are missing: %s.",
             format_count(doubts->across_gap).string);
    if (doubts->has_others)
        note(notes, "A table was full, so \"(others)\" holds the rest. Raise --max-rows.");
    if (doubts->forgotten)
        note(notes, "Tasks and block requests forgotten, since too many never ended: %s.",
             format_count(doubts->forgotten).string);
    if (doubts->unfinished_periods)
        note(notes, "Instances of periods that never ended, and have no report: %s.",
             format_count(doubts->unfinished_periods).string);
    if (doubts->forgotten_periods)
        note(notes, "Instances of periods forgotten for want of room: %s. Raise --max-open.",
             format_count(doubts->forgotten_periods).string);
}
