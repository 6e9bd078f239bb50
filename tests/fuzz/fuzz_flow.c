/* The input is a flow's definition, and after a NUL perhaps the fields to group by. */
#include "fuzz.h"
#include "render/flow/flow_json.h"
#include "render/flow/flow_text.h"
#include "sample_trace.h"

static void follow(struct flow *flow, const struct sample_trace *sample, bool unicode)
{
    struct error error;
    for (size_t i = 0; i < sample->items.count; i++)
        require_success(flow_offer(flow, &sample->items.items[i], &error), &error);
    flow_advance(flow, INT64_MAX);

    const struct flow_results *results = flow_results(flow);
    for (size_t i = 0; i < results->definition->stages.count; i++)
        require(results->stages[i].stopped <= results->stages[i].reached,
                "more chains stopped at a stage than reached it");

    struct text out = {0};
    struct flow_view view = {UINT64_MAX, .why = true, .charts = true};
    flow_text(&(struct page){&out, .unicode = unicode, .color = unicode}, results, view);
    flow_json(&(struct json){.out = &out}, results, view);
    require(!out.failed, "out of memory");
    text_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct sample_trace *sample = sample_trace();
    char *source = input_string(data, size);
    size_t used = strlen(source) + 1;
    char *group_by = used < size ? input_string(data + used, size - used) : NULL;

    /* The length chooses the options, so that every byte is free to be text. */
    struct flow_options options = {
        {size % 2 ? FLOW_DEFAULT_SKEW : 0, size % 3 ? FLOW_DEFAULT_MAX_OPEN : 2},
        2,
        group_by,
        .why = true,
        .timeline = true};
    struct flow *flow;
    struct error error;
    int result = flow_create(&flow, source, &options, &error);
    if (result == 0) {
        result = flow_check_names(flow, &sample->classes, &error);
        if (result == 0)
            follow(flow, sample, size % 5 < 2);
        flow_free(flow);
    }
    require(result == 0 || error.kind == ERROR_USAGE, error.message);
    free(group_by);
    free(source);
    return 0;
}
