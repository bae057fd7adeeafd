#include "core/formats/format.h"

#include <curl/curl.h>

enum { MAX_TIMEOUT_MS = 600000 };

/* By the last part of the class's name. ByteArrayDeserializer is what the Streams plugin called JSON. */
static const char *const kind_names[][5] = {
    [WEIR_FORMAT_JSON] = {"json", "ByteArrayDeserializer", "KafkaJsonDeserializer", "KafkaJsonSerializer"},
    [WEIR_FORMAT_ENVELOPE] = {"connect-json", "JsonConverter"},
    [WEIR_FORMAT_STRING] = {"string", "StringConverter", "StringDeserializer", "StringSerializer"},
    [WEIR_FORMAT_BYTES] = {"bytes", "ByteArrayConverter", "ByteArraySerializer"},
    [WEIR_FORMAT_AVRO] = {"avro", "AvroConverter", "KafkaAvroDeserializer", "KafkaAvroSerializer"},
    [WEIR_FORMAT_JSON_SCHEMA] = {"json-schema", "JsonSchemaConverter", "KafkaJsonSchemaDeserializer",
                                 "KafkaJsonSchemaSerializer"},
    [WEIR_FORMAT_PROTOBUF] = {"protobuf", "ProtobufConverter", "KafkaProtobufDeserializer", "KafkaProtobufSerializer"},
};

/* Those of the registry's client may also follow "schema.registry.". */
static const char *const option_names[WEIR_FORMAT_OPTIONS + 1] = {
    [WEIR_REGISTRY_URLS] = "url",
    [WEIR_REGISTRY_USER_INFO] = "basic.auth.user.info",
    [WEIR_REGISTRY_TOKEN] = "bearer.auth.token",
    [WEIR_REGISTRY_CLUSTER] = "bearer.auth.logical.cluster",
    [WEIR_REGISTRY_POOL] = "bearer.auth.identity.pool.id",
    [WEIR_REGISTRY_CA_FILE] = "ssl.ca.location",
    [WEIR_REGISTRY_CA_PEM] = "ssl.truststore.certificates",
    [WEIR_REGISTRY_CERTIFICATE_FILE] = "ssl.certificate.location",
    [WEIR_REGISTRY_CERTIFICATE_PEM] = "ssl.keystore.certificate.chain",
    [WEIR_REGISTRY_KEY_FILE] = "ssl.key.location",
    [WEIR_REGISTRY_KEY_PEM] = "ssl.keystore.key",
    [WEIR_REGISTRY_KEY_PASSWORD] = "ssl.key.password",
    [WEIR_REGISTRY_KEYSTORE] = "ssl.keystore.location",
    [WEIR_REGISTRY_KEYSTORE_PASSWORD] = "ssl.keystore.password",
    [WEIR_REGISTRY_HOST_CHECK] = "ssl.endpoint.identification.algorithm",
    [WEIR_REGISTRY_CONNECT_TIMEOUT] = "http.connect.timeout.ms",
    [WEIR_REGISTRY_READ_TIMEOUT] = "http.read.timeout.ms",
    [WEIR_KEY_SUBJECTS] = "key.subject.name.strategy",
    [WEIR_VALUE_SUBJECTS] = "value.subject.name.strategy",
    [WEIR_AUTO_REGISTER] = "auto.register.schemas",
    [WEIR_LOGICAL_TYPES] = "avro.use.logical.type.converters",
};

/* Options that are accepted with these values only. */
static const struct {
    const char *name, *values[4], *refusal;
} restricted[] = {
    {"basic.auth.credentials.source",
     {"USER_INFO", "URL"},
     "give the user and password in basic.auth.user.info, with USER_INFO"},
    {"bearer.auth.credentials.source", {"STATIC_TOKEN"}, "only STATIC_TOKEN is supported"},
    {"ssl.truststore.location", {""}, "export the certificates as PEM, and name that file in ssl.ca.location"},
    {"ssl.keystore.type", {"PKCS12", "PEM"}, "only PKCS12 and PEM are supported"},
    {"proxy.host", {""}, "a proxy is not supported"},
    {"use.latest.version", {"false"}, "Weir always reads and writes with the record's own schema"},
    {"use.schema.id", {"-1"}, "Weir always reads and writes with the record's own schema"},
    {"use.latest.with.metadata", {""}, "Weir always reads and writes with the record's own schema"},
    {"json.fail.invalid.schema", {"false"}, "records are not validated against their JSON Schema"},
    {"int.for.enums", {"false"}, "an enum is read as its name"},
    {"rule.executors", {""}, "data contract rules cannot run here"},
    {"encoding", {"UTF-8", "UTF8"}, "only UTF-8 is supported"},
    {"converter.encoding", {"UTF-8", "UTF8"}, "only UTF-8 is supported"},
};

