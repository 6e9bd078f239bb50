/*
 * The bodies of the public macros. They are made of four parts that each language supplies:
 *
 *     EOSIN_DESCRIBE_   checks the fields and declares their types, evaluating nothing
 *     EOSIN_SITE_       declares a pointer to a site with those fields
 *     EOSIN_EMIT_       evaluates the fields into a record
 *     EOSIN_CAPTURE_    evaluates the fields into a struct eosin_capture
 */
#ifndef EOSIN_ENABLED_H
#define EOSIN_ENABLED_H

#include "each.h"
#include "write.h"

#ifdef __cplusplus
#include "fields_cpp.h"
#else
#include "fields_c.h"
#endif

#define EOSIN_TRACE_(level, text, e, ...)                          \
    do {                                                           \
        EOSIN_DESCRIBE_(e, e##__VA_ARGS__)                         \
        EOSIN_SITE_(eosin_site_, EOSIN_KIND_EVENT, level, text)    \
        unsigned eosin_on_ = eosin_gate_(eosin_site_);             \
        if (eosin_on_) {                                           \
            EOSIN_EMIT_(eosin_site_, eosin_on_, e, e##__VA_ARGS__) \
        }                                                          \
    } while (0)

#define EOSIN_SPAN_(unique, text, e, ...)                                                         \
    char EOSIN_JOIN_(eosin_room_, unique)[EOSIN_CAPTURE_ROOM];                                    \
    struct eosin_capture EOSIN_JOIN_(eosin_span_, unique)                                         \
        __attribute__((cleanup(eosin_capture_end_), unused)) = __extension__({                    \
            EOSIN_DESCRIBE_(e, e##__VA_ARGS__)                                                    \
            EOSIN_SITE_(eosin_begin_, EOSIN_KIND_BEGIN, EOSIN_DEBUG_LINE, text)                   \
            EOSIN_SITE_(eosin_end_, EOSIN_KIND_END, EOSIN_DEBUG_LINE, text)                       \
            struct eosin_capture eosin_kept_ = {0, 0, 0};                                         \
            if (eosin_gate_(eosin_begin_) || eosin_gate_(eosin_end_)) {                           \
                EOSIN_CAPTURE_(&eosin_kept_, EOSIN_JOIN_(eosin_room_, unique), e, e##__VA_ARGS__) \
                eosin_write_(eosin_begin_, eosin_kept_.bytes, eosin_kept_.size);                  \
                eosin_kept_.end = eosin_end_;                                                     \
            }                                                                                     \
            eosin_kept_;                                                                          \
        }) EOSIN_FORBID_JUMPS_(unique)

#define EOSIN_STATE_(kind, function, text, e, ...)                        \
    do {                                                                  \
        EOSIN_DESCRIBE_(e, e##__VA_ARGS__)                                \
        EOSIN_SITE_(eosin_site_, kind, EOSIN_DEBUG_LINE, text)            \
        char eosin_room_[EOSIN_CAPTURE_ROOM];                             \
        struct eosin_capture eosin_kept_ = {0, 0, 0};                     \
        eosin_room_[0] = 0; /* else GCC warns of a fact with no fields */ \
        EOSIN_CAPTURE_(&eosin_kept_, eosin_room_, e, e##__VA_ARGS__)      \
        function(eosin_site_, eosin_kept_.bytes, eosin_kept_.size);       \
        eosin_capture_end_(&eosin_kept_);                                 \
    } while (0)

/* This may stand in a field, where the macros that walk fields cannot expand again. */
#define EOSIN_ENABLED_(text)                                              \
    __extension__({                                                       \
        EOSIN_NO_FIELDS_                                                  \
        EOSIN_SITE_(eosin_site_, EOSIN_KIND_NAME, EOSIN_DEBUG_LINE, text) \
        eosin_gate_(eosin_site_) != 0;                                    \
    })

#define EOSIN_PRINTF_(...)                                                           \
    do {                                                                             \
        EOSIN_DESCRIBE_(, _printf, "")                                               \
        EOSIN_SITE_(eosin_site_, EOSIN_KIND_EVENT, EOSIN_DEBUG, "eosin:printf, msg") \
        if (eosin_gate_(eosin_site_))                                                \
            eosin_write_formatted(eosin_site_, __VA_ARGS__);                         \
    } while (0)

#define EOSIN_UNSUPPORTED_(field)                                                              \
    "eosin: the field " field " has a type that cannot be traced; use an integer of up to 64 " \
    "bits, a float, a double, a string, a pointer, or a wrapper such as eosin_bytes"

#endif
