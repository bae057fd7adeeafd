/* The document that the graph holds at a node (docs/documents.md). */
#ifndef WEIR_VIEW_H
#define WEIR_VIEW_H

#include "core/document/stored.h"

typedef struct {
    const weir_stored_node *root;

    const weir_graph *graph;
    const weir_descriptor *descriptor;
    weir_arena *arena;
    weir_error *err;
    int64_t root_id;
    weir_map nodes;
    bool follows_all;
    size_t objects, cost;
} weir_document_view;

/* Reads the root. A view lives in the arena, and works in the transaction that the thread has joined. */
bool weir_view_open(weir_document_view *view, const weir_graph *graph, const weir_descriptor *descriptor, int64_t node,
                    weir_arena *arena, weir_error *err);
/* The members of each object are sorted by name. A document that is past the limits is WEIR_EDATA. */
bool weir_view_read(weir_document_view *view, weir_value *document);

/* Whether a relationship that a user made from a node with these labels can be part of a loaded document. */
bool weir_document_may_branch_at(const weir_descriptor *descriptor, const weir_texts *labels);

#endif
