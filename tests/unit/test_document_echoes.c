#include "listener/document_echoes.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

enum { TICK_MS = 100, LONGEST_HOLD_MS = 60000, MOST_RECORDS = 5000 };

/* One document, and another store that returns each record after a delay. Version zero is a tombstone. */
typedef struct {
    weir_echoes echoes;
    int64_t now, round_trip, graph;
    struct {
        int64_t version, returns_at;
    } records[MOST_RECORDS];
    size_t sent, returned;
} circuit;

static void offer(circuit *loop, weir_cause cause)
{
    weir_document_version version = {WEIR_TEXT("k"), loop->graph ? WEIR_BYTES_OF(loop->graph) : WEIR_NO_TEXT,
                                     loop->graph ? 1 : -1, cause};
    bool sends = false;
    ASSERT_OK(weir_echoes_admit(&loop->echoes, &version, loop->now, LONGEST_HOLD_MS, &sends, &unit_err));
    if (!sends)
        return;
    ck_assert_uint_lt(loop->sent, MOST_RECORDS);
    loop->records[loop->sent].version = loop->graph;
    loop->records[loop->sent++].returns_at = loop->now + loop->round_trip;
}

static void tick(circuit *loop)
{
    loop->now += TICK_MS;
    while (loop->returned < loop->sent && loop->records[loop->returned].returns_at <= loop->now) {
        int64_t version = loop->records[loop->returned++].version;
        if (version != loop->graph) {
            loop->graph = version;
            offer(loop, WEIR_BY_SINK);
        }
    }
    weir_document_roots released = {0};
    bool ok = weir_echoes_release(&loop->echoes, loop->now, &released, &unit_err);
    if (!ok || !weir_roots_are_empty(&released)) {
        ASSERT_OK(ok);
        ck_assert_uint_eq(released.vacancies.count, loop->graph == 0);
        offer(loop, WEIR_ON_DEMAND);
    }
    weir_roots_clear(&released);
}

TEST(any_versions_under_way_come_to_rest_with_both_stores_alike)
{
    static circuit loop;
    for (int round = 0; round < 40; round++) {
        memset(&loop, 0, sizeof loop);
        loop.round_trip = random_between(TICK_MS, round % 2 ? 2000 : LONGEST_HOLD_MS - TICK_MS);
        for (int64_t changes = random_between(2, 30); changes > 0; changes--) {
            loop.graph = random_between(0, 8);
            offer(&loop, WEIR_BY_USER);
            for (int64_t pause = random_between(0, loop.round_trip / 4); pause > 0; pause -= TICK_MS)
                tick(&loop);
        }
        for (int64_t end = loop.now + 20 * (int64_t)LONGEST_HOLD_MS; loop.now < end;)
            tick(&loop);
        ck_assert_uint_eq(loop.returned, loop.sent);
        ck_assert_uint_eq(loop.echoes.holds.count, 0);
        ck_assert_int_eq(loop.records[loop.sent - 1].version, loop.graph);
        weir_echoes_free(&loop.echoes);
    }
}

TEST(only_a_sinks_return_to_an_earlier_version_waits)
{
    static circuit loop;
    const struct {
        int64_t version;
        weir_cause cause;
        size_t sent;
    } steps[] = {{1, WEIR_BY_SINK, 1}, {1, WEIR_BY_USER, 1}, {2, WEIR_BY_SINK, 2}, {1, WEIR_BY_USER, 3},
                 {2, WEIR_BY_SINK, 3}, {1, WEIR_BY_USER, 4}, {2, WEIR_BY_SINK, 4}, {3, WEIR_BY_SINK, 5}};
    for (size_t i = 0; i < WEIR_COUNT(steps); i++) {
        loop.graph = steps[i].version;
        offer(&loop, steps[i].cause);
        ck_assert_uint_eq(loop.sent, steps[i].sent);
    }
    weir_echoes_free(&loop.echoes);
}
