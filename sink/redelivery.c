#include "sink/redelivery.h"

#include "core/wire.h"
#include "sink/dead_letters.h"

typedef struct {
    weir_redelivery *redelivery;
    weir_errand *errand;
    weir_cursor cursor;
    weir_dead_letters again;
    weir_buffer steps, reads;
} replaying;

static weir_text context_of(const weir_errand *errand, const rd_kafka_message_t *message, const char *name)
{
    return weir_message_header(message, weir_context_header(errand->description, name).text);
}

static bool is_ours(const weir_errand *errand, const rd_kafka_message_t *message)
{
    const weir_description *sink = errand->description;
    weir_text topic = context_of(errand, message, "topic");
    if (!topic.data)
        return !((const weir_redelivery *)errand)->shared;
    return weir_texts_contain(&sink->topics, topic) &&
           weir_text_equal(context_of(errand, message, "connector.name"), sink->connector);
}

/* Moves the extent's starts past what has been replayed. */
static bool find_cursor(replaying *work, const weir_extent *extent)
{
    weir_errand *errand = work->errand;
    const weir_description *sink = errand->description;
    weir_progress *progress = errand->commons->progress;
    /* No consumer group has a line break in its name. */
    const char *owner = weir_arena_printf(errand->arena, "%s\n%s", sink->group.data, sink->topics.items[0].data).data;
    weir_cursor old;
    if (!(owner || weir_fail_memory(errand->err)) ||
        !weir_progress_get(progress, owner, extent->starts.topic, errand->arena, &old, errand->err))
        return false;
    for (size_t i = 0;
         strcmp(old.identity, extent->facts.identity) == 0 && i < old.offsets.count && i < extent->starts.count; i++)
        extent->starts.items[i] = WEIR_MAX(extent->starts.items[i], old.offsets.items[i]);
    work->cursor = (weir_cursor){.offsets = extent->starts};
    memcpy(work->cursor.identity, extent->facts.identity, sizeof work->cursor.identity);
    return !work->redelivery->replay || (weir_progress_put(progress, owner, &work->cursor, errand->err) &&
                                         weir_progress_save(progress, errand->err));
}

static bool copy_value(weir_value *value, weir_arena *arena)
{
    return value->kind == WEIR_NULL || (value->text = weir_arena_copy(arena, value->text)).data;
}

static bool add_letter(replaying *work, const rd_kafka_message_t *message, weir_text error)
{
    weir_arena *arena = work->errand->arena;
    weir_error *err = work->errand->err;
    weir_letter letter = {message->partition, message->offset, rd_kafka_message_timestamp(message, NULL),
                          .error = error.data ? weir_arena_copy(arena, error) : error};
    if (!weir_message_decode_key(message, &weir_codec_text, arena, &letter.key, err) ||
        !weir_message_decode_value(message, &weir_codec_text, arena, &letter.value, err) ||
        !weir_message_decode_headers(message, &weir_codec_text, arena, &letter.headers, err))
        return false;
    bool ok = copy_value(&letter.key, arena) && copy_value(&letter.value, arena) && !letter.error.data == !error.data;
    WEIR_EACH (header, letter.headers.map)
        ok = ok && (header->name = weir_arena_copy(arena, header->name)).data && copy_value(&header->value, arena);
    return (ok && WEIR_PUSH(arena, work->redelivery->letters, letter)) || weir_fail_memory(err);
}

