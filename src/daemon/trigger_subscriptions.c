/* Who hears of the action "notify". A subscriber that does not read only misses notifications. */
#include <stdlib.h>

#include "daemon/members.h"
#include "daemon/trigger_entry.h"

enum {
    NAMES_MAX = 1024
};

static size_t find_name(const struct subscription *subscription, const char *name)
{
    size_t i = 0;
    while (i < subscription->names.count && strcmp(subscription->names.items[i], name) != 0)
        i++;
    return i;
}

static bool catch_up(struct subscription *subscription)
{
    if (!subscription->missed)
        return true;
    struct json_object *line = json_object_new_object();
    ctl_put_unsigned(line, "missed", subscription->missed);
    if (ctl_tree_is_whole(line) && peer_push(subscription->peer, line))
        subscription->missed = 0;
    json_object_put(line);
    return !subscription->missed;
}

void subscriptions_catch_up(struct daemon_triggers *triggers)
{
    for (size_t i = 0; i < triggers->subscriptions.count; i++)
        catch_up(triggers->subscriptions.items[i]);
}

/* The firing is JSON already, and goes out as it is rather than being parsed for the purpose. */
static struct json_object *make_line(const struct trigger_entry *entry, const struct firing *firing)
{
    struct text text = {0};
    text_format(&text, "{\"owner_uid\": %u, \"notification\": ", entry->owner.uid);
    firing_json(&text, firing, true);
    text_add_bytes(&text, "}", 2);
    struct json_object *line = text.failed ? NULL : json_object_new_object();
    if (line)
        json_object_set_serializer(line, json_object_userdata_to_json_string, text.data,
                                   json_object_free_userdata);
    else
        text_free(&text);
    return line;
}

void subscriptions_notify(const struct trigger_entry *entry, const struct firing *firing)
{
    const struct daemon_triggers *triggers = entry->daemon->triggers;
    struct json_object *line = NULL;
    for (size_t i = 0; i < triggers->subscriptions.count; i++) {
        struct subscription *subscription = triggers->subscriptions.items[i];
        uid_t user = subscription->peer->owner.uid;
        if ((user != 0 && user != entry->owner.uid) ||
            (!subscription->takes_all &&
             find_name(subscription, entry->config.name) == subscription->names.count))
            continue;
        if (!line)
            line = make_line(entry, firing);
        if (!line || !catch_up(subscription) || !peer_push(subscription->peer, line))
            subscription->missed++;
    }
    json_object_put(line);
}

static void forget_names(struct subscription *subscription)
{
    while (subscription->names.count)
        free(subscription->names.items[--subscription->names.count]);
}

static void drop(struct peer_attachment *attachment)
{
    struct subscription *subscription = (struct subscription *)attachment;
    struct daemon_triggers *triggers = subscription->peer->daemon->triggers;
    for (size_t i = 0; i < triggers->subscriptions.count; i++)
        if (triggers->subscriptions.items[i] == subscription)
            triggers->subscriptions.items[i] =
                triggers->subscriptions.items[--triggers->subscriptions.count];
    forget_names(subscription);
    free(subscription->names.items);
    free(subscription);
}

static struct subscription *subscription_of(struct request *request)
{
    struct daemon_triggers *triggers = request->daemon->triggers;
    for (size_t i = 0; i < triggers->subscriptions.count; i++)
        if (triggers->subscriptions.items[i]->peer == request->peer)
            return triggers->subscriptions.items[i];
    struct subscription *subscription = malloc(sizeof(*subscription));
    if (!subscription || !array_push(&triggers->subscriptions, subscription)) {
        free(subscription);
        error_fill_no_memory(&request->error);
        return NULL;
    }
    *subscription = (struct subscription){{drop}, request->peer};
    peer_attach(request->peer, &subscription->attachment);
    return subscription;
}

static bool any_notifies(const struct request *request, const char *name)
{
    const struct daemon_triggers *triggers = request->daemon->triggers;
    for (size_t i = 0; i < triggers->entries.count; i++) {
        const struct trigger_entry *entry = triggers->entries.items[i];
        if (!trigger_entry_is_visible(entry, request->owner.uid) ||
            (name && strcmp(entry->config.name, name) != 0))
            continue;
        for (size_t j = 0; j < entry->config.action_count; j++)
            if (entry->details[j].type == EOSIN_CTL_NOTIFY)
                return true;
    }
    return false;
}

int handle_subscribe(struct request *request)
{
    const char *name = NULL;
    struct subscription *subscription = subscription_of(request);
    if (!subscription || member_string(request->in, "trigger", &name, &request->error) < 0 ||
        (name && session_check_name("trigger", name, &request->error) < 0))
        return -1;
    if (!any_notifies(request, name))
        note(&request->notes, "no trigger %s%s%shas the action notify yet", name ? "named \"" : "",
             name ? name : "", name ? "\" " : "");
    subscription->takes_all |= !name;
    if (!name || find_name(subscription, name) < subscription->names.count)
        return 0;
    if (subscription->names.count == NAMES_MAX)
        return error_fail(&request->error, "a connection may subscribe to %d names", NAMES_MAX);
    char *copy = strdup(name);
    if (copy && array_push(&subscription->names, copy))
        return 0;
    free(copy);
    return error_no_memory(&request->error);
}

int handle_unsubscribe(struct request *request)
{
    const char *name = NULL;
    struct subscription *subscription = subscription_of(request);
    if (!subscription || member_string(request->in, "trigger", &name, &request->error) < 0)
        return -1;
    if (!name) {
        subscription->takes_all = false;
        forget_names(subscription);
        return 0;
    }
    size_t place = find_name(subscription, name);
    if (place == subscription->names.count)
        return error_fail(&request->error, "this connection has not subscribed to \"%s\" by name",
                          name);
    free(subscription->names.items[place]);
    subscription->names.items[place] = subscription->names.items[--subscription->names.count];
    return 0;
}
