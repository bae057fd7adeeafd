/* Cypher templates. A batch is one constant query, and records reach it only as parameters. */
#ifndef WEIR_TEMPLATE_H
#define WEIR_TEMPLATE_H

#include "sink/strategies/strategies.h"
#include "sink/write/advice.h"

weir_template *weir_template_new(const weir_strategy_spec *spec, weir_arena *arena, weir_error *err);
/* Also settles which form of the query is run. Safe from any thread. */
bool weir_template_check(weir_template *template, const weir_graph *graph, weir_error *err);
bool weir_template_reads_envelope(const weir_template *template);
bool weir_template_read(const weir_template *template, const weir_reading *in, weir_work *work);

/* Checks it, unless it has passed already. Not inside a transaction. */
bool weir_template_settle(weir_template *template, const weir_graph *graph, weir_error *err);
/* Runs a settled template in the thread's transaction. After a failure, the exchange's failed_item is the suspect. */
bool weir_template_run(const weir_template *template, const weir_graph *graph, const weir_batch *batch,
                       weir_exchange *exchange, weir_error *err);

/* The query that a settled template runs. */
weir_text weir_template_query(const weir_template *template);
/* Adds a CREATE statement for each label that the query's plan scans for a key. */
bool weir_query_advise(weir_text query, const weir_graph *graph, weir_arena *arena, weir_texts *statements);

#endif
