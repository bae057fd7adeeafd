/* The places where the source cannot go on without losing something, and how an operator lets it. */
#include "listener/parking.h"
#include "listener/source_parts.h"

#include <inttypes.h>

#define DISK_RESERVE (512 * (int64_t)WEIR_MIB)

void weir_source_halt(weir_source *source, weir_gap gap, const weir_error *cause)
{
    static const char *const advice[] = {
        [WEIR_GAP_STATE] =
            "Put the file back and restart Neo4j, or run CALL streams.source.skip() to go on from this start of the "
            "server, or CALL streams.source.skip({from: 'earliest'}) to send all that the log holds",
        [WEIR_GAP_RESTORED] = "Consumers may hold changes that the graph does not. Run CALL streams.source.skip() to "
                              "go on, in a new epoch, with the changes made since",
        [WEIR_GAP_UNCAPTURED] = "Run CALL streams.source.skip() to go on without such changes",
        [WEIR_GAP_LOG] = "Run CALL streams.source.skip() to go on without what cannot be read",
        [WEIR_GAP_OUTBOX] = "Run CALL streams.source.skip() to give up the published messages that wait there"};
    source->gap = gap;
    source->halt = *cause;
    weir_error_advise(&source->halt, "%s", advice[gap]);
}

void weir_source_abandon_snapshot(weir_source *source, const weir_error *cause)
{
    if (source->ledger.snapshot.id == 0)
        return;
    weir_error err = *cause;
    weir_error_prefix(&err, "the snapshot was abandoned");
    weir_error_advise(&err, "To take another, run CALL streams.source.snapshot()");
    weir_snapshot_end(&source->snapshot);
    weir_flow_count_error(&source->flow, &err);
    weir_report(source->graph, WEIR_ERROR, "%s", err.message);
}

/* Each topic keeps its own place in the outbox, so that no published message is lost with the log. */
static void jump_log(weir_ledger *ledger, const weir_log_position *target, int64_t all_before)
{
    WEIR_EACH (topic, ledger->topics.all)
        if ((*topic)->acked.place.log.transaction < all_before)
            weir_topic_jump(*topic, &(weir_place){*target, (*topic)->acked.place.outbox});
    if (ledger->head.log.transaction < all_before)
        ledger->head.log = *target;
}

bool weir_source_start_over(weir_source *source, const weir_log_position *position, weir_error *err)
{
    weir_ledger *ledger = &source->ledger;
    weir_ledger_begin_epoch(ledger);
    jump_log(ledger, position, INT64_MAX);
    ledger->tolerated = 0;
    weir_snapshot_end(&source->snapshot);
    weir_documents_start_over(&source->dispatch.documents);
    ledger->overdue = weir_outbox_end(&source->outbox);
    weir_history_keep_newest_routes(&ledger->history);
    return weir_history_restart(&ledger->history, source->graph, position->transaction, err);
}

static void halt_as_restored(weir_source *source)
{
    weir_error cause;
    weir_error_set(&cause, WEIR_EFATAL,
                   "the database has been restored or replaced: its log lacks transactions that Weir has seen");
    weir_source_halt(source, WEIR_GAP_RESTORED, &cause);
}

bool weir_source_note_outrun(weir_source *source, weir_error *err)
{
    weir_delivery_reset(&source->delivery);
    if (!weir_source_start_over(source, &source->delivery.start.log, err))
        return false;
    /* The frames of this run are stamped by this log. */
    source->ledger.overdue = source->delivery.start.outbox;
    source->delivery.outrun = false;
    source->ledger.restored = source->must_save = true;
    halt_as_restored(source);
    return true;
}

