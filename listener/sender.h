/* An idempotent, gapless producer that books each acknowledgement to its topic. After any failure it is broken, and
 * is replaced: a record that came later must never land behind one that did not. */
#ifndef WEIR_SENDER_H
#define WEIR_SENDER_H

#include "listener/message.h"
#include "listener/source_plan.h"
#include "listener/topic.h"

/* What all senders add to. */
typedef struct {
    size_t bytes_in_flight;
    int64_t acknowledged;
    int wake; /* an eventfd, signalled when there are answers to serve */
} weir_traffic;

typedef struct weir_sender {
    weir_client *client;
    rd_kafka_queue_t *answers;
    weir_traffic *traffic;
    weir_caution caution;
    bool broken;
    bool fenced; /* earlier producers with its transactional id have been ended */
    bool in_transaction;
    int64_t uncommitted; /* records acknowledged in that transaction */
} weir_sender;

weir_sender *weir_sender_new(const weir_delivery_plan *plan, weir_caution caution, weir_traffic *traffic,
                             weir_error *err);
/* Waits briefly for what is on the wire and gives up the rest, whose topics must then rewind. Accepts NULL. */
void weir_sender_free(weir_sender *sender);

/* False if the topic has failed, and must rewind. */
bool weir_sender_send(weir_sender *sender, weir_topic *topic, int32_t partition, const weir_record *record);
/* Books the answers that have come. */
void weir_sender_serve(weir_sender *sender);

/* Notes that a topic is held back, and when to try it again. */
void weir_topic_hold(weir_topic *topic, const weir_error *cause, bool at_fault);
/* Holds it at a record that can never be sent as things stand. */
void weir_topic_refuse(weir_topic *topic, weir_record_id id, const char *reason);

/* Transactions. Each call waits one poll slice at most, and says through `done` whether to call it again. */
bool weir_sender_fence(weir_sender *sender, weir_error *err);
bool weir_sender_begin(weir_sender *sender, weir_error *err);
bool weir_sender_commit(weir_sender *sender, bool *done, weir_error *err);

#endif
