/* Chooses how much of a load goes into each transaction: as much as can, less while bad records are frequent or
 * transactions prove too big, and ever less around a failure until one record fails alone. It cuts a source
 * transaction only when that has failed by itself. A zeroed splitter is ready. */
#ifndef WEIR_SPLITTER_H
#define WEIR_SPLITTER_H

#include "sink/load.h"

typedef struct {
    size_t ceiling, passes_at_ceiling; /* zero for none */
    size_t usual_distance, distance;   /* between records that Neo4j refused, and since the last */
    size_t failed_from, failed_to;     /* the items among which the cause of a failure is sought */
    size_t suspect;
    bool has_suspect, misled;
} weir_splitter;

/* Before each load. */
void weir_splitter_begin(weir_splitter *splitter);
/* The end of the transaction that is to start at item `from`. */
size_t weir_splitter_cut(const weir_splitter *splitter, weir_items items, size_t from);

void weir_splitter_passed(weir_splitter *splitter, size_t from, size_t to);
/* `suspect` is an item's index, or negative. */
void weir_splitter_refused(weir_splitter *splitter, size_t from, size_t to, ptrdiff_t suspect);
void weir_splitter_too_big(weir_splitter *splitter, size_t from, size_t to);
/* The cause of the failure has been found. */
void weir_splitter_blamed(weir_splitter *splitter);

#endif
