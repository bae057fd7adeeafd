#include "core/kafka_options.h"

#include "core/file.h"
#include "core/formats/format.h"
#include "core/kafka_properties.h"
#include "core/security/connection.h"
#include "core/security/jaas.h"

#include <inttypes.h>
#include <librdkafka/rdkafka.h>

/* librdkafka copies some values to its stack, and starts a thread for each address. */
enum { MAX_VALUE_SIZE = 16 << 10, MAX_PEM_SIZE = 1 << 20, MAX_ADDRESSES = 64 };

bool weir_kafka_option_is_harmless(weir_text name, bool own_broker)
{
    return weir_kafka_property_of(name).traits & (own_broker ? WEIR_TUNING | WEIR_LOG_IN : WEIR_TUNING);
}

bool weir_kafka_options_set(weir_kafka_options *options, const char *name, const char *value, weir_arena *arena,
                            weir_error *err)
{
    size_t kept = 0;
    WEIR_EACH (option, *options)
        if (strcmp(option->name, name) != 0)
            options->items[kept++] = *option;
    options->count = kept;
    return (value && WEIR_PUSH(arena, *options, (weir_kafka_option){name, value})) || weir_fail_memory(err);
}

static bool check_addresses(weir_text list, weir_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < list.size; i++)
        count += !strchr(", ", list.data[i]) && (i == 0 || strchr(", ", list.data[i - 1]));
    return (count >= 1 && count <= MAX_ADDRESSES && !weir_text_contains(list, "@")) ||
           weir_fail(err, WEIR_EDATA, "expected a list of 1 to %d host:port", MAX_ADDRESSES);
}

static bool spell_mechanism(weir_text *value, weir_error *err)
{
    static const char *const mechanisms[] = {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", NULL};
    int choice = weir_text_choice(*value, mechanisms);
    if (choice < 0)
        return weir_fail(err, WEIR_EDATA, "%s is not supported. Use PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER",
                         weir_text_is_loosely(*value, "GSSAPI") ? "Kerberos" : "that mechanism");
    *value = weir_text_of(mechanisms[choice]);
    return true;
}

static bool lower_to(int64_t ceiling, weir_text *value, weir_arena *arena, weir_error *err)
{
    int64_t number = 0;
    if (!weir_text_to_integer(*value, &number) || number < 0)
        return weir_fail(err, WEIR_EDATA, "expected a whole number, not \"%.*s\"", WEIR_SHOW(*value));
    *value = weir_arena_printf(arena, "%" PRId64, WEIR_MIN(number, ceiling));
    return value->data || weir_fail_memory(err);
}

static bool translate_value(const char *name, weir_text *value, weir_error *err)
{
    weir_text rest = *value;
    if (strcmp(name, "bootstrap.servers") == 0)
        return check_addresses(*value, err);
    if (strcmp(name, "sasl.mechanism") == 0)
        return spell_mechanism(value, err);
    if (strcmp(name, "sasl.oauthbearer.token.endpoint.url") == 0)
        return ((weir_text_take_prefix(&rest, "https://") || weir_text_take_prefix(&rest, "http://")) &&
                !weir_url_holds_password(*value)) ||
               weir_fail(err, WEIR_EDATA, "expected an https:// or http:// address, with no password in it");
    if (strcmp(name, "ssl.endpoint.identification.algorithm") == 0 && value->size == 0)
        *value = WEIR_TEXT("none");
    return true;
}

/* librdkafka is the judge of its own properties. */
static bool check_value(const char *name, const char *value, weir_error *err)
{
    char problem[512];
    rd_kafka_conf_t *trial = rd_kafka_conf_new();
    bool valid = rd_kafka_conf_set(trial, name, value, problem, sizeof problem) == RD_KAFKA_CONF_OK;
    rd_kafka_conf_destroy(trial);
    return valid || weir_fail(err, WEIR_EDATA, "%s",
                              weir_setting_is_secret(weir_text_of(name)) ? "the value is not valid" : problem);
}

/* These classes stand for what Weir does anyway. */
static bool check_class(weir_text class, weir_error *err)
{
    return (weir_text_take_prefix(&class, "org.apache.kafka.") &&
            (weir_text_take_suffix(&class, ".OAuthBearerLoginCallbackHandler") ||
             weir_text_take_suffix(&class, ".ClientCredentialsJwtRetriever") ||
             weir_text_take_suffix(&class, ".DefaultJwtRetriever"))) ||
           weir_fail(err, WEIR_EDATA,
                     "a Java class cannot run here, and Weir stands in only for Kafka's own for OAuth");
}

bool weir_kafka_options_add(weir_kafka_options *options, weir_text name, weir_text value, weir_arena *arena,
                            const char **ignored, weir_error *err)
{
    weir_kafka_property property = weir_kafka_property_of(name);
    const char *native = property.native ? property.native : property.name;
    size_t limit = property.traits & WEIR_HOLDS_PEM ? MAX_PEM_SIZE : MAX_VALUE_SIZE;
    *ignored = property.ignored;
    if (property.refusal)
        return weir_fail(err, WEIR_EDATA, "this cannot be set: %s", property.refusal);
    if (property.ignored)
        return true;
    if (value.size > limit || (value.size > 0 && memchr(value.data, '\0', value.size)))
        return weir_fail(err, WEIR_EDATA, "the value must be at most %zu KiB of text, with no U+0000",
                         limit / WEIR_KIB);
    if (strcmp(native, "sasl.jaas.config") == 0)
        return value.size == 0 || weir_jaas_translate(value, arena, options, err);
    if (strstr(native, ".class"))
        return check_class(value, err);
    if (!(property.ceiling ? lower_to(property.ceiling, &value, arena, err) : translate_value(native, &value, err)))
        return false;
    const char *copy = weir_arena_copy(arena, value).data;
    return (copy || weir_fail_memory(err)) && (strstr(native, "ssl.truststore.") || check_value(native, copy, err)) &&
           weir_kafka_options_set(options, native, copy, arena, err);
}

static const weir_setting *setting_behind(const weir_settings *settings, const char *native)
{
    WEIR_EACH (setting, settings->all) {
        weir_kafka_property property = weir_kafka_property_of(setting->subject);
        if (native && strcmp(setting->name, "kafka.") == 0 &&
            weir_text_is(weir_text_of(property.native ? property.native : property.name), native))
            return setting;
    }
    return NULL;
}

/* Each client reads the stores again. This is so that a bad one is refused along with the line that names it. */
static bool check_connection(const weir_settings *settings, const weir_kafka_options *options, weir_error *err)
{
    weir_arena scratch = {0};
    const char *culprit = NULL;
    bool ok = weir_connection_prepare(options, &scratch, &(weir_kafka_options){0}, &culprit, err);
    weir_arena_free(&scratch);
    const weir_setting *setting = ok ? NULL : setting_behind(settings, culprit);
    return setting ? weir_setting_blame(setting, err) : ok;
}

static bool add_files_version(weir_kafka_options *options, weir_arena *arena, weir_error *err)
{
    uint64_t sum = 0;
    WEIR_EACH (option, *options)
        if (weir_kafka_property_of(weir_text_of(option->name)).traits & WEIR_NAMES_FILE)
            sum = weir_file_fingerprint(option->value, sum);
    return sum == 0 || weir_kafka_options_set(options, WEIR_FILES_VERSION,
                                              weir_arena_printf(arena, "%" PRIx64, sum).data, arena, err);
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
    return add_files_version(options, arena, err) && check_connection(settings, options, err);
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
