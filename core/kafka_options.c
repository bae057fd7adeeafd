#include "core/kafka_options.h"

#include "core/formats/format.h"

#include <librdkafka/rdkafka.h>

static const char guaranteed[] = "has no effect: Weir's delivery guarantees decide it";
static const char needless[] = "is not needed and has no effect";

static const struct {
    const char *java, *native;
} renamed[] = {
    {"fetch.max.wait.ms", "fetch.wait.max.ms"},    {"metadata.max.age.ms", "topic.metadata.refresh.interval.ms"},
    {"ssl.truststore.certificates", "ssl.ca.pem"}, {"ssl.keystore.certificate.chain", "ssl.certificate.pem"},
    {"ssl.keystore.key", "ssl.key.pem"},
};

/* A name that ends in a dot stands for all that begin so. */
static const struct {
    const char *name, *reason;
} ignored_properties[] = {
    {"acks", guaranteed},
    {"request.required.acks", guaranteed},
    {"retries", guaranteed},
    {"message.send.max.retries", guaranteed},
    {"enable.idempotence", guaranteed},
    {"delivery.timeout.ms", guaranteed},
    {"message.timeout.ms", guaranteed},
    {"max.in.flight.requests.per.connection", guaranteed},
    {"max.in.flight", guaranteed},
    {"queuing.strategy", guaranteed},
    {"delivery.report.only.error", guaranteed},
    {"topic.", needless},
    {"partitioner", needless},
    {"buffer.memory", needless},
    {"max.block.ms", needless},
    {"default.api.timeout.ms", needless},
    {"send.buffer.bytes", needless},
    {"receive.buffer.bytes", needless},
    {"key.serializer", needless},
    {"value.serializer", needless},
    {"auto.commit.interval.ms", needless},
    {"streams.async.commit", needless},
    {"session.timeout.ms", needless},
    {"heartbeat.interval.ms", needless},
    {"max.poll.interval.ms", needless},
    {"partition.assignment.strategy", needless},
    {"group.", needless},
    {"reindex.batch.size", needless},
    {"connection.timeout.ms", needless},
    {"replication", needless},
    {"zookeeper.", needless},
    {"ssl.protocol", needless},
    {"ssl.enabled.protocols", needless},
    {"ssl.truststore.type", needless},
    {"ssl.truststore.password", needless},
    {"ssl.keystore.type", needless},
    {"statistics.interval.ms", needless},
    {"log.", needless},
    {"debug", needless},
    {"enabled_events", needless},
};

static const struct {
    const char *name, *reason;
} refused_properties[] = {
    {"plugin.library.paths", "it would load code"},
    {"ssl.engine.", "it would load code"},
    {"ssl.providers", "it would load code"},
    {"internal.", "it could harm the server"},
    {"test.", "it could harm the server"},
    {"sasl.kerberos.", "Kerberos is not supported"},
    {"partitioner.class", "a Java class cannot choose partitions here; keys are hashed with murmur2"},
    {"interceptor.classes", "Java interceptors cannot run here"},
    {"ssl.truststore.location", "export the certificates as PEM and name that file in kafka.ssl.ca.location"},
};

/* None of these can name a file, code or an address, or take much memory. */
static const char *const tunings[] = {
    "fetch.min.bytes", "fetch.max.wait.ms", "fetch.wait.max.ms", "fetch.max.bytes", "max.partition.fetch.bytes",
    "isolation.level", "client.id",         "client.rack",       "check.crcs",      NULL};
static const char *const log_ins[] = {"security.protocol",
                                      "sasl.mechanism",
                                      "sasl.username",
                                      "sasl.password",
                                      "sasl.jaas.config",
                                      "ssl.ca.pem",
                                      "ssl.truststore.certificates",
                                      "ssl.endpoint.identification.algorithm",
                                      NULL};

bool weir_kafka_option_is_harmless(weir_text name, bool own_broker)
{
    return weir_text_choice(name, tunings) >= 0 || (own_broker && weir_text_choice(name, log_ins) >= 0);
}

static bool names(weir_text name, const char *pattern)
{
    return weir_text_take_prefix(&name, pattern) && (name.size == 0 || pattern[strlen(pattern) - 1] == '.');
}

/* librdkafka is the judge of its own properties. */
static bool add(weir_kafka_options *options, weir_text name, weir_text value, weir_arena *arena, const char **ignored,
                weir_error *err)
{
    char *lower = WEIR_NEW(arena, char, name.size + 1);
    weir_kafka_option option = {lower, weir_arena_copy(arena, value).data};
    if (!option.name || !option.value)
        return weir_fail_memory(err);
    for (size_t i = 0; i < name.size; i++)
        lower[i] = weir_lower(name.data[i]);
    char problem[512];
    rd_kafka_conf_t *trial = rd_kafka_conf_new();
    rd_kafka_conf_res_t result = rd_kafka_conf_set(trial, option.name, option.value, problem, sizeof problem);
    rd_kafka_conf_destroy(trial);
    if (result == RD_KAFKA_CONF_INVALID)
        return weir_fail(err, WEIR_EDATA, "%s", weir_setting_is_secret(name) ? "the value is not valid" : problem);
    if (result == RD_KAFKA_CONF_UNKNOWN) {
        *ignored = "is not a property of the Kafka client";
        return true;
    }
    return WEIR_PUSH(arena, *options, option) || weir_fail_memory(err);
}

