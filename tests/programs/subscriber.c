/*
 * Adds a transient trigger on shop:order through libeosin-ctl, and subscribes to it. At each line
 * of its input, "N", it prints what it hears until N firings are accounted for, and then "done".
 */
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include <eosin/ctl.h>

static struct eosin_ctl *ctl;

static int checked(int result)
{
    if (result >= 0)
        return result;
    fprintf(stderr, "%s\n", eosin_ctl_error_message(ctl));
    exit(1);
}

static void print_value(struct eosin_ctl_value value)
{
    if (value.type == EOSIN_CTL_INTEGER)
        printf(" integer:%" PRId64, value.integer);
    else if (value.type == EOSIN_CTL_REAL)
        printf(" real:%g", value.real);
    else if (value.type == EOSIN_CTL_STRING)
        printf(" string:%s", value.string);
    else if (value.type == EOSIN_CTL_ARRAY)
        printf(" array:%zu", value.count);
    else
        printf(" unavailable");
}

/* Returns how many firings it stands for. */
static uint64_t print_notification(const struct eosin_ctl_notification *heard)
{
    if (heard->missed) {
        printf("missed %" PRIu64 "\n", heard->missed);
        return heard->missed;
    }
    printf("%s %" PRIu64, heard->trigger, heard->number);
    for (size_t i = 0; i < heard->capture_count; i++) {
        struct eosin_ctl_value value = eosin_ctl_capture(ctl, i);
        print_value(value);
        for (size_t j = 0; j < value.count; j++)
            print_value(eosin_ctl_capture_element(ctl, i, j));
    }
    putchar('\n');
    return 1;
}

static void hear(uint64_t wanted)
{
    for (uint64_t count = 0; count < wanted;) {
        const struct eosin_ctl_notification *heard;
        if (checked(eosin_ctl_receive(ctl, 0, &heard)))
            count += print_notification(heard);
        else if (poll(&(struct pollfd){eosin_ctl_notification_fd(ctl), POLLIN, 0}, 1, 30000) < 1)
            exit(3);
    }
}

int main(int argc, char **argv)
{
    struct eosin_ctl_event event = {sizeof(event), .pattern = "shop:order"};
    struct eosin_ctl_action notify = {sizeof(notify), .type = EOSIN_CTL_NOTIFY};
    struct eosin_ctl_trigger trigger = {
        .size = sizeof(trigger),
        .condition = EOSIN_CTL_EVENT_MATCHES,
        .event = &event,
        .captures =
            (const char *[]){"id", "symbol", "price", "depths", "depths[1]", "absent", NULL},
        .actions = (const struct eosin_ctl_action *[]){&notify, NULL},
        .pid = argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : 0,
        .transient = true,
    };
    if (!(ctl = eosin_ctl_new(
              &(struct eosin_ctl_options){sizeof(struct eosin_ctl_options), .never_start = true})))
        return 1;
    checked(eosin_ctl_add_trigger(ctl, &trigger));
    checked(eosin_ctl_subscribe(ctl, eosin_ctl_result_trigger(ctl, 0)));

    for (char line[32]; fgets(line, sizeof(line), stdin); puts("done"), fflush(stdout)) {
        if (line[0] != 'r') {
            hear(strtoull(line, NULL, 10));
            continue;
        }
        checked(eosin_ctl_list_triggers(ctl));
        checked(eosin_ctl_remove_trigger(ctl, eosin_ctl_result_trigger(ctl, 0), NULL));
        printf("fired %" PRIu64 "\n", eosin_ctl_result_trigger_count(ctl, 0, "fired"));
    }
    eosin_ctl_free(ctl);
    return 0;
}
