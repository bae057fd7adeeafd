#include "core/value.h"
#include "tests/unit/unit.h"

#include <math.h>

static bool identical(const char *a, const char *b)
{
    weir_value values[] = {unit_parse(a), unit_parse(b)};
    bool same = weir_value_identical(&values[0], &values[1]);
    ck_assert(same == weir_value_identical(&values[1], &values[0]));
    return same;
}

TEST(fields_chain_through_whatever_is_missing)
{
    weir_value event = unit_parse("{\"meta\":{\"txId\":812},\"gone\":null}");
    ck_assert_int_eq(weir_as_integer(weir_field(weir_field(&event, "meta"), "txId")), 812);
    ck_assert_int_eq(weir_field(weir_field(&event, "Meta"), "txId")->kind, WEIR_NULL);
    ck_assert_ptr_nonnull(weir_members_find(event.map, WEIR_TEXT("gone")));
    ck_assert_ptr_null(weir_members_find(event.map, WEIR_TEXT("absent")));
}

TEST(a_view_of_another_kind_is_empty)
{
    weir_value bytes = weir_bytes(WEIR_TEXT("true"));
    ck_assert_ptr_null(weir_as_text(&bytes).data);
    ck_assert_uint_eq(weir_as_list(&bytes).count, 0);
    ck_assert_uint_eq(weir_as_members(&bytes).count, 0);
    ck_assert_int_eq(weir_as_integer(&bytes), 0);
    ck_assert(!weir_is_true(&bytes));
}

TEST(absent_text_is_null)
{
    ck_assert_int_eq(weir_string(WEIR_NO_TEXT).kind, WEIR_NULL);
    ck_assert_int_eq(weir_bytes(WEIR_NO_TEXT).kind, WEIR_NULL);
    ck_assert_int_eq(weir_string(WEIR_TEXT("")).kind, WEIR_STRING);
}

TEST(identity_of_numbers_is_stricter_than_equality)
{
    ck_assert(!identical("1", "1.0"));
    ck_assert(!identical("0.0", "-0.0"));
    weir_value not_a_number = weir_float(NAN);
    ASSERT_IDENTICAL(not_a_number, not_a_number);
}

TEST(order_matters_in_lists_and_not_in_maps)
{
    ck_assert(identical("{\"a\":[1,true],\"b\":\"x\"}", "{\"b\":\"x\",\"a\":[1,true]}"));
    ck_assert(!identical("[1,2]", "[2,1]"));
    ck_assert(!identical("[1]", "[1,1]"));
    ck_assert(!identical("{\"a\":1}", "{\"a\":1,\"b\":null}"));
    ck_assert(!identical("{\"a\":\"x\"}", "{\"a\":\"y\"}"));
}

TEST(one_instant_at_two_offsets_is_two_values)
{
    weir_value utc = {.kind = WEIR_DATE_TIME, .moment = &(weir_moment){.zone = WEIR_NO_ZONE}};
    weir_value east = {.kind = WEIR_DATE_TIME, .moment = &(weir_moment){.offset = 3600, .zone = WEIR_NO_ZONE}};
    ck_assert(!weir_value_identical(&utc, &east));
}

TEST(kinds_and_reference_systems_have_names)
{
    ck_assert_str_eq(weir_kind_name(WEIR_INTEGER), "an integer");
    ck_assert_str_eq(weir_kind_name(WEIR_PATH), "a path");
    ck_assert_str_eq(weir_crs_numbered(9157)->name, "cartesian-3d");
    ck_assert_int_eq(weir_crs_named(WEIR_TEXT("WGS-84"))->srid, 4326);
    ck_assert_ptr_null(weir_crs_numbered(0));
    ck_assert_ptr_null(weir_crs_named(WEIR_TEXT("mercator")));
}
