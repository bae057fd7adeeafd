/* A compiled Avro schema. */
#ifndef WEIR_AVRO_H
#define WEIR_AVRO_H

#include "core/formats/reading.h"

/* The attribute under which a field keeps a name that Avro does not allow. */
#define WEIR_AVRO_TRUE_NAME "weir.name"

typedef enum {
    WEIR_AVRO_NULL,
    WEIR_AVRO_BOOLEAN,
    WEIR_AVRO_INT,
    WEIR_AVRO_LONG,
    WEIR_AVRO_FLOAT,
    WEIR_AVRO_DOUBLE,
    WEIR_AVRO_BYTES,
    WEIR_AVRO_STRING,
    WEIR_AVRO_ARRAY,
    WEIR_AVRO_MAP,
    WEIR_AVRO_RECORD,
    WEIR_AVRO_ENUM,
    WEIR_AVRO_FIXED,
    WEIR_AVRO_UNION,
    WEIR_AVRO_DURATION, /* these two are kinds of fixed */
    WEIR_AVRO_UUID
} weir_avro_kind;

typedef struct weir_avro_type weir_avro_type;

/* Types may refer to each other in a circle. */
struct weir_avro_type {
    weir_avro_kind kind;
    weir_logical logical;
    weir_text name;                            /* without its namespace */
    WEIR_VECTOR(const weir_avro_type *) parts; /* the fields, the branches, or the one type of the items */
    weir_layout layout; /* names the fields, the symbols, or the branches of a union that is read as a struct */
    size_t size;        /* of a fixed */
    bool is_entry;      /* a record of key and value, in an array that stands for a map */
};

typedef struct {
    weir_compiled compiled;
    const weir_avro_type *root;
} weir_avro_schema;

bool weir_avro_read(const weir_compiled *compiled, weir_text body, weir_reading *reading, weir_value *value,
                    bool *bare);

#endif
