#include "listener/probe.h"

#include "core/kafka_reader.h"

#include <stdlib.h>
#include <sys/eventfd.h>

/* A tail is long enough to reach past the markers of a Kafka transaction. */
enum { TAIL_LENGTH = 4, PATIENCE_MS = 5000, SCAN_SILENCE_MS = 15000 };

static weir_patience patience_of(const weir_probe *probe)
{
    return (weir_patience){PATIENCE_MS, &probe->cancel};
}

static bool take_message(weir_probe *probe, const rd_kafka_message_t *message, const weir_offsets *ends,
                         size_t *unfinished, weir_client *client, weir_error *err)
{
    if (message->err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
        probe->unverified = probe->topic_at_fault = true;
        *unfinished = 0;
        return !probe->plan->transactional_id ||
               weir_fail(err, WEIR_ERETRY, "Weir must read the topic to rule out repeats, and may not. Grant it Read");
    }
    bool at_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (message->err && !at_end)
        return weir_client_fail(client, message->err, err);
    if (message->partition < 0 || (size_t)message->partition >= ends->count)
        return true;
    weir_ack *ack = &probe->acks.items[message->partition];
    int64_t end = ends->items[message->partition];
    weir_record_id id =
        at_end ? (weir_record_id){0} : weir_record_id_parse(weir_message_header(message, WEIR_HEADER_ID));
    if (id.epoch == probe->epoch && weir_record_id_compare(id, ack->id) > 0)
        ack->id = id;
    /* Another producer's open transaction can put an end in sight before the real one. */
    int64_t next = message->offset + !at_end;
    *unfinished -= ack->offset < end && next >= end;
    ack->offset = WEIR_MAX(ack->offset, next);
    return true;
}

static bool scan(weir_probe *probe, const weir_offsets *starts, const weir_offsets *ends, size_t unfinished,
                 weir_error *err)
{
    /* Even with no transactional id: an earlier setting may have left records that were aborted, and must go again. */
    const char *const forced[] = {"isolation.level", "read_committed", "fetch.wait.max.ms", "50", NULL};
    weir_kafka_reader *reader = weir_kafka_reader_new(&probe->plan->options, forced, err);
    bool ok = reader && weir_kafka_reader_start(reader, starts, err);
    for (int64_t deadline = weir_now() + SCAN_SILENCE_MS; ok && unfinished > 0;) {
        rd_kafka_message_t *message = weir_kafka_reader_next(reader, WEIR_POLL_SLICE_MS);
        if (message) {
            ok = take_message(probe, message, ends, &unfinished, weir_kafka_reader_client(reader), err);
            rd_kafka_message_destroy(message);
            deadline = weir_now() + SCAN_SILENCE_MS;
        }
        if (ok && (probe->cancel || weir_now() > deadline))
            ok = weir_client_fail(weir_kafka_reader_client(reader), RD_KAFKA_RESP_ERR__TIMED_OUT, err);
    }
    weir_kafka_reader_free(reader);
    return ok || weir_fail_in(err, "cannot check what was sent last");
}

static bool find_last_records(weir_probe *probe, size_t count, weir_error *err)
{
    weir_offsets starts = {probe->topic, WEIR_NEW(&probe->arena, int64_t, count), count};
    weir_offsets ends = {probe->topic, WEIR_NEW(&probe->arena, int64_t, count), count};
    weir_ack *acks = WEIR_NEW(&probe->arena, weir_ack, count);
    if (!starts.items || !ends.items || !acks)
        return weir_fail_memory(err);
    if (!weir_admin_offsets(probe->admin, WEIR_LATEST, patience_of(probe), &ends, err) ||
        ((probe->acks.count > 0 || probe->reads_tails) &&
         !weir_admin_offsets(probe->admin, WEIR_EARLIEST, patience_of(probe), &starts, err)))
        return false;
    size_t unfinished = 0;
    for (size_t i = 0; i < count; i++) {
        acks[i] = i < probe->acks.count ? probe->acks.items[i] : (weir_ack){.offset = WEIR_NO_OFFSET};
        if (acks[i].offset == WEIR_NO_OFFSET)
            acks[i].offset =
                probe->reads_tails ? WEIR_MAX(ends.items[i] - TAIL_LENGTH, starts.items[i]) : ends.items[i];
        /* An offset past the end belongs to an earlier topic of the same name. */
        else if (acks[i].offset > ends.items[i] || acks[i].offset < starts.items[i])
            acks[i].offset = starts.items[i];
        starts.items[i] = acks[i].offset < ends.items[i] ? acks[i].offset : WEIR_NO_OFFSET;
        unfinished += acks[i].offset < ends.items[i];
    }
    probe->acks.items = acks;
    probe->acks.count = count;
    return unfinished == 0 || scan(probe, &starts, &ends, unfinished, err);
}

static void *run(void *argument)
{
    weir_probe *probe = argument;
    weir_topic_facts facts;
    weir_error err;
    if (!weir_admin_provide(probe->admin, probe->topic, &probe->plan->recipe, patience_of(probe), &facts, &err)) {
        probe->topic_at_fault = facts.refusal != RD_KAFKA_RESP_ERR_NO_ERROR;
        probe->error = err;
    } else if (!find_last_records(probe, (size_t)facts.partitions, &err)) {
        probe->error = err;
    }
    probe->done = true;
    eventfd_write(probe->wake, 1);
    return NULL;
}

weir_probe *weir_probe_start(const weir_probe *question, const weir_topic *topic, weir_error *err)
{
    weir_probe *probe = malloc(sizeof *probe);
    if (probe) {
        *probe = *question;
        probe->acks.items = WEIR_NEW(&probe->arena, weir_ack, topic->partitions.count);
    }
    if (!probe || !probe->acks.items) {
        (void)weir_fail_memory(err);
        weir_probe_free(probe);
        return NULL;
    }
    WEIR_EACH (partition, topic->partitions)
        probe->acks.items[probe->acks.count++] = partition->acked;
    if (weir_thread_start(&probe->thread, "weir-probe", run, probe, err))
        return probe;
    weir_probe_free(probe);
    return NULL;
}

void weir_probe_free(weir_probe *probe)
{
    if (!probe)
        return;
    probe->cancel = true;
    weir_thread_join(&probe->thread);
    weir_arena_free(&probe->arena);
    free(probe);
}
