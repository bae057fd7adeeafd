#include "sink/splitter.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

enum { COUNT = 10000 };

typedef enum { NO_HINT, TRUE_HINT, FALSE_HINT } hinting;

typedef struct {
    size_t commits, tried, blamed, cut_transactions;
} effort;

static weir_item items[COUNT];
static bool bad[COUNT];

static effort drain(weir_splitter *splitter, hinting hints, size_t largest)
{
    static bool blamed[COUNT];
    effort spent = {0};
    memset(blamed, 0, sizeof blamed);
    weir_splitter_begin(splitter);
    for (size_t from = 0; from < COUNT;) {
        size_t to = weir_splitter_cut(splitter, (weir_items){items, COUNT}, from);
        ck_assert(to > from && to <= COUNT);
        size_t first = from;
        while (first < to && (!bad[first] || blamed[first]))
            first++;
        spent.tried += to - from;
        if (to - from > largest) {
            weir_splitter_too_big(splitter, from, to);
        } else if (first == to) {
            weir_splitter_passed(splitter, from, to);
            spent.commits++;
            spent.cut_transactions += to < COUNT && items[to].continues;
            from = to;
        } else if (to - from > 1) {
            weir_splitter_refused(splitter, from, to,
                                  hints == NO_HINT ? -1 : (ptrdiff_t)(hints == TRUE_HINT ? first : from));
        } else {
            weir_splitter_blamed(splitter);
            blamed[first] = true;
            spent.blamed++;
        }
    }
    return spent;
}

TEST(a_sound_load_is_one_transaction)
{
    ck_assert_uint_eq(drain(&(weir_splitter){0}, NO_HINT, COUNT).commits, 1);
}

TEST(one_bad_record_in_a_thousand_is_found_cheaply_whatever_the_hints)
{
    for (size_t i = 0; i < COUNT; i += 1000)
        bad[i + random_below(1000)] = true;
    for (hinting hints = NO_HINT; hints <= FALSE_HINT; hints++) {
        weir_splitter splitter = {0};
        drain(&splitter, hints, COUNT);
        effort spent = drain(&splitter, hints, COUNT);
        ck_assert_uint_eq(spent.blamed, 10);
        ck_assert_uint_le(spent.tried, (hints == TRUE_HINT ? 17U : 30U) * COUNT / 10);
        ck_assert_uint_le(spent.commits, hints == TRUE_HINT ? 40U : 120U);
    }
}

TEST(the_cost_stays_linear_when_every_record_is_bad_and_the_window_opens_again)
{
    weir_splitter splitter = {0};
    memset(bad, true, sizeof bad);
    effort spent = drain(&splitter, NO_HINT, COUNT);
    ck_assert_uint_eq(spent.blamed, COUNT);
    ck_assert_uint_le(spent.tried, (size_t)40 * COUNT);
    memset(bad, false, sizeof bad);
    drain(&splitter, NO_HINT, COUNT);
    drain(&splitter, NO_HINT, COUNT);
    ck_assert_uint_eq(drain(&splitter, NO_HINT, COUNT).commits, 1);
}

TEST(a_size_that_proved_too_big_is_remembered)
{
    ck_assert_uint_le(drain(&(weir_splitter){0}, NO_HINT, 100).tried, (size_t)7 * COUNT / 2);
}

TEST(only_a_source_transaction_that_fails_by_itself_is_cut)
{
    for (size_t i = 0; i < COUNT; i++)
        items[i].continues = i % 50 != 0;
    ck_assert_uint_eq(drain(&(weir_splitter){0}, NO_HINT, 60).cut_transactions, 0);
    bad[4321] = true;
    for (hinting hints = NO_HINT; hints <= FALSE_HINT; hints++) {
        effort spent = drain(&(weir_splitter){0}, hints, COUNT);
        ck_assert_uint_eq(spent.blamed, 1);
        ck_assert_uint_le(spent.cut_transactions, 8);
    }
}
