/* A session's reading thread: it decodes and prepares the next loads while the writers commit the last. */
#include "core/security/diagnosis.h"
#include "sink/session.h"

#include <inttypes.h>

enum {
    IDLE_WAIT_MS = 250,
    /* A fetch that meets a deleted topic is not repeated sooner, so nothing of a new topic can arrive within it. */
    TRUST_MS = 100,
    ADMIN_PATIENCE_MS = 5000,
    /* Each lane has up to three loads: one being filled, one waiting and one being written. */
    SESSION_LOAD_BYTES = 16 << 20,
    /* While all the sinks together hold more than the first, loads are cut at the second. */
    CROWDED_BYTES = 48 << 20,
    CROWDED_LOAD_BYTES = 1 << 20,
    ARRIVALS_AT_A_TIME = 20000
};

typedef struct {
    weir_session *session;
    const weir_description *description;
    weir_load filling[WEIR_MAX_LANES];
    weir_replica_order *order; /* or NULL */
    int64_t trusted_until;
    weir_trouble trouble;
} intake;

static void set_trouble(weir_session *session, const weir_trouble *trouble)
{
    WEIR_LOCKED(&session->lock);
    session->intake_trouble = *trouble;
}

/* Fails, with no error, if a topic is no longer the one that the session began with: its offsets would mean other
 * records. */
static bool confirm_topics(intake *in)
{
    weir_session *session = in->session;
    int64_t asked = weir_now();
    if (asked < in->trusted_until)
        return true;
    for (size_t i = 0; i < in->description->topics.count; i++) {
        const weir_session_topic *topic = &session->topics[i];
        weir_topic_facts facts;
        if (topic->ends.count > 0 &&
            !(weir_admin_describe(session->admin, topic->ends.topic,
                                  (weir_patience){ADMIN_PATIENCE_MS, &session->ended}, &facts, &in->trouble.error) &&
              weir_same_topic(&facts, &topic->facts)))
            return false;
    }
    /* A distant broker is asked less often, so that asking never takes much of the time. */
    in->trusted_until = asked + WEIR_MAX(TRUST_MS, WEIR_MIN(8 * (weir_now() - asked), 1000));
    return true;
}

static void hand_over(intake *in, size_t lane)
{
    in->session->context->commons->loaded_bytes += weir_load_weight(&in->filling[lane]);
    in->session->lanes[lane].waiting = in->filling[lane];
    in->filling[lane] = (weir_load){0};
    weir_monitor_notify(&in->session->lock);
}

static bool is_idle(const weir_lane *lane)
{
    return !lane->busy && lane->waiting.all.count == 0;
}

/* An idle writer takes whatever there is for it. Needs the lock. */
static void feed_idle(intake *in)
{
    for (size_t i = 0; i < in->session->lane_count; i++)
        if (in->filling[i].all.count > 0 && is_idle(&in->session->lanes[i]))
            hand_over(in, i);
}

static bool has_records(const intake *in)
{
    for (size_t i = 0; i < in->session->lane_count; i++)
        if (in->filling[i].all.count > 0)
            return true;
    return false;
}

static bool offer(intake *in)
{
    if (!has_records(in))
        return true;
    if (!confirm_topics(in))
        return false;
    WEIR_LOCKED(&in->session->lock);
    feed_idle(in);
    return true;
}

static bool hand_over_full(intake *in, size_t lane)
{
    weir_session *session = in->session;
    if (!confirm_topics(in))
        return false;
    WEIR_LOCKED(&session->lock);
    for (feed_idle(in); in->filling[lane].all.count > 0 && !session->ended; feed_idle(in)) {
        if (session->lanes[lane].waiting.all.count == 0)
            hand_over(in, lane);
        else
            weir_monitor_wait(&session->lock);
    }
    return !session->ended;
}

static bool is_full(const intake *in, const weir_load *load)
{
    const weir_session *session = in->session;
    bool crowded = session->context->commons->loaded_bytes > CROWDED_BYTES;
    return load->all.count >= (size_t)in->description->batch_size ||
           weir_load_weight(load) >= (crowded ? CROWDED_LOAD_BYTES : SESSION_LOAD_BYTES / session->lane_count);
}

