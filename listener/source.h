/* A database's source: the thread that follows the log and the outbox to Kafka. Every function is safe from any
 * thread. */
#ifndef WEIR_SOURCE_H
#define WEIR_SOURCE_H

#include "core/flow.h"
#include "core/log.h"
#include "listener/source_plan.h"

typedef struct weir_source weir_source;

/* A database has one capture mode, which is full while any of its sources wants that. */
typedef struct {
    weir_monitor lock;
    weir_capture mode;
    int wanting_full;
} weir_capture_switch;

typedef struct {
    const char *connector; /* its name, or NULL for the source of streams.conf */
    bool follows_log;      /* a query source has only its outbox */
    weir_capture_switch *capture;
} weir_source_role;

bool weir_source_has_state(const char *directory);
/* Nothing is sent until a plan is adopted. Trouble with the stored state shows in the status. NULL on failure. */
weir_source *weir_source_open(const weir_graph *graph, const char *directory, const weir_source_role *role,
                              weir_error *err);
/* Afterwards only weir_source_admit(), weir_source_wake() and weir_source_free() may be called. Both accept NULL. */
void weir_source_stop(weir_source *source);
void weir_source_free(weir_source *source);

/* Whether the last routes that were adopted send anything. */
bool weir_source_has_captured(weir_source *source);
/* The plan applies to every commit that begins after this returns. It is copied. */
bool weir_source_adopt(weir_source *source, const weir_source_plan *plan, weir_error *err);

/* For a connector: drops its clients, and applies its start position if it ignores the stored one. */
bool weir_source_restart(weir_source *source, bool only_if_failed, weir_error *err);
/* For a connector that is about to be freed for good: it no longer asks for capture, and forgets a pause. */
void weir_source_retire(weir_source *source);

/* Fails while the backlog is full. */
bool weir_source_admit(weir_source *source, weir_error *err);
void weir_source_wake(weir_source *source);

/* Fails if publishing to the topic would take the source past its limit of topics. */
bool weir_source_admit_topic(weir_source *source, weir_text topic, weir_error *err);
/* These bracket a transaction that publishes. `unlogged` are its messages, if it has committed without them. */
void weir_source_begin_publishing(weir_source *source);
bool weir_source_end_publishing(weir_source *source, weir_text unlogged, weir_error *err);

/* The log must be kept after this position. */
weir_log_position weir_source_hold(weir_source *source);
bool weir_source_report(weir_source *source, weir_arena *arena, weir_flow_rows *rows, weir_error *err);

/* What has been committed up to some moment. */
typedef struct {
    int64_t transaction, outbox;
} weir_watermark;

bool weir_source_watermark(weir_source *source, weir_watermark *mark, weir_error *err);
/* Whether all of that is in Kafka. Fails if the source has stopped for good short of it. */
bool weir_source_has_sent(weir_source *source, weir_watermark mark, bool *sent, weir_error *err);

/* Gives up what has stopped the source or, if `topic` is given, that topic. With `from_earliest`, a source that has
 * lost its state goes on from the start of the log. `skipped` describes what was given up. */
bool weir_source_skip(weir_source *source, weir_text topic, bool from_earliest, weir_arena *arena, weir_text *skipped,
                      weir_error *err);

/* A pause lasts through restarts. Changes are captured meanwhile. */
bool weir_source_pause(weir_source *source, bool paused, weir_error *err);
/* Begins a snapshot for that topic or for all, or ends the one under way. */
bool weir_source_snapshot(weir_source *source, weir_text topic, bool cancel, weir_error *err);
/* Sends everything again from that transaction on, in a new epoch. */
bool weir_source_rewind(weir_source *source, int64_t transaction, weir_error *err);

#endif
