/* Lists a sink's dead letters, and applies them again. How far that has come is kept like any sink's progress, so
 * each letter is applied once. One that fails again goes to the end of the topic. */
#ifndef WEIR_REDELIVERY_H
#define WEIR_REDELIVERY_H

#include "sink/errand.h"

typedef struct {
    int64_t partition, offset, timestamp; /* in the dead letter topic */
    weir_value key, value, headers;       /* as text, or bytes */
    weir_text error;                      /* the first time's, if the headers tell it; after a replay, the new one */
} weir_letter;

typedef struct {
    weir_errand errand;
    bool replay;
    bool shared; /* other sinks write to the topic too */
    int64_t limit;

    WEIR_VECTOR(weir_letter) letters;
} weir_redelivery;

/* Takes the letters that have not been replayed. A replay that is cut short succeeds with those that it has done. */
bool weir_redeliver(weir_redelivery *redelivery);

#endif
