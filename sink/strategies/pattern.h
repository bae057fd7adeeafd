/* Node and relationship patterns, which say where a record's fields go (docs/strategies.md). */
#ifndef WEIR_PATTERN_H
#define WEIR_PATTERN_H

#include "sink/strategies/strategies.h"

typedef enum { WEIR_ITEM_KEY, WEIR_ITEM_INCLUDE, WEIR_ITEM_EXCLUDE } weir_item_role;

typedef struct {
    weir_item_role role;
    weir_text property;
    weir_binding source;
    bool explicit;  /* the path names its source */
    weir_text path; /* within the source; empty for all of it */
} weir_pattern_item;

/* A node or the relationship. */
typedef struct {
    weir_texts labels;
    WEIR_VECTOR(weir_pattern_item) items;
    bool takes_rest; /* every field of the value that is neither used up nor excluded */
    bool keyed;
} weir_pattern_part;

struct weir_pattern {
    bool relates, reads_envelope;
    weir_pattern_part nodes[2]; /* the lone node, or start and end */
    weir_pattern_part relationship;
};

const weir_pattern *weir_pattern_parse(const weir_strategy_spec *spec, weir_arena *arena, weir_error *err);
bool weir_pattern_read(const weir_pattern *pattern, const weir_reading *in, weir_work *work);

#endif
