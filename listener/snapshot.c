#include "listener/snapshot.h"

#include "core/wire.h"

#include <stdio.h>

#define CHUNK_SIZE (128 * WEIR_KIB)
#define MAX_WAITING (4 * (int64_t)WEIR_MIB)

typedef struct {
    weir_change entity, ends[2];
} stored_entity;

typedef struct {
    weir_snapshot *snapshot;
    weir_arena arena;
    weir_exchange exchange;
    WEIR_VECTOR(stored_entity) entities;
    int64_t next, high_id;
    weir_map ends; /* from an end node's id to its image, which its later changes replace */
    weir_map tallies;
    weir_buffer scratch, messages;
    weir_error *err;
} chunk;

static const weir_graph *graph_of(const weir_snapshot *snapshot)
{
    return snapshot->recorder->tokens.graph;
}

void weir_snapshot_end(weir_snapshot *snapshot)
{
    weir_key_index_clear(&snapshot->touched);
    snapshot->scanned = (weir_log_position){0};
    snapshot->ledger->snapshot.id = 0;
}

bool weir_snapshot_begin(weir_snapshot *snapshot, weir_text topic, weir_error *err)
{
    weir_ledger *ledger = snapshot->ledger;
    const weir_routes *routes = weir_history_routes(&ledger->history, INT64_MAX);
    weir_snapshot_progress progress = {.id = weir_wall_micros(), .taken = true, .log = ledger->head.log};
    if (ledger->snapshot.id != 0)
        return weir_fail(err, WEIR_EDATA,
                         "a snapshot is under way. To end it, run CALL streams.source.snapshot({cancel: true})");
    if (routes->all.count == 0)
        return weir_fail(err, WEIR_EDATA, "a snapshot needs change capture to be running");
    if (topic.data && !weir_routes_find(routes, topic))
        return weir_fail(err, WEIR_EDATA, "nothing is routed to the topic %.*s", WEIR_SHOW(topic));
    if (!weir_log_end(graph_of(snapshot), &(weir_log_position){0}, &progress.began_after, err))
        return false;
    snprintf(progress.topic, sizeof progress.topic, "%.*s", WEIR_ALL(topic));
    progress.outbox = weir_outbox_end(snapshot->outbox);
    weir_snapshot_end(snapshot);
    ledger->snapshot = progress;
    return true;
}

/* A chunk's records say how far the snapshot has got with it, in the form of a record id. */
static void put_mark(weir_buffer *headers, const weir_snapshot_progress *progress, int64_t next)
{
    weir_put_header(
        headers, WEIR_TEXT(WEIR_HEADER_SNAPSHOT),
        weir_text_of(weir_record_id_show((weir_record_id){progress->id, progress->in_relationships, next}).text));
}

static void take_mark(weir_snapshot_progress *progress, weir_text messages)
{
    weir_reader reader;
    weir_message message;
    if (!weir_messages_open(messages, &reader, &(weir_error){0}) || !weir_messages_next(&reader, &message))
        return;
    weir_reader headers = {.rest = message.headers};
    bool marked = weir_text_is(weir_get_sized(&headers), WEIR_HEADER_SNAPSHOT);
    weir_record_id mark = weir_record_id_parse(weir_get_sized(&headers));
    if (!marked || mark.epoch != progress->id)
        return;
    if (progress->in_relationships != (mark.transaction != 0))
        progress->high_id = 0;
    progress->in_relationships = mark.transaction != 0;
    progress->next = mark.position;
}

bool weir_snapshot_recover(weir_snapshot *snapshot, weir_error *err)
{
    weir_snapshot_progress *progress = &snapshot->ledger->snapshot;
    int64_t end = weir_outbox_end(snapshot->outbox);
    bool ok = true;
    while (ok && progress->id != 0 && progress->outbox < end) {
        weir_arena arena = {0};
        weir_frames frames = {0};
        ok = weir_outbox_read(snapshot->outbox, progress->outbox, end, &arena, &frames, err);
        WEIR_EACH (frame, frames) {
            take_mark(progress, weir_outbox_messages(frame));
            progress->outbox = frame->next;
        }
        weir_arena_free(&arena);
    }
    return ok;
}

