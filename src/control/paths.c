#include "control/paths.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FILE_SCHEME "file://"

static int check_scheme(const char *given, struct error *error)
{
    size_t length = strspn(given, "abcdefghijklmnopqrstuvwxyz6");
    if (!length || strncmp(given + length, "://", 3) != 0)
        return 0;
    if (!strncmp(given, "ws://", 5) || !strncmp(given, "wss://", 6))
        return error_fail(error,
                          "%s: this version does not send traces to a service\n"
                          "give a folder; \"create --live\" serves viewers over the network.",
                          given);
    if (!strncmp(given, "net", 3) || !strncmp(given, "tcp", 3))
        return error_usage(error,
                           "%s: Eosin does not send traces to lttng-relayd\n"
                           "its network output is ws://, which this version lacks. Give a folder;\n"
                           "\"create --live\" serves viewers over the network.",
                           given);
    if (strncmp(given, FILE_SCHEME "/", strlen(FILE_SCHEME "/")) != 0)
        return error_usage(error, "%s names no folder; give a path, or file:///ABSOLUTE/PATH",
                           given);
    return 0;
}

int ctl_absolute_path(char path[PATH_MAX], const char *given, struct error *error)
{
    if (!*given)
        return error_usage(error, "an empty string names no folder; give a path");
    if (check_scheme(given, error) < 0)
        return -1;
    const char *at = given;
    if (strncmp(at, FILE_SCHEME, strlen(FILE_SCHEME)) == 0)
        at += strlen(FILE_SCHEME);
    path[0] = '\0';
    if (*at != '/' && !getcwd(path, PATH_MAX))
        return error_from_errno(error, "cannot tell where %s is from the current folder", given);

    /* The current folder's path has no links, so only there may ".." take a name away. */
    size_t length = strcmp(path, "/") == 0 ? 0 : strlen(path), plain = length;
    for (size_t part; *(at += strspn(at, "/")); at += part) {
        part = strcspn(at, "/");
        if (part == 2 && !strncmp(at, "..", 2) && length && length == plain) {
            length = plain = (size_t)((char *)memrchr(path, '/', length) - path);
        } else if (part > 1 || *at != '.') {
            if (length + 1 + part >= PATH_MAX)
                return error_usage(error, "the path %.60s... is too long", given);
            path[length++] = '/';
            memcpy(path + length, at, part);
            length += part;
        }
    }
    if (!length)
        path[length++] = '/';
    path[length] = '\0';
    return 0;
}

int ctl_put_path(struct json_object *tree, const char *key, const char *given, struct error *error)
{
    char path[PATH_MAX];
    if (given && ctl_absolute_path(path, given, error) < 0)
        return -1;
    ctl_put_string(tree, key, given ? path : NULL);
    return 0;
}

static int under_first(char path[PATH_MAX], const char *const *variables, const char *rest,
                       struct error *error)
{
    const char *home = NULL;
    for (; *variables && !(home && *home); variables++)
        home = secure_getenv(*variables);

    char room[4096], joined[PATH_MAX];
    struct passwd user, *found = NULL;
    if (!(home && *home) && getpwuid_r(geteuid(), &user, room, sizeof(room), &found) == 0 && found)
        home = user.pw_dir;
    if (!(home && *home))
        return error_fail(error, "there is no home folder for %s; set EOSIN_HOME", rest);
    if ((size_t)snprintf(joined, sizeof(joined), "%s/%s", home, rest) >= sizeof(joined))
        return error_usage(error, "the path %.60s... is too long", joined);
    return ctl_absolute_path(path, joined, error);
}

static const char *const homes[] = {"EOSIN_HOME", "LTTNG_HOME", "HOME", NULL};

int ctl_home_path(char path[PATH_MAX], const char *rest, struct error *error)
{
    return under_first(path, homes, rest, error);
}

int ctl_lttng_home_path(char path[PATH_MAX], const char *rest, struct error *error)
{
    return under_first(path, homes + 1, rest, error);
}

struct ctl_stamp ctl_stamp_now(void)
{
    struct ctl_stamp stamp = {{0}};
    time_t now = time(NULL);
    struct tm local = {0};
    localtime_r(&now, &local);
    strftime(stamp.string, sizeof(stamp.string), "%Y%m%d-%H%M%S", &local);
    return stamp;
}

int ctl_default_output(char path[PATH_MAX], const char *name, bool dated, struct error *error)
{
    /* The name is cut so that the folder's stays within NAME_MAX. */
    char rest[NAME_MAX + 32];
    size_t length = (size_t)snprintf(rest, sizeof(rest), "eosin-traces/%.200s%s%s", name,
                                     dated ? "-" : "", dated ? ctl_stamp_now().string : "");
    for (unsigned repeat = 2; ctl_home_path(path, rest, error) == 0; repeat++) {
        if (access(path, F_OK) < 0)
            return 0;
        snprintf(rest + length, sizeof(rest) - length, "-%u", repeat);
    }
    return -1;
}

int ctl_set_output(struct json_object *description, const char *given, struct error *error)
{
    const char *mode = ctl_get_string(description, "mode");
    if (!mode || strcmp(mode, "snapshot") != 0)
        return ctl_put_path(description, "output", given, error);

    struct json_object *output = ctl_get(description, "snapshot_output");
    if (!output) {
        output = ctl_put(description, "snapshot_output", json_object_new_object());
        ctl_put_string(output, "name", "snapshot-1");
    }
    return ctl_put_path(output, "path", given, error);
}
