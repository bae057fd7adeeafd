#include "core/json.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define BOOK "{\"id\":\"41\",\"properties\":{\"title\":\"Tides\"},\"labels\":[\"Book\"],\"type\":\"node\"}"
#define STRANGER "{\"id\":\"12\",\"properties\":{},\"labels\":[],\"type\":\"node\"}"
#define LOAN                                                                                                           \
    "{\"id\":\"7\",\"properties\":{\"days\":14},\"label\":\"BORROWED\",\"start\":" STRANGER ",\"end\":" BOOK           \
    ",\"type\":\"relationship\"}"

static const char *json_of_point(int32_t srid, double x, double y, double z)
{
    return unit_json((weir_value){.kind = WEIR_POINT, .point = &(weir_point){weir_crs_numbered(srid), {x, y, z}}});
}

TEST(documents_are_compact_and_keep_their_order)
{
    ck_assert_str_eq(unit_json(unit_parse("{ \"z\": [null, false, [], {}, \"[\"], \"a\": 9007199254740993 }")),
                     "{\"z\":[null,false,[],{},\"[\"],\"a\":9007199254740993}");
}

TEST(floats_have_the_notation_of_java)
{
    static const struct {
        double number;
        const char *json;
    } examples[] = {
        {3, "3.0"},
        {0.25, "0.25"},
        {0.0, "0.0"},
        {-0.0, "-0.0"},
        {100, "100.0"},
        {-123.456, "-123.456"},
        {9999999, "9999999.0"},
        {1e7, "1.0E7"},
        {12345678.9, "1.23456789E7"},
        {0.001, "0.001"},
        {0.00999, "0.00999"},
        {1e-4, "1.0E-4"},
        {0.1 + 0.2, "0.30000000000000004"},
        {1e23, "1.0E23"},
        {DBL_MAX, "1.7976931348623157E308"},
        {DBL_MIN, "2.2250738585072014E-308"},
        {NAN, "\"NaN\""},
        {INFINITY, "\"Infinity\""},
        {-INFINITY, "\"-Infinity\""},
    };
    for (size_t i = 0; i < WEIR_COUNT(examples); i++)
        ck_assert_str_eq(unit_json(weir_float(examples[i].number)), examples[i].json);
}

TEST(floats_read_back_to_the_same_bits)
{
    for (int round = 0; round < 30000; round++) {
        weir_value number = weir_float(random_float());
        if (isfinite(number.real)) {
            weir_value back = weir_float(strtod(unit_json(number), NULL));
            ASSERT_IDENTICAL(back, number);
        }
    }
}

TEST(strings_are_escaped_as_the_streams_plugin_did)
{
    ck_assert_str_eq(unit_json(weir_string(WEIR_TEXT("ø€/\x7F"))), "\"ø€/\x7F\"");
    ck_assert_str_eq(unit_json(weir_string(WEIR_TEXT("\"\\\b\f\n\r\t"))), "\"\\\"\\\\\\b\\f\\n\\r\\t\"");
    ck_assert_str_eq(unit_json(weir_string(WEIR_TEXT("\0\x1F🚢"))), "\"\\u0000\\u001F\\uD83D\\uDEA2\"");
}

TEST(any_bytes_in_a_string_give_valid_json)
{
    for (int round = 0; round < 2000; round++)
        ck_assert_int_eq(unit_parse(unit_json(weir_string(random_bytes(20)))).kind, WEIR_STRING);
}

TEST(points_name_their_axes)
{
    ck_assert_str_eq(json_of_point(7203, 4, 9.5, 0), "{\"crs\":\"cartesian\",\"x\":4.0,\"y\":9.5}");
    ck_assert_str_eq(json_of_point(9157, 4, 9.5, -1), "{\"crs\":\"cartesian-3d\",\"x\":4.0,\"y\":9.5,\"z\":-1.0}");
    ck_assert_str_eq(json_of_point(4326, 10.7, 59.9, 0), "{\"crs\":\"wgs-84\",\"longitude\":10.7,\"latitude\":59.9}");
    ck_assert_str_eq(json_of_point(4979, 10.7, 59.9, 23),
                     "{\"crs\":\"wgs-84-3d\",\"longitude\":10.7,\"latitude\":59.9,\"height\":23.0}");
}

TEST(a_path_lists_its_relationships_and_nodes_in_order)
{
    weir_entity stranger = {.id = 12};
    weir_entity book = {
        .id = 41, .labels = {&WEIR_TEXT("Book"), 1, 1}, .properties = unit_parse("{\"title\":\"Tides\"}").map};
    weir_entity loan = {7, {&WEIR_TEXT("BORROWED"), 1, 1}, unit_parse("{\"days\":14}").map, &stranger, &book};
    weir_value steps[] = {{.kind = WEIR_NODE, .entity = &book},
                          {.kind = WEIR_RELATIONSHIP, .entity = &loan},
                          {.kind = WEIR_NODE, .entity = &stranger}};
    ck_assert_str_eq(unit_json((weir_value){.kind = WEIR_PATH, .list = {steps, 3}}),
                     "{\"length\":1,\"rels\":[" LOAN "],\"nodes\":[" BOOK "," STRANGER "]}");
}

TEST(members_separate_themselves)
{
    weir_put_u8(&unit_out, '{');
    weir_json_put_integer_member(&unit_out, "txId", 812);
    weir_json_put_string_member(&unit_out, "username", WEIR_NO_TEXT);
    weir_json_put_name(&unit_out, WEIR_TEXT("a\"b"));
    ASSERT_TEXT(weir_buffer_text(&unit_out), "{\"txId\":812,\"username\":\"\",\"a\\\"b\":");
}
