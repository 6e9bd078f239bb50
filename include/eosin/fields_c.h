/* Fields and sites in C. See enabled.h for the parts. */
#ifndef EOSIN_FIELDS_C_H
#define EOSIN_FIELDS_C_H

/* The linker gathers a module's sites, and the first of its constructors registers them all. */
extern struct eosin_site __start_eosin_sites[] __attribute__((weak, visibility("hidden")));
extern struct eosin_site __stop_eosin_sites[] __attribute__((weak, visibility("hidden")));
__attribute__((weak, visibility("hidden"))) char eosin_module_registered_;

__attribute__((constructor)) static void eosin_register_module_(void)
{
    if (!eosin_module_registered_)
        eosin_register(__start_eosin_sites, __stop_eosin_sites);
    eosin_module_registered_ = 1;
}

/* Each file having its own copy of a C99 inline function's statics is harmless here. */
#ifdef __clang__
#define EOSIN_STATICS_(...)                                                                     \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wstatic-in-inline\"") \
        _Pragma("clang diagnostic ignored \"-Wstatic-local-in-inline\"")                        \
            __VA_ARGS__ _Pragma("clang diagnostic pop")
#else
#define EOSIN_STATICS_(...) __VA_ARGS__
#endif

#define EOSIN_SITE_(pointer, kind, level, text)                                               \
    EOSIN_STATICS_(static struct eosin_site pointer##itself_                                  \
                   __attribute__((section("eosin_sites"), used, aligned(sizeof(void *)))) = { \
                       "\x80", 0, kind, level,                                                \
                       sizeof(eosin_fields_) / sizeof(eosin_fields_[0]) - 1, 0, text,         \
                       eosin_fields_};)                                                       \
    struct eosin_site *const pointer = &pointer##itself_;                                     \
    _Static_assert((unsigned)(level) <= EOSIN_DEBUG, "eosin: a log level is from 0 to 14");

/* GCC lets a goto skip a variable that has a cleanup, but not a variably modified type. */
#define EOSIN_FORBID_JUMPS_(unique)                                             \
    ;                                                                           \
    typedef char EOSIN_JOIN_(eosin_span_must_not_be_jumped_over_,               \
                             unique)[1 + !EOSIN_JOIN_(eosin_span_, unique).end] \
        __attribute__((unused))

/*
 * A wrapper is not an expression but a marked triple: (EOSIN_WRAPPER_)(kind, value, other). Each
 * kind has four macros: the expression whose type counts, the field's type given that type, the
 * field's labels, and its value.
 */
#define eosin_hex(...) (EOSIN_WRAPPER_)(EOSIN_HEX_, (__VA_ARGS__), ~)
#define eosin_enum(name, ...) (EOSIN_WRAPPER_)(EOSIN_LABELLED_, (__VA_ARGS__), eosin_enum_##name)
#define eosin_text(pointer, length) (EOSIN_WRAPPER_)(EOSIN_TEXT_, (pointer), (length))
#define eosin_bytes(pointer, length) (EOSIN_WRAPPER_)(EOSIN_BYTES_, (pointer), (length))
#define eosin_array(pointer, count) (EOSIN_WRAPPER_)(EOSIN_ARRAY_, (pointer), (count))

#define EOSIN_ENUM(name, ...)                                                           \
    static const int64_t eosin_values_##name[] = {__VA_ARGS__};                         \
    __attribute__((unused)) static const struct eosin_enumeration eosin_enum_##name = { \
        #__VA_ARGS__, eosin_values_##name, sizeof(eosin_values_##name) / sizeof(int64_t)}

/* clang-format off */
#define EOSIN_WRAPPER_() ~, 1
#define EOSIN_IS_WRAPPER_(...) ~, EOSIN_IS_MARK_(EOSIN_FIRST_(__VA_ARGS__, ~)),
#define EOSIN_IS_MARK_(first) EOSIN_SECOND_(first(), 0, ~)
#define EOSIN_TRIPLE_(...) EOSIN_TRIPLE_BY_(EOSIN_FIRST_(__VA_ARGS__, ~), __VA_ARGS__)
#define EOSIN_TRIPLE_BY_(first, ...) \
    EOSIN_JOIN_(EOSIN_TRIPLE_, EOSIN_SECOND_(EOSIN_IS_WRAPPER_ first, 0, ~))(__VA_ARGS__)
#define EOSIN_TRIPLE_0(...) EOSIN_PLAIN_, (__VA_ARGS__), ~
#define EOSIN_TRIPLE_1(wrapper) EOSIN_UNMARK_ wrapper
#define EOSIN_UNMARK_(mark) EOSIN_SPREAD_
#define EOSIN_SPREAD_(...) __VA_ARGS__

