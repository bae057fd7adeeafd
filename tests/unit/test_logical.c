#include "core/formats/decimal.h"
#include "tests/unit/formats.h"

static const char *decimal(weir_value value, int32_t scale)
{
    ASSERT_OK(weir_decimal_convert(&value, scale, &unit_arena, &unit_err));
    return unit_string(value.text);
}

TEST(decimals_print_as_in_java)
{
    const struct {
        const char *unscaled;
        int32_t scale;
        const char *text;
    } cases[] = {{"0730", 2, "18.40"},
                 {"F8D0", 2, "-18.40"},
                 {"00", 2, "0.00"},
                 {"7B", 0, "123"},
                 {"7B", 3, "0.123"},
                 {"7B", 8, "0.00000123"},
                 {"7B", 9, "1.23E-7"},
                 {"7B", -2, "1.23E+4"},
                 {"05", -1, "5E+1"},
                 {"00", 10, "0E-10"},
                 {"01", INT32_MIN, "1E+2147483648"},
                 {"8000000000000000", 0, "-9223372036854775808"},
                 {"010000000000000000", 4, "1844674407370955.1616"},
                 {"FF0000000000000000", 4, "-1844674407370955.1616"}};
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        ck_assert_str_eq(decimal(weir_bytes(formats_bytes(cases[i].unscaled)), cases[i].scale), cases[i].text);
    ck_assert_str_eq(decimal(unit_parse("\"BzA=\""), 2), "18.40");
    ck_assert_str_eq(decimal(weir_float(18.4), 2), "18.40");
    ck_assert_str_eq(decimal(weir_float(18.456), 2), "18.456");
    ck_assert_str_eq(decimal(weir_integer(-18), 2), "-18.00");
    weir_value huge = weir_bytes((weir_text){WEIR_NEW(&unit_arena, char, 2000), 2000});
    ASSERT_FAILS(weir_decimal_convert(&huge, 0, &unit_arena, &unit_err), WEIR_EDATA, "limit");
}

static bool apply(const char *name, const char *json, weir_value *value)
{
    *value = unit_parse(json);
    return weir_logical_apply(weir_logical_named(weir_text_of(name), json[0] == '{'), value, &unit_arena, &unit_err);
}

TEST(names_give_values_their_kinds)
{
    const struct {
        const char *name, *json;
        weir_kind kind;
        const char *result;
    } cases[] = {
        {"org.apache.kafka.connect.data.Date", "-1", WEIR_DATE, "\"1969-12-31\""},
        {"org.apache.kafka.connect.data.Timestamp", "-1", WEIR_LOCAL_DATE_TIME, "\"1969-12-31T23:59:59.999\""},
        {"io.debezium.time.MicroTimestamp", "1529507596945104", WEIR_LOCAL_DATE_TIME, "\"2018-06-20T15:13:16.945104\""},
        {"io.debezium.time.NanoTime", "1", WEIR_LOCAL_TIME, "\"00:00:00.000000001\""},
        {"io.debezium.time.MicroTime", "90000000000", WEIR_DURATION, "\"PT25H\""},
        {"io.debezium.time.Interval", "\"P1Y2M3DT4H5M6.78S\"", WEIR_DURATION, "\"P1Y2M3DT4H5M6.78S\""},
        {"io.debezium.time.ZonedTimestamp", "\"2018-06-20T13:13:16.945104Z\"", WEIR_DATE_TIME,
         "\"2018-06-20T13:13:16.945104Z\""},
        {"io.debezium.time.ZonedTimestamp", "\"infinity\"", WEIR_STRING, "\"infinity\""},
        {"io.debezium.data.VariableScaleDecimal", "{\"scale\":1,\"value\":\"BzA=\"}", WEIR_STRING, "\"184.0\""},
        {"google.type.Date", "{\"year\":2031,\"month\":4,\"day\":9}", WEIR_DATE, "\"2031-04-09\""},
        {"google.type.Date", "{\"year\":2031,\"month\":0}", WEIR_MAP, "{\"year\":2031,\"month\":0}"},
        {"google.protobuf.Duration", "{\"seconds\":-1,\"nanos\":-500000000}", WEIR_DURATION, "\"PT-1.5S\""},
        {"shapes.Point", "{\"x\":1,\"y\":2}", WEIR_MAP, "{\"x\":1,\"y\":2}"},
        {"Point", "{\"dimension\":2,\"srid\":7203,\"x\":1,\"y\":2,\"z\":null}", WEIR_POINT,
         "{\"crs\":\"cartesian\",\"x\":1.0,\"y\":2.0}"},
        {"", "{\"e1\":5}", WEIR_MAP, "{\"e1\":5}"},
        {"", "{\"e1\":5,\"e0\":true}", WEIR_LIST, "[true,5]"},
        {"Neo4jPropertyType", "{\"type\":\"LTLD\",\"LTLD\":null}", WEIR_LIST, "[]"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        weir_value value;
        ASSERT_OK(apply(cases[i].name, cases[i].json, &value));
        ck_assert_str_eq(unit_json(value), cases[i].result);
        ck_assert_int_eq(value.kind, cases[i].kind);
    }
}

TEST(refuses_what_does_not_fit_its_name)
{
    weir_value value;
    ASSERT_FAILS(apply("Neo4jPropertyType", "{\"type\":\"UUID\"}", &value), WEIR_EDATA, "unknown type");
    ASSERT_FAILS(apply("Neo4jPropertyType", "{\"type\":\"I64\",\"I64\":\"7\"}", &value), WEIR_EDATA,
                 "expected an integer");
    ASSERT_FAILS(apply(WEIR_NEO4J_NAMESPACE "LocalDate", "\"soon\"", &value), WEIR_EDATA, "ISO 8601");
    ASSERT_FAILS(apply("io.debezium.time.Date", "9223372036854775807", &value), WEIR_EDATA, "out of range");
}
