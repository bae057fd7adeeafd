#include "core/arena.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

TEST(allocations_are_aligned_zeroed_and_apart)
{
    struct {
        char *bytes;
        size_t size;
    } pieces[200];
    for (size_t i = 0; i < WEIR_COUNT(pieces); i++) {
        pieces[i].size = 1 + random_below(i % 50 == 0 ? 2 * WEIR_MIB : 300);
        pieces[i].bytes = WEIR_NEW(&unit_arena, char, pieces[i].size);
        ck_assert_uint_eq((uintptr_t)pieces[i].bytes % 8, 0);
        ck_assert(pieces[i].bytes[0] == 0 && pieces[i].bytes[pieces[i].size - 1] == 0);
        memset(pieces[i].bytes, (int)i + 1, pieces[i].size);
    }
    for (size_t i = 0; i < WEIR_COUNT(pieces); i++) {
        ck_assert_uint_eq((uint8_t)pieces[i].bytes[0], i + 1);
        ck_assert_uint_eq((uint8_t)pieces[i].bytes[pieces[i].size - 1], i + 1);
    }
}

TEST(nothing_can_be_allocated_but_an_overflowing_size_cannot)
{
    ck_assert_ptr_nonnull(weir_arena_alloc(&unit_arena, 0, 8));
    ck_assert_ptr_null(weir_arena_alloc(&unit_arena, SIZE_MAX / 8 + 2, 8));
    ck_assert_ptr_null(weir_arena_alloc(&unit_arena, SIZE_MAX, 1));
}

TEST(reset_reuses_an_ordinary_block_and_frees_a_huge_one)
{
    int64_t *first = WEIR_NEW(&unit_arena, int64_t, 1);
    *first = 7;
    weir_arena_reset(&unit_arena);
    int64_t *second = WEIR_NEW(&unit_arena, int64_t, 1);
    ck_assert_ptr_eq(second, first);
    ck_assert_int_eq(*second, 0);
    ck_assert_ptr_nonnull(WEIR_NEW(&unit_arena, char, 2 * WEIR_MIB));
    weir_arena_reset(&unit_arena);
    ck_assert_uint_eq(unit_arena.size, 0);
}

TEST(copies_end_with_a_nul)
{
    weir_text copy = weir_arena_copy(&unit_arena, (weir_text){"weirs", 4});
    weir_text printed = weir_arena_printf(&unit_arena, "%s-%03d", copy.data, 7);
    ck_assert_str_eq(printed.data, "weir-007");
    ck_assert_uint_eq(printed.size, 8);
    ck_assert_str_eq(weir_arena_copy(&unit_arena, WEIR_NO_TEXT).data, "");
}

TEST(a_vector_keeps_its_items_as_it_grows)
{
    WEIR_VECTOR(int) numbers = {0};
    for (int i = 0; i < 1000; i++)
        ck_assert(WEIR_PUSH(&unit_arena, numbers, i));
    int seen = 0;
    WEIR_EACH (number, numbers)
        ck_assert_int_eq(*number, seen++);
    ck_assert_int_eq(seen, 1000);
}

TEST(texts_are_sorted_and_searched_exactly)
{
    weir_text items[] = {WEIR_TEXT("b"), WEIR_TEXT("ab"), WEIR_TEXT("B"), WEIR_TEXT("a")};
    weir_texts texts = {items, WEIR_COUNT(items), WEIR_COUNT(items)};
    weir_texts_sort(&texts);
    WEIR_EACH (text, texts)
        weir_put_printf(&unit_out, "<%.*s>", WEIR_ALL(*text));
    ASSERT_TEXT(weir_buffer_text(&unit_out), "<B><a><ab><b>");
    ck_assert(weir_texts_contain(&texts, WEIR_TEXT("ab")));
    ck_assert(!weir_texts_contain(&texts, WEIR_TEXT("A")));
}
