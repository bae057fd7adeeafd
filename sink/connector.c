#include "sink/connector.h"

#include "core/formats/connect_codecs.h"
#include "core/formats/format.h"
#include "sink/connector_keys.h"
#include "sink/topic_regex.h"

#include <stdio.h>

typedef struct {
    const weir_connector *connector;
    const weir_worker *worker;
    weir_settings settings;
    weir_description model;
    weir_arena *arena;
    weir_error *err;
    bool is_source;
} reading;

/* NULL if it is blank, too. */
static const weir_setting *given(const reading *in, const char *name)
{
    const weir_setting *setting = weir_settings_get(&in->settings, name);
    return setting && setting->property->value.size > 0 ? setting : NULL;
}

#define refuse(in, setting, ...)                                                                                       \
    (weir_error_set((in)->err, WEIR_EDATA, __VA_ARGS__), weir_setting_blame(setting, (in)->err), weir_false())

static bool lacks(const reading *in, const char *key, const char *complaint)
{
    const char *origin = in->connector->config.count > 0 ? in->connector->config.items[0].origin : "the connector";
    return weir_fail(in->err, WEIR_EDATA, "%s: %s: %s", origin, key, complaint);
}

static bool check_kind(const reading *in)
{
    static const char *const sinks[] = {WEIR_SINK_CONNECTOR_CLASS, "streams.kafka.connect.sink.Neo4jSinkConnector",
                                        "Neo4jSinkConnector", NULL};
    const weir_setting *class = given(in, "connector.class");
    const weir_setting *transforms = given(in, "transforms");
    const weir_setting *database = given(in, "neo4j.database");
    if (!class)
        return lacks(in, "connector.class", "it is missing. Set it to " WEIR_SINK_CONNECTOR_CLASS);
    weir_text name = class->property->value;
    if (!in->is_source && weir_text_choice(name, sinks) < 0)
        return refuse(in, class,
                      "Weir runs " WEIR_SINK_CONNECTOR_CLASS " and " WEIR_SOURCE_CONNECTOR_CLASS ", and not %.*s",
                      WEIR_SHOW(name));
    if (transforms)
        return refuse(in, transforms, "Weir has no transforms, so it cannot apply %.*s",
                      WEIR_SHOW(transforms->property->value));
    return !database || weir_text_is_loosely(database->property->value, in->worker->database) ||
           refuse(in, database, "this is the database %s, and not %.*s", in->worker->database,
                  WEIR_SHOW(database->property->value));
}

static bool warn(reading *in, const weir_setting *setting, const char *remark)
{
    weir_text warning =
        weir_arena_printf(in->arena, "%s: %s %s", setting->property->origin, setting->property->key.data, remark);
    return (warning.data && WEIR_PUSH(in->arena, in->settings.warnings, warning)) || weir_fail_memory(in->err);
}

/* Counts those that have an effect. */
static bool read_converter_options(reading *in, const weir_settings *settings, const char *key, weir_format *format,
                                   size_t *count)
{
    WEIR_EACH (setting, settings->all) {
        weir_text name = weir_text_of(setting->name);
        const char *ignored = NULL;
        if (!weir_text_take_prefix(&name, key) || !weir_text_is(name, "."))
            continue;
        if (!weir_format_set(format, setting->subject, setting->property->value, in->arena, &ignored, in->err))
            return weir_setting_blame(setting, in->err);
        if (ignored && !warn(in, setting, ignored))
            return false;
        *count += !ignored;
    }
    return true;
}

static const weir_codec *codec_for(const weir_format *format)
{
    static const weir_codec *const codecs[] = {[WEIR_FORMAT_JSON] = &weir_codec_connect_plain,
                                               [WEIR_FORMAT_ENVELOPE] = &weir_codec_connect_envelope,
                                               [WEIR_FORMAT_STRING] = &weir_codec_json_or_text,
                                               [WEIR_FORMAT_BYTES] = &weir_codec_json_or_bytes};
    return weir_format_is_framed(format) ? NULL : codecs[format->kind];
}

