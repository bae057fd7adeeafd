/* A document as the write plan takes it: checked, typed, and with each field sorted into property or link. */
#ifndef WEIR_OUTLINE_H
#define WEIR_OUTLINE_H

#include "core/document/stored.h"
#include "sink/write/work.h"

typedef struct weir_object weir_object;

typedef enum {
    WEIR_FIELD_PLAIN,
    WEIR_FIELD_NULL,
    WEIR_FIELD_NUMBERS, /* whole and not, which Neo4j stores as floats */
    WEIR_FIELD_JSON,    /* an array without objects that Neo4j can store only as text */
    WEIR_FIELD_LINKS,
    WEIR_FIELD_KEPT /* in the shape alone, for its name's sake */
} weir_field_kind;

typedef struct {
    weir_field_kind kind;
    weir_text name;
    const weir_value *given;
    weir_value stored;
    weir_text relationship;
    WEIR_VECTOR(weir_object *) objects; /* in the order of the text, however the arrays nest */
} weir_object_field;

struct weir_object {
    const weir_document_type *type; /* or NULL */
    ptrdiff_t selector;             /* its index among the document's, or -1 if its parent owns it */
    struct {
        weir_object_field *items;
        size_t count;
    } fields; /* sorted by name */
};

struct weir_document {
    const weir_descriptor *descriptor;
    const weir_object *root;              /* NULL for a tombstone */
    WEIR_VECTOR(weir_selector) selectors; /* of the shared objects, or of the roots that a tombstone may mean */
    weir_text key, topic;                 /* of the record; either may be absent */
};

/* A null value is a tombstone. The result borrows from the arguments. */
bool weir_document_outline(const weir_descriptor *descriptor, const weir_value *value, weir_text key, weir_text topic,
                           weir_arena *arena, weir_work *work, weir_error *err);
/* The same for a record, which may have the document in an envelope. The key is text or bytes, as it came. */
bool weir_document_read_record(const weir_descriptor *descriptor, const weir_sink_record *record, weir_text topic,
                               weir_arena *arena, weir_work *work, weir_error *err);
/* Reads text or bytes as JSON, in place, and leaves any other value alone. */
bool weir_document_unquote(weir_value *value, weir_arena *arena, weir_error *err);

#endif
