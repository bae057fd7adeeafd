/* What the source is asked to do, and how streams.conf says so. */
#ifndef WEIR_SOURCE_PLAN_H
#define WEIR_SOURCE_PLAN_H

#include "core/formats/format.h"
#include "core/kafka_admin.h"
#include "listener/connect/payload.h"
#include "listener/routes.h"

/* How records reach the broker. */
typedef struct {
    weir_kafka_options options;
    const char *transactional_id; /* or NULL */
    weir_topic_recipe recipe;
    weir_format formats;     /* the options that they all share, such as the registry */
    weir_format key_formats; /* a connector's keys may have a registry of their own */
} weir_delivery_plan;

typedef enum { WEIR_START_NOW, WEIR_START_EARLIEST, WEIR_START_GIVEN } weir_start_from;

typedef struct {
    weir_start_from from;
    int64_t after, step; /* if given: a transaction and an event in it, or a query's cursor value */
    char database[16];   /* how the id of that event's database begins */
    bool always;         /* even if a place is stored */
} weir_connector_start;

typedef struct {
    weir_text text, topic, column; /* the first is absent in a CDC source */
    int64_t interval_ms, timeout_ms;
} weir_query_plan;

/* What a source connector's plan has besides. */
typedef struct {
    weir_text name;
    uint64_t fingerprint; /* of its configuration. When that changes, it starts again */
    weir_connector_start start;
    weir_payload_plan payload;
    weir_query_plan query;
} weir_connector_plan;

typedef struct {
    weir_routes routes; /* none, when change capture is off */
    const char *hold;   /* if set, the reason why changes are captured and nothing is sent */
    weir_delivery_plan delivery;
    int64_t max_record_size; /* of a published message */
    int64_t backlog_max;     /* in bytes */
    bool skip_overflow, initial_snapshot;
    const weir_connector_plan *connector; /* or NULL */
} weir_source_plan;

/* What decides, besides the settings, whether capture is on when they do not say. */
typedef struct {
    bool captured;       /* it has been on until now */
    bool had_connectors; /* the broker may have been named for their sake alone */
} weir_source_past;

/* The plan borrows from the settings and the
 * options. */
bool weir_source_plan_read(const weir_settings *settings, const weir_kafka_options *options, const char *database,
                           weir_source_past past, weir_arena *arena, weir_source_plan *plan, weir_error *err);
/* The plan for when the settings cannot be used. */
weir_source_plan weir_source_plan_held(const char *reason);

#endif
