/* What streams.status() says of one source or sink. Safe from any thread. */
#ifndef WEIR_FLOW_H
#define WEIR_FLOW_H

#include "core/graph.h"
#include "core/thread.h"

typedef enum { WEIR_RUNNING, WEIR_RETRYING, WEIR_PAUSED, WEIR_FAILED, WEIR_STOPPED } weir_flow_state;

enum { WEIR_RECENT_ERRORS = 5 };

typedef struct {
    int64_t time, records;
} weir_flow_sample;

/* The transaction, at its source, of the last change that a flow sent or applied. Zeroed before any. */
typedef struct {
    int64_t transaction, commit_time;
} weir_last_change;

typedef struct {
    const weir_graph *graph;
    const char *name, *kind;
    _Atomic int64_t lag, records, errors;

    weir_monitor lock; /* guards the rest */
    weir_flow_state state;
    int64_t since; /* when it entered that state, in milliseconds since 1970 */
    weir_error last_error;
    struct {
        int64_t time;
        weir_error error;
    } recent[WEIR_RECENT_ERRORS]; /* newest first */
    weir_flow_sample samples[2];  /* for the rate; oldest first */
    int64_t reported_at;
    weir_last_change last_change;
    weir_buffer details; /* a JSON object */
} weir_flow;

typedef struct {
    weir_text name, kind, state, last_error;
    int64_t lag, records, errors, since;
    weir_value details;
    weir_last_change last_change;
} weir_flow_row;

typedef WEIR_VECTOR(weir_flow_row) weir_flow_rows;

/* Borrows its arguments. The flow starts out stopped. */
void weir_flow_init(weir_flow *flow, const weir_graph *graph, const char *name, const char *kind);
void weir_flow_release(weir_flow *flow);

/* Sets the state, with its cause if it is trouble. The log is told of changes only. */
void weir_flow_set(weir_flow *flow, weir_flow_state state, const weir_error *cause);
/* Counts an error that does not change the state. */
void weir_flow_count_error(weir_flow *flow, const weir_error *err);
void weir_flow_note_change(weir_flow *flow, weir_last_change change);
/* Swaps the buffers. */
void weir_flow_set_details(weir_flow *flow, weir_buffer *json);
weir_flow_state weir_flow_get(weir_flow *flow);
const char *weir_flow_state_name(weir_flow_state state);
bool weir_flow_report(weir_flow *flow, weir_arena *arena, weir_flow_rows *rows, weir_error *err);

#endif
