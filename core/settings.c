#include "core/settings.h"

#include <inttypes.h>

/* A name that ends in a dot is followed by a topic, or by a Kafka client's property. */
static const char *const known_keys[] = {
    "streams.procedures.enabled",
    "streams.function.",
    "streams.source.enabled",
    "streams.source.topic.nodes.",
    "streams.source.topic.relationships.",
    "streams.source.snapshot",
    "streams.source.topic.documents.",
    "streams.source.backlog.max",
    "streams.source.backlog.overflow",
    "streams.source.topic.create",
    "streams.source.topic.create.partitions",
    "streams.source.topic.create.replication.factor",
    "streams.source.topic.create.cleanup.policy",
    "streams.sink.enabled",
    "streams.sink.topic.cypher.",
    "streams.sink.topic.pattern.node.",
    "streams.sink.topic.pattern.relationship.",
    "streams.sink.topic.document.",
    "streams.sink.topic.cud",
    "streams.sink.topic.cdc.schema",
    "streams.sink.topic.cdc.sourceId",
    "streams.sink.topic.cdc.sourceId.labelName",
    "streams.sink.topic.cdc.sourceId.idName",
    "streams.sink.pattern.replace.end.properties",
    "streams.sink.batch.size",
    "streams.sink.batch.timeout",
    "streams.sink.batch.parallelize",
    "streams.sink.errors.tolerance",
    "streams.sink.errors.log.enable",
    "streams.sink.errors.log.include.messages",
    "streams.sink.errors.deadletterqueue.topic.name",
    "streams.sink.errors.deadletterqueue.topic.replication.factor",
    "streams.sink.errors.deadletterqueue.context.headers.enable",
    "streams.sink.errors.deadletterqueue.context.headers.prefix",
    "key.converter",
    "key.converter.",
    "value.converter",
    "value.converter.",
    "header.converter",
    "header.converter.",
    "kafka.group.id",
    "kafka.key.deserializer",
    "kafka.value.deserializer",
    "kafka.auto.offset.reset",
    "kafka.enable.auto.commit",
    "kafka.max.poll.records",
    "kafka.max.request.size",
    "kafka.transactional.id",
    "kafka.streams.log.compaction.strategy",
    "kafka.",
};

/* The Streams plugin needed these; Weir has nothing for them to tune. */
static const char *const needless_keys[] = {
    "streams.source.schema.polling.interval",
    "streams.sink.poll.interval",
    "streams.cluster.only",
    "streams.check.writeable.instance.interval",
    "streams.check.apoc.timeout",
    "streams.check.apoc.interval",
    "streams.wait.for.available",
    "streams.wait.timeout",
    "streams.systemdb.wait.timeout",
    NULL,
};

static bool takes_subject(const char *name)
{
    return name[strlen(name) - 1] == '.';
}

static const char *database_joint(weir_text key)
{
    if (weir_text_take_prefix(&key, "streams.source."))
        return ".from.";
    if (weir_text_take_prefix(&key, "streams.sink."))
        return ".to.";
    return weir_text_take_prefix(&key, "streams.procedures.enabled.") ? "." : NULL;
}

/* Cuts the last ".from.<db>" or its like out of the key, and returns the database, if the key names one. */
static weir_text cut_database(weir_text *key, weir_arena *arena)
{
    static const char option[] = ".key_strategy";
    const char *joint = database_joint(*key);
    for (size_t start = key->size; joint && start-- > 0;) {
        weir_text database = weir_text_from(*key, start);
        if (!weir_text_take_prefix(&database, joint))
            continue;
        bool has_option = weir_text_take_suffix(&database, option);
        *key = weir_arena_printf(arena, "%.*s%s", (int)start, key->data, has_option ? option : "");
        return database;
    }
    return WEIR_NO_TEXT;
}