/* The connector's own options lie over the worker's for that converter, and both over the kafka.* settings. */
static bool read_registry(reading *in, const weir_setting *class, weir_format *workers, weir_format *format)
{
    weir_format usual = {0};
    return weir_format_read_settings(&usual, in->worker->settings, in->arena, in->err) &&
           ((weir_format_inherit(workers, &usual, true, in->err) &&
             weir_format_inherit(format, workers, in->connector->file.data, in->err) &&
             weir_format_check(format, in->err)) ||
            weir_setting_blame(class, in->err));
}

/* A connector that names a converter gets none of the worker's options for it. With nothing said, `codec` stays.
 * `framed` is NULL where a registry cannot be used. */
static bool read_converter(reading *in, const char *key, const weir_codec **codec, weir_format *framed)
{
    const weir_setting *own = given(in, key);
    const weir_setting *class = own ? own : weir_settings_get(in->worker->settings, key);
    weir_format workers = {.kind = WEIR_FORMAT_ENVELOPE};
    size_t options = 0;
    if (class && weir_text_contains(class->property->value, "SimpleHeaderConverter")) {
        *codec = &weir_codec_connect_header;
        return true;
    }
    if (class && !weir_format_choose(&workers, class->property->value, in->err))
        return weir_setting_blame(class, in->err);
    if (!own && !read_converter_options(in, in->worker->settings, key, &workers, &options))
        return false;
    weir_format format = {.kind = workers.kind, .as_connect = true};
    if (!read_converter_options(in, &in->settings, key, &format, &options))
        return false;
    if (in->is_source && framed)
        *framed = format;
    if (!class || !weir_format_is_framed(&format)) {
        *codec = class || options > 0 ? codec_for(&format) : *codec;
        return true;
    }
    if (!framed)
        return refuse(in, class, "headers cannot be read with a schema registry");
    *framed = format;
    return read_registry(in, class, &workers, framed);
}

static bool read_converters(reading *in)
{
    weir_description *model = &in->model;
    model->value_codec = &weir_codec_connect_any;
    model->header_codec = &weir_codec_connect_header;
    return read_converter(in, "key.converter", &model->key_codec, &model->key_format) &&
           read_converter(in, "value.converter", &model->value_codec, &model->value_format) &&
           read_converter(in, "header.converter", &model->header_codec, NULL);
}

static bool is_as_the_worker_has_it(const reading *in, const weir_setting *setting)
{
    char key[128];
    snprintf(key, sizeof key, "kafka.%.*s", WEIR_SHOW(setting->subject));
    const weir_setting *usual = weir_settings_get(in->worker->settings, key);
    /* Were secrets compared, a caller could try guesses. */
    return usual && !weir_setting_is_secret(setting->subject) &&
           weir_text_equal(usual->property->value, setting->property->value);
}

static bool add_option(reading *in, const weir_setting *setting, bool own_broker)
{
    static const char *const read_elsewhere[] = {"group.id", "auto.offset.reset", "max.poll.records", NULL};
    static const char *const accounts[] = {"sasl.jaas.config", "sasl.username", "sasl.password", NULL};
    weir_text name = setting->subject;
    if (weir_text_choice(name, read_elsewhere) >= 0 || (!own_broker && is_as_the_worker_has_it(in, setting)))
        return true;
    bool allowed = in->connector->file.data || weir_kafka_option_is_harmless(name, own_broker) ||
                   weir_text_choice(name, accounts) >= 0 ||
                   (own_broker && weir_text_is_loosely(name, "bootstrap.servers"));
    const char *ignored = NULL;
    if (!weir_kafka_options_add(allowed ? &in->model.options : &(weir_kafka_options){0}, name, setting->property->value,
                                in->arena, &ignored, in->err))
        return weir_setting_blame(setting, in->err);
    return ignored ? warn(in, setting, ignored)
                   : allowed || refuse(in, setting, "this can be set only in streams.conf, or in a file in streams.d");
}

