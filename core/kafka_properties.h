/* Every property of the Kafka clients that Weir knows, and who may set it. librdkafka is given no other name, because
 * merely setting some of its properties loads code. */
#ifndef WEIR_KAFKA_PROPERTIES_H
#define WEIR_KAFKA_PROPERTIES_H

#include "core/text.h"

enum {
    WEIR_TUNING = 1,       /* any caller may set it, for a client of their own */
    WEIR_LOG_IN = 2,       /* as may this, if that client inherits none of the server's options */
    WEIR_NAMES_FILE = 4,   /* only someone who can edit the settings' files may set it */
    WEIR_DECIDES_PEER = 8, /* who is spoken to, or can pose as them or overhear */
    WEIR_CREDENTIAL = 16,
    WEIR_HOLDS_PEM = 32
};

typedef struct {
    const char *name;
    unsigned traits;
    int64_t ceiling;     /* on memory: a larger value is lowered to it */
    const char *native;  /* librdkafka's name, if that is another */
    const char *ignored; /* why it has no effect */
    const char *refusal; /* why it may not be set */
} weir_kafka_property;

/* `name` is as after "kafka.". One that is not known has no name in the result, and is ignored. */
weir_kafka_property weir_kafka_property_of(weir_text name);

#endif
