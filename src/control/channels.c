/* The public calls that choose what a session records. */
#include "control/names.h"

#define DEFAULT_CHANNEL "channel0"

static int send_in_domain(struct eosin_ctl *ctl, struct json_object *request,
                          enum eosin_ctl_domain domain)
{
    if (ctl_put_word(request, "domain", ctl_domain_words, domain, &ctl->error) < 0)
        return ctl_abandon(request);
    return ctl_send(ctl, request);
}

int eosin_ctl_enable_channel(struct eosin_ctl *ctl, const char *session,
                             const struct eosin_ctl_channel *options)
{
    struct eosin_ctl_channel given;
    struct json_object *request = ctl_begin(ctl, "enable-channel", session);
    struct json_object *channel = ctl_put(request, "channel", json_object_new_object());
    if (ctl_copy_options(&given, sizeof(given), options, &ctl->error) < 0 ||
        ctl_put_word(channel, "domain", ctl_domain_words, given.domain, &ctl->error) < 0)
        return ctl_abandon(request);
    ctl_put_string(channel, "name", given.name ? given.name : DEFAULT_CHANNEL);
    ctl_put_bool(channel, "overwrite", given.overwrite);
    ctl_put_signed(channel, "blocking_timeout_us", given.blocking_timeout_us);
    ctl_put_unsigned(channel, "subbuf_size", given.subbuf_size);
    ctl_put_unsigned(channel, "num_subbuf", given.num_subbuf);
    ctl_put_unsigned(channel, "tracefile_size", given.tracefile_size);
    ctl_put_unsigned(channel, "tracefile_count", given.tracefile_count);
    ctl_put_unsigned(channel, "switch_timer_us", given.switch_timer_us);
    return ctl_send(ctl, request);
}

int eosin_ctl_disable_channel(struct eosin_ctl *ctl, const char *session,
                              enum eosin_ctl_domain domain, const char *channel)
{
    struct json_object *request = ctl_begin(ctl, "disable-channel", session);
    ctl_put_string(request, "channel", channel ? channel : DEFAULT_CHANNEL);
    return send_in_domain(ctl, request, domain);
}

void ctl_put_event(struct json_object *event, const struct eosin_ctl_event *given)
{
    ctl_put_string(event, "pattern", given->pattern ? given->pattern : "*");
    ctl_put_strings(event, "exclusions", given->exclusions);
    ctl_put_string(event, "filter", given->filter);
    if (given->levels != EOSIN_CTL_ANY_LEVEL)
        ctl_put_signed(event, "least_severe", given->level);
    if (given->levels == EOSIN_CTL_EXACTLY)
        ctl_put_signed(event, "most_severe", given->level);
}

int eosin_ctl_enable_event(struct eosin_ctl *ctl, const char *session,
                           const struct eosin_ctl_event *options)
{
    struct eosin_ctl_event given;
    struct json_object *request = ctl_begin(ctl, "enable-event", session);
    if (ctl_copy_options(&given, sizeof(given), options, &ctl->error) < 0)
        return ctl_abandon(request);
    ctl_put_string(request, "channel", given.channel);
    ctl_put_event(ctl_put(request, "event", json_object_new_object()), &given);
    return send_in_domain(ctl, request, given.domain);
}

int eosin_ctl_disable_event(struct eosin_ctl *ctl, const char *session,
                            enum eosin_ctl_domain domain, const char *channel, const char *pattern)
{
    struct json_object *request = ctl_begin(ctl, "disable-event", session);
    ctl_put_string(request, "channel", channel);
    ctl_put_string(request, "pattern", pattern);
    return send_in_domain(ctl, request, domain);
}

int eosin_ctl_add_context(struct eosin_ctl *ctl, const char *session, enum eosin_ctl_domain domain,
                          const char *channel, const char *context)
{
    struct json_object *request = ctl_begin(ctl, "add-context", session);
    ctl_put_string(request, "channel", channel);
    ctl_put_string(request, "context", context);
    return send_in_domain(ctl, request, domain);
}

static int send_values(struct eosin_ctl *ctl, struct json_object *request,
                       enum eosin_ctl_domain domain, enum eosin_ctl_attribute attribute,
                       const uint32_t *values, size_t count)
{
    if (ctl_put_word(request, "attribute", ctl_attribute_words, attribute, &ctl->error) < 0)
        return ctl_abandon(request);
    struct json_object *list = values ? ctl_put(request, "values", json_object_new_array()) : NULL;
    for (size_t i = 0; values && i < count; i++)
        ctl_put_unsigned(list, NULL, values[i]);
    return send_in_domain(ctl, request, domain);
}

int eosin_ctl_track(struct eosin_ctl *ctl, const char *session, enum eosin_ctl_domain domain,
                    enum eosin_ctl_attribute attribute, const uint32_t *values, size_t count)
{
    return send_values(ctl, ctl_begin(ctl, "track", session), domain, attribute, values, count);
}

int eosin_ctl_untrack(struct eosin_ctl *ctl, const char *session, enum eosin_ctl_domain domain,
                      enum eosin_ctl_attribute attribute, const uint32_t *values, size_t count)
{
    return send_values(ctl, ctl_begin(ctl, "untrack", session), domain, attribute, values, count);
}
