/* All the sinks of one database. Every function is safe from any thread, and none waits for a broker. */
#ifndef WEIR_SINKS_H
#define WEIR_SINKS_H

#include "core/flow.h"
#include "core/kafka_options.h"
#include "core/log.h"

/* What the sinks are asked to do. */
typedef struct weir_sink_plans weir_sink_plans;

/* The result lives in the arena, and borrows from the settings and the options. NULL on failure. */
const weir_sink_plans *weir_sink_plans_read(weir_settings *settings, const weir_kafka_options *options,
                                            const char *database, weir_arena *arena, weir_error *err);
/* Fails if Neo4j finds a template wrong for good. */
bool weir_sink_plans_check(const weir_sink_plans *plans, const weir_graph *graph, weir_error *err);
/* Whether a sink commits its offsets to that consumer group. */
bool weir_sink_plans_use_group(const weir_sink_plans *plans, weir_text group);

typedef struct weir_sinks weir_sinks;

/* Nothing runs until plans are adopted, and nothing is written to `directory` until a sink starts. A fault in the
 * state files shows in each sink's status. NULL when memory is out. */
weir_sinks *weir_sinks_open(const weir_graph *graph, const char *directory);
/* Stops every sink, promptly, and stores their progress. Accepts NULL. */
void weir_sinks_close(weir_sinks *sinks);

/* Starts, stops and restarts just the sinks that differ, and copies what they need. Capture must be on already. */
bool weir_sinks_adopt(weir_sinks *sinks, const weir_sink_plans *plans, weir_error *err);
/* Called about once a second. Stores progress, and gives the position after which the log must be kept, if any. */
bool weir_sinks_hold(weir_sinks *sinks, weir_log_position *position);
bool weir_sinks_report(weir_sinks *sinks, weir_arena *arena, weir_flow_rows *rows, weir_error *err);

#endif
