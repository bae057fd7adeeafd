/* A librdkafka handle with Weir's defaults, which remembers why its brokers cannot be reached. */
#ifndef WEIR_KAFKA_CLIENT_H
#define WEIR_KAFKA_CLIENT_H

#include "core/kafka_options.h"
#include "core/thread.h"

#include <librdkafka/rdkafka.h>

typedef struct weir_client weir_client;

typedef struct {
    rd_kafka_type_t type;
    const weir_kafka_options *options;
    /* Names and values in turn, ending with NULL. They override the user's. */
    const char *const *forced;
    /* Runs in the thread that polls the client. */
    void (*on_delivery)(rd_kafka_t *handle, const rd_kafka_message_t *message, void *unused);
} weir_client_plan;

weir_client *weir_client_new(const weir_client_plan *plan, weir_error *err);
/* Accepts NULL. Every topic, queue and message of the client must have been released. */
void weir_client_free(weir_client *client);
rd_kafka_t *weir_client_handle(const weir_client *client);

/* Polls the client, and counts the times that it has been left with no broker for a reason of security. Once the count
 * has grown, waiting for an answer is of no use. */
unsigned weir_client_rejections(weir_client *client);

/* Describes a Kafka error as WEIR_ERETRY. A time-out is explained by the client's last connection fault. */
void weir_client_explain(weir_client *client, rd_kafka_resp_err_t code, weir_error *err);
#define weir_client_fail(...) (weir_client_explain(__VA_ARGS__), weir_false())

/* How long a call may wait for the broker. `cancel`, if given, ends the wait at once. */
typedef struct {
    int64_t milliseconds;
    const atomic_bool *cancel;
} weir_patience;

static inline bool weir_patience_cancelled(weir_patience patience)
{
    return patience.cancel && *patience.cancel;
}

/* The longest that any thread blocks in librdkafka before it looks at its flags again. */
enum { WEIR_POLL_SLICE_MS = 50 };

/* Keeps a question to the cluster under way without waiting for it, and fails while the last went unanswered. One
 * thread calls it, a few times a second. */
bool weir_client_watch(weir_client *client, weir_error *err);

#endif
