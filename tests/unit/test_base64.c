#include "core/base64.h"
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
