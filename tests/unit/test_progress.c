#include "core/file.h"
#include "core/wire.h"
#include "sink/progress.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

/* A database whose log holds each transaction's metadata. Transaction n is entries[n]. */
static struct {
    WEIR_VECTOR(weir_text) entries;
    int64_t checksum, pruned;
    weir_text steps;
    enum { SUCCEEDS, STORES_AND_FAILS, FAILS } commit;
    void (*after_storing)(void);
} db;

static weir_progress *progress;

static void put_position(weir_buffer *out, int64_t transaction)
{
    const int64_t numbers[] = {transaction, transaction, db.checksum, 1, transaction, 0};
    for (size_t i = 0; i < WEIR_COUNT(numbers); i++)
        weir_put_i64(out, numbers[i]);
}

static void put_entry(weir_buffer *out, int64_t transaction)
{
    weir_buffer metadata = {0};
    weir_value steps = weir_bytes(db.entries.items[transaction]);
    weir_put_count(&metadata, 1);
    weir_put_sized(&metadata, WEIR_TEXT(WEIR_METADATA_PROGRESS));
    weir_wire_put(&metadata, &steps);
    put_position(out, transaction);
    weir_put_u8(out, true);
    weir_put_count(out, 0);
    weir_put_u8(out, WEIR_CAPTURE_METADATA);
    /* The user and the session, its start time, and the four buffers of changes. */
    for (int i = 0; i < 6; i++)
        weir_put_sized(out, WEIR_TEXT(""));
    weir_put_i64(out, 0);
    for (int i = 0; i < 4; i++)
        weir_put_sized(out, WEIR_TEXT(""));
    weir_put_sized(out, weir_buffer_text(&metadata));
    weir_buffer_free(&metadata);
}

static bool refuse(weir_buffer *reply, const char *status)
{
    weir_put_sized(reply, weir_text_of(status));
    weir_put_sized(reply, weir_text_of(status));
    weir_put_i32(reply, -1);
    return false;
}

static bool commit(weir_buffer *reply)
{
    ck_assert(db.commit == FAILS || WEIR_PUSH(&unit_arena, db.entries, db.steps));
    if (db.after_storing)
        db.after_storing();
    if (db.commit != SUCCEEDS)
        return refuse(reply, "IOException");
    weir_put_u8(reply, true);
    return true;
}

static bool answer(void *context, weir_graph_request kind, weir_text request, weir_buffer *reply)
{
    int64_t first = weir_get_i64(&(weir_reader){.rest = request});
    (void)context;
    if (kind == WEIR_GRAPH_LOG_END) {
        put_position(reply, (int64_t)db.entries.count - 1);
        weir_put_i64(reply, (int64_t)db.entries.count - 1);
    } else if (kind == WEIR_GRAPH_LOG_FIND) {
        put_position(reply, first);
    } else if (kind == WEIR_GRAPH_LOG_READ) {
        if (first < db.pruned)
            return refuse(reply, "Weir.Fatal");
        put_entry(reply, first + 1);
    }
    return kind != WEIR_GRAPH_COMMIT || commit(reply);
}

static const weir_graph graph = {.call = answer, .database = "neo4j"};

static weir_cursor cursor(void)
{
    weir_cursor found;
    ASSERT_OK(weir_progress_get(progress, "group", "topic", &unit_arena, &found, &unit_err));
    return found;
}

/* Without leaving first, this is a crash. */
static void restart(void)
{
    weir_progress_close(progress);
    progress = weir_progress_open(&graph, unit_path("state"));
    ASSERT_OK(weir_progress_enter(progress, &unit_err));
    ASSERT_OK(weir_progress_save(progress, &unit_err));
}

static void start_at(int64_t offset)
{
    if (!progress) {
        ck_assert(WEIR_PUSH(&unit_arena, db.entries, WEIR_TEXT("")));
        restart();
    }
    ASSERT_OK(weir_progress_put(progress, "group", &(weir_cursor){.offsets = {"topic", &offset, 1}}, &unit_err));
    ASSERT_OK(weir_progress_save(progress, &unit_err));
}

