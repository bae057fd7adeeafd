#include "sink/sink.h"

#include "core/json.h"
#include "sink/offset_nodes.h"
#include "sink/session.h"

#include <stdlib.h>

enum {
    /* Rounds are quick while records move, so that the status and the group follow closely. */
    BUSY_ROUND_MS = 50,
    IDLE_ROUND_MS = 250,
    BUSY_FOR_MS = 1000,
    SURVEY_INTERVAL_MS = 2000,
    FIRST_RETRY_MS = 100,
    LONGEST_RETRY_MS = 2000,
    LAST_COMMIT_PATIENCE_MS = 500
};

struct weir_sink {
    weir_sink_context context;
    weir_arena arena;
    weir_text fingerprint;
    weir_flow_state wanted;
    bool ever_set;
    weir_thread thread;
    weir_monitor lock;
    atomic_bool halting;
    weir_obstacle obstacle; /* the thread's while it runs */
};

/* What the sink's thread knows. */
typedef struct {
    weir_sink *sink;
    weir_survey survey;
    weir_session *session;
    weir_error broker; /* why the last survey failed */
    weir_trouble trouble;
    bool failed;
    bool on_probation; /* the last session ended in trouble, and this one has yet to show that it is over */
    int64_t next_survey, next_opening, retry_ms, opened_at, busy_until, handled;
    weir_buffer details;
} keeper;

static void take_survey(keeper *keep)
{
    weir_error err;
    keep->broker = weir_survey_take(&keep->survey, &err) ? (weir_error){0} : err;
    bool all_well = !keep->broker.code && !keep->survey.absence.code;
    keep->next_survey = weir_now() + (all_well ? SURVEY_INTERVAL_MS : IDLE_ROUND_MS);
}

static void close_session(keeper *keep)
{
    weir_session_close(keep->session);
    keep->session = NULL;
    weir_code code = keep->trouble.error.code;
    keep->failed = code == WEIR_EDATA || code == WEIR_EFATAL;
    keep->retry_ms = WEIR_MIN(WEIR_MAX(2 * keep->retry_ms, FIRST_RETRY_MS), LONGEST_RETRY_MS);
    keep->next_opening = weir_now() + (code ? keep->retry_ms : 0);
}

static bool has_a_topic(const weir_survey *survey)
{
    WEIR_EACH (topic, survey->topics)
        if (topic->facts.partitions > 0)
            return true;
    return false;
}

static void open_session(keeper *keep)
{
    keep->survey.changed = false;
    keep->session = weir_session_open(&keep->survey, &keep->trouble);
    keep->opened_at = weir_now();
    keep->busy_until = keep->opened_at + BUSY_FOR_MS;
    if (!keep->session)
        close_session(keep);
}

static void tend_session(keeper *keep)
{
    if (!weir_session_tend(keep->session, &keep->trouble)) {
        keep->on_probation = keep->trouble.error.code == WEIR_ERETRY;
        close_session(keep);
    } else if (keep->survey.changed) {
        keep->trouble = (weir_trouble){0};
        close_session(keep);
    } else if (weir_now() - keep->opened_at > LONGEST_RETRY_MS) {
        keep->retry_ms = 0;
        keep->on_probation = false;
    }
}

static void put_details(weir_sink *sink, weir_buffer *details)
{
    const weir_description *description = &sink->context.description;
    weir_buffer_clear(details);
    weir_put_u8(details, '{');
    weir_json_put_string_member(details, "strategy", weir_text_of(weir_description_strategy_name(description)));
    weir_json_put_string_member(details, "group", description->group);
    if (description->connector.data)
        weir_json_put_string_member(details, "connector", description->connector);
    weir_json_put_integer_member(details, "unmatched", sink->context.unmatched);
    weir_json_put_integer_member(details, "badRecords", sink->context.rejected);
}

static void show_details(keeper *keep)
{
    put_details(keep->sink, &keep->details);
    weir_survey_describe(&keep->survey, &keep->details);
    if (keep->session)
        weir_session_describe(keep->session, &keep->details);
    weir_put_u8(&keep->details, '}');
    weir_flow_set_details(&keep->sink->context.flow, &keep->details);
}

static void show_state(keeper *keep)
{
    weir_sink *sink = keep->sink;
    const weir_error *cause = keep->failed                ? &keep->trouble.error
                              : keep->broker.code         ? &keep->broker
                              : keep->survey.absence.code ? &keep->survey.absence
                              : keep->trouble.error.code  ? &keep->trouble.error
                                                          : NULL;
    sink->obstacle = keep->trouble.obstacle;
    if (sink->wanted == WEIR_RUNNING && (cause || !keep->on_probation))
        weir_flow_set(&sink->context.flow, keep->failed ? WEIR_FAILED : cause ? WEIR_RETRYING : WEIR_RUNNING, cause);
}

static void do_round(keeper *keep)
{
    weir_sink *sink = keep->sink;
    if (keep->session)
        tend_session(keep);
    bool opening = !keep->session && !keep->failed && sink->wanted == WEIR_RUNNING && weir_now() >= keep->next_opening;
    if (opening || weir_now() >= keep->next_survey)
        take_survey(keep);
    if (opening && !keep->broker.code && has_a_topic(&keep->survey))
        open_session(keep);
    else if (opening)
        keep->next_opening = keep->next_survey;
    if (!keep->broker.code && !keep->survey.changed)
        weir_survey_commit(&keep->survey);
    keep->survey.changed &= keep->session != NULL;
    if (sink->halting)
        return;
    int64_t handled = sink->context.flow.records + sink->context.rejected;
    keep->on_probation &= handled == keep->handled;
    show_details(keep);
    show_state(keep);
    if (handled != keep->handled)
        keep->busy_until = weir_now() + BUSY_FOR_MS;
    keep->handled = handled;
}