static bool replace_end(chunk *part, const weir_change_reader *in, int32_t position, weir_image *end)
{
    weir_change node;
    if (!weir_change_read(in, position, WEIR_READ_ALL, &node))
        return false;
    weir_buffer_clear(&part->scratch);
    weir_wire_put_texts(&part->scratch, &node.after.labels);
    weir_wire_put(&part->scratch, &(weir_value){.kind = WEIR_MAP, .map = node.after.properties});
    weir_reader copy = {.rest = weir_arena_copy(&part->arena, weir_buffer_text(&part->scratch))};
    weir_value properties;
    if (!weir_buffer_check(&part->scratch, in->err) || !(copy.rest.data || weir_fail_memory(in->err)) ||
        !weir_wire_get_texts(&copy, &part->arena, &end->labels, in->err) ||
        !weir_wire_get(&copy, &part->arena, &properties, in->err))
        return false;
    end->properties = weir_as_members(&properties);
    return true;
}

static bool is_touched(chunk *part, const weir_change *change, bool *touched)
{
    bool ok = weir_key_index_find(&part->snapshot->touched, 2 * change->id + change->is_relationship, 0, &part->scratch,
                                  part->err);
    *touched = part->scratch.size > 0;
    return ok;
}

static bool scan_entry(chunk *part, const weir_change_reader *in)
{
    for (size_t i = 0; in->entry->capture == WEIR_CAPTURE_FULL && i < weir_change_count(in->entry); i++) {
        int32_t position = weir_change_position(in->entry, i);
        weir_change change;
        bool real = false;
        bool known = false;
        weir_arena_reset(in->arena);
        if (!weir_change_read(in, position, WEIR_READ_IDENTITY, &change) || !weir_change_is_real(in, position, &real) ||
            !is_touched(part, &change, &known))
            return false;
        if (change.operation == WEIR_UNTOUCHED)
            continue;
        weir_image *end = change.is_relationship ? NULL : weir_map_get(&part->ends, WEIR_BYTES_OF(change.id));
        if ((end && !replace_end(part, in, position, end)) ||
            (real && !known &&
             !weir_key_index_add(&part->snapshot->touched, 2 * change.id + change.is_relationship, 1, WEIR_TEXT("+"),
                                 in->err)))
            return false;
    }
    return true;
}

static bool scan_until(chunk *part, int64_t until)
{
    weir_snapshot *snapshot = part->snapshot;
    weir_log_batch batch = {0};
    weir_arena scratch = {0};
    bool ok = true;
    while (ok && snapshot->scanned.transaction < until) {
        ok = (!*snapshot->recorder->end_keys.cancel || weir_fail(part->err, WEIR_ERETRY, "the source is stopping")) &&
             weir_log_read(graph_of(snapshot), &snapshot->scanned, until, &batch, part->err);
        WEIR_EACH (entry, batch.entries) {
            ok = ok && weir_history_learn(&snapshot->ledger->history, entry, part->err) &&
                 (entry->end.transaction <= snapshot->ledger->snapshot.began_after ||
                  scan_entry(part, &(weir_change_reader){entry, &snapshot->recorder->tokens, &scratch, part->err}));
            if (ok)
                snapshot->scanned = entry->end;
        }
    }
    weir_arena_free(&scratch);
    weir_log_batch_free(&batch);
    return ok;
}

static bool get_entity(chunk *part, int64_t id, weir_change *change)
{
    weir_reader *reader = &part->exchange.answer;
    *change = (weir_change){.id = id, .operation = WEIR_CREATED};
    bool ok = weir_wire_get_texts(reader, &part->arena, &change->after.labels, part->err) &&
              weir_wire_get_members(reader, &part->arena, &change->after.properties, part->err);
    weir_texts_sort(&change->after.labels);
    return ok;
}

