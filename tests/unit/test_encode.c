#include "core/formats/connect_codecs.h"
#include "core/formats/encode.h"
#include "core/temporal.h"
#include "tests/unit/formats.h"
#include "tests/unit/random.h"

#include <stdlib.h>

static const weir_format_kind schema_kinds[] = {WEIR_FORMAT_ENVELOPE, WEIR_FORMAT_AVRO, WEIR_FORMAT_JSON_SCHEMA,
                                                WEIR_FORMAT_PROTOBUF};

static const char *written(weir_format_kind kind, weir_datum datum)
{
    weir_text bytes = WEIR_NO_TEXT;
    weir_claim claim = {0};
    if (!formats_write(&(weir_format){.kind = kind}, &datum, &bytes, &claim))
        return unit_string(weir_text_of(unit_err.message));
    return unit_string(claim.schema.data ? claim.schema : bytes);
}

static weir_datum compact(const char *json)
{
    return formats_infer(WEIR_COMPACT, unit_parse(json));
}

TEST(the_wrapper_is_the_connectors)
{
    ck_assert_str_eq(written(WEIR_FORMAT_JSON, formats_infer(WEIR_EXTENDED, weir_integer(9301))),
                     "{\"type\":\"I64\",\"B\":null,\"I64\":9301,\"F64\":null,\"S\":null,\"BA\":null,\"TLD\":null,"
                     "\"TLDT\":null,\"TLT\":null,\"TZDT\":null,\"TOT\":null,\"TD\":null,\"SP\":null,\"LB\":null,"
                     "\"LI64\":null,\"LF64\":null,\"LS\":null,\"LTLD\":null,\"LTLDT\":null,\"LTLT\":null,\"LZDT\":null,"
                     "\"LTOT\":null,\"LTD\":null,\"LSP\":null}");
    ASSERT_HOLDS(written(WEIR_FORMAT_JSON, formats_infer(WEIR_EXTENDED, unit_parse("[]"))), "{\"type\":\"LI64\"");
    ck_assert_int_eq(formats_infer(WEIR_EXTENDED, unit_parse("[1,\"a\"]")).schema.type, WEIR_TYPE_ARRAY);
}

TEST(compact_is_bare)
{
    ck_assert_str_eq(
        written(WEIR_FORMAT_ENVELOPE, compact("{\"imo\":9301}")),
        "{\"schema\":{\"type\":\"struct\",\"fields\":[{\"type\":\"int64\",\"optional\":true,\"field\":\"imo\"}],"
        "\"optional\":true},\"payload\":{\"imo\":9301}}");
    ck_assert_str_eq(written(WEIR_FORMAT_JSON, compact("[1,\"a\"]")), "{\"e0\":1,\"e1\":\"a\"}");
    ck_assert_str_eq(written(WEIR_FORMAT_JSON, compact("[[],null,[1]]")), "[[],null,[1]]");
    ck_assert_str_eq(written(WEIR_FORMAT_STRING, compact("\"dock\"")), "dock");
    ASSERT_HOLDS(written(WEIR_FORMAT_BYTES, compact("7")), "not an integer");
}

TEST(temporal_text_has_seconds_and_no_trailing_zeros)
{
    const struct {
        weir_kind kind;
        const char *given, *text;
    } cases[] = {{WEIR_LOCAL_TIME, "07:15:00.250", "07:15:00.25"},
                 {WEIR_LOCAL_DATE_TIME, "2031-04-09T07:10", "2031-04-09T07:10:00"},
                 {WEIR_TIME, "07:15-03:30", "07:15:00-03:30"},
                 {WEIR_DATE_TIME, "2031-04-09T05:15:10.100Z", "2031-04-09T05:15:10.1Z"},
                 {WEIR_DATE, "2030-04-10", "2030-04-10"}};
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        weir_value value;
        ASSERT_OK(weir_temporal_parse(cases[i].kind, weir_text_of(cases[i].given), &unit_arena, &value, &unit_err));
        ASSERT_TEXT(formats_infer(WEIR_COMPACT, value).data.text, cases[i].text);
    }
}

TEST(subjects_follow_the_strategy)
{
    const char *const cases[][2] = {{"TopicNameStrategy", "t-value"},
                                    {"io.confluent.kafka.serializers.subject.RecordNameStrategy", "fleet.Ship"},
                                    {"TopicRecordNameStrategy", "t-fleet.Ship"}};
    weir_datum datum = compact("{\"a\":1}");
    datum.schema.name = "fleet.Ship";
    for (size_t i = 0; i < 3 * WEIR_COUNT(cases); i++) {
        weir_format format = {.kind = schema_kinds[1 + i % 3]};
        weir_claim claim = {0};
        format.options[WEIR_VALUE_SUBJECTS] = weir_text_of(cases[i / 3][0]);
        ASSERT_OK(formats_write(&format, &datum, &(weir_text){0}, &claim));
        ASSERT_TEXT(claim.subject, cases[i / 3][1]);
    }
}

