/* What every format writes: data with a schema in the manner of Kafka Connect. */
#ifndef WEIR_DATUM_H
#define WEIR_DATUM_H

#include "core/value.h"

typedef enum {
    WEIR_TYPE_BOOLEAN,
    WEIR_TYPE_INT8,
    WEIR_TYPE_INT16,
    WEIR_TYPE_INT32,
    WEIR_TYPE_INT64,
    WEIR_TYPE_FLOAT32,
    WEIR_TYPE_FLOAT64,
    WEIR_TYPE_STRING,
    WEIR_TYPE_BYTES,
    WEIR_TYPE_ARRAY,
    WEIR_TYPE_MAP, /* with string keys */
    WEIR_TYPE_STRUCT
} weir_type;

/* Connect's words for those, ending with NULL. */
extern const char *const weir_type_words[];

typedef struct weir_schema weir_schema;
typedef struct weir_schema_field weir_schema_field;

typedef struct {
    const weir_schema_field *items;
    size_t count;
} weir_schema_fields;

struct weir_schema {
    weir_type type;
    bool optional;
    const char *name;         /* or NULL */
    const weir_schema *items; /* of an array, or the values of a map */
    weir_schema_fields fields;
};

struct weir_schema_field {
    weir_text name;
    weir_schema schema;
};

/* The data holds only the kinds that the types name. A struct's is a map, in which a missing field is null; it is
 * quickest with its members in the order of the fields. */
typedef struct {
    weir_schema schema;
    weir_value data;
} weir_datum;

typedef enum { WEIR_EXTENDED, WEIR_COMPACT } weir_payload_mode;
/* Their names, ending with NULL. */
extern const char *const weir_payload_mode_words[];

typedef struct {
    weir_payload_mode mode;
    bool uniform_maps; /* a map whose values share a schema is a map, and not a struct */
    weir_arena *arena;
    weir_error *err;
} weir_inference;

/* Gives any value but a path an optional schema. The result may point into the value. */
bool weir_datum_infer(const weir_inference *how, const weir_value *value, weir_datum *datum);
/* The schema of every property value under WEIR_EXTENDED. */
const weir_schema *weir_schema_wrapper(void);

typedef struct {
    weir_text name;
    weir_datum datum;
} weir_datum_field;

/* An unnamed struct of these fields, for a caller that lays out its own. False when memory is out. */
bool weir_datum_struct(const weir_datum_field *fields, size_t count, bool optional, weir_arena *arena,
                       weir_datum *datum);
bool weir_schema_equal(const weir_schema *a, const weir_schema *b);

/* Reads a schema in the form of Connect's envelope. The result may point into `json`. */
bool weir_schema_parse(const weir_value *json, weir_arena *arena, weir_schema *schema, weir_error *err);
/* The data of a value under a schema of the caller's: temporal values become text, and points and durations structs, as
 * under WEIR_COMPACT. False when memory is out. */
bool weir_datum_lower(const weir_value *value, weir_arena *arena, weir_value *data);

enum { WEIR_MAX_DATUM_VALUES = 20000000 };

/* Fails, naming the field, unless the data fits the schema. */
bool weir_datum_check(const weir_datum *datum, weir_error *err);
/* A field's data, which is never NULL. */
const weir_value *weir_datum_member(weir_members members, const weir_schema *schema, const weir_schema_field *field);

#endif