/* Expands m(n, the field as a string, kind, value, other). */
#define EOSIN_WITH_TRIPLE_(m, n, e, field) \
    EOSIN_APPLY_(m, n, #field, EOSIN_TRIPLE_(EOSIN_EXPRESSION_(e, e##field)))
#define EOSIN_APPLY_(m, ...) m(__VA_ARGS__)

/* Every branch of a selection must compile, so a value of another class is replaced by a zero. */
#define EOSIN_SOME_(type) (*(type *)0)
#define EOSIN_IS_INTEGER_(v) ((unsigned)__builtin_classify_type(v) - 1 < 4 && sizeof(v) <= 8)
#define EOSIN_IS_POINTER_(v) (__builtin_classify_type(v) == 5)
#define EOSIN_IS_STRING_(v) _Generic(v, char *: 1, const char *: 1, default: 0)
#define EOSIN_INTEGER_(v) __builtin_choose_expr(EOSIN_IS_INTEGER_(v), v, 0)
#define EOSIN_POINTER_(v) __builtin_choose_expr(EOSIN_IS_POINTER_(v), v, (void *)0)
#define EOSIN_REAL_(v) _Generic(v, float: v, double: v, default: 0.0)
#define EOSIN_STRING_(v) _Generic(v, char *: v, const char *: v, default: "")

/* Each of these is 0 for a type that it does not take. */
#define EOSIN_INTEGER_TYPE_(v, flags) \
    (!EOSIN_IS_INTEGER_(v) ? 0 : (flags) | sizeof(v) | \
     ((__typeof__(EOSIN_INTEGER_(v)))-1 > 0 ? EOSIN_TYPE_UNSIGNED : EOSIN_TYPE_SIGNED))
#define EOSIN_NUMBER_TYPE_(v, flags) \
    _Generic(v, float: (flags) | EOSIN_TYPE_REAL | 4, double: (flags) | EOSIN_TYPE_REAL | 8, \
             default: EOSIN_INTEGER_TYPE_(v, flags))
#define EOSIN_ADDRESS_TYPE_ (EOSIN_TYPE_UNSIGNED | EOSIN_TYPE_HEX | sizeof(void *))

/* The size of a char array; 0 for a pointer, and for an array of no constant size. */
#define EOSIN_ARRAY_SIZE_(chars) \
    (sizeof(__builtin_choose_expr(EOSIN_IS_SIZED_(chars), chars, (char)0)) * EOSIN_IS_SIZED_(chars))
#define EOSIN_IS_SIZED_(chars) \
    _Generic((__typeof__(chars) *)0, char (*)[0]: 0, const char (*)[0]: 0, \
             default: _Generic((__typeof__(chars) *)0, char (*)[]: 1, const char (*)[]: 1, default: 0))

#define EOSIN_PLAIN_SUBJECT_(x) x
#define EOSIN_PLAIN_TYPE_(v) \
    (EOSIN_IS_STRING_(v) ? EOSIN_TYPE_STRING | EOSIN_TYPE_SEQUENCE : \
     EOSIN_IS_POINTER_(v) ? EOSIN_ADDRESS_TYPE_ : EOSIN_NUMBER_TYPE_(v, 0))
#define EOSIN_PLAIN_LABELS_(other) 0
#define EOSIN_PLAIN_VALUE_(v, x, other) \
    __extension__ __builtin_choose_expr(EOSIN_IS_STRING_(v), \
        eosin_string_(EOSIN_STRING_(v), \
                      EOSIN_ARRAY_SIZE_(_Generic(v, char *: x, const char *: x, default: ""))), \
        EOSIN_HEX_VALUE_(v, x, other))

#define EOSIN_HEX_SUBJECT_(x) x
#define EOSIN_HEX_TYPE_(v) \
    (EOSIN_IS_POINTER_(v) ? EOSIN_ADDRESS_TYPE_ : \
     EOSIN_IS_INTEGER_(v) ? EOSIN_TYPE_UNSIGNED | EOSIN_TYPE_HEX | sizeof(v) : 0)
#define EOSIN_HEX_LABELS_(other) 0
#define EOSIN_HEX_VALUE_(v, x, other) \
    eosin_number_((uint64_t)EOSIN_INTEGER_(v) | (uintptr_t)EOSIN_POINTER_(v), EOSIN_REAL_(v))

#define EOSIN_LABELLED_SUBJECT_(x) x
#define EOSIN_LABELLED_TYPE_(v) EOSIN_INTEGER_TYPE_(v, EOSIN_TYPE_LABELLED)
#define EOSIN_LABELLED_LABELS_(other) &other
#define EOSIN_LABELLED_VALUE_ EOSIN_HEX_VALUE_

#define EOSIN_TEXT_SUBJECT_(x) x
#define EOSIN_TEXT_TYPE_(v) (EOSIN_IS_POINTER_(v) ? EOSIN_TYPE_STRING | EOSIN_TYPE_SEQUENCE : 0)
#define EOSIN_TEXT_LABELS_(other) 0
#define EOSIN_TEXT_VALUE_(v, x, other) eosin_text_((const void *)EOSIN_POINTER_(v), (uint64_t)other)

#define EOSIN_BYTES_SUBJECT_(x) x
#define EOSIN_BYTES_TYPE_(v) \
    (EOSIN_IS_POINTER_(v) ? EOSIN_TYPE_UNSIGNED | EOSIN_TYPE_HEX | EOSIN_TYPE_SEQUENCE | 1 : 0)
#define EOSIN_BYTES_LABELS_(other) 0
#define EOSIN_BYTES_VALUE_(v, x, other) \
    eosin_sequence_((const void *)EOSIN_POINTER_(v), (uint64_t)other)

#define EOSIN_ARRAY_SUBJECT_(x) *x
#define EOSIN_ARRAY_TYPE_(v) EOSIN_NUMBER_TYPE_(v, EOSIN_TYPE_SEQUENCE)
#define EOSIN_ARRAY_LABELS_(other) 0
#define EOSIN_ARRAY_VALUE_ EOSIN_BYTES_VALUE_

/* The comma operator turns an array into a pointer, and a bit-field into a plain value. */
#define EOSIN_DECLARE_(n, e, field) EOSIN_WITH_TRIPLE_(EOSIN_DECLARE_TRIPLE_, n, e, e##field)
#define EOSIN_DECLARE_TRIPLE_(n, field, kind, x, other) \
    typedef __typeof__(((void)0, kind##SUBJECT_(x))) eosin_subject_##n; \
    enum { eosin_type_##n = kind##TYPE_(EOSIN_SOME_(eosin_subject_##n)) }; \
    _Static_assert(eosin_type_##n != 0, EOSIN_UNSUPPORTED_(field));

#define EOSIN_LIST_(n, e, field) EOSIN_WITH_TRIPLE_(EOSIN_LIST_TRIPLE_, n, e, e##field)
#define EOSIN_LIST_TRIPLE_(n, field, kind, x, other) {eosin_type_##n, kind##LABELS_(other)},

#define EOSIN_EVALUATE_(n, e, field) EOSIN_WITH_TRIPLE_(EOSIN_EVALUATE_TRIPLE_, n, e, e##field)
#define EOSIN_EVALUATE_TRIPLE_(n, field, kind, x, other) \
    __extension__ __auto_type eosin_given_##n = ((void)0, x); \
    struct eosin_value eosin_value_##n = kind##VALUE_(eosin_given_##n, x, other);

#define EOSIN_ADD_SIZE_(n, e, field) + eosin_size_(eosin_type_##n, eosin_value_##n)
#define EOSIN_PUT_(n, e, field) eosin_at_ = eosin_put_(eosin_at_, eosin_type_##n, eosin_value_##n);
/* clang-format on */

#define EOSIN_NO_FIELDS_ static const struct eosin_field eosin_fields_[] = {{0, 0}};

#define EOSIN_DESCRIBE_(e, ...)                                        \
    EOSIN_CHECK_COUNT_(_Static_assert, e, e##__VA_ARGS__)              \
    EOSIN_EACH_(EOSIN_DECLARE_, e, e##__VA_ARGS__)                     \
    EOSIN_STATICS_(static const struct eosin_field eosin_fields_[] = { \
                       EOSIN_EACH_(EOSIN_LIST_, e, e##__VA_ARGS__){0, 0}};)

#define EOSIN_EMIT_(site, gate, e, ...)                                   \
    EOSIN_EACH_(EOSIN_EVALUATE_, e, e##__VA_ARGS__)                       \
    struct eosin_slot eosin_slot_;                                        \
    if (eosin_open_(&eosin_slot_, site, gate,                             \
                    0 EOSIN_EACH_(EOSIN_ADD_SIZE_, e, e##__VA_ARGS__))) { \
        __attribute__((unused)) char *eosin_at_ = eosin_slot_.at;         \
        EOSIN_EACH_(EOSIN_PUT_, e, e##__VA_ARGS__)                        \
        eosin_commit_(&eosin_slot_);                                      \
    }

#define EOSIN_CAPTURE_(capture, room, e, ...)                                                   \
    EOSIN_EACH_(EOSIN_EVALUATE_, e, e##__VA_ARGS__)                                             \
    char *eosin_at_ =                                                                           \
        eosin_capture_begin_(capture, room, 0 EOSIN_EACH_(EOSIN_ADD_SIZE_, e, e##__VA_ARGS__)); \
    if (eosin_at_) {                                                                            \
        EOSIN_EACH_(EOSIN_PUT_, e, e##__VA_ARGS__)                                              \
    }

#endif