static bool get_end(chunk *part, weir_change *end)
{
    if (!get_entity(part, weir_get_i64(&part->exchange.answer), end))
        return false;
    weir_map_entry *entry = weir_map_entry_for(&part->ends, &part->arena, WEIR_BYTES_OF(end->id));
    if (entry && !entry->value)
        entry->value = WEIR_NEW(&part->arena, weir_image, 1);
    if (!entry || !entry->value)
        return weir_fail_memory(part->err);
    *(weir_image *)entry->value = end->after;
    return true;
}

/* Request: whether for relationships, the first id, a size, and the names of key properties. Reply: the high id; for
 * each entity its id, labels and properties, and likewise a relationship's ends; then -1 and the next id. */
static bool read_store(chunk *part)
{
    const weir_snapshot_progress *progress = &part->snapshot->ledger->snapshot;
    weir_exchange *exchange = &part->exchange;
    weir_texts key_names;
    if (!weir_history_key_names(&part->snapshot->ledger->history, &part->arena, &key_names))
        return weir_fail_memory(part->err);
    weir_put_u8(&exchange->request, progress->in_relationships);
    weir_put_i64(&exchange->request, progress->next);
    weir_put_i64(&exchange->request, (int64_t)CHUNK_SIZE);
    weir_wire_put_texts(&exchange->request, &key_names);
    if (!weir_graph_call(graph_of(part->snapshot), WEIR_GRAPH_READ_ENTITIES, exchange, part->err)) {
        part->err->code = WEIR_ERETRY;
        return false;
    }
    part->high_id = weir_get_i64(&exchange->answer);
    for (int64_t id = weir_get_i64(&exchange->answer); id >= 0; id = weir_get_i64(&exchange->answer)) {
        stored_entity stored = {0};
        if (!get_entity(part, id, &stored.entity) ||
            (progress->in_relationships && (!get_end(part, &stored.ends[0]) || !get_end(part, &stored.ends[1]))))
            return false;
        stored.entity.is_relationship = progress->in_relationships;
        if (!WEIR_PUSH(&part->arena, part->entities, stored))
            return weir_fail_memory(part->err);
    }
    part->next = weir_get_i64(&exchange->answer);
    return weir_reader_check(&exchange->answer, "a snapshot's chunk", part->err);
}

static bool drop_touched(chunk *part)
{
    size_t kept = 0;
    WEIR_EACH (stored, part->entities) {
        bool touched = false;
        if (!is_touched(part, &stored->entity, &touched))
            return false;
        for (int i = 0; stored->entity.is_relationship && i < 2; i++)
            stored->ends[i].after = *(const weir_image *)weir_map_get(&part->ends, WEIR_BYTES_OF(stored->ends[i].id));
        if (!touched)
            part->entities.items[kept++] = *stored;
    }
    part->entities.count = kept;
    return true;
}

static bool add_message(chunk *part, const weir_route *route, bool counting)
{
    weir_tally *tally = weir_tally_of(&part->tallies, &part->arena, route);
    if (!tally)
        return weir_fail_memory(part->err);
    weir_record record;
    tally->events += counting;
    if (counting)
        return true;
    if (!weir_recorder_write(part->snapshot->recorder, route, tally->written++, tally->events, &record, part->err))
        return false;
    weir_buffer_clear(&part->scratch);
    put_mark(&part->scratch, &part->snapshot->ledger->snapshot, part->next);
    weir_put_text(&part->scratch, record.headers);
    weir_messages_add(&part->messages, &(weir_message){.topic = route->topic,
                                                       .partition = record.partition,
                                                       .key = record.key,
                                                       .value = record.value,
                                                       .headers = weir_buffer_text(&part->scratch)});
    return weir_buffer_check(&part->scratch, part->err) && weir_buffer_check(&part->messages, part->err);
}

static bool write_messages(chunk *part, int64_t stamp)
{
    const char *only = part->snapshot->ledger->snapshot.topic;
    weir_log_entry entry = {.end = {.transaction = stamp, .commit_time = weir_wall_micros() / 1000},
                            .user = WEIR_TEXT("")};
    weir_route_list routes;
    for (int counting = 1; counting >= 0; counting--) {
        WEIR_EACH (stored, part->entities) {
            if (!weir_recorder_select_stored(part->snapshot->recorder, &entry, &stored->entity, stored->ends, &routes,
                                             part->err))
                return false;
            WEIR_EACH (route, routes)
                if ((!only[0] || weir_text_is((*route)->topic, only)) && !add_message(part, *route, counting))
                    return false;
        }
    }
    return true;
}

