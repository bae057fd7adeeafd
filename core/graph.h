/* All that Weir needs from Neo4j, as one call with a request and a reply. ext/ fills it through JNI and the unit
 * tests fill it with a fake. Each request's layout is given where C writes it. */
#ifndef WEIR_GRAPH_H
#define WEIR_GRAPH_H

#include "core/buffer.h"
#include "core/value.h"

/* In the order of Port.Request in Java. */
typedef enum {
    WEIR_GRAPH_REPORT,
    WEIR_GRAPH_SET_CAPTURE,
    WEIR_GRAPH_LOG_END,
    WEIR_GRAPH_LOG_START,
    WEIR_GRAPH_LOG_FIND,
    WEIR_GRAPH_LOG_READ,
    WEIR_GRAPH_LOG_BACKLOG,
    WEIR_GRAPH_LOG_PRUNE,
    WEIR_GRAPH_TOKEN,
    WEIR_GRAPH_CONSTRAINTS,
    WEIR_GRAPH_READ_KEYS,
    WEIR_GRAPH_READ_ENTITIES,
    WEIR_GRAPH_SET_FUNCTION,
    WEIR_GRAPH_SET_GAUGES,
    WEIR_GRAPH_EXPLAIN,
    WEIR_GRAPH_TERMINATE,
    WEIR_GRAPH_OPEN_TRANSACTIONS,
    /* The rest work in the transaction that the calling thread has begun. */
    WEIR_GRAPH_BEGIN,
    WEIR_GRAPH_JOIN,
    WEIR_GRAPH_NEIGHBOURS,
    WEIR_GRAPH_RUN,
    WEIR_GRAPH_READ_ROWS,
    WEIR_GRAPH_FIND,
    WEIR_GRAPH_FIND_BETWEEN,
    WEIR_GRAPH_INSPECT,
    WEIR_GRAPH_WRITE,
    WEIR_GRAPH_TALLY,
    WEIR_GRAPH_COMMIT,
    WEIR_GRAPH_ROLLBACK
} weir_graph_request;

typedef struct {
    /* Safe from any thread. On failure the reply holds the exception's status codes and its message, both sized,
     * and the index of the item that was being worked on, or -1. */
    bool (*call)(void *context, weir_graph_request kind, weir_text request, weir_buffer *reply);
    void *context;
    const char *database, *database_id, *hostname;
} weir_graph;

/* The two buffers of a call, for reuse. A zeroed one is ready. */
typedef struct {
    weir_buffer request, reply;
    weir_reader answer;  /* over the reply */
    int32_t failed_item; /* after a failure */
} weir_exchange;

/* Sends the request and then empties it. The error's code says whether the fault lies with the data. */
bool weir_graph_call(const weir_graph *graph, weir_graph_request kind, weir_exchange *exchange, weir_error *err);
void weir_exchange_free(weir_exchange *exchange);

/* Declares an exchange that is freed at the end of the block. */
#define WEIR_EXCHANGE(name) weir_exchange name __attribute__((cleanup(weir_exchange_free))) = {0}

typedef enum { WEIR_INFO, WEIR_WARNING, WEIR_ERROR } weir_severity;

/* Writes a line to neo4j.log. */
void weir_report(const weir_graph *graph, weir_severity severity, const char *format, ...) WEIR_PRINTF(3);

/* What Neo4j adds to log entries. Either kind of enrichment also holds back the pruning of the log. */
typedef enum { WEIR_CAPTURE_OFF, WEIR_CAPTURE_METADATA, WEIR_CAPTURE_FULL } weir_capture;

/* On return, every commit that does not yet have an id will be written in the new mode. */
bool weir_graph_set_capture(const weir_graph *graph, weir_capture capture, weir_error *err);

typedef struct {
    int64_t id;
    bool on_relationships, unique;
    weir_text label;
    weir_texts properties; /* none, in a log entry that drops the constraint */
} weir_constraint;

typedef WEIR_VECTOR(weir_constraint) weir_constraints;

/* The names point into the reader's bytes. */
bool weir_constraints_get(weir_reader *reader, weir_arena *arena, weir_constraints *constraints, weir_error *err);
bool weir_graph_constraints(const weir_graph *graph, weir_arena *arena, weir_constraints *constraints, weir_error *err);

#endif
