#include "core/log.h"

#include "core/json.h"
#include "core/wire.h"

#include <inttypes.h>
#include <unistd.h>

static weir_log_position get_position(weir_reader *reader)
{
    weir_log_position position = {.transaction = weir_get_i64(reader)};
    position.append_index = weir_get_i64(reader);
    position.checksum = weir_get_i64(reader);
    position.commit_time = weir_get_i64(reader);
    position.file = weir_get_i64(reader);
    position.offset = weir_get_i64(reader);
    return position;
}

bool weir_log_end(const weir_graph *graph, weir_log_position *closed, int64_t *newest, weir_error *err)
{
    WEIR_EXCHANGE(exchange);
    if (!weir_graph_call(graph, WEIR_GRAPH_LOG_END, &exchange, err))
        return false;
    *closed = get_position(&exchange.answer);
    if (newest)
        *newest = weir_get_i64(&exchange.answer);
    return true;
}

bool weir_log_start(const weir_graph *graph, weir_log_position *start, weir_error *err)
{
    WEIR_EXCHANGE(exchange);
    if (!weir_graph_call(graph, WEIR_GRAPH_LOG_START, &exchange, err))
        return false;
    *start = get_position(&exchange.answer);
    return true;
}

/* Request: the append index. The reply is empty if that entry has been pruned. */
bool weir_log_find(const weir_graph *graph, int64_t append_index, weir_log_position *position, weir_error *err)
{
    WEIR_EXCHANGE(exchange);
    weir_put_i64(&exchange.request, append_index);
    if (!weir_graph_call(graph, WEIR_GRAPH_LOG_FIND, &exchange, err))
        return false;
    if (exchange.reply.size > 0)
        *position = get_position(&exchange.answer);
    return true;
}

bool weir_log_before(const weir_graph *graph, int64_t transaction, weir_log_position *position, weir_error *err)
{
    weir_log_position closed;
    if (!weir_log_end(graph, &closed, NULL, err) || !weir_log_start(graph, position, err))
        return false;
    int64_t earliest = position->transaction + 1;
    /* Outside a cluster each transaction is one entry, so ids and indexes keep their distance. */
    if (transaction > earliest && transaction <= closed.transaction + 1 &&
        !weir_log_find(graph, closed.append_index - closed.transaction + transaction - 1, position, err))
        return false;
    return position->transaction == transaction - 1 ||
           weir_fail(err, WEIR_EDATA,
                     "the log does not have transaction %" PRId64 ": it runs from %" PRId64 " to %" PRId64, transaction,
                     earliest, closed.transaction);
}

bool weir_log_await(const weir_graph *graph, int64_t transaction, const atomic_bool *cancel, weir_error *err)
{
    for (weir_log_position closed; weir_log_end(graph, &closed, NULL, err); usleep(200)) {
        if (closed.transaction >= transaction)
            return true;
        if (*cancel)
            return weir_fail(err, WEIR_ERETRY, "Weir is stopping");
    }
    return false;
}

bool weir_log_verify(const weir_graph *graph, const weir_log_position *position, weir_error *err)
{
    weir_log_position found;
    if (!weir_log_end(graph, &found, NULL, err))
        return false;
    /* A position taken at the start of the log has no commit time, and nothing to compare. */
    if (found.transaction > position->transaction && position->commit_time != 0) {
        found = *position;
        if (!weir_log_find(graph, position->append_index, &found, err))
            return false;
    }
    bool same = found.transaction == position->transaction && found.commit_time == position->commit_time &&
                found.checksum == position->checksum;
    return same || (position->commit_time == 0 && found.transaction >= position->transaction) ||
           weir_fail(err, WEIR_EFATAL,
                     "the database has been restored or replaced: its log does not have the transaction %" PRId64
                     " that Weir last saw",
                     position->transaction);
}

/* A client can put values in its metadata that the value model lacks, and that must not stop the stream. The members
 * from such a value on are left out. Weir's own come first. */
static bool get_metadata(weir_reader *reader, weir_arena *arena, weir_members *metadata, weir_error *err)
{
    size_t count = weir_get_count(reader);
    *metadata = (weir_members){WEIR_NEW(arena, weir_member, count), 0};
    if (!metadata->items)
        return weir_fail_memory(err);
    for (; metadata->count < count; metadata->count++) {
        weir_member *member = &metadata->items[metadata->count];
        member->name = weir_get_sized(reader);
        if (!weir_wire_get(reader, arena, &member->value, err))
            return err->code != WEIR_ERETRY;
    }
    return true;
}

static weir_log_session get_session(weir_reader *reader)
{
    weir_log_session session = {.authenticated_user = weir_get_sized(reader)};
    session.protocol = weir_get_sized(reader);
    session.client = weir_get_sized(reader);
    session.server = weir_get_sized(reader);
    session.server_id = weir_get_sized(reader);
    session.start_time = weir_get_i64(reader);
    return session;
}

