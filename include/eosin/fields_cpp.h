/*
 * Fields and sites in C++. See enabled.h for the parts.
 *
 * A static with a section attribute does not work in inline functions or templates, so a site is a
 * static member of a template, named by a local class, and registers itself. An event is written
 * within one full-expression, while the temporaries that its strings point into still live.
 */
#ifndef EOSIN_FIELDS_CPP_H
#define EOSIN_FIELDS_CPP_H

extern "C++" {

#include <string>
#include <string_view>
#include <type_traits>

/* Hidden, so that each module has its own sites and can be unloaded. */
#pragma GCC visibility push(hidden)
namespace eosin_detail
{

template <unsigned Type, const eosin_enumeration *Labels = nullptr> struct field {
    static constexpr unsigned type = Type;
    static constexpr const eosin_enumeration *labels = Labels;
    eosin_value value;
};

using text_field = field<EOSIN_TYPE_STRING | EOSIN_TYPE_SEQUENCE>;
using address_field = field<EOSIN_TYPE_UNSIGNED | EOSIN_TYPE_HEX | sizeof(void *)>;

template <class T> constexpr bool is_integer = std::is_integral_v<T> || std::is_enum_v<T>;

/* 0 for a type that is no number we can store. */
template <class T> constexpr unsigned number_type(unsigned flags)
{
    if constexpr (std::is_enum_v<T>)
        return number_type<std::underlying_type_t<T>>(flags);
    else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>)
        return flags | EOSIN_TYPE_REAL | sizeof(T);
    else if constexpr (!std::is_integral_v<T>)
        return 0;
    else if constexpr (sizeof(T) > 8)
        return 0;
    else
        return flags | (std::is_signed_v<T> ? EOSIN_TYPE_SIGNED : EOSIN_TYPE_UNSIGNED) | sizeof(T);
}

template <class T> constexpr bool is_string = false;
template <class Traits> constexpr bool is_string<std::basic_string_view<char, Traits>> = true;
template <class Traits, class Allocator>
constexpr bool is_string<std::basic_string<char, Traits, Allocator>> = true;

template <class T> constexpr bool by_value = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/* Numbers come by value, so that bit-fields and constants with no definition work. */
template <class T, std::enable_if_t<by_value<T>, int> = 0>
EOSIN_INLINE_ field<number_type<T>(0)> bind(T number)
{
    if constexpr (is_integer<T>)
        return {eosin_number_(static_cast<uint64_t>(number), 0)};
    else
        return {eosin_number_(0, static_cast<double>(number))};
}

template <class T, std::enable_if_t<!by_value<T>, int> = 0> EOSIN_INLINE_ auto bind(const T &given)
{
    using decayed = std::decay_t<const T>;
    if constexpr (std::is_same_v<decayed, const char *> || std::is_same_v<decayed, char *>)
        return text_field{eosin_string_(given, std::extent_v<T>)};
    else if constexpr (std::is_pointer_v<decayed> || std::is_null_pointer_v<decayed>)
        return address_field{eosin_number_(reinterpret_cast<uintptr_t>(decayed(given)), 0)};
    else if constexpr (is_string<T>)
        return text_field{eosin_sequence_(given.data(), given.size())};
    else
        return field<0>{};
}

template <unsigned Type, const eosin_enumeration *Labels>
EOSIN_INLINE_ field<Type, Labels> bind(field<Type, Labels> wrapped)
{
    return wrapped;
}

/* No template can take an array of zero or variable length. */
struct unsized_chars {
    constexpr unsized_chars(const char *given) : string(given)
    {
    }
    const char *string;
};

EOSIN_INLINE_ text_field bind(unsized_chars chars)
{
    return {eosin_string_(chars.string, 0)};
}

/* Counts expressions as the compiler sees them, where the preprocessor may see more. */
struct anything {
    template <class T, std::enable_if_t<by_value<T>, int> = 0> constexpr anything(T)
    {
    }
    template <class T, std::enable_if_t<!by_value<T>, int> = 0> constexpr anything(const T &)
    {
    }
    constexpr anything(unsized_chars)
    {
    }
    constexpr anything(const volatile void *)
    {
    }
};

template <size_t Count> char (*count(const anything (&)[Count]))[Count];

constexpr bool has_open_angle(const char *text)
{
    int depth = 0;
    for (char before = 0; *text; before = *text++)
        depth += (*text == '<') - (*text == '>' && before != '-');
    return depth > 0;
}

template <class... Fields> struct shape {
    static constexpr size_t count = sizeof...(Fields);
    static constexpr eosin_field fields[] = {{Fields::type, Fields::labels}..., {0, nullptr}};
};

template <class... Fields> struct describe {
    describe(int, Fields...);
    shape<Fields...> *pointer;
};

template <class ShapePointer, size_t FromEnd>
constexpr bool supported =
    std::remove_pointer_t<ShapePointer>::fields[std::remove_pointer_t<ShapePointer>::count -
                                                FromEnd]
        .type != 0;

constexpr uint64_t digest(const char *text, uint64_t hash)
{
    for (; *text; text++)
        hash = (hash ^ static_cast<unsigned char>(*text)) * 0x100000001b3;
    return hash;
}

/*
 * A local class is known to the linker only by its number within its function, on which two
 * compilers, or two sets of flags, may differ. The digest keeps different events apart even so.
 */
template <class Place, class Shape, uint64_t Digest> struct holder {
    static inline eosin_site site = {"\x80",       0, Place::eosin_kind(), Place::eosin_level(),
                                     Shape::count, 0, Place::eosin_text(), Shape::fields};
    static inline const bool registered = (eosin_register(&site, &site + 1), true);
};

template <class Place, class Shape> EOSIN_INLINE_ eosin_site *site_of(Shape *)
{
    using held =
        holder<Place, Shape,
               digest(Place::eosin_text(), Place::eosin_kind() << 8 | Place::eosin_level())>;
    (void)&held::registered;
    return &held::site;
}

/* These two are constructors because braces fix the order in which arguments are evaluated. */
struct emit {
    template <class... Fields> EOSIN_INLINE_ emit(eosin_site *site, unsigned gate, Fields... fields)
    {
        eosin_slot slot;
        if (eosin_open_(&slot, site, gate, (0 + ... + eosin_size_(Fields::type, fields.value)))) {
            ((slot.at = eosin_put_(slot.at, Fields::type, fields.value)), ...);
            eosin_commit_(&slot);
        }
    }
};

struct capture {
    template <class... Fields>
    EOSIN_INLINE_ capture(eosin_capture *kept, char *room, Fields... fields)
    {
        uint64_t size = (0 + ... + eosin_size_(Fields::type, fields.value));
        if (char *at = eosin_capture_begin_(kept, room, size))
            ((at = eosin_put_(at, Fields::type, fields.value)), ...);
    }
};

/* Takes a label of any enumeration, scoped or not. */
template <class... Labels> struct label_values {
    constexpr label_values(Labels... labels) : values{static_cast<int64_t>(labels)...}
    {
    }
    int64_t values[sizeof...(Labels)];
};

template <const eosin_enumeration *Labels> struct enumeration {
};

} // namespace eosin_detail

