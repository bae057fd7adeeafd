#include "core/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define LARGEST_KEPT (8 * WEIR_MIB)

/* One spare byte always follows the content: it has room for the NUL that vsnprintf writes. */
bool weir_buffer_reserve(weir_buffer *buffer, size_t more)
{
    if (buffer->capacity - buffer->size > more)
        return true;
    size_t capacity = WEIR_MAX(buffer->size + more + 256, buffer->capacity + buffer->capacity / 2);
    char *data = more < SIZE_MAX / 4 ? realloc(buffer->data, capacity) : NULL;
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void weir_buffer_clear(weir_buffer *buffer)
{
    if (buffer->capacity > LARGEST_KEPT)
        weir_buffer_free(buffer);
    buffer->size = 0;
    buffer->failed = false;
}

void weir_buffer_free(weir_buffer *buffer)
{
    free(buffer->data);
    *buffer = (weir_buffer){0};
}

void weir_put_printf(weir_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *room = weir_buffer_extend(buffer, (size_t)size);
    if (!room)
        return;
    va_start(arguments, format);
    vsnprintf(room, (size_t)size + 1, format, arguments);
    va_end(arguments);
}

void weir_put_decimal(weir_buffer *buffer, int64_t value)
{
    char digits[20];
    size_t start = sizeof digits;
    uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        digits[--start] = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude > 0);
    if (value < 0)
        digits[--start] = '-';
    weir_put(buffer, digits + start, sizeof digits - start);
}
