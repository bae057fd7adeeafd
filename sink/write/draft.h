/* The part of the graph that a batch touches, as it would be after each record, and the writes that make it so.
 *
 * Every look-up of the batch is declared first, and Neo4j answers them together. From then on each edit moves its
 * entity in and out of the look-ups that it affects, so they stay exact with nothing written yet. The writes go to
 * Neo4j at the end, in order, less those that a later one could be folded into. */
#ifndef WEIR_DRAFT_H
#define WEIR_DRAFT_H

#include "core/map.h"
#include "core/node_key.h"
#include "sink/write/work.h"

/* A label, a relationship type or a property's name. Requests refer to it by its index. */
typedef struct {
    weir_text text;
    int32_t index;
    bool indexed, unique; /* as a property, in any index */
    bool watched;         /* by a look-up */
    size_t stamp, slot;   /* scratch, valid while the stamp is the draft's */
} weir_name;

typedef WEIR_VECTOR(weir_name *) weir_names;

/* A property's new value, or for a label, true or null. */
typedef struct {
    weir_name *name;
    const weir_value *value;
} weir_assignment;

typedef WEIR_VECTOR(weir_assignment) weir_assignments;

typedef struct weir_write weir_write;
typedef struct weir_membership weir_membership;
typedef struct weir_lookup weir_lookup;

/* A node or a relationship. */
typedef struct weir_element {
    int64_t id;                       /* -1, -2 and so on for those that the batch creates */
    struct weir_element *start, *end; /* of a relationship */
    weir_write *last_write;
    weir_membership *memberships;
    const weir_image *stored; /* read only when needed */
    size_t claim;             /* the last source transaction that has accounted for it */
    bool deleted;
} weir_element;

typedef WEIR_VECTOR(weir_element *) weir_elements;

/* In the order of Writes.Kind in Java. */
typedef enum { WEIR_WRITE_CREATE, WEIR_WRITE_EDIT, WEIR_WRITE_DELETE, WEIR_WRITE_DETACH_DELETE } weir_write_kind;

struct weir_write {
    weir_write_kind kind;
    int32_t item;
    bool replaces;
    weir_element *element;
    weir_write *earlier; /* of the same element */
    weir_assignments labels, properties;
    int64_t free_in; /* of a creation: the unique index in which its key is locked and known to be free, or -1 */
};

/* What the look-ups that differ only in their values have in common. */
typedef struct {
    bool on_relationships, by_id;
    bool scanned;         /* for want of an index */
    int64_t unique_index; /* on just this label and these keys, or -1 */
    weir_names labels, keys;
    WEIR_VECTOR(weir_lookup *) lookups;
} weir_shape;

typedef struct {
    const weir_graph *graph;
    weir_exchange *exchange;
    weir_arena *arena;
    weir_error *err;
    int32_t item;    /* the record being worked on, which a failure is put down to */
    weir_buffer key; /* scratch, which the owner frees */
    size_t stamp;
    weir_map names_by_text, shapes_by_names, lookups_by_values, pairs_by_ends, nodes_by_id, relationships_by_id;
    weir_names names;
    size_t names_sent;
    WEIR_VECTOR(weir_shape *) shapes;
    weir_elements stored_nodes;
    WEIR_VECTOR(struct weir_pair *) unread_pairs;
    WEIR_VECTOR(weir_write *) writes;
    int64_t created;
} weir_draft;

/* Pointers are NULL on failure, and every failure is described in draft->err. */

/* Takes the indexed properties from the reply to WEIR_GRAPH_BEGIN. */
bool weir_draft_start(weir_draft *draft);
void *weir_draft_allocate(weir_draft *draft, size_t count, size_t size);
weir_name *weir_draft_name(weir_draft *draft, weir_text text);
/* The one element for a stored node's id or, given its ends, a relationship's. */
weir_element *weir_draft_stored(weir_draft *draft, int64_t id, weir_element *start, weir_element *end);
bool weir_element_is_gone(const weir_element *element);

/* Begins a request with the names that Neo4j has not been sent yet. */
weir_buffer *weir_draft_request(weir_draft *draft);
bool weir_draft_call(weir_draft *draft, weir_graph_request kind);

/* What the batch has made of a property or a label: NULL if it has left it alone. */
const weir_value *weir_draft_written(const weir_element *element, const weir_name *name, bool label);
/* Its present value, which is null if it is absent, and true for a label. */
const weir_value *weir_draft_read(weir_draft *draft, weir_element *element, const weir_name *name, bool label);
bool weir_draft_count_properties(weir_draft *draft, weir_element *element, size_t *count);

/* The selector gives the labels and the first properties. A relationship has ends. */
weir_element *weir_draft_create(weir_draft *draft, const weir_selector *selector, weir_element *start,
                                weir_element *end, int64_t free_in);
bool weir_draft_edit(weir_draft *draft, weir_element *element, const weir_edit *edit);
bool weir_draft_delete(weir_draft *draft, weir_element *element, bool detach);
bool weir_draft_send(weir_draft *draft);
/* Just after the draft has been sent: the id that Neo4j knows the element by. */
int64_t weir_draft_sent_id(const weir_draft *draft, const weir_element *element);

#endif
