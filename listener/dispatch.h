/* Reads the stream and hands its records to delivery. Topics that are level form a lane and share one read. A lane
 * that has fallen behind reads for itself until it meets the next. */
#ifndef WEIR_DISPATCH_H
#define WEIR_DISPATCH_H

#include "listener/delivery.h"
#include "listener/documents.h"
#include "listener/outbox.h"
#include "listener/recorder.h"

/* What stops the source until an operator gives it up. */
typedef enum {
    WEIR_NO_GAP,
    WEIR_GAP_STATE,      /* the state file cannot be used */
    WEIR_GAP_RESTORED,   /* the database is not the one that was being read */
    WEIR_GAP_UNCAPTURED, /* changes were made while Weir was not installed */
    WEIR_GAP_LOG,        /* the log has been pruned, or cannot be understood */
    WEIR_GAP_OUTBOX
} weir_gap;

/* The first three members, the recorder and the documents need setting. */
typedef struct {
    weir_ledger *ledger;
    weir_delivery *delivery;
    weir_outbox *outbox;
    weir_recorder recorder;
    weir_documents documents;

    weir_gap gap; /* after WEIR_EFATAL: which one has been met */
    weir_log_batch batch;
    weir_arena arena;
    weir_buffer key;
} weir_dispatch;

/* Takes each lane about a mebibyte towards `end`. `moved` says whether another round may find more to do. */
bool weir_dispatch_round(weir_dispatch *dispatch, const weir_place *end, bool *moved, weir_error *err);
/* Moves the head, and the topics that are level with it, past entries that are known to hold nothing to send. */
void weir_dispatch_pass(weir_dispatch *dispatch, const weir_log_position *position);
void weir_dispatch_free(weir_dispatch *dispatch);

#endif