bool weir_source_recover(weir_source *source, weir_error *err)
{
    weir_ledger *ledger = &source->ledger;
    weir_log_position closed;
    weir_error fault;
    if (!weir_source_log_end(source, &closed, &source->must_read_until, err))
        return false;
    bool loaded = weir_ledger_load(ledger, &fault);
    bool verified = loaded && (ledger->epoch == 0 || weir_log_verify(source->graph, &ledger->seen, &fault));
    if (!verified && (!loaded || fault.code != WEIR_EFATAL)) {
        weir_path directory = ledger->directory;
        weir_ledger_free(ledger);
        weir_ledger_init(ledger, directory.text);
        weir_source_halt(source, WEIR_GAP_STATE, &fault);
    }
    bool fresh = ledger->epoch == 0;
    if (fresh)
        ledger->head.outbox = weir_journal_start(&source->outbox.journal);
    if ((fresh || !verified) && !weir_source_start_over(source, &closed, err))
        return false;
    ledger->seen = closed;
    ledger->restored |= !fresh && !verified;
    source->delivery.start = (weir_place){closed, weir_outbox_end(&source->outbox)};
    if (ledger->restored)
        halt_as_restored(source);
    if (!weir_snapshot_recover(&source->snapshot, &fault))
        weir_source_abandon_snapshot(source, &fault);
    weir_source_post_progress(source);
    return true;
}

static bool skip_log(weir_source *source, const weir_log_position *closed, weir_error *what, weir_error *err)
{
    weir_ledger *ledger = &source->ledger;
    int64_t oldest = weir_ledger_oldest(ledger).log.transaction;
    weir_log_position target;
    if (!weir_log_start(source->graph, &target, err))
        return false;
    if (target.transaction <= oldest)
        target = *closed;
    if (ledger->history.learned_through < target.transaction &&
        !weir_history_restart(&ledger->history, source->graph, target.transaction, err))
        return false;
    jump_log(ledger, &target, target.transaction);
    weir_error_set(what, WEIR_OK, "transactions %" PRId64 " to %" PRId64, oldest + 1, target.transaction);
    return true;
}

static bool skip_outbox(weir_source *source, weir_error *what, weir_error *err)
{
    weir_ledger *ledger = &source->ledger;
    if (!weir_outbox_erase(&source->outbox, err))
        return false;
    /* Its offsets start again, and they are part of record ids. */
    weir_ledger_begin_epoch(ledger);
    ledger->head.outbox = ledger->overdue = 0;
    WEIR_EACH (topic, ledger->topics.all)
        weir_topic_jump(*topic, &(weir_place){(*topic)->acked.place.log, 0});
    weir_error_set(what, WEIR_OK, "the messages in the outbox");
    return true;
}

static bool skip_gap(weir_source *source, bool from_earliest, weir_error *what, weir_error *err)
{
    weir_ledger *ledger = &source->ledger;
    weir_log_position position;
    if (source->gap == WEIR_NO_GAP)
        return weir_fail(err, WEIR_EDATA,
                         "the source has not stopped at a gap. To skip for one topic, name it: CALL "
                         "streams.source.skip({topic: '...'})");
    if (from_earliest && source->gap != WEIR_GAP_STATE)
        return weir_fail(err, WEIR_EDATA, "from: 'earliest' is only for a source that has lost its state");
    weir_delivery_reset(&source->delivery);
    if (!(from_earliest
              ? weir_log_start(source->graph, &position, err) && weir_source_start_over(source, &position, err)
              : weir_source_log_end(source, &position, NULL, err)))
        return false;
    switch (source->gap) {
    case WEIR_GAP_LOG:
        return skip_log(source, &position, what, err);
    case WEIR_GAP_OUTBOX:
        return skip_outbox(source, what, err);
    case WEIR_GAP_UNCAPTURED:
        ledger->tolerated = position.transaction;
        weir_error_set(what, WEIR_OK, "the changes that were not captured, up to transaction %" PRId64,
                       position.transaction);
        return true;
    default:
        ledger->restored = false;
        weir_error_set(what, WEIR_OK, "whatever was unsent up to transaction %" PRId64, ledger->head.log.transaction);
        return true;
    }
}

static bool skip_for_topic(weir_source *source, weir_topic *topic, weir_error *what, weir_error *err)
{
    weir_ledger *ledger = &source->ledger;
    weir_record_id refused = topic->refused;
    weir_delivery_reset(&source->delivery);
    if (refused.epoch != 0) {
        weir_error_set(what, WEIR_OK, "record %s", weir_record_id_show(refused).text);
        return WEIR_PUSH(&ledger->topics.arena, topic->skipped, refused) || weir_fail_memory(err);
    }
    weir_error_set(what, WEIR_OK, "all that waited for the topic, up to transaction %" PRId64,
                   ledger->head.log.transaction);
    if (!weir_parking_erase(topic, ledger->directory.text, err))
        return false;
    weir_topic_jump(topic, &ledger->head);
    return true;
}

