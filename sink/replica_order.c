#include "sink/replica_order.h"

#include <stdlib.h>

enum {
    /* How long other partitions get to show a lower number, where the numbering is taken up. */
    SETTLE_MS = 1000,
    OVERDUE_MS = 5000,
    /* The source's numbers jump at least this far when it declares that it has left changes out. */
    DECLARED_JUMP = 1000000,
    /* Above this, partitions that hold more than their share are paused. */
    BUFFER_BYTES = 24 << 20,
    RECORD_OVERHEAD = 512
};

typedef struct held {
    struct held *next;
    weir_arrival record;
} held;

typedef struct {
    held *first, *last;
    size_t count, bytes;
} queue;

typedef struct {
    queue waiting;
    int64_t backlog_end;
    bool behind, at_end, paused;
    weir_record_id last_id;
} partition_state;

typedef struct {
    weir_order_mark mark;
    struct {
        partition_state *items;
        size_t count;
    } partitions;
    bool in_transaction;
    int64_t stuck_since; /* or zero */
} topic_state;

struct weir_replica_order {
    weir_arena arena;
    weir_order_port port;
    struct {
        topic_state *items;
        size_t count;
    } topics;
    size_t partition_count, waiting_bytes, open_topics, behind_and_empty;
    weir_record_id open_id;
    queue gathering, whole;
};

static size_t weight(const weir_arrival *record)
{
    return record->size + RECORD_OVERHEAD;
}

static void enqueue(queue *line, held *entry)
{
    entry->next = NULL;
    *(line->first ? &line->last->next : &line->first) = entry;
    line->last = entry;
    line->count++;
    line->bytes += weight(&entry->record);
}

static held *dequeue(queue *line)
{
    held *entry = line->first;
    line->first = entry->next;
    line->count--;
    line->bytes -= weight(&entry->record);
    return entry;
}

weir_replica_order *weir_replica_order_new(const weir_order_topic *topics, size_t count, weir_order_port port)
{
    weir_replica_order *order = calloc(1, sizeof *order);
    if (!order)
        return NULL;
    order->port = port;
    order->topics.items = WEIR_NEW(&order->arena, topic_state, count);
    for (size_t t = 0; order->topics.items && t < count; t++) {
        partition_state *partitions = WEIR_NEW(&order->arena, partition_state, topics[t].partitions);
        if (!partitions)
            break;
        for (size_t p = 0; p < topics[t].partitions; p++) {
            partitions[p].backlog_end = topics[t].ends[p];
            partitions[p].behind = topics[t].starts[p] < topics[t].ends[p];
            order->behind_and_empty += partitions[p].behind;
        }
        order->topics.items[order->topics.count++] =
            (topic_state){.mark = topics[t].mark, .partitions = {partitions, topics[t].partitions}};
        order->partition_count += topics[t].partitions;
    }
    if (order->topics.count == count)
        return order;
    weir_replica_order_free(order);
    return NULL;
}

static void discard(const weir_replica_order *order, queue *line)
{
    while (line->first) {
        held *entry = dequeue(line);
        order->port.discard(entry->record.message);
        free(entry);
    }
}

void weir_replica_order_free(weir_replica_order *order)
{
    if (!order)
        return;
    WEIR_EACH (topic, order->topics)
        WEIR_EACH (partition, topic->partitions)
            discard(order, &partition->waiting);
    discard(order, &order->gathering);
    discard(order, &order->whole);
    weir_arena_free(&order->arena);
    free(order);
}

static void set_paused(weir_replica_order *order, const weir_arrival *record, partition_state *partition, bool paused)
{
    if (partition->paused != paused)
        order->port.pause(order->port.context, record->topic, record->partition, paused);
    partition->paused = paused;
}

static bool is_awaited(const partition_state *partition)
{
    return partition->behind && !partition->waiting.first;
}

