#include "core/kafka_client.h"

#include <stdio.h>
#include <stdlib.h>

enum { WATCH_INTERVAL_MS = 3000, WATCH_TIMEOUT_MS = 5000 };

struct weir_client {
    rd_kafka_t *handle;
    weir_monitor lock; /* guards last_fault */
    char last_fault[512];
    char brokers[256];

    rd_kafka_queue_t *answers; /* to weir_client_watch() */
    bool asking, unreachable;
    int64_t next_question;
};

static const char *const defaults[] = {
    "bootstrap.servers",
    "localhost:9092",
    "client.id",
    "weir",
    /* The bundled OpenSSL knows no path to the system's certificates. */
    "ssl.ca.location",
    "probe",
    "reconnect.backoff.max.ms",
    "1000",
    "socket.keepalive.enable",
    "true",
    "enable.metrics.push",
    "false",
    NULL,
};

static const char *const producer_defaults[] = {
    "linger.ms",
    "0",
    /* Whether a record is too large is for its topic to say. */
    "message.max.bytes",
    "67108864",
    "partitioner",
    "murmur2_random",
    NULL,
};

static const char *const consumer_defaults[] = {
    "check.crcs",
    "true",
    "fetch.max.bytes",
    "8388608",
    "queued.max.messages.kbytes",
    "8192",
    "queued.min.messages",
    "20000",
    /* The usual second's pause after the queue fills would halve the speed of a drain. */
    "fetch.queue.backoff.ms",
    "10",
    "fetch.error.backoff.ms",
    "100",
    NULL,
};

static void discard_log(const rd_kafka_t *handle, int level, const char *facility, const char *line)
{
    (void)handle, (void)level, (void)facility, (void)line;
}

static void note_fault(rd_kafka_t *handle, int code, const char *reason, void *opaque)
{
    (void)handle;
    weir_client *client = opaque;
    WEIR_LOCKED(&client->lock);
    /* That all brokers are down only follows from the faults before it. librdkafka ends those with timings. */
    const char *timings = strstr(reason, " (after ");
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
        snprintf(client->last_fault, sizeof client->last_fault, "%.*s",
                 (int)(timings ? (size_t)(timings - reason) : strlen(reason)), reason);
}

static bool set(rd_kafka_conf_t *conf, const char *name, const char *value, weir_error *err)
{
    char problem[512];
    return rd_kafka_conf_set(conf, name, value, problem, sizeof problem) == RD_KAFKA_CONF_OK ||
           weir_fail(err, WEIR_EFATAL, "kafka.%s: %s", name, problem);
}

static bool set_all(rd_kafka_conf_t *conf, const char *const *pairs, weir_error *err)
{
    for (; pairs && *pairs; pairs += 2)
        if (!set(conf, pairs[0], pairs[1], err))
            return false;
    return true;
}

static bool configure(weir_client *client, rd_kafka_conf_t *conf, const weir_client_plan *plan, weir_error *err)
{
    if (!set_all(conf, defaults, err) ||
        !set_all(conf, plan->type == RD_KAFKA_PRODUCER ? producer_defaults : consumer_defaults, err))
        return false;
    WEIR_EACH (option, *plan->options) {
        /* Certificates that the user gives replace the system's, and do not add to them. */
        if (strcmp(option->name, "ssl.ca.pem") == 0 && !set(conf, "ssl.ca.location", NULL, err))
            return false;
        if (!set(conf, option->name, option->value, err))
            return false;
    }
    rd_kafka_conf_get(conf, "bootstrap.servers", client->brokers, &(size_t){sizeof client->brokers - 1});
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, discard_log);
    rd_kafka_conf_set_error_cb(conf, note_fault);
    if (plan->on_delivery)
        rd_kafka_conf_set_dr_msg_cb(conf, plan->on_delivery);
    return set_all(conf, plan->forced, err);
}

weir_client *weir_client_new(const weir_client_plan *plan, weir_error *err)
{
    weir_client *client = calloc(1, sizeof *client);
    if (!client) {
        (void)weir_fail_memory(err);
        return NULL;
    }
    weir_monitor_init(&client->lock);
    rd_kafka_conf_t *conf = rd_kafka_conf_new();
    if (configure(client, conf, plan, err)) {
        char problem[512];
        client->handle = rd_kafka_new(plan->type, conf, problem, sizeof problem);
        if (client->handle)
            return client;
        weir_error_set(err, WEIR_ERETRY, "cannot make a Kafka client: %s", problem);
    }
    rd_kafka_conf_destroy(conf);
    free(client);
    return NULL;
}

void weir_client_free(weir_client *client)
{
    if (!client)
        return;
    if (client->answers)
        rd_kafka_queue_destroy(client->answers);
    rd_kafka_destroy(client->handle);
    free(client);
}

rd_kafka_t *weir_client_handle(const weir_client *client)
{
    return client->handle;
}

void weir_client_explain(weir_client *client, rd_kafka_resp_err_t code, weir_error *err)
{
    WEIR_LOCKED(&client->lock);
    if (code == RD_KAFKA_RESP_ERR__TIMED_OUT || code == RD_KAFKA_RESP_ERR__TRANSPORT ||
        code == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT)
        weir_error_set(err, WEIR_ERETRY, "no answer from the broker at %s%s%s", client->brokers,
                       client->last_fault[0] ? ": " : "", client->last_fault);
    else
        weir_error_set(err, WEIR_ERETRY, "%s", rd_kafka_err2str(code));
}

static void ask_for_cluster(weir_client *client)
{
    rd_kafka_AdminOptions_t *options = rd_kafka_AdminOptions_new(client->handle, RD_KAFKA_ADMIN_OP_DESCRIBECLUSTER);
    rd_kafka_AdminOptions_set_request_timeout(options, WATCH_TIMEOUT_MS, NULL, 0);
    rd_kafka_DescribeCluster(client->handle, options, client->answers);
    rd_kafka_AdminOptions_destroy(options);
    client->asking = true;
}

bool weir_client_watch(weir_client *client, weir_error *err)
{
    if (!client->answers)
        client->answers = rd_kafka_queue_new(client->handle);
    rd_kafka_poll(client->handle, 0);
    rd_kafka_event_t *answer = client->asking ? rd_kafka_queue_poll(client->answers, 0) : NULL;
    if (answer) {
        WEIR_LOCKED(&client->lock);
        client->asking = false;
        client->unreachable = rd_kafka_event_error(answer) != RD_KAFKA_RESP_ERR_NO_ERROR;
        client->next_question = weir_now() + (client->unreachable ? 500 : WATCH_INTERVAL_MS);
        if (!client->unreachable)
            client->last_fault[0] = '\0';
        rd_kafka_event_destroy(answer);
    }
    if (!client->asking && weir_now() >= client->next_question)
        ask_for_cluster(client);
    return !client->unreachable || weir_client_fail(client, RD_KAFKA_RESP_ERR__TIMED_OUT, err);
}
