/* streams.sink.check, and the procedures for dead letters. */
#include "procedures/procedure.h"
#include "sink/redelivery.h"
#include "sink/rehearsal.h"

enum { DEFAULT_REHEARSED = 10, DEFAULT_LETTERS = 1000, MAX_LETTERS = 100000 };

static weir_errand errand_for(weir_call *call, const weir_description *sink)
{
    return (weir_errand){weir_sinks_commons(call->database->sinks), sink, &call->database->stopping, &call->arena,
                         .err = call->err};
}

static weir_text name_of(const weir_call *call)
{
    weir_text name = weir_text_trim(weir_as_text(&call->arguments[0]));
    return name.data ? name : WEIR_TEXT("");
}

/* Leaves `spec` alone if the options give no strategy. */
static bool read_strategy(const weir_call *call, weir_strategy_spec *spec, bool *given)
{
    static const char *const names[] = {"cud", "cdc.schema", "cdc.sourceId", NULL};
    const weir_value *options = &call->arguments[1];
    weir_text template = WEIR_NO_TEXT;
    weir_text pattern = WEIR_NO_TEXT;
    weir_text name = WEIR_NO_TEXT;
    if (!weir_option_text(options, "cypher", &template, call->err) ||
        !weir_option_text(options, "pattern", &pattern, call->err) ||
        !weir_option_text(options, "strategy", &name, call->err))
        return false;
    int count = !!template.data + !!pattern.data + !!name.data;
    int choice = weir_text_choice(name, names);
    if (count > 1 || (name.data && choice < 0))
        return weir_fail(call->err, WEIR_EDATA,
                         "give one of cypher, pattern and strategy (cud, cdc.schema or cdc.sourceId)");
    *given = count == 1;
    if (*given) {
        spec->kind = template.data  ? WEIR_TEMPLATE
                     : pattern.data ? WEIR_ANY_PATTERN
                                    : (weir_strategy_kind)(WEIR_CUD + choice);
        spec->text = template.data ? template : pattern;
    }
    return true;
}

static bool choose_sink(weir_call *call, weir_description *sink, const char **topic)
{
    weir_text name = weir_arena_copy(&call->arena, name_of(call));
    weir_sink_views views = {0};
    bool own_strategy = false;
    if (!(name.data || weir_fail_memory(call->err)) ||
        !weir_sinks_view(call->database->sinks, name, &call->arena, &views, call->err))
        return false;
    *sink = views.count > 0 ? views.items[0].description : call->configuration->sinks->model;
    if (!read_strategy(call, &sink->strategy, &own_strategy))
        return false;
    *topic = views.count > 0 && !weir_texts_contain(&sink->topics, name) ? sink->topics.items[0].data : name.data;
    if (views.count > 0 || !own_strategy)
        return weir_sinks_view_one(call->database->sinks, name, &call->arena, &(weir_description){0}, call->err);
    return weir_topic_check_name(name, call->err);
}

static void yield_verdict(weir_call *call, const weir_verdict *verdict)
{
    static const char *const names[] = {"nodesCreated",         "nodesDeleted",         "nodesChanged",
                                        "relationshipsCreated", "relationshipsDeleted", "relationshipsChanged"};
    weir_member changes[WEIR_COUNT(names)];
    for (size_t i = 0; i < WEIR_COUNT(names); i++)
        changes[i] = (weir_member){weir_text_of(names[i]), weir_integer(verdict->tally.counts[i])};
    weir_yield(call, verdict->partition < 0 ? (weir_value){0} : weir_integer(verdict->partition));
    weir_yield(call, weir_integer(verdict->offset));
    weir_yield(call, weir_string(weir_text_of(verdict->error     ? "FAILS"
                                              : verdict->matched ? "APPLIES"
                                                                 : "MATCHES_NOTHING")));
    weir_yield(call, weir_string(weir_text_of(verdict->error)));
    weir_yield(call, weir_map_of(changes, WEIR_COUNT(changes)));
}

/* Entities and paths cannot come in a record. */
static bool check_sample(const weir_value *value, weir_error *err)
{
    weir_list items = weir_as_list(value);
    weir_members members = weir_as_members(value);
    WEIR_EACH (item, items)
        if (!check_sample(item, err))
            return false;
    WEIR_EACH (member, members)
        if (!check_sample(&member->value, err))
            return false;
    return value->kind < WEIR_NODE ||
           weir_fail(err, WEIR_EDATA, "a sample cannot hold %s", weir_kind_name(value->kind));
}