static weir_text class_name(weir_text name)
{
    weir_text last = name;
    while (weir_text_split(&name, '.', &last)) {
    }
    return last;
}

bool weir_format_choose(weir_format *format, weir_text name, weir_error *err)
{
    name = weir_text_trim(name);
    weir_text rest = name;
    weir_text last = class_name(name);
    /* Other makers' classes have the same last names, and other framings. */
    bool familiar = last.size == name.size || weir_text_take_prefix(&rest, "org.apache.kafka.") ||
                    weir_text_take_prefix(&rest, "io.confluent.");
    for (size_t kind = 0; familiar && kind < WEIR_COUNT(kind_names); kind++) {
        if (weir_text_choice(last, kind_names[kind]) >= 0) {
            format->kind = (weir_format_kind)kind;
            format->as_connect = weir_text_take_suffix(&last, "Converter");
            return true;
        }
    }
    return weir_fail(
        err, WEIR_EDATA,
        "\"%.*s\" is not a format that Weir has. Give json, connect-json, string, bytes, avro, json-schema "
        "or protobuf, or Kafka's or Confluent's class for one",
        WEIR_SHOW(name));
}

static bool check_url(weir_text url, weir_arena *arena, weir_error *err)
{
    const char *copy = weir_arena_copy(arena, weir_text_trim(url)).data;
    CURLU *parsed = curl_url();
    url = weir_text_of(copy);
    bool ok = (copy && parsed) || weir_fail_memory(err);
    /* The text is not quoted, since it may hold a password. */
    ok = ok && (((weir_text_take_prefix(&url, "http://") || weir_text_take_prefix(&url, "https://")) &&
                 !strpbrk(copy, "?#") && curl_url_set(parsed, CURLUPART_URL, copy, 0) == CURLUE_OK) ||
                weir_fail(err, WEIR_EDATA, "expected http:// or https:// addresses with no query, between commas"));
    curl_url_cleanup(parsed);
    /* An address is shown in messages and results. */
    return ok && (!weir_text_contains(url, "@") ||
                  weir_fail(err, WEIR_EDATA, "give the user and password in basic.auth.user.info, not in the address"));
}

static bool check_option(weir_format_option option, weir_text value, weir_arena *arena, weir_error *err)
{
    static const char *const strategies[] = {"TopicNameStrategy", "RecordNameStrategy", "TopicRecordNameStrategy",
                                             NULL};
    int64_t number = 0;
    switch (option) {
    case WEIR_REGISTRY_URLS:
        for (weir_text url; weir_text_split(&value, ',', &url);)
            if (!check_url(url, arena, err))
                return false;
        return true;
    case WEIR_REGISTRY_TOKEN:
    case WEIR_REGISTRY_CLUSTER:
    case WEIR_REGISTRY_POOL:
        return !strpbrk(value.data, "\r\n") || weir_fail(err, WEIR_EDATA, "the value must be one line");
    case WEIR_REGISTRY_CONNECT_TIMEOUT:
    case WEIR_REGISTRY_READ_TIMEOUT:
        return (weir_text_to_integer(value, &number) && number >= 1 && number <= MAX_TIMEOUT_MS) ||
               weir_fail(err, WEIR_EDATA, "expected a whole number from 1 to %d", MAX_TIMEOUT_MS);
    case WEIR_KEY_SUBJECTS:
    case WEIR_VALUE_SUBJECTS:
        return weir_text_choice(class_name(value), strategies) >= 0 ||
               weir_fail(err, WEIR_EDATA, "expected TopicNameStrategy, RecordNameStrategy or TopicRecordNameStrategy");
    case WEIR_AUTO_REGISTER:
    case WEIR_LOGICAL_TYPES:
        return weir_text_is_loosely(value, "true") || weir_text_is_loosely(value, "false") ||
               weir_fail(err, WEIR_EDATA, "expected true or false");
    default:
        return true;
    }
}

