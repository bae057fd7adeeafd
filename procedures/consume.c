/* streams.consume */
#include "core/formats/decoder.h"
#include "core/kafka_reader.h"
#include "core/wire.h"
#include "procedures/consume_request.h"
#include "procedures/transaction_parts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_WAIT_MS = 1000, PATIENCE_MS = 5000, SILENCE_MS = 15000, MAX_PART_RECORDS = 1000 };

/* A partition's next offset, once the query has taken so many of the last rows. */
typedef struct {
    size_t rows;
    int32_t partition;
    int64_t offset;
} progress;

typedef struct {
    weir_stream stream;
    weir_transaction *transaction;
    weir_configuration *configuration;
    weir_arena arena;
    weir_consume_request request;
    weir_kafka_reader *reader;
    weir_decoder *keys, *values; /* or NULL */
    int64_t deadline, heard_at;

    weir_offsets positions, ends; /* the second as they were at the start */
    size_t unfinished;            /* partitions that are short of their end */
    bool has_rows;
    const weir_offsets *pending; /* in the transaction, or NULL */
    progress last[MAX_PART_RECORDS];
    size_t last_count;
} consumer;

static bool make_offsets(consumer *self, size_t count, weir_offsets *offsets, weir_error *err)
{
    *offsets = (weir_offsets){self->request.topic, WEIR_NEW(&self->arena, int64_t, count), count};
    WEIR_EACH (offset, *offsets)
        *offset = WEIR_NO_OFFSET;
    return offsets->items || weir_fail_memory(err);
}

static bool start_as_asked(consumer *self, const weir_offsets *firsts, weir_error *err)
{
    WEIR_EACH (start, self->request.starts) {
        if ((size_t)start->partition >= firsts->count)
            return weir_fail(err, WEIR_EDATA, "it has no partition %" PRId64, start->partition);
        int64_t first = firsts->items[start->partition];
        int64_t end = self->ends.items[start->partition];
        self->positions.items[start->partition] =
            start->offset == WEIR_FROM_END ? end : WEIR_MIN(WEIR_MAX(start->offset, first), end);
    }
    return true;
}

static bool start_as_stored(consumer *self, const weir_offsets *firsts, weir_patience patience, weir_error *err)
{
    if (!weir_admin_group_offsets(weir_kafka_reader_client(self->reader), self->request.group, patience,
                                  &self->positions, err))
        return false;
    for (size_t i = 0; i < firsts->count; i++) {
        int64_t *position = &self->positions.items[i];
        if (self->pending && self->pending->items[i] != WEIR_NO_OFFSET)
            *position = self->pending->items[i];
        if (*position >= firsts->items[i] && *position <= self->ends.items[i])
            continue;
        if (self->request.from == 0)
            return weir_fail(err, WEIR_EDATA, "group %s has no usable offset in partition %zu, and from is none",
                             self->request.group, i);
        *position = (self->request.from == WEIR_FROM_END ? &self->ends : firsts)->items[i];
    }
    return true;
}

static bool start_reading(consumer *self, size_t count, weir_patience patience, weir_error *err)
{
    const weir_consume_request *request = &self->request;
    weir_client *client = weir_kafka_reader_client(self->reader);
    weir_offsets firsts;
    if (request->commit) {
        self->pending =
            weir_transaction_offsets(self->transaction, &request->options, request->group, request->topic, count, err);
        if (!self->pending)
            return false;
    }
    if (!make_offsets(self, count, &firsts, err) || !make_offsets(self, count, &self->ends, err) ||
        !make_offsets(self, count, &self->positions, err) ||
        !weir_admin_offsets(client, WEIR_EARLIEST, patience, &firsts, err) ||
        !weir_admin_offsets(client, WEIR_LATEST, patience, &self->ends, err) ||
        !(request->starts.count > 0 ? start_as_asked(self, &firsts, err)
                                    : start_as_stored(self, &firsts, patience, err)))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (self->positions.items[i] == WEIR_NO_OFFSET)
            continue;
        self->unfinished += self->positions.items[i] < self->ends.items[i];
        if (self->pending)
            self->pending->items[i] = self->positions.items[i];
    }
    return weir_kafka_reader_start(self->reader, &self->positions, err);
}

static void start_clock(consumer *self)
{
    self->heard_at = weir_now();
    self->deadline = self->heard_at + (self->request.timeout < 0 ? DEFAULT_WAIT_MS : self->request.timeout);
}

/* A topic that does not exist may be about to, so it is waited for like a record. */
static bool find_topic(consumer *self, bool *ended, weir_error *err)
{
    weir_patience patience = {PATIENCE_MS, &self->stream.database->stopping};
    weir_topic_facts facts;
    if (weir_admin_describe(weir_kafka_reader_client(self->reader), self->request.topic, patience, &facts, err)) {
        bool ok = start_reading(self, (size_t)facts.partitions, patience, err);
        start_clock(self);
        return ok;
    }
    *ended = weir_now() >= self->deadline;
    usleep(WEIR_POLL_SLICE_MS * 1000);
    return facts.refusal == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
}

