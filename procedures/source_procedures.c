/* streams.source.* */
#include "core/wire.h"
#include "procedures/procedure.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_DRAIN_MS = 60000, DRAIN_POLL_MS = 5 };

static bool has_source(const weir_call *call)
{
    return call->database->source || weir_fail(call->err, WEIR_EDATA, "there is no source, since Weir has no settings");
}

/* That of the connector, or with no name that of streams.conf. Unless it is NULL, it must be given back. */
static weir_source *borrow(weir_database *database, weir_text connector, weir_error *err)
{
    return connector.data ? weir_source_connectors_borrow(&database->source_connectors, connector, err)
                          : database->source;
}

static bool give_back(weir_database *database, weir_text connector, bool result)
{
    if (connector.data)
        weir_source_connectors_return(&database->source_connectors);
    return result;
}

static bool skip(weir_call *call)
{
    const weir_value *options = &call->arguments[0];
    weir_text topic = WEIR_NO_TEXT;
    weir_text from = WEIR_NO_TEXT;
    weir_text connector = WEIR_NO_TEXT;
    weir_text skipped;
    if (!has_source(call) ||
        !weir_options_check(options, (const char *const[]){"topic", "from", "connector", NULL}, call->err) ||
        !weir_option_text(options, "connector", &connector, call->err) ||
        !weir_option_text(options, "topic", &topic, call->err) || !weir_option_text(options, "from", &from, call->err))
        return false;
    if (from.data && (topic.data || !weir_text_is_loosely(from, "earliest")))
        return weir_fail(call->err, WEIR_EDATA, "the option from can only be 'earliest', and goes with no topic");
    weir_source *source = borrow(call->database, connector, call->err);
    if (!source || !give_back(call->database, connector,
                              weir_source_skip(source, topic, from.data != NULL, &call->arena, &skipped, call->err)))
        return false;
    weir_yield(call, weir_string(skipped));
    return true;
}

typedef struct {
    weir_stream stream;
    weir_watermark mark;
    int64_t timeout, deadline;
    char connector[256];
} draining;

static bool await_drain(weir_stream *stream, weir_buffer *rows, bool *ended, weir_error *err)
{
    const draining *drain = (draining *)stream;
    weir_text connector = weir_text_of(drain->connector[0] ? drain->connector : NULL);
    weir_source *source = borrow(stream->database, connector, err);
    if (!source || !give_back(stream->database, connector, weir_source_has_sent(source, drain->mark, ended, err)))
        return false;
    if (!*ended && weir_now() > drain->deadline)
        return weir_fail(err, WEIR_ERETRY,
                         "not everything has been sent after %" PRId64 " ms. CALL streams.status() says why",
                         drain->timeout);
    if (*ended)
        weir_wire_put(rows, &(weir_value){.kind = WEIR_INTEGER, .integer = drain->mark.transaction});
    else
        usleep(DRAIN_POLL_MS * 1000);
    return true;
}

static void end_drain(weir_stream *stream, size_t handed)
{
    (void)handed;
    free(stream);
}

static bool drain(weir_call *call)
{
    draining plan = {{call->database, await_drain, end_drain}, .timeout = DEFAULT_DRAIN_MS};
    weir_text connector = WEIR_NO_TEXT;
    if (!has_source(call) ||
        !weir_options_check(&call->arguments[0], (const char *const[]){"timeout", "connector", NULL}, call->err) ||
        !weir_option_integer(&call->arguments[0], "timeout", 0, INT32_MAX, &plan.timeout, call->err) ||
        !weir_option_text(&call->arguments[0], "connector", &connector, call->err))
        return false;
    weir_source *source = borrow(call->database, connector, call->err);
    if (!source || !give_back(call->database, connector, weir_source_watermark(source, &plan.mark, call->err)))
        return false;
    snprintf(plan.connector, sizeof plan.connector, "%.*s", WEIR_ALL(connector));
    plan.deadline = weir_now() + plan.timeout;
    draining *kept = malloc(sizeof *kept);
    if (!kept)
        return weir_fail_memory(call->err);
    *kept = plan;
    call->result->stream = &kept->stream;
    return true;
}

static bool pause_source(weir_call *call)
{
    return has_source(call) && weir_source_pause(call->database->source, true, call->err);
}

static bool resume_source(weir_call *call)
{
    return has_source(call) && weir_source_pause(call->database->source, false, call->err);
}

static bool rewind_source(weir_call *call)
{
    return has_source(call) &&
           weir_source_rewind(call->database->source, WEIR_MAX(weir_as_integer(&call->arguments[0]), 0), call->err);
}

static bool snapshot(weir_call *call)
{
    const weir_value *options = &call->arguments[0];
    weir_text topic = WEIR_NO_TEXT;
    bool cancel = false;
    return has_source(call) && weir_options_check(options, (const char *const[]){"topic", "cancel", NULL}, call->err) &&
           weir_option_text(options, "topic", &topic, call->err) &&
           weir_option_boolean(options, "cancel", &cancel, call->err) &&
           weir_source_snapshot(call->database->source, topic, cancel, call->err);
}

const weir_procedure weir_source_procedures[] = {
    {"streams.source.pause", "", "", "Stops sending, through restarts too. Changes are kept meanwhile.",
     WEIR_FOR_ADMINS, pause_source},
    {"streams.source.resume", "", "", "Ends a pause.", WEIR_FOR_ADMINS, resume_source},
    {"streams.source.rewind", "transaction:INTEGER", "",
     "Sends everything again from a transaction that is still in the log, in a new epoch.", WEIR_FOR_ADMINS,
     rewind_source},
    {"streams.source.snapshot", "config:MAP?", "",
     "Begins to send the stored data to every routed topic, or to {topic}. {cancel: true} ends that.", WEIR_FOR_ADMINS,
     snapshot},
    {"streams.source.skip", "config:MAP?", "skipped:STRING",
     "Gives up what has stopped the source or a {connector}, or with {topic} one topic, and records it in "
     "skipped.jsonl.",
     WEIR_FOR_ADMINS, skip},
    {"streams.source.drain", "config:MAP?", "transaction:INTEGER",
     "Waits, for {timeout} milliseconds at most, until all that was committed before the call is in Kafka, from the "
     "source or a {connector}.",
     0, drain},
    {0},
};
