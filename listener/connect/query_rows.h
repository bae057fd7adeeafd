/* One run of a query source's query: as many of its rows as there is room for, lowest cursor value first. */
#ifndef WEIR_QUERY_ROWS_H
#define WEIR_QUERY_ROWS_H

#include "core/graph.h"

#include <stdatomic.h>

typedef struct {
    int64_t cursor;
    size_t arrival;
    weir_text bytes; /* members, as in core/wire.h */
    uint64_t identity;
    bool sent;
} weir_query_row;

/* `room` needs setting. Rows with one cursor value are kept or left together, whatever order they come in. */
typedef struct {
    size_t room; /* in bytes. The rows of the lowest value may take eight times as much */
    WEIR_VECTOR(weir_query_row) all;
    bool cut;        /* some were left for a later run */
    int64_t ceiling; /* the lowest value among those */
    size_t arrivals, size, kept_size;
    weir_arena arena;
} weir_query_rows;

/* Copies the row. */
bool weir_query_rows_add(weir_query_rows *rows, int64_t cursor, weir_text bytes, weir_error *err);
/* Sorts them, equal values in the order of arrival, and cuts them down to their room. */
bool weir_query_rows_settle(weir_query_rows *rows, weir_error *err);
void weir_query_rows_free(weir_query_rows *rows);

typedef struct {
    const weir_graph *graph;
    weir_text query, column;
    int64_t last_check;
    const atomic_bool *cancel; /* its address also names the transaction */
} weir_query_run;

/* Fills and settles the rows, in a transaction that is rolled back. */
bool weir_query_read(const weir_query_run *run, weir_query_rows *rows, weir_error *err);
/* From any thread: raises `cancel`, and ends the run that has it. */
void weir_query_cancel(const weir_graph *graph, atomic_bool *cancel);

#endif
