/* What the readers of Avro, JSON Schema and Protobuf share. Each compiles a schema once, and reads with the result. */
#ifndef WEIR_READING_H
#define WEIR_READING_H

#include "core/buffer.h"
#include "core/formats/format.h"
#include "core/formats/logical.h"

enum { WEIR_MAX_NAME_SIZE = 512 };

/* The reading of one record. A few bytes can stand for any number of nulls or empty records, so memory and work are
 * paid for from a budget that is in proportion to the record's size. */
typedef struct {
    weir_arena *arena;
    size_t budget;
    int depth;
    bool located; /* the error already names a field */
    weir_error *err;
} weir_reading;

weir_reading weir_reading_begin(weir_text bytes, weir_arena *arena, weir_error *err);
bool weir_reading_pay(weir_reading *reading, size_t count, size_t item_size);
/* NULL on failure. */
void *weir_reading_alloc(weir_reading *reading, size_t count, size_t item_size);
/* Makes room in a list that has grown only by this function, which adds the items as nulls. */
bool weir_reading_extend(weir_reading *reading, weir_list *list, size_t more);
/* The caller lowers `depth` again. */
bool weir_reading_descend(weir_reading *reading);
/* Names the innermost field at fault, and returns false. */
bool weir_reading_blame(weir_reading *reading, weir_text field);
bool weir_reading_cut_short(weir_reading *reading);
bool weir_reading_string(weir_reading *reading, weir_text bytes, weir_value *value);
/* A value never points into a compiled schema, which may be forgotten before the value is used. */
bool weir_reading_symbol(weir_reading *reading, weir_text symbol, weir_value *value);
/* Makes a map of a list of keys and values in turn. Of repeated keys the last wins. */
bool weir_reading_pairs(weir_reading *reading, weir_list pairs, weir_value *map);
/* Makes a list of {key, value} maps into one map, in place. A key that is no string is spelt as JSON. */
bool weir_reading_entries(weir_reading *reading, weir_value *value);

/* The names of a struct's fields, side by side so that one copy takes them all. */
typedef struct {
    weir_texts names;
    weir_text all;
} weir_layout;

/* Fails if a name is repeated. */
bool weir_layout_finish(weir_layout *layout, weir_arena *arena, weir_error *err);
/* A map with a null for each field. */
bool weir_layout_fill(const weir_layout *layout, weir_reading *reading, weir_value *map);

/* Little-endian groups of seven bits. */
static inline uint64_t weir_get_varint(weir_reader *in)
{
    uint64_t value = 0;
    for (size_t i = 0; i < in->rest.size && i < 10; i++) {
        uint8_t byte = (uint8_t)in->rest.data[i];
        value |= (uint64_t)(byte & 0x7F) << (7 * i);
        if (byte < 0x80) {
            in->rest = weir_text_from(in->rest, i + 1);
            return value;
        }
    }
    *in = (weir_reader){.failed = true};
    return 0;
}

static inline int64_t weir_unzigzag(uint64_t bits)
{
    return (int64_t)(bits >> 1) ^ -(int64_t)(bits & 1);
}

static inline double weir_float32_of(uint32_t bits)
{
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A schema's text, under the name by which others refer to it. */
typedef struct {
    weir_text name, text;
} weir_schema_source;

/* Each comes after those that it refers to, so the schema itself is the last. The texts outlive what is compiled. */
typedef WEIR_VECTOR(weir_schema_source) weir_schema_sources;

typedef struct weir_compiled weir_compiled;

/* The first member of each reader's own. */
struct weir_compiled {
    /* `body` is what follows the schema's id. Sets `bare` if that is just a string or bytes, with no logical type. */
    bool (*read)(const weir_compiled *compiled, weir_text body, weir_reading *reading, weir_value *value, bool *bare);
};

/* Each returns NULL on failure. */
const weir_compiled *weir_avro_compile(const weir_schema_sources *sources, const weir_format *format, weir_arena *arena,
                                       weir_error *err);
const weir_compiled *weir_json_schema_compile(const weir_schema_sources *sources, const weir_format *format,
                                              weir_arena *arena, weir_error *err);
const weir_compiled *weir_protobuf_compile(const weir_schema_sources *sources, const weir_format *format,
                                           weir_arena *arena, weir_error *err);

/* The logical type of a JSON description with Confluent's attributes, where `name` is the Connect schema's. */
weir_logical weir_logical_described(const weir_value *description, weir_text name, bool is_struct);

#endif
