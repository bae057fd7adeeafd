#include "core/json.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

static bool can_read(weir_text text)
{
    weir_value value = {0};
    return weir_json_read(text, &unit_arena, &value, &unit_err);
}

static weir_text nested(const char *innermost, int depth)
{
    weir_buffer_clear(&unit_out);
    for (int i = 0; i < depth; i++)
        weir_put_u8(&unit_out, '[');
    weir_put_string(&unit_out, innermost);
    for (int i = 0; i < depth; i++)
        weir_put_u8(&unit_out, ']');
    return weir_buffer_text(&unit_out);
}

TEST(numbers_keep_their_kind_and_every_bit)
{
    ck_assert_str_eq(unit_json(unit_parse("[1,1.0,1e2,-0.0,-9223372036854775808]")),
                     "[1,1.0,100.0,-0.0,-9223372036854775808]");
}

TEST(escapes_are_undone)
{
    ck_assert(weir_text_equal(unit_parse("\"\\u0000\\/\\ud83d\\uDEA2\"").text, WEIR_TEXT("\0/🚢")));
}

TEST(a_byte_order_mark_is_skipped)
{
    ck_assert_str_eq(unit_json(unit_parse("\uFEFF [7]\n")), "[7]");
}

TEST(the_last_duplicate_member_wins)
{
    ck_assert_str_eq(unit_json(unit_parse("{\"a\":1,\"a\":2}")), "{\"a\":2}");
}

TEST(malformed_documents_are_bad_data)
{
    const char *const texts[] = {NULL,   "",    " ",  "{",        "[1,]",        "{'a':1}",
                                 "1 2",  "NaN", "01", "\"\xFF\"", "\"\\uD83D\"", "9223372036854775808",
                                 "1e999"};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++)
        ASSERT_FAILS(can_read(weir_text_of(texts[i])), WEIR_EDATA, "not valid JSON");
}

TEST(an_error_gives_the_place_and_not_the_text)
{
    ASSERT_FAILS(can_read(WEIR_TEXT("{\"password\":\n hunter}")), WEIR_EDATA, "line 2, column 7");
    ck_assert_ptr_null(strstr(unit_err.message, "hunter"));
}

TEST(nesting_is_limited)
{
    ASSERT_OK(can_read(nested("\"\\\"[[\"", WEIR_MAX_DEPTH)));
    ASSERT_FAILS(can_read(nested("{}", WEIR_MAX_DEPTH)), WEIR_EDATA, "nested more than 200");
    ASSERT_FAILS(can_read(nested("", 100000)), WEIR_EDATA, "nested more than 200");
}

TEST(what_was_written_reads_back_and_writes_the_same)
{
    for (int round = 0; round < 3000; round++) {
        const char *json = unit_json(random_tree(3, WEIR_LOCAL_DATE_TIME));
        ck_assert_str_eq(unit_json(unit_parse(json)), json);
    }
}
