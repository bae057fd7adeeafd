/* The settings that apply to one database, checked against the table of known keys. */
#ifndef WEIR_SETTINGS_H
#define WEIR_SETTINGS_H

#include "core/properties.h"

typedef struct {
    const char *name;       /* the table's spelling of the key, up to the topic if it takes one; or "kafka." */
    weir_text subject;      /* what follows: a topic, or a Kafka client's property */
    bool for_this_database; /* the key named the database */
    const weir_property *property;
} weir_setting;

typedef struct {
    WEIR_VECTOR(weir_setting) all;
    weir_texts warnings;            /* about keys that have no effect */
    const char *unknown_source_key; /* the warning about one, which may be a misspelt filter */
} weir_settings;

/* Borrows the properties. Refuses a value that seems to end in a comment; the rest are checked as they are asked for.
 */
bool weir_settings_resolve(const weir_properties *properties, const char *database, weir_arena *arena,
                           weir_settings *settings, weir_error *err);

/* NULL if it is not set. A key that names the database wins over a plain one. */
const weir_setting *weir_settings_get(const weir_settings *settings, const char *name);
/* Each of these leaves its result alone if the key is not set. */
void weir_settings_text(const weir_settings *settings, const char *name, weir_text *value);
bool weir_settings_boolean(const weir_settings *settings, const char *name, bool *value, weir_error *err);
/* The number may end in k, m, g or t, for powers of 1024. */
bool weir_settings_integer(const weir_settings *settings, const char *name, int64_t smallest, int64_t largest,
                           int64_t *value, weir_error *err);
bool weir_settings_choice(const weir_settings *settings, const char *name, const char *const *words, int *choice,
                          weir_error *err);
bool weir_setting_choice(const weir_setting *setting, const char *const *words, int *choice, weir_error *err);

/* For a key that is not known. One of `keys` that ends in a dot may be followed by anything. */
const char *weir_nearest_key(weir_text key, const char *const *keys, size_t count);
/* Puts the setting's place and key before the error's message, and returns false. */
bool weir_setting_blame(const weir_setting *setting, weir_error *err);
/* True if the key's value must stay out of logs and results. */
bool weir_setting_is_secret(weir_text key);
/* The same, judging by the value too. */
bool weir_property_is_secret(const weir_property *property);
bool weir_url_holds_password(weir_text url);
/* True if it looks like a piece of the value above it, which may be a secret: not even its key may be shown. */
bool weir_property_is_stray(const weir_property *property);

#endif
