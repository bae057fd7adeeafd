#include "procedures/database_parts.h"
#include "procedures/transaction_parts.h"

#include <stdlib.h>

#define MAX_MESSAGES_SIZE (512 * WEIR_MIB)
enum { COMMIT_PATIENCE_MS = 5000, MAX_GROUPS = 1000 };

typedef struct {
    weir_kafka_options options;
    const char *group;
    weir_offsets offsets;
} group_offsets;

struct weir_transaction {
    weir_database *database;
    bool publishing;
    weir_buffer messages;
    weir_arena arena;
    WEIR_VECTOR(group_offsets *) groups;
};

weir_transaction *weir_transaction_new(weir_database *database)
{
    weir_transaction *transaction = calloc(1, sizeof *transaction);
    if (transaction)
        transaction->database = database;
    return transaction;
}

weir_text weir_transaction_messages(const weir_transaction *transaction)
{
    return weir_buffer_text(&transaction->messages);
}

bool weir_transaction_publish(weir_transaction *transaction, const weir_message *message, weir_error *err)
{
    weir_source *source = transaction->database->source;
    weir_buffer *messages = &transaction->messages;
    size_t size = messages->size;
    if (!weir_source_admit(source, err) || !weir_source_admit_topic(source, message->topic, err))
        return false;
    if (size + message->key.size + message->value.size + message->headers.size + message->claims.key.size +
            message->claims.value.size >
        MAX_MESSAGES_SIZE)
        return weir_fail(err, WEIR_EDATA,
                         "one transaction can publish %zu MiB at most. Use CALL { ... } IN TRANSACTIONS",
                         MAX_MESSAGES_SIZE / WEIR_MIB);
    if (!transaction->publishing)
        weir_source_begin_publishing(source);
    transaction->publishing = true;
    weir_messages_add(messages, message);
    if (!messages->failed)
        return true;
    messages->size = size;
    messages->failed = false;
    return weir_fail_memory(err);
}

static group_offsets *add_group(weir_transaction *transaction, const weir_kafka_options *options, const char *group,
                                const char *topic, size_t partitions, weir_error *err)
{
    weir_arena *arena = &transaction->arena;
    group_offsets *added = WEIR_NEW(arena, group_offsets, 1);
    if (!added)
        return NULL;
    added->group = weir_arena_copy(arena, weir_text_of(group)).data;
    added->offsets = (weir_offsets){weir_arena_copy(arena, weir_text_of(topic)).data,
                                    WEIR_NEW(arena, int64_t, partitions), partitions};
    WEIR_EACH (offset, added->offsets)
        *offset = WEIR_NO_OFFSET;
    return added->group && added->offsets.topic && added->offsets.items &&
                   weir_kafka_options_copy(options, arena, &added->options, err) &&
                   WEIR_PUSH(arena, transaction->groups, added)
               ? added
               : NULL;
}

const weir_offsets *weir_transaction_offsets(weir_transaction *transaction, const weir_kafka_options *options,
                                             const char *group, const char *topic, size_t partitions, weir_error *err)
{
    WEIR_EACH (known, transaction->groups)
        if (strcmp((*known)->group, group) == 0 && strcmp((*known)->offsets.topic, topic) == 0 &&
            (*known)->offsets.count == partitions && weir_kafka_options_equal(&(*known)->options, options))
            return &(*known)->offsets;
    if (transaction->groups.count >= MAX_GROUPS) {
        weir_error_set(err, WEIR_EDATA, "one transaction can consume from %d topics and groups at most", MAX_GROUPS);
        return NULL;
    }
    const group_offsets *added = add_group(transaction, options, group, topic, partitions, err);
    if (!added)
        (void)weir_fail_memory(err);
    return added ? &added->offsets : NULL;
}

/* The transaction has committed, so a failure only means that its records will be read again. */
static void commit_offsets(weir_database *database, const group_offsets *pending)
{
    weir_error err;
    weir_client *client =
        weir_client_new(&(weir_client_plan){.type = RD_KAFKA_PRODUCER, .options = &pending->options}, &err);
    if (!client || !weir_admin_commit(client, pending->group, (weir_patience){COMMIT_PATIENCE_MS, &database->stopping},
                                      &pending->offsets, &err))
        weir_report(database->graph, WEIR_WARNING, "streams.consume will read records of %s again: %s",
                    pending->offsets.topic, err.message);
    weir_client_free(client);
}

bool weir_transaction_end(weir_transaction *transaction, weir_ending ending, weir_error *err)
{
    weir_database *database = transaction->database;
    weir_text unlogged = ending == WEIR_COMMITTED ? weir_transaction_messages(transaction) : WEIR_NO_TEXT;
    bool ok = unlogged.size == 0;
    if (weir_database_enter(database, err)) {
        ok = !transaction->publishing || weir_source_end_publishing(database->source, unlogged, err);
        WEIR_EACH (pending, transaction->groups)
            if (ok && ending != WEIR_ROLLED_BACK)
                commit_offsets(database, *pending);
        weir_database_leave(database);
    }
    weir_buffer_free(&transaction->messages);
    weir_arena_free(&transaction->arena);
    free(transaction);
    return ok || weir_fail_in(err, "the published messages could not be stored");
}
