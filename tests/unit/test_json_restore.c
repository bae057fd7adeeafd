#include "core/json.h"
#include "core/wire.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

static bool can_restore(const char *json, const char *type)
{
    weir_value value = unit_parse(json);
    return weir_json_restore(&value, weir_text_of(type), &unit_arena, &unit_err);
}

static weir_value restored(const char *json, weir_text type)
{
    weir_value value = unit_parse(json);
    ASSERT_OK(weir_json_restore(&value, type, &unit_arena, &unit_err));
    return value;
}

TEST(every_stored_value_comes_back_from_its_json_and_type)
{
    for (int round = 0; round < 10000; round++) {
        weir_value value = random_storable();
        weir_value back = restored(unit_json(value), weir_wire_type_name(&value));
        ASSERT_IDENTICAL(back, value);
    }
}

TEST(a_value_is_plain_exactly_when_its_json_is_enough)
{
    for (int round = 0; round < 5000; round++) {
        weir_value value = random_storable();
        weir_value back = unit_parse(unit_json(value));
        ck_assert_msg(weir_json_is_plain(&value) == weir_value_identical(&back, &value), "%s", unit_json(value));
    }
}

TEST(whole_numbers_become_floats)
{
    ck_assert_str_eq(unit_json(restored("[1,2.5]", WEIR_TEXT("double[]"))), "[1.0,2.5]");
}

TEST(an_old_point_may_have_a_null_third_axis)
{
    weir_value point = restored("{\"crs\":\"cartesian\",\"x\":4,\"y\":9.5,\"z\":null}", WEIR_TEXT("PointValue"));
    ck_assert_int_eq(point.kind, WEIR_POINT);
    ck_assert_str_eq(unit_json(point), "{\"crs\":\"cartesian\",\"x\":4.0,\"y\":9.5}");
}

TEST(a_value_of_another_shape_is_left_alone)
{
    ck_assert_int_eq(restored("7", WEIR_TEXT("LocalDate")).kind, WEIR_INTEGER);
    ck_assert_int_eq(restored("\"2031-03-09\"", WEIR_TEXT("LocalDate[]")).kind, WEIR_STRING);
    ck_assert_int_eq(restored("\"NaN\"", WEIR_TEXT("String")).kind, WEIR_STRING);
    ck_assert_int_eq(restored("\"north\"", WEIR_TEXT("PointValue")).kind, WEIR_STRING);
    ck_assert_int_eq(restored("\"x\"", WEIR_TEXT("Unheard")).kind, WEIR_STRING);
}

TEST(what_cannot_be_restored_is_bad_data)
{
    ASSERT_FAILS(can_restore("[\"2031-02-30\"]", "LocalDate[]"), WEIR_EDATA, "not a date");
    ASSERT_FAILS(can_restore("\"AQL\"", "byte[]"), WEIR_EDATA, "Base64");
    ASSERT_FAILS(can_restore("{\"x\":1,\"y\":2}", "PointValue"), WEIR_EDATA, "needs a crs");
    ASSERT_FAILS(can_restore("{\"crs\":\"wgs-84\",\"longitude\":1}", "PointValue"), WEIR_EDATA, "latitude");
    ASSERT_FAILS(can_restore("{\"typeName\":\"Duration\"}", "DurationValue"), WEIR_EDATA, "without its amount");
}
