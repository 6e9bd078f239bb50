#include <fcntl.h>
#include <unistd.h>

#include "base/json.h"
#include "base/units.h"
#include "cli/arguments.h"
#include "cli/export_target.h"
#include "cli/output.h"
#include "recover/recovery.h"

static const struct option_spec options[] = {
    {"output", 'o', "OUT", "the folder for the recovered trace; nothing is ever overwritten"},
    {"runtime", 0, "DIR", "where the buffers are, if not in this user's runtime folder"},
    {"remove", 0, NULL, "then remove the buffers, and have running programs stop writing"},
    {"discard", 0, NULL, "only do that, and recover nothing"},
    {"json", 0, NULL, "give the summary as JSON"},
    {0},
};

struct outcome {
    const char *output;
    struct repair_counts sum;
    int removed;
};

static void say_note(__attribute__((unused)) void *context, const char *message)
{
    say("%s", message);
}

static int check_usage(const struct arguments *arguments, struct error *error)
{
    bool discards = option_given(arguments, "discard");
    if (arguments->operand_count != 1 || (!discards && !option_given(arguments, "output")))
        return error_usage(error, "recover needs one folder, and -o for the result\n"
                                  "for example: eosin recover trace -o whole");
    if (discards && option_given(arguments, "output"))
        return error_usage(error, "--discard recovers nothing, so it takes no -o\n"
                                  "--remove recovers first, and then removes the buffers.");
    return 0;
}

