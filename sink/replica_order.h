/* Puts the records of a replica's partitions back in their source's order, by the headers of core/record_id.h, and
 * lets each source transaction go only once it is whole. One thread uses it. */
#ifndef WEIR_REPLICA_ORDER_H
#define WEIR_REPLICA_ORDER_H

#include "core/record_id.h"

/* A larger source transaction goes in parts. */
enum { WEIR_WHOLE_RECORDS = 100000, WEIR_WHOLE_BYTES = 64 << 20 };

/* How far a topic's numbered records have come. A zeroed mark takes up the numbering wherever it finds it. */
typedef struct {
    int64_t sequence;
    int64_t dense_from; /* lower numbers may be missing: partitions began at different points, or a gap was passed */
    weir_record_id id;
} weir_order_mark;

typedef struct {
    void *message;
    size_t topic, partition, size;
    int64_t offset, timestamp;
    int64_t sequence; /* zero in another producer's record */
    weir_record_id id;
    bool last, compact;
    /* Filled on the way out. */
    bool repeat, continues; /* the second: it is of the same source transaction as the record before */
    weir_order_mark mark;   /* its topic's, once it is applied */
} weir_arrival;

typedef struct weir_replica_order weir_replica_order;

typedef struct {
    weir_order_mark mark;
    size_t partitions;
    const int64_t *starts, *ends; /* the offsets between which each partition is known to have a backlog */
} weir_order_topic;

typedef struct {
    void (*pause)(void *context, size_t topic, size_t partition, bool paused);
    void (*discard)(void *message);
    void *context;
} weir_order_port;

/* NULL when memory is out. */
weir_replica_order *weir_replica_order_new(const weir_order_topic *topics, size_t count, weir_order_port port);
/* Discards the messages that it still holds. Accepts NULL. */
void weir_replica_order_free(weir_replica_order *order);

/* False when memory is out, and the message is then still the caller's. */
bool weir_replica_order_add(weir_replica_order *order, const weir_arrival *arrival);
void weir_replica_order_reached_end(weir_replica_order *order, size_t topic, size_t partition);
/* False if no record can go yet. `now` is in milliseconds. */
bool weir_replica_order_take(weir_replica_order *order, int64_t now, weir_arrival *arrival);

typedef struct {
    size_t topic;
    int64_t missing, next; /* sequence numbers; `next` is zero if nothing later has come */
    bool for_good;
} weir_gap;

/* After a take that gave nothing: whether a record has been missing for long, or will never come. */
bool weir_replica_order_gap(const weir_replica_order *order, int64_t now, weir_gap *gap);

#endif
