#include "doctor/doctor.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void finding_add(struct examination *examination, enum verdict verdict, const char *format, ...)
{
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof(message), format, arguments);
    va_end(arguments);

    struct arena *arena = &examination->arena;
    size_t length = strcspn(message, "\n");
    struct finding finding = {examination->check, verdict,
                              arena_string_bytes(arena, message, length),
                              message[length] ? arena_string(arena, message + length + 1) : NULL};
    (void)arena_push(arena, &examination->findings, finding);
}

static void examine_build(struct examination *examination)
{
    const struct {
        bool is_there;
        const char *library, *use, *package;
    } parts[] = {
        {HAS_JSON_C, "json-c", "sessions and reading CTF 2", "install libjson-c-dev"},
        {HAS_EXPAT, "expat", "loading LTTng's saved sessions",
         HAS_JSON_C ? "install libexpat1-dev" : "install libjson-c-dev and libexpat1-dev"},
        {examination->has_html, "uPlot", "--html", "run \"npm ci\" in web/"},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (parts[i].is_there)
            finding_add(examination, VERDICT_OK, "with %s, for %s", parts[i].library, parts[i].use);
        else
            finding_add(examination, VERDICT_NOTE,
                        "without %s, which is needed for %s\n%s, and build eosin again.",
                        parts[i].library, parts[i].use, parts[i].package);
    }
}

static const struct {
    const char *name;
    void (*examine)(struct examination *examination);
} checks[] = {
    {"runtime", examine_runtime},       {"recording", examine_recording},
    {"leftovers", examine_leftovers},   {"clock", examine_clock},
    {"inotify", examine_inotify},       {"descriptors", examine_descriptors},
    {"file-size", examine_file_size},   {"counters", examine_counters},
    {"output", examine_output},
#if HAS_JSON_C
    {"output", examine_session_output}, {"daemon", examine_daemon},
    {"group", examine_group},           {"live-port", examine_live_port},
#endif
    {"build", examine_build},           {"babeltrace2", examine_babeltrace},
};

int examination_run(struct examination *examination, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        examination->check = checks[i].name;
        checks[i].examine(examination);
    }
    return examination->arena.failed ? error_no_memory(error) : 0;
}

void examination_free(struct examination *examination)
{
    arena_free(&examination->arena);
}
