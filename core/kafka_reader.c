#include "core/kafka_reader.h"

#include <stdlib.h>

typedef struct {
    rd_kafka_topic_t *topic;
    int32_t partition;
} started_partition;

struct weir_kafka_reader {
    weir_client *client;
    rd_kafka_queue_t *queue;
    weir_arena arena;
    WEIR_VECTOR(rd_kafka_topic_t *) topics;
    WEIR_VECTOR(started_partition) partitions;
};

weir_kafka_reader *weir_kafka_reader_new(const weir_kafka_options *options, const char *const *forced, weir_error *err)
{
    /* An offset that is out of range is an error, so that no record is passed over in silence. */
    const char *all_forced[13] = {"enable.partition.eof", "true",  "auto.offset.reset",        "error",
                                  "auto.commit.enable",   "false", "allow.auto.create.topics", "false"};
    for (size_t i = 0; forced && forced[i]; i++)
        all_forced[8 + i] = forced[i];
    weir_kafka_reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        (void)weir_fail_memory(err);
        return NULL;
    }
    reader->client =
        weir_client_new(&(weir_client_plan){.type = RD_KAFKA_CONSUMER, .options = options, .forced = all_forced}, err);
    if (!reader->client) {
        free(reader);
        return NULL;
    }
    reader->queue = rd_kafka_queue_new(weir_client_handle(reader->client));
    return reader;
}

void weir_kafka_reader_free(weir_kafka_reader *reader)
{
    if (!reader)
        return;
    WEIR_EACH (started, reader->partitions)
        rd_kafka_consume_stop(started->topic, started->partition);
    rd_kafka_queue_destroy(reader->queue);
    WEIR_EACH (topic, reader->topics)
        rd_kafka_topic_destroy(*topic);
    weir_client_free(reader->client);
    weir_arena_free(&reader->arena);
    free(reader);
}

weir_client *weir_kafka_reader_client(const weir_kafka_reader *reader)
{
    return reader->client;
}

bool weir_kafka_reader_start(weir_kafka_reader *reader, const weir_offsets *offsets, weir_error *err)
{
    rd_kafka_topic_t *topic = rd_kafka_topic_new(weir_client_handle(reader->client), offsets->topic, NULL);
    if (!topic)
        return weir_client_fail(reader->client, rd_kafka_last_error(), err);
    if (!WEIR_PUSH(&reader->arena, reader->topics, topic)) {
        rd_kafka_topic_destroy(topic);
        return weir_fail_memory(err);
    }
    for (int32_t partition = 0; (size_t)partition < offsets->count; partition++) {
        if (offsets->items[partition] == WEIR_NO_OFFSET)
            continue;
        if (!WEIR_PUSH(&reader->arena, reader->partitions, (started_partition){topic, partition}))
            return weir_fail_memory(err);
        if (rd_kafka_consume_start_queue(topic, partition, offsets->items[partition], reader->queue) != 0) {
            reader->partitions.count--;
            return weir_client_fail(reader->client, rd_kafka_last_error(), err);
        }
    }
    return true;
}

rd_kafka_message_t *weir_kafka_reader_next(weir_kafka_reader *reader, int64_t timeout_ms)
{
    rd_kafka_message_t *message = rd_kafka_consume_queue(reader->queue, (int)WEIR_MAX(timeout_ms, 0));
    if (!message)
        rd_kafka_poll(weir_client_handle(reader->client), 0);
    return message;
}

void weir_kafka_reader_wake(weir_kafka_reader *reader)
{
    rd_kafka_queue_yield(reader->queue);
}

void weir_kafka_reader_pause(weir_kafka_reader *reader, const char *topic, int32_t partition, bool paused)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(1);
    rd_kafka_topic_partition_list_add(list, topic, partition);
    (paused ? rd_kafka_pause_partitions : rd_kafka_resume_partitions)(weir_client_handle(reader->client), list);
    rd_kafka_topic_partition_list_destroy(list);
}

weir_text weir_message_header(const rd_kafka_message_t *message, const char *name)
{
    rd_kafka_headers_t *headers = NULL;
    const void *value = NULL;
    size_t size = 0;
    if (rd_kafka_message_headers(message, &headers) || rd_kafka_header_get_last(headers, name, &value, &size))
        return WEIR_NO_TEXT;
    return (weir_text){value, size};
}

bool weir_message_decode_key(const rd_kafka_message_t *message, const weir_codec *codec, weir_arena *arena,
                             weir_value *key, weir_error *err)
{
    return weir_decode(codec, weir_message_key(message), arena, key, err) || weir_fail_in(err, "the key");
}

bool weir_message_decode_value(const rd_kafka_message_t *message, const weir_codec *codec, weir_arena *arena,
                               weir_value *value, weir_error *err)
{
    return weir_decode(codec, weir_message_value(message), arena, value, err) || weir_fail_in(err, "the value");
}

bool weir_message_decode_headers(const rd_kafka_message_t *message, const weir_codec *codec, weir_arena *arena,
                                 weir_value *headers, weir_error *err)
{
    rd_kafka_headers_t *all = NULL;
    size_t count = rd_kafka_message_headers(message, &all) ? 0 : rd_kafka_header_cnt(all);
    *headers = weir_map_of(WEIR_NEW(arena, weir_member, count), count);
    WEIR_EACH (member, headers->map) {
        const char *name = NULL;
        const void *value = NULL;
        size_t size = 0;
        rd_kafka_header_get_all(all, (size_t)(member - headers->map.items), &name, &value, &size);
        member->name = weir_text_of(name);
        if (!weir_decode(codec, (weir_text){value, value ? size : 0}, arena, &member->value, err))
            return weir_fail_in(err, "a header");
    }
    return headers->map.items || weir_fail_memory(err);
}
