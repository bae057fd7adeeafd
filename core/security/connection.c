#include "core/security/connection.h"

#include "core/file.h"
#include "core/security/key_store.h"

#include <sys/stat.h>

/* In each list, one excludes the others. The last that is given counts, since it may be a connector's own. */
static const char *const authorities[] = {"ssl.truststore.location", "ssl.ca.location", "ssl.ca.pem", NULL};
static const char *const keys[] = {"ssl.keystore.location", "ssl.key.location", "ssl.key.pem", NULL};
static const char *const chains[] = {"ssl.certificate.location", "ssl.certificate.pem", NULL};
static const char *const passwords[] = {"ssl.truststore.password", "ssl.keystore.password", "ssl.key.password", NULL};

typedef struct {
    const weir_kafka_options *given;
    weir_arena *arena;
    weir_kafka_options *native;
    const char **culprit;
    weir_error *err;
} preparation;

static bool is_among(const weir_kafka_option *option, const char *const *names)
{
    return weir_text_choice(weir_text_of(option->name), names) >= 0;
}

/* An empty value is none, as templates of settings leave it. */
static const weir_kafka_option *last_of(const preparation *in, const char *const *names)
{
    const weir_kafka_option *last = NULL;
    WEIR_EACH (option, *in->given)
        if (is_among(option, names) && option->value[0])
            last = option;
    return last;
}

static const char *value_of(const preparation *in, const char *name)
{
    const weir_kafka_option *option = last_of(in, (const char *const[]){name, NULL});
    return option ? option->value : NULL;
}

static bool set(const preparation *in, const char *name, const char *value)
{
    return weir_kafka_options_set(in->native, name, value, in->arena, in->err);
}

static bool append_content(const preparation *in, const weir_kafka_option *option, weir_buffer *content)
{
    *in->culprit = option->name;
    if (strstr(option->name, ".location"))
        return weir_file_read(option->value, WEIR_MAX_STORE_SIZE, content, in->err);
    weir_put_string(content, option->value);
    return weir_buffer_check(content, in->err);
}

static bool is_folder_or_probe(const weir_kafka_option *option)
{
    struct stat facts;
    return strcmp(option->name, "ssl.ca.location") == 0 &&
           (strcmp(option->value, "probe") == 0 || (stat(option->value, &facts) == 0 && S_ISDIR(facts.st_mode)));
}

static bool add_authorities(const preparation *in)
{
    const weir_kafka_option *option = last_of(in, authorities);
    /* The bundled OpenSSL knows no path to the system's certificates. */
    if (!option || is_folder_or_probe(option))
        return set(in, "ssl.ca.location", option ? option->value : "probe");
    weir_buffer content = {0};
    weir_text pem;
    bool ok = append_content(in, option, &content) &&
              weir_key_store_authorities(
                  &(weir_key_store){weir_buffer_text(&content), value_of(in, "ssl.truststore.password"), NULL},
                  in->arena, &pem, in->err) &&
              set(in, "ssl.ca.pem", pem.data);
    weir_buffer_free(&content);
    return ok;
}

static bool add_identity(const preparation *in)
{
    const weir_kafka_option *key = last_of(in, keys);
    const weir_kafka_option *chain = key && strcmp(key->name, keys[0]) == 0 ? NULL : last_of(in, chains);
    if (!key) {
        *in->culprit = chain ? chain->name : NULL;
        return !chain ||
               weir_fail(in->err, WEIR_EDATA, "the certificate has no key. Give it in kafka.ssl.keystore.key");
    }
    weir_buffer content = {0};
    weir_text key_pem;
    weir_text chain_pem;
    /* Where one file holds both, it is often named twice. */
    bool apart = chain && strcmp(chain->value, key->value) != 0;
    bool ok =
        (!apart || append_content(in, chain, &content)) && append_content(in, key, &content) &&
        weir_key_store_identity(&(weir_key_store){weir_buffer_text(&content), value_of(in, "ssl.keystore.password"),
                                                  value_of(in, "ssl.key.password")},
                                in->arena, &key_pem, &chain_pem, in->err) &&
        set(in, "ssl.key.pem", key_pem.data) && set(in, "ssl.certificate.pem", chain_pem.data);
    weir_buffer_free(&content);
    return ok;
}

static bool add_log_in(const preparation *in)
{
    const char *mechanism = value_of(in, "sasl.mechanism");
    *in->culprit = mechanism ? "sasl.mechanism" : "security.protocol";
    /* librdkafka would run kinit, in a shell. */
    if (!mechanism)
        return weir_fail(in->err, WEIR_EDATA,
                         "with no kafka.sasl.mechanism this means Kerberos, which is not supported. Set that to PLAIN, "
                         "SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER");
    if (strcmp(mechanism, "OAUTHBEARER") != 0)
        return true;
    if (!value_of(in, "sasl.oauthbearer.token.endpoint.url"))
        return weir_fail(in->err, WEIR_EDATA, "OAUTHBEARER needs kafka.sasl.oauthbearer.token.endpoint.url");
    /* librdkafka's "probe" does not serve here: libcurl still fails on the file that it was built to read. */
    const char *bundle = weir_system_authorities();
    if (bundle && !value_of(in, "https.ca.location") && !value_of(in, "https.ca.pem") &&
        !set(in, "https.ca.location", bundle))
        return false;
    /* With this method, each client renews its token in a thread of its own, whether or not it is polled. */
    return set(in, "sasl.oauthbearer.method", "oidc");
}

bool weir_connection_prepare(const weir_kafka_options *given, weir_arena *arena, weir_kafka_options *native,
                             const char **culprit, weir_error *err)
{
    preparation in = {given, arena, native, culprit, err};
    *culprit = NULL;
    WEIR_EACH (option, *given)
        if (!is_among(option, authorities) && !is_among(option, keys) && !is_among(option, chains) &&
            !is_among(option, passwords) && strcmp(option->name, WEIR_FILES_VERSION) != 0 &&
            !set(&in, option->name, option->value))
            return false;
    weir_text protocol = weir_text_of(value_of(&in, "security.protocol"));
    return (!weir_text_take_prefix(&protocol, "SASL_") || add_log_in(&in)) &&
           (!weir_text_is_loosely(protocol, "SSL") || (add_authorities(&in) && add_identity(&in)));
}
