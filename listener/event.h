/* Change events and their keys, in the JSON of docs/events.md. */
#ifndef WEIR_EVENT_H
#define WEIR_EVENT_H

#include "listener/routes.h"

typedef struct {
    const weir_graph *graph;
    const weir_log_entry *entry;
    const weir_constraints *constraints; /* in force at the entry */
    weir_change change;                  /* with the filter applied */
    weir_change ends[2];                 /* of a relationship, each with at least its key properties */
    weir_filter filter;
    bool all_keys;
    int64_t index, count; /* among the transaction's events on this topic */
    weir_arena *scratch;
} weir_event;

/* Every writer fails the buffer when memory is out. */
void weir_event_put(weir_buffer *out, const weir_event *event);
/* The entity's deletion as it was before the change, a node's properties cut down to its keys: enough for a replica
 * to act on a tombstone. */
void weir_event_put_deletion(weir_buffer *out, const weir_event *event);
/* The element id, as a JSON string. */
void weir_event_put_key(weir_buffer *out, const weir_event *event);
/* The key under compaction, as the transaction found it or as it left it. */
void weir_event_put_compact_key(weir_buffer *out, const weir_event *event, bool as_found);

#endif
