#include "listener/dispatch.h"

#include "listener/parking.h"

#include <inttypes.h>

typedef WEIR_VECTOR(weir_topic *) topic_list;

/* One lane's turn. A unit is a log entry or an outbox frame. */
typedef struct {
    weir_dispatch *dispatch;
    weir_place place, limit; /* `place` is just before the present unit */
    bool is_head;
    size_t readers;
    bool stopped;        /* the present unit must be read again */
    topic_list involved; /* the lane's topics that have records in the unit */
    weir_error *err;
} lane;

static void leave(lane *turn, weir_topic *topic)
{
    topic->sent.place = turn->place;
    weir_topic_close_mark(topic);
    topic->reading = false;
    turn->readers--;
}

static void drop_out(lane *turn, weir_topic *topic)
{
    if (weir_delivery_is_lockstep(turn->dispatch->delivery))
        turn->stopped = true;
    else
        leave(turn, topic);
}

/* NULL if the topic is not in this lane. Sets `failed` if it cannot be added. */
static weir_topic *reader_named(lane *turn, weir_text name, bool *failed)
{
    weir_ledger *ledger = turn->dispatch->ledger;
    weir_topic *topic = weir_map_get(&ledger->topics.by_name, name);
    if (!topic && turn->is_head) {
        topic = weir_ledger_topic(ledger, name, turn->err);
        *failed |= !topic;
        if (topic) {
            topic->reading = true;
            turn->readers++;
        }
    }
    return topic && topic->reading ? topic : NULL;
}

static bool count_record(lane *turn, weir_text name, bool is_event)
{
    bool failed = false;
    weir_topic *topic = reader_named(turn, name, &failed);
    if (!topic)
        return !failed;
    if (topic->tally.records == 0 && !WEIR_PUSH(&turn->dispatch->arena, turn->involved, topic))
        return weir_fail_memory(turn->err);
    topic->tally.records++;
    topic->tally.events += is_event;
    return true;
}

static size_t first_step(const lane *turn)
{
    const weir_ledger *ledger = turn->dispatch->ledger;
    weir_record_id after = ledger->resumed_after;
    bool is_partial = after.epoch == ledger->epoch && after.transaction == turn->place.log.transaction + 1;
    return is_partial ? (size_t)after.position + 1 : 0;
}

static bool count_unit(lane *turn, size_t steps, weir_reader messages)
{
    weir_route_list routes;
    for (size_t step = first_step(turn); step < steps; step++) {
        if (!weir_recorder_select(&turn->dispatch->recorder, step, false, &routes, turn->err))
            return false;
        WEIR_EACH (route, routes)
            if (!count_record(turn, (*route)->topic, !turn->dispatch->recorder.tombstone))
                return false;
    }
    for (weir_message message; weir_messages_next(&messages, &message);)
        if (!count_record(turn, message.topic, false))
            return false;
    return weir_reader_check(&messages, "a list of published messages", turn->err);
}

static void offer(lane *turn, weir_topic *topic, weir_record *record)
{
    topic->tally.written++;
    topic->sequence = record->sequence = topic->sent.sequence + topic->tally.written;
    record->last_of = topic->tally.written == topic->tally.records ? topic->tally.records : 0;
    if (!weir_delivery_offer(turn->dispatch->delivery, topic, record))
        drop_out(turn, topic);
}

static bool goes_on(const lane *turn)
{
    return !turn->stopped && turn->readers > 0;
}

static bool send_events(lane *turn, size_t steps, weir_record_id first)
{
    weir_recorder *recorder = &turn->dispatch->recorder;
    weir_route_list routes;
    bool failed = false;
    for (size_t step = first_step(turn); step < steps && goes_on(turn); step++) {
        if (!weir_recorder_select(recorder, step, true, &routes, turn->err))
            return false;
        WEIR_EACH (route, routes) {
            weir_topic *topic = reader_named(turn, (*route)->topic, &failed);
            weir_record record = {.id = {first.epoch, first.transaction, (int64_t)step}};
            if (!topic || turn->stopped)
                continue;
            if (!weir_recorder_write(recorder, *route, topic->tally.events_written, topic->tally.events, &record,
                                     turn->err))
                return false;
            topic->tally.events_written += !recorder->tombstone;
            offer(turn, topic, &record);
        }
    }
    return !failed;
}

