#include "sink/description.h"

#include <stdio.h>

/* Each has threads and connections of its own. */
enum { MAX_SINKS = 256 };
enum { MAX_GROUP_SIZE = 255 };

const char *const weir_start_point_words[] = {"earliest", "latest", "none", NULL};

weir_description weir_description_default(void)
{
    return (weir_description){.group = WEIR_TEXT("neo4j"),
                              .key_codec = &weir_codec_json_or_text,
                              .value_codec = &weir_codec_json,
                              .header_codec = &weir_codec_text,
                              .batch_size = WEIR_DEFAULT_BATCH_SIZE,
                              .parallel = true,
                              .errors.replication = -1};
}

const char *weir_description_strategy_name(const weir_description *description)
{
    static const char *const names[] = {
        [WEIR_TEMPLATE] = "CYPHER",
        [WEIR_NODE_PATTERN] = "NODE_PATTERN",
        [WEIR_RELATIONSHIP_PATTERN] = "RELATIONSHIP_PATTERN",
        [WEIR_CUD] = "CUD",
        [WEIR_CDC_SCHEMA] = "CDC_SCHEMA",
        [WEIR_CDC_SOURCE_ID] = "CDC_SOURCE_ID",
        [WEIR_DOCUMENT] = "DOCUMENT",
    };
    return names[description->strategy.kind];
}

typedef struct {
    char text[128];
} key_name;

static key_name join(const char *prefix, const char *name)
{
    key_name key;
    snprintf(key.text, sizeof key.text, "%s%s", prefix, name);
    return key;
}

bool weir_error_policy_read(const weir_settings *settings, const char *prefix, weir_error_policy *policy,
                            weir_error *err)
{
    static const char *const tolerances[] = {"none", "all", NULL};
    const weir_setting *queue = weir_settings_get(settings, join(prefix, "deadletterqueue.topic.name").text);
    int tolerance = 0;
    if (queue && queue->property->value.size > 0) {
        policy->topic = queue->property->value;
        if (!weir_topic_check_name(policy->topic, err))
            return weir_setting_blame(queue, err);
    }
    bool ok = weir_settings_choice(settings, join(prefix, "tolerance").text, tolerances, &tolerance, err) &&
              weir_settings_boolean(settings, join(prefix, "log.enable").text, &policy->log, err) &&
              weir_settings_boolean(settings, join(prefix, "log.include.messages").text, &policy->log_content, err) &&
              weir_settings_boolean(settings, join(prefix, "deadletterqueue.context.headers.enable").text,
                                    &policy->context_headers, err) &&
              weir_settings_integer(settings, join(prefix, "deadletterqueue.topic.replication.factor").text, -1,
                                    INT16_MAX, &policy->replication, err);
    policy->tolerate = tolerance == 1;
    return ok;
}

bool weir_topics_parse(weir_text list, char separator, weir_arena *arena, weir_texts *topics, weir_error *err)
{
    for (weir_text topic; weir_text_split(&list, separator, &topic);) {
        topic = weir_text_trim(topic);
        if (topic.size == 0 || weir_texts_contain(topics, topic))
            continue;
        if (!weir_topic_check_name(topic, err))
            return false;
        if (topics->count == MAX_SINKS)
            return weir_fail(err, WEIR_EDATA, "a list can have at most %d topics", MAX_SINKS);
        topic = weir_arena_copy(arena, topic);
        if (!topic.data || !WEIR_PUSH(arena, *topics, topic))
            return weir_fail_memory(err);
    }
    return true;
}

static bool check_topic(const weir_descriptions *all, const weir_description *sink, weir_text topic, weir_error *err)
{
    if (!weir_topic_check_name(topic, err))
        return false;
    if (weir_text_equal(topic, sink->errors.topic))
        return weir_fail(err, WEIR_EDATA, "topic %s cannot take its own dead letters", topic.data);
    WEIR_EACH (other, *all) {
        if (!weir_texts_contain(&other->topics, topic))
            continue;
        if (weir_text_equal(other->connector, sink->connector))
            return weir_fail(err, WEIR_EDATA, "topic %s has two strategies, %s and %s", topic.data,
                             weir_description_strategy_name(other), weir_description_strategy_name(sink));
        if (weir_text_equal(other->group, sink->group))
            return weir_fail(err, WEIR_EDATA, "the sink %s already reads topic %s as group %s", other->name.data,
                             topic.data, sink->group.data);
    }
    return true;
}