bool weir_replica_order_add(weir_replica_order *order, const weir_arrival *arrival)
{
    held *entry = malloc(sizeof *entry);
    if (!entry)
        return false;
    entry->record = *arrival;
    partition_state *partition = &order->topics.items[arrival->topic].partitions.items[arrival->partition];
    order->behind_and_empty -= is_awaited(partition);
    enqueue(&partition->waiting, entry);
    partition->at_end = false;
    partition->behind = arrival->offset + 1 < partition->backlog_end;
    order->waiting_bytes += weight(arrival);
    if (order->waiting_bytes > BUFFER_BYTES && partition->waiting.bytes > BUFFER_BYTES / order->partition_count)
        set_paused(order, arrival, partition, true);
    return true;
}

void weir_replica_order_reached_end(weir_replica_order *order, size_t topic, size_t partition)
{
    partition_state *state = &order->topics.items[topic].partitions.items[partition];
    order->behind_and_empty -= is_awaited(state);
    state->at_end = true;
    state->behind = false;
}

/* Other producers' records have only their times to go by. */
static bool precedes(const weir_arrival *a, const weir_arrival *b)
{
    if (a->sequence && b->sequence)
        return weir_record_id_compare(a->id, b->id) < 0;
    return a->sequence || b->sequence ? !a->sequence : a->timestamp < b->timestamp;
}

/* What the first waiting records of a topic's partitions say. */
typedef struct {
    const weir_arrival *earliest;
    int64_t highest;
    bool all_present, none_coming;
} front;

static front front_of(const topic_state *topic)
{
    front seen = {.all_present = true, .none_coming = true};
    WEIR_EACH (partition, topic->partitions) {
        const weir_arrival *head = partition->waiting.first ? &partition->waiting.first->record : NULL;
        seen.all_present &= head != NULL;
        seen.none_coming &= head || partition->at_end;
        if (head && (!seen.earliest || precedes(head, seen.earliest)))
            seen.earliest = head;
        if (head)
            seen.highest = WEIR_MAX(seen.highest, head->sequence);
    }
    return seen;
}

typedef enum { UNNUMBERED, REPEAT, NEXT, FIRST, SPARSE, AFTER_GAP } standing;

static bool is_covered(weir_record_id id, weir_record_id by)
{
    return id.epoch == by.epoch && weir_record_id_compare(id, by) <= 0;
}

static standing standing_of(const topic_state *topic, const weir_arrival *record)
{
    const weir_order_mark *mark = &topic->mark;
    if (!record->sequence)
        return UNNUMBERED;
    if (is_covered(record->id, topic->partitions.items[record->partition].last_id))
        return REPEAT;
    if (record->compact)
        return UNNUMBERED;
    /* From before the numbering was taken up, or from another source: it may never have been applied. */
    if (weir_record_id_compare(record->id, mark->id) <= 0)
        return is_covered(record->id, mark->id) && record->sequence > mark->dense_from ? REPEAT : UNNUMBERED;
    if (record->sequence - 1 == mark->sequence)
        return NEXT;
    if (mark->sequence == 0 || record->sequence <= mark->sequence)
        return FIRST;
    return record->sequence <= mark->dense_from ? SPARSE : AFTER_GAP;
}

static bool same_transaction(weir_record_id a, weir_record_id b)
{
    return a.epoch == b.epoch && a.transaction == b.transaction;
}

static bool may_go(const weir_replica_order *order, topic_state *topic, const front *seen, int64_t now)
{
    standing kind = seen->earliest ? standing_of(topic, seen->earliest) : AFTER_GAP;
    bool settled = topic->stuck_since && now - topic->stuck_since >= SETTLE_MS;
    bool ready = kind == FIRST    ? seen->all_present || (seen->none_coming && settled)
                 : kind == SPARSE ? seen->none_coming
                                  : kind != AFTER_GAP;
    if (!ready && !topic->stuck_since && (seen->earliest || topic->in_transaction))
        topic->stuck_since = now;
    return ready &&
           (order->open_topics == 0 || topic->in_transaction || same_transaction(seen->earliest->id, order->open_id));
}

