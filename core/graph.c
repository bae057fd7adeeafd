#include "core/graph.h"

#include "core/wire.h"

#include <stdarg.h>
#include <stdio.h>

/* The first row that occurs among an exception's status codes, its causes' included, decides. Whatever is not known
 * to be the data's fault is retried, so that no record is blamed for an outage. */
static const struct {
    const char *status;
    weir_code code;
} verdicts[] = {
    {"Weir.Fatal", WEIR_EFATAL},
    {"OutOfMemory", WEIR_ETOOBIG},
    {"MemoryLimit", WEIR_ETOOBIG},
    {"TransactionTimedOut", WEIR_ETOOBIG},
    {"Neo.TransientError.", WEIR_ERETRY},
    {"IOException", WEIR_ERETRY},
    {".Transaction.Terminated", WEIR_ERETRY},
    {".Transaction.Lock", WEIR_ERETRY},
    {"ReadOnly", WEIR_ERETRY},
    {"ProcedureNotFound", WEIR_ERETRY},
    {"Neo.ClientError.Database.", WEIR_ERETRY},
    {"Neo.ClientError.Schema.IndexNot", WEIR_ERETRY},
    {"Weir.Concurrent", WEIR_ERETRY},
    {"Neo.ClientError.", WEIR_EDATA},
    {"Neo.DatabaseError.Statement.ExecutionFailed", WEIR_EDATA},
    {"IllegalArgumentException", WEIR_EDATA},
};

static weir_code verdict_on(weir_text statuses, weir_text message)
{
    /* Cypher calls this a syntax error, but the function's plugin may yet be loaded. */
    if (weir_text_take_prefix(&message, "Unknown function '"))
        return WEIR_ERETRY;
    for (size_t i = 0; i < WEIR_COUNT(verdicts); i++)
        if (weir_text_contains(statuses, verdicts[i].status))
            return verdicts[i].code;
    return WEIR_ERETRY;
}

bool weir_graph_call(const weir_graph *graph, weir_graph_request kind, weir_exchange *exchange, weir_error *err)
{
    weir_buffer_clear(&exchange->reply);
    exchange->failed_item = -1;
    exchange->reply.failed = exchange->request.failed;
    bool ok = !exchange->request.failed &&
              graph->call(graph->context, kind, weir_buffer_text(&exchange->request), &exchange->reply);
    weir_buffer_clear(&exchange->request);
    exchange->answer = weir_buffer_reader(&exchange->reply);
    if (ok || exchange->reply.failed)
        return weir_buffer_check(&exchange->reply, err);
    weir_text statuses = weir_get_sized(&exchange->answer);
    weir_text message = weir_get_sized(&exchange->answer);
    exchange->failed_item = weir_get_i32(&exchange->answer);
    weir_text first_line = message;
    weir_text_split(&message, '\n', &first_line);
    return weir_fail(err, verdict_on(statuses, first_line), "%.*s", WEIR_ALL(first_line));
}

void weir_exchange_free(weir_exchange *exchange)
{
    weir_buffer_free(&exchange->request);
    weir_buffer_free(&exchange->reply);
}

/* Request: the severity, then the sized line. */
void weir_report(const weir_graph *graph, weir_severity severity, const char *format, ...)
{
    char line[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    /* Text from a record must not pass for a log line of its own. */
    for (char *end = strpbrk(line, "\r\n"); end; end = strpbrk(end, "\r\n"))
        *end = ' ';
    WEIR_EXCHANGE(exchange);
    weir_put_u8(&exchange.request, severity);
    weir_put_sized(&exchange.request, weir_text_of(line));
    weir_graph_call(graph, WEIR_GRAPH_REPORT, &exchange, &(weir_error){0});
}

bool weir_graph_set_capture(const weir_graph *graph, weir_capture capture, weir_error *err)
{
    WEIR_EXCHANGE(exchange);
    weir_put_u8(&exchange.request, capture);
    return weir_graph_call(graph, WEIR_GRAPH_SET_CAPTURE, &exchange, err);
}

/* A count, then for each: the id, two flag bytes, the sized label, and the property names. */
bool weir_constraints_get(weir_reader *reader, weir_arena *arena, weir_constraints *constraints, weir_error *err)
{
    for (size_t count = weir_get_count(reader); count > 0; count--) {
        weir_constraint constraint = {.id = weir_get_i64(reader)};
        constraint.on_relationships = weir_get_u8(reader);
        constraint.unique = weir_get_u8(reader);
        constraint.label = weir_get_sized(reader);
        if (!weir_wire_get_texts(reader, arena, &constraint.properties, err))
            return false;
        if (!WEIR_PUSH(arena, *constraints, constraint))
            return weir_fail_memory(err);
    }
    return weir_reader_check(reader, "a list of constraints", err);
}

bool weir_graph_constraints(const weir_graph *graph, weir_arena *arena, weir_constraints *constraints, weir_error *err)
{
    WEIR_EXCHANGE(exchange);
    if (!weir_graph_call(graph, WEIR_GRAPH_CONSTRAINTS, &exchange, err))
        return false;
    weir_reader reader = {.rest = weir_arena_copy(arena, exchange.answer.rest)};
    return reader.rest.data ? weir_constraints_get(&reader, arena, constraints, err) : weir_fail_memory(err);
}
