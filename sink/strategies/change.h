/* A change event, whichever of the two formats it came in. */
#ifndef WEIR_SINK_CHANGE_H
#define WEIR_SINK_CHANGE_H

#include "core/node_key.h"
#include "sink/strategies/strategies.h"

typedef enum { WEIR_WAS_CREATED, WEIR_WAS_UPDATED, WEIR_WAS_DELETED } weir_happening;

/* An entity on one side of the change, or a relationship's end. */
typedef struct {
    weir_image image;       /* with no null property */
    weir_selector identity; /* by the source's keys; it has none if the entity has none */
} weir_side;

typedef struct {
    weir_happening happening;
    weir_replay replay; /* as far as the event says: the origin, the kind of entity and the ids */
    weir_text type;     /* of a relationship */
    bool partial;       /* an update's images may hold only what changed */
    weir_side before, after, ends[2];
} weir_change_event;

/* The format of the Streams plugin and of Weir's source. */
bool weir_streams_event_read(const weir_reading *in, const weir_value *json, weir_change_event *event);
/* The format of the Connector for Kafka. */
bool weir_connector_event_read(const weir_reading *in, const weir_value *json, weir_change_event *event);

/* Reads the "labels" and "properties" of the image that the event calls `what`. The properties are a copy. */
bool weir_image_read(const weir_reading *in, const weir_value *json, const char *what, weir_image *image);
/* Copies a map's members that are not null. */
bool weir_members_read(const weir_reading *in, const weir_value *map, weir_members *members);
/* Adds a label, and those of the keys that it lacks. */
bool weir_identity_add(const weir_reading *in, weir_selector *identity, weir_text label, weir_members keys);
bool weir_source_id_read(const weir_reading *in, const weir_value *id, weir_text *text);

#endif
