#include "core/kafka_client.h"
#include "core/kafka_properties.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>

static weir_kafka_options options;
static const char *ignored;

static bool add_text(weir_text name, weir_text value)
{
    return weir_kafka_options_add(&options, name, value, &unit_arena, &ignored, &unit_err);
}

static bool add(const char *name, const char *value)
{
    return add_text(weir_text_of(name), weir_text_of(value));
}

static const char *value_of(const char *name)
{
    WEIR_EACH (option, options)
        if (strcmp(option->name, name) == 0)
            return option->value;
    return "(none)";
}

/* So that a new release of librdkafka cannot bring in a property that nobody has judged. */
TEST(each_property_of_librdkafka_has_been_judged)
{
    char *table = NULL;
    FILE *out = open_memstream(&table, &(size_t){0});
    rd_kafka_conf_properties_show(out);
    ck_assert_int_eq(fclose(out), 0);
    size_t count = 0;
    weir_text rest = weir_text_of(table);
    for (weir_text line, name; weir_text_split(&rest, '\n', &line);) {
        bool settable = weir_text_contains(line, "*Type: ") && !weir_text_contains(line, "dedicated API");
        weir_text_split(&line, '|', &name);
        name = weir_text_trim(name);
        if (!settable || weir_text_contains(name, "_"))
            continue;
        weir_kafka_property property = weir_kafka_property_of(name);
        ck_assert_msg(property.name, "%s is not in the table", unit_string(name));
        if (strstr(unit_string(name), ".location") || strstr(unit_string(name), ".file") ||
            strstr(unit_string(name), ".path") || strstr(unit_string(name), ".cmd"))
            ck_assert_msg(property.ignored || property.refusal || (property.traits & WEIR_NAMES_FILE), "%s is open",
                          unit_string(name));
        count++;
    }
    free(table);
    ck_assert_uint_gt(count, 150);
}

TEST(a_name_reaches_librdkafka_only_as_the_table_spells_it)
{
    ASSERT_FAILS(add("Plugin.Library.Paths", "none.so"), WEIR_EDATA, "load code");
    ASSERT_OK(add_text(WEIR_TEXT("plugin.library.paths\0"), WEIR_TEXT("none.so")));
    ck_assert(ignored && options.count == 0);
    ASSERT_OK(add("FETCH.MAX.WAIT.MS", "7"));
    ASSERT_OK(add("fetch.wait.max.ms", "8"));
    ck_assert_uint_eq(options.count, 1);
    ck_assert_str_eq(value_of("fetch.wait.max.ms"), "8");
}

TEST(no_value_can_exhaust_memory_or_the_stack)
{
    ASSERT_OK(add("fetch.max.bytes", "2147483647"));
    ck_assert_str_eq(value_of("fetch.max.bytes"), "67108864");
    ASSERT_FAILS(add("max.partition.fetch.bytes", "0x3B9ACA00"), WEIR_EDATA, "whole number");
    for (int i = 0; i < 65; i++)
        weir_put_string(&unit_out, "h:1, ");
    ASSERT_FAILS(add_text(WEIR_TEXT("bootstrap.servers"), weir_buffer_text(&unit_out)), WEIR_EDATA, "1 to 64");
    weir_put_printf(&unit_out, "%20000s", "");
    ASSERT_FAILS(add_text(WEIR_TEXT("sasl.password"), weir_buffer_text(&unit_out)), WEIR_EDATA, "16 KiB");
    ASSERT_FAILS(add_text(WEIR_TEXT("client.id"), WEIR_TEXT("a\0b")), WEIR_EDATA, "U+0000");
}