static bool check(weir_call *call)
{
    static const char *const known[] = {"records",  "key",       "headers", "cypher", "pattern",
                                        "strategy", "partition", "offset",  "limit",  NULL};
    const weir_value *options = &call->arguments[1];
    const weir_value *samples = weir_option(options, "records");
    const weir_value *key = weir_option(options, "key");
    const weir_value *headers = weir_option(options, "headers");
    weir_description sink = {0};
    weir_rehearsal rehearsal = {errand_for(call, &sink),
                                samples ? &samples->list : NULL,
                                key ? *key : (weir_value){0},
                                headers && headers->kind == WEIR_MAP ? *headers : weir_map_of(NULL, 0),
                                .partition = -1,
                                .offset = -1,
                                .limit = DEFAULT_REHEARSED};
    if (samples && (samples->kind != WEIR_LIST || samples->list.count > WEIR_MAX_REHEARSED))
        return weir_fail(call->err, WEIR_EDATA, "the option records must be a list of at most %d values",
                         WEIR_MAX_REHEARSED);
    if (!weir_options_check(options, known, call->err) || !check_sample(options, call->err) ||
        !choose_sink(call, &sink, &rehearsal.topic) ||
        !weir_option_integer(options, "partition", 0, WEIR_MAX_PARTITIONS - 1, &rehearsal.partition, call->err) ||
        !weir_option_integer(options, "offset", 0, INT64_MAX, &rehearsal.offset, call->err) ||
        !weir_option_integer(options, "limit", 1, WEIR_MAX_REHEARSED, &rehearsal.limit, call->err) ||
        !weir_rehearse(&rehearsal))
        return false;
    WEIR_EACH (verdict, rehearsal.verdicts)
        yield_verdict(call, verdict);
    return true;
}

static bool shares_its_queue(const weir_call *call, const weir_description *sink)
{
    WEIR_EACH (other, call->configuration->sinks->all)
        if (!weir_text_equal(other->name, sink->name) && weir_text_equal(other->errors.topic, sink->errors.topic))
            return true;
    return false;
}

static bool redeliver(weir_call *call, bool replay)
{
    const weir_value *options = &call->arguments[1];
    weir_description sink = {0};
    weir_redelivery redelivery = {errand_for(call, &sink), replay, .limit = DEFAULT_LETTERS};
    if (!weir_options_check(options, (const char *const[]){"limit", NULL}, call->err) ||
        !weir_option_integer(options, "limit", 1, MAX_LETTERS, &redelivery.limit, call->err) ||
        !weir_sinks_view_one(call->database->sinks, name_of(call), &call->arena, &sink, call->err))
        return false;
    redelivery.shared = shares_its_queue(call, &sink);
    if (!weir_redeliver(&redelivery))
        return false;
    WEIR_EACH (letter, redelivery.letters) {
        weir_value outputs[] = {weir_integer(letter->partition),
                                weir_integer(letter->offset),
                                weir_integer(letter->timestamp),
                                letter->key,
                                letter->value,
                                letter->headers,
                                weir_string(letter->error)};
        for (size_t i = 0; i < WEIR_COUNT(outputs); i++)
            weir_yield(call, outputs[i]);
    }
    return true;
}

static bool list_letters(weir_call *call)
{
    return redeliver(call, false);
}

static bool replay_letters(weir_call *call)
{
    return redeliver(call, true);
}

#define LETTER "partition:INTEGER offset:INTEGER timestamp:INTEGER key:ANY value:ANY headers:MAP error:STRING"

const weir_procedure weir_sink_errand_procedures[] = {
    {"streams.sink.check", "topic:STRING config:MAP?",
     "partition:INTEGER offset:INTEGER outcome:STRING error:STRING changes:MAP",
     "Runs sample {records}, or the topic's own, through its strategy or a given one, and rolls back.",
     WEIR_FOR_ADMINS | WEIR_GATED, check},
    {"streams.sink.deadLetters", "name:STRING config:MAP?", LETTER,
     "A sink's dead letters that have not been replayed, up to a {limit}.", WEIR_FOR_ADMINS | WEIR_GATED, list_letters},
    {"streams.sink.replay", "name:STRING config:MAP?", LETTER,
     "Applies a sink's dead letters, up to a {limit}. One that fails again has an error, and is queued again.",
     WEIR_FOR_ADMINS | WEIR_GATED, replay_letters},
    {0},
};
