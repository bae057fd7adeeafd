#include "sink/replica_order.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

enum { MOST = 5, EPOCH = 7 };

static bool paused[2][MOST];
static const int64_t nothing[MOST];

static void note_pause(void *context, size_t topic, size_t partition, bool now_paused)
{
    (void)context;
    ck_assert(paused[topic][partition] != now_paused);
    paused[topic][partition] = now_paused;
}

static void discard(void *message)
{
    (void)message;
}

static weir_replica_order *order_of(size_t partitions, weir_order_mark mark)
{
    weir_order_topic topic = {mark, partitions, nothing, nothing};
    return weir_replica_order_new(&topic, 1, (weir_order_port){note_pause, discard, NULL});
}

static weir_arrival record(int64_t sequence, size_t partition)
{
    return (weir_arrival){.partition = partition, .sequence = sequence, .id = {EPOCH, sequence, 0}, .last = true};
}

static void add(weir_replica_order *order, weir_arrival arrival)
{
    ck_assert(weir_replica_order_add(order, &arrival));
}

/* A repeat is in brackets, and "+" joins a transaction's records. */
static const char *taken(weir_replica_order *order, int64_t now)
{
    weir_buffer_clear(&unit_out);
    for (weir_arrival next; weir_replica_order_take(order, now, &next);)
        weir_put_printf(&unit_out, next.repeat ? "%s(%d)" : "%s%d",
                        next.continues  ? "+"
                        : unit_out.size ? " "
                                        : "",
                        (int)next.sequence);
    return unit_string(weir_buffer_text(&unit_out));
}

TEST(any_interleaving_gives_each_record_once_in_order_and_transactions_whole)
{
    enum { COUNT = 200 };
    for (int round = 0; round < 100; round++) {
        size_t partitions = 1 + random_below(MOST);
        WEIR_VECTOR(weir_arrival) logs[MOST] = {0};
        bool ends_transaction[COUNT + 1] = {[0] = true};
        for (int64_t sequence = 1, transaction = 1; sequence <= COUNT; sequence++) {
            weir_arrival next = record(sequence, random_below(partitions));
            next.id = (weir_record_id){EPOCH, transaction, sequence};
            next.last = ends_transaction[sequence] = sequence == COUNT || random_below(3) == 0;
            transaction += next.last;
            ck_assert(WEIR_PUSH(&unit_arena, logs[next.partition], next));
            weir_arrival repeat = logs[next.partition].items[random_below(logs[next.partition].count)];
            ck_assert(random_below(10) > 0 || WEIR_PUSH(&unit_arena, logs[next.partition], repeat));
        }
        weir_replica_order *order = order_of(partitions, (weir_order_mark){0});
        size_t read[MOST] = {0};
        int64_t applied = 0;
        while (applied < COUNT) {
            size_t partition = random_below(partitions);
            if (read[partition] < logs[partition].count)
                add(order, logs[partition].items[read[partition]++]);
            for (weir_arrival next; weir_replica_order_take(order, 1, &next);) {
                ck_assert(next.repeat || next.sequence == ++applied);
                ck_assert(next.mark.sequence == applied);
            }
            weir_gap gap;
            ck_assert(ends_transaction[applied] && !weir_replica_order_gap(order, 1, &gap));
        }
        weir_replica_order_free(order);
    }
}

TEST(a_gap_is_final_only_when_every_partition_has_passed_it)
{
    weir_replica_order *order = order_of(2, (weir_order_mark){4, 0, {EPOCH, 4, 0}});
    weir_gap gap;
    add(order, record(4, 0));
    add(order, record(6, 0));
    weir_replica_order_reached_end(order, 0, 1);
    ck_assert_str_eq(taken(order, 1), "(4)");
    ck_assert(!weir_replica_order_gap(order, 2, &gap));
    ck_assert(weir_replica_order_gap(order, 60000, &gap) && !gap.for_good && gap.missing == 5);
    add(order, record(7, 1));
    ck_assert_str_eq(taken(order, 60000), "");
    ck_assert(weir_replica_order_gap(order, 60000, &gap) && gap.for_good && gap.next == 6);
    weir_replica_order_free(order);
}

