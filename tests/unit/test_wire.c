#include "core/wire.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

#define NO_ITEMS "\0\0\0\0"
#define ONE "\1\0\0\0"
#define NODE(id) id "\0\0\0\0\0\0\0" ONE ONE "N" NO_ITEMS

typedef void writer(weir_buffer *, const weir_value *);

static weir_text encoded(writer *write, weir_value value)
{
    weir_buffer_clear(&unit_out);
    write(&unit_out, &value);
    ck_assert(!unit_out.failed);
    return weir_arena_copy(&unit_arena, weir_buffer_text(&unit_out));
}

static weir_value decoded(weir_text bytes)
{
    weir_reader reader = {.rest = bytes};
    weir_value value = {0};
    ASSERT_OK(weir_wire_get(&reader, &unit_arena, &value, &unit_err));
    ck_assert_uint_eq(reader.rest.size, 0);
    return value;
}

/* Reads from an allocation of the exact size, so that ASan sees one byte too many. What decodes must also print. */
static bool can_decode(weir_text bytes)
{
    char *copy = malloc(WEIR_MAX(bytes.size, 1));
    memcpy(copy, bytes.data, bytes.size);
    weir_value value = {0};
    unit_err = (weir_error){0};
    bool ok = weir_wire_get(&(weir_reader){.rest = {copy, bytes.size}}, &unit_arena, &value, &unit_err);
    ck_assert(ok ? unit_json(value)[0] != '\0' : unit_err.code == WEIR_EFATAL || unit_err.code == WEIR_EDATA);
    free(copy);
    return ok;
}

TEST(reads_the_types_of_the_log)
{
    const struct {
        weir_text bytes;
        const char *json, *type;
    } examples[] = {
        {WEIR_TEXT("\x02\1"), "true", "Boolean"},
        {WEIR_TEXT("\x04\xFF"), "-1", "Byte"},
        {WEIR_TEXT("\x05\3\0\0\0\1\2\xFF"), "\"AQL/\"", "byte[]"},
        {WEIR_TEXT("\x06\0\x80"), "-32768", "Short"},
        {WEIR_TEXT("\x08\xFE\xFF\xFF\xFF"), "-2", "Integer"},
        {WEIR_TEXT("\x09" ONE "\7\0\0\0"), "[7]", "int[]"},
        {WEIR_TEXT("\x0A\1\0\0\0\0\0\x20\0"), "9007199254740993", "Long"},
        {WEIR_TEXT("\x0C\0\0\x80\x3E"), "0.25", "Float"},
        {WEIR_TEXT("\x0E\0\0\0\0\0\0\x08\x40"), "3.0", "Double"},
        {WEIR_TEXT("\x10\2\0\0\0ø"), "\"ø\"", "String"},
        {WEIR_TEXT("\x11" NO_ITEMS), "[]", "String[]"},
        {WEIR_TEXT("\x12\xAC\x20"), "\"€\"", "Character"},
        {WEIR_TEXT("\x12\x3D\xD8"), "\"\uFFFD\"", "Character"},
        {WEIR_TEXT("\x18\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF"), "\"1969-12-31\"", "LocalDate"},
        {WEIR_TEXT("\x1A" ONE NO_ITEMS "\x20\x1C\0\0"), "\"02:00:00.000000001+02:00\"", "OffsetTime"},
        {WEIR_TEXT("\x1C" NO_ITEMS NO_ITEMS NO_ITEMS "\x20\x1C\0\0"), "\"1970-01-01T01:00+01:00\"", "ZonedDateTime"},
        {WEIR_TEXT("\x1C" NO_ITEMS NO_ITEMS NO_ITEMS ONE), "\"1970-01-01T00:00Z[Europe/Lisbon]\"", "ZonedDateTime"},
    };
    for (size_t i = 0; i < WEIR_COUNT(examples); i++) {
        weir_value value = decoded(examples[i].bytes);
        ck_assert_str_eq(unit_json(value), examples[i].json);
        ASSERT_TEXT(weir_wire_type_name(&value), examples[i].type);
    }
}

TEST(reads_a_relationship_with_its_ends_and_cannot_write_one)
{
    weir_value value = decoded(WEIR_TEXT("\x42\7\0\0\0\0\0\0\0" ONE ONE "R" ONE ONE "k\2\1" NODE("\1") NODE("\2")));
    ck_assert_str_eq(unit_json(value),
                     "{\"id\":\"7\",\"properties\":{\"k\":true},\"label\":\"R\","
                     "\"start\":{\"id\":\"1\",\"properties\":{},\"labels\":[\"N\"],\"type\":\"node\"},"
                     "\"end\":{\"id\":\"2\",\"properties\":{},\"labels\":[\"N\"],\"type\":\"node\"},"
                     "\"type\":\"relationship\"}");
    weir_wire_put(&unit_out, &value);
    ck_assert(unit_out.failed);
    ck_assert(!can_decode(WEIR_TEXT("\x42\7\0\0\0\0\0\0\0" NO_ITEMS NO_ITEMS NODE("\1") NODE("\2"))));
}

TEST(random_values_come_back)
{
    for (int round = 0; round < 3000; round++) {
        weir_value value = random_tree(3, WEIR_LOCAL_DATE_TIME);
        weir_value back = decoded(encoded(weir_wire_put, value));
        ASSERT_IDENTICAL(back, value);
    }
}