static void advance(weir_replica_order *order, topic_state *topic, const front *seen)
{
    standing kind = standing_of(topic, seen->earliest);
    partition_state *partition = &topic->partitions.items[seen->earliest->partition];
    held *entry = dequeue(&partition->waiting);
    weir_arrival *record = &entry->record;
    order->waiting_bytes -= weight(record);
    order->behind_and_empty += is_awaited(partition);
    if (partition->waiting.bytes <= BUFFER_BYTES / order->partition_count / 2)
        set_paused(order, record, partition, false);
    if (record->sequence && kind != REPEAT)
        partition->last_id = record->id;
    if (kind != UNNUMBERED && kind != REPEAT) {
        int64_t dense_from = kind == FIRST && topic->mark.sequence ? 0 : topic->mark.dense_from;
        if (kind == FIRST && record->sequence > 1)
            dense_from = WEIR_MAX(dense_from, seen->highest);
        topic->mark = (weir_order_mark){record->sequence, dense_from, record->id};
        /* Where numbers may be missing, so may the record that ends the transaction. */
        bool open = !record->last && record->sequence >= dense_from;
        order->open_topics = order->open_topics - topic->in_transaction + open;
        order->open_id = record->id;
        topic->in_transaction = open;
        topic->stuck_since = 0;
    }
    record->repeat = kind == REPEAT;
    record->mark = topic->mark;
    record->continues = order->gathering.count > 0;
    enqueue(&order->gathering, entry);
}

static bool gather_one(weir_replica_order *order, int64_t now)
{
    /* A backlog that is on its way may hold something earlier than all that is here. */
    bool backlog_due = order->behind_and_empty > 0;
    topic_state *chosen = NULL;
    front best = {0};
    WEIR_EACH (topic, order->topics) {
        front seen = front_of(topic);
        if (backlog_due && (order->topics.count > 1 || !seen.earliest || standing_of(topic, seen.earliest) != NEXT))
            return false;
        if (may_go(order, topic, &seen, now) && (!chosen || precedes(seen.earliest, best.earliest))) {
            chosen = topic;
            best = seen;
        }
    }
    if (chosen)
        advance(order, chosen, &best);
    return chosen;
}

bool weir_replica_order_take(weir_replica_order *order, int64_t now, weir_arrival *arrival)
{
    while (!order->whole.first && gather_one(order, now)) {
        queue *gathered = &order->gathering;
        if (order->open_topics == 0 || gathered->count >= WEIR_WHOLE_RECORDS ||
            gathered->bytes - gathered->count * RECORD_OVERHEAD >= WEIR_WHOLE_BYTES) {
            order->whole = *gathered;
            *gathered = (queue){0};
        }
    }
    if (!order->whole.first)
        return false;
    held *entry = dequeue(&order->whole);
    *arrival = entry->record;
    free(entry);
    return true;
}

bool weir_replica_order_gap(const weir_replica_order *order, int64_t now, weir_gap *gap)
{
    WEIR_EACH (topic, order->topics) {
        front seen = front_of(topic);
        if (!topic->stuck_since ||
            (seen.earliest ? standing_of(topic, seen.earliest) != AFTER_GAP : !topic->in_transaction))
            continue;
        int64_t waited = now - topic->stuck_since;
        *gap = (weir_gap){(size_t)(topic - order->topics.items), topic->mark.sequence + 1,
                          seen.earliest ? seen.earliest->sequence : 0, false};
        /* A partition's numbers ascend, so once each has shown a later one, none can have this one. */
        gap->for_good = seen.all_present ||
                        (seen.none_coming && gap->next - topic->mark.sequence >= DECLARED_JUMP && waited >= SETTLE_MS);
        if (gap->for_good || (seen.none_coming && waited >= OVERDUE_MS))
            return true;
    }
    return false;
}
