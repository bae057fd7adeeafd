#include "core/base64.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

static const char *const examples[][2] = {{"", ""},        {"w", "dw=="},        {"we", "d2U="},
                                          {"wei", "d2Vp"}, {"weir", "d2Vpcg=="}, {"\x01\x02\xFF", "AQL/"},
                                          {"\xFB", "+w=="}};

TEST(encodes_with_padding)
{
    for (size_t i = 0; i < WEIR_COUNT(examples); i++) {
        weir_buffer_clear(&unit_out);
        weir_put_base64(&unit_out, weir_text_of(examples[i][0]));
        ASSERT_TEXT(weir_buffer_text(&unit_out), examples[i][1]);
    }
}

TEST(decodes_to_the_exact_size)
{
    for (size_t i = 0; i < WEIR_COUNT(examples); i++) {
        weir_text bytes = WEIR_NO_TEXT;
        ASSERT_OK(weir_base64_decode(weir_text_of(examples[i][1]), &unit_arena, &bytes, &unit_err));
        ck_assert(weir_text_is(bytes, examples[i][0]));
    }
}

TEST(random_bytes_come_back)
{
    for (int round = 0; round < 2000; round++) {
        weir_text bytes = random_bytes(400);
        weir_text decoded = WEIR_NO_TEXT;
        weir_buffer_free(&unit_out);
        weir_put_base64(&unit_out, bytes);
        ASSERT_OK(weir_base64_decode(weir_buffer_text(&unit_out), &unit_arena, &decoded, &unit_err));
        ck_assert(weir_text_equal(decoded, bytes));
    }
}

static void assert_refused(const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        weir_text bytes = WEIR_NO_TEXT;
        ck_assert_msg(!weir_base64_decode(weir_text_of(texts[i]), &unit_arena, &bytes, &unit_err), "took %s", texts[i]);
        ck_assert_int_eq(unit_err.code, WEIR_EDATA);
    }
}

TEST(refuses_other_characters_and_lengths)
{
    const char *const texts[] = {"d", "dw", "d2U", "d2V*", "d2V_", "d2 p", "    d2Vp", "\xFF\xFF\xFF\xFF"};
    assert_refused(texts, WEIR_COUNT(texts));
}

TEST(refuses_misplaced_padding)
{
    const char *const texts[] = {"dw==dw==", "d=Vp", "d===", "===="};
    assert_refused(texts, WEIR_COUNT(texts));
}

TEST(refuses_trailing_characters)
{
    const char *const texts[] = {"dw==\n", "d2U= ", "d2Vp-"};
    assert_refused(texts, WEIR_COUNT(texts));
}