static bool recognise(weir_text key, weir_setting *setting)
{
    for (size_t i = 0; i < WEIR_COUNT(known_keys); i++) {
        setting->name = known_keys[i];
        setting->subject = key;
        if (weir_text_take_prefix(&setting->subject, setting->name) &&
            takes_subject(setting->name) == (setting->subject.size > 0))
            return true;
    }
    return false;
}

const char *weir_nearest_key(weir_text key, const char *const *keys, size_t count)
{
    const char *nearest = keys[0];
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        weir_text name = weir_text_of(keys[i]);
        weir_text compared = {key.data, takes_subject(name.data) ? WEIR_MIN(key.size, name.size) : key.size};
        /* Relative to the length, or the short "kafka." would be near to everything. */
        size_t distance = 1000 * weir_text_distance(compared, name) / name.size;
        if (distance < least) {
            least = distance;
            nearest = name.data;
        }
    }
    return nearest;
}

static bool resolve(const weir_property *property, const char *database, weir_arena *arena, weir_settings *settings)
{
    weir_text key = property->key;
    weir_text named = cut_database(&key, arena);
    weir_setting setting = {.for_this_database = named.data != NULL, .property = property};
    weir_text warning;
    if (!key.data)
        return false;
    if (weir_property_is_stray(property)) {
        warning = weir_arena_printf(arena, "%s is not a setting. Should the line before it end in a backslash?",
                                    property->origin);
    } else if (named.data && !weir_text_is_loosely(named, database)) {
        warning = weir_arena_printf(arena, "%s: %s is for another database than %s", property->origin,
                                    property->key.data, database);
    } else if (recognise(key, &setting)) {
        return WEIR_PUSH(arena, settings->all, setting);
    } else if (weir_text_choice(key, needless_keys) >= 0) {
        warning =
            weir_arena_printf(arena, "%s: %s is not needed and has no effect", property->origin, property->key.data);
    } else {
        const char *nearest = weir_nearest_key(key, known_keys, WEIR_COUNT(known_keys));
        warning = weir_arena_printf(arena, "%s: %s is not a setting; the nearest is %s%s", property->origin,
                                    property->key.data, nearest, takes_subject(nearest) ? "<name>" : "");
        if (weir_text_take_prefix(&key, "streams.source.") || strstr(nearest, "streams.source.topic."))
            settings->unknown_source_key = warning.data;
    }
    return warning.data && WEIR_PUSH(arena, settings->warnings, warning);
}

/* In a properties file that is part of the value, which is seldom what was meant. */
static bool seems_commented(const weir_property *property)
{
    weir_text key = property->key;
    bool is_free_text = weir_setting_is_secret(key) || weir_text_contains(property->value, "`") ||
                        weir_text_take_prefix(&key, "streams.sink.topic.cypher.");
    return !is_free_text && (weir_text_contains(property->value, " #") || weir_text_contains(property->value, "\t#"));
}

bool weir_settings_resolve(const weir_properties *properties, const char *database, weir_arena *arena,
                           weir_settings *settings, weir_error *err)
{
    WEIR_EACH (property, *properties) {
        if (seems_commented(property))
            return weir_fail(err, WEIR_EDATA, "%s: %s: a comment must be on a line of its own", property->origin,
                             property->key.data);
        if (!resolve(property, database, arena, settings))
            return weir_fail_memory(err);
    }
    return true;
}

const weir_setting *weir_settings_get(const weir_settings *settings, const char *name)
{
    const weir_setting *found = NULL;
    WEIR_EACH (setting, settings->all) {
        weir_text rest = weir_text_of(name);
        if (weir_text_take_prefix(&rest, setting->name) && weir_text_equal_loosely(rest, setting->subject) &&
            (!found || !found->for_this_database))
            found = setting;
    }
    return found;
}

void weir_settings_text(const weir_settings *settings, const char *name, weir_text *value)
{
    const weir_setting *setting = weir_settings_get(settings, name);
    if (setting)
        *value = setting->property->value;
}

bool weir_setting_blame(const weir_setting *setting, weir_error *err)
{
    return weir_fail_in(err, "%s: %s", setting->property->origin, setting->property->key.data);
}

