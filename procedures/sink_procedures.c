/* streams.sink.*: starting, stopping and moving sinks. */
#include "core/temporal.h"
#include "procedures/procedure.h"

#define NAMED_VALUES "name:STRING value:ANY"

static bool has_sinks(const weir_call *call)
{
    return call->database->sinks || weir_fail(call->err, WEIR_EDATA, "there are no sinks, since Weir has no settings");
}

static bool view(weir_call *call, weir_text name, weir_sink_views *views)
{
    return !call->database->sinks || weir_sinks_view(call->database->sinks, name, &call->arena, views, call->err);
}

/* As in the Streams plugin, a sink that is only waiting for something counts as running. */
static bool yield_state(weir_call *call, weir_text name)
{
    weir_sink_views views = {0};
    if (!view(call, name, &views))
        return false;
    bool running = false;
    bool paused = false;
    WEIR_EACH (sink, views) {
        running |= weir_text_is(sink->status.state, "RUNNING") || weir_text_is(sink->status.state, "RETRYING");
        paused |= weir_text_is(sink->status.state, "PAUSED");
    }
    weir_flow_state state = running ? WEIR_RUNNING : paused ? WEIR_PAUSED : WEIR_STOPPED;
    weir_yield_named(call, "status", weir_string(weir_text_of(weir_flow_state_name(state))));
    return true;
}

static bool read_name_option(const weir_call *call, weir_text *name)
{
    *name = WEIR_NO_TEXT;
    return weir_options_check(&call->arguments[0], (const char *const[]){"name", NULL}, call->err) &&
           weir_option_text(&call->arguments[0], "name", name, call->err);
}

static bool read_name(const weir_call *call, weir_text *name)
{
    *name = weir_text_trim(weir_as_text(&call->arguments[0]));
    return (name->size > 0 || weir_fail(call->err, WEIR_EDATA, "name a sink. CALL streams.status() lists them")) &&
           has_sinks(call);
}

static bool give_order(weir_call *call, weir_sink_order order)
{
    weir_text name;
    weir_sinks *sinks = call->database->sinks;
    return (order >= WEIR_PAUSE ? read_name(call, &name) : read_name_option(call, &name)) &&
           (!sinks || weir_sinks_order(sinks, name, order, call->err)) && yield_state(call, name);
}

static bool start(weir_call *call)
{
    return give_order(call, WEIR_START);
}

static bool stop(weir_call *call)
{
    return give_order(call, WEIR_STOP);
}

static bool restart(weir_call *call)
{
    return give_order(call, WEIR_RESTART);
}

static bool pause_sink(weir_call *call)
{
    return give_order(call, WEIR_PAUSE);
}

static bool resume(weir_call *call)
{
    return give_order(call, WEIR_RESUME);
}

static bool status(weir_call *call)
{
    weir_text name;
    return read_name_option(call, &name) && yield_state(call, name);
}

static bool skip(weir_call *call)
{
    weir_text name;
    return read_name(call, &name) && weir_sinks_skip(call->database->sinks, name, call->err) && yield_state(call, name);
}

static bool read_time(weir_call *call, const weir_value *given, int64_t *milliseconds)
{
    weir_value time = *given;
    if (time.kind == WEIR_STRING &&
        !weir_temporal_parse(WEIR_DATE_TIME, weir_text_trim(given->text), &call->arena, &time, call->err))
        return weir_fail_in(call->err, "the option time");
    *milliseconds = weir_as_integer(&time);
    if (time.kind == WEIR_DATE_TIME && !__builtin_mul_overflow(time.moment->seconds, 1000, milliseconds) &&
        !__builtin_add_overflow(*milliseconds, time.moment->nanos / 1000000, milliseconds))
        return true;
    return time.kind == WEIR_INTEGER ||
           weir_fail(call->err, WEIR_EDATA,
                     "the option time must be a datetime with a zone, or milliseconds since 1970");
}

static bool read_destination(weir_call *call, weir_destination *destination)
{
    const weir_value *options = &call->arguments[1];
    const weir_value *offset = weir_option(options, "offset");
    const weir_value *time = weir_option(options, "time");
    *destination = (weir_destination){.partition = -1, .kind = time ? WEIR_TO_TIME : WEIR_TO_OFFSET};
    if (!weir_options_check(options, (const char *const[]){"offset", "time", "topic", "partition", NULL}, call->err) ||
        !weir_option_text(options, "topic", &destination->topic, call->err) ||
        !weir_option_integer(options, "partition", 0, WEIR_MAX_PARTITIONS - 1, &destination->partition, call->err))
        return false;
    if (!offset == !time || (offset && offset->kind == WEIR_NULL))
        return weir_fail(call->err, WEIR_EDATA, "give either an offset (a number, 'earliest' or 'latest') or a time");
    if (time)
        return read_time(call, time, &destination->value);
    int end = weir_text_choice(weir_text_trim(weir_as_text(offset)), (const char *const[]){"earliest", "latest", NULL});
    if (end >= 0)
        destination->kind = end == 0 ? WEIR_TO_EARLIEST : WEIR_TO_LATEST;
    return end >= 0 || weir_option_integer(options, "offset", 0, INT64_MAX, &destination->value, call->err);
}

