/* Turns the changes of a log entry into records, a step at a time, so that a transaction of any size takes little
 * memory beyond its entry. */
#ifndef WEIR_RECORDER_H
#define WEIR_RECORDER_H

#include "listener/change_order.h"
#include "listener/connect/payload.h"
#include "listener/end_keys.h"
#include "listener/event.h"
#include "listener/message.h"

typedef struct {
    weir_history *history;
    weir_tokens tokens;
    weir_end_keys end_keys;
    const weir_payload_plan *payload; /* set for a connector, which sends its own events and no published messages */

    const weir_log_batch *batch;
    int64_t oldest;

    const weir_log_entry *entry;
    const weir_routes *routes, *newest_routes;
    weir_texts unsent; /* the topics that the sink which wrote the entry reads */
    weir_steps steps;
    weir_arena entry_arena;

    size_t step;
    weir_change change, ends[2];
    bool has_ends;
    bool tombstone; /* its records have no value, and do not count as events */
    weir_arena step_arena;
    weir_buffer key, value, headers;
    weir_encoder encoder;
    weir_error unfit;
} weir_recorder;

/* Borrows its arguments. Scratch files go in `directory`. */
void weir_recorder_init(weir_recorder *recorder, const weir_graph *graph, weir_history *history, const char *directory,
                        const atomic_bool *cancel);
void weir_recorder_free(weir_recorder *recorder);

/* `oldest` is as in weir_end_keys_load(). */
bool weir_recorder_begin_batch(weir_recorder *recorder, const weir_log_batch *batch, int64_t oldest, weir_error *err);
/* Fills `steps`. There are none if the entry's changes are not routed. */
bool weir_recorder_begin_entry(weir_recorder *recorder, const weir_log_entry *entry, weir_error *err);
/* The routes on which a step gives a record. They hold until the next step is selected. */
bool weir_recorder_select(weir_recorder *recorder, size_t step, bool to_write, weir_route_list *routes,
                          weir_error *err);
/* Likewise for a stored entity, shown as created at `moment`, which has only a position and a user. */
bool weir_recorder_select_stored(weir_recorder *recorder, const weir_log_entry *moment, const weir_change *entity,
                                 const weir_change *ends, weir_route_list *routes, weir_error *err);
/* Fills the record's key, value and headers, which hold until the next call. It is the topic's `index`-th of `count`
 * in the transaction. */
bool weir_recorder_write(weir_recorder *recorder, const weir_route *route, int64_t index, int64_t count,
                         weir_record *record, weir_error *err);

typedef struct {
    int64_t events, written;
} weir_tally;

/* The route's tally in the map, begun if need be. NULL when memory is out. */
weir_tally *weir_tally_of(weir_map *tallies, weir_arena *arena, const weir_route *route);

#endif
