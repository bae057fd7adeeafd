/* The changes in an enriched log entry.
 *
 *   entities  the position in `details` of each changed entity, as 32 bits
 *   details   id (64), is a relationship (8), operation (8), then positions in `changes`, or -1: key constraints,
 *             properties, property changes; then for a node its labels and label changes, and for a relationship
 *             its type and the positions in `details` of its ends
 *   changes   labels: a count and the tokens. Label changes: the added, then the removed. Properties: pairs of a
 *             token and a position in `values`, ending with INT32_MIN. Property changes: a byte of flags, then
 *             such a run for each of added, changed (with two positions) and removed that the flags name
 *   values    as in core/wire.h
 *
 * The labels and properties are those before the transaction, or the first ones of a new entity. */
#ifndef WEIR_CHANGE_H
#define WEIR_CHANGE_H

#include "core/log.h"
#include "core/node_key.h"

typedef struct {
    weir_text name;
    size_t slot; /* scratch: one more than the property's index in the image being built */
} weir_token;

/* The names of labels, relationship types and property keys, fetched as they are met. Only `graph` needs setting. */
typedef struct {
    const weir_graph *graph;
    weir_arena arena;
    WEIR_VECTOR(weir_token) tables[3];
} weir_tokens;

/* An untouched node is in the entry only as a relationship's end, with its labels and no properties. */
typedef enum { WEIR_CREATED, WEIR_UPDATED, WEIR_DELETED, WEIR_UNTOUCHED } weir_operation;

typedef struct {
    int64_t id;
    bool is_relationship;
    weir_operation operation;
    int32_t start, end;       /* of a relationship: the positions of its ends */
    weir_image before, after; /* labels sorted by name; a relationship's one label is its type */
} weir_change;

typedef enum { WEIR_READ_IDENTITY, WEIR_READ_LABELS, WEIR_READ_ALL } weir_change_depth;

/* Results live in `arena` and point into the entry. */
typedef struct {
    const weir_log_entry *entry;
    weir_tokens *tokens;
    weir_arena *arena;
    weir_error *err;
} weir_change_reader;

static inline size_t weir_change_count(const weir_log_entry *entry)
{
    return entry->entities.size / sizeof(int32_t);
}

int32_t weir_change_position(const weir_log_entry *entry, size_t index);
bool weir_change_read(const weir_change_reader *in, int32_t position, weir_change_depth depth, weir_change *change);
/* Neo4j also logs an update that leaves every value as it was. */
bool weir_change_is_real(const weir_change_reader *in, int32_t position, bool *real);

/* The state that the transaction left, or the last one of what it deleted. */
static inline const weir_image *weir_change_latest(const weir_change *change)
{
    return change->operation == WEIR_DELETED ? &change->before : &change->after;
}

/* The state that the transaction found, or the first one of what it created. */
static inline const weir_image *weir_change_earliest(const weir_change *change)
{
    return change->operation == WEIR_CREATED ? &change->after : &change->before;
}

#endif
