/* Everything that the source must remember through a restart, and its state file. */
#ifndef WEIR_LEDGER_H
#define WEIR_LEDGER_H

#include "listener/history.h"
#include "listener/topic.h"

typedef struct {
    int64_t id; /* zero unless one is under way */
    bool taken; /* one has been begun at some time */
    char topic[256];
    int64_t began_after;
    weir_log_position log; /* at or before that transaction: from here it learns what has been changed */
    bool in_relationships;
    int64_t next, high_id, entities;
    int64_t outbox; /* any chunk that is not yet counted lies after this */
} weir_snapshot_progress;

typedef struct {
    weir_path directory;
    int64_t epoch;
    weir_place head;        /* as far as the stream has been read; a new topic starts here */
    weir_log_position seen; /* the newest transaction known, by which a restore is recognised */
    weir_history history;
    weir_topics topics;
    int64_t tolerated;            /* up to this transaction, changes that were not captured are passed over */
    int64_t overdue;              /* outbox frames before this offset are stamped with the ids of an earlier log */
    weir_record_id resumed_after; /* a connector was told to begin after this event of its first transaction */
    weir_snapshot_progress snapshot;
    bool paused;
    bool capturing; /* by the last settings that could be used */
    bool restored;  /* nothing is sent until the operator has acknowledged it */
} weir_ledger;

void weir_ledger_init(weir_ledger *ledger, const char *directory);
/* Leaves the epoch at zero if nothing has been stored yet. */
bool weir_ledger_load(weir_ledger *ledger, weir_error *err);
void weir_ledger_put_json(weir_buffer *out, const weir_ledger *ledger);
bool weir_ledger_save(const weir_ledger *ledger, const weir_buffer *json, weir_error *err);
bool weir_ledger_exists(const char *directory);
void weir_ledger_free(weir_ledger *ledger);

/* A topic that is new starts at the head. NULL on failure. */
weir_topic *weir_ledger_topic(weir_ledger *ledger, weir_text name, weir_error *err);
/* Everything before this has reached Kafka, or is parked. The log and the outbox are each at their own minimum. */
weir_place weir_ledger_oldest(const weir_ledger *ledger);
/* The log is needed after this. */
weir_log_position weir_ledger_hold(const weir_ledger *ledger);
/* Whether a topic that could read is behind the head. */
bool weir_ledger_has_laggard(const weir_ledger *ledger);
/* Record ids from now on follow all earlier ones, whatever their transaction ids. */
void weir_ledger_begin_epoch(weir_ledger *ledger);

/* Adds a line to skipped.jsonl. `topic` may be NULL. */
bool weir_ledger_record_skip(const weir_ledger *ledger, const char *topic, const char *what, const char *cause,
                             weir_error *err);

#endif