static bool put_row(const weir_consume_request *request, const rd_kafka_message_t *message, weir_buffer *rows,
                    weir_error *err)
{
    weir_arena arena = {0};
    weir_member event[] = {{WEIR_TEXT("data"), {0}},
                           {WEIR_TEXT("key"), {0}},
                           {WEIR_TEXT("headers"), {0}},
                           {WEIR_TEXT("partition"), weir_integer(message->partition)},
                           {WEIR_TEXT("offset"), weir_integer(message->offset)},
                           {WEIR_TEXT("timestamp"), weir_integer(rd_kafka_message_timestamp(message, NULL))}};
    bool ok = weir_message_decode_value(message, request->value.codec, &arena, &event[0].value, err) &&
              weir_message_decode_key(message, request->key.codec, &arena, &event[1].value, err) &&
              weir_message_decode_headers(message, &weir_codec_text, &arena, &event[2].value, err);
    if (ok)
        weir_wire_put(rows, &(weir_value){.kind = WEIR_MAP, .map = {event, WEIR_COUNT(event)}});
    weir_arena_free(&arena);
    return ok;
}

static bool take_message(consumer *self, const rd_kafka_message_t *message, weir_buffer *rows, size_t *row_count,
                         weir_error *err)
{
    bool at_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (message->err && !at_end)
        return weir_client_fail(weir_kafka_reader_client(self->reader), message->err, err);
    if (!at_end && message->payload) {
        if (!put_row(&self->request, message, rows, err)) {
            if (err->code == WEIR_EDATA)
                weir_error_advise(err,
                                  "To go past it, give the option partitions: [{partition: %d, offset: %" PRId64 "}]",
                                  message->partition, message->offset + 1);
            return weir_fail_in(err, "partition %d, offset %" PRId64, message->partition, message->offset);
        }
        ++*row_count;
        self->has_rows = true;
    }
    int64_t *position = &self->positions.items[message->partition];
    int64_t *end = &self->ends.items[message->partition];
    int64_t next = message->offset + !at_end;
    /* The end comes early where another producer's transaction is still open. */
    if (*position < *end && (at_end || next >= *end)) {
        self->unfinished--;
        *end = 0;
    }
    *position = WEIR_MAX(*position, next);
    self->last[self->last_count++] = (progress){*row_count, message->partition, *position};
    self->heard_at = weir_now();
    return true;
}

static void book(consumer *self, size_t handed)
{
    for (size_t i = 0; self->pending && i < self->last_count && self->last[i].rows <= handed; i++)
        self->pending->items[self->last[i].partition] = self->last[i].offset;
    self->last_count = 0;
}

static bool has_ended(const consumer *self)
{
    if (self->request.timeout >= 0)
        return weir_now() >= self->deadline;
    return self->unfinished == 0 && (self->has_rows || weir_now() >= self->deadline);
}

static bool read_part(consumer *self, weir_buffer *rows, bool *ended, weir_error *err)
{
    size_t row_count = 0;
    bool ok = true;
    while (ok && self->last_count < MAX_PART_RECORDS && rows->size < WEIR_MIB) {
        rd_kafka_message_t *message =
            weir_kafka_reader_next(self->reader, self->last_count == 0 ? WEIR_POLL_SLICE_MS : 0);
        if (!message)
            break;
        ok = take_message(self, message, rows, &row_count, err);
        rd_kafka_message_destroy(message);
    }
    *ended = has_ended(self);
    return ok && (self->unfinished == 0 || weir_now() - self->heard_at < SILENCE_MS ||
                  weir_client_fail(weir_kafka_reader_client(self->reader), RD_KAFKA_RESP_ERR__TIMED_OUT, err));
}

static bool next_part(weir_stream *stream, weir_buffer *rows, bool *ended, weir_error *err)
{
    consumer *self = (consumer *)stream;
    /* The time that the query took over its rows is not the broker's silence. */
    if (self->last_count > 0)
        self->heard_at = weir_now();
    book(self, SIZE_MAX);
    return (self->positions.items ? read_part(self, rows, ended, err) : find_topic(self, ended, err)) ||
           weir_fail_in(err, "cannot consume %s", self->request.topic);
}

static void close_consumer(weir_stream *stream, size_t handed)
{
    consumer *self = (consumer *)stream;
    book(self, handed);
    weir_kafka_reader_free(self->reader);
    weir_decoder_free(self->keys);
    weir_decoder_free(self->values);
    weir_configuration_release(self->configuration);
    weir_arena_free(&self->arena);
    free(self);
}

static bool consume(weir_call *call)
{
    if (weir_text_trim(weir_as_text(&call->arguments[0])).size == 0)
        return true;
    consumer *self = calloc(1, sizeof *self);
    if (!self)
        return weir_fail_memory(call->err);
    self->stream = (weir_stream){call->database, next_part, close_consumer};
    self->transaction = call->transaction;
    self->configuration = weir_configuration_retain(call->configuration);
    weir_consume_request *request = &self->request;
    const atomic_bool *stopping = &call->database->stopping;
    if (weir_consume_request_read(call, &self->arena, request) &&
        weir_decoder_open(&request->key.format, stopping, &self->keys, &request->key.codec, call->err) &&
        weir_decoder_open(&request->value.format, stopping, &self->values, &request->value.codec, call->err))
        self->reader = weir_kafka_reader_new(&self->request.options,
                                             (const char *const[]){"fetch.wait.max.ms", "50", NULL}, call->err);
    if (!self->reader) {
        close_consumer(&self->stream, 0);
        return false;
    }
    start_clock(self);
    call->result->stream = &self->stream;
    return true;
}

const weir_procedure weir_consume_procedures[] = {
    {"streams.consume", "topic:STRING config:MAP?", "event:MAP",
     "Yields a topic's records, and moves the consumer group past them if this transaction commits.",
     WEIR_GATED | WEIR_NEEDS_TRANSACTION, consume},
    {0},
};
