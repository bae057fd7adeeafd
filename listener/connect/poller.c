#include "listener/connect/poller.h"

#include "core/json.h"
#include "core/state_file.h"
#include "core/wire.h"
#include "listener/connect/query_rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define ROOM (16 * WEIR_MIB) /* for the rows of a run, and for what waits in the outbox */
#define FRAME_SIZE WEIR_MIB

enum { FORMAT_VERSION = 1, LEAST_PAUSE_MS = 10, PAUSE_AFTER_FAULT_MS = 1000 };

struct weir_poller {
    weir_poller_home home;
    weir_arena arena;
    weir_query_plan plan;
    const weir_payload_plan *payload;
    weir_thread thread;
    atomic_bool stopping, cancel, may_run;
    _Atomic int64_t sent, last_check;

    weir_monitor lock; /* guards the next group */
    weir_error fault;
    int64_t deadline; /* of the run under way, or zero */

    /* The value to which $lastCheck may go once no transaction up to that number is open. */
    struct {
        bool exists;
        int64_t value, transaction;
    } pending;
    weir_arena known_arena;
    weir_map known; /* the identities of the last run's rows that have been sent */
    weir_encoder encoder;
};

static weir_path cursor_path(const weir_poller *poller)
{
    return weir_path_join(poller->home.directory, "cursor");
}

static bool move_cursor(weir_poller *poller, int64_t value, weir_error *err)
{
    weir_buffer json = {0};
    weir_put_u8(&json, '{');
    weir_json_put_string_member(&json, "query", poller->plan.text);
    weir_json_put_string_member(&json, "column", poller->plan.column);
    weir_json_put_integer_member(&json, "lastCheck", value);
    weir_put_u8(&json, '}');
    bool ok = weir_state_save(cursor_path(poller).text, FORMAT_VERSION, &json, err);
    weir_buffer_free(&json);
    if (ok)
        poller->last_check = value;
    return ok;
}

static bool find_cursor(weir_poller *poller, const weir_connector_start *start, bool afresh, weir_error *err)
{
    weir_value state = {0};
    if (!afresh && !weir_state_load(cursor_path(poller).text, FORMAT_VERSION, &poller->arena, &state, err)) {
        weir_error_advise(err, "Put the file back, or set neo4j.ignore-stored-offset=true for one start");
        return false;
    }
    poller->last_check = weir_as_integer(weir_field(&state, "lastCheck"));
    if (weir_text_equal(weir_as_text(weir_field(&state, "query")), poller->plan.text) &&
        weir_text_equal(weir_as_text(weir_field(&state, "column")), poller->plan.column))
        return true;
    return move_cursor(poller,
                       start->from == WEIR_START_NOW        ? weir_wall_micros() / 1000
                       : start->from == WEIR_START_EARLIEST ? -1
                                                            : start->after,
                       err);
}

/* The lowest and the highest number among the open transactions, which are INT64_MAX and zero if there is none. */
typedef struct {
    int64_t oldest, newest;
    weir_log_position closed;
    int64_t committed;
} activity;

/* The log is asked second, so that a transaction which commits meanwhile shows in one answer or the other. */
static bool observe(const weir_graph *graph, activity *now, weir_error *err)
{
    WEIR_EXCHANGE(exchange);
    if (!weir_graph_call(graph, WEIR_GRAPH_OPEN_TRANSACTIONS, &exchange, err))
        return false;
    now->oldest = weir_get_i64(&exchange.answer);
    now->newest = weir_get_i64(&exchange.answer);
    return weir_log_end(graph, &now->closed, &now->committed, err);
}

static bool time_run(weir_poller *poller, bool begins)
{
    WEIR_LOCKED(&poller->lock);
    bool was_cancelled = poller->cancel;
    poller->deadline = begins && poller->plan.timeout_ms > 0 ? weir_now() + poller->plan.timeout_ms : 0;
    poller->cancel = poller->stopping;
    return was_cancelled;
}

