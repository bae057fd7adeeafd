/* The records that a range of transactions gives, made with no broker and with no effect on the source. */
#ifndef WEIR_PREVIEW_H
#define WEIR_PREVIEW_H

#include "listener/message.h"
#include "listener/routes.h"

typedef struct weir_preview weir_preview;

/* Of the transactions from `first` to `last`, under these routes and the present constraints. A `first` of zero is the
 * earliest in the log. The routes are copied, and the other arguments are borrowed. NULL on failure. */
weir_preview *weir_preview_new(const weir_graph *graph, const weir_routes *routes, int64_t first, int64_t last,
                               const char *directory, const atomic_bool *cancel, weir_error *err);
void weir_preview_free(weir_preview *preview);

typedef bool weir_preview_reader(void *context, weir_text topic, const weir_record *record, weir_error *err);
/* Hands some more records to `take`, perhaps none. */
bool weir_preview_next(weir_preview *preview, weir_preview_reader *take, void *context, bool *ended, weir_error *err);

#endif
