/* Checks of what sessions need. None starts a daemon. */
#include <grp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "buffer/folder.h"
#include "control/connection.h"
#include "control/paths.h"
#include "doctor/doctor.h"
#include "wire/live_address.h"

enum {
    ANSWER_MS = 3000
};

static struct eosin_ctl *reach(const struct examination *examination)
{
    return eosin_ctl_new(&(struct eosin_ctl_options){sizeof(struct eosin_ctl_options),
                                                     examination->group, .timeout_ms = ANSWER_MS,
                                                     .never_start = true});
}

static const char *string_of(struct json_object *tree, const char *key)
{
    const char *string = ctl_get_string(tree, key);
    return string ? string : "";
}

static void examine_list(struct examination *examination, struct json_object *list)
{
    struct json_object *sessions = ctl_get(list, "sessions"), *untraced = ctl_get(list, "untraced");
    for (size_t i = 0; i < ctl_count(sessions); i++) {
        struct json_object *session = ctl_item(sessions, i);
        const char *failure = ctl_get_string(ctl_get(session, "status"), "write_error");
        if (failure)
            finding_add(examination, VERDICT_WARNING,
                        "session \"%s\" is losing events: %s\n"
                        "it goes on by itself once its output can be written.",
                        string_of(session, "name"), failure);
    }
    for (size_t i = 0; i < ctl_count(untraced); i++) {
        struct json_object *process = ctl_item(untraced, i);
        finding_add(examination, VERDICT_WARNING, "process %u (%s) is not traced: %s",
                    (unsigned)ctl_get_unsigned(process, "pid"), string_of(process, "name"),
                    string_of(process, "reason"));
    }
}

static void examine_answers(struct examination *examination, struct eosin_ctl *ctl)
{
    const char *version = string_of(ctl->result, "version");
    bool is_same = strcmp(version, EOSIN_VERSION) == 0;
    finding_add(examination, is_same ? VERDICT_OK : VERDICT_WARNING,
                "eosin %s serves %s, as process %u of user %u%s", version,
                string_of(ctl->result, "runtime"), (unsigned)ctl_get_unsigned(ctl->result, "pid"),
                (unsigned)ctl_get_unsigned(ctl->result, "uid"),
                is_same ? ""
                        : ", and this is " EOSIN_VERSION
                          "\nrun \"eosin daemon --stop\"; the next daemon resumes its sessions.");
    if (eosin_ctl_list_sessions(ctl) == 0)
        examine_list(examination, ctl->result);
    else
        finding_add(examination, VERDICT_WARNING, "%s", eosin_ctl_error_message(ctl));
}

void examine_daemon(struct examination *examination)
{
    struct eosin_ctl *ctl = reach(examination);
    if (!ctl)
        examination->arena.failed = true;
    else if (eosin_ctl_describe_daemon(ctl) == 0)
        examine_answers(examination, ctl);
    else if (eosin_ctl_error_kind(ctl) == EOSIN_CTL_NO_DAEMON)
        finding_add(examination, VERDICT_NOTE, "none runs; the first session command starts one");
    else
        finding_add(examination, VERDICT_WARNING, "%s", eosin_ctl_error_message(ctl));
    eosin_ctl_free(ctl);
}

void examine_group(struct examination *examination)
{
    const char *name = examination->group;
    const struct group *group = getgrnam(name);
    const char *chosen = secure_getenv(RUNTIME_VARIABLE);
    if (chosen && *chosen)
        finding_add(examination, VERDICT_OK,
                    RUNTIME_VARIABLE " is set, so a daemon serves a group only if given --group");
    else if (!group)
        finding_add(examination, VERDICT_NOTE,
                    "there is no group \"%s\", so root's daemon serves only root\n"
                    "to share it, make the group, add users to it, and restart the daemon.",
                    name);
    else if (geteuid() == 0)
        finding_add(examination, VERDICT_OK, "root's daemon also serves the group \"%s\"", name);
    else if (group->gr_gid == getegid() || group_member(group->gr_gid))
        finding_add(examination, VERDICT_OK,
                    "you are in \"%s\", so you use root's daemon if it runs", name);
    else
        finding_add(examination, VERDICT_NOTE,
                    "you are not in \"%s\", so your sessions record only your own programs\n"
                    "to use root's daemon, join the group and log in again.",
                    name);
}

static bool daemon_serves_port(const struct examination *examination)
{
    struct eosin_ctl *ctl = reach(examination);
    struct json_object *sessions =
        ctl && eosin_ctl_list_sessions(ctl) == 0 ? ctl_get(ctl->result, "sessions") : NULL;
    bool serves = false;
    for (size_t i = 0; i < ctl_count(sessions); i++)
        serves |=
            strstr(string_of(ctl_item(sessions, i), "live_url"), LIVE_USUAL_ADDRESS "/") != NULL;
    eosin_ctl_free(ctl);
    return serves;
}

void examine_live_port(struct examination *examination)
{
    union live_address address;
    struct error error;
    int fd =
        live_address_parse(&address, LIVE_USUAL_ADDRESS, strlen(LIVE_USUAL_ADDRESS), &error) < 0
            ? -1
            : live_address_listen(&address);
    int code = errno;
    if (fd >= 0) {
        close(fd);
        finding_add(examination, VERDICT_OK, LIVE_USUAL_ADDRESS " is free for live sessions");
    } else if (code == EADDRINUSE && daemon_serves_port(examination)) {
        finding_add(examination, VERDICT_OK, "the daemon serves viewers at " LIVE_USUAL_ADDRESS);
    } else {
        finding_add(examination, VERDICT_NOTE,
                    "live sessions cannot listen at " LIVE_USUAL_ADDRESS ": %s\n%s", strerror(code),
                    code == EADDRINUSE
                        ? "each takes another port and says which, unless create has --live-listen."
                        : "name another address with create --live-listen.");
    }
}

void examine_session_output(struct examination *examination)
{
    char path[PATH_MAX];
    struct error error;
    if (ctl_home_path(path, "eosin-traces", &error) < 0)
        finding_add(examination, VERDICT_WARNING, "%s", error.message);
    else
        examine_output_folder(examination, path, "sessions'");
}
