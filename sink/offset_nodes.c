#include "sink/offset_nodes.h"

#include "core/map.h"

enum { KEYS = 3 };

const weir_strategy *weir_offset_nodes_strategy(weir_text label, weir_arena *arena, weir_error *err)
{
    weir_buffer text = {0};
    weir_put_string(&text, "(:`");
    for (size_t i = 0; i < label.size; i++)
        weir_put(&text, label.data[i] == '`' ? "``" : &label.data[i], label.data[i] == '`' ? 2 : 1);
    weir_put_string(&text, "`{!strategy, !topic, !partition, offset})");
    weir_strategy_spec spec = {.kind = WEIR_NODE_PATTERN,
                               .text = weir_arena_copy(arena, weir_buffer_text(&text)),
                               .merge_node_properties = true};
    bool ok = (!text.failed && spec.text.data) || weir_fail_memory(err);
    weir_buffer_free(&text);
    return ok ? weir_strategy_new(&spec, arena, err) : NULL;
}

static bool prepare(const weir_sink_context *context, const char *topic, int64_t partition, int64_t offset,
                    weir_arena *arena, const weir_work **work, weir_error *err)
{
    weir_sink_record *record = WEIR_NEW(arena, weir_sink_record, 1);
    weir_member *members = WEIR_NEW(arena, weir_member, KEYS + 1);
    if (!record || !members)
        return weir_fail_memory(err);
    const char *strategy = weir_description_strategy_name(&context->description);
    members[0] = (weir_member){WEIR_TEXT("strategy"), weir_string(weir_text_of(strategy))};
    members[1] = (weir_member){WEIR_TEXT("topic"), weir_string(weir_text_of(topic))};
    members[2] = (weir_member){WEIR_TEXT("partition"), weir_integer(partition)};
    members[KEYS] = (weir_member){WEIR_TEXT("offset"), weir_integer(offset)};
    record->value = weir_map_of(members, KEYS + 1);
    return weir_strategy_prepare(context->offset_strategy, record, arena, work, err);
}

static bool read_nodes(const weir_sink_context *context, weir_writer *writer, const weir_offsets *offsets,
                       weir_arena *arena, weir_error *err)
{
    const weir_work **works = WEIR_NEW(arena, const weir_work *, offsets->count);
    int64_t *found = WEIR_NEW(arena, int64_t, offsets->count);
    if (!works || !found)
        return weir_fail_memory(err);
    for (size_t i = 0; i < offsets->count; i++) {
        found[i] = WEIR_NO_OFFSET;
        if (!prepare(context, offsets->topic, (int64_t)i, 0, arena, &works[i], err))
            return false;
    }
    weir_batch batch = {.strategy = context->offset_strategy, .items = works, .count = offsets->count};
    if (!weir_writer_peek(writer, &batch, WEIR_TEXT("offset"), found, err))
        return false;
    for (size_t i = 0; i < offsets->count; i++)
        if (found[i] >= 0 && found[i] < INT64_MAX)
            offsets->items[i] = WEIR_MAX(offsets->items[i], found[i] + 1);
    return true;
}

bool weir_offset_nodes_read(const weir_sink_context *context, const weir_offsets *offsets, weir_error *err)
{
    if (!context->offset_strategy)
        return true;
    weir_arena arena = {0};
    weir_writer *writer = weir_writer_new(context->commons->graph, err);
    bool ok = writer && read_nodes(context, writer, offsets, &arena, err);
    weir_writer_free(writer);
    weir_arena_free(&arena);
    return ok || weir_fail_in(err, "cannot read the offset nodes");
}

bool weir_offset_nodes_attach(const weir_sink_context *context, weir_items items, weir_arena *arena, weir_batch *batch,
                              weir_error *err)
{
    if (!context->offset_strategy)
        return true;
    WEIR_VECTOR(const weir_work *) works = {0};
    weir_map seen = {0};
    for (size_t i = items.count; i-- > 0;) {
        weir_item *item = &items.items[i];
        int64_t place[] = {(int64_t)item->topic, item->message->partition};
        const weir_work *work = NULL;
        if (!item->work || weir_map_get(&seen, WEIR_BYTES_OF(place)))
            continue;
        if (!prepare(context, context->description.topics.items[item->topic].data, place[1], item->message->offset,
                     arena, &work, err))
            return false;
        if (!weir_map_put(&seen, arena, WEIR_BYTES_OF(place), item) || !WEIR_PUSH(arena, works, work))
            return weir_fail_memory(err);
    }
    weir_batch *rider = WEIR_NEW(arena, weir_batch, 1);
    if (!rider)
        return weir_fail_memory(err);
    *rider = (weir_batch){.strategy = context->offset_strategy, .items = works.items, .count = works.count};
    batch->rider = rider;
    return true;
}
