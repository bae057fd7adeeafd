/* The inside of a source, for the files that make it up. */
#ifndef WEIR_SOURCE_PARTS_H
#define WEIR_SOURCE_PARTS_H

#include "listener/connect/poller.h"
#include "listener/dispatch.h"
#include "listener/snapshot.h"
#include "listener/source.h"

struct weir_source {
    const weir_graph *graph;
    weir_source_role role;
    weir_flow flow;
    weir_outbox outbox;
    weir_thread thread;
    int wake; /* an eventfd */
    atomic_bool stopping;
    atomic_bool wants_commits; /* the thread is about to sleep, and a commit should wake it */
    atomic_bool refusing;
    atomic_bool published; /* a transaction has, since the thread last looked */
    atomic_int publishers; /* open transactions that have */

    weir_monitor gate; /* guards the next group, and is never held for long */
    weir_error refusal;
    weir_arena names_arena;
    weir_map topic_names;
    weir_log_position hold;
    weir_watermark sent;
    int64_t also_pending; /* topics with parked messages, and a snapshot */
    bool capturing;

    /* The thread holds this while it works. Another thread announces itself in `visitors` and takes its place. */
    weir_monitor desk;
    atomic_int visitors;
    weir_ledger ledger;
    weir_delivery delivery;
    weir_dispatch dispatch;
    weir_snapshot snapshot;
    weir_gap gap;
    weir_error halt;      /* describes the gap */
    weir_error held;      /* by the settings */
    weir_error trouble;   /* of the last round or save */
    weir_capture capture; /* as far as this source is concerned */
    bool wants_full;      /* it is counted in the capture switch */
    weir_arena connector_arena;
    weir_connector_plan connector;
    weir_poller *poller;
    int64_t backlog_max, backlog;
    bool skip_overflow, has_published, must_save;
    int64_t must_read_until; /* later entries hold no published messages */
    weir_log_position first_unsent;
    int64_t last_oldest; /* as the status last saw it */
    weir_buffer saved;   /* what the state file holds */
};

/* Stops the source at a gap, and adds to the cause how to go on. */
void weir_source_halt(weir_source *source, weir_gap gap, const weir_error *cause);
void weir_source_abandon_snapshot(weir_source *source, const weir_error *cause);
/* Stops the source once delivery has found a topic to be ahead of the log. */
bool weir_source_note_outrun(weir_source *source, weir_error *err);
/* Loads the ledger and holds it against the log, or begins one. */
bool weir_source_recover(weir_source *source, weir_error *err);
/* Sends every topic to that position, in a new epoch and under the newest routes. Nothing may be in flight. */
bool weir_source_start_over(weir_source *source, const weir_log_position *position, weir_error *err);
/* Refuses writes, or skips, if the backlog is too large. */
void weir_source_check_backlog(weir_source *source, const weir_place *end);
bool weir_source_save(weir_source *source, weir_error *err);
/* Where the stream ends for now. */
bool weir_source_find_end(weir_source *source, weir_place *end, int64_t *newest, weir_error *err);

/* As weir_log_end(), but a source that does not follow the log stays at zero. */
bool weir_source_log_end(const weir_source *source, weir_log_position *closed, int64_t *newest, weir_error *err);
bool weir_source_set_capture(weir_source *source, weir_capture capture, weir_error *err);

/* Where a CDC connector is to begin, if that is due. */
typedef struct {
    bool due;
    weir_log_position position;
} weir_beginning;

/* A connector's part of an adoption, before the routes are in force and after. */
bool weir_source_take_connector(weir_source *source, const weir_connector_plan *plan, weir_beginning *beginning,
                                weir_error *err);
bool weir_source_begin(weir_source *source, const weir_beginning *beginning, weir_error *err);

/* Tells other threads how far the source has got. */
void weir_source_post_progress(weir_source *source);
void weir_source_post_status(weir_source *source);

weir_source *weir_source_visit(weir_source *source);
void weir_source_end_visit(weir_source **source);
/* Keeps the source's thread away to the end of the block. */
#define WEIR_VISITING(source)                                                                                          \
    weir_source *weir_visited __attribute__((cleanup(weir_source_end_visit), unused)) = weir_source_visit(source)

#endif
