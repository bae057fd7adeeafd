/* A session's writing thread: it applies loads in transactions that carry their own progress, and finds and deals
 * with bad records. */
#include "sink/session.h"

#include "sink/dead_letters.h"
#include "sink/offset_nodes.h"
#include "sink/splitter.h"

enum {
    ADVICE_INTERVAL_MS = 1000,
    LONGEST_ADVICE_INTERVAL_MS = 30000,
    GATED_MS = 10000,
    LONGEST_PAUSE_MS = 2000,
    CONTENT_SHOWN = 200
};

typedef struct {
    weir_lane *lane;
    weir_session *session;
    weir_sink_context *context;
    weir_load load;
    weir_splitter splitter;
    weir_dead_letters letters;
    weir_buffer steps;
    weir_arena scratch; /* for one transaction */
    size_t attempts;    /* in all, to tell which partitions one has met */
    int failures;       /* in a row */
    bool advice_due;
    int64_t next_advice;
} worker;

_Thread_local bool weir_in_sink_writer;

static void set_trouble(const worker *work, const weir_error *err)
{
    WEIR_LOCKED(&work->session->lock);
    work->lane->trouble = *err;
}

/* One failure is no news: deadlocks come and go. False once the session has ended. */
static bool pause_to_retry(worker *work, const weir_error *cause)
{
    if (work->failures > 0)
        set_trouble(work, cause);
    int64_t pause = WEIR_MIN((INT64_C(1) << WEIR_MIN(work->failures, 16)) * 5, LONGEST_PAUSE_MS);
    work->failures++;
    return !weir_monitor_sleep(&work->session->lock, &work->session->ended, weir_now() + pause);
}

static void recover(worker *work)
{
    if (work->failures > 1)
        set_trouble(work, &(weir_error){0});
    work->failures = 0;
}

static bool end_session(const worker *work, const weir_error *err)
{
    weir_session_end(work->session, &(weir_trouble){.error = *err});
    return false;
}

/* `refusal` is why the record cannot be a dead letter, if that is what stops the sink. */
static bool stop_at(const worker *work, const weir_item *item, const weir_error *refusal)
{
    weir_trouble trouble = {
        .obstacle = {WEIR_BAD_RECORD, item->topic, item->message->partition, item->message->offset, item->mark}};
    weir_item_explain(item, &trouble.error);
    if (refusal)
        weir_error_advise(&trouble.error, "Weir %s", refusal->message);
    weir_advise_skip(work->context, "pass this record", &trouble.error);
    weir_session_end(work->session, &trouble);
    return false;
}

static void put_content(weir_buffer *out, const char *name, weir_text content)
{
    content.size = WEIR_MIN(content.size, CONTENT_SHOWN);
    weir_put_printf(out, "; %s: %s", name, content.data ? "" : "none");
    for (size_t i = 0; i < content.size; i++)
        weir_put_printf(out, content.data[i] >= ' ' && content.data[i] <= '~' ? "%c" : "\\x%02x",
                        (unsigned char)content.data[i]);
}

static void note_bad_record(const worker *work, weir_item *item)
{
    const weir_description *description = &work->context->description;
    weir_error err;
    weir_item_explain(item, &err);
    item->reported = true;
    if (description->errors.tolerate) {
        work->context->rejected++;
        weir_flow_count_error(&work->context->flow, &err);
    }
    if (!description->errors.log)
        return;
    weir_buffer content = {0};
    if (description->errors.log_content) {
        put_content(&content, "key", weir_message_key(item->message));
        put_content(&content, "value", weir_message_value(item->message));
    }
    weir_report(work->context->commons->graph, WEIR_WARNING, "sink %s has a bad record in %s%.*s",
                description->name.data, err.message, WEIR_ALL(weir_buffer_text(&content)));
    weir_buffer_free(&content);
}

static weir_item *first_unreported(weir_items items)
{
    WEIR_EACH (item, items)
        if (item->fault && !item->reported)
            return item;
    return NULL;
}

