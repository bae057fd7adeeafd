/* The sinks that streams.conf describes. */
#include "core/formats/deserializer.h"
#include "sink/sinks.h"

static const struct {
    const char *key;
    weir_strategy_kind kind;
} strategy_keys[] = {
    {"streams.sink.topic.cypher.", WEIR_TEMPLATE},
    {"streams.sink.topic.pattern.node.", WEIR_NODE_PATTERN},
    {"streams.sink.topic.pattern.relationship.", WEIR_RELATIONSHIP_PATTERN},
    {"streams.sink.topic.cud", WEIR_CUD},
    {"streams.sink.topic.cdc.schema", WEIR_CDC_SCHEMA},
    {"streams.sink.topic.cdc.sourceId", WEIR_CDC_SOURCE_ID},
    {"streams.sink.topic.document.", WEIR_DOCUMENT},
};

static bool read_model(const weir_settings *settings, weir_description *model, weir_error *err)
{
    int origin = WEIR_FROM_EARLIEST;
    weir_settings_text(settings, "kafka.group.id", &model->group);
    bool ok =
        weir_settings_boolean(settings, "streams.sink.enabled", &model->enabled, err) &&
        weir_settings_choice(settings, "kafka.auto.offset.reset", weir_start_point_words, &origin, err) &&
        weir_settings_integer(settings, "kafka.max.poll.records", 1, WEIR_MAX_BATCH_SIZE, &model->batch_size, err) &&
        weir_settings_integer(settings, "streams.sink.batch.size", 1, WEIR_MAX_BATCH_SIZE, &model->batch_size, err) &&
        weir_settings_integer(settings, "streams.sink.batch.timeout", 0, WEIR_MAX_BATCH_TIMEOUT_MS,
                              &model->batch_timeout_ms, err) &&
        weir_settings_boolean(settings, "streams.sink.batch.parallelize", &model->parallel, err) &&
        weir_error_policy_read(settings, "streams.sink.errors.", &model->errors, err);
    weir_settings_text(settings, "streams.sink.errors.deadletterqueue.context.headers.prefix",
                       &model->errors.header_prefix);
    /* As in the Streams plugin, the record that stops a sink stays where it is. */
    if (!model->errors.tolerate)
        model->errors.topic = WEIR_NO_TEXT;
    model->origin = (weir_start_point)origin;
    return ok;
}

static bool read_spec(const weir_settings *settings, weir_strategy_spec *spec, weir_error *err)
{
    if (spec->kind == WEIR_CDC_SOURCE_ID) {
        weir_settings_text(settings, "streams.sink.topic.cdc.sourceId.labelName", &spec->label);
        weir_settings_text(settings, "streams.sink.topic.cdc.sourceId.idName", &spec->id_name);
    }
    return spec->kind != WEIR_RELATIONSHIP_PATTERN ||
           weir_settings_boolean(settings, "streams.sink.pattern.replace.end.properties", &spec->replace_end_properties,
                                 err);
}

/* The plain key and the one that names the database give their topics together. */
static bool read_topic_list(const weir_settings *settings, const char *key, weir_description sink, weir_arena *arena,
                            weir_descriptions *all, weir_error *err)
{
    const weir_setting *last = NULL;
    WEIR_EACH (setting, settings->all) {
        if (strcmp(setting->name, key) != 0)
            continue;
        last = setting;
        if (!weir_topics_parse(setting->property->value, ';', arena, &sink.topics, err))
            return weir_setting_blame(setting, err);
    }
    return !last || weir_descriptions_add(all, &sink, arena, err) || weir_setting_blame(last, err);
}

/* As in the Streams plugin, a topic's plain key wins over one that names the database. */
static bool is_overridden(const weir_settings *settings, const weir_setting *setting)
{
    WEIR_EACH (other, settings->all)
        if (setting->for_this_database && !other->for_this_database && strcmp(other->name, setting->name) == 0 &&
            weir_text_equal(other->subject, setting->subject))
            return true;
    return false;
}

static bool read_topic_texts(const weir_settings *settings, const char *key, const weir_description *model,
                             weir_arena *arena, weir_descriptions *all, weir_error *err)
{
    WEIR_EACH (setting, settings->all) {
        if (strcmp(setting->name, key) != 0 || is_overridden(settings, setting))
            continue;
        weir_description sink = *model;
        sink.strategy.text = setting->property->value;
        if (sink.strategy.kind == WEIR_DOCUMENT) {
            sink.strategy.topic = setting->subject;
            sink.key_codec = &weir_codec_text;
        }
        if (!WEIR_PUSH(arena, sink.topics, setting->subject))
            return weir_fail_memory(err);
        if (!weir_descriptions_add(all, &sink, arena, err))
            return weir_setting_blame(setting, err);
    }
    return true;
}

weir_sink_plans *weir_sink_plans_read(weir_settings *settings, const weir_kafka_options *options, const char *database,
                                      weir_arena *arena, weir_error *err)
{
    (void)database;
    weir_sink_plans *plans = WEIR_NEW(arena, weir_sink_plans, 1);
    weir_description model = weir_description_default();
    model.options = *options;
    bool ok = (plans || weir_fail_memory(err)) && read_model(settings, &model, err) &&
              weir_deserializer_read(settings, true, arena, &model.key_format, &model.key_codec, err) &&
              weir_deserializer_read(settings, false, arena, &model.value_format, &model.value_codec, err);
    if (ok)
        plans->model = model;
    for (size_t i = 0; ok && i < WEIR_COUNT(strategy_keys); i++) {
        const char *key = strategy_keys[i].key;
        model.strategy = (weir_strategy_spec){.kind = strategy_keys[i].kind};
        ok = read_spec(settings, &model.strategy, err) &&
             (key[strlen(key) - 1] == '.' ? read_topic_texts(settings, key, &model, arena, &plans->all, err)
                                          : read_topic_list(settings, key, model, arena, &plans->all, err));
    }
    return ok ? plans : NULL;
}

bool weir_sink_plans_check(const weir_sink_plans *plans, const weir_graph *graph, weir_error *err)
{
    WEIR_EACH (sink, plans->all)
        if (!sink->connector.data && !weir_description_check(sink, graph, err))
            return false;
    return true;
}

bool weir_sink_plans_use_group(const weir_sink_plans *plans, weir_text group)
{
    WEIR_EACH (sink, plans->all)
        if (sink->enabled && weir_text_equal(sink->group, group))
            return true;
    return false;
}
