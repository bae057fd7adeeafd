#include "listener/delivery.h"

#include "listener/parking.h"
#include "listener/probe.h"

#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>

#define TOPIC_WINDOW (16 * WEIR_MIB)
#define TOTAL_WINDOW (64 * WEIR_MIB)
/* What a topic may have in flight even when stuck ones have filled the total. */
#define LEAST_WINDOW (256 * WEIR_KIB)

enum {
    MAX_PROBES = 8,
    STALL_MS = 1000,
    LOCKSTEP_STALL_MS = 10000,
    RETRY_MS = 500,
    REFRESH_MS = 60000,
    EARLY_REFRESH_MS = 5000
};

static bool same_string(const char *a, const char *b)
{
    return weir_text_equal(weir_text_of(a), weir_text_of(b));
}

bool weir_delivery_adopt(weir_delivery *delivery, const weir_delivery_plan *plan, weir_error *err)
{
    const weir_delivery_plan *old = &delivery->plan;
    if (weir_kafka_options_equal(&old->options, &plan->options) && weir_format_equal(&old->formats, &plan->formats) &&
        weir_format_equal(&old->key_formats, &plan->key_formats) &&
        same_string(old->transactional_id, plan->transactional_id) && old->recipe.create == plan->recipe.create &&
        old->recipe.partitions == plan->recipe.partitions && old->recipe.replication == plan->recipe.replication &&
        same_string(old->recipe.cleanup_policy, plan->recipe.cleanup_policy))
        return true;
    weir_arena arena = {0};
    weir_delivery_plan copy = {.recipe = plan->recipe};
    if (plan->transactional_id)
        copy.transactional_id = weir_arena_copy(&arena, weir_text_of(plan->transactional_id)).data;
    if (!weir_kafka_options_copy(&plan->options, &arena, &copy.options, err) ||
        !weir_format_copy(&plan->formats, &arena, &copy.formats, err) ||
        !weir_format_copy(&plan->key_formats, &arena, &copy.key_formats, err) ||
        !same_string(copy.transactional_id, plan->transactional_id)) {
        weir_arena_free(&arena);
        return weir_fail_memory(err);
    }
    weir_delivery_free(delivery);
    delivery->plan = copy;
    delivery->plan_arena = arena;
    return true;
}

/* What its records achieved is found by the topics' next probes. */
static void retire_sender(weir_delivery *delivery, weir_sender **slot)
{
    bool lockstep = weir_delivery_is_lockstep(delivery);
    weir_sender *sender = *slot;
    if (!sender)
        return;
    WEIR_EACH (each, delivery->ledger->topics.all) {
        (*each)->orphaned = lockstep || (*each)->sender == sender;
        if ((*each)->orphaned)
            (*each)->sender = NULL;
    }
    weir_sender_free(sender);
    *slot = NULL;
    delivery->committing = false;
    WEIR_EACH (each, delivery->ledger->topics.all) {
        weir_topic *topic = *each;
        if (!topic->orphaned)
            continue;
        if (!lockstep)
            weir_topic_advance(topic);
        weir_probe_free(topic->probe);
        topic->probe = NULL;
        weir_topic_rewind(topic);
        topic->wants_probe |= weir_topic_has_parked(topic);
    }
}

void weir_delivery_reset(weir_delivery *delivery)
{
    WEIR_EACH (topic, delivery->ledger->topics.all)
        if ((*topic)->probe)
            (*topic)->probe->cancel = true;
    for (size_t i = 0; i < WEIR_MAX_SENDERS; i++)
        retire_sender(delivery, &delivery->senders[i]);
    WEIR_EACH (each, delivery->ledger->topics.all) {
        weir_topic *topic = *each;
        weir_probe_free(topic->probe);
        topic->probe = NULL;
        weir_topic_rewind(topic);
        weir_topic_clear_fault(topic);
        topic->wants_probe |= weir_topic_has_parked(topic);
    }
    weir_client_free(delivery->admin);
    delivery->admin = NULL;
    weir_stamping_free(&delivery->stamping);
    delivery->fault.code = WEIR_OK;
    delivery->retry_at = 0;
}

