/* How far each consumer group has come in each topic, for all the sinks of a database. A batch's steps ride in its
 * transaction's metadata, so they are stored if and only if it is. They are folded into a state file now and then,
 * and after a crash the rest is read back from the log. Safe from any thread. */
#ifndef WEIR_PROGRESS_H
#define WEIR_PROGRESS_H

#include "core/kafka_admin.h"
#include "core/log.h"
#include "sink/replica_order.h"
#include "sink/strategy.h"

typedef struct weir_progress weir_progress;

typedef struct {
    int64_t serial;    /* names the cursor in steps, and changes whenever it is put; zero if there is no cursor */
    char identity[32]; /* of the topic */
    bool discredited;  /* the graph may not be the one that the offsets were applied to */
    weir_order_mark mark;
    weir_offsets offsets; /* of the next record in each partition */
} weir_cursor;

/* Writes nothing. A fault in the state file is reported by weir_progress_enter(). NULL when memory is out. */
weir_progress *weir_progress_open(const weir_graph *graph, const char *directory);
/* Accepts NULL. */
void weir_progress_close(weir_progress *progress);

/* Brings the cursors up to date with the log. They may be changed only between this and weir_progress_leave(). */
bool weir_progress_enter(weir_progress *progress, weir_error *err);
void weir_progress_leave(weir_progress *progress);
/* Gives up a state file that cannot be read, and starts with no cursors. False if it could be read. */
bool weir_progress_abandon(weir_progress *progress);

/* Copies the cursor into the arena. */
bool weir_progress_get(weir_progress *progress, const char *group, const char *topic, weir_arena *arena,
                       weir_cursor *cursor, weir_error *err);
/* Replaces the cursor of `cursor->offsets.topic` and gives it a new serial. Save before any step uses that. */
bool weir_progress_put(weir_progress *progress, const char *group, weir_cursor *cursor, weir_error *err);
bool weir_progress_save(weir_progress *progress, weir_error *err);
/* Called about once a second. Saves now and then, and gives the position after which the log must be kept, if any. */
bool weir_progress_hold(weir_progress *progress, weir_log_position *position);

/* Appends to the bytes for WEIR_METADATA_PROGRESS, which are a version and then the steps. `mark` may be NULL. */
void weir_put_step(weir_buffer *steps, int64_t serial, int32_t partition, int64_t next_offset,
                   const weir_order_mark *mark);
/* Moves the cursors, in memory. A step that is not forward is ignored. */
void weir_progress_advance(weir_progress *progress, weir_text steps);

/* Has the writer apply a batch whose metadata holds the steps, and advances if it does. After a commit in doubt, their
 * cursors may be used again only after weir_progress_settle() or another weir_progress_enter(). */
bool weir_progress_apply(weir_progress *progress, weir_writer *writer, const weir_batch *batch, weir_text steps,
                         weir_outcome *outcome, weir_error *err);
/* Finds out from the log whether the transaction with these steps was stored. */
bool weir_progress_settle(weir_progress *progress, weir_text steps, bool *stored, weir_error *err);

#endif