static bool read_rows(weir_poller *poller, weir_query_rows *rows, weir_error *err)
{
    weir_query_run run = {poller->home.graph, poller->plan.text, poller->plan.column, poller->last_check,
                          &poller->cancel};
    time_run(poller, true);
    bool ok = weir_query_read(&run, rows, err);
    if (time_run(poller, false) && !ok)
        return weir_fail(err, WEIR_ERETRY, "the query took longer than neo4j.query.timeout");
    return ok;
}

/* Rows may be alike, so each is known by its checksum and by how many like it came before. */
static bool identify(const weir_poller *poller, weir_query_rows *rows, weir_error *err)
{
    weir_map latest = {0};
    WEIR_EACH (row, rows->all) {
        uint64_t checksum = weir_checksum(row->bytes);
        weir_map_entry *entry = weir_map_entry_for(&latest, &rows->arena, WEIR_BYTES_OF(checksum));
        if (!entry)
            return weir_fail_memory(err);
        const weir_query_row *alike = entry->value;
        row->identity = alike ? alike->identity + 1 : checksum;
        row->sent = weir_map_get(&poller->known, WEIR_BYTES_OF(row->identity)) != NULL;
        entry->value = row;
    }
    return true;
}

/* Want of memory here only sends a row twice. */
static void remember(weir_poller *poller, const weir_query_rows *rows)
{
    weir_arena_reset(&poller->known_arena);
    poller->known = (weir_map){0};
    WEIR_EACH (row, rows->all)
        if (row->sent && !weir_map_put(&poller->known, &poller->known_arena, WEIR_BYTES_OF(row->identity), poller))
            return;
}

static bool rest(weir_poller *poller, int64_t milliseconds)
{
    return !weir_monitor_sleep(&poller->lock, &poller->stopping, weir_now() + milliseconds);
}

/* False once it is stopping. */
static bool await_room(weir_poller *poller)
{
    while (!poller->may_run || weir_outbox_end(poller->home.outbox) - poller->sent > (int64_t)ROOM)
        if (!rest(poller, (int64_t)LEAST_PAUSE_MS * 5))
            return false;
    return !poller->stopping;
}

static bool add_message(weir_poller *poller, const weir_query_row *row, weir_arena *scratch, weir_buffer *messages,
                        weir_error *err)
{
    weir_message message = {.topic = poller->plan.topic, .partition = RD_KAFKA_PARTITION_UA, .headers = WEIR_TEXT("")};
    weir_members members;
    weir_arena_reset(scratch);
    if (!weir_wire_get_members(&(weir_reader){.rest = row->bytes}, scratch, &members, err) ||
        !weir_encoder_write_row(&poller->encoder, poller->payload, members, scratch, &message, err))
        return weir_fail_in(err, "a row whose streaming property is %" PRId64 " cannot be sent", row->cursor);
    weir_messages_add(messages, &message);
    return weir_buffer_check(messages, err);
}

static bool hand_over(weir_poller *poller, weir_query_rows *rows, bool *any, weir_error *err)
{
    weir_arena scratch = {0};
    weir_buffer messages = {0};
    bool ok = true;
    for (size_t first = 0, end = 0; ok && first < rows->all.count; first = end) {
        weir_buffer_clear(&messages);
        for (; ok && end < rows->all.count && messages.size < FRAME_SIZE; end++)
            ok = rows->all.items[end].sent || add_message(poller, &rows->all.items[end], &scratch, &messages, err);
        if (!ok || messages.size == 0)
            break;
        ok = (await_room(poller) || weir_fail(err, WEIR_ERETRY, "the source is stopping")) &&
             weir_outbox_add(poller->home.outbox, 0, weir_buffer_text(&messages), err);
        for (size_t i = first; ok && i < end; i++)
            *any = rows->all.items[i].sent = true;
        eventfd_write(poller->home.wake, 1);
    }
    weir_buffer_free(&messages);
    weir_arena_free(&scratch);
    remember(poller, rows);
    return ok;
}

