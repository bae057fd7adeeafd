/* What a user's transaction has asked for that depends on how it ends: messages to publish, and offsets to commit.
 * One thread uses it at a time. */
#ifndef WEIR_TRANSACTION_H
#define WEIR_TRANSACTION_H

#include "procedures/database.h"

typedef struct weir_transaction weir_transaction;

/* NULL when memory is out. */
weir_transaction *weir_transaction_new(weir_database *database);
/* The bytes for the metadata key WEIR_METADATA_MESSAGES; empty if nothing has been published. They hold until the next
 * procedure call in the transaction. */
weir_text weir_transaction_messages(const weir_transaction *transaction);

typedef enum {
    WEIR_ROLLED_BACK,
    WEIR_COMMITTED,         /* with no enriched log entry that holds all its messages */
    WEIR_COMMITTED_WITH_LOG /* with one */
} weir_ending;

/* Frees the transaction. A failure means that its messages could not be stored, and must fail the client's commit. */
bool weir_transaction_end(weir_transaction *transaction, weir_ending ending, weir_error *err);

#endif
