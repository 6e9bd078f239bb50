/*
 * Describing a firing takes some microseconds, which the watcher must not spend on every event. So
 * each firing is paid for with a little trace time, and a trigger may run a second into debt: it
 * can fire 20,000 times at once, and as many times each second after that.
 */
#include "trigger/admission.h"

enum {
    PRICE_NS = 50 * NS_PER_US,
    BYTES_AT_THAT_PRICE = 4096,
    CREDIT_NS = NS_PER_S,
    WAITING_COUNT_MAX = 20000,
    WAITING_SIZE_MAX = 32 << 20,
};

static bool has_room(const struct admission *admission, int64_t time)
{
    return time_between(time, admission->paid_until) < CREDIT_NS &&
           admission->waiting_count < WAITING_COUNT_MAX &&
           admission->waiting_size < WAITING_SIZE_MAX;
}

uint32_t admission_ask(struct admission *admission, int64_t time)
{
    const struct trigger_config *config = admission->config;
    uint64_t number = admission->fired + admission->skipped + 1;
    uint32_t due = 0;
    bool is_only_chance = false;
    for (size_t i = 0; i < config->action_count; i++) {
        const struct trigger_action *action = &config->actions[i];
        uint64_t every = action->every ? action->every : 1;
        if (action->only_once ? number == every : every == 1 || number % every == 0) {
            due |= 1U << i;
            is_only_chance |= action->only_once;
        }
    }
    if (due && !is_only_chance && !has_room(admission, time)) {
        admission->skipped++;
        return 0;
    }
    if (admission->paid_until < time)
        admission->paid_until = time;
    admission->fired++;
    return due;
}

bool admission_seal(struct admission *admission, struct firing *firing, uint32_t due)
{
    if (firing) {
        text_add_char(&firing->condition, '\0');
        text_add_char(&firing->reason, '\0');
    }
    if (!firing || firing->condition.failed || firing->reason.failed || firing->details.failed) {
        firing_free(firing);
        admission->fired--;
        admission->skipped++;
        return false;
    }
    firing->condition.length--;
    firing->reason.length--;
    firing->name = admission->config->goes_by_rule ? NULL : admission->config->name;
    if (!firing->name)
        firing->name = firing->rule ? firing->rule->name : "trigger";
    firing->number = admission->fired + admission->skipped;
    firing->due = due;
    firing->size = sizeof(*firing) + firing->details.capacity;
    admission->paid_until += PRICE_NS * (int64_t)(1 + firing->details.length / BYTES_AT_THAT_PRICE);
    admission->waiting_count++;
    admission->waiting_size += firing->size;
    return true;
}

void admission_release(struct admission *admission, struct firing *firing)
{
    admission->waiting_count--;
    admission->waiting_size -= firing->size;
    firing_free(firing);
}
