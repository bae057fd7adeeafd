/* Reads chosen partitions from chosen offsets, and joins no group: Weir keeps its own positions, so it starts at
 * once, needs no rebalance and cannot be evicted for a slow batch. One thread uses a reader at a time. */
#ifndef WEIR_KAFKA_READER_H
#define WEIR_KAFKA_READER_H

#include "core/codec.h"
#include "core/kafka_admin.h"

typedef struct weir_kafka_reader weir_kafka_reader;

/* `forced` is as in weir_client_plan, and at most two pairs. */
weir_kafka_reader *weir_kafka_reader_new(const weir_kafka_options *options, const char *const *forced, weir_error *err);
/* Accepts NULL. Every message must have been released. */
void weir_kafka_reader_free(weir_kafka_reader *reader);
weir_client *weir_kafka_reader_client(const weir_kafka_reader *reader);

/* Starts on each partition that has an offset. Once for each topic. */
bool weir_kafka_reader_start(weir_kafka_reader *reader, const weir_offsets *offsets, weir_error *err);
/* The caller releases the message with rd_kafka_message_destroy(). It may be an error, such as a partition's end.
 * NULL when the time is up. */
rd_kafka_message_t *weir_kafka_reader_next(weir_kafka_reader *reader, int64_t timeout_ms);
/* From any thread: makes the wait under way, or else the next one, end at once. */
void weir_kafka_reader_wake(weir_kafka_reader *reader);
/* Only a partition that is paused may be resumed. */
void weir_kafka_reader_pause(weir_kafka_reader *reader, const char *topic, int32_t partition, bool paused);

static inline weir_text weir_message_key(const rd_kafka_message_t *message)
{
    return (weir_text){message->key, message->key ? message->key_len : 0};
}

static inline weir_text weir_message_value(const rd_kafka_message_t *message)
{
    return (weir_text){message->payload, message->payload ? message->len : 0};
}

/* The last header of that name, or no text. */
weir_text weir_message_header(const rd_kafka_message_t *message, const char *name);
/* Unless the user chooses, keys are read by weir_codec_json_or_text, values by weir_codec_json and headers by
 * weir_codec_text. A tombstone's value is null. The headers make a map, in which the last of repeated names wins. */
bool weir_message_decode_key(const rd_kafka_message_t *message, const weir_codec *codec, weir_arena *arena,
                             weir_value *key, weir_error *err);
bool weir_message_decode_value(const rd_kafka_message_t *message, const weir_codec *codec, weir_arena *arena,
                               weir_value *value, weir_error *err);
bool weir_message_decode_headers(const rd_kafka_message_t *message, const weir_codec *codec, weir_arena *arena,
                                 weir_value *headers, weir_error *err);

#endif