static bool read_client(reading *in)
{
    weir_description *model = &in->model;
    /* Another address inherits nothing, and so no credentials. Any mention counts, under either prefix. */
    bool own_broker = false;
    WEIR_EACH (setting, in->settings.all)
        own_broker |= strcmp(setting->name, "kafka.") == 0 &&
                      weir_text_is_loosely(setting->subject, "bootstrap.servers") &&
                      !is_as_the_worker_has_it(in, setting);
    if (!own_broker && !weir_kafka_options_copy(in->worker->options, in->arena, &model->options, in->err))
        return false;
    WEIR_EACH (setting, in->settings.all)
        if (strcmp(setting->name, "kafka.") == 0 && !add_option(in, setting, own_broker))
            return false;
    int origin = WEIR_FROM_EARLIEST;
    model->group = weir_arena_printf(in->arena, "connect-%s", in->connector->name.data);
    weir_settings_text(&in->settings, "kafka.group.id", &model->group);
    bool ok = (model->group.data || weir_fail_memory(in->err)) &&
              weir_settings_choice(&in->settings, "kafka.auto.offset.reset", weir_start_point_words, &origin, in->err);
    model->origin = (weir_start_point)origin;
    return ok;
}

static bool read_duration(const reading *in, const char *key, int64_t *total)
{
    static const struct {
        const char *name;
        int64_t milliseconds;
    } units[] = {{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}, {"d", 86400000}};
    const weir_setting *setting = given(in, key);
    if (!setting)
        return true;
    *total = 0;
    for (weir_text rest = setting->property->value; rest.size > 0; rest = weir_text_trim(rest)) {
        weir_text digits = {rest.data, strspn(rest.data, "0123456789")};
        int64_t count = 0;
        size_t unit = 0;
        rest = weir_text_from(rest, digits.size);
        while (unit < WEIR_COUNT(units) && !weir_text_take_prefix(&rest, units[unit].name))
            unit++;
        if (unit == WEIR_COUNT(units) || !weir_text_to_integer(digits, &count) ||
            count > (WEIR_MAX_BATCH_TIMEOUT_MS - *total) / units[unit].milliseconds)
            return refuse(in, setting, "expected a duration of up to a day, like 500ms or 2m15s");
        *total += count * units[unit].milliseconds;
    }
    return true;
}

static bool read_batching(reading *in)
{
    const weir_settings *settings = &in->settings;
    weir_description *model = &in->model;
    const weir_setting *label = given(in, "neo4j.eos-offset-label");
    model->offset_label = label ? label->property->value : WEIR_NO_TEXT;
    return weir_settings_integer(settings, "kafka.max.poll.records", 1, WEIR_MAX_BATCH_SIZE, &model->batch_size,
                                 in->err) &&
           weir_settings_integer(settings, "neo4j.batch-size", 1, WEIR_MAX_BATCH_SIZE, &model->batch_size, in->err) &&
           weir_settings_integer(settings, "neo4j.batch.timeout.msecs", 0, WEIR_MAX_BATCH_TIMEOUT_MS,
                                 &model->batch_timeout_ms, in->err) &&
           read_duration(in, "neo4j.batch-timeout", &model->batch_timeout_ms) &&
           weir_settings_boolean(settings, "neo4j.batch.parallelize", &model->parallel, in->err);
}

static bool read_bindings(const reading *in, const char *family, weir_strategy_spec *spec)
{
    static const char *const parts[] = {[WEIR_BIND_VALUE] = "value",
                                        [WEIR_BIND_KEY] = "key",
                                        [WEIR_BIND_HEADER] = "header",
                                        [WEIR_BIND_TIMESTAMP] = "timestamp"};
    bool as_event = true;
    for (size_t i = 0; i < WEIR_COUNT(parts); i++) {
        char key[64];
        snprintf(key, sizeof key, "neo4j.%s.bind-%s-as", family, parts[i]);
        weir_settings_text(&in->settings, key, &spec->bindings[i]);
    }
    if (spec->kind == WEIR_TEMPLATE &&
        !weir_settings_boolean(&in->settings, "neo4j.cypher.bind-value-as-event", &as_event, in->err))
        return false;
    spec->bindings[WEIR_BIND_EVENT] = as_event ? WEIR_NO_TEXT : WEIR_TEXT("");
    return true;
}

