#include "cli/html_report.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "cli/html_page.h"
#include "cli/output.h"

const struct option_spec html_options[] = {
    {"html", 0, "FILE", "also write the report as one web page, with charts, that works offline"},
    {0},
};

int html_report_check(const char *path, struct error *error)
{
    if (!*html_page_head)
        return error_fail(error, "--html: this eosin was built without uPlot, which draws the "
                                 "page's charts\n"
                                 "scripts/install fetches it and builds again. By hand: run "
                                 "\"npm ci --omit=dev\" in web/,\n"
                                 "then \"meson setup --reconfigure\" and build.");
    if (!*path || strcmp(path, "-") == 0)
        return error_usage(error, "--html needs the name of a file, as in --html report.html");

    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (path[strlen(path) - 1] == '/' || (exists && !S_ISREG(status.st_mode)))
        return error_usage(error, "--html: %s is %s; name a file, as in --html report.html", path,
                           !exists || S_ISDIR(status.st_mode) ? "a folder" : "not a plain file");
    return 0;
}

/* Only a "<" can end a script element, and in JSON it occurs only in strings. */
static void add_embedded(struct text *page, const struct text *json)
{
    for (size_t i = 0; i < json->length; i++) {
        if (json->data[i] == '<')
            text_add(page, "\\u003c");
        else
            text_add_char(page, json->data[i]);
    }
    page->failed |= json->failed;
}

static void add_reading(struct json *json, const struct reading *reading)
{
    const struct arguments *arguments = reading->arguments;
    json_begin_array(json, "traces");
    for (size_t i = 0; i < arguments->operand_count; i++)
        json_string(json, NULL, arguments->operands[i]);
    json_end_array(json);

    json_begin_array(json, "options");
    for (size_t i = 0; i < arguments->options.count; i++) {
        const struct given_option *option = &arguments->options.items[i];
        if (option->spec == html_options)
            continue;
        json_begin_array(json, NULL);
        json_string(json, NULL, option->spec->name);
        json_string(json, NULL, option->value);
        json_end_array(json);
    }
    json_end_array(json);
    json_unsigned(json, "damaged", reading->damage_count);
}

static void compose(struct text *page, const struct reading *reading, const struct text *report)
{
    struct text data = {0};
    struct json json = {.out = &data};
    json_begin_object(&json, NULL);
    json_string(&json, "version", EOSIN_VERSION);
    add_reading(&json, reading);
    json_begin_value(&json, "report");

    text_add(page, html_page_head);
    add_embedded(page, &data);
    add_embedded(page, report);
    text_add_char(page, '}');
    text_add(page, html_page_tail);
    text_free(&data);
}

/* After a false result, errno has the cause. */
static bool replace_file(const char *path, const struct text *contents)
{
    /* A link stays, and what it leads to is replaced. */
    char resolved[PATH_MAX], temporary[PATH_MAX + 32];
    if (realpath(path, resolved))
        path = resolved;
    const char *slash = strrchr(path, '/');
    snprintf(temporary, sizeof(temporary), "%.*s.eosin-%d.html",
             slash ? (int)(slash + 1 - path) : 0, path, (int)getpid());

    make_parent_folders(path);
    int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return false;
    bool written = write_bytes_at(fd, contents->data, contents->length, 0);
    if (close(fd) == 0 && written && rename(temporary, path) == 0)
        return true;
    int cause = errno;
    unlink(temporary);
    errno = cause;
    return false;
}

static int write_page(const char *path, const struct reading *reading, const struct text *report,
                      struct error *error)
{
    if (html_report_check(path, error) < 0)
        return -1;

    struct text page = {0};
    compose(&page, reading, report);
    int result = 0;
    if (page.failed)
        result = error_no_memory(error);
    else if (!replace_file(path, &page))
        result = error_from_errno(error, "cannot write the page %s", path);
    else
        say("wrote %s; open it in a browser", path);
    text_free(&page);
    return result;
}

/* A closed pipe, as after `| head`, ends the command only once the page is written. */
int report_with_page(struct text *out, const char *path, const struct reading *reading,
                     const struct text *document, struct error *error)
{
    sigset_t closed_pipe, before;
    sigemptyset(&closed_pipe);
    sigaddset(&closed_pipe, SIGPIPE);
    sigprocmask(SIG_BLOCK, &closed_pipe, &before);
    int result = output_flush(out, error);
    if (path && write_page(path, reading, document, error) < 0)
        result = -1;
    sigprocmask(SIG_SETMASK, &before, NULL);
    return result;
}
