#include "listener/topic.h"

#include "core/json.h"
#include "core/kafka_admin.h"

#include <inttypes.h>
#include <stdlib.h>

/* More than a topic can have had in flight, so that no number is used twice after a jump. */
enum { SEQUENCE_JUMP = 1000000 };

int weir_place_compare(const weir_place *a, const weir_place *b)
{
    if (a->log.transaction != b->log.transaction)
        return a->log.transaction < b->log.transaction ? -1 : 1;
    return (a->outbox > b->outbox) - (a->outbox < b->outbox);
}

void weir_place_put_json(weir_buffer *out, const weir_place *place)
{
    weir_put_printf(out, "{\"outbox\":%" PRId64 ",\"log\":", place->outbox);
    weir_log_position_put_json(out, &place->log);
    weir_put_u8(out, '}');
}

weir_place weir_place_of(const weir_value *json)
{
    return (weir_place){weir_log_position_of(weir_field(json, "log")), weir_as_integer(weir_field(json, "outbox"))};
}

weir_topic *weir_topics_add(weir_topics *topics, weir_text name, const weir_place *place)
{
    weir_topic *topic = WEIR_NEW(&topics->arena, weir_topic, 1);
    weir_map_entry *entry = topic ? weir_map_entry_for(&topics->by_name, &topics->arena, name) : NULL;
    if (!entry || !WEIR_PUSH(&topics->arena, topics->all, topic))
        return NULL;
    entry->value = topic;
    topic->name = entry->key.data;
    topic->acked.place = topic->sent.place = *place;
    return topic;
}

static void drop_oldest_mark(weir_topic *topic)
{
    weir_mark *mark = topic->oldest_mark;
    topic->oldest_mark = mark->next;
    if (!mark->next)
        topic->newest_mark = NULL;
    free(mark);
}

static void drop_partitions(weir_topic *topic)
{
    free(topic->partitions.items);
    topic->partitions.items = NULL;
    topic->partitions.count = 0;
    topic->modulus = 0;
    topic->skipped.count = 0;
    topic->ready = false;
}

void weir_topics_free(weir_topics *topics)
{
    WEIR_EACH (topic, topics->all) {
        while ((*topic)->oldest_mark)
            drop_oldest_mark(*topic);
        drop_partitions(*topic);
        if ((*topic)->parked)
            weir_journal_close((*topic)->parked);
        free((*topic)->parked);
    }
    weir_arena_free(&topics->arena);
}

bool weir_topic_widen(weir_topic *topic, size_t partitions, weir_error *err)
{
    if (partitions <= topic->partitions.count)
        return true;
    weir_partition *items = realloc(topic->partitions.items, partitions * sizeof *items);
    if (!items)
        return weir_fail_memory(err);
    topic->partitions.items = items;
    while (topic->partitions.count < partitions)
        items[topic->partitions.count++] =
            (weir_partition){.acked.offset = WEIR_NO_OFFSET, .delivered.offset = WEIR_NO_OFFSET};
    return true;
}

weir_mark *weir_topic_mark(weir_topic *topic)
{
    if (topic->newest_mark && topic->newest_mark->open)
        return topic->newest_mark;
    weir_mark *mark = calloc(1, sizeof *mark);
    if (!mark)
        return NULL;
    mark->open = true;
    *(topic->newest_mark ? &topic->newest_mark->next : &topic->oldest_mark) = mark;
    topic->newest_mark = mark;
    return mark;
}

void weir_topic_close_mark(weir_topic *topic)
{
    /* A mark that is closed already takes the new cursor too, since no record lies between the two. */
    if (topic->newest_mark) {
        topic->newest_mark->cursor = topic->sent;
        topic->newest_mark->open = false;
    }
}

void weir_topic_advance(weir_topic *topic)
{
    if (topic->must_rewind)
        return;
    if (topic->oldest_mark)
        WEIR_EACH (partition, topic->partitions)
            partition->acked = partition->delivered;
    while (topic->oldest_mark && !topic->oldest_mark->open && topic->oldest_mark->outstanding == 0) {
        topic->acked = topic->oldest_mark->cursor;
        drop_oldest_mark(topic);
    }
    if (!topic->oldest_mark)
        topic->acked = topic->sent;
}

void weir_topic_rewind(weir_topic *topic)
{
    while (topic->oldest_mark)
        drop_oldest_mark(topic);
    WEIR_EACH (partition, topic->partitions)
        *partition =
            (weir_partition){.acked = partition->acked, .delivered = partition->acked, .handed = partition->acked.id};
    topic->sent = topic->acked;
    topic->ready = topic->stalled = topic->must_rewind = topic->blamed = false;
    topic->unparked = 0;
}

