/* The sinks that a configuration of the official Connector for Kafka describes. */
#ifndef WEIR_CONNECTOR_H
#define WEIR_CONNECTOR_H

#include "sink/description.h"

#define WEIR_SINK_CONNECTOR_CLASS "org.neo4j.connectors.kafka.sink.Neo4jConnector"

#define WEIR_SOURCE_CONNECTOR_CLASS "org.neo4j.connectors.kafka.source.Neo4jConnector"

/* Every text ends with a NUL. */
typedef struct {
    weir_text name;
    weir_properties config;
    weir_text file; /* in streams.d; absent if a caller made it, who is trusted less */
} weir_connector;

/* What stands in for the Connect worker. */
typedef struct {
    const weir_settings *settings;
    const weir_kafka_options *options;
    const char *database;
} weir_worker;

/* Appends its sinks, and a remark on each key that has no effect. After a failure neither list has changed. An error
 * about one key begins "<origin>: <key>: ". */
bool weir_connector_describe(const weir_connector *connector, const weir_worker *worker, weir_arena *arena,
                             weir_descriptions *sinks, weir_texts *warnings, weir_error *err);

/* The part of a source connector's configuration that is read as a sink's is. */
typedef struct {
    weir_settings settings;
    weir_kafka_options options;
    weir_format key, value;
} weir_connector_basics;

bool weir_connector_read_basics(const weir_connector *connector, const weir_worker *worker, weir_arena *arena,
                                weir_connector_basics *basics, weir_error *err);
/* Reads groups of digits and a unit, like 2m15s, as milliseconds. Leaves `total` alone if the key is unset or blank. */
bool weir_connector_duration(const weir_settings *settings, const char *key, int64_t *total, weir_error *err);

#endif
