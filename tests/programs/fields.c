/* Every kind of field and every macro, in the part that C and C++ share. fields.cpp includes it. */
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <eosin.h>

enum side {
    BUY = 1,
    SELL = -2
};
EOSIN_ENUM(side, BUY, SELL);

struct message {
    uint64_t seq;
    char venue[4];
    unsigned flags : 3;
    int offset : 5;
    struct {
        double px[2];
    } book;
};

static int evaluations;

static int evaluate(int value)
{
    evaluations++;
    return value;
}

static int order;

static int next(void)
{
    return ++order;
}

#define COMMA_EXPRESSION (evaluate(0), 41)
#define TRACE(...) eosin_trace(test, __VA_ARGS__)

inline void in_inline_function(int which)
{
    eosin_trace(test, inlined, which, eosin_enum(side, which));
}
#ifndef __cplusplus
extern void in_inline_function(int which);
#endif

static void numbers(void)
{
    int8_t i8 = INT8_MIN;
    int16_t i16 = INT16_MIN;
    int32_t i32 = INT32_MIN;
    int64_t i64 = INT64_MIN;
    uint8_t u8 = UINT8_MAX;
    uint16_t u16 = UINT16_MAX;
    uint32_t u32 = UINT32_MAX;
    volatile uint64_t u64 = UINT64_MAX;
    bool yes = true;
    eosin_trace(test, integers, i8, i16, i32, i64, u8, u16, u32, u64, yes, (most, INT64_MAX));
    eosin_trace(test, reals, (tiny, FLT_MIN), (huge, DBL_MAX), (third, 1.0 / 3), (half, -0.5F),
                (infinite, -INFINITY), (not_a_number, NAN), (least, 4.9406564584124654e-324));
    eosin_trace(test, many, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20,
                21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32);
}

static void strings(const struct message *message)
{
    const char *plain = "caf\xc3\xa9 \"x\"", *null = NULL;
    char buffer[100] = "short";
    eosin_trace(test, strings, plain, null, (empty, ""), message->venue, buffer);

    static const unsigned char raw[] = {0, 0x7f, 0xff};
    static const int16_t depths[] = {INT16_MIN, 0, INT16_MAX};
    enum side side = SELL;
    int mask = -1;
    eosin_trace(test, wrappers, eosin_hex(mask), eosin_text(plain, 3), eosin_bytes(raw, 3),
                eosin_array(depths, 3), eosin_array(message->book.px, 2), eosin_enum(side, side),
                (none, eosin_array(depths, 0)), (unlabelled, eosin_enum(side, 7)),
                (address, (void *)0xbeef));
}

static void names(const struct message *message)
{
    int i = 1, event = 2, align = 3;
    errno = EDOM;
    eosin_trace(test, names, message->seq, message->book.px[i], (bytes, i * 8), 7, message->flags,
                message->offset, (long)event, align, errno, (linux, 1), abs(i), i, i,
                COMMA_EXPRESSION, "a, (b", i % 2);
    int _qty = 4, qty = 5, raw_length = 1;
    eosin_trace(test, alike, _qty, qty, (raw, eosin_bytes("a", raw_length)), raw_length);
    eosin_trace(test, bare);
    eosin_trace_at(EOSIN_WARNING, test, warning, i);
    TRACE(through_macro, i, eosin_hex(align), (named, 5), eosin_enum(side, i));
    eosin_printf("%d and %s", 1, "two");
    in_inline_function(BUY);
}

static int spans(int leave_early)
{
    char name[1000] = "before";
    eosin_span(test, outer, name, (counted, evaluate(5)));
    memset(name, 'x', sizeof(name) - 1);
    {
        eosin_span(test, inner, name);
        eosin_span(test, empty);
        name[0] = '\0';
        if (leave_early)
            return 1;
    }
    return 0;
}

static void shared_part(void)
{
    struct message message = {9, {'X', 'N', 'Y', 'S'}, 5, -3, {{1.5, -2.25}}};
    numbers();
    strings(&message);
    names(&message);
    spans(1);
    eosin_state(test, symbol, (id, evaluate(7)), (name, "AAPL"));
    eosin_state_clear(test, symbol, 7);
    eosin_state(test, ready);

    eosin_trace(test, order, (first, next()), (second, next()),
                (on, (int)eosin_enabled(test, bare)));
    printf("evaluations=%d order=%d warning=%d span=%d\n", evaluations, order,
           eosin_enabled(test, warning), eosin_enabled(test, outer));
}

#ifndef __cplusplus
struct packet {
    _Atomic int count;
    char tail[];
};

int main(void)
{
    shared_part();
    struct packet *packet = calloc(1, sizeof(*packet) + 8);
    if (!packet)
        return 1;
    memcpy(packet->tail, "tail", 5);
    eosin_trace(test, only_c, packet->count, packet->tail, (sum, (int[]){1, 2}[1]));
    free(packet);

    int row = 0;
    char rows[2][4 + row];
    memcpy(rows, "one\0two", 8);
    eosin_trace(test, variable, rows[row++], row);
    return 0;
}
#endif