static bool apply(int64_t next_offset)
{
    weir_buffer_clear(&unit_out);
    weir_put_step(&unit_out, cursor().serial, 0, next_offset, &(weir_order_mark){.sequence = next_offset});
    db.steps = weir_arena_copy(&unit_arena, weir_buffer_text(&unit_out));
    weir_strategy_spec spec = {.kind = WEIR_TEMPLATE, .text = WEIR_TEXT("CREATE ()")};
    weir_batch batch = {.strategy = weir_strategy_new(&spec, &unit_arena, &unit_err)};
    weir_writer *writer = weir_writer_new(&graph, &unit_err);
    bool ok = weir_progress_apply(progress, writer, &batch, db.steps, &(weir_outcome){0}, &unit_err);
    weir_writer_free(writer);
    return ok;
}

static void fold_and_prune(void)
{
    weir_log_position kept;
    ck_assert(weir_progress_hold(progress, &kept));
    ASSERT_OK(weir_progress_save(progress, &unit_err));
    ck_assert(weir_progress_hold(progress, &kept));
    db.pruned = kept.transaction;
}

TEST(the_cursor_follows_the_log_through_crashes_folds_and_commits_in_doubt)
{
    int64_t stored = 0;
    start_at(stored);
    for (int round = 0; round < 150; round++) {
        db.commit = random_below(3) > 0 ? SUCCEEDS : random_below(2) ? STORES_AND_FAILS : FAILS;
        db.after_storing = random_below(3) == 0 ? fold_and_prune : NULL;
        bool passed = apply(stored + 1);
        stored += db.commit != FAILS;
        if (random_below(3) == 0)
            fold_and_prune();
        if (random_below(4) == 0) {
            restart();
        } else if (!passed) {
            ASSERT_OK(weir_progress_settle(progress, db.steps, &passed, &unit_err));
            ck_assert(passed == (db.commit != FAILS));
        }
        ck_assert(cursor().offsets.items[0] == stored && cursor().mark.sequence == stored && !cursor().discredited);
    }
    ck_assert_int_gt(db.pruned, stored / 2);
    weir_progress_close(progress);
}

TEST(steps_from_before_a_move_do_not_undo_it)
{
    start_at(0);
    ck_assert(apply(10));
    start_at(3);
    restart();
    ck_assert_int_eq(cursor().offsets.items[0], 3);
    weir_progress_close(progress);
}

TEST(a_clean_stop_needs_no_log)
{
    start_at(0);
    ck_assert(apply(10));
    weir_progress_leave(progress);
    ck_assert(!weir_progress_hold(progress, &(weir_log_position){0}));
    db.pruned = INT64_MAX;
    restart();
    ck_assert(cursor().offsets.items[0] == 10 && !cursor().discredited);
    weir_progress_close(progress);
}

TEST(a_restore_or_a_pruned_log_discredits_the_cursors_for_good)
{
    for (int pruned = 0; pruned < 2; pruned++) {
        start_at(0);
        ck_assert(apply(10) && !cursor().discredited);
        *(pruned ? &db.pruned : &db.checksum) = 100;
        restart();
        restart();
        ck_assert(cursor().discredited);
    }
    weir_progress_close(progress);
}

TEST(a_damaged_file_is_given_up_only_when_told)
{
    start_at(5);
    weir_progress_close(progress);
    ASSERT_OK(weir_file_replace(unit_path("state/sinks"), WEIR_TEXT("weir 1 0\n{}"), &unit_err));
    progress = weir_progress_open(&graph, unit_path("state"));
    ASSERT_FAILS(weir_progress_enter(progress, &unit_err), WEIR_EFATAL, "damaged");
    ck_assert(weir_progress_abandon(progress));
    ASSERT_OK(weir_progress_enter(progress, &unit_err));
    ck_assert_int_eq(cursor().serial, 0);
    weir_progress_close(progress);
}
