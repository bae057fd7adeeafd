/* Protobuf's types, as read from .proto text or from descriptors. */
#ifndef WEIR_PROTOBUF_H
#define WEIR_PROTOBUF_H

#include "core/formats/reading.h"
#include "core/map.h"

/* Numbered as in descriptor.proto. */
typedef enum {
    WEIR_PROTO_NAMED, /* a message or an enum, until the name has been looked up */
    WEIR_PROTO_DOUBLE,
    WEIR_PROTO_FLOAT,
    WEIR_PROTO_INT64,
    WEIR_PROTO_UINT64,
    WEIR_PROTO_INT32,
    WEIR_PROTO_FIXED64,
    WEIR_PROTO_FIXED32,
    WEIR_PROTO_BOOL,
    WEIR_PROTO_STRING,
    WEIR_PROTO_GROUP,
    WEIR_PROTO_MESSAGE,
    WEIR_PROTO_BYTES,
    WEIR_PROTO_UINT32,
    WEIR_PROTO_ENUM,
    WEIR_PROTO_SFIXED32,
    WEIR_PROTO_SFIXED64,
    WEIR_PROTO_SINT32,
    WEIR_PROTO_SINT64
} weir_proto_kind;

typedef enum {
    WEIR_WIRE_VARINT = 0,
    WEIR_WIRE_64_BITS = 1,
    WEIR_WIRE_SIZED = 2,
    WEIR_WIRE_32_BITS = 5
} weir_proto_wire;

enum { WEIR_PROTO_MAX_NESTING = 64 };

typedef struct weir_proto_type weir_proto_type;
typedef WEIR_VECTOR(weir_proto_type *) weir_proto_types;

/* A message's field, or an enum's value. */
typedef struct {
    weir_text name, json_name, type_name;
    int64_t number;
    weir_proto_kind kind;
    bool repeated;
    bool nullable; /* if it is left out it is null, and not zero */
    size_t oneof;  /* counts from one */
    const weir_proto_type *type;
} weir_proto_field;

struct weir_proto_type {
    weir_text name; /* in full; of a file, its package */
    bool is_enum, is_entry;
    WEIR_VECTOR(weir_proto_field) fields; /* by number, once linked */
    size_t oneofs;
    weir_proto_types nested; /* the messages that an index path counts */
    weir_text first_symbol;
    weir_layout layout;
    weir_logical logical;
};

typedef struct {
    weir_compiled compiled;
    weir_proto_type file;
    weir_proto_types all;
    weir_map by_name;
    weir_arena *arena; /* these two are for compiling */
    weir_error *err;
} weir_proto_schema;

/* Each adds a file's types to the schema, and its package and messages to `file`. */
bool weir_proto_parse_text(weir_proto_schema *schema, weir_text text, weir_proto_type *file);
bool weir_proto_parse_descriptor(weir_proto_schema *schema, weir_text bytes, weir_proto_type *file);
/* For those two. NULL on failure. */
weir_proto_type *weir_proto_declare(weir_proto_schema *schema, const weir_proto_type *parent, weir_text name);

typedef struct {
    uint64_t number;
    weir_proto_wire wire;
    uint64_t bits;
    weir_text bytes; /* if it is sized */
} weir_proto_item;

/* False at the end, where the reader's `failed` tells of damage. */
bool weir_proto_next(weir_reader *in, weir_proto_item *item);
bool weir_proto_read(const weir_compiled *compiled, weir_text body, weir_reading *reading, weir_value *value,
                     bool *bare);

#endif
