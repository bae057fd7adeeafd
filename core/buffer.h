/* Writing and reading bytes. Both sides have a sticky `failed`, so a run of calls needs one check at its end.
 * Numbers are little-endian, and a sized text is a 32-bit length (-1 if absent) and then its bytes. */
#ifndef WEIR_BUFFER_H
#define WEIR_BUFFER_H

#include "core/error.h"
#include "core/text.h"

#include <endian.h>

/* A zeroed buffer is empty and ready. */
typedef struct {
    char *data;
    size_t size, capacity;
    bool failed; /* memory ran out; the content is incomplete */
} weir_buffer;

bool weir_buffer_reserve(weir_buffer *buffer, size_t more);
/* Empties the buffer and forgets a failure. An unusually large allocation is given back. */
void weir_buffer_clear(weir_buffer *buffer);
void weir_buffer_free(weir_buffer *buffer);
void weir_put_printf(weir_buffer *buffer, const char *format, ...) WEIR_PRINTF(2);
void weir_put_decimal(weir_buffer *buffer, int64_t value);

/* Appends `size` bytes for the caller to fill, or returns NULL. */
static inline char *weir_buffer_extend(weir_buffer *buffer, size_t size)
{
    if (buffer->capacity - buffer->size <= size && !weir_buffer_reserve(buffer, size))
        return NULL;
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

static inline weir_text weir_buffer_text(const weir_buffer *buffer)
{
    return (weir_text){buffer->data ? buffer->data : "", buffer->size};
}

static inline bool weir_buffer_check(const weir_buffer *buffer, weir_error *err)
{
    return !buffer->failed || weir_fail_memory(err);
}

static inline void weir_put(weir_buffer *buffer, const void *data, size_t size)
{
    char *room = size ? weir_buffer_extend(buffer, size) : NULL;
    if (room)
        memcpy(room, data, size);
}

static inline void weir_put_text(weir_buffer *buffer, weir_text text)
{
    weir_put(buffer, text.data, text.size);
}

static inline void weir_put_string(weir_buffer *buffer, const char *string)
{
    weir_put(buffer, string, strlen(string));
}

static inline void weir_put_u8(weir_buffer *buffer, unsigned value)
{
    uint8_t byte = (uint8_t)value;
    weir_put(buffer, &byte, 1);
}

static inline void weir_put_i32(weir_buffer *buffer, int32_t value)
{
    uint32_t little = htole32((uint32_t)value);
    weir_put(buffer, &little, sizeof little);
}

static inline void weir_put_count(weir_buffer *buffer, size_t count)
{
    buffer->failed |= count > INT32_MAX;
    weir_put_i32(buffer, (int32_t)count);
}

static inline void weir_put_i64(weir_buffer *buffer, int64_t value)
{
    uint64_t little = htole64((uint64_t)value);
    weir_put(buffer, &little, sizeof little);
}

static inline void weir_put_f64(weir_buffer *buffer, double value)
{
    int64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    weir_put_i64(buffer, bits);
}

static inline void weir_put_sized(weir_buffer *buffer, weir_text text)
{
    if (!text.data) {
        weir_put_i32(buffer, -1);
        return;
    }
    weir_put_count(buffer, text.size);
    weir_put_text(buffer, text);
}

/* Borrows its bytes. A read past the end yields zeros and sets `failed`. */
typedef struct {
    weir_text rest;
    bool failed;
} weir_reader;

static inline weir_reader weir_reader_at(weir_text bytes, int64_t position)
{
    if (position < 0 || (uint64_t)position > bytes.size)
        return (weir_reader){.failed = true};
    return (weir_reader){.rest = weir_text_from(bytes, (size_t)position)};
}

static inline weir_reader weir_buffer_reader(const weir_buffer *buffer)
{
    return (weir_reader){.rest = weir_buffer_text(buffer)};
}

static inline weir_text weir_get(weir_reader *reader, size_t size)
{
    if (size > reader->rest.size) {
        *reader = (weir_reader){.failed = true};
        return WEIR_NO_TEXT;
    }
    weir_text taken = {reader->rest.data, size};
    reader->rest = weir_text_from(reader->rest, size);
    return taken;
}

static inline uint64_t weir_get_unsigned(weir_reader *reader, size_t size)
{
    uint64_t little = 0;
    weir_text bytes = weir_get(reader, size);
    if (bytes.data)
        memcpy(&little, bytes.data, size);
    return le64toh(little);
}

static inline uint8_t weir_get_u8(weir_reader *reader)
{
    return (uint8_t)weir_get_unsigned(reader, 1);
}

static inline int32_t weir_get_i32(weir_reader *reader)
{
    return (int32_t)weir_get_unsigned(reader, 4);
}

static inline int64_t weir_get_i64(weir_reader *reader)
{
    return (int64_t)weir_get_unsigned(reader, 8);
}

static inline double weir_get_f64(weir_reader *reader)
{
    double value = 0;
    int64_t bits = weir_get_i64(reader);
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A number of items of a byte or more each, so never above what is left to read. */
static inline size_t weir_get_count(weir_reader *reader)
{
    size_t count = weir_get_unsigned(reader, 4);
    if (count <= reader->rest.size)
        return count;
    *reader = (weir_reader){.failed = true};
    return 0;
}

static inline weir_text weir_get_sized(weir_reader *reader)
{
    int32_t size = weir_get_i32(reader);
    return size == -1 ? WEIR_NO_TEXT : weir_get(reader, (uint32_t)size);
}

static inline bool weir_reader_check(const weir_reader *reader, const char *what, weir_error *err)
{
    return !reader->failed || weir_fail(err, WEIR_EFATAL, "%s is cut short or damaged", what);
}

#endif