static bool add(weir_descriptions *all, weir_description sink, weir_arena *arena, weir_error *err)
{
    if (sink.group.size == 0 || sink.group.size > MAX_GROUP_SIZE)
        return weir_fail(err, WEIR_EDATA, "the name of a consumer group must have 1 to %d bytes", MAX_GROUP_SIZE);
    if (all->count == MAX_SINKS)
        return weir_fail(err, WEIR_EDATA, "a database can have at most %d sinks", MAX_SINKS);
    WEIR_EACH (topic, sink.topics)
        if (!check_topic(all, &sink, *topic, err))
            return false;
    weir_buffer name = {0};
    if (sink.connector.data)
        weir_put_printf(&name, "%s/", sink.connector.data);
    WEIR_EACH (topic, sink.topics)
        weir_put_printf(&name, "%s%s", topic == sink.topics.items ? "" : ";", topic->data);
    sink.name = name.failed ? WEIR_NO_TEXT : weir_arena_copy(arena, weir_buffer_text(&name));
    weir_buffer_free(&name);
    return (sink.name.data && WEIR_PUSH(arena, *all, sink)) || weir_fail_memory(err);
}

bool weir_descriptions_add(weir_descriptions *all, const weir_description *model, weir_arena *arena, weir_error *err)
{
    if (model->topics.count == 0)
        return true;
    const weir_strategy *strategy = weir_strategy_new(&model->strategy, arena, err);
    if (!strategy)
        return false;
    weir_description sink = *model;
    sink.strategy.kind = weir_strategy_kind_of(strategy);
    if (weir_description_is_replica(&sink))
        return add(all, sink, arena, err);
    WEIR_EACH (topic, model->topics) {
        sink.topics = (weir_texts){topic, 1, 1};
        if (!add(all, sink, arena, err))
            return false;
    }
    return true;
}

bool weir_description_check(const weir_description *sink, const weir_graph *graph, weir_error *err)
{
    weir_arena scratch = {0};
    const weir_strategy *strategy = weir_strategy_new(&sink->strategy, &scratch, err);
    bool ok = strategy && (weir_description_takes_any_template(sink) || weir_strategy_check(strategy, graph, err) ||
                           err->code != WEIR_EDATA);
    weir_arena_free(&scratch);
    return ok || weir_fail_in(err, "the template of topic %s", sink->topics.items[0].data);
}

static void keep(weir_text *text, weir_arena *arena, weir_buffer *print)
{
    weir_put_sized(print, *text);
    if (text->data) {
        *text = weir_arena_copy(arena, *text);
        print->failed |= !text->data;
    }
}

static void keep_strategy(weir_strategy_spec *spec, weir_arena *arena, weir_buffer *print)
{
    weir_text *texts[] = {&spec->text, &spec->topic, &spec->label, &spec->id_name};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++)
        keep(texts[i], arena, print);
    for (size_t i = 0; i < WEIR_BINDINGS; i++)
        keep(&spec->bindings[i], arena, print);
    weir_put(print, &spec->habits, sizeof spec->habits);
    const int64_t choices[] = {spec->kind, spec->replace_end_properties, spec->merge_node_properties,
                               spec->merge_relationship_properties};
    weir_put(print, choices, sizeof choices);
}

bool weir_description_copy(const weir_description *from, weir_arena *arena, weir_description *to,
                           weir_text *fingerprint, weir_error *err)
{
    *to = *from;
    to->options = (weir_kafka_options){0};
    to->topics = (weir_texts){0};
    if (!weir_kafka_options_copy(&from->options, arena, &to->options, err) ||
        !weir_format_copy(&from->key_format, arena, &to->key_format, err) ||
        !weir_format_copy(&from->value_format, arena, &to->value_format, err))
        return false;
    weir_buffer print = {0};
    WEIR_EACH (option, to->options)
        weir_put_printf(&print, "%s=%s%c", option->name, option->value, 0);
    WEIR_EACH (topic, from->topics)
        print.failed |= !WEIR_PUSH(arena, to->topics, *topic);
    WEIR_EACH (topic, to->topics)
        keep(topic, arena, &print);
    weir_text *texts[] = {&to->name,         &to->connector,    &to->group,
                          &to->offset_label, &to->errors.topic, &to->errors.header_prefix};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++)
        keep(texts[i], arena, &print);
    keep_strategy(&to->strategy, arena, &print);
    const weir_codec *codecs[] = {to->key_codec, to->value_codec, to->header_codec};
    for (size_t i = 0; i < WEIR_COUNT(codecs); i++)
        weir_put_sized(&print, weir_text_of(codecs[i]->name));
    weir_format_put_fingerprint(&print, &to->key_format);
    weir_format_put_fingerprint(&print, &to->value_format);
    const int64_t choices[] = {to->enabled,
                               to->origin,
                               to->batch_size,
                               to->batch_timeout_ms,
                               to->parallel,
                               to->errors.tolerate,
                               to->errors.log,
                               to->errors.log_content,
                               to->errors.replication,
                               to->errors.context_headers};
    weir_put(&print, choices, sizeof choices);
    *fingerprint = print.failed ? WEIR_NO_TEXT : weir_arena_copy(arena, weir_buffer_text(&print));
    weir_buffer_free(&print);
    return fingerprint->data || weir_fail_memory(err);
}
