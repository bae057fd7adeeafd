/* One sink, and the thread that looks after it: it starts sessions, starts them again after trouble that may pass,
 * and keeps the status and the consumer group up to date. One thread controls a sink at a time. */
#ifndef WEIR_SINK_H
#define WEIR_SINK_H

#include "sink/places.h"

typedef struct weir_sink weir_sink;

/* Copies the description. The sink starts out stopped. NULL on failure. */
weir_sink *weir_sink_new(weir_commons *commons, const weir_description *description, weir_error *err);
/* Stops it first. Accepts NULL. */
void weir_sink_free(weir_sink *sink);
weir_sink_context *weir_sink_context_of(weir_sink *sink);
bool weir_sink_same(const weir_sink *a, const weir_sink *b);

/* True until it is first set. */
bool weir_sink_is_new(const weir_sink *sink);
/* Brings it to WEIR_RUNNING, WEIR_PAUSED or WEIR_STOPPED. A sink that is there already is left alone, unless it has
 * failed. A paused one still follows its lag. One that is not enabled stays stopped. */
void weir_sink_set(weir_sink *sink, weir_flow_state state);
/* Lets a stop begin, so that many can be waited for together. weir_sink_set() or weir_sink_free() must follow. */
void weir_sink_warn(weir_sink *sink);

/* Both may wait some seconds for the broker. The sink then goes on as it was set. */
bool weir_sink_skip(weir_sink *sink, weir_error *err);
bool weir_sink_seek(weir_sink *sink, const weir_destination *destination, weir_error *err);

#endif