/* Reads a JAAS option's value: in either kind of quotes, with backslash escapes, or bare. */
static weir_text jaas_value(weir_text *rest, weir_arena *arena)
{
    char *value = WEIR_NEW(arena, char, rest->size + 1);
    const char *ends = weir_text_take_prefix(rest, "\"") ? "\"" : weir_text_take_prefix(rest, "'") ? "'" : " \t\r\n;";
    size_t size = 0;
    size_t i = 0;
    for (; value && i < rest->size && !strchr(ends, rest->data[i]); i++) {
        i += rest->data[i] == '\\' && i + 1 < rest->size;
        value[size++] = rest->data[i];
    }
    *rest = weir_text_from(*rest, WEIR_MIN(i + 1, rest->size));
    return (weir_text){value, size};
}

static bool add_jaas(weir_kafka_options *options, weir_text rest, weir_arena *arena, const char **ignored,
                     weir_error *err)
{
    weir_text before;
    if (!weir_text_contains(rest, "PlainLoginModule") && !weir_text_contains(rest, "ScramLoginModule"))
        return weir_fail(err, WEIR_EDATA, "only PlainLoginModule and ScramLoginModule are supported");
    while (weir_text_split(&rest, '=', &before) && rest.data) {
        before = weir_text_trim(before);
        rest = weir_text_trim(rest);
        weir_text value = jaas_value(&rest, arena);
        const char *name = weir_text_take_suffix(&before, "username")   ? "sasl.username"
                           : weir_text_take_suffix(&before, "password") ? "sasl.password"
                                                                        : NULL;
        if (!value.data)
            return weir_fail_memory(err);
        if (name && !add(options, weir_text_of(name), value, arena, ignored, err))
            return false;
    }
    return true;
}

bool weir_kafka_options_add(weir_kafka_options *options, weir_text name, weir_text value, weir_arena *arena,
                            const char **ignored, weir_error *err)
{
    *ignored = NULL;
    for (size_t i = 0; i < WEIR_COUNT(refused_properties); i++)
        if (names(name, refused_properties[i].name))
            return weir_fail(err, WEIR_EDATA, "this cannot be set: %s", refused_properties[i].reason);
    for (size_t i = 0; i < WEIR_COUNT(ignored_properties); i++) {
        if (names(name, ignored_properties[i].name)) {
            *ignored = ignored_properties[i].reason;
            return true;
        }
    }
    for (size_t i = 0; i < WEIR_COUNT(renamed); i++)
        if (names(name, renamed[i].java))
            name = weir_text_of(renamed[i].native);
    if (names(name, "sasl.jaas.config"))
        return add_jaas(options, value, arena, ignored, err);
    if (names(name, "sasl.mechanism") && weir_text_is_loosely(value, "GSSAPI"))
        return weir_fail(err, WEIR_EDATA, "Kerberos is not supported");
    if (names(name, "bootstrap.servers") && value.size == 0)
        return weir_fail(err, WEIR_EDATA, "expected a list of host:port");
    if (names(name, "ssl.endpoint.identification.algorithm") && value.size == 0)
        value = WEIR_TEXT("none");
    return add(options, name, value, arena, ignored, err);
}

bool weir_kafka_options_read(weir_settings *settings, weir_arena *arena, weir_kafka_options *options, weir_error *err)
{
    WEIR_EACH (setting, settings->all) {
        const weir_property *property = setting->property;
        const char *ignored = NULL;
        if (strcmp(setting->name, "kafka.") != 0)
            continue;
        /* A format's options are only checked here. */
        if (!(weir_format_has_option(setting->subject)
                  ? weir_format_set(&(weir_format){0}, setting->subject, property->value, arena, &ignored, err)
                  : weir_kafka_options_add(options, setting->subject, property->value, arena, &ignored, err)))
            return weir_setting_blame(setting, err);
        if (!ignored)
            continue;
        weir_text warning = weir_arena_printf(arena, "%s: %s %s", property->origin, property->key.data, ignored);
        if (!warning.data || !WEIR_PUSH(arena, settings->warnings, warning))
            return weir_fail_memory(err);
    }
    return true;
}

bool weir_kafka_options_copy(const weir_kafka_options *from, weir_arena *arena, weir_kafka_options *to, weir_error *err)
{
    WEIR_EACH (option, *from) {
        weir_kafka_option copy = {weir_arena_copy(arena, weir_text_of(option->name)).data,
                                  weir_arena_copy(arena, weir_text_of(option->value)).data};
        if (!copy.name || !copy.value || !WEIR_PUSH(arena, *to, copy))
            return weir_fail_memory(err);
    }
    return true;
}

static bool has_option(const weir_kafka_options *options, const weir_kafka_option *wanted)
{
    WEIR_EACH (option, *options)
        if (strcmp(option->name, wanted->name) == 0 && strcmp(option->value, wanted->value) == 0)
            return true;
    return false;
}

bool weir_kafka_options_equal(const weir_kafka_options *a, const weir_kafka_options *b)
{
    WEIR_EACH (option, *a)
        if (!has_option(b, option))
            return false;
    return a->count == b->count;
}

bool weir_topic_check_name(weir_text name, weir_error *err)
{
    bool legal = name.size >= 1 && name.size <= 249 && !weir_text_is(name, ".") && !weir_text_is(name, "..");
    for (size_t i = 0; legal && i < name.size; i++) {
        char c = weir_lower(name.data[i]);
        legal = weir_is_digit(c) || (c >= 'a' && c <= 'z') || c == '.' || c == '_' || c == '-';
    }
    return legal ||
           weir_fail(err, WEIR_EDATA,
                     "\"%.*s\" is not a topic name: Kafka allows 1 to 249 of A-Z, a-z, 0-9, \".\", \"_\" and \"-\"",
                     WEIR_SHOW(name));
}
