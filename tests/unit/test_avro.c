#include "tests/unit/formats.h"

/* Schemas are written with ` for ". */
static const char *quoted(const char *schema)
{
    char *copy = (char *)unit_string(weir_text_of(schema));
    for (char *c = copy; (c = strchr(c, '`'));)
        *c = '"';
    return copy;
}

static const char *show(const char *schema, const char *body)
{
    return formats_show(WEIR_FORMAT_AVRO, quoted(schema), body);
}

#define ASSERT_READS(schema, body, json) ck_assert_str_eq(show(schema, body), quoted(json))
#define ASSERT_REFUSES(schema, body, fragment) ASSERT_HOLDS(show(schema, body), fragment)

TEST(reads_each_type)
{
    ASSERT_READS("{`type`:`record`,`name`:`t`,`fields`:[{`name`:`a`,`type`:`long`},{`name`:`b`,`type`:`string`}]}",
                 "36 06 'foo'", "{`a`:27,`b`:`foo`}");
    ASSERT_READS("`long`", "FF FF FF FF FF FF FF FF FF 01", "-9223372036854775808");
    ASSERT_READS("`float`", "00 00 C0 3F", "1.5");
    ASSERT_READS("`bytes`", "01 02 FF", "`AQL/`");
    ASSERT_READS("[`null`,`string`,`int`]", "04 0E", "7");
    ASSERT_READS("{`type`:`enum`,`name`:`Map`,`symbols`:[`A`,`B`]}", "02", "`B`");
    ASSERT_READS("{`type`:`array`,`items`:`long`}", "04 06 36  01 02 08  02 0A  00", "[3,27,4,5]");
    ASSERT_READS("{`type`:`map`,`values`:`int`}", "06 02 'a' 02 02 'b' 04 02 'a' 06 00", "{`a`:3,`b`:2}");
}

TEST(reads_logical_types)
{
    ASSERT_READS("{`type`:`int`,`logicalType`:`date`}", "02", "`1970-01-02`");
    ASSERT_READS("{`type`:`long`,`logicalType`:`local-timestamp-micros`}", "02", "`1970-01-01T00:00:00.000001`");
    ASSERT_READS("{`type`:`string`,`logicalType`:`date`}", "02 'x'", "`x`");
    ASSERT_READS("{`type`:`fixed`,`name`:`d`,`size`:2,`logicalType`:`decimal`,`scale`:2}", "0730", "`18.40`");
    ASSERT_READS("{`type`:`fixed`,`name`:`d`,`size`:12,`logicalType`:`duration`}", "01000000 02000000 DC050000",
                 "`P1M2DT1.5S`");
    ASSERT_READS("{`type`:`fixed`,`name`:`u`,`size`:16,`logicalType`:`uuid`}", "00112233445566778899AABBCCDDEEFF",
                 "`00112233-4455-6677-8899-aabbccddeeff`");
    ASSERT_READS("{`type`:`long`,`connect.name`:`io.debezium.time.MicroTime`}", "02", "`00:00:00.000001`");
}

TEST(options_change_the_reading)
{
    weir_value value = {0};
    weir_format format = {.kind = WEIR_FORMAT_AVRO, .as_connect = true};
    format.options[WEIR_LOGICAL_TYPES] = WEIR_TEXT("false");
    weir_text schema = weir_text_of(quoted("[`null`,`string`,{`type`:`int`,`logicalType`:`date`}]"));
    ASSERT_OK(formats_read(formats_compile(format, schema, NULL), formats_bytes("04 0E"), &value));
    ck_assert_str_eq(unit_json(value), quoted("{`string`:null,`int`:7}"));
}

TEST(finds_types_by_namespace_and_in_references)
{
    weir_value value = {0};
    const char *schema = "{`type`:`record`,`name`:`a.Ship`,`fields`:[{`name`:`home`,`type`:`Port`},"
                         "{`name`:`tug`,`type`:[`null`,`a.Ship`]}]}";
    const char *port = "{`type`:`record`,`namespace`:`a`,`name`:`Port`,`fields`:[{`name`:`n`,`type`:`int`}]}";
    const weir_compiled *compiled =
        formats_compile((weir_format){.kind = WEIR_FORMAT_AVRO}, weir_text_of(quoted(schema)), quoted(port));
    ASSERT_OK(formats_read(compiled, formats_bytes("02 02 04 00"), &value));
    ck_assert_str_eq(unit_json(value), quoted("{`home`:{`n`:1},`tug`:{`home`:{`n`:2},`tug`:null}}"));
    ASSERT_REFUSES(schema, "02 00", "the type Port is not defined");
}

TEST(refuses_damage)
{
    ASSERT_REFUSES("`string`", "08 'ab'", "cut short");
    ASSERT_REFUSES("`string`", "01", "cut short");
    ASSERT_REFUSES("`string`", "02 FF", "not UTF-8");
    ASSERT_REFUSES("`int`", "02 02", "1 bytes are left over");
    ASSERT_REFUSES("[`null`,`int`]", "04", "number 2 of 2");
    ASSERT_REFUSES("{`type`:`record`,`name`:`t`,`fields`:[{`name`:`a`,`type`:`double`}]}", "00", "field a: ");
    ASSERT_REFUSES("{`type`:`record`,`name`:`t`,`fields`:[{`name`:`a`,`type`:`int`},{`name`:`a`,`type`:`int`}]}",
                   "0000", "two fields are named a");
}

TEST(a_few_bytes_cannot_ask_for_much)
{
    ASSERT_READS("{`type`:`array`,`items`:`null`}", "06 00", "[null,null,null]");
    ASSERT_REFUSES("{`type`:`array`,`items`:`null`}", "FE FF FF FF FF FF FF FF 7F 00", "far more data");
    ASSERT_REFUSES("{`type`:`map`,`values`:`null`}", "FF FF FF FF FF FF FF FF FF 01 00", "far more data");
    ASSERT_REFUSES("{`type`:`record`,`name`:`t`,`fields`:[{`name`:`a`,`type`:`t`}]}", "", "levels deep");
    const char *doubling = "{`type`:`record`,`name`:`t0`,`fields`:[]}";
    for (int i = 1; i < 60; i++)
        doubling = weir_arena_printf(
                       &unit_arena,
                       "{`type`:`record`,`name`:`t%d`,`fields`:[{`name`:`a`,`type`:%s},{`name`:`b`,`type`:`t%d`}]}", i,
                       doubling, i - 1)
                       .data;
    ASSERT_REFUSES(doubling, "", "far more data");
    ck_assert_uint_lt(unit_arena.size, 16 * WEIR_MIB);
}
