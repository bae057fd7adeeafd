/* Applies documents to a draft. */
#ifndef WEIR_DOCUMENT_LOAD_H
#define WEIR_DOCUMENT_LOAD_H

#include "sink/write/draft.h"

/* As weir_steps_run(). If `root` is given, it is set to the last document's. */
bool weir_documents_run(weir_draft *draft, const weir_work *const *items, size_t count, size_t *unmatched,
                        const weir_element **root);
/* Loads one document in the transaction of the procedure that this thread is running, and gives its root's id. */
bool weir_document_load_here(const weir_graph *graph, const weir_work *work, int64_t *root, weir_error *err);

#endif
