/* The headers that the source puts on records, and by which a replica orders them (docs/events.md). */
#ifndef WEIR_RECORD_ID_H
#define WEIR_RECORD_ID_H

#include "core/buffer.h"
#include "core/value.h"

#define WEIR_HEADER_PREFIX "weir."
#define WEIR_HEADER_ID "weir.id"
#define WEIR_HEADER_SEQUENCE "weir.seq"
#define WEIR_HEADER_LAST "weir.last"
#define WEIR_HEADER_COMPACT "weir.compact"
#define WEIR_HEADER_DELETED "weir.deleted"
#define WEIR_HEADER_SNAPSHOT "weir.snapshot"

/* Ids ascend along a topic. A zeroed id precedes every record's. */
typedef struct {
    int64_t epoch, transaction, position;
} weir_record_id;

typedef struct {
    char text[64];
} weir_record_id_text;

int weir_record_id_compare(weir_record_id a, weir_record_id b);
/* "<epoch>-<transaction>-<position>" */
void weir_put_record_id(weir_buffer *out, weir_record_id id);
weir_record_id_text weir_record_id_show(weir_record_id id);
/* The zeroed id, if the text is not one. */
weir_record_id weir_record_id_parse(weir_text text);

#endif
