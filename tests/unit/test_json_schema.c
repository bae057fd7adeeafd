#include "tests/unit/formats.h"

#define DATE "{\"type\":\"integer\",\"title\":\"org.apache.kafka.connect.data.Date\"}"
#define ASSERT_READS(schema, body, json) ck_assert_str_eq(formats_show(WEIR_FORMAT_JSON_SCHEMA, schema, body), json)

TEST(converts_only_what_the_schema_describes)
{
    ASSERT_READS("{\"properties\":{\"d\":" DATE ",\"n\":{\"type\":\"number\"}}}", "{\"d\":1,\"n\":7,\"other\":1}",
                 "{\"d\":\"1970-01-02\",\"n\":7.0,\"other\":1}");
    ASSERT_READS("{\"items\":{\"oneOf\":[{\"type\":\"string\"}," DATE "]}}", "[\"x\",1,null]",
                 "[\"x\",\"1970-01-02\",null]");
    ASSERT_READS("{\"type\":\"number\",\"title\":\"org.apache.kafka.connect.data.Decimal\",\"connect.type\":\"bytes\","
                 "\"connect.parameters\":{\"scale\":\"2\"}}",
                 "\"BzA=\"", "\"18.40\"");
    ASSERT_READS("true", "{\"a\":1}", "{\"a\":1}");
}

TEST(an_object_takes_the_alternative_that_knows_it)
{
    ASSERT_READS("{\"anyOf\":[{\"properties\":{\"a\":{},\"d\":{}}},{\"properties\":{\"b\":{},\"d\":" DATE "}}]}",
                 "{\"b\":0,\"d\":1}", "{\"b\":0,\"d\":\"1970-01-02\"}");
}

TEST(follows_references)
{
    weir_value value = {0};
    weir_text schema = WEIR_TEXT("{\"properties\":{\"d\":{\"$ref\":\"other#/$defs/a~1b\"},\"next\":{\"$ref\":\"#\"}}}");
    const weir_compiled *compiled =
        formats_compile((weir_format){.kind = WEIR_FORMAT_JSON_SCHEMA}, schema, "{\"$defs\":{\"a/b\":" DATE "}}");
    ASSERT_OK(formats_read(compiled, WEIR_TEXT("{\"next\":{\"d\":1}}"), &value));
    ck_assert_str_eq(unit_json(value), "{\"next\":{\"d\":\"1970-01-02\"}}");
}

TEST(a_circle_of_references_ends)
{
    ASSERT_HOLDS(formats_show(WEIR_FORMAT_JSON_SCHEMA, "{\"allOf\":[{\"$ref\":\"#\"},{\"$ref\":\"#\"}," DATE "]}", "1"),
                 "circle");
}
