/* A producer for records whose sender waits for the broker's answer: dead letters and streams.publish.sync. Any
 * number of threads may use one. */
#ifndef WEIR_KAFKA_COURIER_H
#define WEIR_KAFKA_COURIER_H

#include "core/kafka_admin.h"

/* `timeout_ms` is how long a record is retried. The result is an ordinary client, and is freed as one. */
weir_client *weir_courier_new(const weir_kafka_options *options, int timeout_ms, weir_error *err);
/* Gives up on whatever is unanswered, and frees the client. Accepts NULL. */
void weir_courier_free(weir_client *courier);
/* True once the producer can send no more, and must be replaced. */
bool weir_courier_is_spent(weir_client *courier);

typedef struct {
    const char *topic;
    int32_t partition; /* or RD_KAFKA_PARTITION_UA, to go by the key */
    weir_text key, value;
    int64_t timestamp;           /* or zero for now */
    rd_kafka_headers_t *headers; /* always taken over, or NULL */
} weir_parcel;

/* Hands a record to any producer, which copies it. `opaque` comes back in its delivery report. */
rd_kafka_resp_err_t weir_parcel_produce(rd_kafka_t *producer, const weir_parcel *parcel, void *opaque);

/* The answers to some records. It lives until its sender and all its records have let go. */
typedef struct weir_receipt weir_receipt;

typedef struct {
    int32_t partition;
    int64_t offset, timestamp;
} weir_delivered;

weir_receipt *weir_receipt_new(void);
/* Whatever goes wrong shows when the receipt is awaited. Accepts a NULL receipt, which fails there. */
void weir_courier_send(weir_client *courier, const weir_parcel *parcel, weir_receipt *receipt);
/* Waits for every answer and lets go of the receipt. `last` is where the last record landed. A record that the
 * broker will never take is WEIR_EDATA. */
bool weir_courier_await(weir_client *courier, weir_receipt *receipt, weir_patience patience, weir_delivered *last,
                        weir_error *err);

/* True if sending the same record again cannot help. */
bool weir_kafka_refuses_record(rd_kafka_resp_err_t code);

#endif
