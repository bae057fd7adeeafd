/* Published messages as they wait in the log or the outbox, and records on their way to a topic.
 *
 * A transaction's messages are a format version byte, then for each: the topic, the partition (32 bits, -1 for
 * any), whether it takes the default key (8), and the key, the value and the headers, all sized. In version 2, a second
 * bit beside that of the default key says that the key's and the value's claims follow, sized. */
#ifndef WEIR_MESSAGE_H
#define WEIR_MESSAGE_H

#include "core/kafka_courier.h"
#include "core/record_id.h"

/* For a frame that still lacks its schema's id, what weir_encode() claimed; otherwise empty. */
typedef struct {
    weir_text key, value;
} weir_claims;

typedef struct {
    weir_text topic;
    int32_t partition;
    bool default_key;
    weir_text key, value;
    weir_text headers; /* sized names and values in turn */
    weir_claims claims;
} weir_message;

static inline bool weir_claims_any(weir_claims claims)
{
    return claims.key.size + claims.value.size > 0;
}

void weir_messages_add(weir_buffer *messages, const weir_message *message);
bool weir_messages_open(weir_text messages, weir_reader *reader, weir_error *err);
/* False at the end, where the reader's `failed` tells of damage. */
bool weir_messages_next(weir_reader *reader, weir_message *message);

/* A key in the form of a UUID, which is the same for the same id. */
void weir_put_default_key(weir_buffer *out, weir_record_id id);
void weir_put_header(weir_buffer *headers, weir_text name, weir_text value);
void weir_headers_add_all(rd_kafka_headers_t *list, weir_text headers);

typedef struct {
    weir_record_id id;
    int64_t sequence;
    int64_t last_of; /* on a transaction's last record on the topic, how many it has there; otherwise zero */
    int32_t partition;
    weir_text key, value, headers;
    weir_claims claims;
    /* Only a connector's events have these, and they are never parked. */
    int64_t timestamp; /* or zero for the time of sending */
    const char *unfit; /* if set, why it could not be written */
} weir_record;

/* A parked record's stored form: its five numbers, then the partition and the sized key, value and headers, and its
 * claims if it has any. */
void weir_record_put(weir_buffer *out, const weir_record *record);
bool weir_record_get(weir_text bytes, weir_record *record, weir_error *err);
/* Weir's own headers, and then the record's. */
rd_kafka_headers_t *weir_record_headers(const weir_record *record);

#endif
