/* What each node held before each of its changes, kept on disk so that a backlog of any length takes no memory. The
 * files are scratch: they have no name, and go when they are closed. */
#ifndef WEIR_KEY_INDEX_H
#define WEIR_KEY_INDEX_H

#include "core/buffer.h"

/* Only `directory` needs setting. */
typedef struct {
    const char *directory;
    bool open;
    int heads, records; /* the files */
    int64_t size;       /* of the records */
} weir_key_index;

/* A node's changes must be added in the order of their transactions. */
bool weir_key_index_add(weir_key_index *index, int64_t node, int64_t transaction, weir_text before, weir_error *err);
/* Fills `before` from the node's first change after `transaction`, and leaves it empty if there is none. */
bool weir_key_index_find(const weir_key_index *index, int64_t node, int64_t transaction, weir_buffer *before,
                         weir_error *err);
void weir_key_index_clear(weir_key_index *index);

#endif
