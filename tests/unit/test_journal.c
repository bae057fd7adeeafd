#include "listener/outbox.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <unistd.h>

static const char *first_segment(void)
{
    return unit_path("journal/v1-0000000000000000000");
}

static weir_texts contents_of(const weir_journal *journal, int64_t from)
{
    weir_texts contents = {0};
    while (from < journal->end) {
        weir_frames frames;
        ASSERT_OK(weir_journal_read(journal, from, journal->end, &unit_arena, &frames, &unit_err));
        WEIR_EACH (frame, frames) {
            ck_assert(WEIR_PUSH(&unit_arena, contents, frame->bytes));
            from = frame->next;
        }
    }
    return contents;
}

static void reopen(weir_journal *journal)
{
    weir_journal_close(journal);
    ASSERT_OK(weir_journal_open(journal, unit_path("journal"), &unit_err));
}

TEST(a_journal_cut_anywhere_keeps_exactly_its_whole_frames)
{
    enum { FRAMES = 5 };
    weir_journal journal = {.file = -1};
    for (int round = 0; round < 40; round++) {
        weir_text written[FRAMES];
        int64_t ends[FRAMES];
        reopen(&journal);
        for (size_t i = 0; i < FRAMES; i++) {
            written[i] = random_bytes(30);
            ASSERT_OK(weir_journal_append(&journal, WEIR_NO_TEXT, written[i], &unit_err));
            ends[i] = journal.end;
        }
        int64_t cut = random_between(0, journal.end);
        ck_assert_int_eq(truncate(first_segment(), cut), 0);
        reopen(&journal);
        weir_texts kept = contents_of(&journal, 0);
        for (size_t i = 0; i < FRAMES; i++)
            ck_assert(ends[i] <= cut ? i < kept.count && weir_text_equal(kept.items[i], written[i]) : i >= kept.count);
        ASSERT_OK(weir_journal_erase(&journal, &unit_err));
    }
    weir_journal_close(&journal);
}

TEST(damage_before_a_good_frame_is_not_taken_for_a_crash)
{
    weir_journal journal = {.file = -1};
    reopen(&journal);
    for (int i = 0; i < 2; i++)
        ASSERT_OK(weir_journal_append(&journal, WEIR_TEXT("head"), WEIR_TEXT("body"), &unit_err));
    ck_assert_int_eq(pwrite(journal.file, "X", 1, 13), 1);
    weir_journal_close(&journal);
    ASSERT_FAILS(weir_journal_open(&journal, unit_path("journal"), &unit_err), WEIR_EFATAL, "damaged");
    weir_journal_close(&journal);
}

TEST(trimming_drops_whole_segments_and_keeps_offsets)
{
    weir_journal journal = {.file = -1};
    weir_text large = {WEIR_NEW(&unit_arena, char, 3 * WEIR_MIB), 3 * WEIR_MIB};
    reopen(&journal);
    for (int i = 0; i < 3; i++)
        ASSERT_OK(weir_journal_append(&journal, WEIR_NO_TEXT, large, &unit_err));
    int64_t last = journal.end / 3 * 2;
    weir_journal_trim(&journal, last - 1);
    ck_assert_uint_eq(contents_of(&journal, 0).count, 3);
    weir_journal_trim(&journal, last);
    reopen(&journal);
    ck_assert_uint_eq(contents_of(&journal, last).count, 1);
    ASSERT_FAILS(weir_journal_read(&journal, 0, journal.end, &unit_arena, &(weir_frames){0}, &unit_err), WEIR_EFATAL,
                 "missing");
    weir_journal_close(&journal);
}

TEST(no_frame_is_stamped_before_what_the_reader_has_passed)
{
    weir_outbox outbox;
    weir_frames frames;
    int64_t passed = 9;
    int64_t end = 0;
    weir_outbox_open(&outbox, unit_path("journal"));
    ASSERT_OK(weir_outbox_add(&outbox, 5, WEIR_TEXT("first"), &unit_err));
    ASSERT_OK(weir_outbox_fence(&outbox, &passed, &end, &unit_err));
    ASSERT_OK(weir_outbox_add(&outbox, 7, WEIR_TEXT("late"), &unit_err));
    ck_assert_int_eq(weir_outbox_reserve(&outbox, 12), 12);
    ASSERT_OK(weir_outbox_fill(&outbox, WEIR_TEXT("reserved"), &unit_err));
    ASSERT_OK(weir_outbox_read(&outbox, end, weir_outbox_end(&outbox), &unit_arena, &frames, &unit_err));
    ck_assert_uint_eq(frames.count, 2);
    ck_assert_int_eq(weir_outbox_stamp(&frames.items[0]), 9);
    ck_assert_int_eq(weir_outbox_stamp(&frames.items[1]), 12);
    ASSERT_TEXT(weir_outbox_messages(&frames.items[0]), "late");
    weir_outbox_close(&outbox);
}
