#include "core/kafka_properties.h"

#include "core/error.h"

enum {
    PEER = WEIR_DECIDES_PEER,
    ACCOUNT = WEIR_LOG_IN | WEIR_CREDENTIAL,
    TRUST_FILE = WEIR_NAMES_FILE | WEIR_DECIDES_PEER,
    CREDENTIAL_FILE = WEIR_NAMES_FILE | WEIR_CREDENTIAL,
    MAX_FETCH_BYTES = 64 << 20,
    MAX_RESPONSE_BYTES = 1 << 30,
    MAX_PREFETCH_KIB = 256 << 10
};

static const char guaranteed[] = "has no effect: Weir's delivery guarantees decide it";
static const char needless[] = "is not needed and has no effect";
static const char loads_code[] = "it would load code";
static const char harmful[] = "it could harm the server";
static const char java_class[] = "a Java class cannot run here";

/* A name that ends in a dot stands for all that begin so. The first that matches counts. */
static const weir_kafka_property properties[] = {
    {"bootstrap.servers", .traits = PEER},
    {"metadata.broker.list", .traits = PEER, .native = "bootstrap.servers"},
    {"client.dns.lookup", .traits = PEER},
    {"security.protocol", .traits = PEER | WEIR_LOG_IN},

    {"ssl.truststore.location", .traits = TRUST_FILE},
    {"ssl.truststore.password", .traits = PEER},
    {"ssl.truststore.certificates", .traits = PEER | WEIR_LOG_IN | WEIR_HOLDS_PEM, .native = "ssl.ca.pem"},
    {"ssl.ca.pem", .traits = PEER | WEIR_LOG_IN | WEIR_HOLDS_PEM},
    {"ssl.ca.location", .traits = TRUST_FILE},
    {"ssl.crl.location", .traits = TRUST_FILE},
    {"ssl.endpoint.identification.algorithm", .traits = PEER | WEIR_LOG_IN},
    {"enable.ssl.certificate.verification", .traits = PEER},
    {"ssl.cipher.suites", .traits = PEER},
    {"ssl.curves.list", .traits = PEER},
    {"ssl.sigalgs.list", .traits = PEER},
    {"https.ca.location", .traits = TRUST_FILE},
    {"https.ca.pem", .traits = PEER | WEIR_HOLDS_PEM},

    {"ssl.keystore.location", .traits = CREDENTIAL_FILE},
    {"ssl.keystore.password", .traits = WEIR_CREDENTIAL},
    {"ssl.keystore.key", .traits = WEIR_CREDENTIAL | WEIR_HOLDS_PEM, .native = "ssl.key.pem"},
    {"ssl.keystore.certificate.chain", .traits = WEIR_CREDENTIAL | WEIR_HOLDS_PEM, .native = "ssl.certificate.pem"},
    {"ssl.key.location", .traits = CREDENTIAL_FILE},
    {"ssl.key.password", .traits = WEIR_CREDENTIAL},
    {"ssl.key.pem", .traits = WEIR_CREDENTIAL | WEIR_HOLDS_PEM},
    {"ssl.certificate.location", .traits = CREDENTIAL_FILE},
    {"ssl.certificate.pem", .traits = WEIR_CREDENTIAL | WEIR_HOLDS_PEM},

    {"sasl.mechanism", .traits = PEER | WEIR_LOG_IN},
    {"sasl.mechanisms", .traits = PEER | WEIR_LOG_IN, .native = "sasl.mechanism"},
    {"sasl.jaas.config", .traits = ACCOUNT},
    {"sasl.username", .traits = ACCOUNT},
    {"sasl.password", .traits = ACCOUNT},
    {"sasl.login.callback.handler.class", .traits = 0},
    {"sasl.oauthbearer.jwt.retriever.class", .traits = 0},
    {"sasl.oauthbearer.token.endpoint.url", .traits = PEER},
    {"sasl.oauthbearer.scope", .traits = PEER},
    {"sasl.oauthbearer.extensions", .traits = PEER},
    {"sasl.oauthbearer.sub.claim.name", .traits = 0},
    {"sasl.oauthbearer.client.id", .traits = WEIR_CREDENTIAL},
    {"sasl.oauthbearer.client.secret", .traits = WEIR_CREDENTIAL},
    {"sasl.oauthbearer.client.credentials.client.id", .traits = WEIR_CREDENTIAL,
     .native = "sasl.oauthbearer.client.id"},
    {"sasl.oauthbearer.client.credentials.client.secret", .traits = WEIR_CREDENTIAL,
     .native = "sasl.oauthbearer.client.secret"},

    {"client.id", .traits = WEIR_TUNING},
    {"client.rack", .traits = WEIR_TUNING},
    {"isolation.level", .traits = WEIR_TUNING},
    {"check.crcs", .traits = WEIR_TUNING},
    {"fetch.min.bytes", .traits = WEIR_TUNING},
    {"fetch.max.wait.ms", .traits = WEIR_TUNING, .native = "fetch.wait.max.ms"},
    {"fetch.wait.max.ms", .traits = WEIR_TUNING},
    /* A broker hands over a larger record all the same. */
    {"fetch.max.bytes", .traits = WEIR_TUNING, .ceiling = MAX_FETCH_BYTES},
    {"max.partition.fetch.bytes", .traits = WEIR_TUNING, .ceiling = MAX_FETCH_BYTES},
    {"fetch.message.max.bytes", .ceiling = MAX_FETCH_BYTES, .native = "max.partition.fetch.bytes"},
    {"receive.message.max.bytes", .ceiling = MAX_RESPONSE_BYTES},
    {"queued.max.messages.kbytes", .ceiling = MAX_PREFETCH_KIB},
    {"metadata.max.age.ms", .native = "topic.metadata.refresh.interval.ms"},
    {"queue.buffering.max.ms", .native = "linger.ms"},
    {"compression.codec", .native = "compression.type"},

    {"plugin.library.paths", .refusal = loads_code},
    {"interceptors", .refusal = loads_code},
    {"ssl.engine.", .refusal = loads_code},
    {"ssl.providers", .refusal = loads_code},
    {"internal.", .refusal = harmful},
    {"test.", .refusal = harmful},
    {"sasl.kerberos.", .refusal = "Kerberos is not supported"},
    {"sasl.oauthbearer.assertion.", .refusal = "a token is obtained with a client id and a secret, and no assertion"},
    {"sasl.oauthbearer.grant.type", .refusal = "the grant is always client_credentials"},
    {"sasl.oauthbearer.metadata.", .refusal = "a cloud's metadata service is not supported"},
    {"sasl.oauthbearer.config", .refusal = "unsecured tokens are not supported"},
    {"enable.sasl.oauthbearer.unsecure.jwt", .refusal = "unsecured tokens are not supported"},
    {"partitioner.class", .refusal = "a Java class cannot choose partitions here; keys are hashed with murmur2"},
    {"interceptor.classes", .refusal = java_class},
    {"sasl.client.callback.handler.class", .refusal = java_class},
    {"sasl.login.class", .refusal = java_class},
};

