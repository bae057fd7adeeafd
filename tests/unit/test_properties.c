#include "core/file.h"
#include "core/settings.h"
#include "procedures/environment.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

static const char *shown(const weir_properties *properties)
{
    weir_buffer_clear(&unit_out);
    WEIR_EACH (property, *properties)
        weir_put_printf(&unit_out, "[%s|%s]", property->key.data, property->value.data);
    return unit_string(weir_buffer_text(&unit_out));
}

static weir_properties parsed(const char *content)
{
    weir_properties properties = {0};
    ASSERT_OK(weir_properties_parse(weir_text_of(content), "streams.conf", &unit_arena, &properties, &unit_err));
    return properties;
}

static bool load(const char *content, weir_properties *properties)
{
    ASSERT_OK(weir_file_replace(unit_path("streams.conf"), weir_text_of(content), &unit_err));
    return weir_properties_load(unit_path("streams.conf"), &unit_arena, properties, &(weir_texts){0}, &unit_err);
}

static weir_settings resolved(const char *content)
{
    weir_properties properties = parsed(content);
    weir_settings settings = {0};
    ASSERT_OK(weir_settings_resolve(&properties, "neo4j", &unit_arena, &settings, &unit_err));
    return settings;
}

TEST(a_file_reads_the_same_however_it_was_saved)
{
    static const char *const files[] = {"a=1\nb=x y\n", "\357\273\277a=1\r\nb=x y", "a=1\rb=x y\r",
                                        "# c\n ! d\n a : 1 \n\n\tb\tx \\\r\n   y\xC2\xA0\n", "a=\\u0031\nb=x y"};
    for (size_t i = 0; i < WEIR_COUNT(files); i++) {
        weir_properties properties = parsed(files[i]);
        ck_assert_str_eq(shown(&properties), "[a|1][b|x y]");
    }
}

TEST(what_is_ambiguous_is_refused_with_its_line)
{
    ASSERT_FAILS(load("a=1\nb=B\xFC"
                      "cher\n",
                      &(weir_properties){0}),
                 WEIR_EDATA, "line 2 is not UTF-8");
    ASSERT_FAILS(load("a=1\na=1\na=2\n", &(weir_properties){0}), WEIR_EDATA, "line 3: a already has another value");
    ASSERT_FAILS(load("include=streams.conf\n", &(weir_properties){0}), WEIR_EDATA, "include itself");
}

TEST(any_saved_value_reads_back_and_leaves_the_other_lines_alone)
{
    for (int i = 0; i < 2000; i++) {
        weir_property change = {WEIR_TEXT("b"),
                                weir_text_of(unit_string(weir_text_trim(weir_text_of(unit_string(random_utf8(12)))))),
                                "test", WEIR_NO_TEXT};
        weir_buffer_clear(&unit_out);
        ASSERT_OK(weir_properties_edit(WEIR_TEXT("# kept\na = 1\nb=old\\\n  er\nc:3"),
                                       &(weir_properties){&change, 1, 1}, &unit_out, &unit_err));
        const char *saved = unit_string(weir_buffer_text(&unit_out));
        weir_properties properties = parsed(saved);
        ck_assert(strncmp(saved, "# kept\na = 1\n", 13) == 0);
        ck_assert_uint_eq(properties.count, 3);
        ASSERT_TEXT(properties.items[1].value, change.value.data);
    }
}

TEST(a_key_for_this_database_wins_and_one_for_another_is_reported)
{
    weir_settings settings = resolved(
        "streams.source.enabled.from.NEO4J=false\nSTREAMS.source.enabled=true\nstreams.sink.enabled.to.other=true\n");
    bool enabled = true;
    ASSERT_OK(weir_settings_boolean(&settings, "streams.source.enabled", &enabled, &unit_err));
    ck_assert(!enabled);
    ck_assert_ptr_null(weir_settings_get(&settings, "streams.sink.enabled"));
    ck_assert(weir_text_contains(settings.warnings.items[0], "line 3"));
}

TEST(a_misspelt_source_key_is_singled_out)
{
    ck_assert_ptr_null(resolved("streams.sink.enabeld=true").unknown_source_key);
    ck_assert_ptr_nonnull(strstr(resolved("streams.sorce.topic.nodes.books=Book{-cost}").unknown_source_key,
                                 "streams.source.topic.nodes.<name>"));
}

TEST(a_comment_after_a_value_is_refused_unless_the_value_is_free_text)
{
    weir_properties properties = parsed("kafka.group.id=orders  # checked");
    ASSERT_FAILS(weir_settings_resolve(&properties, "neo4j", &unit_arena, &(weir_settings){0}, &unit_err), WEIR_EDATA,
                 "line 1: kafka.group.id: a comment");
    ck_assert_uint_eq(
        resolved("kafka.sasl.password=a #b\nstreams.sink.topic.cypher.t=CREATE ({n: 'a #1'})\nkafka.client.id=a#1")
            .all.count,
        3);
}

TEST(sizes_take_units_and_refuse_overflow)
{
    int64_t size = 0;
    weir_settings settings = resolved("streams.source.backlog.max=3 G\nkafka.max.request.size=9999999999t");
    ASSERT_OK(weir_settings_integer(&settings, "streams.source.backlog.max", 0, INT64_MAX, &size, &unit_err));
    ck_assert_int_eq(size, INT64_C(3) << 30);
    ASSERT_FAILS(weir_settings_integer(&settings, "kafka.max.request.size", 0, INT64_MAX, &size, &unit_err), WEIR_EDATA,
                 "line 2");
}

TEST(variables_become_settings)
{
    char *variables[] = {"NEO4J_kafka_a=old",
                         "WEIR_kafka_a= new ",
                         "NEO4J_server_memory=1g",
                         "PATH=/",
                         "WEIR_",
                         "NEO4J_streams_b___c__d=x=y",
                         NULL};
    weir_properties properties = {0};
    ASSERT_OK(weir_environment_read(variables, &unit_arena, &properties, &unit_err));
    ck_assert_str_eq(shown(&properties), "[kafka.a|new][streams.b-c_d|x=y]");
}

TEST(only_client_settings_can_refer_to_a_file_or_a_variable)
{
    setenv("WEIR_TEST_SECRET", "one", 1);
    ASSERT_OK(weir_file_replace(unit_path("secret"), WEIR_TEXT("\xEF\xBB\xBFtwo\r\n"), &unit_err));
    weir_properties written = parsed(
        weir_arena_printf(&unit_arena, "kafka.a=${env:WEIR_TEST_SECRET}\nkafka.b=${file:%s}\nstreams.c=${env:HOME}",
                          unit_path("secret"))
            .data);
    weir_properties properties = {0};
    ASSERT_OK(weir_references_resolve(&written, &unit_arena, &properties, &unit_err));
    ck_assert_str_eq(shown(&properties), "[kafka.a|one][kafka.b|two][streams.c|${env:HOME}]");
    written = parsed("kafka.a=${env:WEIR_TEST_UNSET}");
    ASSERT_FAILS(weir_references_resolve(&written, &unit_arena, &properties, &unit_err), WEIR_EDATA,
                 "WEIR_TEST_UNSET is not set");
}
