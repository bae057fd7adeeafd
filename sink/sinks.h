/* All the sinks of one database. Every function is safe from any thread, and none waits for a broker unless it says
 * so. */
#ifndef WEIR_SINKS_H
#define WEIR_SINKS_H

#include "sink/places.h"

/* What the sinks are asked to do. */
typedef struct weir_sink_plans {
    weir_descriptions all;
    weir_description model; /* what the sinks of streams.conf have in common */
} weir_sink_plans;

/* The result lives in the arena, and borrows from the settings and the options. NULL on failure. */
weir_sink_plans *weir_sink_plans_read(weir_settings *settings, const weir_kafka_options *options, const char *database,
                                      weir_arena *arena, weir_error *err);
/* Fails if Neo4j finds a template of streams.conf wrong for good. */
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

/* For errands. It lasts until the sinks are closed. */
weir_commons *weir_sinks_commons(weir_sinks *sinks);

/* Below, a name is a sink's, a topic's that only one sink reads, or a connector's, which may end in "/" to say so.
 * An absent name stands for all the sinks of streams.conf. */

/* A pause outlasts a restart of the server, and a stop does not. */
typedef enum { WEIR_START, WEIR_STOP, WEIR_RESTART, WEIR_PAUSE, WEIR_RESUME } weir_sink_order;

bool weir_sinks_order(weir_sinks *sinks, weir_text name, weir_sink_order order, weir_error *err);
/* Both take the name of one sink, and may wait some seconds for the broker. */
bool weir_sinks_skip(weir_sinks *sinks, weir_text name, weir_error *err);
bool weir_sinks_seek(weir_sinks *sinks, weir_text name, const weir_destination *destination, weir_error *err);

typedef struct {
    weir_description description;
    weir_flow_row status;
} weir_sink_view;

typedef WEIR_VECTOR(weir_sink_view) weir_sink_views;

/* Appends a copy of each sink of that name, if there are any. */
bool weir_sinks_view(weir_sinks *sinks, weir_text name, weir_arena *arena, weir_sink_views *views, weir_error *err);
/* Fails unless the name is that of just one. */
bool weir_sinks_view_one(weir_sinks *sinks, weir_text name, weir_arena *arena, weir_description *sink, weir_error *err);

#endif
