/* The constraints and the routes in force at each transaction that is still to be sent. With them a record is a
 * function of its log entry, however late it is made. A zeroed history is empty. */
#ifndef WEIR_HISTORY_H
#define WEIR_HISTORY_H

#include "listener/routes.h"

typedef struct weir_constraint_span weir_constraint_span;
typedef struct weir_routes_version weir_routes_version;

typedef struct {
    weir_constraint_span *spans;
    weir_routes_version *newest;
    int64_t learned_through; /* the last transaction whose constraint changes are known */

    weir_arena cache;
    weir_constraints cached;
    int64_t cached_after, cached_until;
} weir_history;

void weir_history_free(weir_history *history);

/* Takes the database's present constraints as those in force after `transaction`. */
bool weir_history_restart(weir_history *history, const weir_graph *graph, int64_t transaction, weir_error *err);
/* Notes an entry's constraint changes, if it is the next one unknown. */
bool weir_history_learn(weir_history *history, const weir_log_entry *entry, weir_error *err);
/* Valid until the history next changes or is asked about another transaction. NULL when memory is out. */
const weir_constraints *weir_history_constraints(weir_history *history, int64_t transaction);
/* Every property that identifies nodes at any remembered time. False when memory is out. */
bool weir_history_key_names(const weir_history *history, weir_arena *arena, weir_texts *names);

/* Copies routes to be in force after `transaction`. With none, what is committed from then on waits for the next
 * routes to be adopted. */
bool weir_history_adopt(weir_history *history, const weir_routes *routes, int64_t transaction, weir_error *err);
/* Never NULL: before the first routes, and where they are awaited, these are routes that send nothing. */
const weir_routes *weir_history_routes(const weir_history *history, int64_t transaction);
/* Whether changes are, or may yet be, routed at any transaction after the given one: to `topic`, or if that is absent
 * to any. */
bool weir_history_routes_after(const weir_history *history, int64_t transaction, weir_text topic);

/* Drops what applies only up to `transaction`. */
void weir_history_forget(weir_history *history, int64_t transaction);
/* Makes the newest routes the only ones, for a log whose transaction ids have started again. */
void weir_history_keep_newest_routes(weir_history *history);

void weir_history_put_json(weir_buffer *out, const weir_history *history);
bool weir_history_from_json(weir_history *history, const weir_value *json, weir_error *err);

#endif