void weir_topic_clear_fault(weir_topic *topic)
{
    topic->fault.code = WEIR_OK;
    topic->at_fault = topic->parking = false;
    topic->refused = topic->failed_at = (weir_record_id){0};
    topic->backoff = topic->retry_at = 0;
}

void weir_topic_note_passed(weir_topic *topic, weir_record_id id)
{
    if (topic->failed_at.epoch != 0 && !topic->must_rewind && weir_record_id_compare(id, topic->failed_at) >= 0)
        weir_topic_clear_fault(topic);
}

void weir_topic_jump(weir_topic *topic, const weir_place *place)
{
    topic->acked = (weir_cursor){*place, WEIR_MAX(topic->sent.sequence, topic->sequence) + SEQUENCE_JUMP};
    weir_topic_rewind(topic);
    weir_topic_clear_fault(topic);
    topic->wants_probe = weir_topic_has_parked(topic);
}

bool weir_record_id_is_before(weir_record_id id, int64_t epoch, const weir_place *place)
{
    return weir_record_id_compare(
               id, (weir_record_id){epoch, place->log.transaction, WEIR_OUTBOX_POSITION + place->outbox}) < 0;
}

void weir_topic_forget_if_settled(weir_topic *topic, int64_t epoch)
{
    bool settled = topic->ready && !topic->oldest_mark && !topic->must_rewind && !weir_topic_has_parked(topic);
    WEIR_EACH (partition, topic->partitions)
        settled = settled && weir_record_id_is_before(partition->handed, epoch, &topic->acked.place);
    WEIR_EACH (id, topic->skipped)
        settled = settled && weir_record_id_is_before(*id, epoch, &topic->acked.place);
    if (settled)
        drop_partitions(topic);
}

bool weir_topic_skips(const weir_topic *topic, weir_record_id id)
{
    WEIR_EACH (skipped, topic->skipped)
        if (weir_record_id_compare(*skipped, id) == 0)
            return true;
    return false;
}

void weir_topic_put_json(weir_buffer *out, const weir_topic *topic, const weir_place *head)
{
    weir_json_put_name(out, weir_text_of(topic->name));
    weir_put_printf(out, "{\"sequence\":%" PRId64 ",\"modulus\":%d,\"partitions\":[", topic->acked.sequence,
                    topic->modulus);
    WEIR_EACH (partition, topic->partitions) {
        weir_json_separate(out);
        weir_put_printf(out, "{\"offset\":%" PRId64 ",\"id\":\"%s\"}", partition->acked.offset,
                        weir_record_id_show(partition->acked.id).text);
    }
    weir_put_string(out, "],\"skipped\":[");
    WEIR_EACH (id, topic->skipped) {
        weir_json_separate(out);
        weir_put_printf(out, "\"%s\"", weir_record_id_show(*id).text);
    }
    weir_put_u8(out, ']');
    if (weir_place_compare(&topic->acked.place, head) != 0) {
        weir_json_put_name(out, WEIR_TEXT("place"));
        weir_place_put_json(out, &topic->acked.place);
    }
    weir_put_u8(out, '}');
}

bool weir_topics_add_json(weir_topics *topics, const weir_member *json, const weir_place *head, weir_error *err)
{
    const weir_value *place = weir_field(&json->value, "place");
    weir_list partitions = weir_as_list(weir_field(&json->value, "partitions"));
    weir_list skipped = weir_as_list(weir_field(&json->value, "skipped"));
    weir_topic *topic = weir_topics_add(topics, json->name, head);
    if (!topic || !weir_topic_widen(topic, partitions.count, err))
        return weir_fail_memory(err);
    if (place->kind != WEIR_NULL)
        topic->acked.place = weir_place_of(place);
    topic->acked.sequence = weir_as_integer(weir_field(&json->value, "sequence"));
    topic->modulus = (int32_t)weir_as_integer(weir_field(&json->value, "modulus"));
    for (size_t i = 0; i < partitions.count; i++)
        topic->partitions.items[i].acked =
            (weir_ack){weir_as_integer(weir_field(&partitions.items[i], "offset")),
                       weir_record_id_parse(weir_as_text(weir_field(&partitions.items[i], "id")))};
    WEIR_EACH (id, skipped)
        if (!WEIR_PUSH(&topics->arena, topic->skipped, weir_record_id_parse(weir_as_text(id))))
            return weir_fail_memory(err);
    weir_topic_rewind(topic);
    return true;
}
