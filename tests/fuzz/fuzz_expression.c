/* The input is a filter, which is compiled and then evaluated for each event of the sample. */
#include "fuzz.h"
#include "sample_trace.h"

static void evaluate(const struct expression *expression, const struct event_class *class,
                     const struct sample_trace *sample)
{
    struct condition condition;
    struct error error;
    if (condition_bind(&condition, expression, class, &error) <= 0)
        return;
    for (size_t i = 0; i < sample->items.count; i++) {
        const struct event *event = sample->items.items[i].event;
        if (event && event->class == class)
            condition_holds(&condition, event);
    }
    condition_free(&condition);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct sample_trace *sample = sample_trace();
    char *source = input_string(data, size);
    struct expression *expression;
    struct error error;
    int result = expression_parse(&expression, source, &error);
    free(source);
    if (result == 0) {
        result = expression_check(expression, NULL, &sample->classes, &error);
        /* Also after a failed check: a class that appears later has had none. */
        for (size_t i = 0; i < sample->classes.count; i++)
            evaluate(expression, sample->classes.items[i], sample);
        expression_free(expression);
    }
    require(result == 0 || error.kind == ERROR_USAGE, error.message);
    return 0;
}