/* Succeeds too if the item turns out to be bad, and is blamed. */
static bool apply(replaying *work, weir_item *item, bool *logged)
{
    weir_errand *errand = work->errand;
    weir_commons *commons = errand->commons;
    weir_text steps = weir_buffer_text(&work->steps);
    weir_member metadata[] = {{WEIR_TEXT(WEIR_METADATA_PROGRESS), weir_bytes(steps)},
                              {WEIR_TEXT(WEIR_METADATA_READS), weir_bytes(weir_buffer_text(&work->reads))}};
    weir_batch batch = {
        .strategy = errand->strategy, .items = &item->work, .count = 1, .metadata = {metadata, WEIR_COUNT(metadata)}};
    weir_outcome outcome = {0};
    weir_turn turn;
    bool ok = (weir_gate_await(&commons->gate, &turn, &errand->overdue) ||
               weir_fail(errand->err, WEIR_ERETRY, "the sinks are busy")) &&
              weir_progress_apply(commons->progress, errand->writer, &batch, steps, &outcome, errand->err);
    weir_gate_end(&commons->gate, &turn);
    *logged = outcome.logged;
    if (!ok && outcome.in_doubt && !weir_progress_settle(commons->progress, steps, &ok, errand->err))
        return false;
    return ok || (errand->err->code == WEIR_EDATA &&
                  weir_item_blame(item, WEIR_AT_DATABASE, errand->err, &errand->load.arena, errand->err));
}

static bool replay(replaying *work, weir_item *item)
{
    weir_errand *errand = work->errand;
    weir_progress *progress = errand->commons->progress;
    bool logged = false;
    weir_buffer_clear(&work->steps);
    weir_put_step(&work->steps, work->cursor.serial, item->message->partition, item->message->offset + 1, NULL);
    if (!weir_buffer_check(&work->steps, errand->err) ||
        !weir_item_prepare(item, errand->description, errand->strategy, &errand->load.arena, errand->err) ||
        (item->work && !apply(work, item, &logged)) ||
        (item->fault && !weir_dead_letters_send(&work->again, (weir_items){item, 1}, errand->err)))
        return false;
    weir_progress_advance(progress, weir_buffer_text(&work->steps));
    return (logged || weir_progress_save(progress, errand->err)) &&
           add_letter(work, item->message, weir_text_of(item->fault));
}

static bool go_through(replaying *work)
{
    weir_errand *errand = work->errand;
    weir_extent extent;
    if (!weir_errand_measure(errand, errand->description->errors.topic.data, &extent))
        return extent.facts.refusal == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    if (!find_cursor(work, &extent) || !weir_errand_read(errand, &extent, (size_t)work->redelivery->limit, is_ours))
        return false;
    WEIR_EACH (item, errand->load.all)
        if (work->redelivery->replay
                ? !replay(work, item)
                : !add_letter(work, item->message, context_of(errand, item->message, "exception.message")))
            return errand->overdue && work->redelivery->letters.count > 0;
    return true;
}

static bool redeliver(weir_errand *errand)
{
    /* A letter that is sent again keeps the context that it has. */
    weir_description plain = *errand->description;
    plain.errors.context_headers = false;
    replaying work = {
        (weir_redelivery *)errand, errand,
        .again = {.description = &plain, .database = errand->commons->graph->database, .cancel = &errand->overdue}};
    weir_wire_put_texts(&work.reads, &errand->description->topics);
    bool entered =
        weir_buffer_check(&work.reads, errand->err) && weir_progress_enter(errand->commons->progress, errand->err);
    bool ok = entered && go_through(&work);
    if (entered)
        weir_progress_leave(errand->commons->progress);
    weir_dead_letters_close(&work.again);
    weir_buffer_free(&work.steps);
    weir_buffer_free(&work.reads);
    return ok;
}

bool weir_redeliver(weir_redelivery *redelivery)
{
    weir_errand *errand = &redelivery->errand;
    const weir_description *sink = errand->description;
    if (!sink->errors.topic.data)
        return weir_fail(errand->err, WEIR_EDATA, "the sink %s has no dead letter topic", sink->name.data);
    if (redelivery->shared && !sink->errors.context_headers)
        return weir_fail(errand->err, WEIR_EDATA,
                         "several sinks write to %s, and without context headers their letters cannot be told apart",
                         sink->errors.topic.data);
    if (redelivery->replay && atomic_exchange(&errand->commons->replaying, true))
        return weir_fail(errand->err, WEIR_ERETRY, "another replay is under way");
    bool ok = weir_errand_run(errand, redeliver);
    if (redelivery->replay)
        errand->commons->replaying = false;
    return ok;
}
