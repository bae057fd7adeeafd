#include "procedures/privileges.h"

#include "core/formats/format.h"
#include "procedures/descriptors.h"
#include "procedures/environment.h"

static bool mentions(weir_text key, const char *const *parts)
{
    for (; key.size > 0; key = weir_text_from(key, 1))
        for (const char *const *part = parts; *part; part++)
            if (weir_text_take_prefix(&(weir_text){key.data, key.size}, *part))
                return true;
    return false;
}

static bool is_for_client(weir_text key)
{
    return weir_text_take_prefix(&key, "kafka.");
}

/* The registry and the broker are never given each other's credentials. */
static bool is_for_registry(weir_text key)
{
    return weir_text_take_prefix(&key, "kafka.") && weir_format_has_option(key);
}

static bool reads_file(const weir_property *property)
{
    static const char *const signs[] = {".location", ".file", ".keytab", "assertion", "metadata.authentication", NULL};
    return weir_is_reference(property) || weir_descriptor_is_path(property) ||
           (is_for_client(property->key) && mentions(property->key, signs));
}

static bool is_credential(const weir_property *property)
{
    static const char *const signs[] = {"keystore", "ssl.key.", "ssl.certificate", "sasl.username", NULL};
    return is_for_client(property->key) &&
           (weir_setting_is_secret(property->key) || weir_is_reference(property) || mentions(property->key, signs));
}

/* Besides the addresses, this is whatever decides who can pose as the broker or overhear it. */
static bool decides_the_peer(weir_text key)
{
    static const char *const signs[] = {"bootstrap.servers", "broker.list", "url", "security.", "ssl.",
                                        "sasl.mechanism",    "https.",      NULL};
    return is_for_client(key) && mentions(key, signs);
}

static bool check_change(const weir_properties *present, const weir_properties *changes, const weir_property *change,
                         weir_error *err)
{
    const weir_property *old = weir_properties_find(present, change->key);
    if (old ? change->value.data && !weir_setting_is_secret(old->key) && weir_text_equal(old->value, change->value)
            : !change->value.data)
        return true;
    weir_text key = change->key;
    if (!is_for_client(key) && !weir_text_take_prefix(&key, "streams."))
        return weir_fail(err, WEIR_EDATA, "\"%.*s\" is not a setting: each begins with streams. or kafka.",
                         WEIR_SHOW(key));
    if (weir_text_take_prefix(&key, "function.") || (change->value.data && reads_file(change)))
        return weir_fail(err, WEIR_EDATA,
                         "%s loads code or reads from the server, so it can be set only in streams.conf",
                         change->key.data);
    WEIR_EACH (kept, *present)
        if (decides_the_peer(change->key) && is_credential(kept) &&
            is_for_registry(change->key) == is_for_registry(kept->key) && !weir_properties_find(changes, kept->key))
            return weir_fail(
                err, WEIR_EDATA,
                "changing %s could send %s elsewhere. Change or remove both in one call, or edit streams.conf",
                change->key.data, kept->key.data);
    return true;
}

/* Naming a credential among the changes with the value that it has, as a reference can be, replaces nothing. */
static bool replaces(const weir_properties *present, const weir_property *change)
{
    const weir_property *old = weir_properties_find(present, change->key);
    return !old || !change->value.data || !reads_file(old) || !weir_text_equal(old->value, change->value);
}

bool weir_changes_check(const weir_properties *present, const weir_properties *changes, weir_error *err)
{
    weir_arena arena = {0};
    weir_properties real = {0};
    bool ok = true;
    WEIR_EACH (change, *changes)
        ok = ok && (!replaces(present, change) || WEIR_PUSH(&arena, real, *change) || weir_fail_memory(err));
    WEIR_EACH (change, real)
        ok = ok && check_change(present, &real, change, err);
    weir_arena_free(&arena);
    return ok;
}