static int save_for_good(const char *output, struct error *error)
{
    int folder = open(output, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int result = folder < 0 || syncfs(folder) < 0
                     ? error_from_errno(error, "cannot make sure that %s is on the disk", output)
                     : 0;
    if (folder >= 0)
        close(folder);
    return result;
}

static int write_output(struct recovery *recovery, const char *output, struct error *error)
{
    struct export_target target;
    if (export_target_claim(&target, output, true, error) < 0)
        return -1;
    const char *input = recovery_find_reader_of(recovery, output);
    int result = input ? error_usage(error,
                                     "%s is within %s, which recover leaves as it is\n"
                                     "name a folder outside it with -o.",
                                     output, input)
                       : recovery_write(recovery, output, error);
    if (result < 0)
        export_target_discard(&target);
    return result;
}

static void add_up(struct repair_counts *sum, const struct repair_counts *counts)
{
    sum->written += counts->written;
    sum->mended += counts->mended;
    sum->added += counts->added;
    sum->facts += counts->facts;
    sum->lost += counts->lost;
    sum->lost_after += counts->lost_after;
    sum->torn += counts->torn;
    sum->processes = counts->processes > sum->processes ? counts->processes : sum->processes;
    sum->running = counts->running > sum->running ? counts->running : sum->running;
    sum->has_buffers |= counts->has_buffers;
    sum->has_gaps |= counts->has_gaps;
    sum->is_upper_bound |= counts->is_upper_bound;
}

static void add_counts(struct json *json, const char *path, const struct repair_counts *counts)
{
    json_string(json, "output", path);
    json_unsigned(json, "events", counts->written + counts->added);
    json_unsigned(json, "from_trace", counts->written);
    json_unsigned(json, "from_torn_packets", counts->mended);
    json_unsigned(json, "from_buffers", counts->added);
    json_unsigned(json, "replayed", counts->facts);
    json_unsigned(json, "lost", counts->lost);
    json_unsigned(json, "newly_lost", counts->lost_after);
    json_bool(json, "lost_is_exact", !counts->has_gaps && !counts->is_upper_bound);
    json_bool(json, "buffers_found", counts->has_buffers);
    json_unsigned(json, "processes", counts->processes);
    json_unsigned(json, "running_processes", counts->running);
}

static void write_json(const struct recovery *recovery, const struct outcome *outcome,
                       struct text *text)
{
    struct json json = {.out = text};
    json_begin_object(&json, NULL);
    if (outcome->output) {
        add_counts(&json, outcome->output, &outcome->sum);
        json_bool(&json, "damaged", recovery->met_damage);
        json_begin_array(&json, "traces");
        for (size_t i = 0; i < recovery->traces.count; i++) {
            json_begin_object(&json, NULL);
            add_counts(&json, recovery->traces.items[i].path, &recovery->traces.items[i].counts);
            json_end_object(&json);
        }
        json_end_array(&json);
    }
    json_signed(&json, "removed", outcome->removed);
    json_end_object(&json);
    json_end_line(&json);
}

static void add_line(struct text *text, uint64_t count, const char *words)
{
    text_format(text, "\n%14s %s", format_count(count).string, words);
}

static void describe_sources(const struct repair_counts *sum, struct text *text)
{
    add_line(text, sum->written - sum->mended, "had been written");
    if (sum->torn)
        add_line(text, sum->mended, "were in a torn packet");
    if (sum->has_buffers) {
        add_line(text, sum->added, "were in the buffers of ");
        text_format(text, "%zu process%s", sum->processes, sum->processes == 1 ? "" : "es");
    }
    if (sum->running)
        text_format(text, " (%zu still running)", sum->running);
    if (sum->facts)
        add_line(text, sum->facts, sum->facts == 1 ? "fact is replayed" : "facts are replayed");
}

static void describe(const struct recovery *recovery, const struct outcome *outcome,
                     struct text *text)
{
    const struct repair_counts *sum = &outcome->sum;
    uint64_t events = sum->written + sum->added;
    text_format(text, "recovered %s event%s into %s", format_count(events).string,
                events == 1 ? "" : "s", outcome->output);
    if (recovery->traces.count > 1)
        text_format(text, ", in %zu traces", recovery->traces.count);
    describe_sources(sum, text);
    text_format(text, "\n%s%s lost", sum->is_upper_bound ? "at most " : "",
                format_count(sum->lost).string);
    if (sum->lost_after)
        text_format(text, ", of which the trace had reported %s",
                    format_count(sum->lost - sum->lost_after).string);
    if (sum->has_gaps)
        text_add(text, ", and an unknown number more");

    if (!sum->has_buffers)
        text_add(text, "\nno buffers were found: they held nothing more, or are gone, as after a "
                       "reboot, or are\nin another runtime folder, which --runtime names.");
    else if (outcome->removed)
        text_add(text, "\nthe buffers have been removed.");
    else
        text_add(text, "\nthe buffers stay for a week; the same command with --discard in place "
                       "of -o removes them.");
    text_add(text, "\nnext: eosin info ");
    text_add_shell_word(text, outcome->output);
}

static int report(const struct recovery *recovery, struct outcome *outcome, bool as_json,
                  struct error *error)
{
    struct text text = {0};
    int result = 0;
    for (size_t i = 0; i < recovery->traces.count; i++)
        add_up(&outcome->sum, &recovery->traces.items[i].counts);
    if (as_json) {
        write_json(recovery, outcome, &text);
        result = output_flush(&text, error);
    } else if (outcome->output) {
        describe(recovery, outcome, &text);
        say("%s", text_string(&text));
    } else {
        say("removed the buffers of %d killed recording%s", outcome->removed,
            outcome->removed == 1 ? "" : "s");
    }
    text_free(&text);
    return result;
}

static int recover(struct recovery *recovery, const struct arguments *arguments,
                   struct error *error)
{
    struct outcome outcome = {option_value(arguments, "output")};
    bool removes = !outcome.output || option_given(arguments, "remove");
    if (recovery_survey(recovery, error) < 0 ||
        (outcome.output && write_output(recovery, outcome.output, error) < 0) ||
        (outcome.output && removes && save_for_good(outcome.output, error) < 0) ||
        (removes && (outcome.removed = recovery_remove(recovery, !outcome.output, error)) < 0) ||
        report(recovery, &outcome, option_given(arguments, "json"), error) < 0)
        return -1;
    return outcome.output && recovery->met_damage ? ERROR_DAMAGED : 0;
}

static int run(const struct arguments *arguments)
{
    struct error error;
    struct notes notes = {say_note};
    if (check_usage(arguments, &error) < 0)
        return say_error(&error);
    struct recovery recovery = {arguments->operands[0], option_value(arguments, "runtime"), &notes};
    int status = recover(&recovery, arguments, &error);
    recovery_free(&recovery);
    return status < 0 ? say_error(&error) : status;
}

const struct command recover_command = {
    .name = "recover",
    .summary = "save what a dead collector or machine left",
    .usage = "recover DIR -o OUT [OPTIONS]\n"
             "recover DIR --discard",
    .about =
        "Writes a whole trace of a recording whose collector was killed: every event that had\n"
        "been written, and those that the programs' buffers still hold, each once, with a count\n"
        "of the lost ones. DIR is the trace's or session's folder, a session's --shm-path, or a\n"
        "runtime folder. It is left as it is, and the programs may still be running. The exit\n"
        "status is 3 if something was damaged beyond a torn last packet.",
    .examples = "eosin recover trace -o whole\n"
                "eosin recover /mnt/pmem/eosin -o crash\n"
                "eosin recover /dev/shm/eosin-1000 --discard",
    .options = {options},
    .run = run,
};