TEST(stored_values_come_back_with_their_type)
{
    for (int round = 0; round < 3000; round++) {
        weir_value value = random_storable();
        ASSERT_OK(weir_wire_check_storable(&value, &unit_err));
        weir_value back = decoded(encoded(weir_wire_put_stored, value));
        ASSERT_IDENTICAL(back, value);
        ASSERT_TEXT(weir_wire_type_name(&back), unit_string(weir_wire_type_name(&value)));
    }
}

TEST(a_list_of_mixed_numbers_is_stored_as_floats)
{
    ck_assert_str_eq(unit_json(decoded(encoded(weir_wire_put_stored, unit_parse("[1,2.5,3]")))), "[1.0,2.5,3.0]");
}

TEST(names_come_back)
{
    weir_text items[] = {WEIR_TEXT("Book"), WEIR_TEXT("")};
    weir_wire_put_texts(&unit_out, &(weir_texts){items, 2, 2});
    weir_reader reader = weir_buffer_reader(&unit_out);
    weir_texts back = {0};
    ASSERT_OK(weir_wire_get_texts(&reader, &unit_arena, &back, &unit_err));
    ck_assert(back.count == 2 && weir_text_is(back.items[0], "Book") && weir_text_is(back.items[1], ""));
}

TEST(every_truncation_is_refused)
{
    for (int round = 0; round < 200; round++) {
        weir_text bytes = encoded(weir_wire_put, random_tree(2, WEIR_LOCAL_DATE_TIME));
        for (size_t size = 0; size < bytes.size; size++)
            ck_assert(!can_decode((weir_text){bytes.data, size}));
    }
}

TEST(mutated_input_is_read_or_refused)
{
    enum { ROUNDS = 20000 };
    int refused = 0;
    for (int round = 0; round < ROUNDS; round++) {
        weir_arena_reset(&unit_arena);
        weir_text bytes = round % 2 ? encoded(weir_wire_put, random_tree(2, WEIR_LOCAL_DATE_TIME))
                                    : encoded(weir_wire_put_stored, random_storable());
        for (size_t left = 1 + random_below(3); left > 0; left--) {
            size_t place = random_below(bytes.size);
            unit_out.data[place] = (char)random_below(random_below(2) ? 40 : 256);
        }
        refused += !can_decode(weir_buffer_text(&unit_out));
    }
    ck_assert(refused > ROUNDS / 10 && refused < ROUNDS - ROUNDS / 10);
}

TEST(nesting_is_limited)
{
    for (int depth = 0; depth <= WEIR_MAX_DEPTH; depth++)
        weir_put_text(&unit_out, WEIR_TEXT("\x25" ONE));
    weir_put_u8(&unit_out, 1);
    ck_assert(can_decode(weir_text_from(weir_buffer_text(&unit_out), 5)));
    ASSERT_FAILS(can_decode(weir_buffer_text(&unit_out)), WEIR_EDATA, "nested more than 200");
}

TEST(says_why_a_value_cannot_be_stored)
{
    const char *const examples[][2] = {{"{}", "a map in a property"},
                                       {"[1,null]", "holds null"},
                                       {"[[1]]", "holds a list"},
                                       {"[1,\"a\"]", "mixes an integer with a string"}};
    for (size_t i = 0; i < WEIR_COUNT(examples); i++) {
        weir_value value = unit_parse(examples[i][0]);
        ASSERT_FAILS(weir_wire_check_storable(&value, &unit_err), WEIR_EDATA, examples[i][1]);
    }
    weir_value points[] = {{.kind = WEIR_POINT, .point = &(weir_point){.crs = weir_crs_numbered(7203)}},
                           {.kind = WEIR_POINT, .point = &(weir_point){.crs = weir_crs_numbered(4326)}}};
    weir_value list = weir_list_of(points, 2);
    ASSERT_FAILS(weir_wire_check_storable(&list, &unit_err), WEIR_EDATA, "different reference systems");
}

static bool compare_equal(weir_value a, const char *b)
{
    weir_text first = encoded(weir_wire_put_comparable, a);
    return weir_text_equal(first, encoded(weir_wire_put_comparable, unit_parse(b)));
}

TEST(comparable_bytes_follow_cypher_equality)
{
    ck_assert(compare_equal(weir_integer(1), "1.0"));
    ck_assert(compare_equal(weir_integer(0), "-0.0"));
    ck_assert(compare_equal(weir_integer(INT64_MIN), "-9223372036854775808.0"));
    ck_assert(compare_equal(weir_bytes(WEIR_TEXT("\1\xFF")), "[1.0,-1]"));
    ck_assert(!compare_equal(weir_integer(1), "1.5"));
    ck_assert(!compare_equal(weir_integer(1), "\"1\""));
    ck_assert(!compare_equal(weir_integer(1), "[1]"));
    ck_assert(!compare_equal(weir_integer(9007199254740993), "9007199254740992.0"));
}

TEST(type_names_give_their_kind)
{
    bool array = false;
    ck_assert(weir_wire_kind_named(WEIR_TEXT("LocalDate[]"), &array) == WEIR_DATE && array);
    ck_assert(weir_wire_kind_named(WEIR_TEXT("byte[]"), &array) == WEIR_BYTES && !array);
    ck_assert(weir_wire_kind_named(WEIR_TEXT("Integer"), &array) == WEIR_INTEGER && !array);
    ck_assert_int_eq(weir_wire_kind_named(WEIR_TEXT("Vector"), &array), WEIR_NULL);
    ck_assert_int_eq(weir_wire_kind_named(WEIR_NO_TEXT, &array), WEIR_NULL);
}
