/* Sends what is already stored, beside the live stream. Each chunk is read from the store, rid of whatever has been
 * changed since the snapshot began (whose live events say it all), and added to the outbox just after the last
 * transaction that was looked at. From there it travels like a published message: once, and in order. */
#ifndef WEIR_SNAPSHOT_H
#define WEIR_SNAPSHOT_H

#include "listener/documents.h"
#include "listener/ledger.h"
#include "listener/outbox.h"
#include "listener/recorder.h"

/* The first four members and the directory of `touched` need setting. How far it has got is in the ledger. */
typedef struct {
    weir_ledger *ledger;
    weir_outbox *outbox;
    weir_recorder *recorder;
    weir_documents *documents;

    weir_key_index touched; /* by twice the id, plus one for a relationship */
    weir_log_position scanned;
} weir_snapshot;

/* `topic` may be absent, for all that have routes. */
bool weir_snapshot_begin(weir_snapshot *snapshot, weir_text topic, weir_error *err);
/* Finds the chunks that reached the outbox after the ledger was last saved. */
bool weir_snapshot_recover(weir_snapshot *snapshot, weir_error *err);
/* Adds a chunk, unless enough are waiting. */
bool weir_snapshot_step(weir_snapshot *snapshot, bool *moved, weir_error *err);
/* Accepts one that is not under way. */
void weir_snapshot_end(weir_snapshot *snapshot);

#endif