static bool read_spec(const reading *in, weir_strategy_spec *spec)
{
    const weir_settings *settings = &in->settings;
    if (spec->kind == WEIR_CDC_SOURCE_ID) {
        weir_settings_text(settings, "neo4j.cdc.source-id.label-name", &spec->label);
        weir_settings_text(settings, "neo4j.cdc.source-id.property-name", &spec->id_name);
    }
    if (spec->kind == WEIR_TEMPLATE || !spec->text.data)
        return !spec->text.data || read_bindings(in, "cypher", spec);
    bool ok =
        read_bindings(in, "pattern", spec) &&
        weir_settings_boolean(settings, "neo4j.pattern.merge-node-properties", &spec->merge_node_properties, in->err) &&
        weir_settings_boolean(settings, "neo4j.pattern.merge-relationship-properties",
                              &spec->merge_relationship_properties, in->err);
    spec->replace_end_properties = given(in, "neo4j.pattern.merge-node-properties") && !spec->merge_node_properties;
    return ok;
}

static const struct {
    const char *key;
    weir_strategy_kind kind;
} strategy_keys[] = {
    {"neo4j.cypher.topic.", WEIR_TEMPLATE},
    {"neo4j.pattern.topic.", WEIR_ANY_PATTERN},
    {"neo4j.topic.pattern.node.", WEIR_NODE_PATTERN},
    {"neo4j.topic.pattern.relationship.", WEIR_RELATIONSHIP_PATTERN},
    {"neo4j.cud.topics", WEIR_CUD},
    {"neo4j.cdc.schema.topics", WEIR_CDC_SCHEMA},
    {"neo4j.cdc.source-id.topics", WEIR_CDC_SOURCE_ID},
};

/* Gives no topics unless the setting gives some a strategy. */
static bool read_assignment(const reading *in, const weir_setting *setting, weir_strategy_spec *spec,
                            weir_texts *topics)
{
    weir_text value = setting->property->value;
    for (size_t i = 0; i < WEIR_COUNT(strategy_keys); i++) {
        if (strcmp(setting->name, strategy_keys[i].key) != 0)
            continue;
        bool old = weir_connector_setting_is_old(setting);
        *spec = (weir_strategy_spec){.kind = strategy_keys[i].kind,
                                     .text = setting->subject.size > 0 ? value : WEIR_NO_TEXT,
                                     .habits = old ? (weir_strategy_habits){0} : WEIR_CONNECTOR_HABITS};
        return weir_topics_parse(spec->text.data ? setting->subject : value, weir_text_contains(value, ";") ? ';' : ',',
                                 in->arena, topics, in->err) ||
               weir_setting_blame(setting, in->err);
    }
    return true;
}

/* Only a topic that has a strategy can be read, so those are the ones that an expression chooses among. */
static bool read_topics(const reading *in, weir_texts *wanted)
{
    const weir_setting *list = given(in, "topics");
    const weir_setting *expression = given(in, "topics.regex");
    if (!list == !expression)
        return lacks(in, "topics", "give either this or topics.regex");
    weir_texts assigned = {0};
    WEIR_EACH (setting, in->settings.all)
        if (!read_assignment(in, setting, &(weir_strategy_spec){0}, &assigned))
            return false;
    const weir_setting *setting = list ? list : expression;
    if (!(list ? weir_topics_parse(setting->property->value, ',', in->arena, wanted, in->err)
               : weir_topics_matching(setting->property->value, &assigned, in->arena, wanted, in->err)))
        return weir_setting_blame(setting, in->err);
    WEIR_EACH (topic, *wanted)
        if (!weir_texts_contain(&assigned, *topic))
            return refuse(in, setting, "topic %s has no strategy", topic->data);
    if (weir_texts_contain(wanted, in->model.errors.topic))
        return refuse(in, setting, "topic %s cannot take the connector's dead letters too",
                      in->model.errors.topic.data);
    return wanted->count > 0 || refuse(in, setting, "it names no topic that has a strategy");
}

