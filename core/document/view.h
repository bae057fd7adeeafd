/* The document that the graph holds at a node (docs/documents.md). */
#ifndef WEIR_VIEW_H
#define WEIR_VIEW_H

#include "core/document/stored.h"

/* Works in the transaction that the thread has joined. The members of each object are sorted by name. A document that
 * is past the limits is WEIR_EDATA. */
bool weir_document_view(const weir_graph *graph, const weir_descriptor *descriptor, int64_t node, weir_arena *arena,
                        weir_value *document, weir_error *err);

/* Whether a relationship that a user made from a node with these labels can be part of a loaded document. */
bool weir_document_may_branch_at(const weir_descriptor *descriptor, const weir_texts *labels);

#endif
