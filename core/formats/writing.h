/* The writers behind encode.h. Each takes data that fits its schema. */
#ifndef WEIR_WRITING_H
#define WEIR_WRITING_H

#include "core/buffer.h"
#include "core/formats/datum.h"

void weir_json_put_data(weir_buffer *out, const weir_schema *schema, const weir_value *data);
void weir_json_put_envelope(weir_buffer *out, const weir_datum *datum);

/* Each appends the body to `out`, and the schema's text to `text`. */
bool weir_avro_write(const weir_datum *datum, weir_buffer *out, weir_buffer *text, weir_error *err);
bool weir_json_schema_write(const weir_datum *datum, weir_buffer *out, weir_buffer *text, weir_error *err);
bool weir_protobuf_write(const weir_datum *datum, weir_buffer *out, weir_buffer *text, weir_error *err);

/* Writes a name made of parts between dots, each as weir_put_legal_name() does. */
void weir_put_legal_path(weir_buffer *out, weir_text path);
/* Fails if two of a struct's fields come to the same legal name. */
bool weir_check_legal_names(const weir_schema *schema, weir_error *err);
/* Whether two uses of a name agree, which they do even if only one is optional. */
bool weir_check_same_struct(const weir_schema *a, const weir_schema *b, weir_error *err);

static inline void weir_put_varint(weir_buffer *out, uint64_t value)
{
    uint8_t bytes[10];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    weir_put(out, bytes, size);
}

/* An integer fits a float's schema. */
static inline double weir_data_float(const weir_value *data)
{
    return data->kind == WEIR_FLOAT ? data->real : (double)data->integer;
}

/* Both binary formats write these alike. */
static inline void weir_put_binary_float(weir_buffer *out, weir_type type, const weir_value *data)
{
    if (type == WEIR_TYPE_FLOAT64) {
        weir_put_f64(out, weir_data_float(data));
        return;
    }
    float narrow = (float)weir_data_float(data);
    int32_t bits = 0;
    memcpy(&bits, &narrow, sizeof bits);
    weir_put_i32(out, bits);
}

#endif
