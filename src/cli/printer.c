#include "cli/printer.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/output.h"

enum {
    OUTPUT_CHUNK = 60 << 10 /* with the line that passes it, this fits a pipe's buffer */
};

const struct option_spec printer_options[] = {
    {"json", 0, NULL, "one {\"time\", \"name\", \"fields\", \"context\"} a line"},
    {"clock-seconds", 0, NULL, "times as seconds from the clock's origin"},
    {"clock-date", 0, NULL, "times with their date"},
    {"clock-gmt", 0, NULL, "times in UTC, not local time"},
    {"clock-cycles", 0, NULL, "times as the clock's own count"},
    {"no-delta", 0, NULL, "leave out the time since the event before"},
    {"color", 0, "WHEN", "auto (on a terminal), always or never"},
    {0},
};

static int choose_color(const char *when, bool *color, struct error *error)
{
    if (!when || strcmp(when, "auto") == 0) {
        *color = takes_color(stdout);
        return 0;
    }
    *color = strcmp(when, "always") == 0;
    if (!*color && strcmp(when, "never") != 0)
        return error_usage(error, "--color must be auto, always or never, not \"%s\"", when);
    return 0;
}

int printer_open(struct printer *printer, const struct arguments *arguments, struct error *error)
{
    *printer = (struct printer){
        .as_json = option_given(arguments, "json"),
        .lines.time.seconds = option_given(arguments, "clock-seconds"),
        .lines.time.date = option_given(arguments, "clock-date"),
        .lines.time.gmt = option_given(arguments, "clock-gmt"),
        .lines.cycles = option_given(arguments, "clock-cycles"),
        .lines.no_delta = option_given(arguments, "no-delta"),
        .reading.pending_output = &printer->out,
    };
    setvbuf(stdout, NULL, _IONBF, 0);
    return choose_color(option_value(arguments, "color"), &printer->lines.color, error);
}

void printer_close(struct printer *printer)
{
    event_lines_free(&printer->lines);
    json_lines_free(&printer->json_lines);
    text_free(&printer->out);
}

static int say_loss(struct printer *printer, const struct notice *loss, struct error *error)
{
    struct text words = {0};
    if (reading_interrupt(&printer->reading, error) < 0)
        return -1;
    loss_text(&words, &printer->lines.time, loss);
    say("%s, in %s", text_string(&words), loss->path);
    text_free(&words);
    return 0;
}

int printer_add(struct printer *printer, const struct item *item, struct error *error)
{
    if (!item->event)
        return item->notice->message ? 0 : say_loss(printer, item->notice, error);
    if (printer->as_json)
        json_lines_add(&printer->json_lines, &printer->out, item->event);
    else
        event_lines_add(&printer->lines, &printer->out, item->event);
    return printer->out.length < OUTPUT_CHUNK ? 0 : output_flush(&printer->out, error);
}

static int print_available(struct printer *printer, struct error *error)
{
    struct item item;
    int result;
    while ((result = reading_next(&printer->reading, &item, error)) > 0)
        if (printer_add(printer, &item, error) < 0)
            return -1;
    return result < 0 ? -1 : output_flush(&printer->out, error);
}

bool reader_has_left(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) > 0 && output.revents & (POLLERR | POLLHUP);
}

static int print_all(struct printer *printer, const struct arguments *arguments,
                     struct error *error)
{
    if (printer_open(printer, arguments, error) < 0 ||
        reading_open(&printer->reading, arguments, error) < 0)
        return -1;
    printer->reading.shows_progress &=
        !isatty(STDOUT_FILENO) && lseek(STDOUT_FILENO, 0, SEEK_CUR) >= 0;
    printer->reading.pending_output = &printer->out;

    int result = print_available(printer, error);
    while (result == 0 && option_given(arguments, "follow") && !reader_has_left() &&
           (result = reading_wait(&printer->reading, error)) > 0)
        result = print_available(printer, error);
    return result < 0 && error->system_code != EPIPE ? -1 : 0;
}

int print_traces(const struct arguments *arguments)
{
    struct printer printer;
    struct error error;
    int result = print_all(&printer, arguments, &error);
    printer_close(&printer);
    return reading_close(&printer.reading, result < 0 ? &error : NULL);
}
