#include "procedures/gauges.h"

#include "core/log.h"
#include "core/wire.h"
#include "procedures/database_parts.h"

/* For each flow, the request has its sized name and a map of its gauges. */
static void put_gauges(weir_buffer *out, const weir_flow_row *row, int64_t newest)
{
    int64_t committed = row->last_change.commit_time / 1000;
    int64_t age = committed > 0 ? WEIR_MAX(weir_wall_micros() / 1000000 - committed, 0) : -1;
    weir_member gauges[] = {
        {WEIR_TEXT("state"), weir_string(row->state)},
        {WEIR_TEXT("lag"), weir_integer(row->lag)},
        {WEIR_TEXT("records"), weir_integer(row->records)},
        {WEIR_TEXT("errors"), weir_integer(row->errors)},
        {WEIR_TEXT("last_cdc_tx_id"), weir_integer(row->last_change.transaction)},
        /* Weir's events do not say when a transaction began. */
        {WEIR_TEXT("last_cdc_tx_start_timestamp"), weir_integer(committed)},
        {WEIR_TEXT("last_cdc_tx_commit_timestamp"), weir_integer(committed)},
        {WEIR_TEXT("last_cdc_tx_commit_age"), weir_integer(age)},
        {WEIR_TEXT("last_db_tx_id"), weir_integer(newest)},
    };
    weir_value map = weir_map_of(gauges, WEIR_COUNT(gauges) - !weir_text_is(row->kind, "source"));
    weir_put_sized(out, row->name);
    weir_wire_put(out, &map);
}

void weir_gauges_post(weir_database *database)
{
    weir_arena arena = {0};
    weir_flow_rows rows = {0};
    weir_error err;
    int64_t newest = 0;
    WEIR_EXCHANGE(exchange);
    if (database->source && weir_database_report(database, &arena, &rows, &err) &&
        weir_log_end(database->graph, &(weir_log_position){0}, &newest, &err)) {
        WEIR_EACH (row, rows)
            if (!weir_text_is(row->kind, "function"))
                put_gauges(&exchange.request, row, newest);
        weir_graph_call(database->graph, WEIR_GRAPH_SET_GAUGES, &exchange, &err);
    }
    weir_arena_free(&arena);
}