void weir_delivery_free(weir_delivery *delivery)
{
    weir_delivery_reset(delivery);
    weir_arena_free(&delivery->plan_arena);
}

static bool note_fault(weir_delivery *delivery, const weir_error *err)
{
    delivery->fault = *err;
    delivery->retry_at = weir_now() + RETRY_MS;
    return false;
}

static bool has_admin(weir_delivery *delivery)
{
    weir_error err;
    if (!delivery->admin && weir_now() >= delivery->retry_at) {
        delivery->admin =
            weir_client_new(&(weir_client_plan){.type = RD_KAFKA_PRODUCER, .options = &delivery->plan.options}, &err);
        if (!delivery->admin)
            return note_fault(delivery, &err);
        delivery->fault.code = WEIR_OK;
    }
    return delivery->admin != NULL;
}

bool weir_delivery_watch(weir_delivery *delivery, weir_error *err)
{
    if (has_admin(delivery) && !weir_client_watch(delivery->admin, err))
        return false;
    *err = delivery->fault;
    return !delivery->fault.code;
}

static weir_sender *sender_in(weir_delivery *delivery, size_t slot, weir_caution caution)
{
    weir_error err;
    if (!delivery->senders[slot] && weir_now() >= delivery->retry_at) {
        delivery->senders[slot] = weir_sender_new(&delivery->plan, caution, &delivery->traffic, &err);
        if (!delivery->senders[slot])
            note_fault(delivery, &err);
        else if (!weir_delivery_is_lockstep(delivery))
            delivery->fault.code = WEIR_OK;
    }
    return delivery->senders[slot];
}

/* A probe can trust what it reads only once earlier producers can no longer commit. */
static bool is_fenced(weir_delivery *delivery)
{
    weir_caution caution = WEIR_TRUSTED;
    WEIR_EACH (topic, delivery->ledger->topics.all)
        caution = WEIR_MAX(caution, (*topic)->caution);
    weir_error err;
    weir_sender *sender = sender_in(delivery, 0, caution);
    if (!sender || (!weir_sender_fence(sender, &err) && !note_fault(delivery, &err)))
        return false;
    if (sender->fenced)
        delivery->fault.code = WEIR_OK;
    return sender->fenced;
}

static bool has_sender(weir_delivery *delivery, weir_topic *topic)
{
    if (topic->sender)
        return true;
    size_t slot = 0;
    if (topic->caution != WEIR_TRUSTED && !weir_delivery_is_lockstep(delivery))
        for (slot = 1; slot < WEIR_MAX_SENDERS && delivery->senders[slot];)
            slot++;
    topic->sender = slot < WEIR_MAX_SENDERS ? sender_in(delivery, slot, topic->caution) : NULL;
    return topic->sender != NULL;
}

static void release_sender(weir_delivery *delivery, weir_topic *topic)
{
    for (size_t i = 1; topic->sender && i < WEIR_MAX_SENDERS; i++)
        if (delivery->senders[i] == topic->sender)
            retire_sender(delivery, &delivery->senders[i]);
    topic->sender = NULL;
}

static void start_probe(weir_delivery *delivery, weir_topic *topic)
{
    weir_error err;
    weir_probe question = {topic->name,    &delivery->plan,        delivery->admin, delivery->ledger->epoch,
                           !topic->vetted, delivery->traffic.wake, .done = false};
    topic->probe = weir_probe_start(&question, topic, &err);
    if (!topic->probe)
        weir_topic_hold(topic, &err, false);
}

