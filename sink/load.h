/* Records that have been read and prepared, on their way to one writer. */
#ifndef WEIR_LOAD_H
#define WEIR_LOAD_H

#include "core/formats/decoder.h"
#include "core/kafka_reader.h"
#include "sink/description.h"
#include "sink/replica_order.h"

/* Where a bad record was found out. */
typedef enum { WEIR_AT_KEY, WEIR_AT_VALUE, WEIR_AT_HEADERS, WEIR_AT_STRATEGY, WEIR_AT_DATABASE } weir_stage;

typedef struct {
    rd_kafka_message_t *message;
    size_t topic;          /* an index into the session's */
    const weir_work *work; /* NULL in a bad record, and in a repeat */
    const char *fault;     /* why it is bad, or NULL */
    weir_stage stage;
    bool reported;
    bool continues; /* the source transaction of the item before */
    weir_order_mark mark;
} weir_item;

typedef struct {
    weir_item *items;
    size_t count;
} weir_items;

/* A zeroed load is empty and ready. */
typedef struct {
    weir_arena arena;
    WEIR_VECTOR(weir_item) all;
    size_t message_bytes;
} weir_load;

/* A description whose codecs are ready for one thread to use. */
typedef struct {
    weir_description description;
    weir_decoder *keys, *values;
} weir_decoding;

/* It must be closed even after a failure. `cancel` ends a wait for a schema registry. */
bool weir_decoding_open(weir_decoding *decoding, const weir_description *description, const atomic_bool *cancel,
                        weir_error *err);
void weir_decoding_close(weir_decoding *decoding);

/* Decodes and prepares the item's message, and sets its work or its fault. Fails only if that is not to blame. */
bool weir_item_prepare(weir_item *item, const weir_description *description, const weir_strategy *strategy,
                       weir_arena *arena, weir_error *err);
bool weir_item_blame(weir_item *item, weir_stage stage, const weir_error *cause, weir_arena *arena, weir_error *err);
/* The item's place and its fault. */
void weir_item_explain(const weir_item *item, weir_error *err);

/* About how much memory it takes. */
size_t weir_load_weight(const weir_load *load);
/* Releases the messages too. */
void weir_load_free(weir_load *load);

#endif