TEST(a_declared_jump_is_final_once_the_other_partitions_are_read)
{
    weir_replica_order *order = order_of(2, (weir_order_mark){4, 0, {EPOCH, 4, 0}});
    weir_gap gap;
    add(order, record(1000004, 0));
    ck_assert_str_eq(taken(order, 1), "");
    ck_assert(!weir_replica_order_gap(order, 60000, &gap));
    weir_replica_order_reached_end(order, 0, 1);
    ck_assert(weir_replica_order_gap(order, 60000, &gap) && gap.for_good);
    weir_replica_order_free(order);
}

TEST(partitions_that_begin_at_different_points_are_no_gap_and_nothing_late_is_dropped)
{
    weir_replica_order *order = order_of(3, (weir_order_mark){0});
    add(order, record(50, 0));
    add(order, record(53, 0));
    add(order, record(60, 1));
    ck_assert_str_eq(taken(order, 1), "");
    for (size_t partition = 0; partition < 3; partition++)
        weir_replica_order_reached_end(order, 0, partition);
    ck_assert_str_eq(taken(order, 2), "");
    ck_assert_str_eq(taken(order, 5000), "50 53 60");
    add(order, record(49, 2));
    add(order, record(62, 2));
    ck_assert_str_eq(taken(order, 9000), "49");
    weir_replica_order_free(order);
}

TEST(a_source_that_starts_afresh_is_followed_and_compacted_records_never_wait)
{
    weir_replica_order *order = order_of(1, (weir_order_mark){900, 0, {EPOCH - 1, 900, 0}});
    weir_arrival compacted = record(40, 0);
    compacted.compact = true;
    compacted.last = false;
    add(order, record(1, 0));
    add(order, compacted);
    add(order, (weir_arrival){0});
    ck_assert_str_eq(taken(order, 1), "1 40 0");
    weir_replica_order_free(order);
}

TEST(topics_with_backlogs_are_merged_by_id)
{
    const int64_t ends[] = {2};
    weir_order_topic topics[] = {{.partitions = 1, nothing, ends}, {.partitions = 1, nothing, ends}};
    weir_replica_order *order = weir_replica_order_new(topics, 2, (weir_order_port){note_pause, discard, NULL});
    add(order, (weir_arrival){.topic = 1, .offset = 0, .sequence = 1, .id = {EPOCH, 1, 1}, .last = true});
    add(order, (weir_arrival){.topic = 1, .offset = 1, .sequence = 2, .id = {EPOCH, 2, 0}, .last = true});
    ck_assert_str_eq(taken(order, 1), "");
    add(order, (weir_arrival){.offset = 0, .sequence = 1, .id = {EPOCH, 1, 0}, .last = true});
    add(order, (weir_arrival){.offset = 1, .sequence = 2, .id = {EPOCH, 3, 0}, .last = true});
    const size_t expected[] = {0, 1, 1, 0};
    for (size_t i = 0; i < WEIR_COUNT(expected); i++) {
        weir_arrival next;
        ck_assert(weir_replica_order_take(order, 1, &next) && next.topic == expected[i]);
    }
    weir_replica_order_free(order);
}

TEST(memory_is_bounded_by_pausing_and_by_cutting_a_huge_transaction)
{
    weir_replica_order *order = order_of(2, (weir_order_mark){0});
    for (int64_t sequence = 2; sequence <= 70; sequence++)
        add(order, (weir_arrival){.size = WEIR_MIB, .sequence = sequence, .id = {EPOCH, 1, sequence}});
    ck_assert(paused[0][0] && !paused[0][1]);
    add(order, (weir_arrival){.partition = 1, .size = WEIR_MIB, .sequence = 1, .id = {EPOCH, 1, 1}});
    size_t count = 0;
    for (weir_arrival next; weir_replica_order_take(order, 1, &next);)
        count++;
    ck_assert_uint_eq(count, 64);
    ck_assert(!paused[0][0]);
    weir_replica_order_free(order);
}
