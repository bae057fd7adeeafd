/* Which uniqueness constraint identifies a node. The source and the sink must agree on it. */
#ifndef WEIR_NODE_KEY_H
#define WEIR_NODE_KEY_H

#include "core/graph.h"

/* A node's or a relationship's state on one side of a change. */
typedef struct {
    weir_texts labels;
    weir_members properties;
} weir_image;

/* True if it is a uniqueness constraint on one of the node's labels, and the node has all its properties. */
bool weir_constraint_identifies(const weir_constraint *constraint, const weir_image *node);
/* Of those that do: the one with the fewest properties, then the first label, then the first property names. NULL
 * if there is none. */
const weir_constraint *weir_node_key(const weir_constraints *constraints, const weir_image *node);

#endif