template <class T> EOSIN_INLINE_ auto eosin_hex(T given)
{
    using namespace eosin_detail;
    if constexpr (std::is_pointer_v<T>)
        return address_field{eosin_number_(reinterpret_cast<uintptr_t>(given), 0)};
    else if constexpr (is_integer<T> && sizeof(T) <= 8)
        return field<EOSIN_TYPE_UNSIGNED | EOSIN_TYPE_HEX | sizeof(T)>{
            eosin_detail::bind(given).value};
    else
        return field<0>{};
}

template <const eosin_enumeration *Labels, class T>
EOSIN_INLINE_ auto eosin_enum_of(eosin_detail::enumeration<Labels>, T given)
{
    using namespace eosin_detail;
    constexpr unsigned type = is_integer<T> ? number_type<T>(EOSIN_TYPE_LABELLED) : 0;
    return field<type, Labels>{eosin_detail::bind(given).value};
}

template <class Length> EOSIN_INLINE_ auto eosin_text(const void *text, Length length)
{
    return eosin_detail::text_field{eosin_text_(text, static_cast<uint64_t>(length))};
}

template <class Length> EOSIN_INLINE_ auto eosin_bytes(const void *bytes, Length length)
{
    return eosin_detail::field<EOSIN_TYPE_UNSIGNED | EOSIN_TYPE_HEX | EOSIN_TYPE_SEQUENCE | 1>{
        eosin_sequence_(bytes, static_cast<uint64_t>(length))};
}

