/* What the daemon keeps in its runtime folder, so that the next one resumes its sessions. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/units.h"
#include "buffer/stamps.h"
#include "daemon/daemon.h"
#include "daemon/description.h"
#include "daemon/members.h"
#include "recover/handover.h"

#define STATE_NAME "daemon.json"
#define STATE_DRAFT "." STATE_NAME
#define STATE_SET_ASIDE STATE_NAME ".unread"

enum {
    STATE_VERSION = 1
};

static void save_session(struct json_object *tree, const struct daemon_session *entry)
{
    const struct session *session = entry->session;
    struct json_object *description = ctl_put(tree, "description", json_object_new_object());
    describe_settings(description, session);
    if (!session->is_open)
        ctl_put_bool(description, "active", entry->wants_start);
    put_owner(tree, "owner", &session->settings.owner);
    ctl_put_bool(tree, "flat", session->settings.is_flat);
    ctl_put_bool(tree, "current", entry->is_current);
    ctl_put_bool(tree, "current_for_root", entry->is_current_for_root);
    ctl_put_unsigned(tree, "claim", session->chunk.claim);
    ctl_put_unsigned(tree, "chunk", session->chunk.number);
    ctl_put_signed(tree, "chunk_began", session->chunk.began);
    ctl_put_unsigned(tree, "snapshots", session->snapshots_asked);
    ctl_put_string(tree, "mirror", session->mirror);
}

static struct json_object *gather(struct daemon *daemon)
{
    struct json_object *state = json_object_new_object();
    ctl_put_unsigned(state, "version", STATE_VERSION);
    struct json_object *sessions = ctl_put(state, "sessions", json_object_new_array());
    for (size_t i = 0; i < daemon->sessions.count; i++) {
        const struct daemon_session *entry = daemon->sessions.items[i];
        if (!entry->is_transient && !entry->request)
            save_session(ctl_put(sessions, NULL, json_object_new_object()), entry);
    }
    for (const struct daemon_part *const *part = daemon_parts; *part; part++) {
        struct json_object *earlier = ctl_get(daemon->saved, (*part)->name);
        if ((*part)->save)
            ctl_put(state, (*part)->name,
                    earlier ? json_object_get(earlier) : (*part)->save(daemon));
    }
    return state;
}

void daemon_save(struct daemon *daemon)
{
    if (!daemon->state_has_changed || daemon->is_ending)
        return;
    int folder = daemon->runtime.folder;
    struct json_object *state = gather(daemon);
    const char *text = ctl_tree_is_whole(state) ? ctl_tree_text(state) : NULL;
    int fd =
        openat(folder, STATE_DRAFT, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    daemon->state_is_unsaved = !text || fd < 0 || !write_bytes_at(fd, text, strlen(text), 0) ||
                               renameat(folder, STATE_DRAFT, folder, STATE_NAME) < 0;
    daemon->state_has_changed = false;
    if (fd >= 0)
        close(fd);
    json_object_put(state);
}

static int resume_session(struct daemon *daemon, struct json_object *saved,
                          struct handover *handover, struct error *error)
{
    struct session_origin origin = {
        .chunk = {(unsigned)ctl_get_unsigned(saved, "claim"), ctl_get_unsigned(saved, "chunk"),
                  ctl_get_signed(saved, "chunk_began")},
        .is_flat = ctl_get_bool(saved, "flat"),
    };
    struct daemon_session *entry;
    struct json_object *description = ctl_get(saved, "description");
    const char *mirror = ctl_get_string(saved, "mirror");
    if (member_owner(saved, "owner", &origin.owner, error) < 0)
        return -1;
    /* The earlier daemon's traces are as it left them, and so are the programs' buffers. */
    handover_complete(handover, ctl_get_string(description, "output"), &origin.owner);
    handover_complete(handover, mirror, &origin.owner);
    if (daemon_add_session(daemon, description, &origin, &entry, error) < 0)
        return -1;
    entry->is_current = ctl_get_bool(saved, "current");
    entry->is_current_for_root = ctl_get_bool(saved, "current_for_root");
    entry->session->snapshots_asked = ctl_get_unsigned(saved, "snapshots");
    if (mirror)
        note(&entry->session->log.notes, "what session \"%s\" held before the restart is in %s",
             entry->session->settings.name, mirror);
    return 0;
}

void daemon_mark_alive(const struct daemon *daemon)
{
    utimensat(daemon->runtime.folder, STATE_NAME, NULL, AT_SYMLINK_NOFOLLOW);
}

/* On CLOCK_MONOTONIC, as near as the time of day can tell. */
static uint64_t last_changed(int fd)
{
    struct stat status = {0};
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    fstat(fd, &status);
    uint64_t age = clock_ns(CLOCK_REALTIME) -
                   ((uint64_t)status.st_mtim.tv_sec * NS_PER_S + (uint64_t)status.st_mtim.tv_nsec);
    return age < now ? now - age : now;
}

void daemon_resume(struct daemon *daemon)
{
    int folder = daemon->runtime.folder;
    int fd = openat(folder, STATE_NAME, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    daemon->absent_since = last_changed(fd);
    daemon->saved = json_object_from_fd(fd);
    close(fd);
    bool is_whole = ctl_get_unsigned(daemon->saved, "version") == STATE_VERSION;
    if (!is_whole) {
        json_object_put(daemon->saved);
        daemon->saved = NULL;
    }

    struct handover handover = {daemon->host.notes};
    handover_begin(&handover, daemon->runtime.path);
    struct json_object *sessions = ctl_get(daemon->saved, "sessions");
    for (size_t i = 0; i < ctl_count(sessions); i++) {
        struct error error;
        if (resume_session(daemon, ctl_item(sessions, i), &handover, &error) == 0)
            continue;
        const char *name = ctl_get_string(ctl_get(ctl_item(sessions, i), "description"), "name");
        note(&daemon->news.notes, "cannot resume session \"%s\": %s", name ? name : "",
             error.message);
        is_whole = false;
    }
    handover_end(&handover);
    if (is_whole)
        return;
    unlinkat(folder, STATE_SET_ASIDE, 0);
    linkat(folder, STATE_NAME, folder, STATE_SET_ASIDE, 0);
    note(&daemon->news.notes,
         "not all of the earlier daemon's state could be used; it is kept as %s/" STATE_SET_ASIDE,
         daemon->runtime.path);
    daemon->state_has_changed = true;
}

void daemon_resume_parts(struct daemon *daemon)
{
    struct json_object *saved = daemon->saved;
    for (const struct daemon_part *const *part = daemon_parts; saved && *part; part++)
        if ((*part)->resume && ctl_get(saved, (*part)->name))
            (*part)->resume(daemon, ctl_get(saved, (*part)->name));
    daemon->saved = NULL;
    json_object_put(saved);
}
