/* The public macros under -DEOSIN_DISABLE. Fields are still named, so that none counts as unused.
 */
#ifndef EOSIN_DISABLED_H
#define EOSIN_DISABLED_H

#include "each.h"

/* A cast to void would have Clang's lambdas capture constants, which a real event does not. */
#ifdef __cplusplus
extern "C++" {
#include <type_traits>
template <class T, std::enable_if_t<std::is_scalar_v<T>, int> = 0> void eosin_mention_(T);
template <class T, std::enable_if_t<std::is_class_v<T>, int> = 0> void eosin_mention_(const T &);
}
#else
#define eosin_mention_ (void)
#endif

#define EOSIN_MENTION_(n, e, field) eosin_mention_((EOSIN_EXPRESSION_(e, e##field)));
#define EOSIN_TRACE_(level, text, e, ...)                  \
    do {                                                   \
        if (0) {                                           \
            EOSIN_EACH_(EOSIN_MENTION_, e, e##__VA_ARGS__) \
        }                                                  \
    } while (0)
#define EOSIN_SPAN_(unique, text, e, ...) EOSIN_TRACE_(0, text, e, e##__VA_ARGS__)
#define EOSIN_STATE_(kind, function, text, e, ...) EOSIN_TRACE_(0, text, e, e##__VA_ARGS__)
#define EOSIN_ENABLED_(text) 0
#define EOSIN_PRINTF_(...)                 \
    do {                                   \
        if (0)                             \
            __builtin_printf(__VA_ARGS__); \
    } while (0)

#define eosin_prepare() __extension__({ 0; })

#define EOSIN_ENUM(name, ...) struct eosin_enum_##name
#define eosin_enum(name, ...) (__VA_ARGS__)
#define eosin_hex(...) (__VA_ARGS__)
#define eosin_text(pointer, ...) (((void)(pointer), (__VA_ARGS__)))
#define eosin_bytes eosin_text
#define eosin_array eosin_text

#endif
