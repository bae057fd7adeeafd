#include "core/base64.h"
#include "tests/unit/formats.h"

#include <stdlib.h>

#define PROTO3 "syntax = 'proto3'; "
#define ASSERT_READS(schema, body, json) ck_assert_str_eq(formats_show(WEIR_FORMAT_PROTOBUF, schema, body), json)
#define ASSERT_REFUSES(schema, body, fragment) ASSERT_HOLDS(formats_show(WEIR_FORMAT_PROTOBUF, schema, body), fragment)

TEST(reads_scalars_and_their_absence)
{
    const char *fields = "message M { int32 a = 1; sint64 b = 2; uint64 c = 0x3; optional string d = 4; E e = 010;"
                         "enum E { option allow_alias = true; Z = 0; ZERO = 0; N = -1 [deprecated = true]; } }";
    const char *proto3 = weir_arena_printf(&unit_arena, PROTO3 "%s", fields).data;
    ASSERT_READS(proto3, "00", "{\"a\":0,\"b\":0,\"c\":0,\"d\":null,\"e\":\"Z\"}");
    ASSERT_READS(fields, "00", "{\"a\":null,\"b\":null,\"c\":null,\"d\":null,\"e\":null}");
    ASSERT_READS(proto3, "00 08 FFFFFFFFFFFFFFFFFF01 10 03 18 FFFFFFFFFFFFFFFFFF01 22 00 40 FFFFFFFFFFFFFFFFFF01 78 01",
                 "{\"a\":-1,\"b\":-2,\"c\":\"18446744073709551615\",\"d\":\"\",\"e\":\"N\"}");
}

TEST(reads_lists_maps_and_oneofs)
{
    ASSERT_READS(PROTO3 "message M { repeated int32 a = 1; }", "00 08 01 0A 02 02 03 08 04", "{\"a\":[1,2,3,4]}");
    ASSERT_READS(PROTO3 "message M { map<int32, string> m = 1; }", "00 0A 05 08 07 12 01 'x' 0A 00",
                 "{\"m\":{\"7\":\"x\",\"0\":\"\"}}");
    ASSERT_READS(PROTO3 "message M { oneof o { int32 a = 1; bool b = 2; } }", "00 08 01 10 00",
                 "{\"a\":null,\"b\":false}");
    ASSERT_READS(PROTO3 "message M { N n = 1; } message N { int32 a = 1; int32 b = 2; }", "00 0A 02 08 01 0A 02 10 02",
                 "{\"n\":{\"a\":1,\"b\":2}}");
}

TEST(follows_the_index_path_and_scopes)
{
    const char *schema = PROTO3 "package a.b; enum E { X = 0; } message First { bool top = 1; }"
                                "message Outer { map<string, bool> m = 1; message First { bool inner = 1; }"
                                "  message Second { First near = 1; .a.b.First far = 2; b.First same = 3; } }";
    ASSERT_READS(schema, "00", "{\"top\":false}");
    ASSERT_READS(schema, "04 02 02 0A 00 12 00 1A 00",
                 "{\"near\":{\"inner\":false},\"far\":{\"top\":false},\"same\":{\"top\":false}}");
    ASSERT_REFUSES(schema, "02 04", "message index");
    ASSERT_REFUSES(schema, "FE FF FF FF 0F 00 00 00", "message index");
}

TEST(passes_over_what_does_not_matter)
{
    ASSERT_READS("\xEF\xBB\xBF// message A {\r\nsyntax=\"proto3\"; /* } */ import public \"x.proto\"; option (a).b = "
                 "{c: \";}\"};"
                 "service S { rpc R (M) returns (M) { option x = 1; } } extend O { int32 z = 9; }"
                 "message M { reserved 2, 9 to 11; reserved \"q\"; ; option (o) = -1.5e3;"
                 "  string s = 1 [(confluent.field_meta) = {tags: [\"]\"]}, json_name = \"S\"]; Missing m = 3; }",
                 "00 0A 01 'x'", "{\"s\":\"x\",\"m\":null}");
}

