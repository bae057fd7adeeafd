/* The procedures that Weir offers to Cypher, and how the port calls them. */
#ifndef WEIR_CATALOGUE_H
#define WEIR_CATALOGUE_H

#include "procedures/transaction.h"

enum {
    WEIR_FOR_ADMINS = 1,
    WEIR_NEEDS_TRANSACTION = 2, /* the call is given the weir_transaction of the caller's transaction */
    WEIR_WRITES = 4             /* in WRITE mode; during the call, graph requests work in the caller's transaction */
};

/* A count, then for each procedure: the flags (32 bits), and the sized name, description, inputs and outputs. Those
 * two are like "topic:STRING payload:ANY config:MAP?", where "?" marks a map that defaults to {}. The types are ANY,
 * STRING, INTEGER, BOOLEAN, MAP, NODE and STRINGS (a list). A procedure with no outputs is void. */
void weir_catalogue_describe(weir_buffer *out);

/* A call that has more rows to give. */
typedef struct weir_stream weir_stream;

typedef struct {
    weir_buffer rows;    /* each row's outputs in turn, as in core/wire.h; a NODE is its id */
    weir_stream *stream; /* or NULL, if those are all */
} weir_result;

/* `index` counts in the order of the description, and `arguments` are the inputs in turn, as in core/wire.h. The
 * caller empties `result->rows` first. */
bool weir_catalogue_call(weir_database *database, weir_transaction *transaction, size_t index, weir_text arguments,
                         weir_result *result, weir_error *err);
/* Asked once all earlier rows have been handed on. Returns within a poll slice or two, perhaps with no rows, so that
 * the caller can see whether its transaction has been terminated. The stream must be closed even after its end. */
bool weir_stream_next(weir_stream *stream, weir_buffer *rows, bool *ended, weir_error *err);
/* `handed` is how many of the last rows given the query took. Must come before the transaction's end. */
void weir_stream_close(weir_stream *stream, size_t handed);

#endif
