#include "sink/connector_keys.h"

#include "sink/connector.h"

/* A name that ends in a dot is followed by a topic, or by a property. */
typedef struct {
    const char *name, *older;
} known_key;

static const known_key common_keys[] = {
    {"connector.class", NULL},  {"name", NULL},
    {"tasks.max", NULL},        {"transforms", NULL},
    {"key.converter", NULL},    {"key.converter.", NULL},
    {"value.converter", NULL},  {"value.converter.", NULL},
    {"header.converter", NULL}, {"header.converter.", NULL},
    {"neo4j.database", NULL},
};

static const known_key source_keys[] = {
    {"neo4j.source-strategy", NULL},
    {"neo4j.start-from", NULL},
    {"neo4j.start-from.value", NULL},
    {"neo4j.ignore-stored-offset", NULL},
    {"neo4j.payload-mode", NULL},
    {"neo4j.cdc.topic.", NULL},
    {"neo4j.query", NULL},
    {"neo4j.query.topic", NULL},
    {"neo4j.query.streaming-property", NULL},
    {"neo4j.query.poll-interval", NULL},
    {"neo4j.query.timeout", NULL},
    {"neo4j.query.force-maps-as-struct", NULL},
    {"exactly.once.support", NULL},
    {"topic.creation.default.partitions", NULL},
    {"topic.creation.default.replication.factor", NULL},
    {"topic.creation.default.cleanup.policy", NULL},
    {"kafka.", "producer.override."},
};

static const known_key sink_keys[] = {
    {"topics", NULL},
    {"topics.regex", NULL},
    {"errors.tolerance", NULL},
    {"errors.log.enable", NULL},
    {"errors.log.include.messages", NULL},
    {"errors.deadletterqueue.topic.name", NULL},
    {"errors.deadletterqueue.topic.replication.factor", NULL},
    {"errors.deadletterqueue.context.headers.enable", NULL},
    {"neo4j.eos-offset-label", NULL},
    {"neo4j.batch-size", "neo4j.batch.size"},
    {"neo4j.batch-timeout", NULL},
    {"neo4j.batch.timeout.msecs", NULL},
    {"neo4j.batch.parallelize", NULL},
    {"neo4j.cypher.topic.", "neo4j.topic.cypher."},
    {"neo4j.cypher.bind-value-as", NULL},
    {"neo4j.cypher.bind-key-as", NULL},
    {"neo4j.cypher.bind-header-as", NULL},
    {"neo4j.cypher.bind-timestamp-as", NULL},
    {"neo4j.cypher.bind-value-as-event", NULL},
    {"neo4j.pattern.topic.", NULL},
    {"neo4j.topic.pattern.node.", NULL},
    {"neo4j.topic.pattern.relationship.", NULL},
    {"neo4j.pattern.bind-value-as", NULL},
    {"neo4j.pattern.bind-key-as", NULL},
    {"neo4j.pattern.bind-header-as", NULL},
    {"neo4j.pattern.bind-timestamp-as", NULL},
    {"neo4j.pattern.merge-node-properties", "neo4j.topic.pattern.merge.node.properties.enabled"},
    {"neo4j.pattern.merge-relationship-properties", "neo4j.topic.pattern.merge.relationship.properties.enabled"},
    {"neo4j.cud.topics", "neo4j.topic.cud"},
    {"neo4j.cdc.schema.topics", "neo4j.topic.cdc.schema"},
    {"neo4j.cdc.source-id.topics", "neo4j.topic.cdc.sourceId"},
    {"neo4j.cdc.source-id.label-name", "neo4j.topic.cdc.sourceId.labelName"},
    {"neo4j.cdc.source-id.property-name", "neo4j.topic.cdc.sourceId.idName"},
    {"kafka.", "consumer.override."},
};

static const char *const remote_keys[] = {
    "neo4j.uri",   "neo4j.server.uri", "neo4j.authentication.", "neo4j.connection-timeout",    "neo4j.connection.",
    "neo4j.pool.", "neo4j.security.",  "neo4j.encryption.",     "neo4j.load.balance.strategy", NULL};

static const char *const needless_keys[] = {"neo4j.max-retry-time", "neo4j.retry.",         "neo4j.max-batched-queries",
                                            "errors.retry.",        "config.action.reload", "tasks.max.enforce",
                                            "transforms.",          "predicates",           "predicates.",
                                            "producer.override.",   "admin.override.",      NULL};

/* A source follows the log, or a query's whole result, and never leaves a record out. */
static const char *const needless_source_keys[] = {"neo4j.batch-size",          "neo4j.cdc.poll-interval",
                                                   "neo4j.cdc.poll-duration",   "neo4j.cdc.use-leader",
                                                   "neo4j.query.poll-duration", "errors.",
                                                   "transaction.boundary",      "transaction.boundary.",
                                                   "offsets.storage.topic",     NULL};