static bool take_findings(weir_topic *topic, weir_error *err)
{
    const weir_probe *probe = topic->probe;
    *err = probe->error;
    if (probe->error.code || !weir_topic_widen(topic, probe->acks.count, err))
        return false;
    /* With fewer partitions it is another topic of the same name, and keys fall differently in it. */
    bool replaced = probe->acks.count < topic->partitions.count;
    topic->partitions.count = probe->acks.count;
    topic->unverified |= probe->unverified;
    if (replaced || topic->modulus == 0)
        topic->modulus = (int32_t)probe->acks.count;
    for (size_t i = 0; i < probe->acks.count; i++) {
        weir_ack ack = {probe->acks.items[i].offset, replaced ? (weir_record_id){0} : probe->acks.items[i].id};
        topic->partitions.items[i] = (weir_partition){.acked = ack, .delivered = ack, .handed = ack.id};
    }
    return true;
}

static bool is_from_the_future(const weir_delivery *delivery, const weir_topic *topic)
{
    /* With no partitions on record, nothing after the cursor was ever sent. */
    const weir_place *limit = topic->partitions.count > 0 ? &delivery->start : &topic->acked.place;
    int64_t epoch = delivery->ledger->epoch;
    WEIR_EACH (ack, topic->probe->acks)
        if (ack->id.epoch == epoch && !weir_record_id_is_before(ack->id, epoch, limit))
            return true;
    return false;
}

/* True if the probe has succeeded. */
static bool finish_probe(weir_delivery *delivery, weir_topic *topic)
{
    weir_error err;
    if (!topic->probe || !topic->probe->done)
        return false;
    if (!topic->vetted && !topic->probe->error.code) {
        topic->vetted = !is_from_the_future(delivery, topic);
        delivery->outrun |= !topic->vetted;
        if (!topic->vetted)
            return false;
    }
    if (topic->probed || take_findings(topic, &err))
        return topic->probed = true;
    weir_topic_hold(topic, &err, topic->probe->topic_at_fault);
    weir_probe_free(topic->probe);
    topic->probe = NULL;
    return false;
}

void weir_delivery_saved(weir_delivery *delivery)
{
    WEIR_EACH (each, delivery->ledger->topics.all) {
        weir_topic *topic = *each;
        if (!topic->probed || !topic->probe || !has_sender(delivery, topic))
            continue;
        weir_probe_free(topic->probe);
        topic->probe = NULL;
        topic->ready = true;
        topic->probed = topic->wants_probe = topic->parking = false;
        topic->refresh_at = weir_now() + (topic->caution == WEIR_SINGLY ? EARLY_REFRESH_MS : REFRESH_MS);
        /* A fault that a record ran into stands until that record has passed. */
        if (topic->failed_at.epoch == 0)
            weir_topic_clear_fault(topic);
    }
}

/* From time to time a topic pauses until it is settled, to notice new partitions and to be trusted again. */
static void refresh(weir_delivery *delivery, weir_topic *topic, int64_t now)
{
    if (!topic->ready || topic->failed_at.epoch != 0 || now < topic->refresh_at)
        return;
    topic->stalled = topic->bytes_in_flight > 0 && !weir_delivery_is_lockstep(delivery);
    if (topic->bytes_in_flight > 0 || delivery->committing)
        return;
    topic->refresh_at = now + EARLY_REFRESH_MS;
    weir_topic_forget_if_settled(topic, delivery->ledger->epoch);
    if (topic->ready)
        return;
    if (topic->caution != WEIR_TRUSTED && weir_delivery_is_lockstep(delivery) && topic->sender)
        topic->sender->broken = true;
    topic->caution = WEIR_TRUSTED;
    release_sender(delivery, topic);
}

static void consider_parking(weir_delivery *delivery, weir_topic *topic)
{
    if (topic->parking || !topic->at_fault || topic->ready || topic->must_rewind ||
        (topic->parked && topic->parked->end >= WEIR_PARKING_LIMIT) ||
        weir_history_routes_after(&delivery->ledger->history, topic->acked.place.log.transaction,
                                  weir_text_of(topic->name)))
        return;
    topic->parking = true;
    weir_parking_open(topic, delivery->ledger->directory.text);
}