TEST(kerberos_is_refused_by_name_however_it_is_asked_for)
{
    ASSERT_FAILS(add("sasl.mechanism", "GSSAPI"), WEIR_EDATA, "Kerberos is not supported");
    ASSERT_FAILS(add("sasl.mechanisms", "gssapi"), WEIR_EDATA, "Kerberos is not supported");
    ASSERT_FAILS(add("sasl.kerberos.service.name", "kafka"), WEIR_EDATA, "Kerberos is not supported");
    ASSERT_FAILS(add("sasl.jaas.config", "com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true;"),
                 WEIR_EDATA, "Kerberos is not supported");
    ASSERT_OK(add("bootstrap.servers", "nowhere.invalid:1"));
    ASSERT_OK(add("security.protocol", "SASL_PLAINTEXT"));
    ASSERT_FAILS(weir_client_new(&(weir_client_plan){.options = &options}, &unit_err), WEIR_ERETRY, "Kerberos");
}

TEST(jaas_is_translated)
{
    ASSERT_OK(add("sasl.jaas.config", "a.PlainLoginModule  REQUIRED\n username = 'a b' password=\"x\\\"; y=\\\\\" ;"));
    ck_assert_str_eq(value_of("sasl.username"), "a b");
    ck_assert_str_eq(value_of("sasl.password"), "x\"; y=\\");
    ASSERT_OK(add("sasl.jaas.config", "ScramLoginModule required username=bare user_password=no serviceName=kafka"));
    ck_assert_str_eq(value_of("sasl.username"), "bare");
    ck_assert_str_eq(value_of("sasl.password"), "x\"; y=\\");
    ASSERT_OK(add("sasl.jaas.config", "OAuthBearerLoginModule required clientId='i' clientSecret='s' scope='a b' "
                                      "extension_logicalCluster='c' extension_identityPoolId='p';"));
    ck_assert_str_eq(value_of("sasl.oauthbearer.client.secret"), "s");
    ck_assert_str_eq(value_of("sasl.oauthbearer.scope"), "a b");
    ck_assert_str_eq(value_of("sasl.oauthbearer.extensions"), "logicalCluster=c,identityPoolId=p");
}

TEST(what_cannot_be_translated_is_refused_and_not_quoted)
{
    static const char *const cases[][2] = {
        {"PlainLoginModule required password=\"hunter2;", "in quotes"},
        {"PlainLoginModule required password=\"a\"hunter2\";", "in quotes"},
        {"PlainLoginModule password=\"hunter2\";", "required"},
        {"hunter2.IAMLoginModule required;", "must begin with"},
        {"ScramLoginModule required password='hunter2' tokenauth=true;", "delegation"},
        {"PlainLoginModule required password='${env:hunter2}';", "whole value"},
        {"OAuthBearerLoginModule required ssl.truststore.location='hunter2';", "https.ca.location"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        ASSERT_FAILS(add("sasl.jaas.config", cases[i][0]), WEIR_EDATA, cases[i][1]);
        ck_assert_ptr_null(strstr(unit_err.message, "hunter2"));
    }
    ASSERT_FAILS(add("sasl.login.callback.handler.class", "com.example.Handler"), WEIR_EDATA, "Java class");
    ASSERT_FAILS(add("sasl.oauthbearer.token.endpoint.url", "file:///token"), WEIR_EDATA, "https://");
}

TEST(any_password_survives_quoting)
{
    for (int round = 0; round < 1000; round++) {
        weir_text password = weir_text_of(unit_string(random_bytes(30)));
        weir_buffer_clear(&unit_out);
        weir_put_string(&unit_out, "PlainLoginModule required password=\"");
        for (size_t i = 0; i < password.size; i++)
            weir_put_printf(&unit_out, "%s%c", strchr("\"\\", password.data[i]) ? "\\" : "", password.data[i]);
        weir_put_string(&unit_out, "\";");
        if (add_text(WEIR_TEXT("sasl.jaas.config"), weir_buffer_text(&unit_out)))
            ASSERT_TEXT(password, value_of("sasl.password"));
        else
            ck_assert(weir_text_take_prefix(&password, "${"));
    }
}
