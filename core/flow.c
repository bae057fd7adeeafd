#include "core/flow.h"

#include "core/json.h"

/* While a flow stays in trouble, the log hears of a new cause this often at most. */
enum { REPEAT_INTERVAL_MS = 60000 };
enum { SAMPLE_INTERVAL_MS = 5000 };

void weir_flow_init(weir_flow *flow, const weir_graph *graph, const char *name, const char *kind)
{
    *flow = (weir_flow){
        .graph = graph, .name = name, .kind = kind, .state = WEIR_STOPPED, .since = weir_wall_micros() / 1000};
    flow->samples[0].time = flow->samples[1].time = weir_now();
    weir_monitor_init(&flow->lock);
}

void weir_flow_release(weir_flow *flow)
{
    weir_buffer_free(&flow->details);
}

const char *weir_flow_state_name(weir_flow_state state)
{
    static const char *const names[] = {"RUNNING", "RETRYING", "PAUSED", "FAILED", "STOPPED"};
    return names[state];
}

static void note_error(weir_flow *flow, const weir_error *err)
{
    flow->errors++;
    flow->last_error = *err;
    memmove(flow->recent + 1, flow->recent, sizeof flow->recent - sizeof flow->recent[0]);
    flow->recent[0].time = weir_wall_micros() / 1000;
    flow->recent[0].error = *err;
}

/* Records a second, over the last five to ten seconds if it is asked that often. */
static int64_t take_rate(weir_flow *flow)
{
    weir_flow_sample now = {weir_now(), flow->records};
    if (now.time - flow->samples[1].time >= SAMPLE_INTERVAL_MS) {
        flow->samples[0] = flow->samples[1];
        flow->samples[1] = now;
    }
    int64_t span = WEIR_MAX(now.time - flow->samples[0].time, 1);
    return (1000 * (now.records - flow->samples[0].records) + span - 1) / span;
}

void weir_flow_set(weir_flow *flow, weir_flow_state state, const weir_error *cause)
{
    WEIR_LOCKED(&flow->lock);
    bool entered = state != flow->state;
    bool new_cause = cause && strcmp(cause->message, flow->last_error.message) != 0;
    if (entered)
        flow->since = weir_wall_micros() / 1000;
    flow->state = state;
    if (cause && (entered || new_cause))
        note_error(flow, cause);
    if (!entered && !(new_cause && (state == WEIR_FAILED || weir_now() - flow->reported_at > REPEAT_INTERVAL_MS)))
        return;
    flow->reported_at = weir_now();
    weir_report(flow->graph,
                !cause                 ? WEIR_INFO
                : state == WEIR_FAILED ? WEIR_ERROR
                                       : WEIR_WARNING,
                "%s%s%s is %s%s%s", strcmp(flow->kind, flow->name) == 0 ? "" : flow->kind,
                strcmp(flow->kind, flow->name) == 0 ? "the " : " ", flow->name, weir_flow_state_name(state),
                cause ? ": " : "", cause ? cause->message : "");
}

void weir_flow_count_error(weir_flow *flow, const weir_error *err)
{
    WEIR_LOCKED(&flow->lock);
    note_error(flow, err);
}

void weir_flow_note_change(weir_flow *flow, weir_last_change change)
{
    WEIR_LOCKED(&flow->lock);
    flow->last_change = change;
}

void weir_flow_set_details(weir_flow *flow, weir_buffer *json)
{
    if (json->failed)
        return;
    WEIR_LOCKED(&flow->lock);
    take_rate(flow);
    weir_buffer old = flow->details;
    flow->details = *json;
    *json = old;
}

weir_flow_state weir_flow_get(weir_flow *flow)
{
    WEIR_LOCKED(&flow->lock);
    return flow->state;
}

static weir_text details_of(weir_flow *flow, weir_arena *arena)
{
    weir_buffer json = {0};
    weir_put_text(&json, flow->details.size ? (weir_text){flow->details.data, flow->details.size - 1} : WEIR_TEXT("{"));
    weir_json_put_integer_member(&json, "recordsPerSecond", take_rate(flow));
    weir_put_string(&json, ",\"recentErrors\":[");
    for (size_t i = 0; i < WEIR_RECENT_ERRORS && flow->recent[i].time != 0; i++) {
        weir_json_separate(&json);
        weir_put_u8(&json, '{');
        weir_json_put_integer_member(&json, "time", flow->recent[i].time);
        weir_json_put_string_member(&json, "message", weir_text_of(flow->recent[i].error.message));
        weir_put_u8(&json, '}');
    }
    weir_put_string(&json, "]}");
    weir_text details = json.failed ? WEIR_NO_TEXT : weir_arena_copy(arena, weir_buffer_text(&json));
    weir_buffer_free(&json);
    return details;
}

bool weir_flow_report(weir_flow *flow, weir_arena *arena, weir_flow_rows *rows, weir_error *err)
{
    WEIR_LOCKED(&flow->lock);
    weir_flow_row row = {
        .name = weir_arena_copy(arena, weir_text_of(flow->name)),
        .kind = weir_text_of(flow->kind),
        .state = weir_text_of(weir_flow_state_name(flow->state)),
        .last_error =
            flow->last_error.code ? weir_arena_copy(arena, weir_text_of(flow->last_error.message)) : WEIR_NO_TEXT,
        .lag = flow->lag,
        .records = flow->records,
        .errors = flow->errors,
        .since = flow->since,
        .last_change = flow->last_change,
    };
    weir_text details = details_of(flow, arena);
    if (!row.name.data || !details.data)
        return weir_fail_memory(err);
    return weir_json_read(details, arena, &row.details, err) && (WEIR_PUSH(arena, *rows, row) || weir_fail_memory(err));
}
