#include "listener/sender.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    RECORD_OVERHEAD = 600, /* what librdkafka allocates for a record and its headers, roughly */
    PROOF_LIFETIME_MS = 60000,
    PARTING_SILENCE_MS = 300,
    PARTING_LIMIT_MS = 3000,
    FIRST_BACKOFF_MS = 250,
    LONGEST_BACKOFF_MS = 5000
};

typedef struct {
    weir_sender *sender;
    weir_topic *topic;
    weir_mark *mark;
    weir_record_id id;
    size_t size;
    int32_t partition;
} ticket;

void weir_topic_hold(weir_topic *topic, const weir_error *cause, bool at_fault)
{
    topic->fault = *cause;
    topic->at_fault = at_fault;
    topic->wants_probe = true;
    topic->backoff =
        WEIR_MIN(WEIR_MAX(topic->backoff * 2, FIRST_BACKOFF_MS), at_fault ? LONGEST_BACKOFF_MS : FIRST_BACKOFF_MS);
    topic->retry_at = weir_now() + topic->backoff;
}

void weir_topic_refuse(weir_topic *topic, weir_record_id id, const char *reason)
{
    weir_error cause;
    weir_error_set(&cause, WEIR_EFATAL, "record %s, of transaction %" PRId64 ", cannot be sent: %s",
                   weir_record_id_show(id).text, id.transaction, reason);
    weir_error_advise(&cause,
                      "Change the topic so that it takes the record, or give the record up with CALL "
                      "streams.source.skip({topic: '%s'})",
                      topic->name);
    weir_topic_hold(topic, &cause, true);
    topic->refused = topic->failed_at = id;
    topic->must_rewind = topic->blamed = true;
}

/* The record only shared the fate of another, or of its producer. */
static bool is_collateral(rd_kafka_resp_err_t code)
{
    return code == RD_KAFKA_RESP_ERR__PURGE_QUEUE || code == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT ||
           code == RD_KAFKA_RESP_ERR__FATAL || code == RD_KAFKA_RESP_ERR__STATE ||
           code == RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER;
}

static void blame(const ticket *failed, rd_kafka_resp_err_t code)
{
    weir_topic *topic = failed->topic;
    weir_caution caution = WEIR_MAX(topic->caution, WEIR_ALONE);
    topic->failed_at = failed->id;
    topic->blamed = true;
    if (!weir_kafka_refuses_record(code)) {
        weir_error cause;
        weir_client_explain(failed->sender->client, code, &cause);
        weir_topic_hold(topic, &cause, code != RD_KAFKA_RESP_ERR__MSG_TIMED_OUT);
    } else if (failed->sender->caution == WEIR_SINGLY) {
        weir_topic_refuse(topic, failed->id, rd_kafka_err2str(code));
    } else {
        /* The broker refuses whole batches. Smaller ones either pass or show which record it minds. */
        caution = code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE && caution < WEIR_SMALL_BATCHES ? WEIR_SMALL_BATCHES
                                                                                               : WEIR_SINGLY;
    }
    topic->caution = caution;
}

static void note_failure(const ticket *failed, rd_kafka_resp_err_t code)
{
    weir_topic *topic = failed->topic;
    bool first = !topic->blamed || weir_record_id_compare(failed->id, topic->failed_at) < 0;
    if (!is_collateral(code) && first)
        blame(failed, code);
    topic->must_rewind = topic->wants_probe = true;
    failed->sender->broken = true;
}

static void note_success(const ticket *answered, int64_t offset)
{
    weir_topic *topic = answered->topic;
    weir_partition *partition = &topic->partitions.items[answered->partition];
    /* A retry that the broker knew for a duplicate is acknowledged without its offset. */
    partition->delivered = (weir_ack){WEIR_MAX(offset + 1, partition->delivered.offset), answered->id};
    partition->proven_until = topic->last_progress + PROOF_LIFETIME_MS;
    weir_topic_note_passed(topic, answered->id);
}

static void on_delivery(rd_kafka_t *handle, const rd_kafka_message_t *message, void *unused)
{
    (void)handle, (void)unused;
    ticket *answered = message->_private;
    weir_sender *sender = answered->sender;
    weir_topic *topic = answered->topic;
    answered->mark->outstanding--;
    topic->partitions.items[answered->partition].in_flight--;
    topic->bytes_in_flight -= answered->size;
    sender->traffic->bytes_in_flight -= answered->size;
    topic->last_progress = weir_now();
    if (message->err) {
        note_failure(answered, message->err);
    } else {
        ++*(sender->in_transaction ? &sender->uncommitted : &sender->traffic->acknowledged);
        /* After a failure nothing counts: the next probe finds what really landed. */
        if (!topic->must_rewind)
            note_success(answered, message->offset);
    }
    free(answered);
}