bool weir_format_set(weir_format *format, weir_text name, weir_text value, weir_arena *arena, const char **ignored,
                     weir_error *err)
{
    *ignored = NULL;
    value = weir_arena_copy(arena, weir_text_trim(value));
    if (!value.data)
        return weir_fail_memory(err);
    if (weir_text_is_loosely(name, "schemas.enable") && format->kind <= WEIR_FORMAT_ENVELOPE) {
        format->kind = weir_text_is_loosely(value, "true") ? WEIR_FORMAT_ENVELOPE : WEIR_FORMAT_JSON;
        return check_option(WEIR_AUTO_REGISTER, value, arena, err);
    }
    weir_text_take_prefix(&name, "schema.registry.");
    int option = weir_text_choice(name, option_names);
    if (option >= 0) {
        format->options[option] = value.size > 0 || option == WEIR_REGISTRY_HOST_CHECK ? value : WEIR_NO_TEXT;
        return (!format->options[option].data && option != WEIR_REGISTRY_URLS) ||
               check_option((weir_format_option)option, value, arena, err);
    }
    for (size_t i = 0; i < WEIR_COUNT(restricted); i++)
        if (weir_text_is_loosely(name, restricted[i].name))
            return weir_text_choice(value, restricted[i].values) >= 0 ||
                   weir_fail(err, WEIR_EDATA, "this cannot be set: %s", restricted[i].refusal);
    *ignored = "has no effect on Weir's formats";
    return true;
}

bool weir_format_has_option(weir_text name)
{
    if (weir_text_take_prefix(&name, "schema.registry."))
        return true;
    if (weir_text_take_prefix(&(weir_text){name.data, name.size}, "ssl."))
        return false;
    for (size_t i = 0; i < WEIR_COUNT(restricted); i++)
        if (weir_text_is_loosely(name, restricted[i].name))
            return true;
    return weir_text_choice(name, option_names) > WEIR_REGISTRY_URLS;
}

bool weir_format_read_settings(weir_format *format, const weir_settings *settings, weir_arena *arena, weir_error *err)
{
    const char *ignored = NULL;
    WEIR_EACH (setting, settings->all)
        if (strcmp(setting->name, "kafka.") == 0 && weir_format_has_option(setting->subject) &&
            !weir_format_set(format, setting->subject, setting->property->value, arena, &ignored, err))
            return weir_setting_blame(setting, err);
    return true;
}

bool weir_format_inherit(weir_format *format, const weir_format *usual, bool from_file, weir_error *err)
{
    weir_text *own = format->options;
    bool same_peer = true;
    for (size_t i = 0; i < WEIR_FORMAT_OPTIONS; i++) {
        bool decides_peer = i == WEIR_REGISTRY_URLS || i == WEIR_REGISTRY_CA_FILE || i == WEIR_REGISTRY_CA_PEM ||
                            i == WEIR_REGISTRY_HOST_CHECK;
        if (!own[i].data || (decides_peer && usual->options[i].data && weir_text_equal(own[i], usual->options[i])))
            continue;
        if (!from_file && strstr(option_names[i], ".location"))
            return weir_fail(err, WEIR_EDATA,
                             "schema.registry.%s reads from the server, so it can be set only in a file",
                             option_names[i]);
        same_peer &= !decides_peer;
    }
    for (size_t i = 0; i < WEIR_FORMAT_OPTIONS; i++)
        if (!own[i].data && (same_peer || i == WEIR_REGISTRY_URLS || i >= WEIR_REGISTRY_CONNECT_TIMEOUT))
            own[i] = usual->options[i];
    return true;
}

bool weir_format_check(const weir_format *format, weir_error *err)
{
    return !weir_format_is_framed(format) || format->options[WEIR_REGISTRY_URLS].data ||
           weir_fail(err, WEIR_EDATA, "the format %s needs a schema.registry.url", kind_names[format->kind][0]);
}

bool weir_format_copy(const weir_format *from, weir_arena *arena, weir_format *to, weir_error *err)
{
    *to = *from;
    for (weir_text *option = to->options; option < to->options + WEIR_FORMAT_OPTIONS; option++)
        if (option->data && !(*option = weir_arena_copy(arena, *option)).data)
            return weir_fail_memory(err);
    return true;
}

bool weir_format_equal(const weir_format *a, const weir_format *b)
{
    bool same = a->kind == b->kind && a->as_connect == b->as_connect;
    for (size_t i = 0; i < WEIR_FORMAT_OPTIONS; i++)
        same = same && (a->options[i].data && b->options[i].data ? weir_text_equal(a->options[i], b->options[i])
                                                                 : a->options[i].data == b->options[i].data);
    return same;
}

void weir_format_put_fingerprint(weir_buffer *out, const weir_format *format)
{
    weir_put_u8(out, format->kind);
    weir_put_u8(out, format->as_connect);
    for (size_t i = 0; i < WEIR_FORMAT_OPTIONS; i++)
        weir_put_sized(out, format->options[i]);
}