static bool prepare(intake *in, weir_load *load, weir_item *item, bool repeat)
{
    weir_error err;
    if (repeat || weir_item_prepare(item, in->description, in->session->context->strategy, &load->arena, &err))
        return true;
    in->trouble.error = err;
    return false;
}

/* Other producers' change events say only in their content which transaction they are of. */
static bool joins_last(const weir_load *load, const weir_item *item)
{
    const weir_work *last = load->all.count > 0 ? load->all.items[load->all.count - 1].work : NULL;
    return last && item->work && load->all.count < WEIR_WHOLE_RECORDS && load->message_bytes < WEIR_WHOLE_BYTES &&
           weir_work_same_transaction(last, item->work);
}

static bool place(intake *in, weir_item item, bool repeat)
{
    size_t lane = in->session->topics[item.topic].partitions[item.message->partition].lane;
    weir_load *load = &in->filling[lane];
    bool full = is_full(in, load);
    if (full && !in->order && !hand_over_full(in, lane))
        return false;
    weir_item prepared = item;
    if (!prepare(in, load, &prepared, repeat))
        return false;
    prepared.continues = in->order && (item.continues || joins_last(load, &prepared));
    if (full && in->order && !prepared.continues) {
        prepared = item;
        if (!hand_over_full(in, lane) || !prepare(in, load, &prepared, repeat))
            return false;
    }
    load->message_bytes += item.message->len + item.message->key_len;
    return WEIR_PUSH(&load->arena, load->all, prepared) || weir_fail_memory(&in->trouble.error);
}

/* This and the next take the message over. */
static bool add_item(intake *in, weir_item item, bool repeat)
{
    if (place(in, item, repeat))
        return true;
    rd_kafka_message_destroy(item.message);
    return false;
}

static bool add_arrival(intake *in, size_t topic, rd_kafka_message_t *message)
{
    weir_arrival arrival = {.message = message,
                            .topic = topic,
                            .partition = (size_t)message->partition,
                            .size = message->len + message->key_len,
                            .offset = message->offset,
                            .timestamp = rd_kafka_message_timestamp(message, NULL),
                            .id = weir_record_id_parse(weir_message_header(message, WEIR_HEADER_ID)),
                            .last = weir_message_header(message, WEIR_HEADER_LAST).data,
                            .compact = weir_message_header(message, WEIR_HEADER_COMPACT).data};
    if (weir_record_id_compare(arrival.id, (weir_record_id){0}) <= 0 ||
        !weir_text_to_integer(weir_message_header(message, WEIR_HEADER_SEQUENCE), &arrival.sequence) ||
        arrival.sequence < 0 || arrival.sequence == INT64_MAX)
        arrival.sequence = 0;
    if (weir_replica_order_add(in->order, &arrival))
        return true;
    rd_kafka_message_destroy(message);
    return weir_fail_memory(&in->trouble.error);
}

static weir_session_partition *partition_of(const intake *in, const rd_kafka_message_t *message, size_t *topic)
{
    const weir_texts *names = &in->description->topics;
    for (*topic = 0; message->rkt && *topic < names->count; ++*topic)
        if (names->count == 1 || strcmp(names->items[*topic].data, rd_kafka_topic_name(message->rkt)) == 0)
            return message->partition >= 0 && (size_t)message->partition < in->session->topics[*topic].ends.count
                       ? &in->session->topics[*topic].partitions[message->partition]
                       : NULL;
    return NULL;
}

static bool receive(intake *in, rd_kafka_message_t *message)
{
    size_t topic = 0;
    weir_session_partition *partition = partition_of(in, message, &topic);
    if (partition && !message->err && message->offset >= partition->next) {
        partition->next = message->offset + 1;
        return in->order ? add_arrival(in, topic, message)
                         : add_item(in, (weir_item){.message = message, .topic = topic}, false);
    }
    bool at_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (partition && at_end) {
        WEIR_LOCKED(&in->session->lock);
        partition->tail = partition->next;
        partition->end = message->offset;
        if (in->order)
            weir_replica_order_reached_end(in->order, topic, (size_t)message->partition);
    }
    bool ok = at_end || !message->err ||
              weir_fail(&in->trouble.error, WEIR_ERETRY, "cannot read topic %s, partition %" PRId32 ": %s",
                        message->rkt ? rd_kafka_topic_name(message->rkt) : "", message->partition,
                        rd_kafka_message_errstr(message));
    if (weir_advice_on_rights(message->err))
        weir_error_advise(&in->trouble.error, "%s", weir_advice_on_rights(message->err));
    rd_kafka_message_destroy(message);
    return ok;
}