static bool send_messages(lane *turn, weir_reader messages, weir_record_id id)
{
    weir_buffer *key = &turn->dispatch->key;
    bool failed = false;
    for (weir_message message; goes_on(turn) && weir_messages_next(&messages, &message); id.position++) {
        weir_topic *topic = reader_named(turn, message.topic, &failed);
        weir_record record = {.id = id,
                              .partition = message.partition,
                              .key = message.key,
                              .value = message.value,
                              .headers = message.headers,
                              .claims = message.claims};
        if (!topic)
            continue;
        if (message.default_key) {
            weir_buffer_clear(key);
            weir_put_default_key(key, id);
            if (!weir_buffer_check(key, turn->err))
                return false;
            record.key = weir_buffer_text(key);
        }
        offer(turn, topic, &record);
    }
    return !failed;
}

/* Counts first, since each record says how many its transaction has on its topic. */
static bool send_unit(lane *turn, size_t steps, weir_text published, weir_record_id first, const weir_place *after)
{
    weir_reader messages;
    turn->involved.count = 0;
    bool ok = weir_messages_open(published, &messages, turn->err) && count_unit(turn, steps, messages);
    bool wanted = false;
    WEIR_EACH (topic, turn->involved) {
        if (!weir_topic_can_read(*topic) || !weir_delivery_prepare(*topic))
            drop_out(turn, *topic);
        wanted |= (*topic)->reading;
    }
    if (ok && wanted)
        ok = send_events(turn, steps, first) &&
             send_messages(turn, messages,
                           (weir_record_id){first.epoch, first.transaction, first.position + (int64_t)steps});
    turn->stopped |= !ok;
    WEIR_EACH (each, turn->involved) {
        weir_topic *topic = *each;
        if (topic->reading && !turn->stopped)
            topic->sent.sequence += topic->tally.written;
        /* Part of a Neo4j transaction must never be committed. */
        if (turn->stopped && topic->tally.written > 0 && topic->sender && topic->sender->in_transaction)
            topic->sender->broken = true;
        memset(&topic->tally, 0, sizeof topic->tally);
    }
    if (!turn->stopped)
        turn->place = *after;
    if (turn->is_head)
        turn->dispatch->ledger->head = turn->place;
    return ok;
}

static bool pass_uncaptured(lane *turn, const weir_log_entry *entry)
{
    weir_ledger *ledger = turn->dispatch->ledger;
    const weir_routes *routes = turn->dispatch->recorder.routes;
    if (routes->all.count > 0 && entry->end.transaction > ledger->tolerated) {
        turn->dispatch->gap = WEIR_GAP_UNCAPTURED;
        return weir_fail(turn->err, WEIR_EFATAL,
                         "transaction %" PRId64 " changed data while %s, so its events cannot be made",
                         entry->end.transaction,
                         turn->dispatch->recorder.payload ? "the connector was not there" : "Weir was not installed");
    }
    /* The missing number tells a replica of the gap. */
    WEIR_EACH (route, routes->all) {
        weir_topic *topic = weir_map_get(&ledger->topics.by_name, (*route)->topic);
        if (topic && topic->reading)
            topic->sent.sequence++;
    }
    return true;
}

static bool send_entry(lane *turn, const weir_log_entry *entry)
{
    weir_dispatch *dispatch = turn->dispatch;
    dispatch->gap = WEIR_GAP_LOG;
    return weir_recorder_begin_entry(&dispatch->recorder, entry, turn->err) &&
           (!entry->changes_data || entry->capture == WEIR_CAPTURE_FULL || pass_uncaptured(turn, entry)) &&
           (!turn->is_head || weir_documents_note(&dispatch->documents, &dispatch->recorder, turn->err)) &&
           send_unit(turn, dispatch->recorder.steps.count,
                     dispatch->recorder.payload ? WEIR_NO_TEXT : weir_log_attachment(entry, WEIR_METADATA_MESSAGES),
                     (weir_record_id){dispatch->ledger->epoch, entry->end.transaction, 0},
                     &(weir_place){entry->end, turn->place.outbox});
}

static bool send_frame(lane *turn, const weir_frame *frame)
{
    turn->dispatch->gap = WEIR_GAP_OUTBOX;
    weir_record_id first = {turn->dispatch->ledger->epoch, turn->place.log.transaction,
                            WEIR_OUTBOX_POSITION + frame->offset};
    return send_unit(turn, 0, weir_outbox_messages(frame), first, &(weir_place){turn->place.log, frame->next});
}

static bool is_due(const lane *turn, const weir_frame *frame)
{
    return weir_outbox_stamp(frame) <= turn->place.log.transaction || frame->offset < turn->dispatch->ledger->overdue;
}

