/* Where published messages wait when their transaction left no log entry to carry them. Each frame is one
 * transaction's messages after a stamp: the id of the transaction that they follow in the stream. Safe from any
 * thread. */
#ifndef WEIR_OUTBOX_H
#define WEIR_OUTBOX_H

#include "core/thread.h"
#include "listener/journal.h"

typedef struct {
    weir_monitor lock;
    weir_journal journal;
    weir_error fault;       /* while set, nothing is added or read */
    int64_t floor;          /* no new stamp is lower */
    int64_t synced;         /* the offset up to which frames are durable */
    int64_t unsynced_stamp; /* no frame after that has a lower stamp */
    bool syncing, reserved;
} weir_outbox;

/* A failure to open shows in every later call. */
void weir_outbox_open(weir_outbox *outbox, const char *directory);
void weir_outbox_close(weir_outbox *outbox);

/* Returns once the messages are durable. Threads that arrive together share one sync. */
bool weir_outbox_add(weir_outbox *outbox, int64_t newest_transaction, weir_text messages, weir_error *err);
/* Fixes the stamp of the next frame before its messages are known, and makes others wait until it is filled, as it
 * must be. No messages give no frame. */
int64_t weir_outbox_reserve(weir_outbox *outbox, int64_t newest_transaction);
bool weir_outbox_fill(weir_outbox *outbox, weir_text messages, weir_error *err);
/* Gives the offset up to which frames may be read, and lowers `transaction` until no later frame can be stamped
 * before it. */
bool weir_outbox_fence(weir_outbox *outbox, int64_t *transaction, int64_t *end, weir_error *err);
bool weir_outbox_read(weir_outbox *outbox, int64_t from, int64_t until, weir_arena *arena, weir_frames *frames,
                      weir_error *err);
void weir_outbox_trim(weir_outbox *outbox, int64_t offset);
int64_t weir_outbox_end(weir_outbox *outbox);
/* Gives up all that it holds, and clears a fault. */
bool weir_outbox_erase(weir_outbox *outbox, weir_error *err);

static inline int64_t weir_outbox_stamp(const weir_frame *frame)
{
    return weir_get_i64(&(weir_reader){.rest = frame->bytes});
}

static inline weir_text weir_outbox_messages(const weir_frame *frame)
{
    return weir_reader_at(frame->bytes, sizeof(int64_t)).rest;
}

#endif
