#include "sink/connector_keys.h"

/* A name that ends in a dot is followed by a topic, or by a property. */
static const struct {
    const char *name, *older;
} known[] = {
    {"connector.class", NULL},
    {"name", NULL},
    {"tasks.max", NULL},
    {"topics", NULL},
    {"topics.regex", NULL},
    {"transforms", NULL},
    {"key.converter", NULL},
    {"key.converter.", NULL},
    {"value.converter", NULL},
    {"value.converter.", NULL},
    {"header.converter", NULL},
    {"header.converter.", NULL},
    {"errors.tolerance", NULL},
    {"errors.log.enable", NULL},
    {"errors.log.include.messages", NULL},
    {"errors.deadletterqueue.topic.name", NULL},
    {"errors.deadletterqueue.topic.replication.factor", NULL},
    {"errors.deadletterqueue.context.headers.enable", NULL},
    {"neo4j.database", NULL},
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

static bool recognise(const weir_property *property, weir_setting *setting)
{
    for (size_t i = 0; i < WEIR_COUNT(known); i++) {
        *setting = (weir_setting){.name = known[i].name, .subject = property->key, .property = property};
        /* The present name wins over the older, as a key for one database does over a plain one. */
        setting->for_this_database = take_name(&setting->subject, known[i].name);
        if (setting->for_this_database || take_name(&setting->subject, known[i].older))
            return true;
    }
    return false;
}

weir_text weir_connector_client_property(weir_text key)
{
    return take_name(&key, "kafka.") || take_name(&key, "consumer.override.") ? key : WEIR_NO_TEXT;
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

static weir_text warning_on(const weir_property *property, weir_arena *arena)
{
    const char *key = property->key.data;
    if (weir_connector_key_is_remote(property->key))
        return weir_arena_printf(arena, "%s: %s is unused, since Weir runs inside Neo4j", property->origin, key);
    if (is_among(property->key, needless_keys))
        return weir_arena_printf(arena, "%s: %s is not needed and has no effect", property->origin, key);
    const char *names[WEIR_COUNT(known)];
    for (size_t i = 0; i < WEIR_COUNT(known); i++)
        names[i] = known[i].name;
    const char *nearest = weir_nearest_key(property->key, names, WEIR_COUNT(names));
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
    WEIR_EACH (property, *config) {
        weir_setting setting;
        bool effective = recognise(property, &setting);
        weir_text value = property->value;
        if (is_refused(property))
            weir_error_set(err, WEIR_EDATA, "Weir has only this option's default");
        else if (effective && weir_text_take_prefix(&value, "${") && weir_text_contains(value, ":"))
            weir_error_set(err, WEIR_EDATA, "Weir has no configuration providers. A secret can go in streams.conf");
        else if (effective ? WEIR_PUSH(arena, settings->all, setting)
                           : WEIR_PUSH(arena, settings->warnings, warning_on(property, arena)) &&
                                 settings->warnings.items[settings->warnings.count - 1].data)
            continue;
        else
            return weir_fail_memory(err);
        return weir_setting_blame(&setting, err);
    }
    return true;
}
