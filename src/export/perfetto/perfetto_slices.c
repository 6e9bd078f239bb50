#include "export/perfetto/perfetto_slices.h"

#include <ctype.h>

enum {
    MAX_DEPTH = 250 /* some versions of Perfetto drop what lies deeper than 255 */
};

static const struct affix {
    const char *text;
    enum perfetto_event_type type;
} call_prefixes[] = {
    {"syscall_entry_", PF_SLICE_BEGIN},
    {"syscall_exit_", PF_SLICE_END},
    {"compat_syscall_entry_", PF_SLICE_BEGIN},
    {"compat_syscall_exit_", PF_SLICE_END},
    /* perf's */
    {"syscalls:sys_enter_", PF_SLICE_BEGIN},
    {"syscalls:sys_exit_", PF_SLICE_END},
    /* LTTng's before 2.6 */
    {"sys_", PF_SLICE_BEGIN},
    {"compat_sys_", PF_SLICE_BEGIN},
    {"exit_syscall", PF_SLICE_END},
};

static const struct affix suffixes[] = {
    {"begin", PF_SLICE_BEGIN}, {"start", PF_SLICE_BEGIN}, {"end", PF_SLICE_END},
    {"entry", PF_SLICE_BEGIN}, {"enter", PF_SLICE_BEGIN}, {"exit", PF_SLICE_END},
};

/* All system calls are of one kind, as an exit need not have its entry's name. */
static bool name_call(struct slice_role *role, struct text *name, const char *event)
{
    for (size_t i = 0; i < COUNT_OF(call_prefixes); i++) {
        size_t length = strlen(call_prefixes[i].text);
        if (strncmp(event, call_prefixes[i].text, length) == 0) {
            role->type = call_prefixes[i].type;
            text_format(name, "sys_%s", event + length);
            return true;
        }
    }
    return false;
}

static bool name_pair(struct slice_role *role, struct text *name, const char *event)
{
    size_t length = strlen(event);
    while (length && isalpha((unsigned char)event[length - 1]))
        length--;
    if (length < 2 || !strchr("_.:", event[length - 1]))
        return false;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (strcmp(event + length, suffixes[i].text) == 0) {
            role->type = suffixes[i].type;
            text_add_bytes(name, event, length - 1);
            return true;
        }
    }
    return false;
}

/* The name is "" for system calls. */
static struct slice_kind *find_kind(struct perfetto_slices *slices, const char *name)
{
    struct key *key = &slices->packets->key;
    key_clear(key);
    if (!key_add(key, &(struct value){VALUE_STRING, .string = {name, strlen(name)}}))
        return NULL;
    struct key_entry *known = key_table_find(&slices->kinds, key);
    if (known)
        return OWNER_OF(known, struct slice_kind);

    struct slice_kind *kind =
        arena_allocate(&slices->packets->arena, sizeof(*kind) + key_size(key));
    if (!kind)
        return NULL;
    kind->is_call = !*name;
    kind->is_interrupt = strstr(name, "irq") || strstr(name, "timer_expire");
    key_entry_set(&kind->entry, key);
    return key_table_add(&slices->kinds, &kind->entry) ? kind : NULL;
}

void perfetto_slices_learn(struct perfetto_slices *slices, struct slice_role *role,
                           const struct event_class *class, bool in_kernel)
{
    *role = (struct slice_role){PF_INSTANT, .in_kernel = in_kernel};
    if (class->replayed)
        return;
    struct text name = {0};
    bool is_call = in_kernel && name_call(role, &name, class->name);
    if (!is_call && !name_pair(role, &name, class->name))
        return;

    role->name = arena_string(&slices->packets->arena, text_string(&name));
    struct slice_kind *kind =
        role->name && !name.failed ? find_kind(slices, is_call ? "" : role->name) : NULL;
    text_free(&name);
    if (!kind) {
        perfetto_no_memory(slices->packets);
        return;
    }
    kind->has_begin |= role->type == PF_SLICE_BEGIN;
    kind->has_end |= role->type == PF_SLICE_END;
    role->kind = kind;
}

/* Ends the innermost slices, until `depth` are left. */
static void unwind(struct perfetto_slices *slices, struct track *track, size_t depth, uint64_t time,
                   const char *reason)
{
    for (; track->open.count > depth; track->open.count--) {
        perfetto_event_begin(slices->packets, PF_SLICE_END, track->uuid, NULL);
        perfetto_annotate_string(slices->packets, "cut_short", reason);
        perfetto_packet_end_at(slices->packets, time);
    }
}

static void cut(struct perfetto_slices *slices, struct track *track, size_t depth, uint64_t time,
                const char *reason)
{
    slices->cut_short += track->open.count - depth;
    unwind(slices, track, depth, time, reason);
}

static enum perfetto_event_type begin_slice(struct perfetto_slices *slices, struct track *track,
                                            const struct slice_role *role, uint64_t time)
{
    /* A thread that runs its own code, or makes a call, has left the call that it was in. */
    if (role->kind->is_call || !role->in_kernel)
        for (size_t depth = 0; depth < track->open.count; depth++)
            if (track->open.items[depth]->is_call)
                cut(slices, track, depth, time, "its exit is not in the trace");
    /* Begins that never end would pile up for good. Starting afresh keeps the later pairs right. */
    if (track->open.count == MAX_DEPTH)
        cut(slices, track, 0, time, "too many slices were open");
    if (!array_push(&track->open, role->kind))
        perfetto_no_memory(slices->packets);
    return PF_SLICE_BEGIN;
}

static enum perfetto_event_type end_slice(struct perfetto_slices *slices, struct track *track,
                                          const struct slice_kind *kind, uint64_t time)
{
    for (size_t depth = track->open.count; depth > 0; depth--) {
        if (track->open.items[depth - 1] == kind) {
            cut(slices, track, depth, time, "the slice around it ended first");
            track->open.count--;
            return PF_SLICE_END;
        }
    }
    slices->lone_ends++;
    return PF_INSTANT;
}

enum perfetto_event_type perfetto_slices_admit(struct perfetto_slices *slices, struct track *track,
                                               const struct slice_role *role, uint64_t time)
{
    /* Perfetto sorts by time, and would meet an end before its begin. */
    if (time < track->time)
        cut(slices, track, 0, track->time, "time went backwards");
    track->time = time;

    const struct slice_kind *kind = role->kind;
    if (!kind || !kind->has_begin || !kind->has_end)
        return PF_INSTANT;
    /* A thread may leave its CPU in the middle of a call. */
    if (role->in_kernel && track->kind != TRACK_THREAD && track->kind != TRACK_INTERRUPTS)
        return PF_INSTANT;
    return role->type == PF_SLICE_BEGIN ? begin_slice(slices, track, role, time)
                                        : end_slice(slices, track, kind, time);
}

void perfetto_slices_end_all(struct perfetto_slices *slices, struct track *track, uint64_t time)
{
    unwind(slices, track, 0, time > track->time ? time : track->time, "its thread ended");
}

void perfetto_slices_free(struct perfetto_slices *slices)
{
    key_table_free(&slices->kinds);
}
