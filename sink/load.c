#include "sink/load.h"

#include <inttypes.h>

/* What librdkafka keeps for each message, beside its bytes. */
enum { MESSAGE_OVERHEAD = 320 };

bool weir_decoding_open(weir_decoding *decoding, const weir_description *description, const atomic_bool *cancel,
                        weir_error *err)
{
    *decoding = (weir_decoding){.description = *description};
    weir_description *ready = &decoding->description;
    return weir_decoder_open(&ready->key_format, cancel, &decoding->keys, &ready->key_codec, err) &&
           weir_decoder_open(&ready->value_format, cancel, &decoding->values, &ready->value_codec, err);
}

void weir_decoding_close(weir_decoding *decoding)
{
    weir_decoder_free(decoding->keys);
    weir_decoder_free(decoding->values);
}

static bool prepare(weir_item *item, const weir_description *description, const weir_strategy *strategy,
                    weir_arena *arena, weir_error *err)
{
    const rd_kafka_message_t *message = item->message;
    weir_sink_record *record = WEIR_NEW(arena, weir_sink_record, 1);
    if (!record)
        return weir_fail_memory(err);
    record->timestamp = rd_kafka_message_timestamp(message, NULL);
    record->tombstone = !message->payload;
    if (weir_description_is_replica(description)) {
        record->compacted = weir_message_header(message, WEIR_HEADER_COMPACT).data;
        record->deletion = weir_message_header(message, WEIR_HEADER_DELETED);
    }
    item->stage = WEIR_AT_VALUE;
    if (!weir_message_decode_value(message, description->value_codec, arena, &record->value, err))
        return false;
    /* Connect cannot tell a null that a converter has read from no value. */
    record->tombstone |= description->connector.data && record->value.kind == WEIR_NULL;
    if (weir_strategy_reads_envelope(strategy, record->tombstone)) {
        item->stage = WEIR_AT_KEY;
        if (!weir_message_decode_key(message, description->key_codec, arena, &record->key, err))
            return false;
        item->stage = WEIR_AT_HEADERS;
        if (!weir_message_decode_headers(message, description->header_codec, arena, &record->headers, err))
            return false;
    }
    item->stage = WEIR_AT_STRATEGY;
    return weir_strategy_prepare(strategy, record, arena, &item->work, err);
}

bool weir_item_prepare(weir_item *item, const weir_description *description, const weir_strategy *strategy,
                       weir_arena *arena, weir_error *err)
{
    return prepare(item, description, strategy, arena, err) ||
           (err->code == WEIR_EDATA && weir_item_blame(item, item->stage, err, arena, err));
}

bool weir_item_blame(weir_item *item, weir_stage stage, const weir_error *cause, weir_arena *arena, weir_error *err)
{
    const char *fault = weir_arena_copy(arena, weir_text_of(cause->message)).data;
    if (!fault)
        return weir_fail_memory(err);
    item->fault = fault;
    item->stage = stage;
    item->work = NULL;
    return true;
}

void weir_item_explain(const weir_item *item, weir_error *err)
{
    weir_error_set(err, WEIR_EDATA, "topic %s, partition %" PRId32 ", offset %" PRId64 ": %s",
                   rd_kafka_topic_name(item->message->rkt), item->message->partition, item->message->offset,
                   item->fault);
}

size_t weir_load_weight(const weir_load *load)
{
    return load->arena.size + load->message_bytes + load->all.count * MESSAGE_OVERHEAD;
}

void weir_load_free(weir_load *load)
{
    WEIR_EACH (item, load->all)
        rd_kafka_message_destroy(item->message);
    weir_arena_free(&load->arena);
    *load = (weir_load){0};
}
