#include "buffer/selection.h"

#include <string.h>

#include "base/glob.h"

/* An entry is one of these letters and then: a gate and two levels; or a pattern and a NUL. */
enum {
    RULE = 'r',
    INCLUDE = '+',
    EXCLUDE = '-',
    RULE_SIZE = 4
};

static bool add_entry(struct selection *selection, char letter, const void *rest, size_t size)
{
    /* Room stays for the NUL that selection_copy() adds. */
    if (size + 2 > RULES_SIZE - selection->size)
        return false;
    selection->rules[selection->size] = letter;
    memcpy(selection->rules + selection->size + 1, rest, size);
    selection->size += (uint32_t)size + 1;
    return true;
}

bool selection_add_rule(struct selection *selection, uint8_t gate, uint8_t most_severe,
                        uint8_t least_severe)
{
    const uint8_t rest[RULE_SIZE - 1] = {gate, most_severe, least_severe};
    return add_entry(selection, RULE, rest, sizeof(rest));
}

bool selection_add_pattern(struct selection *selection, const char *pattern, bool excludes)
{
    return add_entry(selection, excludes ? EXCLUDE : INCLUDE, pattern, strlen(pattern) + 1);
}

uint8_t selection_gate(const struct selection *selection, const char *name, uint8_t level)
{
    const char *at = selection->rules, *end = at + selection->size;
    uint8_t gate = 0;

    while (end - at >= RULE_SIZE && *at == RULE) {
        const uint8_t *rule = (const uint8_t *)at;
        bool included = false, excluded = false;
        for (at += RULE_SIZE; at < end && *at != RULE; at += strlen(at) + 1)
            if (name && *at && glob_match(at + 1, name))
                *(*at == EXCLUDE ? &excluded : &included) = true;
        if (!name)
            gate = EOSIN_GATE_ON | GATE_UNDESCRIBED;
        else if (included && !excluded && level >= rule[2] && level <= rule[3])
            gate |= rule[1];
    }
    return gate & ~EOSIN_GATE_UNBOUND;
}

void selection_copy(struct selection *to, const struct selection *from)
{
    memcpy(to, from, offsetof(struct selection, rules));
    if (to->size >= RULES_SIZE || to->counter_count > COUNTERS_MAX)
        to->size = to->counter_count = 0;
    memcpy(to->rules, from->rules, to->size);
    to->rules[to->size] = '\0';
}

void event_name(char name[EVENT_NAME_MAX], const char *described, unsigned kind)
{
    const char *suffix = "";
    if (kind == EOSIN_KIND_BEGIN || kind == EOSIN_KIND_END)
        suffix = kind == EOSIN_KIND_BEGIN ? "_begin" : "_end";
    size_t length = strnlen(described, EVENT_NAME_MAX - sizeof("_begin"));
    memcpy(name, described, length);
    memcpy(name + length, suffix, strlen(suffix) + 1);
}
