/* The nodes in which a sink that has an offset label repeats its progress, as the official connector does: one for
 * each strategy, topic and partition, with the last applied offset. Unlike Weir's own record, a backup includes them.
 * For a sink with no such label, both functions do nothing. */
#ifndef WEIR_OFFSET_NODES_H
#define WEIR_OFFSET_NODES_H

#include "sink/context.h"
#include "sink/load.h"

/* The strategy that writes the nodes. NULL on failure. */
const weir_strategy *weir_offset_nodes_strategy(weir_text label, weir_arena *arena, weir_error *err);

/* Raises each offset to just after its node's. */
bool weir_offset_nodes_read(const weir_sink_context *context, const weir_offsets *offsets, weir_error *err);
/* Has the batch move the nodes to the items that it applies. */
bool weir_offset_nodes_attach(const weir_sink_context *context, weir_items items, weir_arena *arena, weir_batch *batch,
                              weir_error *err);

#endif
