/* What the source tells of itself. */
#include "core/json.h"
#include "listener/source_parts.h"

#include <inttypes.h>

enum { SILENCE_MS = 5000, MAX_TOPICS_SHOWN = 100 };

void weir_source_post_progress(weir_source *source)
{
    weir_place oldest = weir_ledger_oldest(&source->ledger);
    int64_t also_pending = source->ledger.snapshot.id != 0;
    WEIR_EACH (topic, source->ledger.topics.all)
        also_pending += weir_topic_has_parked(*topic);
    source->flow.records = source->delivery.traffic.acknowledged;
    int64_t sent = weir_documents_vouch(&source->dispatch.documents, &oldest, &source->ledger.head);
    weir_flow_note_change(&source->flow, (weir_last_change){oldest.log.transaction, oldest.log.commit_time});
    WEIR_LOCKED(&source->gate);
    source->sent = (weir_watermark){sent, oldest.outbox};
    source->also_pending = also_pending;
    source->capturing = source->ledger.capturing;
}

static bool find_fault(const weir_topic *topic, weir_error *fault)
{
    if (topic->fault.code)
        *fault = topic->fault;
    else if (topic->bytes_in_flight > 0 && weir_now() - topic->last_progress > SILENCE_MS)
        weir_error_set(
            fault, WEIR_ERETRY,
            "the broker is not acknowledging its records. Check its partitions' leaders and in-sync replicas");
    else
        return false;
    return true;
}

static void put_topic(weir_buffer *out, const weir_source *source, const weir_topic *topic, const weir_error *fault)
{
    weir_json_put_name(out, weir_text_of(topic->name));
    weir_put_u8(out, '{');
    weir_json_put_integer_member(out, "lag",
                                 WEIR_MAX(source->ledger.seen.transaction - topic->acked.place.log.transaction, 0));
    weir_json_put_integer_member(out, "sequence", topic->acked.sequence);
    if (weir_topic_has_parked(topic))
        weir_json_put_integer_member(out, "parkedBytes", topic->parked->end);
    if (topic->unverified)
        weir_json_put_string_member(out, "warning",
                                    WEIR_TEXT("Weir could not check what it had sent last, so a crash can repeat "
                                              "records. Grant it Read on the topic"));
    if (fault)
        weir_json_put_string_member(out, "error", weir_text_of(fault->message));
    weir_put_u8(out, '}');
}

/* Topics in trouble come first and then the newest, since only so many are shown. `worst` is the gravest of their
 * faults. */
static void put_topics(weir_buffer *out, const weir_source *source, weir_error *worst)
{
    size_t shown = 0;
    weir_error fault;
    weir_put_string(out, ",\"topics\":{");
    for (int troubled = 1; troubled >= 0; troubled--) {
        for (size_t i = source->ledger.topics.all.count; i-- > 0;) {
            weir_topic *const *topic = &source->ledger.topics.all.items[i];
            if (find_fault(*topic, &fault) != troubled)
                continue;
            if (shown++ < MAX_TOPICS_SHOWN)
                put_topic(out, source, *topic, troubled ? &fault : NULL);
            if (troubled && fault.code > worst->code) {
                *worst = fault;
                weir_error_prefix(worst, "topic %s", (*topic)->name);
            }
        }
    }
    weir_put_u8(out, '}');
}

static bool has_work(const weir_source *source)
{
    WEIR_EACH (topic, source->ledger.topics.all)
        if ((*topic)->wants_probe || (*topic)->bytes_in_flight > 0)
            return true;
    return source->ledger.capturing || source->poller;
}

static weir_flow_state judge(weir_source *source, const weir_error *of_topics, weir_error *cause)
{
    *cause = source->gap ? source->halt : source->held;
    if (cause->code)
        return WEIR_FAILED;
    if (source->ledger.paused)
        return WEIR_PAUSED;
    *cause = source->trouble;
    if (cause->code || (has_work(source) && !weir_delivery_watch(&source->delivery, cause)))
        return WEIR_RETRYING;
    *cause = of_topics->code || !source->poller ? *of_topics : weir_poller_fault(source->poller);
    if (cause->code)
        return cause->code == WEIR_EFATAL || (cause->code == WEIR_EDATA && !of_topics->code) ? WEIR_FAILED
                                                                                             : WEIR_RETRYING;
    return has_work(source) || source->has_published ? WEIR_RUNNING : WEIR_STOPPED;
}