static const char *const plain[] = {
    "allow.auto.create.topics",
    "api.version.request.timeout.ms",
    "batch.num.messages",
    "batch.size",
    "broker.address.family",
    "broker.address.ttl",
    "compression.level",
    "compression.type",
    "connections.max.idle.ms",
    "enable.metrics.push",
    "fetch.error.backoff.ms",
    "fetch.queue.backoff.ms",
    "linger.ms",
    "message.max.bytes",
    "metadata.recovery.rebootstrap.trigger.ms",
    "metadata.recovery.strategy",
    "queued.min.messages",
    "reconnect.backoff.max.ms",
    "reconnect.backoff.ms",
    "request.timeout.ms",
    "retry.backoff.max.ms",
    "retry.backoff.ms",
    "socket.connection.setup.timeout.ms",
    "socket.keepalive.enable",
    "socket.nagle.disable",
    "socket.receive.buffer.bytes",
    "socket.send.buffer.bytes",
    "socket.timeout.ms",
    "transaction.timeout.ms",
    NULL,
};

static const char *const decided_by_guarantees[] = {
    "acks",
    "auto.commit.enable",
    "auto.offset.reset",
    "delivery.",
    "enable.auto.",
    "enable.gapless.guarantee",
    "enable.idempotence",
    "enable.partition.eof",
    "max.in.flight",
    "max.in.flight.requests.per.connection",
    "message.send.max.retries",
    "message.timeout.ms",
    "offset.store.",
    "queue.buffering.",
    "queuing.strategy",
    "request.required.acks",
    "retries",
    "transactional.id",
    NULL,
};

static const char *const not_needed[] = {
    "api.version.",
    "auto.commit.interval.ms",
    "broker.version.fallback",
    "buffer.memory",
    "builtin.features",
    "connection.timeout.ms",
    "consume.callback.max.messages",
    "coordinator.query.interval.ms",
    "debug",
    "default.api.timeout.ms",
    "enable.random.seed",
    "group.",
    "heartbeat.interval.ms",
    "key.serializer",
    "log.",
    "max.block.ms",
    "max.poll.interval.ms",
    "message.copy.max.bytes",
    "partition.assignment.strategy",
    "partitioner",
    "produce.offset.report",
    "receive.buffer.bytes",
    "reconnect.backoff.jitter.ms",
    "reindex.batch.size",
    "replication",
    "sasl.login.",
    "sasl.oauthbearer.method",
    "send.buffer.bytes",
    "session.timeout.ms",
    "socket.blocking.max.ms",
    "socket.max.fails",
    "ssl.ca.certificate.stores",
    "ssl.enabled.protocols",
    "ssl.keystore.type",
    "ssl.protocol",
    "ssl.truststore.type",
    "statistics.interval.ms",
    "sticky.partitioning.linger.ms",
    "streams.async.commit",
    "topic.",
    "value.serializer",
    "zookeeper.",
    NULL,
};

static bool names(weir_text name, const char *pattern)
{
    return weir_text_take_prefix(&name, pattern) && (name.size == 0 || pattern[strlen(pattern) - 1] == '.');
}

static const char *find_in(const char *const *patterns, weir_text name)
{
    while (*patterns && !names(name, *patterns))
        patterns++;
    return *patterns;
}

weir_kafka_property weir_kafka_property_of(weir_text name)
{
    for (size_t i = 0; i < WEIR_COUNT(properties); i++)
        if (names(name, properties[i].name))
            return properties[i];
    const char *found = NULL;
    if ((found = find_in(plain, name)))
        return (weir_kafka_property){.name = found};
    if ((found = find_in(decided_by_guarantees, name)))
        return (weir_kafka_property){found, .ignored = guaranteed};
    found = find_in(not_needed, name);
    return (weir_kafka_property){found, .ignored = found ? needless : "is not a property of the Kafka client"};
}
