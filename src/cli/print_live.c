#include "cli/general_options.h"
#include "cli/output.h"
#include "cli/printer.h"
#include "wire/live_client.h"

struct follower {
    struct printer printer;
    struct live_client *source;
    struct event_filter *filter;
    size_t filtered_classes;
    struct error doubt; /* of a name that fits no class so far */
    bool has_doubted;
};

static int renew_filter(struct follower *follower, const struct arguments *arguments,
                        struct error *error)
{
    const struct class_list *classes = live_client_classes(follower->source);
    follower->filtered_classes = classes->count;
    follower->doubt.kind = 0;
    if (filter_from_options(&follower->filter, classes, arguments, &follower->doubt, error) < 0)
        return -1;
    if (follower->doubt.kind && classes->count && !follower->has_doubted) {
        say("note: so far, %s", follower->doubt.message);
        follower->has_doubted = true;
    }
    return 0;
}

static int print_news(struct follower *follower, const struct arguments *arguments,
                      struct error *error)
{
    struct item item;
    int result;
    if (live_client_classes(follower->source)->count > follower->filtered_classes &&
        renew_filter(follower, arguments, error) < 0)
        return -1;
    while ((result = live_client_next(follower->source, &item, error)) > 0) {
        if (item.event && follower->filter && !event_filter_passes(follower->filter, item.event))
            continue;
        if (printer_add(&follower->printer, &item, error) < 0)
            return -1;
    }
    return result < 0 ? -1 : output_flush(&follower->printer.out, error);
}

static int follow(struct follower *follower, const char *url, const struct arguments *arguments,
                  struct error *error)
{
    if (printer_open(&follower->printer, arguments, error) < 0 ||
        live_client_open(&follower->source, url, error) < 0 ||
        renew_filter(follower, arguments, error) < 0)
        return -1;
    if (!general_options.quiet)
        say("following the session's events from now on, until it is destroyed or Ctrl-C");
    int result = 0;
    while (result == 0 && !reader_has_left() &&
           (result = live_client_wait(follower->source, error)) > 0)
        result = print_news(follower, arguments, error);
    return result < 0 && error->system_code != EPIPE ? -1 : 0;
}

int print_live(const char *url, const struct arguments *arguments, struct error *error)
{
    struct follower follower = {0};
    int result = follow(&follower, url, arguments, error);
    event_filter_free(follower.filter);
    printer_close(&follower.printer);
    live_client_close(follower.source);
    return result;
}
