#include "listener/connect/query_rows.h"

#include "core/wire.h"

#include <inttypes.h>
#include <stdlib.h>

enum { TIE_ROOMS = 8 };

static int compare_rows(const void *left, const void *right)
{
    const weir_query_row *a = left;
    const weir_query_row *b = right;
    if (a->cursor != b->cursor)
        return a->cursor < b->cursor ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static size_t size_of(const weir_query_row *row)
{
    return sizeof *row + row->bytes.size;
}

static bool keep(weir_query_rows *rows, weir_query_row row)
{
    row.bytes = weir_arena_copy(&rows->arena, row.bytes);
    rows->size += size_of(&row);
    return row.bytes.data && WEIR_PUSH(&rows->arena, rows->all, row);
}

/* How many of the sorted rows stay. */
static size_t count_fitting(const weir_query_rows *rows, size_t *size)
{
    size_t count = 0;
    size_t total = 0;
    *size = 0;
    for (size_t i = 0; i < rows->all.count; i++) {
        total += size_of(&rows->all.items[i]);
        if (total > rows->room && count > 0)
            break;
        if (i + 1 == rows->all.count || rows->all.items[i + 1].cursor != rows->all.items[i].cursor) {
            count = i + 1;
            *size = total;
        }
    }
    return count;
}

bool weir_query_rows_settle(weir_query_rows *rows, weir_error *err)
{
    if (rows->all.count == 0)
        return true;
    qsort(rows->all.items, rows->all.count, sizeof *rows->all.items, compare_rows);
    size_t count = count_fitting(rows, &rows->kept_size);
    if (rows->kept_size > TIE_ROOMS * rows->room)
        return weir_fail(err, WEIR_EDATA,
                         "the rows whose streaming property is %" PRId64
                         " take more than %zu MiB. Give them different values, or return less of each",
                         rows->all.items[0].cursor, TIE_ROOMS * rows->room / WEIR_MIB);
    if (count == rows->all.count)
        return true;
    weir_query_rows kept = {.room = rows->room,
                            .cut = true,
                            .ceiling = rows->all.items[count].cursor,
                            .arrivals = rows->arrivals,
                            .kept_size = rows->kept_size};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = keep(&kept, rows->all.items[i]);
    weir_query_rows_free(rows);
    *rows = kept;
    return ok || weir_fail_memory(err);
}

bool weir_query_rows_add(weir_query_rows *rows, int64_t cursor, weir_text bytes, weir_error *err)
{
    if (rows->cut && cursor >= rows->ceiling)
        return true;
    if (!keep(rows, (weir_query_row){.cursor = cursor, .arrival = rows->arrivals++, .bytes = bytes}))
        return weir_fail_memory(err);
    return rows->size <= rows->kept_size + rows->room || weir_query_rows_settle(rows, err);
}

void weir_query_rows_free(weir_query_rows *rows)
{
    weir_arena_free(&rows->arena);
    *rows = (weir_query_rows){.room = rows->room};
}

static bool add_page(const weir_query_run *run, weir_reader *page, weir_arena *scratch, weir_query_rows *rows,
                     weir_error *err)
{
    while (page->rest.size > 0) {
        weir_text bytes = page->rest;
        weir_members row;
        weir_arena_reset(scratch);
        if (!weir_wire_get_members(page, scratch, &row, err))
            return false;
        bytes.size -= page->rest.size;
        const weir_value *cursor = weir_members_find(row, run->column);
        if (!cursor)
            return weir_fail(err, WEIR_EDATA, "it returns no column %.*s, which neo4j.query.streaming-property names",
                             WEIR_SHOW(run->column));
        if (cursor->kind != WEIR_INTEGER)
            return weir_fail(err, WEIR_EDATA, "its streaming property, %.*s, must be an integer, and in one row is %s",
                             WEIR_SHOW(run->column), weir_kind_name(cursor->kind));
        if (!weir_query_rows_add(rows, cursor->integer, bytes, err))
            return false;
    }
    return true;
}

/* Request: at first the sized query and $lastCheck, and then nothing. Reply: some more rows, or none at the end. */
static bool read_pages(const weir_query_run *run, weir_exchange *exchange, weir_query_rows *rows, weir_error *err)
{
    weir_arena scratch = {0};
    bool ok = true;
    weir_put_sized(&exchange->request, run->query);
    weir_put_i64(&exchange->request, run->last_check);
    do {
        ok = (!*run->cancel || weir_fail(err, WEIR_ERETRY, "it was cancelled")) &&
             weir_graph_call(run->graph, WEIR_GRAPH_READ_ROWS, exchange, err) &&
             add_page(run, &exchange->answer, &scratch, rows, err);
    } while (ok && exchange->reply.size > 0);
    weir_arena_free(&scratch);
    return ok;
}

bool weir_query_read(const weir_query_run *run, weir_query_rows *rows, weir_error *err)
{
    WEIR_EXCHANGE(exchange);
    weir_put_i64(&exchange.request, (int64_t)(intptr_t)run->cancel);
    weir_put_u8(&exchange.request, false);
    weir_wire_put(&exchange.request, &(weir_value){.kind = WEIR_MAP});
    if (!weir_graph_call(run->graph, WEIR_GRAPH_BEGIN, &exchange, err)) {
        err->code = WEIR_ERETRY;
        return false;
    }
    bool ok = read_pages(run, &exchange, rows, err);
    weir_buffer_clear(&exchange.request);
    weir_graph_call(run->graph, WEIR_GRAPH_ROLLBACK, &exchange, &(weir_error){0});
    return (ok && weir_query_rows_settle(rows, err)) || weir_fail_in(err, "the query failed");
}

void weir_query_cancel(const weir_graph *graph, atomic_bool *cancel)
{
    *cancel = true;
    WEIR_EXCHANGE(exchange);
    weir_put_i64(&exchange.request, (int64_t)(intptr_t)cancel);
    weir_graph_call(graph, WEIR_GRAPH_TERMINATE, &exchange, &(weir_error){0});
}
