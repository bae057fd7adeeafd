/* Prepares a topic for sending, on a thread of its own so that a topic in trouble delays no other: has it made if need
 * be, and finds the last of our records in each partition, so that none is sent twice. */
#ifndef WEIR_PROBE_H
#define WEIR_PROBE_H

#include "listener/source_plan.h"
#include "listener/topic.h"

typedef struct weir_probe {
    /* The question. What it points to must outlive the probe. */
    const char *topic;
    const weir_delivery_plan *plan;
    weir_client *admin;
    int64_t epoch;
    bool reads_tails; /* even of partitions in which none of our records should be */
    int wake;         /* an eventfd, signalled at the end */

    /* The answer, once `done`. */
    atomic_bool done;
    weir_error error; /* its code is WEIR_OK on success */
    bool topic_at_fault;
    bool unverified; /* the topic may not be read, so its last records are unknown */
    struct {
        weir_ack *items;
        size_t count;
    } acks;

    atomic_bool cancel;
    weir_arena arena;
    weir_thread thread;
} weir_probe;

/* `question` has the members of the question set. NULL on failure. */
weir_probe *weir_probe_start(const weir_probe *question, const weir_topic *topic, weir_error *err);
/* Cancels it if it is not done. Accepts NULL. */
void weir_probe_free(weir_probe *probe);

#endif
