#include "core/kafka_client.h"

#include "core/security/connection.h"
#include "core/security/diagnosis.h"

#include <stdio.h>
#include <stdlib.h>

enum { WATCH_INTERVAL_MS = 3000, WATCH_TIMEOUT_MS = 5000 };

/* librdkafka repeats a lasting fault every half minute. */
enum { DIAGNOSIS_LIFETIME_MS = 40000 };
/* And it asks for a token again after this long. */
enum { TOKEN_RETRY_MS = 10000 };

struct weir_client {
    rd_kafka_t *handle;
    char brokers[256];
    char *client_secret; /* or NULL */
    atomic_int verdict;  /* OpenSSL's, on the last certificate that it refused */
    atomic_uint rejections;

    weir_monitor lock; /* guards the next three */
    char last_fault[512];
    const weir_diagnosis *diagnosis; /* of that fault, or NULL */
    int64_t diagnosed_at;

    rd_kafka_queue_t *answers; /* to weir_client_watch() */
    bool asking, unreachable;
    unsigned rejections_seen;
    int64_t next_question;
};

static const char *const defaults[] = {
    "bootstrap.servers",
    "localhost:9092",
    "client.id",
    "weir",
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

/* Changes no outcome. librdkafka's own message is the same whatever is wrong with a certificate. */
static int note_verdict(rd_kafka_t *handle, const char *broker, int32_t id,
                        int *verdict, /* NOLINT(readability-non-const-parameter) */
                        int depth, const char *certificate, size_t size,
                        char *problem, /* NOLINT(readability-non-const-parameter) */
                        size_t problem_size, void *opaque)
{
    (void)handle, (void)broker, (void)id, (void)depth, (void)certificate, (void)size, (void)problem, (void)problem_size;
    weir_client *client = opaque;
    if (*verdict)
        client->verdict = *verdict;
    return *verdict == 0;
}

/* librdkafka goes on with timings, or with advice in its own settings' names. A token endpoint may quote the request.
 */
static int length_to_show(const weir_client *client, const char *reason)
{
    const char *const endings[] = {" (after ", ": broker certificate could not be verified", client->client_secret};
    size_t length = strlen(reason);
    for (size_t i = 0; i < WEIR_COUNT(endings); i++) {
        const char *ending = endings[i] ? strstr(reason, endings[i]) : NULL;
        length = ending ? WEIR_MIN(length, (size_t)(ending - reason)) : length;
    }
    return (int)length;
}

static void note_fault(rd_kafka_t *handle, int code, const char *reason, void *opaque)
{
    (void)handle;
    weir_client *client = opaque;
    WEIR_LOCKED(&client->lock);
    bool diagnosed = client->diagnosis && weir_now() - client->diagnosed_at < DIAGNOSIS_LIFETIME_MS;
    /* That all brokers are down only follows from the faults before it. */
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
        client->rejections += diagnosed;
        return;
    }
    /* A host's other address, where nothing listens, must not hide why this one turned us away. */
    const weir_diagnosis *diagnosis = weir_diagnose_connection(reason, client->verdict);
    if (diagnosed && !diagnosis)
        return;
    client->diagnosis = diagnosis;
    client->diagnosed_at = weir_now();
    snprintf(client->last_fault, sizeof client->last_fault, "%.*s", length_to_show(client, reason), reason);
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

static bool set_own(weir_client *client, rd_kafka_conf_t *conf, const weir_client_plan *plan, weir_error *err)
{
    weir_arena scratch = {0};
    weir_kafka_options native = {0};
    const char *culprit = NULL;
    bool ok = weir_connection_prepare(plan->options, &scratch, &native, &culprit, err) ||
              (culprit && weir_fail_in(err, "kafka.%s", culprit));
    /* A store may be in the midst of being replaced. */
    if (!ok)
        err->code = WEIR_ERETRY;
    WEIR_EACH (option, native) {
        /* A consumer has no use for this one, and refuses it if it is above fetch.max.bytes. */
        if (plan->type == RD_KAFKA_PRODUCER || strcmp(option->name, "message.max.bytes") != 0)
            ok = ok && set(conf, option->name, option->value, err);
        if (ok && strcmp(option->name, "sasl.oauthbearer.client.secret") == 0 && option->value[0]) {
            client->client_secret = strdup(option->value);
            ok = client->client_secret || weir_fail_memory(err);
        }
    }
    weir_arena_free(&scratch);
    return ok;
}

static bool configure(weir_client *client, rd_kafka_conf_t *conf, const weir_client_plan *plan, weir_error *err)
{
    if (!set_all(conf, defaults, err) ||
        !set_all(conf, plan->type == RD_KAFKA_PRODUCER ? producer_defaults : consumer_defaults, err) ||
        !set_own(client, conf, plan, err))
        return false;
    rd_kafka_conf_get(conf, "bootstrap.servers", client->brokers, &(size_t){sizeof client->brokers - 1});
    rd_kafka_conf_set_opaque(conf, client);
    rd_kafka_conf_set_log_cb(conf, discard_log);
    rd_kafka_conf_set_error_cb(conf, note_fault);
    rd_kafka_conf_set_ssl_cert_verify_cb(conf, note_verdict);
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
    free(client->client_secret);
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
    free(client->client_secret);
    free(client);
}

rd_kafka_t *weir_client_handle(const weir_client *client)
{
    return client->handle;
}

/* Such a client tries no broker, so it never hears that all are down. */
static bool lacks_first_token(weir_client *client)
{
    WEIR_LOCKED(&client->lock);
    if (!client->diagnosis || !client->diagnosis->before_connecting ||
        weir_now() - client->diagnosed_at > TOKEN_RETRY_MS)
        return false;
    char *cluster = rd_kafka_clusterid(client->handle, 0);
    bool has_connected = cluster;
    rd_kafka_mem_free(client->handle, cluster);
    return !has_connected;
}

unsigned weir_client_rejections(weir_client *client)
{
    rd_kafka_poll(client->handle, 0);
    client->rejections += lacks_first_token(client);
    return client->rejections;
}

void weir_client_explain(weir_client *client, rd_kafka_resp_err_t code, weir_error *err)
{
    WEIR_LOCKED(&client->lock);
    const char *advice = weir_advice_on_rights(code);
    if (code != RD_KAFKA_RESP_ERR__TIMED_OUT && code != RD_KAFKA_RESP_ERR__TRANSPORT &&
        code != RD_KAFKA_RESP_ERR__MSG_TIMED_OUT) {
        weir_error_set(err, WEIR_ERETRY, "%s", rd_kafka_err2str(code));
    } else if (client->diagnosis) {
        weir_error_set(err, WEIR_ERETRY, "the broker at %s %s (%s)", client->brokers, client->diagnosis->headline,
                       client->last_fault);
        advice = client->diagnosis->advice;
    } else {
        weir_error_set(err, WEIR_ERETRY, "no answer from the broker at %s%s%s", client->brokers,
                       client->last_fault[0] ? ": " : "", client->last_fault);
        advice = "Check that it is up, and that kafka.security.protocol is that of its listener";
    }
    if (advice)
        weir_error_advise(err, "%s", advice);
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
    unsigned rejections = weir_client_rejections(client);
    client->unreachable |= rejections != client->rejections_seen;
    client->rejections_seen = rejections;
    rd_kafka_event_t *answer = client->asking ? rd_kafka_queue_poll(client->answers, 0) : NULL;
    if (answer) {
        WEIR_LOCKED(&client->lock);
        client->asking = false;
        client->unreachable = rd_kafka_event_error(answer) != RD_KAFKA_RESP_ERR_NO_ERROR;
        client->next_question = weir_now() + (client->unreachable ? 500 : WATCH_INTERVAL_MS);
        if (!client->unreachable) {
            client->last_fault[0] = '\0';
            client->diagnosis = NULL;
        }
        rd_kafka_event_destroy(answer);
    }
    if (!client->asking && weir_now() >= client->next_question)
        ask_for_cluster(client);
    return !client->unreachable || weir_client_fail(client, RD_KAFKA_RESP_ERR__TIMED_OUT, err);
}