TEST(refuses_what_a_format_cannot_say)
{
    ASSERT_HOLDS(written(WEIR_FORMAT_PROTOBUF, compact("{\"a\":[[1]]}")), "field a: Protobuf has no list of lists");
    ASSERT_HOLDS(written(WEIR_FORMAT_PROTOBUF, compact("{\"a\":[1,null]}")), "field a: Protobuf has no null");
    ASSERT_HOLDS(written(WEIR_FORMAT_PROTOBUF, compact("[1]")), "bare array");
    ASSERT_HOLDS(written(WEIR_FORMAT_AVRO, compact("{\"a b\":1,\"a-b\":2}")), "two fields are named a_b");
    weir_value deep = weir_integer(1);
    for (int i = 0; i < 40; i++) {
        weir_value *item = WEIR_NEW(&unit_arena, weir_value, 1);
        *item = deep;
        deep = weir_list_of(item, 1);
    }
    ASSERT_HOLDS(written(WEIR_FORMAT_AVRO, formats_infer(WEIR_COMPACT, deep)), "levels deep");
}

TEST(data_must_fit_a_given_schema)
{
    weir_datum datum = {0};
    weir_value schema = unit_parse("{\"type\":\"struct\",\"fields\":[{\"field\":\"a\",\"type\":\"int8\"},"
                                   "{\"field\":\"f\",\"type\":\"float\",\"optional\":true}]}");
    ASSERT_OK(weir_schema_parse(&schema, &unit_arena, &datum.schema, &unit_err));
    const char *const cases[][2] = {{"{\"f\":2,\"a\":-128}", "{\"a\":-128,\"f\":2.0}"},
                                    {"{\"a\":128}", "field a: the number does not fit int8"},
                                    {"{}", "field a: the schema says int8, and the value is null"},
                                    {"{\"a\":1,\"b\":2}", "the schema has no field b"}};
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        datum.data = unit_parse(cases[i][0]);
        ck_assert_str_eq(written(WEIR_FORMAT_JSON, datum), cases[i][1]);
    }
}

typedef struct {
    weir_format format;
    weir_value value;
    weir_text bytes;
    weir_claim claim;
} sample;

/* False where the format rightly refuses the value. */
static bool make_sample(int round, sample *made)
{
    *made = (sample){.format.kind = schema_kinds[round % 4]};
    /* Protobuf has no name for a string, so only the wrapper keeps its temporal values. */
    bool is_protobuf = made->format.kind == WEIR_FORMAT_PROTOBUF;
    weir_inference how = {random_below(2) ? WEIR_EXTENDED : WEIR_COMPACT, random_below(2), &unit_arena, &unit_err};
    weir_member *members = WEIR_NEW(&unit_arena, weir_member, 2);
    bool keeps_all = !is_protobuf || how.mode == WEIR_EXTENDED;
    members[0] = (weir_member){WEIR_TEXT("<a>"), random_tree(3, keeps_all ? WEIR_LOCAL_DATE_TIME : WEIR_DURATION)};
    members[1] = (weir_member){WEIR_TEXT("b"), keeps_all ? random_storable() : weir_integer(random_integer())};
    made->value = weir_map_of(members, 2);
    how.uniform_maps &= !is_protobuf;
    weir_datum datum;
    ASSERT_OK(weir_datum_infer(&how, &made->value, &datum));
    if (formats_write(&made->format, &datum, &made->bytes, &made->claim))
        return true;
    ck_assert_msg(strstr(unit_err.message, "Protobuf has no") || strstr(unit_err.message, "once cut down"), "%s",
                  unit_err.message);
    return false;
}

static bool read_sample(const sample *it, weir_value *value)
{
    return it->format.kind == WEIR_FORMAT_ENVELOPE
               ? weir_decode(&weir_codec_connect_envelope, it->bytes, &unit_arena, value, &unit_err)
               : formats_read(formats_compile(it->format, it->claim.schema, NULL), it->bytes, value);
}

TEST(random_values_come_back)
{
    int compared = 0;
    for (int round = 0; round < 2000; round++) {
        sample it;
        weir_value read = {0};
        weir_arena_reset(&unit_arena);
        if (!make_sample(round, &it))
            continue;
        ASSERT_OK(read_sample(&it, &read));
        ck_assert_msg(weir_value_identical(&read, &it.value), "format %d: %.900s is not %.900s", it.format.kind,
                      unit_json(read), unit_json(it.value));
        compared++;
    }
    ck_assert_int_gt(compared, 1800);
}

TEST(damaged_records_and_schemas_are_read_or_refused)
{
    int refused = 0;
    for (int round = 0; round < 400; round++) {
        sample whole;
        weir_arena_reset(&unit_arena);
        if (!make_sample(round, &whole))
            continue;
        for (int attempt = 0; attempt < 20; attempt++) {
            sample it = whole;
            weir_value read = {0};
            weir_text *target = it.claim.schema.data && attempt % 2 ? &it.claim.schema : &it.bytes;
            *target = formats_mutated(*target);
            bool ok = read_sample(&it, &read);
            ck_assert_msg(ok ? strcmp(unit_json(read), "<failed>") != 0 : unit_err.code == WEIR_EDATA, "%s",
                          unit_err.message);
            refused += !ok;
            free((void *)target->data);
        }
    }
    ck_assert_int_gt(refused, 2000);
}