static bool settle(weir_poller *poller, const weir_query_rows *rows, const activity *before, const activity *after,
                   bool *moved, weir_error *err)
{
    int64_t highest = rows->all.count > 0 ? rows->all.items[rows->all.count - 1].cursor : poller->last_check;
    int64_t settled = poller->last_check;
    if (after->newest == 0 && after->committed == before->closed.transaction) {
        settled = highest;
        poller->pending.exists = false;
    } else if (poller->pending.exists && before->oldest > poller->pending.transaction) {
        settled = WEIR_MIN(poller->pending.value, highest);
        poller->pending.exists = false;
    }
    if (!poller->pending.exists && highest > WEIR_MAX(settled, poller->last_check)) {
        poller->pending.exists = true;
        poller->pending.value = highest;
        poller->pending.transaction = after->newest;
    }
    if (settled > poller->last_check)
        return *moved = move_cursor(poller, settled, err);
    if (*moved || !rows->cut)
        return true;
    if (highest <= poller->last_check)
        return weir_fail(err, WEIR_EDATA,
                         "the query keeps returning more rows than fit in a run. Give it the condition that its "
                         "streaming property is above $lastCheck");
    return weir_fail(err, WEIR_ERETRY,
                     "further rows wait for an open transaction, which might yet commit earlier ones. SHOW "
                     "TRANSACTIONS lists it");
}

static bool poll_once(weir_poller *poller, bool *moved, weir_error *err)
{
    weir_query_rows rows = {.room = ROOM};
    activity before;
    activity after;
    bool ok = observe(poller->home.graph, &before, err) && read_rows(poller, &rows, err);
    /* A transaction that begins in this millisecond could still take the same timestamp() as a row. */
    usleep(1000);
    ok = ok && observe(poller->home.graph, &after, err) && identify(poller, &rows, err) &&
         hand_over(poller, &rows, moved, err) && settle(poller, &rows, &before, &after, moved, err);
    weir_query_rows_free(&rows);
    return ok;
}

static void note_fault(weir_poller *poller, const weir_error *fault)
{
    WEIR_LOCKED(&poller->lock);
    poller->fault = *fault;
}

static _Thread_local bool is_poller;

bool weir_in_poller(void)
{
    return is_poller;
}

static void *run(void *argument)
{
    weir_poller *poller = argument;
    is_poller = true;
    while (await_room(poller)) {
        weir_error err;
        bool moved = false;
        bool ok = poll_once(poller, &moved, &err);
        note_fault(poller, ok || poller->stopping ? &(weir_error){0} : &err);
        rest(poller, WEIR_MAX(ok && moved ? 0 : poller->plan.interval_ms, ok ? LEAST_PAUSE_MS : PAUSE_AFTER_FAULT_MS));
    }
    return NULL;
}

weir_poller *weir_poller_start(const weir_poller_home *home, const weir_connector_plan *plan, bool afresh,
                               weir_error *err)
{
    weir_poller *poller = calloc(1, sizeof *poller);
    if (!poller) {
        (void)weir_fail_memory(err);
        return NULL;
    }
    poller->home = *home;
    weir_monitor_init(&poller->lock);
    poller->plan = plan->query;
    poller->payload = &plan->payload;
    if (!find_cursor(poller, &plan->start, afresh, &poller->fault)) {
        poller->fault.code = WEIR_EFATAL;
        return poller;
    }
    if (weir_thread_start(&poller->thread, "weir-query", run, poller, err))
        return poller;
    weir_poller_free(poller);
    return NULL;
}

void weir_poller_free(weir_poller *poller)
{
    if (!poller)
        return;
    weir_monitor_raise(&poller->lock, &poller->stopping);
    weir_query_cancel(poller->home.graph, &poller->cancel);
    weir_thread_join(&poller->thread);
    weir_encoder_free(&poller->encoder);
    weir_arena_free(&poller->known_arena);
    weir_arena_free(&poller->arena);
    free(poller);
}

void weir_poller_steer(weir_poller *poller, bool may_run, int64_t sent)
{
    poller->may_run = may_run;
    poller->sent = sent;
    WEIR_LOCKED(&poller->lock);
    if (poller->deadline != 0 && weir_now() > poller->deadline)
        weir_query_cancel(poller->home.graph, &poller->cancel);
}

weir_error weir_poller_fault(weir_poller *poller)
{
    WEIR_LOCKED(&poller->lock);
    return poller->fault;
}

int64_t weir_poller_last_check(const weir_poller *poller)
{
    return poller->last_check;
}