static const char *const refused_keys[] = {"key.converter.schema.content", "value.converter.schema.content",
                                           "key.converter.replace.null.with.default",
                                           "value.converter.replace.null.with.default", NULL};

/* Leaves what follows a name that ends in a dot. */
static bool take_name(weir_text *key, const char *name)
{
    weir_text rest = *key;
    if (!name || !weir_text_take_prefix(&rest, name) || (name[strlen(name) - 1] == '.') != (rest.size > 0))
        return false;
    *key = rest;
    return true;
}

static bool is_among(weir_text key, const char *const *names)
{
    for (; *names; names++)
        if (take_name(&key, *names))
            return true;
    return false;
}

bool weir_connector_is_source(const weir_properties *config)
{
    const weir_property *class = weir_properties_find(config, WEIR_TEXT("connector.class"));
    return class && weir_text_is_loosely(class->value, WEIR_SOURCE_CONNECTOR_CLASS);
}

/* The common keys and then those of the one kind. NULL past the last. */
static const known_key *key_at(bool of_source, size_t index)
{
    if (index < WEIR_COUNT(common_keys))
        return &common_keys[index];
    index -= WEIR_COUNT(common_keys);
    if (of_source)
        return index < WEIR_COUNT(source_keys) ? &source_keys[index] : NULL;
    return index < WEIR_COUNT(sink_keys) ? &sink_keys[index] : NULL;
}

static bool recognise(const weir_property *property, bool of_source, weir_setting *setting)
{
    const known_key *known = NULL;
    for (size_t i = 0; (known = key_at(of_source, i)); i++) {
        *setting = (weir_setting){.name = known->name, .subject = property->key, .property = property};
        /* The present name wins over the older, as a key for one database does over a plain one. */
        setting->for_this_database = take_name(&setting->subject, known->name);
        if (setting->for_this_database || take_name(&setting->subject, known->older))
            return true;
    }
    return false;
}

weir_text weir_connector_client_property(weir_text key)
{
    return take_name(&key, "kafka.") || take_name(&key, "consumer.override.") || take_name(&key, "producer.override.")
               ? key
               : WEIR_NO_TEXT;
}

bool weir_connector_key_is_remote(weir_text key)
{
    return is_among(key, remote_keys);
}

bool weir_connector_setting_is_old(const weir_setting *setting)
{
    weir_text key = setting->property->key;
    return weir_text_take_prefix(&key, "neo4j.topic.");
}

static weir_text warning_on(const weir_property *property, bool of_source, weir_arena *arena)
{
    const char *key = property->key.data;
    if (weir_connector_key_is_remote(property->key))
        return weir_arena_printf(arena, "%s: %s is unused, since Weir runs inside Neo4j", property->origin, key);
    if (is_among(property->key, needless_keys) || (of_source && is_among(property->key, needless_source_keys)))
        return weir_arena_printf(arena, "%s: %s is not needed and has no effect", property->origin, key);
    const char *names[WEIR_COUNT(common_keys) + WEIR_COUNT(source_keys) + WEIR_COUNT(sink_keys)];
    size_t count = 0;
    for (const known_key *known = NULL; (known = key_at(of_source, count)); count++)
        names[count] = known->name;
    const char *nearest = weir_nearest_key(property->key, names, count);
    return weir_arena_printf(arena, "%s: %s is not a setting; the nearest is %s%s", property->origin, key, nearest,
                             nearest[strlen(nearest) - 1] == '.' ? "<name>" : "");
}

static bool is_refused(const weir_property *property)
{
    static const char *const defaults[] = {"true", "", NULL};
    return is_among(property->key, refused_keys) && weir_text_choice(property->value, defaults) < 0;
}

bool weir_connector_keys_resolve(const weir_properties *config, weir_arena *arena, weir_settings *settings,
                                 weir_error *err)
{
    bool of_source = weir_connector_is_source(config);
    WEIR_EACH (property, *config) {
        weir_setting setting;
        bool effective = recognise(property, of_source, &setting);
        weir_text value = property->value;
        if (is_refused(property))
            weir_error_set(err, WEIR_EDATA, "Weir has only this option's default");
        else if (effective && weir_text_take_prefix(&value, "${") && weir_text_contains(value, ":"))
            weir_error_set(err, WEIR_EDATA, "Weir has no configuration providers. A secret can go in streams.conf");
        else if (effective ? WEIR_PUSH(arena, settings->all, setting)
                           : WEIR_PUSH(arena, settings->warnings, warning_on(property, of_source, arena)) &&
                                 settings->warnings.items[settings->warnings.count - 1].data)
            continue;
        else
            return weir_fail_memory(err);
        return weir_setting_blame(&setting, err);
    }
    return true;
}
