/* Dates, times and durations as ISO 8601 text, in the form that java.time prints. */
#ifndef WEIR_TEMPORAL_H
#define WEIR_TEMPORAL_H

#include "core/buffer.h"
#include "core/value.h"

enum { WEIR_SECONDS_PER_DAY = 86400, WEIR_NANOS_PER_SECOND = 1000000000 };

/* Named zones are the JVM's, so that our text agrees with Cypher's whatever the machine's tzdata says. */
typedef struct {
    weir_texts names; /* by Neo4j's number for the zone */
    bool (*offset_at)(int32_t zone, int64_t epoch_seconds, int32_t *offset);
} weir_zones;

/* Called once, before any other thread starts. Borrows `zones` for good. */
void weir_zones_install(const weir_zones *zones);

/* Appends a temporal value or a duration. A zone that is unknown fails the buffer. */
void weir_put_temporal(weir_buffer *out, const weir_value *value);
bool weir_temporal_parse(weir_kind kind, weir_text text, weir_arena *arena, weir_value *value, weir_error *err);

static inline int64_t weir_floor_divide(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static inline int64_t weir_floor_modulo(int64_t dividend, int64_t divisor)
{
    return (dividend % divisor + divisor) % divisor;
}

#endif
