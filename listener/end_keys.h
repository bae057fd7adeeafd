/* The key properties that a relationship's untouched end had at the relationship's commit. The log entry lacks them,
 * so they are read from the store, and corrected from the log if the node has changed since. */
#ifndef WEIR_END_KEYS_H
#define WEIR_END_KEYS_H

#include "core/thread.h"
#include "listener/history.h"
#include "listener/key_index.h"

/* The first three members, and the index's directory, need setting. */
typedef struct {
    weir_history *history;
    weir_tokens *tokens;
    const atomic_bool *cancel;

    weir_key_index index; /* of the transactions after `indexed_after`, up to `indexed` */
    int64_t indexed_after;
    weir_log_position indexed;

    weir_arena arena;
    weir_exchange stored; /* what was last read from the store */
    weir_map loaded;      /* from a node's id to its properties in that */
    weir_buffer scratch;
} weir_end_keys;

typedef WEIR_VECTOR(int64_t) weir_node_ids;

/* Replaces what is loaded. Until it is forgotten, it serves every transaction from `first` to the last that was
 * closed before this call. `oldest` is the earliest transaction that any reader is soon to ask about. */
bool weir_end_keys_load(weir_end_keys *keys, const weir_node_ids *nodes, const weir_log_position *first, int64_t oldest,
                        weir_error *err);
bool weir_end_keys_has(const weir_end_keys *keys, int64_t node);
/* The node must be loaded. */
bool weir_end_keys_get(weir_end_keys *keys, int64_t node, int64_t transaction, weir_arena *arena,
                       weir_members *properties, weir_error *err);
void weir_end_keys_forget(weir_end_keys *keys);
/* Gives back the index's disk space if no reader from `oldest` on has much use for it. */
void weir_end_keys_trim(weir_end_keys *keys, int64_t oldest);
void weir_end_keys_free(weir_end_keys *keys);

#endif