/* They go before the chunk, whose mark tells a recovery that they have gone. */
static bool send_documents(chunk *part)
{
    const weir_ledger *ledger = part->snapshot->ledger;
    const char *only = ledger->snapshot.topic;
    const weir_routes *routes = weir_history_routes(&ledger->history, INT64_MAX);
    WEIR_EACH (route, routes->of_documents)
        WEIR_EACH (stored, part->entities)
            if (!stored->entity.is_relationship && (!only[0] || weir_text_is((*route)->topic, only)) &&
                !weir_documents_note_stored(part->snapshot->documents, *route, &stored->entity, part->err))
                return false;
    return weir_documents_send(part->snapshot->documents, &(bool){false}, part->err);
}

/* Nothing is added if a constraint has come meanwhile, since the ends may lack its properties. */
static bool add_chunk(chunk *part, bool *added)
{
    weir_snapshot *snapshot = part->snapshot;
    const weir_graph *graph = graph_of(snapshot);
    weir_log_position closed;
    int64_t newest = 0;
    weir_texts names[2];
    if (!weir_log_end(graph, &closed, NULL, part->err) || !scan_until(part, closed.transaction) ||
        !(weir_history_key_names(&snapshot->ledger->history, &part->arena, &names[0]) || weir_fail_memory(part->err)) ||
        !read_store(part) || !send_documents(part) || !weir_log_end(graph, &closed, &newest, part->err))
        return false;
    int64_t stamp = weir_outbox_reserve(snapshot->outbox, newest);
    bool ok =
        weir_log_await(graph, stamp, snapshot->recorder->end_keys.cancel, part->err) && scan_until(part, stamp) &&
        (weir_history_key_names(&snapshot->ledger->history, &part->arena, &names[1]) || weir_fail_memory(part->err));
    *added = ok && names[1].count == names[0].count;
    ok = ok && (!*added || (drop_touched(part) && write_messages(part, stamp)));
    weir_error unused;
    return weir_outbox_fill(snapshot->outbox, ok ? weir_buffer_text(&part->messages) : WEIR_NO_TEXT,
                            ok ? part->err : &unused) &&
           ok;
}

bool weir_snapshot_step(weir_snapshot *snapshot, bool *moved, weir_error *err)
{
    weir_ledger *ledger = snapshot->ledger;
    weir_snapshot_progress *progress = &ledger->snapshot;
    if (progress->id == 0)
        return true;
    /* No chunk is unaccounted for, so a recovery need not look at what the outbox may by then have dropped. */
    progress->outbox = weir_outbox_end(snapshot->outbox);
    if (progress->outbox - weir_ledger_oldest(ledger).outbox > MAX_WAITING)
        return true;
    if (weir_history_routes(&ledger->history, INT64_MAX)->all.count == 0)
        return weir_fail(err, WEIR_EFATAL, "change capture was switched off");
    if (snapshot->scanned.transaction == 0)
        snapshot->scanned = progress->log;
    chunk part = {snapshot, .err = err};
    bool added = false;
    bool ok = add_chunk(&part, &added);
    if (ok && added) {
        progress->next = part.next;
        progress->entities += (int64_t)part.entities.count;
        progress->outbox = weir_outbox_end(snapshot->outbox);
        /* Whatever is given a higher id than this is new, and has its live event. */
        if (progress->high_id == 0)
            progress->high_id = part.high_id;
    }
    if (ok && added && progress->next >= WEIR_MIN(progress->high_id, part.high_id)) {
        if (progress->in_relationships)
            weir_snapshot_end(snapshot);
        progress->in_relationships = true;
        progress->next = progress->high_id = 0;
    }
    *moved |= ok;
    weir_arena_free(&part.arena);
    weir_exchange_free(&part.exchange);
    weir_buffer_free(&part.scratch);
    weir_buffer_free(&part.messages);
    return ok;
}
