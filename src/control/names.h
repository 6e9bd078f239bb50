/* The protocol's words for the public enumerations, and the numbers of users and groups. */
#pragma once

#include "control/connection.h"

/* Each ends with NULL, and is in the order of its enumeration. */
extern const char *const ctl_domain_words[], *const ctl_attribute_words[];

/* Puts `words[value]`. Fails if a caller passed what is not in the enumeration. */
int ctl_put_word(struct json_object *tree, const char *key, const char *const *words,
                 unsigned value, struct error *error);

/* Puts an event rule's members, but for its channel and domain. */
void ctl_put_event(struct json_object *event, const struct eosin_ctl_event *given);

/* Looks up a user's name for EOSIN_CTL_VUID, or a group's for EOSIN_CTL_VGID. */
bool ctl_find_id(enum eosin_ctl_attribute attribute, const char *name, uint32_t *id);
