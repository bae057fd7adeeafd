/* What the parts of one sink share, for as long as the sink exists. */
#ifndef WEIR_CONTEXT_H
#define WEIR_CONTEXT_H

#include "core/flow.h"
#include "sink/description.h"
#include "sink/gate.h"
#include "sink/progress.h"

/* What all the sinks of a database share. */
typedef struct {
    const weir_graph *graph;
    weir_progress *progress;
    weir_gate gate;
    _Atomic size_t loaded_bytes; /* in the writers' hands */
    atomic_bool closing, replaying;
} weir_commons;

/* True in each thread that applies records. */
extern _Thread_local bool weir_in_sink_writer;

typedef struct {
    weir_commons *commons;
    weir_description description;
    const weir_strategy *strategy;
    const weir_strategy *offset_strategy; /* or NULL: see offset_nodes.h */
    weir_flow flow;
    _Atomic int64_t unmatched, rejected;
} weir_sink_context;

/* What stands in a sink's way, if it is something that streams.sink.skip can pass. */
typedef struct {
    enum { WEIR_NO_OBSTACLE, WEIR_BAD_RECORD, WEIR_MISSING_NUMBER, WEIR_LOST_PLACE } kind;
    size_t topic; /* an index into the description's */
    int32_t partition;
    int64_t offset;
    weir_order_mark mark; /* after the bad record; of a gap, just the number that follows it */
} weir_obstacle;

/* No trouble if the error's code is WEIR_OK. */
typedef struct {
    weir_error error;
    weir_obstacle obstacle;
} weir_trouble;

/* Adds to the error how to pass what it tells of. */
static inline void weir_advise_skip(const weir_sink_context *context, const char *purpose, weir_error *err)
{
    weir_error_advise(err, "To %s, CALL streams.sink.skip('%s')", purpose, context->description.name.data);
}

#endif