static bool read_units(lane *turn, int64_t oldest)
{
    weir_dispatch *dispatch = turn->dispatch;
    weir_frames frames = {0};
    dispatch->gap = WEIR_GAP_OUTBOX;
    if (turn->place.outbox != turn->limit.outbox &&
        !weir_outbox_read(dispatch->outbox, turn->place.outbox, turn->limit.outbox, &dispatch->arena, &frames,
                          turn->err))
        return false;
    /* The log must not be read past a frame that is not yet at hand. */
    int64_t until = turn->limit.log.transaction;
    const weir_frame *last = frames.count > 0 ? &frames.items[frames.count - 1] : NULL;
    if (last && last->next < turn->limit.outbox)
        until = is_due(turn, last) ? 0 : WEIR_MIN(until, weir_outbox_stamp(last));
    dispatch->gap = WEIR_GAP_LOG;
    if (!weir_log_read(dispatch->recorder.tokens.graph, &turn->place.log, until, &dispatch->batch, turn->err) ||
        !weir_recorder_begin_batch(&dispatch->recorder, &dispatch->batch, oldest, turn->err))
        return false;
    bool ok = true;
    for (size_t frame = 0, entry = 0; ok && !turn->stopped && (turn->is_head || turn->readers > 0);) {
        if (last && frame < frames.count && is_due(turn, &frames.items[frame]))
            ok = send_frame(turn, &frames.items[frame++]);
        else if (entry < dispatch->batch.entries.count)
            ok = send_entry(turn, &dispatch->batch.entries.items[entry++]);
        else
            break;
    }
    return ok;
}

static void enter(lane *turn)
{
    WEIR_EACH (topic, turn->dispatch->ledger->topics.all) {
        (*topic)->reading = weir_topic_can_read(*topic) && weir_place_compare(&(*topic)->sent.place, &turn->place) == 0;
        turn->readers += (*topic)->reading;
    }
}

static void leave_all(lane *turn)
{
    WEIR_EACH (topic, turn->dispatch->ledger->topics.all) {
        if ((*topic)->reading)
            leave(turn, *topic);
        weir_parking_sync(*topic);
    }
}

/* The lowest place above `after` from which a topic can read, or else the head. */
static weir_place next_lane(const weir_ledger *ledger, const weir_place *after)
{
    weir_place next = ledger->head;
    WEIR_EACH (topic, ledger->topics.all) {
        const weir_place *place = &(*topic)->sent.place;
        if (weir_topic_can_read(*topic) && (!after || weir_place_compare(place, after) > 0) &&
            weir_place_compare(place, &next) < 0)
            next = *place;
    }
    return next;
}

static bool all_can_read(const weir_ledger *ledger)
{
    WEIR_EACH (topic, ledger->topics.all)
        if (!weir_topic_can_read(*topic))
            return false;
    return true;
}

bool weir_dispatch_round(weir_dispatch *dispatch, const weir_place *end, bool *moved, weir_error *err)
{
    weir_ledger *ledger = dispatch->ledger;
    bool lockstep = weir_delivery_is_lockstep(dispatch->delivery);
    *moved = weir_delivery_is_open(dispatch->delivery) && weir_delivery_unpark(dispatch->delivery);
    if (!weir_delivery_is_open(dispatch->delivery) || (lockstep && !all_can_read(ledger)))
        return true;
    weir_place start = next_lane(ledger, NULL);
    int64_t oldest = start.log.transaction;
    weir_end_keys_trim(&dispatch->recorder.end_keys, oldest);
    for (bool ok = true;;) {
        lane turn = {dispatch, start, .is_head = weir_place_compare(&start, &ledger->head) == 0, .err = err};
        turn.limit = turn.is_head ? *end : next_lane(ledger, &start);
        if (turn.limit.log.transaction > start.log.transaction || turn.limit.outbox != start.outbox) {
            enter(&turn);
            ok = read_units(&turn, oldest);
            leave_all(&turn);
            weir_delivery_end_run(dispatch->delivery);
            weir_log_batch_clear(&dispatch->batch);
            weir_arena_reset(&dispatch->arena);
            *moved |= weir_place_compare(&turn.place, &start) != 0;
        }
        if (!ok || turn.is_head || lockstep)
            return ok;
        start = turn.limit;
    }
}

void weir_dispatch_pass(weir_dispatch *dispatch, const weir_log_position *position)
{
    lane turn = {dispatch, dispatch->ledger->head, .is_head = true};
    enter(&turn);
    turn.place.log = *position;
    dispatch->ledger->head = turn.place;
    leave_all(&turn);
}

void weir_dispatch_free(weir_dispatch *dispatch)
{
    weir_documents_free(&dispatch->documents);
    weir_recorder_free(&dispatch->recorder);
    weir_log_batch_free(&dispatch->batch);
    weir_arena_free(&dispatch->arena);
    weir_buffer_free(&dispatch->key);
}