/* An entry: its end, whether it changes data, its constraint changes and its capture mode; then, if it is enriched,
 * the user, the session and the enrichment's five buffers, each sized. */
static bool get_entry(weir_reader *reader, weir_arena *arena, weir_log_entry *entry, weir_error *err)
{
    entry->end = get_position(reader);
    entry->changes_data = weir_get_u8(reader);
    if (!weir_constraints_get(reader, arena, &entry->constraint_changes, err))
        return false;
    entry->capture = (weir_capture)weir_get_u8(reader);
    if (entry->capture != WEIR_CAPTURE_OFF) {
        entry->user = weir_get_sized(reader);
        entry->session = get_session(reader);
        entry->entities = weir_get_sized(reader);
        entry->details = weir_get_sized(reader);
        entry->changes = weir_get_sized(reader);
        entry->values = weir_get_sized(reader);
        weir_reader metadata = {.rest = weir_get_sized(reader)};
        if (!get_metadata(&metadata, arena, &entry->metadata, err))
            return false;
    }
    return weir_reader_check(reader, "a log entry", err);
}

bool weir_log_read(const weir_graph *graph, const weir_log_position *from, int64_t until, weir_log_batch *batch,
                   weir_error *err)
{
    weir_log_batch_clear(batch);
    if (until <= from->transaction)
        return true;
    weir_exchange *exchange = &batch->exchange;
    weir_put_i64(&exchange->request, from->file);
    weir_put_i64(&exchange->request, from->offset);
    weir_put_i64(&exchange->request, until);
    weir_put_i64(&exchange->request, (int64_t)WEIR_MIB);
    if (!weir_graph_call(graph, WEIR_GRAPH_LOG_READ, exchange, err))
        return weir_fail_in(err, "cannot read the transaction log after transaction %" PRId64, from->transaction);
    while (exchange->answer.rest.size > 0) {
        weir_log_entry entry = {0};
        if (!get_entry(&exchange->answer, &batch->arena, &entry, err))
            return false;
        if (!WEIR_PUSH(&batch->arena, batch->entries, entry))
            return weir_fail_memory(err);
    }
    return (batch->entries.count > 0 && batch->entries.items[0].end.transaction == from->transaction + 1) ||
           weir_fail(err, WEIR_EFATAL, "the transaction log does not continue after transaction %" PRId64,
                     from->transaction);
}

void weir_log_batch_clear(weir_log_batch *batch)
{
    weir_arena_reset(&batch->arena);
    weir_buffer_clear(&batch->exchange.reply);
    memset(&batch->entries, 0, sizeof batch->entries);
}

void weir_log_batch_free(weir_log_batch *batch)
{
    weir_exchange_free(&batch->exchange);
    weir_arena_free(&batch->arena);
}

weir_text weir_log_attachment(const weir_log_entry *entry, const char *key)
{
    const weir_value *value = weir_members_find(entry->metadata, weir_text_of(key));
    return value && value->kind == WEIR_BYTES ? value->text : WEIR_NO_TEXT;
}

bool weir_log_backlog(const weir_graph *graph, const weir_log_position *from, int64_t *bytes, int64_t *free_bytes,
                      weir_error *err)
{
    WEIR_EXCHANGE(exchange);
    weir_put_i64(&exchange.request, from->file);
    weir_put_i64(&exchange.request, from->offset);
    if (!weir_graph_call(graph, WEIR_GRAPH_LOG_BACKLOG, &exchange, err))
        return false;
    *bytes = weir_get_i64(&exchange.answer);
    *free_bytes = weir_get_i64(&exchange.answer);
    return true;
}

bool weir_log_prune(const weir_graph *graph, int64_t file, weir_error *err)
{
    WEIR_EXCHANGE(exchange);
    weir_put_i64(&exchange.request, file);
    return weir_graph_call(graph, WEIR_GRAPH_LOG_PRUNE, &exchange, err);
}

void weir_log_position_put_json(weir_buffer *out, const weir_log_position *position)
{
    weir_put_u8(out, '{');
    weir_json_put_integer_member(out, "transaction", position->transaction);
    weir_json_put_integer_member(out, "appendIndex", position->append_index);
    weir_json_put_integer_member(out, "checksum", position->checksum);
    weir_json_put_integer_member(out, "commitTime", position->commit_time);
    weir_json_put_integer_member(out, "file", position->file);
    weir_json_put_integer_member(out, "offset", position->offset);
    weir_put_u8(out, '}');
}

weir_log_position weir_log_position_of(const weir_value *json)
{
    return (weir_log_position){
        .transaction = weir_as_integer(weir_field(json, "transaction")),
        .append_index = weir_as_integer(weir_field(json, "appendIndex")),
        .checksum = weir_as_integer(weir_field(json, "checksum")),
        .commit_time = weir_as_integer(weir_field(json, "commitTime")),
        .file = weir_as_integer(weir_field(json, "file")),
        .offset = weir_as_integer(weir_field(json, "offset")),
    };
}
