#include "sink/dead_letters.h"

#include "core/kafka_courier.h"

#include <inttypes.h>
#include <stdio.h>

enum { ADMIN_PATIENCE_MS = 5000, DELIVERY_TIMEOUT_MS = 10000 };

/* Consumers of dead letters sort them by the class names that Weir's predecessors gave. */
static const struct {
    const char *streams_exception, *connect_stage, *connect_class, *connect_exception;
} blame[] = {
    [WEIR_AT_KEY] = {"com.fasterxml.jackson.core.JsonParseException", "KEY_CONVERTER",
                     "org.apache.kafka.connect.storage.Converter", "org.apache.kafka.connect.errors.DataException"},
    [WEIR_AT_VALUE] = {"com.fasterxml.jackson.core.JsonParseException", "VALUE_CONVERTER",
                       "org.apache.kafka.connect.storage.Converter", "org.apache.kafka.connect.errors.DataException"},
    [WEIR_AT_HEADERS] = {"com.fasterxml.jackson.core.JsonParseException", "HEADER_CONVERTER",
                         "org.apache.kafka.connect.storage.HeaderConverter",
                         "org.apache.kafka.connect.errors.DataException"},
    [WEIR_AT_STRATEGY] = {"java.lang.IllegalArgumentException", "TASK_PUT", "org.apache.kafka.connect.sink.SinkTask",
                          "org.neo4j.connectors.kafka.exceptions.InvalidDataException"},
    [WEIR_AT_DATABASE] = {"org.neo4j.graphdb.QueryExecutionException", "TASK_PUT",
                          "org.apache.kafka.connect.sink.SinkTask", "org.neo4j.driver.exceptions.ClientException"},
};

weir_header_name weir_context_header(const weir_description *description, const char *name)
{
    weir_header_name full;
    snprintf(full.text, sizeof full.text, "%.*s%s", WEIR_SHOW(description->errors.header_prefix), name);
    return full;
}

static void add_context(const weir_dead_letters *letters, const weir_item *item, rd_kafka_headers_t *headers)
{
    const weir_description *description = letters->description;
    const char *connector = description->connector.data;
    char partition[16];
    char offset[24];
    snprintf(partition, sizeof partition, "%" PRId32, item->message->partition);
    snprintf(offset, sizeof offset, "%" PRId64, item->message->offset);
    const char *const context[][2] = {
        {"topic", rd_kafka_topic_name(item->message->rkt)},
        {"partition", partition},
        {"offset", offset},
        {"databaseName", connector ? NULL : letters->database},
        {"connector.name", connector},
        {"task.id", connector ? "0" : NULL},
        {"stage", connector ? blame[item->stage].connect_stage : NULL},
        {"class.name", connector ? blame[item->stage].connect_class : "streams.kafka.KafkaAutoCommitEventConsumer"},
        {"exception.class.name",
         connector ? blame[item->stage].connect_exception : blame[item->stage].streams_exception},
        {"exception.message", item->fault},
        {"exception.stacktrace", item->fault},
    };
    for (size_t i = 0; i < WEIR_COUNT(context); i++)
        if (context[i][1])
            rd_kafka_header_add(headers, weir_context_header(description, context[i][0]).text, -1, context[i][1], -1);
}

static weir_parcel letter_for(const weir_dead_letters *letters, const weir_item *item)
{
    rd_kafka_headers_t *original = NULL;
    weir_parcel letter = {
        .topic = letters->description->errors.topic.data,
        .partition = RD_KAFKA_PARTITION_UA,
        .key = weir_message_key(item->message),
        .value = weir_message_value(item->message),
        .timestamp = WEIR_MAX(rd_kafka_message_timestamp(item->message, NULL), 0),
        .headers = rd_kafka_message_headers(item->message, &original) ? rd_kafka_headers_new(0)
                                                                      : rd_kafka_headers_copy(original),
    };
    if (letters->description->errors.context_headers)
        add_context(letters, item, letter.headers);
    return letter;
}

static bool connect_courier(weir_dead_letters *letters, weir_error *err)
{
    const weir_error_policy *policy = &letters->description->errors;
    letters->courier = weir_courier_new(&letters->description->options, DELIVERY_TIMEOUT_MS, err);
    weir_patience patience = {ADMIN_PATIENCE_MS, letters->cancel};
    weir_topic_recipe recipe = {.create = true, .partitions = 1, .replication = policy->replication};
    weir_topic_facts facts = {0};
    /* A broker that will not let us make the topic may still make it by itself. */
    return letters->courier &&
           (weir_admin_provide(letters->courier, policy->topic.data, &recipe, patience, &facts, err) ||
            (facts.refusal && weir_admin_provide(letters->courier, policy->topic.data, &(weir_topic_recipe){0},
                                                 patience, &facts, &(weir_error){0})));
}

static bool deliver(weir_dead_letters *letters, weir_items items, weir_error *err)
{
    weir_receipt *receipt = weir_receipt_new();
    WEIR_EACH (item, items) {
        if (item->fault && !item->reported) {
            weir_parcel letter = letter_for(letters, item);
            weir_courier_send(letters->courier, &letter, receipt);
        }
    }
    weir_patience patience = {DELIVERY_TIMEOUT_MS + ADMIN_PATIENCE_MS, letters->cancel};
    return weir_courier_await(letters->courier, receipt, patience, &(weir_delivered){0}, err);
}

bool weir_dead_letters_send(weir_dead_letters *letters, weir_items items, weir_error *err)
{
    if ((letters->courier || connect_courier(letters, err)) && deliver(letters, items, err))
        return true;
    weir_dead_letters_close(letters);
    return weir_fail_in(err, "cannot write to the dead letter topic %s", letters->description->errors.topic.data);
}

void weir_dead_letters_close(weir_dead_letters *letters)
{
    weir_courier_free(letters->courier);
    letters->courier = NULL;
}
