#include "sink/places.h"

#include "sink/offset_nodes.h"

#include <inttypes.h>

/* A topic's cursor, with the offsets between which the broker has records. */
typedef struct {
    weir_survey *survey;
    const weir_surveyed_topic *topic;
    weir_arena *arena;
    weir_offsets earliest, latest;
    weir_cursor cursor;
    bool altered;
} place;

static bool new_offsets(const place *at, weir_offsets *offsets, weir_error *err)
{
    *offsets = at->topic->ends;
    offsets->items = WEIR_NEW(at->arena, int64_t, offsets->count);
    return offsets->items || weir_fail_memory(err);
}

static bool ask(const place *at, weir_offset_kind kind, weir_offsets *offsets, weir_error *err)
{
    return new_offsets(at, offsets, err) &&
           weir_admin_offsets(at->survey->admin, kind, at->survey->patience, offsets, err);
}

static bool take_over_group(const place *at, const weir_offsets *offsets, weir_error *err)
{
    const weir_survey *survey = at->survey;
    const weir_description *description = &survey->context->description;
    const char *group = description->group.data;
    bool busy = false;
    if (!weir_admin_group_reads(survey->admin, group, offsets->topic, survey->patience, &busy, err))
        return false;
    if (busy)
        return weir_fail(err, WEIR_ERETRY,
                         "another member of group %s is reading it. Stop that consumer, and Weir goes on from there",
                         group);
    if (!weir_admin_group_offsets(survey->admin, group, survey->patience, offsets, err))
        return false;
    weir_start_point origin = at->topic->awaited ? WEIR_FROM_EARLIEST : description->origin;
    for (size_t i = 0; i < offsets->count; i++)
        if (offsets->items[i] == WEIR_NO_OFFSET && origin != WEIR_FROM_NOWHERE)
            offsets->items[i] = (origin == WEIR_FROM_LATEST ? &at->topic->ends : &at->earliest)->items[i];
    return true;
}

/* Fits the cursor to the topic as it is now. Partitions with no place at all get WEIR_NO_OFFSET. */
static bool fit(place *at, weir_error *err)
{
    const weir_sink_context *context = at->survey->context;
    weir_cursor old = at->cursor;
    bool same_topic = old.serial && strcmp(old.identity, at->topic->facts.identity) == 0;
    if (same_topic && old.offsets.count == at->earliest.count)
        return true;
    weir_offsets offsets;
    if (!new_offsets(at, &offsets, err))
        return false;
    for (size_t i = 0; i < offsets.count; i++)
        offsets.items[i] = (same_topic && i < old.offsets.count ? &old.offsets : &at->earliest)->items[i];
    if (!old.serial && !(take_over_group(at, &offsets, err) && weir_offset_nodes_read(context, &offsets, err)))
        return false;
    if (old.serial && !same_topic)
        weir_report(context->commons->graph, WEIR_WARNING, "topic %s has been made again, so sink %s reads it afresh",
                    offsets.topic, context->description.name.data);
    at->cursor = same_topic ? old : (weir_cursor){0};
    at->cursor.offsets = offsets;
    memcpy(at->cursor.identity, at->topic->facts.identity, sizeof at->cursor.identity);
    at->altered = true;
    return true;
}

static bool locate(place *at, weir_survey *survey, size_t topic, weir_arena *arena, weir_error *err)
{
    const weir_sink_context *context = survey->context;
    const char *name = context->description.topics.items[topic].data;
    *at = (place){.survey = survey, .topic = &survey->topics.items[topic], .arena = arena};
    if (at->topic->facts.partitions == 0) {
        *err = survey->absence;
        return false;
    }
    return (weir_progress_get(context->commons->progress, context->description.group.data, name, arena, &at->cursor,
                              err) &&
            ask(at, WEIR_EARLIEST, &at->earliest, err) && fit(at, err) && ask(at, WEIR_LATEST, &at->latest, err)) ||
           weir_fail_in(err, "topic %s", name);
}

static bool put(const weir_sink_context *context, weir_cursor *cursor, weir_error *err)
{
    return weir_progress_put(context->commons->progress, context->description.group.data, cursor, err);
}

static bool check_range(const place *at, size_t partition, weir_code code, weir_error *err)
{
    int64_t offset = at->cursor.offsets.items[partition];
    int64_t earliest = at->earliest.items[partition];
    int64_t latest = at->latest.items[partition];
    if (offset >= earliest && offset <= latest)
        return true;
    if (offset == WEIR_NO_OFFSET)
        weir_error_set(err, code, "the group has no offset, and auto.offset.reset is none");
    else
        weir_error_set(err, code, "offset %" PRId64 " is out of range: the broker has %" PRId64 " to %" PRId64, offset,
                       earliest, latest);
    return weir_fail_in(err, "topic %s, partition %zu", at->cursor.offsets.topic, partition);
}

/* The nodes were restored with the graph, so they say what it holds. */
static bool trust_offset_nodes(place *at, weir_error *err)
{
    weir_offsets *offsets = &at->cursor.offsets;
    memcpy(offsets->items, at->earliest.items, offsets->count * sizeof *offsets->items);
    at->cursor.mark = (weir_order_mark){0};
    at->cursor.discredited = false;
    at->altered = true;
    return weir_offset_nodes_read(at->survey->context, offsets, err);
}

