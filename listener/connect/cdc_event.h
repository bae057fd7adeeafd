/* The official connector's change event, as data with a schema (docs/source-connectors.md). */
#ifndef WEIR_CDC_EVENT_H
#define WEIR_CDC_EVENT_H

#include "core/formats/datum.h"
#include "listener/source_plan.h"

typedef struct {
    const weir_graph *graph;
    weir_sighting seen;
    weir_image before, after; /* the change's, less the properties that are hidden */
    int64_t step;             /* its place in the transaction */
} weir_cdc_event;

/* What a record is made of. A key whose data is null is absent. */
typedef struct {
    weir_datum key, value;
} weir_cdc_record;

/* Hides each property that none of the route's matching selectors shows, if any matches. False when memory is out. */
bool weir_cdc_event_trim(weir_cdc_event *event, const weir_route *route, weir_arena *arena);
/* Appends the record's headers to `headers`. */
bool weir_cdc_record_make(const weir_cdc_event *event, const weir_route *route, const weir_inference *how,
                          weir_cdc_record *record, weir_buffer *headers);
/* Fills the place that an event's id stands for. False if it is not one. */
bool weir_cdc_id_read(weir_text id, weir_connector_start *start);

#endif
