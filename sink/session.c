#include "sink/session.h"

#include "core/json.h"
#include "core/wire.h"
#include "sink/places.h"

#include <sched.h>
#include <stdlib.h>

/* A transaction this old is worth a word in the status: it is most likely waiting for a lock. */
enum { SLOW_BATCH_MS = 5000 };

static size_t count_lanes(const weir_description *description, size_t partitions)
{
    cpu_set_t usable;
    size_t cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? (size_t)CPU_COUNT(&usable) : WEIR_MAX_LANES;
    if (!description->parallel || weir_description_is_replica(description))
        return 1;
    return WEIR_MAX(WEIR_MIN(WEIR_MIN(partitions, cores), WEIR_MAX_LANES), 1);
}

static bool find_topic(weir_session *session, weir_survey *survey, size_t index, weir_trouble *trouble)
{
    const weir_surveyed_topic *found = &survey->topics.items[index];
    weir_session_topic *topic = &session->topics[index];
    size_t count = found->ends.count;
    *topic = (weir_session_topic){
        .facts = found->facts,
        .ends = {found->ends.topic, WEIR_NEW(&session->arena, int64_t, count), count},
        .partitions = WEIR_NEW(&session->arena, weir_session_partition, count),
    };
    if (!topic->ends.items || !topic->partitions)
        return weir_fail_memory(&trouble->error);
    if (count > 0 && !weir_place_find(survey, index, &session->arena, &topic->start, trouble))
        return false;
    session->lane_count = count_lanes(&session->context->description, count);
    for (size_t i = 0; i < count; i++) {
        topic->ends.items[i] = found->ends.items[i];
        topic->partitions[i] =
            (weir_session_partition){.next = topic->start.offsets.items[i], .lane = i % session->lane_count};
    }
    return true;
}

static bool find_topics(weir_session *session, weir_survey *survey, weir_trouble *trouble)
{
    weir_buffer reads = {0};
    weir_wire_put_texts(&reads, &session->context->description.topics);
    session->reads = reads.failed ? WEIR_NO_TEXT : weir_arena_copy(&session->arena, weir_buffer_text(&reads));
    weir_buffer_free(&reads);
    session->topics = WEIR_NEW(&session->arena, weir_session_topic, survey->topics.count);
    if (!session->topics || !session->reads.data)
        return weir_fail_memory(&trouble->error);
    for (size_t i = 0; i < survey->topics.count; i++)
        if (!find_topic(session, survey, i, trouble))
            return false;
    return true;
}

static bool start_reading(weir_session *session, weir_error *err)
{
    const weir_description *description = &session->context->description;
    /* A partition that starts or resumes, and the news that one has ended, wait for the fetch under way. */
    weir_kafka_options options = {0};
    if (!WEIR_PUSH(&session->arena, options, (weir_kafka_option){"fetch.wait.max.ms", "200"}))
        return weir_fail_memory(err);
    if (!weir_kafka_options_copy(&description->options, &session->arena, &options, err))
        return false;
    session->reader = weir_kafka_reader_new(&options, NULL, err);
    bool ok = session->reader;
    for (size_t i = 0; ok && i < description->topics.count; i++)
        ok = session->topics[i].ends.count == 0 ||
             weir_kafka_reader_start(session->reader, &session->topics[i].start.offsets, err);
    return ok;
}

static bool start_threads(weir_session *session, weir_error *err)
{
    for (size_t i = 0; i < session->lane_count; i++) {
        weir_lane *lane = &session->lanes[i];
        lane->session = session;
        if (!weir_thread_start(&lane->thread, "weir-writer", weir_lane_run, lane, err))
            return false;
    }
    return weir_thread_start(&session->intake, "weir-reader", weir_intake_run, session, err);
}

static bool enter(weir_session *session, weir_trouble *trouble)
{
    session->entered = weir_progress_enter(session->context->commons->progress, &trouble->error);
    if (!session->entered && trouble->error.code == WEIR_EFATAL)
        weir_advise_skip(session->context, "go on from the consumer groups' offsets", &trouble->error);
    return session->entered;
}

static bool check_strategy(weir_sink_context *context, weir_error *err)
{
    if (weir_strategy_check(context->strategy, context->commons->graph, err))
        return true;
    bool goes_on = err->code == WEIR_EDATA && weir_description_takes_any_template(&context->description);
    weir_error_prefix(err, "the template");
    if (goes_on)
        weir_flow_count_error(&context->flow, err);
    return goes_on;
}

