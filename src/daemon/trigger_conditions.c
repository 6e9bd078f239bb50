/* The conditions that are about a session: its size, its memory and its rotations. */
#include "daemon/trigger_entry.h"

/* Its reason is only begun, for the caller to go on with. */
static struct firing *begin_firing(const struct trigger_entry *entry)
{
    struct firing *firing = firing_create();
    if (!firing)
        return NULL;
    text_format(&firing->condition, "%s %s", ctl_condition_words[entry->type],
                entry->watched.session);
    text_format(&firing->reason, "session %s ", entry->watched.session);
    firing_add_string(firing, "session", entry->watched.session);
    return firing;
}

struct usage {
    const char *channel;
    uint64_t size, capacity;
};

/* The named channel's, or else the fullest's. */
static struct usage measure(const struct session *session, const char *name)
{
    struct usage fullest = {0};
    for (size_t i = 0; i < session->channels.count; i++) {
        const struct session_channel *channel = session->channels.items[i];
        if (name ? strcmp(channel->settings.name, name) != 0 : !channel->settings.is_enabled)
            continue;
        struct figures figures = session_figures(session, channel);
        struct usage usage = {channel->settings.name,
                              session->flight ? figures.bytes : figures.waiting_bytes,
                              session_channel_memory(session, channel)};
        if (usage.size > usage.capacity || (session->flight && figures.overwritten))
            usage.size = usage.capacity;
        if (!fullest.channel || (double)usage.size / (double)usage.capacity >
                                    (double)fullest.size / (double)fullest.capacity)
            fullest = usage;
    }
    return fullest;
}

static bool comes_true(struct session_condition *watched, bool holds)
{
    bool held = watched->holds;
    watched->holds = holds;
    return holds && !held;
}

static void look_at_usage(struct trigger_entry *entry, const struct session *session)
{
    struct session_condition *watched = &entry->watched;
    struct usage usage = measure(session, watched->channel);
    double size = (double)usage.size;
    double limit =
        watched->ratio < 0 ? (double)watched->size : watched->ratio * (double)usage.capacity;
    if (!usage.channel ||
        !comes_true(watched,
                    entry->type == EOSIN_CTL_BUFFER_USAGE_HIGH ? size >= limit : size <= limit))
        return;
    struct firing *firing = begin_firing(entry);
    if (firing) {
        firing->value = size;
        text_format(&firing->reason, "has %s of %s in use in channel %s",
                    format_size(usage.size).string, format_size(usage.capacity).string,
                    usage.channel);
        firing_add_string(firing, "channel", usage.channel);
        firing_add_number(firing, "capacity", usage.capacity);
    }
    trigger_fire(entry->trigger, firing);
}

static void look_at_size(struct trigger_entry *entry, const struct session *session)
{
    uint64_t size = session_figures(session, NULL).bytes;
    if (!comes_true(&entry->watched, size >= entry->watched.size))
        return;
    struct firing *firing = begin_firing(entry);
    if (firing) {
        firing->value = (double)size;
        text_format(&firing->reason, "has recorded %s", format_size(size).string);
    }
    trigger_fire(entry->trigger, firing);
}

bool trigger_entry_look(struct trigger_entry *entry)
{
    struct session_condition *watched = &entry->watched;
    for (size_t i = 0; i < watched->waiting.count; i++)
        trigger_fire(entry->trigger, watched->waiting.items[i]);
    watched->waiting.count = 0;
    if (!watched->session || entry->removed || entry->type >= EOSIN_CTL_ROTATION_ONGOING)
        return false;

    const struct session *session = trigger_entry_session(entry, watched->session, NULL);
    if (!session)
        watched->holds = false;
    else if (entry->type == EOSIN_CTL_CONSUMED_SIZE)
        look_at_size(entry, session);
    else if (session->is_active)
        look_at_usage(entry, session);
    return session && session->is_active;
}

void trigger_entry_hear_rotation(struct trigger_entry *entry, const struct session *session,
                                 const char *path)
{
    if (entry->type != (path ? EOSIN_CTL_ROTATION_COMPLETED : EOSIN_CTL_ROTATION_ONGOING) ||
        entry->removed || !daemon_may_use(entry->owner.uid, session) ||
        strcmp(entry->watched.session, session->settings.name) != 0)
        return;
    struct firing *firing = begin_firing(entry);
    if (firing) {
        text_format(&firing->reason, "%s%s", path ? "has a new chunk, " : "is being rotated",
                    path ? path : "");
        firing->chunk = path ? strdup(path) : NULL;
        firing->details.failed |= path && !firing->chunk;
    }
    if (!array_push(&entry->watched.waiting, firing)) {
        firing_free(firing);
        trigger_fire(entry->trigger, NULL);
    }
}
