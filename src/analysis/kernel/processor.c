#include "analysis/kernel/processor.h"

#include "base/units.h"

static struct tenant *latest_tenant(struct processor *processor)
{
    return processor && processor->tenant_count
               ? &processor->tenants[(processor->tenant_count - 1) % RECENT_TENANTS]
               : NULL;
}

int64_t processor_tid(struct processor *processor)
{
    const struct tenant *tenant = latest_tenant(processor);
    return tenant ? tenant->task.number : -1;
}

void processor_begin_stay(struct processor *processor, int64_t time, struct culprit task)
{
    processor->tenants[processor->tenant_count++ % RECENT_TENANTS] = (struct tenant){time, task};
}

void processor_end_stay(struct processor *processor, struct culprit previous)
{
    struct tenant *tenant = latest_tenant(processor);
    if (tenant && tenant->task.number == previous.number)
        tenant->task = previous; /* an exec may have renamed it */
    else if (tenant)
        tenant->has_no_end = true;
}

struct culprit processor_longest_tenant(const struct processor *processor, int64_t since,
                                        int64_t now, struct culprit otherwise)
{
    const struct tenant *stays[RECENT_TENANTS];
    int64_t totals[RECENT_TENANTS], longest = 0;
    size_t count = 0;
    for (; processor && count < processor->tenant_count && count < RECENT_TENANTS && now > since;
         now = stays[count++]->start) {
        const struct tenant *stay = stays[count] =
            &processor->tenants[(processor->tenant_count - 1 - count) % RECENT_TENANTS];
        size_t first = 0;
        while (stays[first]->task.number != stay->task.number)
            first++;
        totals[count] = 0;
        if (stay->start >= since || !stay->has_no_end)
            totals[first] += time_between(stay->start > since ? stay->start : since, now);
        if (totals[first] > longest)
            longest = totals[first], otherwise = stay->task;
    }
    return otherwise;
}

bool processor_leave_interrupt(struct processor *processor, enum culprit_kind kind)
{
    size_t depth = processor->depth;
    while (depth && processor->interrupts[depth - 1].kind != kind)
        depth--;
    if (!depth)
        return false;
    processor->depth = depth - 1;
    return true;
}
