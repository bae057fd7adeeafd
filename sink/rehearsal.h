/* Runs records through a strategy and rolls back, to show what each would do. */
#ifndef WEIR_REHEARSAL_H
#define WEIR_REHEARSAL_H

#include "sink/errand.h"

/* Each record is tried after all the good ones before it, so the time grows with the square of this. */
enum { WEIR_MAX_REHEARSED = 200 };

typedef struct {
    int64_t partition, offset; /* of a sample: -1, and its index */
    const char *error;         /* or NULL */
    bool matched;
    weir_tally tally; /* of this record and those before it */
} weir_verdict;

typedef struct {
    weir_errand errand;
    /* Either samples, in which a string stands for a record's bytes and anything else for its decoded value... */
    const weir_list *samples;
    weir_value key, headers;
    /* ...or the topic's own records. Both numbers may be negative, for all. */
    const char *topic;
    int64_t partition, offset, limit;

    WEIR_VECTOR(weir_verdict) verdicts;
} weir_rehearsal;

bool weir_rehearse(weir_rehearsal *rehearsal);

#endif