static bool record_skip(weir_source *source, const char *topic, const weir_error *what, const weir_error *cause,
                        weir_error *err)
{
    weir_report(source->graph, WEIR_WARNING, "the source has skipped %s%s%s", what->message, topic ? " of topic " : "",
                topic ? topic : "");
    source->must_save = true;
    return weir_ledger_record_skip(&source->ledger, topic, what->message, cause->message, err) &&
           weir_source_save(source, err);
}

bool weir_source_skip(weir_source *source, weir_text name, bool from_earliest, weir_arena *arena, weir_text *skipped,
                      weir_error *err)
{
    WEIR_VISITING(source);
    weir_topic *topic = name.data ? weir_map_get(&source->ledger.topics.by_name, name) : NULL;
    if (name.data && (!topic || !topic->fault.code))
        return weir_fail(err, WEIR_EDATA, "nothing holds back the topic %.*s", WEIR_SHOW(name));
    weir_error cause = topic ? topic->fault : source->halt;
    weir_error what;
    if (topic ? !skip_for_topic(source, topic, &what, err) : !skip_gap(source, from_earliest, &what, err))
        return false;
    if (!topic) {
        source->gap = WEIR_NO_GAP;
        weir_source_abandon_snapshot(source, &cause);
    }
    *skipped = weir_arena_copy(arena, weir_text_of(what.message));
    return record_skip(source, topic ? topic->name : NULL, &what, &cause, err);
}

static void skip_backlog(weir_source *source, const weir_place *end, const weir_error *cause)
{
    weir_ledger *ledger = &source->ledger;
    weir_error what;
    weir_error err;
    weir_delivery_reset(&source->delivery);
    weir_source_abandon_snapshot(source, cause);
    /* Topics that keep up lose nothing, unless the head itself is what has fallen behind. */
    weir_place oldest = weir_ledger_oldest(ledger);
    weir_place target = weir_place_compare(&oldest, &ledger->head) == 0 ? *end : ledger->head;
    if (ledger->history.learned_through < target.log.transaction &&
        !weir_history_restart(&ledger->history, source->graph, target.log.transaction, &source->trouble))
        return;
    weir_error_set(&what, WEIR_EFATAL, "the backlog of transactions %" PRId64 " to %" PRId64,
                   oldest.log.transaction + 1, target.log.transaction);
    WEIR_EACH (topic, ledger->topics.all)
        if (weir_place_compare(&(*topic)->acked.place, &oldest) == 0)
            weir_topic_jump(*topic, &target);
    ledger->head = target;
    if (!record_skip(source, NULL, &what, cause, &err))
        source->trouble = err;
    weir_error_prefix(&what, "skipped");
    weir_flow_count_error(&source->flow, &what);
}

void weir_source_check_backlog(weir_source *source, const weir_place *end)
{
    weir_place oldest = {weir_ledger_hold(&source->ledger), weir_ledger_oldest(&source->ledger).outbox};
    int64_t bytes = 0;
    int64_t free_bytes = INT64_MAX;
    weir_error cause = {0};
    if (weir_place_compare(&oldest, end) < 0 &&
        !weir_log_backlog(source->graph, &oldest.log, &bytes, &free_bytes, &(weir_error){0}))
        return;
    source->backlog = bytes + WEIR_MAX(end->outbox - oldest.outbox, 0);
    if (source->backlog > source->backlog_max)
        weir_error_set(&cause, WEIR_ERETRY,
                       "Weir's backlog of %" PRId64 " bytes not yet sent to Kafka is above streams.source.backlog.max",
                       source->backlog);
    else if (free_bytes < DISK_RESERVE && source->backlog > free_bytes)
        weir_error_set(&cause, WEIR_ERETRY,
                       "Weir's backlog of %" PRId64 " bytes not yet sent to Kafka has nearly filled the disk",
                       source->backlog);
    bool skips = source->skip_overflow && source->gap == WEIR_NO_GAP;
    if (cause.code && skips)
        skip_backlog(source, end, &cause);
    weir_error_advise(&cause, "Writes are refused until it drains; CALL streams.status() says why it has not");
    WEIR_LOCKED(&source->gate);
    source->refusal = cause;
    source->refusing = cause.code && !skips;
}
