#include "core/security/jaas.h"

static const struct {
    const char *java, *native;
} translated[] = {
    {"username", "sasl.username"},
    {"password", "sasl.password"},
    {"clientId", "sasl.oauthbearer.client.id"},
    {"clientSecret", "sasl.oauthbearer.client.secret"},
    {"scope", "sasl.oauthbearer.scope"},
};

static const struct {
    const char *prefix, *reason;
} refused[] = {
    {"tokenauth", "delegation tokens are not supported"},
    {"unsecuredLogin", "unsecured tokens are not supported"},
    {"ssl.", "it cannot hold ssl options. Name the token endpoint's CA, as PEM, in kafka.https.ca.location"},
    {"oauth.", "Strimzi's options are not supported. Give clientId and clientSecret"},
};

static bool malformed(weir_error *err)
{
    return weir_fail(err, WEIR_EDATA, "expected <login module> required name=\"value\" ...; with each value in quotes");
}

static weir_text take_word(weir_text *rest, const char *ends)
{
    *rest = weir_text_trim(*rest);
    weir_text word = {rest->data, 0};
    while (word.size < rest->size && !weir_is_blank(word.data[word.size]) && !strchr(ends, word.data[word.size]))
        word.size++;
    *rest = weir_text_trim(weir_text_from(*rest, word.size));
    return word;
}

/* In either kind of quotes, with backslash escapes, or bare. */
static bool take_value(weir_text *rest, weir_arena *arena, weir_text *value, weir_error *err)
{
    *rest = weir_text_trim(*rest);
    if (rest->size == 0 || (rest->data[0] != '"' && rest->data[0] != '\'')) {
        *value = weir_arena_copy(arena, take_word(rest, ";"));
        return value->data || weir_fail_memory(err);
    }
    size_t end = 1;
    while (end < rest->size && rest->data[end] != rest->data[0])
        end += rest->data[end] == '\\' ? 2 : 1;
    if (end >= rest->size)
        return malformed(err);
    char *bytes = WEIR_NEW(arena, char, end);
    if (!bytes)
        return weir_fail_memory(err);
    *value = (weir_text){bytes, 0};
    for (size_t i = 1; i < end; i++) {
        i += rest->data[i] == '\\';
        bytes[value->size++] = rest->data[i];
    }
    *rest = weir_text_from(*rest, end + 1);
    return true;
}

static bool check_module(weir_text *rest, weir_error *err)
{
    static const char *const flags[] = {"required", "requisite", "sufficient", "optional", NULL};
    weir_text module = take_word(rest, ";");
    if (weir_text_take_suffix(&module, "Krb5LoginModule"))
        return weir_fail(err, WEIR_EDATA, "Kerberos is not supported");
    if (!weir_text_take_suffix(&module, "PlainLoginModule") && !weir_text_take_suffix(&module, "ScramLoginModule") &&
        !weir_text_take_suffix(&module, "OAuthBearerLoginModule"))
        return weir_fail(err, WEIR_EDATA,
                         "it must begin with PlainLoginModule, ScramLoginModule or OAuthBearerLoginModule");
    return weir_text_choice(take_word(rest, ";"), flags) >= 0 || malformed(err);
}

static bool add_option(weir_text name, weir_text value, weir_arena *arena, weir_kafka_options *options,
                       weir_buffer *extensions, weir_error *err)
{
    if (weir_text_take_prefix(&(weir_text){value.data, value.size}, "${"))
        return weir_fail(err, WEIR_EDATA,
                         "a reference must be a setting's whole value. Give it in kafka.sasl.password or "
                         "kafka.sasl.oauthbearer.client.secret");
    for (size_t i = 0; i < WEIR_COUNT(refused); i++)
        if (weir_text_take_prefix(&name, refused[i].prefix))
            return weir_fail(err, WEIR_EDATA, "%s", refused[i].reason);
    for (size_t i = 0; i < WEIR_COUNT(translated); i++)
        if (weir_text_is_loosely(name, translated[i].java))
            return weir_kafka_options_set(options, translated[i].native, value.data, arena, err);
    if (weir_text_take_prefix(&name, "extension_"))
        weir_put_printf(extensions, "%s%.*s=%s", extensions->size ? "," : "", WEIR_ALL(name), value.data);
    return true;
}

bool weir_jaas_translate(weir_text config, weir_arena *arena, weir_kafka_options *options, weir_error *err)
{
    weir_buffer extensions = {0};
    bool ok = check_module(&config, err);
    while (ok && (config = weir_text_trim(config)).size > 0 && !weir_text_is(config, ";")) {
        weir_text name = take_word(&config, "=;");
        weir_text value;
        ok = ((name.size > 0 && weir_text_take_prefix(&config, "=")) || malformed(err)) &&
             take_value(&config, arena, &value, err) && add_option(name, value, arena, options, &extensions, err);
    }
    ok = ok && weir_buffer_check(&extensions, err) &&
         (extensions.size == 0 ||
          weir_kafka_options_set(options, "sasl.oauthbearer.extensions",
                                 weir_arena_copy(arena, weir_buffer_text(&extensions)).data, arena, err));
    weir_buffer_free(&extensions);
    return ok;
}