static bool seek(weir_call *call)
{
    weir_text name;
    weir_destination destination;
    return read_name(call, &name) && read_destination(call, &destination) &&
           weir_sinks_seek(call->database->sinks, name, &destination, call->err) && yield_state(call, name);
}

static bool yield_strategy(weir_call *call, const weir_sink_views *views, const char *name, weir_strategy_kind kind)
{
    WEIR_VECTOR(weir_member) texts = {0};
    WEIR_VECTOR(weir_value) topics = {0};
    bool ok = true;
    WEIR_EACH (sink, *views) {
        const weir_strategy_spec *spec = &sink->description.strategy;
        WEIR_EACH (topic, sink->description.topics)
            ok = ok && (spec->kind != kind ||
                        (WEIR_PUSH(&call->arena, texts, (weir_member){*topic, weir_string(spec->text)}) &&
                         WEIR_PUSH(&call->arena, topics, weir_string(*topic))));
    }
    weir_yield_named(
        call, name, kind < WEIR_CUD ? weir_map_of(texts.items, texts.count) : weir_list_of(topics.items, topics.count));
    return ok || weir_fail_memory(call->err);
}

static bool yield_error_settings(weir_call *call)
{
    WEIR_VECTOR(weir_member) members = {0};
    WEIR_EACH (setting, call->configuration->settings.all) {
        weir_text name = weir_text_of(setting->name);
        if (weir_text_take_prefix(&name, "streams.sink.") && weir_text_contains(name, "errors.") &&
            !WEIR_PUSH(&call->arena, members, (weir_member){name, weir_string(setting->property->value)}))
            return weir_fail_memory(call->err);
    }
    weir_yield_named(call, "streams.sink.errors", weir_map_of(members.items, members.count));
    return true;
}

static bool config(weir_call *call)
{
    weir_sink_views views = {0};
    if (!view(call, WEIR_NO_TEXT, &views) ||
        !yield_strategy(call, &views, "streams.sink.topic.cypher", WEIR_TEMPLATE) ||
        !yield_strategy(call, &views, "streams.sink.topic.cud", WEIR_CUD) ||
        !yield_strategy(call, &views, "streams.sink.topic.cdc.schema", WEIR_CDC_SCHEMA) ||
        !yield_strategy(call, &views, "streams.sink.topic.cdc.sourceId", WEIR_CDC_SOURCE_ID) ||
        !yield_strategy(call, &views, "streams.sink.topic.pattern.node", WEIR_NODE_PATTERN) ||
        !yield_strategy(call, &views, "streams.sink.topic.pattern.relationship", WEIR_RELATIONSHIP_PATTERN) ||
        !yield_error_settings(call))
        return false;
    weir_member names[] = {{WEIR_TEXT("labelName"), weir_string(WEIR_TEXT("SourceEvent"))},
                           {WEIR_TEXT("idName"), weir_string(WEIR_TEXT("sourceId"))}};
    const weir_settings *settings = &call->configuration->settings;
    weir_settings_text(settings, "streams.sink.topic.cdc.sourceId.labelName", &names[0].value.text);
    weir_settings_text(settings, "streams.sink.topic.cdc.sourceId.idName", &names[1].value.text);
    weir_yield_named(call, "streams.sink.source.id.strategy.config", weir_map_of(names, WEIR_COUNT(names)));
    weir_yield_named(call, "streams.cluster.only", weir_boolean(false));
    weir_yield_named(call, "streams.sink.poll.interval", weir_integer(0));
    weir_yield_named(call, "invalid_topics", weir_list_of(NULL, 0));
    return true;
}

enum { CHANGES_SINKS = WEIR_FOR_ADMINS | WEIR_GATED };

const weir_procedure weir_sink_procedures[] = {
    {"streams.sink.start", "config:MAP?", NAMED_VALUES,
     "Starts the sinks of streams.conf, or {name}, where they have stopped or failed.", CHANGES_SINKS, start},
    {"streams.sink.stop", "config:MAP?", NAMED_VALUES,
     "Stops the sinks of streams.conf, or {name}, until they are started, changed, or the server restarts.",
     CHANGES_SINKS, stop},
    {"streams.sink.restart", "config:MAP?", NAMED_VALUES, "Stops and starts the sinks of streams.conf, or {name}.",
     CHANGES_SINKS, restart},
    {"streams.sink.status", "config:MAP?", NAMED_VALUES,
     "Whether any sink of streams.conf, or {name}, is running. streams.status() says more.", WEIR_GATED, status},
    {"streams.sink.config", "", NAMED_VALUES, "The topics, strategies and error policy of streams.conf's sinks.",
     WEIR_GATED, config},
    {"streams.sink.pause", "name:STRING", NAMED_VALUES, "Pauses a sink or a connector, through restarts too.",
     CHANGES_SINKS, pause_sink},
    {"streams.sink.resume", "name:STRING", NAMED_VALUES, "Ends a pause.", CHANGES_SINKS, resume},
    {"streams.sink.skip", "name:STRING", NAMED_VALUES, "Passes the record or the gap that has stopped a sink.",
     CHANGES_SINKS, skip},
    {"streams.sink.seek", "name:STRING config:MAP?", NAMED_VALUES,
     "Moves a sink to an {offset} or a {time}, in all its partitions or in one {topic} or {partition}.", CHANGES_SINKS,
     seek},
    {0},
};
