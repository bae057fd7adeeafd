#include "sink/survey.h"

#include "core/json.h"

enum { PATIENCE_MS = 5000, COMMIT_RETRY_MS = 2000, MAX_PARTITIONS_SHOWN = 1000 };

weir_survey weir_survey_of(weir_sink_context *context, const atomic_bool *cancel)
{
    return (weir_survey){.context = context, .patience = {PATIENCE_MS, cancel}};
}

void weir_survey_release(weir_survey *survey)
{
    weir_client_free(survey->admin);
    weir_arena_free(&survey->arena);
}

static bool make_room(weir_survey *survey, weir_offsets *offsets, const char *topic, size_t count)
{
    int64_t *items = WEIR_NEW(&survey->arena, int64_t, count);
    if (!items)
        return false;
    *offsets = (weir_offsets){topic, items, count};
    WEIR_EACH (offset, *offsets)
        *offset = WEIR_NO_OFFSET;
    return true;
}

static bool look_at(weir_survey *survey, const char *name, weir_surveyed_topic *topic, weir_error *absence,
                    weir_error *err)
{
    weir_topic_facts facts;
    if (!weir_admin_describe(survey->admin, name, survey->patience, &facts, err)) {
        if (!facts.refusal)
            return false;
        weir_error_prefix(err, "topic %s", name);
        *absence = absence->code ? *absence : *err;
        topic->awaited |= facts.refusal == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    }
    if (!weir_same_topic(&facts, &topic->facts)) {
        survey->changed = true;
        weir_surveyed_topic fresh = {.facts = facts, .awaited = topic->awaited};
        if (!make_room(survey, &fresh.ends, name, (size_t)facts.partitions) ||
            !make_room(survey, &fresh.committed, name, (size_t)facts.partitions))
            return weir_fail_memory(err);
        *topic = fresh;
    }
    return facts.partitions == 0 ||
           weir_admin_offsets(survey->admin, WEIR_LATEST_COMMITTED, survey->patience, &topic->ends, err) ||
           weir_fail_in(err, "topic %s", name);
}

bool weir_survey_take(weir_survey *survey, weir_error *err)
{
    const weir_description *description = &survey->context->description;
    if (!survey->topics.items)
        survey->topics.items = WEIR_NEW(&survey->arena, weir_surveyed_topic, description->topics.count);
    if (!survey->topics.items)
        return weir_fail_memory(err);
    survey->topics.count = description->topics.count;
    if (!survey->admin)
        survey->admin =
            weir_client_new(&(weir_client_plan){.type = RD_KAFKA_PRODUCER, .options = &description->options}, err);
    weir_error absence = {0};
    bool ok = survey->admin;
    for (size_t i = 0; ok && i < survey->topics.count; i++)
        ok = look_at(survey, description->topics.items[i].data, &survey->topics.items[i], &absence, err);
    survey->absence = absence;
    return ok;
}

/* False unless the sink has a place in the topic as it is now. */
static bool find_cursor(const weir_survey *survey, const weir_surveyed_topic *topic, weir_arena *scratch,
                        weir_cursor *cursor)
{
    const weir_sink_context *context = survey->context;
    return topic->facts.partitions > 0 &&
           weir_progress_get(context->commons->progress, context->description.group.data, topic->ends.topic, scratch,
                             cursor, &(weir_error){0}) &&
           cursor->offsets.count == topic->ends.count && strcmp(cursor->identity, topic->facts.identity) == 0;
}

void weir_survey_commit(weir_survey *survey)
{
    if (weir_now() < survey->next_commit)
        return;
    weir_arena scratch = {0};
    survey->commit_fault.code = WEIR_OK;
    WEIR_EACH (topic, survey->topics) {
        weir_cursor cursor;
        size_t size = topic->committed.count * sizeof *topic->committed.items;
        if (!find_cursor(survey, topic, &scratch, &cursor) ||
            memcmp(cursor.offsets.items, topic->committed.items, size) == 0)
            continue;
        if (!weir_admin_commit(survey->admin, survey->context->description.group.data, survey->patience,
                               &cursor.offsets, &survey->commit_fault)) {
            survey->next_commit = weir_now() + COMMIT_RETRY_MS;
            break;
        }
        memcpy(topic->committed.items, cursor.offsets.items, size);
    }
    weir_arena_free(&scratch);
}

static void put_partition(weir_buffer *out, const weir_offsets *offsets, size_t partition, int64_t lag)
{
    weir_json_separate(out);
    weir_put_u8(out, '{');
    weir_json_put_string_member(out, "topic", weir_text_of(offsets->topic));
    weir_json_put_integer_member(out, "partition", (int64_t)partition);
    weir_json_put_integer_member(out, "offset", offsets->items[partition]);
    weir_json_put_integer_member(out, "lag", lag);
    weir_put_u8(out, '}');
}

void weir_survey_describe(weir_survey *survey, weir_buffer *details)
{
    weir_arena scratch = {0};
    int64_t total = 0;
    size_t shown = 0;
    weir_json_put_name(details, WEIR_TEXT("partitions"));
    weir_put_u8(details, '[');
    WEIR_EACH (topic, survey->topics) {
        weir_cursor cursor;
        size_t count = find_cursor(survey, topic, &scratch, &cursor) ? cursor.offsets.count : 0;
        for (size_t i = 0; i < count; i++) {
            int64_t lag = WEIR_MAX(topic->ends.items[i] - cursor.offsets.items[i], 0);
            total += lag;
            if (shown++ < MAX_PARTITIONS_SHOWN)
                put_partition(details, &cursor.offsets, i, lag);
        }
    }
    weir_put_u8(details, ']');
    if (survey->commit_fault.code)
        weir_json_put_string_member(details, "groupWarning", weir_text_of(survey->commit_fault.message));
    survey->context->flow.lag = total;
    weir_arena_free(&scratch);
}