static void *keep_sink(void *sink)
{
    keeper keep = {.sink = sink};
    keep.survey = weir_survey_of(&keep.sink->context, &keep.sink->halting);
    do
        do_round(&keep);
    while (!weir_monitor_sleep(&keep.sink->lock, &keep.sink->halting,
                               weir_now() + (weir_now() < keep.busy_until ? BUSY_ROUND_MS : IDLE_ROUND_MS)));
    bool ran = keep.session;
    weir_session_close(keep.session);
    keep.session = NULL;
    keep.survey.patience = (weir_patience){LAST_COMMIT_PATIENCE_MS, NULL};
    if (ran && !keep.broker.code)
        weir_survey_commit(&keep.survey);
    show_details(&keep);
    weir_survey_release(&keep.survey);
    weir_buffer_free(&keep.details);
    return NULL;
}

static bool make_strategies(weir_sink_context *context, weir_arena *arena, weir_error *err)
{
    weir_text label = context->description.offset_label;
    context->strategy = weir_strategy_new(&context->description.strategy, arena, err);
    if (context->strategy && label.data)
        context->offset_strategy = weir_offset_nodes_strategy(label, arena, err);
    return context->strategy && (!label.data || context->offset_strategy);
}

weir_sink *weir_sink_new(weir_commons *commons, const weir_description *description, weir_error *err)
{
    weir_sink *sink = calloc(1, sizeof *sink);
    if (!sink) {
        (void)weir_fail_memory(err);
        return NULL;
    }
    weir_sink_context *context = &sink->context;
    context->commons = commons;
    sink->wanted = WEIR_STOPPED;
    weir_monitor_init(&sink->lock);
    if (!weir_description_copy(description, &sink->arena, &context->description, &sink->fingerprint, err) ||
        !make_strategies(context, &sink->arena, err)) {
        weir_arena_free(&sink->arena);
        free(sink);
        return NULL;
    }
    weir_flow_init(&context->flow, commons->graph, context->description.name.data, "sink");
    weir_buffer details = {0};
    put_details(sink, &details);
    weir_put_u8(&details, '}');
    weir_flow_set_details(&context->flow, &details);
    weir_buffer_free(&details);
    return sink;
}

void weir_sink_warn(weir_sink *sink)
{
    weir_monitor_raise(&sink->lock, &sink->halting);
}

static void halt(weir_sink *sink)
{
    weir_sink_warn(sink);
    weir_thread_join(&sink->thread);
}

static void launch(weir_sink *sink)
{
    weir_error err;
    weir_flow *flow = &sink->context.flow;
    sink->halting = false;
    sink->obstacle = (weir_obstacle){0};
    if (!sink->context.description.enabled) {
        weir_error_set(&err, WEIR_EFATAL, "it is switched off. Set streams.sink.enabled=true");
        weir_flow_set(flow, WEIR_STOPPED, &err);
        return;
    }
    weir_flow_set(flow, sink->wanted, NULL);
    if (sink->wanted != WEIR_STOPPED && !weir_thread_start(&sink->thread, "weir-sink", keep_sink, sink, &err))
        weir_flow_set(flow, WEIR_FAILED, &err);
}

void weir_sink_free(weir_sink *sink)
{
    if (!sink)
        return;
    halt(sink);
    weir_flow_release(&sink->context.flow);
    weir_arena_free(&sink->arena);
    free(sink);
}

weir_sink_context *weir_sink_context_of(weir_sink *sink)
{
    return &sink->context;
}

bool weir_sink_same(const weir_sink *a, const weir_sink *b)
{
    return weir_text_equal(a->fingerprint, b->fingerprint);
}

bool weir_sink_is_new(const weir_sink *sink)
{
    return !sink->ever_set;
}

void weir_sink_set(weir_sink *sink, weir_flow_state state)
{
    if (state == sink->wanted && !sink->halting && weir_flow_get(&sink->context.flow) != WEIR_FAILED)
        return;
    halt(sink);
    sink->wanted = state;
    sink->ever_set = true;
    launch(sink);
}

/* Passes the obstacle if there is no destination. The sink has been halted. */
static bool move(weir_sink *sink, const weir_destination *destination, weir_error *err)
{
    weir_commons *commons = sink->context.commons;
    if (!weir_progress_enter(commons->progress, err))
        return false;
    weir_survey survey = weir_survey_of(&sink->context, &commons->closing);
    bool ok = destination ? weir_place_seek(&survey, destination, err) : weir_place_skip(&survey, &sink->obstacle, err);
    weir_survey_release(&survey);
    weir_progress_leave(commons->progress);
    return ok;
}

bool weir_sink_skip(weir_sink *sink, weir_error *err)
{
    weir_flow *flow = &sink->context.flow;
    weir_flow_state state = weir_flow_get(flow);
    weir_error_set(err, WEIR_EDATA, "no record or gap has stopped the sink %s", flow->name);
    if (state != WEIR_FAILED && state != WEIR_RETRYING)
        return false;
    halt(sink);
    bool ok = weir_progress_abandon(sink->context.commons->progress) ||
              (sink->obstacle.kind != WEIR_NO_OBSTACLE && move(sink, NULL, err));
    if (ok)
        weir_report(flow->graph, WEIR_WARNING, "sink %s has been told to pass this: %s", flow->name,
                    flow->last_error.message);
    launch(sink);
    return ok;
}

bool weir_sink_seek(weir_sink *sink, const weir_destination *destination, weir_error *err)
{
    halt(sink);
    bool ok = move(sink, destination, err);
    if (ok)
        weir_report(sink->context.flow.graph, WEIR_WARNING, "sink %s has been moved", sink->context.flow.name);
    launch(sink);
    return ok;
}
