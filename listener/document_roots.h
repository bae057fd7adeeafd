/* Which documents a run of changes has affected.
 *
 * The way up from a change is read from the store, which is ahead of the log. That loses nothing: if a relationship on
 * the way has gone since, its deletion is a later change, and is noted at a node that is nearer the root. */
#ifndef WEIR_DOCUMENT_ROOTS_H
#define WEIR_DOCUMENT_ROOTS_H

#include "core/document/stored.h"
#include "listener/change.h"

/* Of several, the last in this order counts. */
typedef enum { WEIR_BY_SINK, WEIR_BY_USER, WEIR_ON_DEMAND } weir_cause;

typedef struct {
    int64_t node;
    int64_t loaded_reach; /* how far up, by loaded links, a root that shows the change can be; or -1 */
    int64_t free_reach;   /* the same for a root that follows relationships freely */
    weir_cause cause;
    bool queued, is_root;
} weir_affected;

/* A key that a root has given up. */
typedef struct {
    weir_text key;
    weir_cause cause;
    bool taken; /* by a root */
} weir_vacancy;

/* Only `descriptor` needs setting. */
typedef struct {
    const weir_descriptor *descriptor;
    weir_arena arena;
    weir_map by_node, by_key;
    WEIR_VECTOR(weir_affected *) queue, roots;
    WEIR_VECTOR(weir_vacancy *) vacancies;
} weir_document_roots;

bool weir_roots_note(weir_document_roots *roots, const weir_change_reader *in, const weir_change *change,
                     weir_cause cause);
/* For a document that is to be sent whether or not it has changed. A negative node stands for a tombstone. */
bool weir_roots_demand(weir_document_roots *roots, weir_text key, int64_t node, weir_error *err);
/* Takes a node off the queue, and queues those above it. Works in the transaction that the thread has joined. */
bool weir_roots_climb(weir_document_roots *roots, const weir_graph *graph, weir_error *err);
void weir_roots_clear(weir_document_roots *roots);

static inline bool weir_roots_are_empty(const weir_document_roots *roots)
{
    return roots->by_node.count + roots->vacancies.count == 0;
}

bool weir_may_be_root(const weir_descriptor *descriptor, const weir_texts *labels);
/* The key under which a node is sent, which is absent if it is no root. */
bool weir_root_key(const weir_descriptor *descriptor, const weir_stored_node *node, weir_arena *arena, weir_text *key,
                   weir_error *err);

#endif