/* Returns once the bad records among the items are safe, or false if the session has ended. If the broker refuses
 * one of several, `*end` is drawn in to just after the first, which is sent alone. */
static bool report_bad_records(worker *work, size_t from, size_t *end)
{
    weir_item *all = work->load.all.items;
    weir_items items = {all + from, *end - from};
    weir_item *first = first_unreported(items);
    if (!first)
        return true;
    weir_error err;
    while (work->context->description.errors.topic.data && !weir_dead_letters_send(&work->letters, items, &err)) {
        if (err.code == WEIR_ERETRY) {
            if (!pause_to_retry(work, &err))
                return false;
        } else if (all + *end > first + 1) {
            *end = (size_t)(first + 1 - all);
            items.count = *end - from;
        } else if (first > items.items) {
            --*end;
            return true;
        } else {
            return stop_at(work, first, &err);
        }
    }
    WEIR_EACH (item, items)
        if (item->fault && !item->reported)
            note_bad_record(work, item);
    return true;
}

/* A step for the last item of each partition, with the mark of its topic's last item. */
static bool gather_steps(worker *work, weir_items items)
{
    const weir_order_mark **marks =
        WEIR_NEW(&work->scratch, const weir_order_mark *, work->context->description.topics.count);
    bool replica = weir_description_is_replica(&work->context->description);
    weir_buffer_clear(&work->steps);
    work->attempts++;
    for (size_t i = items.count; marks && i-- > 0;) {
        const weir_item *item = &items.items[i];
        const weir_session_topic *topic = &work->session->topics[item->topic];
        weir_session_partition *partition = &topic->partitions[item->message->partition];
        if (!marks[item->topic] && replica)
            marks[item->topic] = &item->mark;
        if (partition->last_use != work->attempts)
            weir_put_step(&work->steps, topic->start.serial, item->message->partition, item->message->offset + 1,
                          marks[item->topic]);
        partition->last_use = work->attempts;
    }
    return marks && !work->steps.failed;
}

static bool gather(worker *work, weir_items items, weir_batch *batch, weir_error *err)
{
    weir_arena_reset(&work->scratch);
    const weir_work **works = WEIR_NEW(&work->scratch, const weir_work *, items.count);
    weir_member *metadata = WEIR_NEW(&work->scratch, weir_member, 2);
    if (!works || !metadata || !gather_steps(work, items))
        return weir_fail_memory(err);
    metadata[0] = (weir_member){WEIR_TEXT(WEIR_METADATA_PROGRESS), weir_bytes(weir_buffer_text(&work->steps))};
    metadata[1] = (weir_member){WEIR_TEXT(WEIR_METADATA_READS), weir_bytes(work->session->reads)};
    *batch = (weir_batch){.strategy = work->context->strategy, .items = works, .metadata = {metadata, 2}};
    WEIR_EACH (item, items)
        if (item->work)
            works[batch->count++] = item->work;
    return weir_offset_nodes_attach(work->context, items, &work->scratch, batch, err);
}

static void replace_writer(const worker *work, weir_writer *writer)
{
    weir_monitor_lock(&work->session->lock);
    weir_writer *old = work->lane->writer;
    work->lane->writer = writer;
    weir_monitor_unlock(&work->session->lock);
    if (old)
        weir_writer_free(old);
}

/* Says whether the transaction was ended for taking too long. */
static bool set_began(const worker *work, int64_t began, bool may_time_out)
{
    WEIR_LOCKED(&work->session->lock);
    bool timed_out = work->lane->timed_out;
    work->lane->began = began;
    work->lane->may_time_out = may_time_out;
    work->lane->timed_out = false;
    return timed_out;
}

/* After a commit in doubt. If that cannot be told, the session has ended. */
static bool proves_stored(worker *work)
{
    bool stored = false;
    weir_error err;
    while (!weir_progress_settle(work->context->commons->progress, weir_buffer_text(&work->steps), &stored, &err))
        if (err.code == WEIR_EFATAL ? !end_session(work, &err) : !pause_to_retry(work, &err))
            return false;
    return stored;
}

