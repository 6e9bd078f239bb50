/* Calls libeosin-ctl in the ways that no command does, and prints what comes of each. */
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <eosin/ctl.h>

static int open_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;
    if (!folder)
        exit(1);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static int create_with_size(struct eosin_ctl *ctl, size_t size, char beyond)
{
    struct {
        struct eosin_ctl_session known;
        char later[8];
    } options = {{size, "sized", .no_output = true, .replace = true}, {beyond}};
    return eosin_ctl_create(ctl, &options.known);
}

static int call(struct eosin_ctl *ctl, const char *what)
{
    const size_t size = sizeof(struct eosin_ctl_session);
    if (strcmp(what, "unsized") == 0)
        return create_with_size(ctl, 0, 0);
    if (strcmp(what, "older") == 0)
        return create_with_size(ctl, offsetof(struct eosin_ctl_session, output), 1);
    if (strcmp(what, "newer") == 0)
        return create_with_size(ctl, size + 8, 0);
    if (strcmp(what, "newer-used") == 0)
        return create_with_size(ctl, size + 8, 1);
    if (strcmp(what, "describe-result") == 0)
        return eosin_ctl_describe(ctl, eosin_ctl_result_session(ctl));
    if (strcmp(what, "bad-domain") == 0)
        return eosin_ctl_add_context(ctl, NULL, (enum eosin_ctl_domain)99, NULL, "vpid");
    if (strcmp(what, "stop-daemon") == 0)
        return eosin_ctl_stop_daemon(ctl);
    return eosin_ctl_describe_daemon(ctl);
}

/* usage: controller EOSIN TIMEOUT_MS CALL... */
int main(int argc, char **argv)
{
    int before = open_descriptors();
    struct eosin_ctl_options options = {sizeof(options), .program = argv[1],
                                        .timeout_ms = strtoull(argv[2], NULL, 10)};
    struct eosin_ctl *ctl = eosin_ctl_new(&options);
    for (int i = 3; i < argc; i++) {
        int result = call(ctl, argv[i]);
        const char *message = eosin_ctl_error_message(ctl), *json = eosin_ctl_result_json(ctl);
        printf("%d %d %.*s%s\n", result, eosin_ctl_error_kind(ctl), (int)strcspn(message, "\n"),
               message, json ? json : "");
    }
    eosin_ctl_free(ctl);
    return open_descriptors() != before;
}
