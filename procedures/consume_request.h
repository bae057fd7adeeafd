/* What a call of streams.consume asks for: its options laid over the settings. */
#ifndef WEIR_CONSUME_REQUEST_H
#define WEIR_CONSUME_REQUEST_H

#include "procedures/procedure.h"

/* The Streams plugin's meanings, which are the reverse of librdkafka's. */
enum { WEIR_FROM_BEGINNING = -1, WEIR_FROM_END = -2 };

typedef struct {
    int64_t partition, offset;
} weir_start;

typedef struct {
    weir_format format;
    const weir_codec *codec; /* unless that is framed */
} weir_consume_format;

typedef struct {
    const char *topic, *group;
    weir_consume_format key, value;
    weir_kafka_options options;
    int64_t timeout; /* negative if none was given */
    int64_t from;    /* where a partition starts if the group has no offset in it; zero makes that an error */
    bool commit;
    WEIR_VECTOR(weir_start) starts; /* if there are any, only these partitions are read */
} weir_consume_request;

/* The request lives in the arena, and borrows from the call's configuration. */
bool weir_consume_request_read(weir_call *call, weir_arena *arena, weir_consume_request *request);

#endif