static bool add_sinks(reading *in, const weir_setting *setting, const weir_texts *wanted, weir_descriptions *sinks)
{
    weir_description sink = in->model;
    weir_texts assigned = {0};
    if (!read_assignment(in, setting, &sink.strategy, &assigned))
        return false;
    WEIR_EACH (topic, assigned) {
        bool read = weir_texts_contain(wanted, *topic);
        weir_text text = read ? *topic
                              : weir_arena_printf(in->arena, "%s: topic %s has a strategy, but is not among the topics",
                                                  setting->property->origin, topic->data);
        weir_texts *list = read ? &sink.topics : &in->settings.warnings;
        if (!text.data || !WEIR_PUSH(in->arena, *list, text))
            return weir_fail_memory(in->err);
    }
    return sink.topics.count == 0 ||
           (read_spec(in, &sink.strategy) &&
            (weir_descriptions_add(sinks, &sink, in->arena, in->err) || weir_setting_blame(setting, in->err)));
}

static bool describe(reading *in, weir_descriptions *sinks)
{
    weir_texts wanted = {0};
    in->model.connector = in->connector->name;
    in->model.enabled = true;
    in->model.errors.header_prefix = WEIR_TEXT("__connect.errors.");
    if (!weir_connector_keys_resolve(&in->connector->config, in->arena, &in->settings, in->err) || !check_kind(in) ||
        !read_converters(in) || !read_client(in) || !read_batching(in) ||
        !weir_error_policy_read(&in->settings, "errors.", &in->model.errors, in->err) || !read_topics(in, &wanted))
        return false;
    /* In Connect, "include messages" means the record's place, and never its content. */
    in->model.errors.log_content = false;
    WEIR_EACH (setting, in->settings.all)
        if (!add_sinks(in, setting, &wanted, sinks))
            return false;
    return true;
}

bool weir_connector_describe(const weir_connector *connector, const weir_worker *worker, weir_arena *arena,
                             weir_descriptions *sinks, weir_texts *warnings, weir_error *err)
{
    reading in = {connector, worker, .model = weir_description_default(), .arena = arena, .err = err};
    size_t earlier_sinks = sinks->count;
    size_t earlier_warnings = warnings->count;
    bool ok = describe(&in, sinks);
    WEIR_EACH (warning, in.settings.warnings)
        ok = ok && (WEIR_PUSH(arena, *warnings, *warning) || weir_fail_memory(err));
    if (!ok) {
        sinks->count = earlier_sinks;
        warnings->count = earlier_warnings;
    }
    return ok;
}

bool weir_connector_duration(const weir_settings *settings, const char *key, int64_t *total, weir_error *err)
{
    return read_duration(&(reading){.settings = *settings, .err = err}, key, total);
}

bool weir_connector_read_basics(const weir_connector *connector, const weir_worker *worker, weir_arena *arena,
                                weir_connector_basics *basics, weir_error *err)
{
    reading in = {connector, worker, .arena = arena, .err = err, .is_source = true};
    if (!weir_connector_keys_resolve(&connector->config, arena, &in.settings, err) || !check_kind(&in) ||
        !read_converters(&in) || !read_client(&in))
        return false;
    *basics = (weir_connector_basics){in.settings, in.model.options, in.model.key_format, in.model.value_format};
    const weir_setting *headers = given(&in, "header.converter");
    return !headers || in.model.header_codec == &weir_codec_connect_header ||
           in.model.header_codec == &weir_codec_json_or_text ||
           refuse(&in, headers, "a source writes its headers as text, like SimpleHeaderConverter and StringConverter");
}
