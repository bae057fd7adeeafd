#include "core/text.h"
#include "tests/unit/unit.h"

TEST(orders_by_unsigned_bytes_then_size)
{
    ck_assert_int_lt(weir_text_compare(WEIR_TEXT("ab"), WEIR_TEXT("abc")), 0);
    ck_assert_int_gt(weir_text_compare(WEIR_TEXT("b"), WEIR_TEXT("abc")), 0);
    ck_assert_int_gt(weir_text_compare(WEIR_TEXT("é"), WEIR_TEXT("z")), 0);
    ck_assert_int_eq(weir_text_compare(WEIR_NO_TEXT, WEIR_TEXT("")), 0);
}

TEST(loose_comparison_folds_only_ascii_letters)
{
    const char *const words[] = {"delete", "compact", NULL};
    ck_assert_int_eq(weir_text_choice(WEIR_TEXT("ComPact"), words), 1);
    ck_assert_int_eq(weir_text_choice(WEIR_TEXT("compac"), words), -1);
    ck_assert(!weir_text_is_loosely(WEIR_TEXT("É"), "é"));
    ck_assert(!weir_text_is_loosely(WEIR_TEXT("["), "{"));
}

TEST(takes_an_affix_only_if_it_is_there)
{
    weir_text text = WEIR_TEXT("Streams.sink.TO");
    ck_assert(!weir_text_take_prefix(&text, "kafka."));
    ck_assert(weir_text_take_prefix(&text, "streams."));
    ck_assert(weir_text_take_suffix(&text, ".to"));
    ck_assert(!weir_text_take_suffix(&text, "a sink"));
    ASSERT_TEXT(text, "sink");
}

TEST(split_keeps_empty_parts)
{
    weir_text rest = WEIR_TEXT(";a;;bc;");
    weir_text part = WEIR_NO_TEXT;
    while (weir_text_split(&rest, ';', &part))
        weir_put_printf(&unit_out, "<%.*s>", WEIR_ALL(part));
    ASSERT_TEXT(weir_buffer_text(&unit_out), "<><a><><bc><>");
}

TEST(contains_looks_past_a_nul_but_not_past_the_end)
{
    ck_assert(weir_text_contains(WEIR_TEXT("a\0weir"), "weir"));
    ck_assert(!weir_text_contains((weir_text){"weir", 3}, "weir"));
    ck_assert(!weir_text_contains(WEIR_NO_TEXT, "weir"));
}

TEST(trim_removes_blanks_and_no_break_spaces)
{
    ASSERT_TEXT(weir_text_trim(WEIR_TEXT(" \u00A0\t a b\u00A0\r\n")), "a b");
    ASSERT_TEXT(weir_text_trim(WEIR_TEXT(" \u00A0 ")), "");
    ASSERT_TEXT(weir_text_trim(WEIR_TEXT("voilà")), "voilà");
}

TEST(integers_must_be_whole_and_fit)
{
    int64_t value = 0;
    ck_assert(weir_text_to_integer(WEIR_TEXT("-9223372036854775808"), &value));
    ck_assert_int_eq(value, INT64_MIN);
    ck_assert(weir_text_to_integer(WEIR_TEXT("+09223372036854775807"), &value));
    ck_assert_int_eq(value, INT64_MAX);
    const char *const refused[] = {
        "", "-", "-+1", " 1", "1 ", "1.0", "0x1", "9223372036854775808", "-9223372036854775809"};
    for (size_t i = 0; i < WEIR_COUNT(refused); i++)
        ck_assert_msg(!weir_text_to_integer(weir_text_of(refused[i]), &value), "took \"%s\"", refused[i]);
}

TEST(every_code_point_but_the_surrogates_comes_back)
{
    for (int32_t point = 0; point <= 0x10FFFF; point++) {
        char bytes[4];
        weir_text text = {bytes, weir_utf8_encode((uint32_t)point, bytes)};
        bool surrogate = point >= 0xD800 && point <= 0xDFFF;
        if (weir_text_take_code_point(&text) != (surrogate ? -1 : point) || text.size != (surrogate ? 2 : 0))
            ck_abort_msg("U+%04X", (unsigned)point);
    }
    char ship[4];
    ck_assert(weir_text_is((weir_text){ship, weir_utf8_encode(0x1F6A2, ship)}, "🚢"));
}

TEST(malformed_utf8_is_noticed)
{
    const char *const malformed[] = {
        "\x80", "\xC3", "\xC3(", "\xC0\x80", "\xE0\x9F\xBF", "\xF0\x8F\xBF\xBF", "\xF4\x90\x80\x80", "\xFF"};
    for (size_t i = 0; i < WEIR_COUNT(malformed); i++)
        ck_assert_msg(!weir_text_is_utf8(weir_text_of(malformed[i])), "example %zu", i);
    ck_assert(weir_text_is_utf8(WEIR_TEXT("Tromsø\0€🚢")));
}

TEST(distance_counts_edits_in_the_first_127_bytes)
{
    ck_assert_uint_eq(weir_text_distance(WEIR_TEXT("kitten"), WEIR_TEXT("SITTING")), 3);
    ck_assert_uint_eq(weir_text_distance(WEIR_NO_TEXT, WEIR_TEXT("sink")), 4);
    ck_assert_uint_eq(weir_text_distance(WEIR_TEXT("x"), weir_arena_printf(&unit_arena, "%500s", "x")), 127);
}