template <class T, class Count> EOSIN_INLINE_ auto eosin_array(const T *elements, Count count)
{
    return eosin_detail::field<eosin_detail::number_type<T>(EOSIN_TYPE_SEQUENCE)>{
        eosin_sequence_(elements, static_cast<uint64_t>(count))};
}

#pragma GCC visibility pop
}

#define eosin_enum(name, ...) \
    eosin_enum_of(::eosin_detail::enumeration<&eosin_enum_##name>(), __VA_ARGS__)

#define EOSIN_ENUM(name, ...)                                                       \
    static constexpr ::eosin_detail::label_values eosin_values_##name{__VA_ARGS__}; \
    [[maybe_unused]] static constexpr eosin_enumeration eosin_enum_##name = {       \
        #__VA_ARGS__, eosin_values_##name.values, sizeof(eosin_values_##name) / sizeof(int64_t)}

#define EOSIN_SITE_(pointer, kind, level, text)                \
    static_assert(static_cast<unsigned>(level) <= EOSIN_DEBUG, \
                  "eosin: a log level is from 0 to 14");       \
    struct pointer##place_ {                                   \
        static constexpr uint8_t eosin_kind()                  \
        {                                                      \
            return kind;                                       \
        }                                                      \
        static constexpr uint8_t eosin_level()                 \
        {                                                      \
            return level;                                      \
        }                                                      \
        static constexpr const char *eosin_text()              \
        {                                                      \
            return text;                                       \
        }                                                      \
    };                                                         \
    eosin_site *const pointer = ::eosin_detail::site_of<pointer##place_>(eosin_shape_);

/* The language itself forbids a jump past an initialisation. */
#define EOSIN_FORBID_JUMPS_(unique)

/* clang-format off */
#define EOSIN_BARE_(n, e, field) , EOSIN_EXPRESSION_(e, e##field)
#define EOSIN_BOUND_(n, e, field) , ::eosin_detail::bind((EOSIN_EXPRESSION_(e, e##field)))
#define EOSIN_CHECK_COMMAS_(n, e, field) \
    static_assert(eosin_whole_ || !::eosin_detail::has_open_angle(#field), \
                  "eosin: the field that begins " #field " has a comma among template arguments; " \
                  "write it as (name, expression)");
#define EOSIN_CHECK_TYPE_(n, e, field) \
    static_assert(::eosin_detail::supported<decltype(eosin_shape_), n>, EOSIN_UNSUPPORTED_(#field));
/* clang-format on */

#define EOSIN_NO_FIELDS_ ::eosin_detail::shape<> *eosin_shape_ = nullptr;

/* A branch that is never taken yields the types, since decltype cannot hold a lambda. */
#define EOSIN_DESCRIBE_(e, ...)                                                                  \
    EOSIN_CHECK_COUNT_(static_assert, e, e##__VA_ARGS__)                                         \
    [[maybe_unused]] auto *eosin_count_ =                                                        \
        true ? nullptr : ::eosin_detail::count({0 EOSIN_EACH_(EOSIN_BARE_, e, e##__VA_ARGS__)}); \
    [[maybe_unused]] constexpr bool eosin_whole_ =                                               \
        sizeof(*eosin_count_) > EOSIN_COUNT_(e, e##__VA_ARGS__);                                 \
    EOSIN_EACH_(EOSIN_CHECK_COMMAS_, e, e##__VA_ARGS__)                                          \
    auto *eosin_shape_ =                                                                         \
        true ? nullptr                                                                           \
             : ::eosin_detail::describe{0 EOSIN_EACH_(EOSIN_BOUND_, e, e##__VA_ARGS__)}.pointer; \
    EOSIN_EACH_(EOSIN_CHECK_TYPE_, e, e##__VA_ARGS__)

#define EOSIN_EMIT_(site, gate, e, ...) \
    (void)::eosin_detail::emit{site, gate EOSIN_EACH_(EOSIN_BOUND_, e, e##__VA_ARGS__)};

#define EOSIN_CAPTURE_(kept, room, e, ...) \
    (void)::eosin_detail::capture{kept, room EOSIN_EACH_(EOSIN_BOUND_, e, e##__VA_ARGS__)};

#endif
