#include "procedures/consume_request.h"

#include "core/formats/deserializer.h"

/* Each option, and then the setting that it overrides, which may be given in its place. */
static const char *const own_options[] = {"groupId",
                                          "kafka.group.id",
                                          "from",
                                          "kafka.auto.offset.reset",
                                          "autoCommit",
                                          "kafka.enable.auto.commit",
                                          "broker",
                                          "kafka.bootstrap.servers",
                                          "keyDeserializer",
                                          "kafka.key.deserializer",
                                          "valueDeserializer",
                                          "kafka.value.deserializer",
                                          "schemaRegistryUrl",
                                          "kafka.schema.registry.url",
                                          "max.records",
                                          "kafka.max.poll.records",
                                          "timeout",
                                          "commit",
                                          "partitions",
                                          NULL};

static const char *setting_of(const char *option)
{
    return own_options[weir_text_choice(weir_text_of(option), own_options) + 1];
}

static const char *name_used(const weir_call *call, const char *option)
{
    return weir_option(&call->arguments[1], option) ? option : setting_of(option);
}

static bool read_text(weir_call *call, const char *option, weir_text *value)
{
    return weir_option_text(&call->arguments[1], name_used(call, option), value, call->err);
}

static bool read_group(weir_call *call, weir_arena *arena, weir_consume_request *request)
{
    weir_text base = WEIR_TEXT("neo4j");
    weir_text group = WEIR_NO_TEXT;
    weir_settings_text(&call->configuration->settings, "kafka.group.id", &base);
    if (!read_text(call, "groupId", &group))
        return false;
    group = group.size > 0 ? weir_arena_copy(arena, group) : weir_arena_printf(arena, "%.*s-consume", WEIR_ALL(base));
    request->group = group.data;
    if (!group.data)
        return weir_fail_memory(call->err);
    return !request->commit || !weir_sink_plans_use_group(call->configuration->sinks, group) ||
           weir_fail(call->err, WEIR_EDATA,
                     "%s is the sink's consumer group. Choose another groupId, or read with {commit: false}",
                     group.data);
}

static bool read_from(weir_call *call, weir_consume_request *request)
{
    weir_text from = WEIR_TEXT("earliest");
    weir_settings_text(&call->configuration->settings, "kafka.auto.offset.reset", &from);
    if (!read_text(call, "from", &from))
        return false;
    int choice = weir_text_choice(from, (const char *const[]){"none", "earliest", "latest", NULL});
    request->from = -choice;
    return choice >= 0 || weir_fail(call->err, WEIR_EDATA,
                                    "the option from must be earliest, latest or none, not \"%.*s\"", WEIR_SHOW(from));
}

static bool read_starts(weir_call *call, weir_arena *arena, weir_consume_request *request)
{
    const weir_value *given = weir_option(&call->arguments[1], "partitions");
    if (!given || given->kind == WEIR_NULL)
        return true;
    bool complete = given->kind == WEIR_LIST;
    weir_list items = weir_as_list(given);
    WEIR_EACH (item, items) {
        weir_start start = {INT64_MIN, INT64_MIN};
        if (!weir_option_integer(item, "partition", 0, WEIR_MAX_PARTITIONS - 1, &start.partition, call->err) ||
            !weir_option_integer(item, "offset", WEIR_FROM_END, INT64_MAX, &start.offset, call->err))
            return false;
        complete &= start.partition != INT64_MIN && start.offset != INT64_MIN;
        if (!WEIR_PUSH(arena, request->starts, start))
            return weir_fail_memory(call->err);
    }
    return complete || weir_fail(call->err, WEIR_EDATA,
                                 "the option partitions must be a list of maps, each with a partition and an offset");
}

static bool add_override(weir_call *call, const weir_member *option, bool own_broker, weir_arena *arena,
                         weir_kafka_options *options)
{
    weir_text name = option->name;
    if (!weir_text_take_prefix(&name, "kafka."))
        return weir_fail(call->err, WEIR_EDATA,
                         "there is no option \"%.*s\". The options are: timeout, from, groupId, commit, autoCommit, "
                         "partitions, broker, keyDeserializer, valueDeserializer, schemaRegistryUrl",
                         WEIR_SHOW(name));
    weir_text value = weir_value_spelling(&option->value, &call->arena);
    weir_kafka_options trial = {0};
    const char *ignored = NULL;
    bool allowed = weir_kafka_option_is_harmless(name, own_broker);
    if (!(value.data || weir_fail_memory(call->err)) ||
        !weir_kafka_options_add(allowed ? options : &trial, name, value, arena, &ignored, call->err))
        return weir_fail_in(call->err, "the option %.*s", WEIR_SHOW(option->name));
    return allowed || ignored ||
           weir_fail(call->err, WEIR_EDATA, "%.*s cannot be overridden in a call", WEIR_SHOW(option->name));
}