static bool transact(worker *work, const weir_batch *batch, weir_outcome *outcome, weir_error *err)
{
    set_began(work, weir_now(), batch->count > 1 && work->context->description.batch_timeout_ms > 0);
    bool ok = weir_progress_apply(work->context->commons->progress, work->lane->writer, batch,
                                  weir_buffer_text(&work->steps), outcome, err);
    if (set_began(work, 0, false)) {
        replace_writer(work, NULL);
        weir_error_set(err, WEIR_ETOOBIG, "the batch took longer than its time-out");
    }
    work->advice_due = true;
    if (!ok && outcome->in_doubt)
        ok = outcome->logged = proves_stored(work);
    return ok;
}

static bool apply(worker *work, const weir_batch *batch, weir_outcome *outcome, weir_error *err)
{
    weir_commons *commons = work->context->commons;
    weir_session *session = work->session;
    if (batch->count == 0) {
        weir_progress_advance(commons->progress, weir_buffer_text(&work->steps));
        return true;
    }
    if (!work->lane->writer)
        replace_writer(work, weir_writer_new(commons->graph, err));
    if (!work->lane->writer)
        return false;
    bool gated = weir_now() < session->gated_until || !weir_writer_may_share(work->lane->writer, batch);
    weir_turn turn;
    bool ok = (!gated || weir_gate_await(&commons->gate, &turn, &session->ended)) && !session->ended
                  ? transact(work, batch, outcome, err)
                  : weir_fail(err, WEIR_ERETRY, "the sink is stopping");
    if (gated)
        weir_gate_end(&commons->gate, &turn);
    return ok;
}

/* The index in the load of the batch's nth item. */
static ptrdiff_t locate_work(const worker *work, size_t from, size_t to, ptrdiff_t nth)
{
    for (size_t i = from; nth >= 0 && i < to; i++)
        if (work->load.all.items[i].work && nth-- == 0)
            return (ptrdiff_t)i;
    return -1;
}

/* Decides what to try next. False if the session has ended. */
static bool learn_from_failure(worker *work, size_t from, size_t to, const weir_batch *batch,
                               const weir_outcome *outcome, weir_error *err)
{
    if (work->session->ended)
        return false;
    if (err->code == WEIR_EFATAL)
        return end_session(work, err);
    if (err->code == WEIR_ERETRY) {
        /* Mostly this is a deadlock, and writers that have had one would have more. */
        work->session->gated_until = weir_now() + GATED_MS;
        return pause_to_retry(work, err);
    }
    if (batch->count > 1) {
        if (err->code == WEIR_ETOOBIG)
            weir_splitter_too_big(&work->splitter, from, to);
        else
            weir_splitter_refused(&work->splitter, from, to, locate_work(work, from, to, outcome->suspect));
        return true;
    }
    weir_item *item = &work->load.all.items[WEIR_MAX(locate_work(work, from, to, 0), (ptrdiff_t)from)];
    if (err->code == WEIR_ETOOBIG) {
        weir_item cause = {.message = item->message, .fault = err->message};
        weir_error explained;
        weir_item_explain(&cause, &explained);
        weir_error_advise(&explained, "The record does not fit in a transaction by itself: raise Neo4j's limit");
        return pause_to_retry(work, &explained);
    }
    weir_splitter_blamed(&work->splitter);
    return weir_item_blame(item, WEIR_AT_DATABASE, err, &work->load.arena, err) || end_session(work, err);
}

/* With no log entry to hold them, the steps must be stored before anything else is written: tried again after later
 * changes, a record that did nothing might do something. */
static bool store_unlogged(worker *work)
{
    weir_error err;
    while (!weir_progress_save(work->context->commons->progress, &err))
        if (!pause_to_retry(work, &err))
            return false;
    return true;
}

