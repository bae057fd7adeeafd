/* The source that a configuration of the official Connector for Kafka describes. */
#ifndef WEIR_SOURCE_CONNECTOR_H
#define WEIR_SOURCE_CONNECTOR_H

#include "listener/source_plan.h"
#include "sink/connector.h"

/* `usual` is the plan of streams.conf, whose limits it shares. The result lives in the arena, and borrows from the
 * connector and the worker. Otherwise as weir_connector_describe(). NULL on failure. */
const weir_source_plan *weir_source_connector_describe(const weir_connector *connector, const weir_worker *worker,
                                                       const weir_source_plan *usual, weir_arena *arena,
                                                       weir_texts *warnings, weir_error *err);
/* Fails if Neo4j finds the plan's query wrong for good. */
bool weir_source_connector_check(const weir_connector *connector, const weir_source_plan *plan, const weir_graph *graph,
                                 weir_error *err);

#endif