static bool add_own(weir_call *call, const char *option, weir_text value, weir_arena *arena,
                    weir_kafka_options *options)
{
    const char *ignored = NULL;
    return !value.data ||
           weir_kafka_options_add(options, weir_text_of(setting_of(option) + strlen("kafka.")), value, arena, &ignored,
                                  call->err) ||
           weir_fail_in(call->err, "the option %s", option);
}

/* Its name as a format knows it, or no text. */
static weir_text format_option(const weir_member *option)
{
    weir_text name = option->name;
    if (weir_text_is_loosely(name, "schemaRegistryUrl"))
        name = weir_text_of(setting_of("schemaRegistryUrl"));
    return weir_text_take_prefix(&name, "kafka.") && weir_format_has_option(name) ? name : WEIR_NO_TEXT;
}

static bool read_registry(weir_call *call, weir_arena *arena, weir_format *format)
{
    weir_members given = weir_as_members(&call->arguments[1]);
    const char *ignored = NULL;
    WEIR_EACH (option, given) {
        if (!format_option(option).data || option->value.kind == WEIR_NULL)
            continue;
        weir_text value = weir_value_spelling(&option->value, &call->arena);
        if (!(value.data || weir_fail_memory(call->err)) ||
            !weir_format_set(format, format_option(option), value, arena, &ignored, call->err))
            return weir_fail_in(call->err, "the option %.*s", WEIR_SHOW(option->name));
    }
    return weir_format_inherit(format, &call->configuration->source.delivery.formats, false, call->err);
}

static bool read_format(weir_call *call, bool is_key, weir_arena *arena, weir_consume_format *result)
{
    const char *option = is_key ? "keyDeserializer" : "valueDeserializer";
    weir_text name = WEIR_TEXT("json");
    weir_settings_text(&call->configuration->settings, setting_of(option), &name);
    return read_text(call, option, &name) && read_registry(call, arena, &result->format) &&
           (weir_deserializer_choose(name, is_key, &result->format, &result->codec, call->err) ||
            weir_fail_in(call->err, "the option %s", option));
}

static bool read_client(weir_call *call, weir_arena *arena, weir_kafka_options *options)
{
    weir_text usual = WEIR_NO_TEXT;
    weir_text broker = WEIR_NO_TEXT;
    weir_settings_text(&call->configuration->settings, "kafka.bootstrap.servers", &usual);
    if (!read_text(call, "broker", &broker))
        return false;
    /* An address of the caller's choosing inherits nothing, and so no credentials. */
    bool own_broker = broker.data && !weir_text_equal(broker, usual);
    if (!(own_broker ? add_own(call, "broker", broker, arena, options)
                     : weir_kafka_options_copy(&call->configuration->options, arena, options, call->err)))
        return false;
    weir_members given = weir_as_members(&call->arguments[1]);
    WEIR_EACH (option, given)
        if (weir_text_choice(option->name, own_options) < 0 && !format_option(option).data &&
            !add_override(call, option, own_broker, arena, options))
            return false;
    return true;
}

bool weir_consume_request_read(weir_call *call, weir_arena *arena, weir_consume_request *request)
{
    const weir_value *options = &call->arguments[1];
    weir_text topic = weir_arena_copy(arena, weir_text_trim(weir_as_text(&call->arguments[0])));
    *request = (weir_consume_request){.topic = topic.data, .timeout = -1, .commit = true};
    /* Whether the client commits by itself makes no odds here, but a bad value is still a mistake. */
    return (topic.data || weir_fail_memory(call->err)) && weir_topic_check_name(topic, call->err) &&
           weir_option_integer(options, "timeout", 0, INT32_MAX, &request->timeout, call->err) &&
           weir_option_boolean(options, name_used(call, "autoCommit"), &(bool){false}, call->err) &&
           weir_option_boolean(options, "commit", &request->commit, call->err) && read_group(call, arena, request) &&
           read_from(call, request) && read_starts(call, arena, request) &&
           read_client(call, arena, &request->options) && read_format(call, true, arena, &request->key) &&
           read_format(call, false, arena, &request->value);
}