weir_sender *weir_sender_new(const weir_delivery_plan *plan, weir_caution caution, weir_traffic *traffic,
                             weir_error *err)
{
    const char *forced[15] = {"enable.idempotence",         "true",       "queue.buffering.max.messages", "0",
                              "queue.buffering.max.kbytes", "2147483647", "allow.auto.create.topics",     "false"};
    const char **next = forced + 8;
    /* A transaction is gapless by nature, and librdkafka ties its records' time-out to its own. */
    *next++ = plan->transactional_id ? "transactional.id" : "enable.gapless.guarantee";
    *next++ = plan->transactional_id ? plan->transactional_id : "true";
    if (!plan->transactional_id) {
        *next++ = "message.timeout.ms";
        *next++ = "0";
    }
    if (caution >= WEIR_SMALL_BATCHES) {
        *next++ = caution == WEIR_SINGLY ? "batch.num.messages" : "batch.size";
        *next = caution == WEIR_SINGLY ? "1" : "16384";
    }
    weir_sender *sender = calloc(1, sizeof *sender);
    if (!sender) {
        (void)weir_fail_memory(err);
        return NULL;
    }
    *sender = (weir_sender){.traffic = traffic, .caution = caution};
    sender->client = weir_client_new(&(weir_client_plan){RD_KAFKA_PRODUCER, &plan->options, forced, on_delivery}, err);
    if (!sender->client) {
        free(sender);
        return NULL;
    }
    sender->answers = rd_kafka_queue_get_main(weir_client_handle(sender->client));
    rd_kafka_queue_io_event_enable(sender->answers, traffic->wake, &(uint64_t){1}, sizeof(uint64_t));
    return sender;
}

void weir_sender_free(weir_sender *sender)
{
    if (!sender)
        return;
    /* A request that is abandoned on the wire could land after the next probe has looked. */
    rd_kafka_t *handle = weir_client_handle(sender->client);
    rd_kafka_purge(handle, RD_KAFKA_PURGE_F_QUEUE);
    for (int64_t limit = weir_now() + PARTING_LIMIT_MS; rd_kafka_outq_len(handle) > 0 && weir_now() < limit;) {
        int before = rd_kafka_outq_len(handle);
        rd_kafka_flush(handle, PARTING_SILENCE_MS);
        if (rd_kafka_outq_len(handle) >= before)
            break;
    }
    /* Left open, a transaction would stop read_committed consumers until it timed out. */
    if (sender->in_transaction)
        rd_kafka_error_destroy(rd_kafka_abort_transaction(handle, PARTING_SILENCE_MS));
    rd_kafka_queue_io_event_enable(sender->answers, -1, NULL, 0);
    rd_kafka_queue_destroy(sender->answers);
    weir_courier_free(sender->client);
    free(sender);
}

bool weir_sender_send(weir_sender *sender, weir_topic *topic, int32_t partition, const weir_record *record)
{
    ticket sent = {sender,
                   topic,
                   weir_topic_mark(topic),
                   record->id,
                   record->key.size + record->value.size + record->headers.size + RECORD_OVERHEAD,
                   partition};
    ticket *kept = sent.mark ? malloc(sizeof *kept) : NULL;
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR__CRIT_SYS_RESOURCE;
    if (kept) {
        *kept = sent;
        weir_parcel parcel = {topic->name,   partition,         record->key,
                              record->value, record->timestamp, weir_record_headers(record)};
        code = weir_parcel_produce(weir_client_handle(sender->client), &parcel, kept);
    }
    if (code) {
        free(kept);
        if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE)
            weir_topic_refuse(topic, record->id, "it is larger than kafka.message.max.bytes");
        else
            note_failure(&sent, code);
        return false;
    }
    if (topic->bytes_in_flight == 0)
        topic->last_progress = weir_now();
    sent.mark->outstanding++;
    topic->partitions.items[partition].in_flight++;
    topic->partitions.items[partition].handed = record->id;
    topic->bytes_in_flight += sent.size;
    sender->traffic->bytes_in_flight += sent.size;
    return true;
}

void weir_sender_serve(weir_sender *sender)
{
    rd_kafka_poll(weir_client_handle(sender->client), 0);
    sender->broken |= weir_courier_is_spent(sender->client);
}

/* Takes over `problem`. */
static bool settle(weir_sender *sender, rd_kafka_error_t *problem, bool *done, weir_error *err)
{
    *done = !problem;
    if (!problem)
        return true;
    bool ok = rd_kafka_error_is_retriable(problem) ||
              weir_fail(err, WEIR_ERETRY, "a Kafka transaction failed: %s", rd_kafka_error_string(problem));
    sender->broken |= !ok;
    rd_kafka_error_destroy(problem);
    return ok;
}

bool weir_sender_fence(weir_sender *sender, weir_error *err)
{
    return sender->fenced ||
           settle(sender, rd_kafka_init_transactions(weir_client_handle(sender->client), WEIR_POLL_SLICE_MS),
                  &sender->fenced, err);
}

bool weir_sender_begin(weir_sender *sender, weir_error *err)
{
    return sender->in_transaction ||
           settle(sender, rd_kafka_begin_transaction(weir_client_handle(sender->client)), &sender->in_transaction, err);
}

bool weir_sender_commit(weir_sender *sender, bool *done, weir_error *err)
{
    if (!settle(sender, rd_kafka_commit_transaction(weir_client_handle(sender->client), WEIR_POLL_SLICE_MS), done, err))
        return false;
    if (*done) {
        sender->in_transaction = false;
        sender->traffic->acknowledged += sender->uncommitted;
        sender->uncommitted = 0;
    }
    return true;
}