TEST(knows_the_well_known_types)
{
    const char *schema = PROTO3 "message M { google.protobuf.Timestamp t = 1; google.protobuf.Int32Value i = 2;"
                                "google.protobuf.Struct s = 3; confluent.type.Decimal d = 4; }";
    ASSERT_READS(
        schema,
        "00 0A 02 08 3C 12 00 1A 12 0A 07 0A 01 'a' 12 02 20 01 0A 07 0A 01 'b' 12 02 08 00 22 06 0A 02 0730 18 02",
        "{\"t\":\"1970-01-01T00:01\",\"i\":0,\"s\":{\"a\":true,\"b\":null},\"d\":\"18.40\"}");
}

TEST(reads_a_descriptor)
{
    /* syntax = "proto3"; message M { int32 a = 1; M m = 2; } */
    ASSERT_READS("Ih0KAU0SCQoBYRgBIAEoBRINCgFtGAIgASgLMgIuTWIGcHJvdG8z", "00 08 07 12 00",
                 "{\"a\":7,\"m\":{\"a\":0,\"m\":null}}");
    ASSERT_REFUSES("Ih0KAU0S", "00", "damaged");
}

TEST(a_damaged_descriptor_is_read_or_refused)
{
    /* message M { enum E { Z = 0; } message N {} oneof o { E e = 1; N n = 2; } repeated sint32 r = 3; } */
    weir_text whole = formats_bytes("22 44 0A 01 'M' 12 0E 0A 01 'e' 18 01 28 0E 32 03 'M.E' 48 00"
                                    "12 0C 0A 01 'n' 18 02 28 0B 32 01 'N' 48 00 12 09 0A 01 'r' 18 03 20 03 28 11"
                                    "1A 03 0A 01 'N' 22 0A 0A 01 'E' 12 05 0A 01 'Z' 10 00 42 05 0A 03 'one'");
    const char *body = "00 12 00 08 00 1A 02 01 02";
    weir_put_base64(&unit_out, whole);
    ASSERT_READS(unit_string(weir_buffer_text(&unit_out)), body, "{\"e\":\"Z\",\"n\":null,\"r\":[-1,1]}");
    int refused = 0;
    for (int round = 0; round < 2000; round++) {
        weir_text damaged = formats_mutated(whole);
        weir_buffer_clear(&unit_out);
        weir_put_base64(&unit_out, damaged);
        free((void *)damaged.data);
        refused += formats_show(WEIR_FORMAT_PROTOBUF, unit_string(weir_buffer_text(&unit_out)), body)[0] == 'e';
    }
    ck_assert(refused > 500 && refused < 2000);
}

TEST(refuses_damage)
{
    ASSERT_REFUSES(PROTO3 "message M { string s = 1; }", "00 0A 05 'ab'", "cut short");
    ASSERT_REFUSES(PROTO3 "message M { string s = 1; }", "00 08 05", "field s: it is not of the type");
    ASSERT_REFUSES(PROTO3 "message M { Missing m = 1; }", "00 0A 00", "the type Missing is not defined");
    ASSERT_REFUSES(PROTO3 "message M {\n string s 1; }", "00", "line 2: expected =");
    ASSERT_REFUSES("message M { optional group G = 1 { } }", "00", "groups are not supported");
}

TEST(bounds_nesting)
{
    for (int i = 0; i < 10000; i++)
        weir_put_string(&unit_out, "message M {");
    ASSERT_REFUSES(unit_string(weir_buffer_text(&unit_out)), "00", "nested more than");
    weir_buffer_clear(&unit_out);
    weir_put_string(&unit_out, "00");
    for (unsigned left = 3 * 4999; left > 0; left -= 3)
        weir_put_printf(&unit_out, "0A%02X%02X", 0x80 | ((left - 3) & 0x7F), (left - 3) >> 7);
    ASSERT_REFUSES(PROTO3 "message M { M m = 1; }", unit_string(weir_buffer_text(&unit_out)), "levels deep");
}