/* Tries one transaction, and moves `from` on if it passes. False if the session has ended. */
static bool attempt(worker *work, size_t *from)
{
    weir_items all = {work->load.all.items, work->load.all.count};
    size_t to = weir_splitter_cut(&work->splitter, all, *from);
    if (!work->context->description.errors.tolerate) {
        if (all.items[*from].fault)
            return report_bad_records(work, *from, &(size_t){*from + 1}) && stop_at(work, &all.items[*from], NULL);
        const weir_item *bad = first_unreported((weir_items){all.items + *from, to - *from});
        to = bad ? (size_t)(bad - all.items) : to;
    }
    if (!report_bad_records(work, *from, &to))
        return false;
    weir_error err;
    weir_batch batch = {0};
    weir_outcome outcome = {.suspect = -1};
    if (!gather(work, (weir_items){all.items + *from, to - *from}, &batch, &err) ||
        !apply(work, &batch, &outcome, &err))
        return learn_from_failure(work, *from, to, &batch, &outcome, &err);
    if (!outcome.logged && !store_unlogged(work))
        return false;
    work->context->unmatched += (int64_t)outcome.unmatched;
    work->context->flow.records += (int64_t)batch.count;
    weir_last_change change;
    if (batch.count > 0 && weir_work_change(batch.items[batch.count - 1], &change))
        weir_flow_note_change(&work->context->flow, change);
    weir_splitter_passed(&work->splitter, *from, to);
    recover(work);
    *from = to;
    return true;
}

static void refresh_advice(worker *work)
{
    weir_lane *lane = work->lane;
    weir_arena arena = {0};
    weir_texts advice = {0};
    int64_t began = weir_now();
    if (lane->writer && weir_writer_advise(lane->writer, &arena, &advice)) {
        WEIR_LOCKED(&work->session->lock);
        weir_arena old = lane->advice_arena;
        lane->advice_arena = arena;
        lane->advice = advice;
        arena = old;
    }
    /* Neo4j may have to plan a query for it, and that must never take much of a writer's time. */
    int64_t now = weir_now();
    work->next_advice = now + WEIR_MIN(WEIR_MAX(100 * (now - began), ADVICE_INTERVAL_MS), LONGEST_ADVICE_INTERVAL_MS);
    work->advice_due = advice.count > 0;
    weir_arena_free(&arena);
}

/* Leaves the load empty if it is only time to refresh the advice. */
static void await_load(worker *work)
{
    weir_session *session = work->session;
    weir_lane *lane = work->lane;
    WEIR_LOCKED(&session->lock);
    if (lane->busy && lane->waiting.all.count == 0) {
        lane->busy = false;
        weir_kafka_reader_wake(session->reader);
        weir_monitor_notify(&session->lock);
    }
    while (lane->waiting.all.count == 0 && !session->ended) {
        if (!work->advice_due)
            weir_monitor_wait(&session->lock);
        else if (!weir_monitor_wait_until(&session->lock, work->next_advice))
            return;
    }
    work->load = lane->waiting;
    lane->waiting = (weir_load){0};
    lane->busy = true;
    weir_monitor_notify(&session->lock);
}

void *weir_lane_run(void *lane)
{
    weir_in_sink_writer = true;
    worker work = {.lane = lane};
    work.session = work.lane->session;
    work.context = work.session->context;
    weir_commons *commons = work.context->commons;
    work.letters =
        (weir_dead_letters){&work.context->description, commons->graph->database, &work.session->ended, NULL};
    while (!work.session->ended) {
        await_load(&work);
        size_t weight = weir_load_weight(&work.load);
        weir_splitter_begin(&work.splitter);
        for (size_t from = 0; from < work.load.all.count && !work.session->ended && attempt(&work, &from);)
            continue;
        weir_load_free(&work.load);
        commons->loaded_bytes -= weight;
        if (work.advice_due && weir_now() >= work.next_advice && !work.session->ended)
            refresh_advice(&work);
    }
    replace_writer(&work, NULL);
    weir_dead_letters_close(&work.letters);
    weir_buffer_free(&work.steps);
    weir_arena_free(&work.scratch);
    return NULL;
}
