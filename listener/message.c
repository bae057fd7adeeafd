#include "listener/message.h"

#include <inttypes.h>
#include <xxhash.h>

enum { FORMAT_VERSION = 2 };
enum { TAKES_DEFAULT_KEY = 1, HAS_CLAIMS = 2 };

static void put_claims(weir_buffer *out, weir_claims claims)
{
    if (weir_claims_any(claims)) {
        weir_put_sized(out, claims.key);
        weir_put_sized(out, claims.value);
    }
}

static weir_claims get_claims(weir_reader *reader)
{
    weir_text key = weir_get_sized(reader);
    return (weir_claims){key, weir_get_sized(reader)};
}

void weir_messages_add(weir_buffer *messages, const weir_message *message)
{
    if (messages->size == 0)
        weir_put_u8(messages, FORMAT_VERSION);
    weir_put_sized(messages, message->topic);
    weir_put_i32(messages, message->partition);
    weir_put_u8(messages,
                (message->default_key ? TAKES_DEFAULT_KEY : 0U) | (weir_claims_any(message->claims) ? HAS_CLAIMS : 0U));
    weir_put_sized(messages, message->key);
    weir_put_sized(messages, message->value);
    weir_put_sized(messages, message->headers);
    put_claims(messages, message->claims);
}

bool weir_messages_open(weir_text messages, weir_reader *reader, weir_error *err)
{
    *reader = (weir_reader){.rest = messages};
    return messages.size == 0 || weir_get_u8(reader) <= FORMAT_VERSION ||
           weir_fail(err, WEIR_EFATAL, "published messages are waiting in the format of a later release of Weir");
}

bool weir_messages_next(weir_reader *reader, weir_message *message)
{
    if (reader->rest.size == 0)
        return false;
    message->topic = weir_get_sized(reader);
    message->partition = weir_get_i32(reader);
    uint8_t flags = weir_get_u8(reader);
    message->default_key = flags & TAKES_DEFAULT_KEY;
    message->key = weir_get_sized(reader);
    message->value = weir_get_sized(reader);
    message->headers = weir_get_sized(reader);
    message->claims = flags & HAS_CLAIMS ? get_claims(reader) : (weir_claims){0};
    return !reader->failed;
}

void weir_put_default_key(weir_buffer *out, weir_record_id id)
{
    weir_record_id_text shown = weir_record_id_show(id);
    XXH128_hash_t hash = XXH3_128bits(shown.text, strlen(shown.text));
    /* The version and the variant are those of a random UUID, which is what the Streams plugin sent. */
    weir_put_printf(out, "\"%08" PRIx64 "-%04" PRIx64 "-4%03" PRIx64 "-%04" PRIx64 "-%012" PRIx64 "\"",
                    hash.high64 >> 32, (hash.high64 >> 16) & 0xFFFF, hash.high64 & 0xFFF, 0x8000 | hash.low64 >> 50,
                    hash.low64 & 0xFFFFFFFFFFFF);
}

void weir_put_header(weir_buffer *headers, weir_text name, weir_text value)
{
    weir_put_sized(headers, name);
    weir_put_sized(headers, value);
}

void weir_headers_add_all(rd_kafka_headers_t *list, weir_text headers)
{
    for (weir_reader reader = {.rest = headers}; reader.rest.size > 0;) {
        weir_text name = weir_get_sized(&reader);
        weir_text value = weir_get_sized(&reader);
        if (name.data)
            rd_kafka_header_add(list, name.data, (ssize_t)name.size, value.data, (ssize_t)value.size);
    }
}

void weir_record_put(weir_buffer *out, const weir_record *record)
{
    weir_put_i64(out, record->id.epoch);
    weir_put_i64(out, record->id.transaction);
    weir_put_i64(out, record->id.position);
    weir_put_i64(out, record->sequence);
    weir_put_i64(out, record->last_of);
    weir_put_i32(out, record->partition);
    weir_put_sized(out, record->key);
    weir_put_sized(out, record->value);
    weir_put_sized(out, record->headers);
    put_claims(out, record->claims);
}

bool weir_record_get(weir_text bytes, weir_record *record, weir_error *err)
{
    weir_reader reader = {.rest = bytes};
    *record = (weir_record){0};
    record->id.epoch = weir_get_i64(&reader);
    record->id.transaction = weir_get_i64(&reader);
    record->id.position = weir_get_i64(&reader);
    record->sequence = weir_get_i64(&reader);
    record->last_of = weir_get_i64(&reader);
    record->partition = weir_get_i32(&reader);
    record->key = weir_get_sized(&reader);
    record->value = weir_get_sized(&reader);
    record->headers = weir_get_sized(&reader);
    record->claims = reader.rest.size > 0 ? get_claims(&reader) : (weir_claims){0};
    return weir_reader_check(&reader, "a parked message", err);
}

static void add_number(rd_kafka_headers_t *list, const char *name, int64_t number)
{
    char digits[32];
    weir_buffer text = {.data = digits, .capacity = sizeof digits}; /* large enough never to grow */
    weir_put_decimal(&text, number);
    rd_kafka_header_add(list, name, -1, digits, (ssize_t)text.size);
}

rd_kafka_headers_t *weir_record_headers(const weir_record *record)
{
    rd_kafka_headers_t *list = rd_kafka_headers_new(3);
    rd_kafka_header_add(list, WEIR_HEADER_ID, -1, weir_record_id_show(record->id).text, -1);
    add_number(list, WEIR_HEADER_SEQUENCE, record->sequence);
    if (record->last_of > 0)
        add_number(list, WEIR_HEADER_LAST, record->last_of);
    weir_headers_add_all(list, record->headers);
    return list;
}
