/* The inside of a user's transaction, for the procedures that add to it. */
#ifndef WEIR_TRANSACTION_PARTS_H
#define WEIR_TRANSACTION_PARTS_H

#include "core/kafka_admin.h"
#include "listener/message.h"
#include "procedures/transaction.h"

bool weir_transaction_publish(weir_transaction *transaction, const weir_message *message, weir_error *err);

/* The offsets that a group is to be given if the transaction commits, each WEIR_NO_OFFSET at first. They live as long
 * as the transaction. NULL on failure. */
const weir_offsets *weir_transaction_offsets(weir_transaction *transaction, const weir_kafka_options *options,
                                             const char *group, const char *topic, size_t partitions, weir_error *err);

#endif