weir_session *weir_session_open(weir_survey *survey, weir_trouble *trouble)
{
    weir_sink_context *context = survey->context;
    weir_error *err = &trouble->error;
    *trouble = (weir_trouble){0};
    weir_session *session = calloc(1, sizeof *session);
    if (!session) {
        (void)weir_fail_memory(err);
        return NULL;
    }
    session->context = context;
    session->admin = survey->admin;
    weir_monitor_init(&session->lock);
    if (check_strategy(context, err) && enter(session, trouble) && find_topics(session, survey, trouble) &&
        weir_progress_save(context->commons->progress, err) && start_reading(session, err) &&
        start_threads(session, err)) {
        err->code = WEIR_OK;
        return session;
    }
    weir_session_close(session);
    return NULL;
}

void weir_session_end(weir_session *session, const weir_trouble *trouble)
{
    WEIR_LOCKED(&session->lock);
    if (session->ended)
        return;
    if (trouble)
        session->ending = *trouble;
    session->ended = true;
    for (size_t i = 0; i < session->lane_count; i++)
        if (session->lanes[i].writer)
            weir_writer_terminate(session->lanes[i].writer);
    if (session->reader)
        weir_kafka_reader_wake(session->reader);
    weir_monitor_notify(&session->lock);
}

void weir_session_close(weir_session *session)
{
    if (!session)
        return;
    weir_commons *commons = session->context->commons;
    weir_session_end(session, NULL);
    weir_thread_join(&session->intake);
    for (size_t i = 0; i < session->lane_count; i++) {
        weir_lane *lane = &session->lanes[i];
        weir_thread_join(&lane->thread);
        commons->loaded_bytes -= weir_load_weight(&lane->waiting);
        weir_load_free(&lane->waiting);
        weir_arena_free(&lane->advice_arena);
    }
    weir_kafka_reader_free(session->reader);
    if (session->entered)
        weir_progress_leave(commons->progress);
    weir_arena_free(&session->arena);
    free(session);
}

/* Where all records have been applied, the cursor goes on to the partition's very end, so that the lag is nil. */
static void pass_tails(weir_session *session, const weir_session_topic *topic)
{
    weir_progress *progress = session->context->commons->progress;
    weir_arena scratch = {0};
    weir_buffer steps = {0};
    weir_cursor now = {0};
    for (size_t i = 0; i < topic->ends.count; i++) {
        const weir_session_partition *partition = &topic->partitions[i];
        if (partition->end <= partition->tail)
            continue;
        if (!now.serial && !weir_progress_get(progress, session->context->description.group.data, topic->ends.topic,
                                              &scratch, &now, &(weir_error){0}))
            break;
        if (i < now.offsets.count && now.offsets.items[i] >= partition->tail)
            weir_put_step(&steps, topic->start.serial, (int32_t)i, partition->end, NULL);
    }
    if (!steps.failed)
        weir_progress_advance(progress, weir_buffer_text(&steps));
    weir_buffer_free(&steps);
    weir_arena_free(&scratch);
}

bool weir_session_tend(weir_session *session, weir_trouble *trouble)
{
    const weir_description *description = &session->context->description;
    WEIR_LOCKED(&session->lock);
    *trouble = session->ended ? session->ending : session->intake_trouble;
    if (session->ended)
        return false;
    for (size_t i = 0; i < description->topics.count; i++)
        pass_tails(session, &session->topics[i]);
    for (size_t i = 0; i < session->lane_count; i++) {
        weir_lane *lane = &session->lanes[i];
        if (lane->trouble.code)
            *trouble = (weir_trouble){.error = lane->trouble};
        if (lane->began && lane->may_time_out && !lane->timed_out &&
            weir_now() - lane->began > description->batch_timeout_ms) {
            lane->timed_out = true;
            weir_writer_terminate(lane->writer);
        }
    }
    return true;
}

void weir_session_describe(weir_session *session, weir_buffer *details)
{
    WEIR_LOCKED(&session->lock);
    weir_arena scratch = {0};
    weir_texts advice = {0};
    int64_t longest = 0;
    for (size_t i = 0; i < session->lane_count; i++) {
        const weir_lane *lane = &session->lanes[i];
        longest = WEIR_MAX(longest, lane->began ? weir_now() - lane->began : 0);
        WEIR_EACH (statement, lane->advice)
            details->failed |= !weir_texts_contain(&advice, *statement) && !WEIR_PUSH(&scratch, advice, *statement);
    }
    weir_json_put_integer_member(details, "writers", (int64_t)session->lane_count);
    weir_json_put_name(details, WEIR_TEXT("missingIndexes"));
    weir_json_put_strings(details, &advice);
    if (longest >= SLOW_BATCH_MS)
        weir_json_put_integer_member(details, "batchSeconds", longest / 1000);
    weir_arena_free(&scratch);
}
