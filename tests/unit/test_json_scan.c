#include "core/json.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

/* Whatever the scanner takes, jansson must take and read alike. The copy is exact in size, for the sanitizer. */
static bool scans(weir_text text)
{
    char *copy = malloc(text.size + !text.size);
    ck_assert_ptr_nonnull(copy);
    memcpy(copy, text.data, text.size);
    weir_value scanned;
    weir_value read;
    bool taken = weir_json_scan((weir_text){copy, text.size}, &unit_arena, &scanned);
    if (taken && !(weir_json_read(text, &unit_arena, &read, &unit_err) && weir_value_identical(&scanned, &read)))
        ck_abort_msg("the readers differ on %.*s", WEIR_SHOW(text));
    free(copy);
    return taken;
}

static weir_text random_json(void)
{
    weir_value tree = random_tree(3, WEIR_STRING);
    weir_buffer_clear(&unit_out);
    weir_json_put(&unit_out, &tree);
    return weir_arena_copy(&unit_arena, weir_buffer_text(&unit_out));
}

TEST(takes_ordinary_records)
{
    static const char *const texts[] = {
        " { \"a\" : [ 1 , -2.5 , true , false , null , {} , [] ] ,\r\n\t\"\" : \"\" } ",
        "\"Bod\\u00f8 \\ud83c\\udfd4 \\\"\\\\\\/\\b\\f\\n\\r\\t Troms\xC3\xB8\"",
        "[0,-0,-0.0,0.1,1e3,1E-7,1.5e+300,9223372036854775807,0.30000000000000004,123456789012345.6,5e-324]"};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++)
        ck_assert_msg(scans(weir_text_of(texts[i])), "%s was left to jansson", texts[i]);
}

TEST(leaves_errors_and_oddities_to_jansson)
{
    static const char *const texts[] = {"",
                                        " ",
                                        "01",
                                        "1.",
                                        ".5",
                                        "-",
                                        "1e",
                                        "1e+-2",
                                        "1e999",
                                        "9223372036854775808",
                                        "18446744073709551617",
                                        "[1,]",
                                        "{\"a\":1,}",
                                        "{\"a\":1,\"a\":2}",
                                        "{\"\":1,\"\":2}",
                                        "\"\\u0000\"",
                                        "\"\\ud83c\"",
                                        "\"\\udfd4\\ud83c\"",
                                        "\"\\x\"",
                                        "\"\\",
                                        "\"a\nb\"",
                                        "\"\xC3\"",
                                        "\"\xED\xA0\x80\"",
                                        "nul",
                                        "truex",
                                        "1 2",
                                        "\v1"};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++)
        ck_assert_msg(!scans(weir_text_of(texts[i])), "%s was taken", texts[i]);
    ck_assert(!scans(WEIR_TEXT("1\0")));
}

TEST(has_the_same_depth_limit)
{
    for (int depth = WEIR_MAX_DEPTH; depth <= WEIR_MAX_DEPTH + 1; depth++) {
        weir_buffer_clear(&unit_out);
        for (int i = 0; i < 2 * depth; i++)
            weir_put_u8(&unit_out, i < depth ? '[' : ']');
        ck_assert_int_eq(scans(weir_buffer_text(&unit_out)), depth == WEIR_MAX_DEPTH);
    }
}

TEST(finds_a_repeated_name_in_a_wide_object)
{
    for (int last = 999; last <= 1000; last++) {
        weir_buffer_clear(&unit_out);
        for (int i = 0; i < 1000; i++)
            weir_put_printf(&unit_out, "%c\"n%d\":%d", i ? ',' : '{', i, i);
        weir_put_printf(&unit_out, ",\"n%d\":0}", last);
        ck_assert_int_eq(scans(weir_buffer_text(&unit_out)), last == 1000);
    }
}

TEST(rounds_decimals_as_jansson_does)
{
    for (int i = 0; i < 20000; i++) {
        weir_buffer_clear(&unit_out);
        weir_put_printf(&unit_out, "%lld.", (long long)(random_integer() % 100000000000));
        for (size_t digits = random_below(12) + 1; digits > 0; digits--)
            weir_put_u8(&unit_out, '0' + (unsigned)random_below(10));
        if (!scans(weir_buffer_text(&unit_out)))
            ck_abort_msg("%s was left to jansson", unit_string(weir_buffer_text(&unit_out)));
    }
}

TEST(agrees_with_jansson_on_random_and_damaged_documents)
{
    static const char likely[] = "\"\\{}[],:.-+0eEu \n\x80\xC3";
    size_t taken = 0;
    for (int i = 0; i < 2000; i++) {
        weir_text text = random_json();
        taken += scans(text);
        scans((weir_text){text.data, random_below(text.size)});
        for (int damage = 0; damage < 3; damage++) {
            ((char *)text.data)[random_below(text.size)] = likely[random_below(sizeof likely)];
            scans(text);
        }
    }
    ck_assert_uint_gt(taken, 1000);
}
