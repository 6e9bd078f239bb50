#include "ctf/snapshot_overlap.h"

#include <string.h>

#include "ctf/eosin_env.h"
#include "ctf/trace.h"

struct snapshot_span {
    const char *channel; /* NULL if the trace is no snapshot */
    int64_t begin, end;  /* in cycles */
};

static struct snapshot_span span_of(const struct trace *trace)
{
    const struct schema *schema = trace->schema;
    struct snapshot_span span = {schema_env_string(schema, ENV_SNAPSHOT_OF),
                                 value_integer_or(schema_env(schema, ENV_SNAPSHOT_BEGIN), -1),
                                 value_integer_or(schema_env(schema, ENV_SNAPSHOT_END), -1)};
    return span.begin < 0 || span.end < 0 || !schema->streams.count ? (struct snapshot_span){0}
                                                                    : span;
}

static bool is_of_channel(struct snapshot_span span, const char *channel)
{
    return span.channel && strcmp(span.channel, channel) == 0;
}

int64_t snapshot_repeats_until(const struct catalogue *catalogue, const struct trace *trace)
{
    struct snapshot_span own = span_of(trace);
    int64_t until = -1;
    bool is_listed_earlier = true;
    for (size_t i = 0; own.channel && i < catalogue->traces.count; i++) {
        struct snapshot_span other = span_of(catalogue->traces.items[i]);
        is_listed_earlier &= catalogue->traces.items[i] != trace;
        bool precedes = other.begin < own.begin || (other.begin == own.begin && is_listed_earlier);
        if (is_of_channel(other, own.channel) && precedes && other.end > until)
            until = other.end;
    }
    return until < 0 || until < own.begin ? INT64_MIN
                                          : stream_plan_time(trace->streams, (uint64_t)until);
}

size_t snapshot_count(const struct catalogue *catalogue)
{
    size_t most = 0, count = catalogue->traces.count;
    for (size_t i = 0; count - i > most; i++) {
        const char *channel = span_of(catalogue->traces.items[i]).channel;
        size_t found = 0;
        for (size_t j = i; channel && j < count; j++)
            found += is_of_channel(span_of(catalogue->traces.items[j]), channel);
        most = found > most ? found : most;
    }
    return most;
}