static void settle(weir_delivery *delivery, weir_topic *topic, int64_t now)
{
    weir_error err;
    if (!delivery->committing)
        weir_topic_advance(topic);
    if (topic->bytes_in_flight == 0 && !delivery->committing) {
        topic->stalled = false;
        if (topic->must_rewind)
            weir_topic_rewind(topic);
        if (weir_topic_has_parked(topic) && topic->unparked == topic->parked->end &&
            !weir_parking_erase(topic, delivery->ledger->directory.text, &err))
            note_fault(delivery, &err);
    }
    refresh(delivery, topic, now);
    consider_parking(delivery, topic);
}

static void serve_transaction(weir_delivery *delivery)
{
    weir_sender *sender = delivery->senders[0];
    weir_error err;
    bool done = false;
    if (!sender)
        return;
    WEIR_EACH (topic, delivery->ledger->topics.all)
        sender->broken |= sender->in_transaction && ((*topic)->must_rewind || (*topic)->stalled);
    if (delivery->committing && !sender->broken && delivery->traffic.bytes_in_flight == 0 &&
        !weir_sender_commit(sender, &done, &err))
        note_fault(delivery, &err);
    delivery->committing &= !done;
}

static void serve_senders(weir_delivery *delivery)
{
    for (size_t i = 0; i < WEIR_MAX_SENDERS; i++)
        if (delivery->senders[i])
            weir_sender_serve(delivery->senders[i]);
}

bool weir_delivery_serve(weir_delivery *delivery)
{
    serve_senders(delivery);
    if (weir_delivery_is_lockstep(delivery))
        serve_transaction(delivery);
    for (size_t i = 0; i < WEIR_MAX_SENDERS; i++)
        if (delivery->senders[i] && delivery->senders[i]->broken)
            retire_sender(delivery, &delivery->senders[i]);
    int64_t now = weir_now();
    size_t probes = 0;
    bool must_save = false;
    bool must_probe = false;
    WEIR_EACH (topic, delivery->ledger->topics.all) {
        must_save |= finish_probe(delivery, *topic);
        settle(delivery, *topic, now);
        probes += (*topic)->probe != NULL;
        must_probe |= (*topic)->wants_probe;
    }
    if (!must_probe || !has_admin(delivery) || (weir_delivery_is_lockstep(delivery) && !is_fenced(delivery)))
        return must_save;
    WEIR_EACH (each, delivery->ledger->topics.all) {
        weir_topic *topic = *each;
        if (probes < MAX_PROBES && topic->wants_probe && !topic->probe && !topic->must_rewind &&
            now >= topic->retry_at && weir_parking_open(topic, delivery->ledger->directory.text)) {
            topic->probed = false;
            start_probe(delivery, topic);
            probes++;
        }
    }
    return must_save;
}

bool weir_delivery_is_open(const weir_delivery *delivery)
{
    return !delivery->committing;
}

bool weir_delivery_prepare(weir_topic *topic)
{
    topic->wants_probe |= !topic->ready;
    return topic->ready || topic->parking;
}

static bool has_room(const weir_delivery *delivery, const weir_topic *topic, const weir_partition *partition)
{
    /* A broker takes any sequence number from a producer that it does not know, so a second request could overtake
     * a first that is being retried. */
    if (partition->in_flight > 0 && topic->last_progress >= partition->proven_until)
        return false;
    return topic->bytes_in_flight < LEAST_WINDOW ||
           (topic->bytes_in_flight < TOPIC_WINDOW && delivery->traffic.bytes_in_flight < TOTAL_WINDOW);
}

static bool await_room(weir_delivery *delivery, weir_topic *topic, const weir_partition *partition)
{
    while (!topic->must_rewind && !topic->sender->broken && !has_room(delivery, topic, partition)) {
        if (*delivery->cancel ||
            weir_now() - topic->last_progress > (weir_delivery_is_lockstep(delivery) ? LOCKSTEP_STALL_MS : STALL_MS))
            return false;
        if (poll(&(struct pollfd){.fd = delivery->traffic.wake, .events = POLLIN}, 1, WEIR_POLL_SLICE_MS) > 0)
            eventfd_read(delivery->traffic.wake, &(eventfd_t){0});
        serve_senders(delivery);
    }
    return !topic->must_rewind && !topic->sender->broken;
}