static bool add_in_order(intake *in)
{
    weir_arrival next;
    for (int64_t now = weir_now(); weir_replica_order_take(in->order, now, &next);) {
        weir_item item = {.message = next.message, .topic = next.topic, .continues = next.continues, .mark = next.mark};
        if (!add_item(in, item, next.repeat))
            return false;
    }
    return true;
}

static bool all_is_written(intake *in)
{
    WEIR_LOCKED(&in->session->lock);
    return !has_records(in) && is_idle(&in->session->lanes[0]);
}

static bool watch_for_gap(intake *in)
{
    weir_gap gap;
    weir_trouble found = {0};
    if (weir_replica_order_gap(in->order, weir_now(), &gap) && all_is_written(in)) {
        const char *topic = in->description->topics.items[gap.topic].data;
        if (gap.for_good)
            weir_error_set(&found.error, WEIR_EFATAL,
                           "topic %s lacks the source's records %" PRId64 " to %" PRId64
                           " (weir.seq), so the replica would differ from its source",
                           topic, gap.missing, gap.next - 1);
        else
            weir_error_set(&found.error, WEIR_ERETRY,
                           "waiting for the source's record %" PRId64 " (weir.seq) in topic %s. Check the source",
                           gap.missing, topic);
        if (gap.next) {
            found.obstacle =
                (weir_obstacle){.kind = WEIR_MISSING_NUMBER, .topic = gap.topic, .mark.dense_from = gap.next};
            weir_advise_skip(in->session->context, "go on regardless", &found.error);
        }
    }
    if (found.error.code != WEIR_EFATAL) {
        set_trouble(in->session, &found);
        return true;
    }
    /* The records may be in a partition that has only just been added. */
    in->trusted_until = 0;
    if (confirm_topics(in))
        in->trouble = found;
    return false;
}

static bool take_round(intake *in)
{
    weir_session *session = in->session;
    rd_kafka_message_t *message = weir_kafka_reader_next(session->reader, IDLE_WAIT_MS);
    for (size_t count = 1; message; count++) {
        if (!receive(in, message))
            return false;
        bool enough = session->ended || count == ARRIVALS_AT_A_TIME;
        message = enough ? NULL : weir_kafka_reader_next(session->reader, 0);
    }
    return (!in->order || add_in_order(in)) && offer(in) && (!in->order || watch_for_gap(in));
}

static void pause_partition(void *context, size_t topic, size_t partition, bool paused)
{
    const intake *in = context;
    weir_kafka_reader_pause(in->session->reader, in->description->topics.items[topic].data, (int32_t)partition, paused);
}

static void discard_message(void *message)
{
    rd_kafka_message_destroy(message);
}

static bool begin_order(intake *in)
{
    weir_arena scratch = {0};
    size_t count = in->description->topics.count;
    weir_order_topic *topics = WEIR_NEW(&scratch, weir_order_topic, count);
    for (size_t i = 0; topics && i < count; i++) {
        const weir_session_topic *topic = &in->session->topics[i];
        topics[i] =
            (weir_order_topic){topic->start.mark, topic->ends.count, topic->start.offsets.items, topic->ends.items};
    }
    if (topics)
        in->order = weir_replica_order_new(topics, count, (weir_order_port){pause_partition, discard_message, in});
    weir_arena_free(&scratch);
    return in->order || weir_fail_memory(&in->trouble.error);
}

void *weir_intake_run(void *session)
{
    weir_decoding decoding;
    intake in = {.session = session, .description = &decoding.description};
    bool ok = weir_decoding_open(&decoding, &in.session->context->description, &in.session->ended, &in.trouble.error) &&
              (!weir_description_is_replica(in.description) || begin_order(&in));
    while (ok && !in.session->ended)
        ok = take_round(&in);
    weir_session_end(in.session, &in.trouble);
    for (size_t i = 0; i < WEIR_MAX_LANES; i++)
        weir_load_free(&in.filling[i]);
    weir_replica_order_free(in.order);
    weir_decoding_close(&decoding);
    return NULL;
}
