/* A document's nodes and relationships as the graph holds them, with the marks that say who put what there.
 *
 * Every loaded node and relationship has a mark, as JSON in the property WEIR_DOCUMENT_MARK. It counts the claims:
 * how many objects, in all documents, state each field or link. What has no claim is nobody's or a user's.
 *   a node:          [version, origin, last serial, {field: claims}, [the fields that hold JSON text]]
 *   a relationship:  [version, serial, claims, position, reach, field]
 *
 * A root also has the document's shape, [version, object], which lists its claims and keeps what the graph cannot:
 *   an object:  {field: 0}  a property              {field: {"n": [1, 2.5]}}  a property whose numbers were mixed
 *               {field: null}                       {field: {"v": value}}     a field whose name no property can have
 *               {field: link or array}
 *   a link:     {"l": serial, "o": object}
 *   an array:   of links, arrays and primitives, as the document had them */
#ifndef WEIR_STORED_H
#define WEIR_STORED_H

#include "core/document/descriptor.h"
#include "core/node_key.h"

enum { WEIR_DOCUMENT_VERSION = 1, WEIR_DOCUMENT_MAX_DEPTH = 64, WEIR_DOCUMENT_MAX_OBJECTS = 100000 };
enum { WEIR_NO_POSITION = -1 };
#define WEIR_DOCUMENT_INDEX "index"

typedef struct {
    weir_text name;
    weir_value value; /* null if there is no such property */
    int64_t claims;
    bool loaded;  /* the mark lists it, perhaps with no claim left */
    bool as_json; /* Neo4j could not store the value, so this is its text */
    /* Scratch of a load. */
    weir_value written;
    bool released;
} weir_stored_field;

typedef struct {
    int64_t serial; /* among its start's links; zero if a user made it */
    int64_t claims;
    int64_t position; /* its index as it was loaded */
    int64_t reach;    /* the most links from a root to its end that any claim has had */
    weir_text field;
} weir_link_mark;

typedef struct {
    int64_t id, other;
    weir_text type;
    weir_texts other_labels;
    int64_t index; /* or WEIR_NO_POSITION */
    weir_link_mark mark;
} weir_stored_link;

typedef enum { WEIR_BY_HAND, WEIR_SHARED, WEIR_OWNED } weir_node_origin;

typedef struct {
    bool exists, marked;
    weir_node_origin origin;
    int64_t last_serial;
    weir_texts labels;
    WEIR_VECTOR(weir_stored_field *) fields; /* Weir's own among them */
    weir_map fields_by_name;
    WEIR_VECTOR(weir_stored_link) links;
} weir_stored_node;

/* Until weir_graph_leave(), requests work in the transaction of the procedure that this thread is running, or else in
 * a new one that is never committed. The reply is that of WEIR_GRAPH_BEGIN. */
bool weir_graph_join(const weir_graph *graph, weir_exchange *exchange, weir_error *err);
void weir_graph_leave(const weir_graph *graph);

typedef enum { WEIR_OUTGOING, WEIR_OUTGOING_LOCKED, WEIR_INCOMING } weir_link_choice;

/* Reads a node and those of its relationships. A mark that someone has spoilt counts as none. */
bool weir_stored_read(const weir_graph *graph, weir_exchange *exchange, int64_t id, weir_link_choice choice,
                      weir_arena *arena, weir_stored_node *node, weir_error *err);
/* The same without links, borrowing from the image. */
bool weir_stored_from(const weir_image *image, weir_arena *arena, weir_stored_node *node, weir_error *err);

/* Adds it if need be. NULL when memory is out. */
weir_stored_field *weir_stored_field_for(weir_stored_node *node, weir_text name, weir_arena *arena);
/* Null if there is none. */
const weir_value *weir_stored_value(const weir_stored_node *node, weir_text name);
/* The object of a root's shape, or null if the node is no root. */
bool weir_stored_shape(const weir_stored_node *node, weir_arena *arena, weir_value *shape, weir_error *err);
/* The id of a node of a described type, as a record's key. Absent if it lacks a part. False when memory is out. */
bool weir_stored_id(const weir_stored_node *node, const weir_document_type *type, weir_arena *arena, weir_text *id);

/* Sorts the fields first, so that equal marks have equal texts. */
void weir_put_node_mark(weir_buffer *out, weir_stored_node *node);
void weir_put_link_mark(weir_buffer *out, const weir_link_mark *mark);

#endif
