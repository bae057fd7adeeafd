/* What the source is asked to do, and how streams.conf says so. */
#ifndef WEIR_SOURCE_PLAN_H
#define WEIR_SOURCE_PLAN_H

#include "core/formats/format.h"
#include "core/kafka_admin.h"
#include "listener/routes.h"

/* How records reach the broker. */
typedef struct {
    weir_kafka_options options;
    const char *transactional_id; /* or NULL */
    weir_topic_recipe recipe;
    weir_format formats; /* the options that they all share, such as the registry */
} weir_delivery_plan;

typedef struct {
    weir_routes routes; /* none, when change capture is off */
    const char *hold;   /* if set, the reason why changes are captured and nothing is sent */
    weir_delivery_plan delivery;
    int64_t max_record_size; /* of a published message */
    int64_t backlog_max;     /* in bytes */
    bool skip_overflow, initial_snapshot;
} weir_source_plan;

/* `has_captured` says whether change capture has been on until now. The plan borrows from the settings and the
 * options. */
bool weir_source_plan_read(const weir_settings *settings, const weir_kafka_options *options, const char *database,
                           bool has_captured, weir_arena *arena, weir_source_plan *plan, weir_error *err);
/* The plan for when the settings cannot be used. */
weir_source_plan weir_source_plan_held(const char *reason);

#endif
