#include "core/formats/connect_codecs.h"
#include "core/json.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

static weir_value decoded;

/* The text has ' for ". */
static bool decode(const weir_codec *codec, const char *text)
{
    char *copy = (char *)unit_string(weir_text_of(text));
    for (char *quote = strchr(copy, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return weir_decode(codec, weir_text_of(copy), &unit_arena, &decoded, &unit_err);
}

static bool open_envelope(const char *schema, const char *payload)
{
    return decode(&weir_codec_connect_envelope,
                  weir_arena_printf(&unit_arena, "{'schema': %s, 'payload': %s}", schema, payload).data);
}

TEST(the_schema_decides_types_defaults_and_members)
{
    ASSERT_OK(open_envelope(
        "{'type': 'struct', 'fields': [{'field': 'f', 'type': 'double'},"
        "{'field': 'd', 'type': 'int32', 'default': 4}, {'field': 'n', 'type': 'string', 'optional': true},"
        "{'field': 'm', 'type': 'map', 'values': {'type': 'array', 'items': {'type': 'float'}}}]}",
        "{'f': 1, 'other': 2, 'm': {'k': [3]}}"));
    ck_assert_str_eq(unit_json(decoded), "{\"f\":1.0,\"d\":4,\"n\":null,\"m\":{\"k\":[3.0]}}");
    ASSERT_OK(open_envelope("{'type': 'string'}", "'[1]'"));
    ck_assert_int_eq(decoded.kind, WEIR_LIST);
    ASSERT_OK(open_envelope("null", "5"));
    ck_assert_int_eq(decoded.integer, 5);
}

TEST(a_payload_that_does_not_fit_is_refused)
{
    ASSERT_FAILS(open_envelope("{'type': 'struct', 'fields': [{'field': 'a', 'type': 'int8'}]}", "{}"), WEIR_EDATA,
                 "field a: it may not be null");
    ASSERT_FAILS(open_envelope("{'type': 'int64'}", "'1'"), WEIR_EDATA, "says int64");
    ASSERT_FAILS(open_envelope("{'type': 'map'}", "[[1, 2]]"), WEIR_EDATA, "keys must be strings");
    ASSERT_FAILS(open_envelope("{'type': 'bytes', 'name': 'org.apache.kafka.connect.data.Decimal'}", "'AQ=='"),
                 WEIR_EDATA, "scale");
    ASSERT_FAILS(decode(&weir_codec_connect_envelope, "{'a': 1}"), WEIR_EDATA, "schemas.enable=false");
}

TEST(a_small_schema_cannot_make_a_huge_value)
{
    weir_buffer fields = {0};
    for (int i = 0; i < 2000; i++) {
        weir_put_printf(&fields, "%s{'field': 'f%d', 'type': 'int8', 'optional': true}", i ? "," : "", i);
        weir_put_string(&unit_out, i ? ",{}" : "[{}");
    }
    weir_put_u8(&unit_out, ']');
    weir_text schema =
        weir_arena_printf(&unit_arena, "{'type': 'array', 'items': {'type': 'struct', 'fields': [%.*s]}}",
                          WEIR_ALL(weir_buffer_text(&fields)));
    weir_buffer_free(&fields);
    ASSERT_FAILS(open_envelope(schema.data, unit_string(weir_buffer_text(&unit_out))), WEIR_EDATA, "far more");
}

TEST(an_envelope_is_recognised_only_where_none_is_ruled_out)
{
    const char *envelope = "{'schema': {'type': 'int8'}, 'payload': 1}";
    ck_assert(decode(&weir_codec_connect_any, envelope) && decoded.kind == WEIR_INTEGER);
    ck_assert(decode(&weir_codec_connect_plain, envelope) && decoded.kind == WEIR_MAP);
    ck_assert(decode(&weir_codec_connect_any, "{'schema': 'sales', 'payload': 1}") && decoded.kind == WEIR_MAP);
}

TEST(text_is_guessed_at_only_as_a_whole)
{
    static const struct {
        const char *text;
        weir_kind kind;
    } cases[] = {{"12", WEIR_INTEGER},
                 {"12 crates", WEIR_STRING},
                 {"true north", WEIR_STRING},
                 {"", WEIR_STRING},
                 {"1234567890", WEIR_INTEGER},
                 {"2031-04-09", WEIR_DATE},
                 {"07:15:00.250Z", WEIR_LOCAL_TIME},
                 {"2031-04-09T07:15:00.250Z", WEIR_LOCAL_DATE_TIME},
                 {"\xff", WEIR_BYTES}};
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        ck_assert_msg(decode(&weir_codec_connect_header, cases[i].text) && decoded.kind == cases[i].kind, "%s",
                      cases[i].text);
}

TEST(plain_json_reads_as_it_was_written)
{
    for (int round = 0; round < 300; round++) {
        weir_value tree = random_tree(3, WEIR_INTEGER);
        const char *json = unit_json(tree);
        ASSERT_OK(weir_decode(&weir_codec_connect_plain, weir_text_of(json), &unit_arena, &decoded, &unit_err));
        ck_assert_str_eq(unit_json(decoded), unit_json(unit_parse(json)));
    }
}
