/* Sends whole documents (docs/documents.md).
 *
 * A document is read from the store, so it is no function of a log entry, and cannot be made again under the same id.
 * It therefore joins the stream as a published message does, through the outbox, where it is fixed for good. The head
 * of the stream notes what each entry affects, and is never stored before those documents are. After a crash some are
 * read and sent a second time, as they are by then, so the last record for a key always ends up equal to the graph. */
#ifndef WEIR_DOCUMENTS_H
#define WEIR_DOCUMENTS_H

#include "core/flow.h"
#include "listener/outbox.h"
#include "listener/recorder.h"
#include "listener/topic.h"

typedef struct weir_feed weir_feed;

/* The first four members need setting. */
typedef struct {
    weir_flow *flow;
    weir_outbox *outbox;
    const char *directory;
    const atomic_bool *cancel;

    weir_feed *feeds; /* one for each topic */
    bool recalled;    /* the state file has been read */
    int64_t written;  /* the outbox's end after the last document */
    int64_t vouched;  /* the documents of this transaction and all earlier ones are in Kafka */
    struct {
        int64_t transaction, outbox;
    } awaited;
} weir_documents;

/* For the entry that the recorder has begun. Noting one twice does no harm. */
bool weir_documents_note(weir_documents *documents, weir_recorder *recorder, weir_error *err);
/* For a node that a snapshot has met. */
bool weir_documents_note_stored(weir_documents *documents, const weir_route *route, const weir_change *node,
                                weir_error *err);
/* Puts what has been noted, and what is no longer held back, in the outbox. Sets `moved` if there was any. */
bool weir_documents_send(weir_documents *documents, bool *moved, weir_error *err);
/* Makes all that has been noted durable. Must succeed before the head is stored. */
bool weir_documents_save(weir_documents *documents, weir_error *err);
/* The last transaction, up to `oldest`, whose documents have reached Kafka or are held back as echoes. */
int64_t weir_documents_vouch(weir_documents *documents, const weir_place *oldest, const weir_place *head);
/* For a new epoch, in which a document is sent even if it has been before. */
void weir_documents_start_over(weir_documents *documents);
void weir_documents_free(weir_documents *documents);

#endif
