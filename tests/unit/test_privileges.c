#include "core/settings.h"
#include "procedures/privileges.h"
#include "tests/unit/unit.h"

/* The value "-" stands for a removal. */
static const weir_properties *parse(const char *text)
{
    weir_properties *properties = WEIR_NEW(&unit_arena, weir_properties, 1);
    ASSERT_OK(weir_properties_parse(weir_text_of(text), "streams.conf", &unit_arena, properties, &unit_err));
    WEIR_EACH (property, *properties)
        if (weir_text_is(property->value, "-"))
            property->value = WEIR_NO_TEXT;
    return properties;
}

static bool may_change(const char *present, const char *changes)
{
    return weir_changes_check(parse(present), parse(changes), &unit_err);
}

TEST(no_credential_can_be_sent_to_another_peer)
{
    static const char *const credentials[] = {
        "kafka.sasl.password=p",          "KAFKA.SASL.JAAS.CONFIG=j",  "kafka.ssl.keystore.location=/k",
        "kafka.ssl.keystore.key=k",       "kafka.ssl.key.location=/k", "kafka.sasl.oauthbearer.client.secret=s",
        "kafka.client.rack=${env:HIDDEN}"};
    static const char *const moves[] = {"kafka.bootstrap.servers=b:1",
                                        "Kafka.Metadata.Broker.List=b:1",
                                        "kafka.security.protocol=SASL_PLAINTEXT",
                                        "kafka.sasl.mechanisms=PLAIN",
                                        "kafka.ssl.truststore.certificates=c",
                                        "kafka.ssl.endpoint.identification.algorithm=",
                                        "kafka.enable.ssl.certificate.verification=false",
                                        "kafka.sasl.oauthbearer.token.endpoint.url=http://b",
                                        "kafka.https.ca.pem=c"};
    for (size_t move = 0; move < WEIR_COUNT(moves); move++) {
        ASSERT_OK(may_change("kafka.schema.registry.basic.auth.user.info=a:b", moves[move]));
        for (size_t i = 0; i < WEIR_COUNT(credentials); i++)
            ASSERT_FAILS(may_change(credentials[i], moves[move]), WEIR_EDATA, "elsewhere");
    }
    ASSERT_FAILS(may_change("kafka.sasl.password=p\nkafka.ssl.ca.location=/c", "kafka.ssl.ca.location=-"), WEIR_EDATA,
                 "elsewhere");
}

TEST(nor_can_the_registrys)
{
    static const char *const credentials[] = {
        "kafka.basic.auth.user.info=a:b", "kafka.bearer.auth.token=t", "kafka.schema.registry.ssl.keystore.location=/k",
        "value.converter.basic.auth.user.info=a:b", "key.converter.ssl.key.location=/k"};
    for (size_t i = 0; i < WEIR_COUNT(credentials); i++)
        ASSERT_FAILS(may_change(credentials[i], "kafka.schema.registry.url=http://b"), WEIR_EDATA, "elsewhere");
    ASSERT_FAILS(
        may_change("kafka.schema.registry.url=https://a:p@r", "kafka.schema.registry.ssl.truststore.certificates=c"),
        WEIR_EDATA, "elsewhere");
    ASSERT_OK(may_change("kafka.schema.registry.url=https://a:p@r", "kafka.schema.registry.url=http://b"));
}

TEST(nor_can_a_connectors)
{
    const weir_properties *move = parse("kafka.bootstrap.servers=b:1");
    const weir_properties *config = parse("consumer.override.sasl.jaas.config=j");
    ASSERT_FAILS(weir_changes_spare_connector(parse(""), move, config, &unit_err), WEIR_EDATA, "elsewhere");
    ASSERT_OK(weir_changes_spare_connector(move, move, config, &unit_err));
    ASSERT_OK(weir_changes_spare_connector(parse(""), move, parse("neo4j.authentication.basic.password=p"), &unit_err));
}

TEST(a_move_is_allowed_with_credentials_that_the_caller_knows)
{
    ASSERT_OK(may_change("kafka.sasl.username=u\nkafka.sasl.password=${env:P}",
                         "kafka.bootstrap.servers=b:1\nkafka.sasl.username=u\nkafka.sasl.password=q"));
    ASSERT_OK(
        may_change("kafka.ssl.keystore.location=/k", "kafka.bootstrap.servers=b:1\nkafka.ssl.keystore.location=-"));
    ASSERT_FAILS(
        may_change("kafka.sasl.password=${env:P}", "kafka.bootstrap.servers=b:1\nkafka.sasl.password=${env:P}"),
        WEIR_EDATA, "elsewhere");
    ASSERT_FAILS(may_change("kafka.ssl.key.location=/k", "kafka.bootstrap.servers=b:1\nkafka.ssl.key.location=/k"),
                 WEIR_EDATA, "elsewhere");
}

TEST(no_file_and_no_code_can_be_named)
{
    static const char *const changes[] = {
        "kafka.ssl.truststore.location=/f", "kafka.ssl.crl.location=/f",
        "kafka.https.ca.location=/f",       "kafka.schema.registry.ssl.ca.location=/f",
        "kafka.group.id=${file:/f}",        "kafka.client.id=${ENV:HOME}",
        "streams.function.f=f.so"};
    for (size_t i = 0; i < WEIR_COUNT(changes); i++)
        ASSERT_FAILS(may_change("", changes[i]), WEIR_EDATA, "only in streams.conf");
    ASSERT_FAILS(may_change("", "include=/f"), WEIR_EDATA, "not a setting");
    ASSERT_FAILS(may_change("", "kafka.bootstrap.servers\\tb=1"), WEIR_EDATA, "not a setting");
}

TEST(secrets_are_known_by_key_or_by_value)
{
    const weir_properties *secrets = parse("kafka.ssl.key.password=p\nkafka.schema.registry.url=https://a:p@r\n"
                                           "kafka.sasl.jass.config=PlainLoginModule required\n"
                                           "kafka.ssl.certificate.pem=-----BEGIN PRIVATE KEY-----");
    WEIR_EACH (property, *secrets)
        ck_assert_msg(weir_property_is_secret(property), "%s is shown", property->key.data);
    const weir_properties *others = parse("kafka.sasl.oauthbearer.token.endpoint.url=https://t\nkafka.sasl.username=u\n"
                                          "streams.sink.topic.cypher.passes=RETURN 'https://a@b'");
    WEIR_EACH (property, *others)
        ck_assert_msg(!weir_property_is_secret(property), "%s is masked", property->key.data);
}

TEST(a_line_that_has_lost_its_backslash_is_not_quoted)
{
    weir_settings settings = {0};
    ASSERT_OK(weir_settings_resolve(parse("kafka.ssl.keystore.key=-----BEGIN\nMIGHAgEAMBMG"), "neo4j", &unit_arena,
                                    &settings, &unit_err));
    ASSERT_TEXT(settings.warnings.items[0],
                "streams.conf, line 2 is not a setting. Should the line before it end in a backslash?");
}