static int32_t partition_for(const weir_topic *topic, const weir_record *record)
{
    if (record->partition >= 0)
        return record->partition;
    if (topic->modulus == 1)
        return 0;
    weir_record_id_text id;
    weir_text key = record->key;
    if (!key.data) {
        id = weir_record_id_show(record->id);
        key = weir_text_of(id.text);
    }
    return rd_kafka_msg_partitioner_murmur2(NULL, key.data, key.size, topic->modulus, NULL, NULL);
}

static bool send_complete(weir_delivery *delivery, weir_topic *topic, const weir_record *record)
{
    int32_t number = partition_for(topic, record);
    weir_error err;
    if ((size_t)number >= topic->partitions.count) {
        weir_error_set(&err, WEIR_EDATA, "it is for partition %d, and the topic has %zu", number,
                       topic->partitions.count);
        weir_topic_refuse(topic, record->id, err.message);
        return false;
    }
    const weir_partition *partition = &topic->partitions.items[number];
    if (weir_record_id_compare(record->id, partition->handed) <= 0) {
        weir_topic_note_passed(topic, record->id);
        return true;
    }
    topic->stalled =
        !await_room(delivery, topic, partition) ||
        (weir_delivery_is_lockstep(delivery) && !weir_sender_begin(topic->sender, &err) && !note_fault(delivery, &err));
    return !topic->stalled && weir_sender_send(topic->sender, topic, number, record);
}

static bool send_record(weir_delivery *delivery, weir_topic *topic, const weir_record *record)
{
    if (weir_topic_skips(topic, record->id))
        return true;
    if (record->unfit) {
        weir_topic_refuse(topic, record->id, record->unfit);
        return false;
    }
    if (!weir_claims_any(record->claims))
        return send_complete(delivery, topic, record);
    weir_record stamped = *record;
    return weir_stamping_apply(&delivery->stamping, &delivery->plan, delivery->cancel, topic, &stamped) &&
           send_complete(delivery, topic, &stamped);
}

bool weir_delivery_offer(weir_delivery *delivery, weir_topic *topic, const weir_record *record)
{
    return topic->parking ? weir_parking_add(topic, record) : send_record(delivery, topic, record);
}

static void unpark_run(weir_delivery *delivery, weir_topic *topic)
{
    weir_arena arena = {0};
    weir_frames frames = {0};
    weir_record record;
    weir_error err = {0};
    if (weir_journal_read(topic->parked, topic->unparked, topic->parked->end, &arena, &frames, &err)) {
        WEIR_EACH (frame, frames) {
            if (!weir_record_get(frame->bytes, &record, &err) || !send_record(delivery, topic, &record))
                break;
            topic->unparked = frame->next;
        }
    }
    if (err.code) {
        weir_error_advise(&err, "To give up the parked messages, run CALL streams.source.skip({topic: '%s'})",
                          topic->name);
        weir_topic_hold(topic, &err, true);
        topic->must_rewind = true;
    }
    weir_topic_close_mark(topic);
    weir_arena_free(&arena);
}

bool weir_delivery_unpark(weir_delivery *delivery)
{
    bool any = false;
    WEIR_EACH (each, delivery->ledger->topics.all) {
        weir_topic *topic = *each;
        if (topic->ready && !topic->stalled && !topic->must_rewind && weir_topic_has_parked(topic) &&
            topic->unparked < topic->parked->end) {
            unpark_run(delivery, topic);
            any = true;
        }
    }
    weir_delivery_end_run(delivery);
    return any;
}

void weir_delivery_end_run(weir_delivery *delivery)
{
    delivery->committing = delivery->senders[0] && delivery->senders[0]->in_transaction;
}