static bool check_credit(const place *at, weir_error *err)
{
    if (!at->cursor.discredited)
        return true;
    weir_error_set(err, WEIR_EFATAL,
                   "the database has been restored or replaced, or its log pruned, so the graph may not match the "
                   "offsets in topic %s. To choose others, CALL streams.sink.seek",
                   at->cursor.offsets.topic);
    weir_advise_skip(at->survey->context, "keep them", err);
    return false;
}

static bool check_ranges(const place *at, weir_error *err)
{
    for (size_t i = 0; i < at->cursor.offsets.count; i++) {
        if (!check_range(at, i, WEIR_EFATAL, err)) {
            weir_advise_skip(at->survey->context, "go on from the nearest record", err);
            return false;
        }
    }
    return true;
}

bool weir_place_find(weir_survey *survey, size_t topic, weir_arena *arena, weir_cursor *cursor, weir_trouble *trouble)
{
    weir_error *err = &trouble->error;
    place at;
    if (!locate(&at, survey, topic, arena, err) ||
        (at.cursor.discredited && survey->context->description.offset_label.data && !trust_offset_nodes(&at, err)))
        return false;
    if (!check_credit(&at, err) || !check_ranges(&at, err)) {
        trouble->obstacle = (weir_obstacle){.kind = WEIR_LOST_PLACE, .topic = topic};
        return false;
    }
    *cursor = at.cursor;
    return !at.altered || put(survey->context, cursor, err);
}

static void move(place *at, size_t partition, int64_t offset)
{
    if (at->cursor.offsets.items[partition] != offset)
        at->cursor.mark = (weir_order_mark){0};
    at->cursor.offsets.items[partition] = offset;
}

static void come_within_range(place *at)
{
    for (size_t i = 0; i < at->cursor.offsets.count; i++)
        move(at, i, WEIR_MIN(WEIR_MAX(at->cursor.offsets.items[i], at->earliest.items[i]), at->latest.items[i]));
}

static bool skip(weir_survey *survey, const weir_obstacle *obstacle, weir_arena *arena, weir_error *err)
{
    const weir_sink_context *context = survey->context;
    place at;
    if (obstacle->kind == WEIR_LOST_PLACE) {
        if (!weir_survey_take(survey, err) || !locate(&at, survey, obstacle->topic, arena, err))
            return false;
        /* One call accepts one loss. */
        if (!at.cursor.discredited)
            come_within_range(&at);
        at.cursor.discredited = false;
        return put(context, &at.cursor, err);
    }
    if (!weir_progress_get(context->commons->progress, context->description.group.data,
                           context->description.topics.items[obstacle->topic].data, arena, &at.cursor, err))
        return false;
    if (obstacle->kind == WEIR_MISSING_NUMBER) {
        at.cursor.mark.dense_from = obstacle->mark.dense_from;
    } else if ((size_t)obstacle->partition < at.cursor.offsets.count) {
        at.cursor.offsets.items[obstacle->partition] = obstacle->offset + 1;
        at.cursor.mark = obstacle->mark;
    }
    return put(context, &at.cursor, err);
}

bool weir_place_skip(weir_survey *survey, const weir_obstacle *obstacle, weir_error *err)
{
    weir_arena arena = {0};
    bool ok = skip(survey, obstacle, &arena, err) && weir_progress_save(survey->context->commons->progress, err);
    weir_arena_free(&arena);
    return ok;
}

static bool aim(place *at, const weir_destination *destination, weir_error *err)
{
    size_t count = at->cursor.offsets.count;
    if (destination->partition >= (int64_t)count)
        return weir_fail(err, WEIR_EDATA, "topic %s has no partition %" PRId64, at->cursor.offsets.topic,
                         destination->partition);
    weir_offsets timed = {0};
    if (destination->kind == WEIR_TO_TIME &&
        !(new_offsets(at, &timed, err) &&
          weir_admin_offsets_at(at->survey->admin, destination->value, at->survey->patience, &timed, err)))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (destination->partition >= 0 && (size_t)destination->partition != i)
            continue;
        move(at, i,
             destination->kind == WEIR_TO_OFFSET               ? destination->value
             : destination->kind == WEIR_TO_EARLIEST           ? at->earliest.items[i]
             : timed.items && timed.items[i] != WEIR_NO_OFFSET ? timed.items[i]
                                                               : at->topic->ends.items[i]);
        if (!check_range(at, i, WEIR_EDATA, err))
            return false;
    }
    at->cursor.discredited = false;
    return true;
}

static bool seek(weir_survey *survey, const weir_destination *destination, weir_arena *arena, weir_error *err)
{
    const weir_description *description = &survey->context->description;
    WEIR_VECTOR(weir_cursor) moved = {0};
    for (size_t i = 0; i < description->topics.count; i++) {
        place at;
        if (destination->topic.data && !weir_text_equal(destination->topic, description->topics.items[i]))
            continue;
        if (!locate(&at, survey, i, arena, err) || !aim(&at, destination, err))
            return false;
        if (!WEIR_PUSH(arena, moved, at.cursor))
            return weir_fail_memory(err);
    }
    WEIR_EACH (cursor, moved)
        if (!put(survey->context, cursor, err))
            return false;
    return moved.count > 0 || weir_fail(err, WEIR_EDATA, "the sink %s does not read topic %.*s", description->name.data,
                                        WEIR_SHOW(destination->topic));
}

bool weir_place_seek(weir_survey *survey, const weir_destination *destination, weir_error *err)
{
    weir_arena arena = {0};
    bool ok = weir_survey_take(survey, err) && seek(survey, destination, &arena, err) &&
              weir_progress_save(survey->context->commons->progress, err);
    weir_arena_free(&arena);
    return ok;
}
