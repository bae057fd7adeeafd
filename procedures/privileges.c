#include "procedures/privileges.h"

#include "core/formats/format.h"
#include "core/kafka_properties.h"
#include "procedures/descriptors.h"
#include "procedures/environment.h"

/* The broker's credentials never go to the schema registry, nor the registry's to the broker. */
typedef struct {
    unsigned traits;
    bool for_registry;
} role;

static unsigned registry_traits(const weir_property *property, weir_text name)
{
    weir_text_take_prefix(&name, "schema.registry.");
    bool names_file = weir_text_take_suffix(&name, ".location");
    bool is_url = weir_text_is_loosely(name, "url");
    bool is_tls = weir_text_take_prefix(&name, "ssl.");
    bool is_key = is_tls && weir_text_take_prefix(&name, "key");
    return (names_file ? WEIR_NAMES_FILE : 0U) | (is_url || (is_tls && !is_key) ? WEIR_DECIDES_PEER : 0U) |
           (is_key || weir_property_is_secret(property) ? WEIR_CREDENTIAL : 0U);
}

/* For a setting of streams.conf or of a connector. */
static role role_of(const weir_property *property)
{
    weir_text name = property->key;
    bool of_converter =
        weir_text_take_prefix(&name, "key.converter.") || weir_text_take_prefix(&name, "value.converter.");
    if (!of_converter && !weir_text_take_prefix(&name, "kafka.") && !weir_text_take_prefix(&name, "consumer.override."))
        return (role){weir_descriptor_is_path(property) ? WEIR_NAMES_FILE : 0U, false};
    bool for_registry = of_converter || weir_format_has_option(name);
    unsigned traits = for_registry ? registry_traits(property, name) : weir_kafka_property_of(name).traits;
    return (role){traits | (weir_is_reference(property) ? WEIR_NAMES_FILE | WEIR_CREDENTIAL : 0U), for_registry};
}

static bool exposes(role change, role kept)
{
    return (change.traits & WEIR_DECIDES_PEER) && (kept.traits & WEIR_CREDENTIAL) &&
           change.for_registry == kept.for_registry;
}

/* Secrets are not compared, or a caller could try guesses. */
static bool has_effect(const weir_properties *present, const weir_property *change)
{
    const weir_property *old = weir_properties_find(present, change->key);
    if (!old || !change->value.data)
        return old || change->value.data;
    return (weir_property_is_secret(old) && !weir_is_reference(old)) || !weir_text_equal(old->value, change->value);
}

/* To name a file or a variable again is not to know what is in it. */
static bool is_replaced(const weir_properties *present, const weir_properties *changes, const weir_property *credential)
{
    const weir_property *change = weir_properties_find(changes, credential->key);
    return change && (!(role_of(credential).traits & WEIR_NAMES_FILE) || has_effect(present, change));
}

/* A blank or a control character could make it another key once it has been saved and read again. */
static bool check_key(weir_text key, weir_error *err)
{
    weir_text rest = key;
    bool legal = weir_text_take_prefix(&rest, "kafka.") || weir_text_take_prefix(&rest, "streams.");
    for (size_t i = 0; i < key.size; i++)
        legal &= (unsigned char)key.data[i] > ' ';
    return legal || weir_fail(err, WEIR_EDATA,
                              "\"%.*s\" is not a setting: each begins with streams. or kafka., and has no blank in it",
                              WEIR_SHOW(key));
}

static bool check_change(const weir_properties *present, const weir_properties *changes, const weir_property *change,
                         weir_error *err)
{
    weir_text key = change->key;
    role changed = role_of(change);
    if (!check_key(key, err))
        return false;
    if (weir_text_take_prefix(&key, "streams.function.") || (change->value.data && (changed.traits & WEIR_NAMES_FILE)))
        return weir_fail(err, WEIR_EDATA,
                         "%s loads code or reads from the server, so it can be set only in streams.conf",
                         change->key.data);
    if (!(changed.traits & WEIR_DECIDES_PEER))
        return true;
    WEIR_EACH (kept, *present)
        if (exposes(changed, role_of(kept)) && !is_replaced(present, changes, kept))
            return weir_fail(
                err, WEIR_EDATA,
                "changing %s could send %s elsewhere. Change or remove both in one call, or edit streams.conf",
                change->key.data, kept->key.data);
    return true;
}

bool weir_changes_check(const weir_properties *present, const weir_properties *changes, weir_error *err)
{
    WEIR_EACH (change, *changes)
        if (has_effect(present, change) && !check_change(present, changes, change, err))
            return false;
    return true;
}

bool weir_changes_spare_connector(const weir_properties *present, const weir_properties *changes,
                                  const weir_properties *config, weir_error *err)
{
    WEIR_EACH (kept, *config) {
        role held = role_of(kept);
        for (size_t i = 0; (held.traits & WEIR_CREDENTIAL) && i < changes->count; i++)
            if (exposes(role_of(&changes->items[i]), held) && has_effect(present, &changes->items[i]))
                return weir_fail(err, WEIR_EDATA, "changing %s could send %s, of %s, elsewhere. Edit streams.conf",
                                 changes->items[i].key.data, kept->key.data, kept->origin);
    }
    return true;
}
