/* The order in which a transaction's changes are sent: one that a consumer can replay. */
#ifndef WEIR_CHANGE_ORDER_H
#define WEIR_CHANGE_ORDER_H

#include "listener/change.h"

typedef struct {
    int32_t position; /* of the change in its entry */
    /* Under compaction an update takes two steps. This one gives up its old key, before any record can take it. */
    bool vacates;
} weir_step;

typedef WEIR_VECTOR(weir_step) weir_steps;

/* The steps go into `lasting`; the reader's own arena is scratch, and is reset. */
bool weir_change_order(const weir_change_reader *in, bool compact, weir_arena *lasting, weir_steps *steps);

#endif