static void put_snapshot(weir_buffer *out, const weir_snapshot_progress *progress)
{
    const char *phase = progress->id == 0 ? "ended" : progress->in_relationships ? "relationships" : "nodes";
    weir_put_printf(out, ",\"snapshot\":{\"phase\":\"%s\"", phase);
    weir_json_put_integer_member(out, "entities", progress->entities);
    if (progress->id != 0)
        weir_json_put_integer_member(out, "percent",
                                     100 * progress->next / WEIR_MAX(progress->high_id, WEIR_MAX(progress->next, 1)));
    weir_put_u8(out, '}');
}

static int64_t backlog_age(weir_source *source, const weir_log_position *oldest)
{
    weir_log_position *first = &source->first_unsent;
    bool stuck = source->last_oldest == oldest->transaction;
    source->last_oldest = oldest->transaction;
    if (oldest->transaction >= source->ledger.seen.transaction || (!stuck && source->backlog < (int64_t)WEIR_MIB))
        return 0;
    /* Finding an entry means reading through its file. While a backlog moves, the last entry sent will do. */
    if (stuck && first->transaction != oldest->transaction + 1)
        weir_log_find(source->graph, oldest->append_index + 1, first, &(weir_error){0});
    int64_t committed = first->transaction == oldest->transaction + 1 ? first->commit_time : oldest->commit_time;
    return committed > 0 ? WEIR_MAX(weir_wall_micros() / 1000 - committed, 0) : 0;
}

void weir_source_post_status(weir_source *source)
{
    weir_place oldest = weir_ledger_oldest(&source->ledger);
    weir_buffer json = {0};
    weir_error of_topics = {0};
    weir_put_printf(&json, "{\"capturing\":%s,\"refusingWrites\":%s", source->ledger.capturing ? "true" : "false",
                    source->refusing ? "true" : "false");
    weir_json_put_integer_member(&json, "epoch", source->ledger.epoch);
    weir_json_put_integer_member(&json, "sentThrough", oldest.log.transaction);
    weir_json_put_integer_member(&json, "backlogBytes", source->backlog);
    weir_json_put_integer_member(&json, "lagMillis", backlog_age(source, &oldest.log));
    if (source->ledger.snapshot.taken)
        put_snapshot(&json, &source->ledger.snapshot);
    if (source->poller)
        weir_json_put_integer_member(&json, "lastCheck", weir_poller_last_check(source->poller));
    put_topics(&json, source, &of_topics);
    weir_put_u8(&json, '}');
    weir_flow_set_details(&source->flow, &json);
    weir_buffer_free(&json);
    weir_error cause;
    weir_flow_state state = judge(source, &of_topics, &cause);
    if (cause.code && source->role.connector && strstr(cause.message, "streams.source.skip("))
        weir_error_advise(&cause, "Give that call the option connector: '%s'", source->role.connector);
    weir_flow_set(&source->flow, state, cause.code ? &cause : NULL);
}

bool weir_source_watermark(weir_source *source, weir_watermark *mark, weir_error *err)
{
    mark->outbox = weir_outbox_end(&source->outbox);
    return weir_source_log_end(source, &(weir_log_position){0}, &mark->transaction, err);
}

/* The outbox, a snapshot and each topic with parked messages count as one transaction. */
static int64_t lag_behind(weir_source *source, weir_watermark mark)
{
    WEIR_LOCKED(&source->gate);
    return WEIR_MAX(mark.transaction - source->sent.transaction, 0) + (mark.outbox > source->sent.outbox) +
           source->also_pending;
}

bool weir_source_has_sent(weir_source *source, weir_watermark mark, bool *sent, weir_error *err)
{
    *sent = lag_behind(source, mark) == 0;
    WEIR_LOCKED(&source->flow.lock);
    if (!*sent && source->flow.state == WEIR_PAUSED)
        return weir_fail(err, WEIR_EFATAL, "the source is paused. Run CALL streams.%s",
                         source->role.connector ? "connector.resume(name)" : "source.resume()");
    return *sent || source->flow.state != WEIR_FAILED ||
           weir_fail(err, WEIR_EFATAL, "the source has stopped: %s", source->flow.last_error.message);
}

bool weir_source_report(weir_source *source, weir_arena *arena, weir_flow_rows *rows, weir_error *err)
{
    weir_watermark mark;
    if (!weir_source_watermark(source, &mark, err))
        return false;
    source->flow.lag = lag_behind(source, mark);
    return weir_flow_report(&source->flow, arena, rows, err);
}