bool weir_setting_choice(const weir_setting *setting, const char *const *words, int *choice, weir_error *err)
{
    *choice = weir_text_choice(setting->property->value, words);
    if (*choice >= 0)
        return true;
    weir_buffer choices = {0};
    for (const char *const *word = words; *word; word++)
        weir_put_printf(&choices, "%s%s", word == words ? "" : " or ", *word);
    weir_error_set(err, WEIR_EDATA, "expected %.*s, not \"%.*s\"", WEIR_ALL(weir_buffer_text(&choices)),
                   WEIR_SHOW(setting->property->value));
    weir_buffer_free(&choices);
    return weir_setting_blame(setting, err);
}

bool weir_settings_choice(const weir_settings *settings, const char *name, const char *const *words, int *choice,
                          weir_error *err)
{
    const weir_setting *setting = weir_settings_get(settings, name);
    return !setting || weir_setting_choice(setting, words, choice, err);
}

bool weir_settings_boolean(const weir_settings *settings, const char *name, bool *value, weir_error *err)
{
    int choice = *value;
    bool ok = weir_settings_choice(settings, name, (const char *const[]){"false", "true", NULL}, &choice, err);
    *value = choice == 1;
    return ok;
}

bool weir_settings_integer(const weir_settings *settings, const char *name, int64_t smallest, int64_t largest,
                           int64_t *value, weir_error *err)
{
    static const char *const units[] = {"k", "m", "g", "t"};
    const weir_setting *setting = weir_settings_get(settings, name);
    if (!setting)
        return true;
    weir_text digits = setting->property->value;
    int64_t factor = 1;
    /* Only where a size is meant: in a time, "5m" would be taken for minutes. */
    for (size_t i = 0; i < WEIR_COUNT(units) && factor == 1 && largest >= INT32_MAX; i++)
        if (weir_text_take_suffix(&digits, units[i]))
            factor = INT64_C(1) << (10 * (i + 1));
    if (weir_text_to_integer(weir_text_trim(digits), value) && !__builtin_mul_overflow(*value, factor, value) &&
        *value >= smallest && *value <= largest)
        return true;
    weir_error_set(err, WEIR_EDATA, "expected a whole number from %" PRId64 " to %" PRId64 ", not \"%.*s\"", smallest,
                   largest, WEIR_SHOW(setting->property->value));
    return weir_setting_blame(setting, err);
}

static bool mentions(weir_text text, const char *const *signs)
{
    for (; text.size > 0; text = weir_text_from(text, 1))
        for (const char *const *sign = signs; *sign; sign++)
            if (weir_text_take_prefix(&(weir_text){text.data, text.size}, *sign))
                return true;
    return false;
}

static bool is_of_streams(weir_text key)
{
    return weir_text_take_prefix(&key, "streams.");
}

bool weir_setting_is_secret(weir_text key)
{
    static const char *const signs[] = {"pass",       "secret",  "jaas",    "user.info",    "token",
                                        "credential", "private", "key.pem", "keystore.key", "oauthbearer.config",
                                        "assertion",  NULL};
    return !is_of_streams(key) && !weir_text_take_suffix(&key, ".token.endpoint.url") && mentions(key, signs);
}

bool weir_url_holds_password(weir_text url)
{
    return weir_text_contains(url, "://") && weir_text_contains(url, "@");
}

bool weir_property_is_secret(const weir_property *property)
{
    /* The last two are for a JAAS entry under a misspelt key, and a key that is given where its certificate should be.
     */
    static const char *const signs[] = {"LoginModule", "PRIVATE KEY", NULL};
    return weir_setting_is_secret(property->key) ||
           (!is_of_streams(property->key) &&
            (weir_url_holds_password(property->value) || mentions(property->value, signs)));
}

bool weir_property_is_stray(const weir_property *property)
{
    return !weir_text_contains(property->key, ".");
}
