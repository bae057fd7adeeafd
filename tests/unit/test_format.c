#include "core/formats/format.h"
#include "tests/unit/unit.h"

static bool set(weir_format *format, const char *name, const char *value)
{
    const char *ignored = NULL;
    return weir_format_set(format, weir_text_of(name), weir_text_of(value), &unit_arena, &ignored, &unit_err) &&
           !ignored;
}

TEST(chooses_by_class_or_short_name)
{
    weir_format format = {0};
    ASSERT_OK(weir_format_choose(&format, WEIR_TEXT(" io.confluent.connect.avro.AvroConverter "), &unit_err));
    ck_assert(format.kind == WEIR_FORMAT_AVRO && format.as_connect);
    ASSERT_FAILS(weir_format_check(&format, &unit_err), WEIR_EDATA, "needs a schema.registry.url");
    ASSERT_OK(weir_format_choose(&format, WEIR_TEXT("Protobuf"), &unit_err));
    ck_assert(format.kind == WEIR_FORMAT_PROTOBUF && !format.as_connect);
    ASSERT_FAILS(
        weir_format_choose(&format, WEIR_TEXT("io.apicurio.registry.utils.converter.AvroConverter"), &unit_err),
        WEIR_EDATA, "not a format");
}

TEST(checks_options)
{
    weir_format format = {0};
    ASSERT_OK(set(&format, "schema.registry.url", "https://a.example/api, HTTP://b.example:8081/"));
    const char *const urls[] = {"",          "a.example:8081", "file:///x", "http://a.example,", "http://a.example/?x",
                                "http://a b"};
    for (size_t i = 0; i < WEIR_COUNT(urls); i++)
        ASSERT_FAILS(set(&format, "schema.registry.url", urls[i]), WEIR_EDATA, "expected http://");
    ASSERT_FAILS(set(&format, "schema.registry.url", "http://me:hush@a.example"), WEIR_EDATA, "basic.auth.user.info");
    ck_assert_ptr_null(strstr(unit_err.message, "hush"));
    ASSERT_FAILS(set(&format, "bearer.auth.token", "a\r\nb"), WEIR_EDATA, "one line");
    ASSERT_FAILS(set(&format, "use.latest.version", "true"), WEIR_EDATA, "own schema");
    ck_assert(weir_format_has_option(WEIR_TEXT("schema.registry.ssl.ca.location")));
    ck_assert(!weir_format_has_option(WEIR_TEXT("ssl.ca.location")));
}

static bool inherits_credentials(const char *name, const char *value)
{
    weir_format usual = {0};
    weir_format own = {0};
    ASSERT_OK(set(&usual, "schema.registry.url", "https://a.example") &&
              set(&usual, "basic.auth.user.info", "me:hush") &&
              set(&usual, "schema.registry.ssl.key.location", "key.pem") && set(&own, name, value) &&
              weir_format_inherit(&own, &usual, false, &unit_err));
    ck_assert_ptr_nonnull(own.options[WEIR_REGISTRY_URLS].data);
    return own.options[WEIR_REGISTRY_USER_INFO].data || own.options[WEIR_REGISTRY_KEY_FILE].data;
}

TEST(credentials_go_only_to_the_usual_registry)
{
    ck_assert(inherits_credentials("http.read.timeout.ms", "100"));
    ck_assert(inherits_credentials("schema.registry.url", "https://a.example"));
    ck_assert(!inherits_credentials("schema.registry.url", "https://a.example,https://b.example"));
    ck_assert(!inherits_credentials("schema.registry.ssl.truststore.certificates", "mine"));
    ck_assert(!inherits_credentials("schema.registry.ssl.endpoint.identification.algorithm", ""));
    weir_format own = {0};
    ASSERT_OK(set(&own, "schema.registry.ssl.key.location", "key.pem"));
    ASSERT_FAILS(weir_format_inherit(&own, &(weir_format){0}, false, &unit_err), WEIR_EDATA, "only in a file");
}
