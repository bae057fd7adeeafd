/* A domain descriptor: which objects of a document are the same thing, and what the graph calls them
 * (docs/documents.md). */
#ifndef WEIR_DESCRIPTOR_H
#define WEIR_DESCRIPTOR_H

#include "core/map.h"
#include "core/value.h"

typedef struct {
    weir_text name, label;
    weir_texts keys;            /* with none, its objects belong to their parents */
    weir_members relationships; /* by field */
    bool names_relationships;
} weir_document_type;

/* What surrounds the document in a record. */
typedef enum { WEIR_BARE_DOCUMENT, WEIR_COUCHBASE_EVENT, WEIR_DEBEZIUM_EVENT, WEIR_MONGODB_EVENT } weir_envelope;

typedef struct {
    weir_text type_field; /* absent if objects are typed only by their paths */
    weir_text label;      /* of a root of no described type */
    WEIR_VECTOR(weir_document_type) types;
    const weir_document_type *root; /* or NULL */
    weir_map types_by_name, types_by_label, types_by_path;
    weir_members relationships;
    weir_envelope envelope;
    bool keyed_by_record;
    int64_t depth;        /* how many relationships are followed beyond what was loaded */
    int64_t echo_seconds; /* the longest that a suspected echo is held back */
} weir_descriptor;

/* Null is the descriptor that describes nothing. The result borrows from the value. */
bool weir_descriptor_read(const weir_value *value, weir_arena *arena, weir_descriptor *descriptor, weir_error *err);
/* Takes JSON, or a blank text for null. The result borrows from the text. */
bool weir_descriptor_parse(weir_text text, weir_arena *arena, weir_descriptor *descriptor, weir_error *err);

/* NULL if no label is that of a described type. */
const weir_document_type *weir_descriptor_type_of(const weir_descriptor *descriptor, const weir_texts *labels);
/* The type whose nodes are documents even if they were never loaded, or NULL. */
const weir_document_type *weir_descriptor_usual_root(const weir_descriptor *descriptor);

/* The relationship type for a field of an object, whose type may be NULL. Absent when memory is out. */
weir_text weir_descriptor_relationship(const weir_descriptor *descriptor, const weir_document_type *type,
                                       weir_text field, weir_arena *arena);
/* The field for which the descriptor names that relationship type, or no text. */
weir_text weir_descriptor_field(const weir_descriptor *descriptor, const weir_document_type *type,
                                weir_text relationship);
/* Changes the letters of ASCII, Latin-1, Greek and Cyrillic, in every locale alike. Absent when memory is out. */
weir_text weir_change_case(weir_text text, bool to_capitals, weir_arena *arena);

/* A key as a record has it: a string as it is, a map of one member as that member, and anything else as JSON. Absent
 * when memory is out. */
weir_text weir_document_key_text(const weir_value *key, weir_arena *arena);

#define WEIR_DOCUMENT_LABEL "Document"
/* The names that Weir keeps for its own properties. */
#define WEIR_DOCUMENT_MARK "_weir"
#define WEIR_DOCUMENT_SHAPE "_weirShape"
#define WEIR_DOCUMENT_KEY "_weirKey"
#define WEIR_DOCUMENT_TOPIC "_weirTopic"

static inline bool weir_document_reserves(weir_text name)
{
    return name.size >= strlen(WEIR_DOCUMENT_MARK) &&
           memcmp(name.data, WEIR_DOCUMENT_MARK, strlen(WEIR_DOCUMENT_MARK)) == 0;
}

#endif
