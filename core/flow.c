#include "core/flow.h"

#include "core/json.h"

/* While a flow stays in trouble, the log hears of a new cause this often at most. */
enum { REPEAT_INTERVAL_MS = 60000 };

void weir_flow_init(weir_flow *flow, const weir_graph *graph, const char *name, const char *kind)
{
    *flow = (weir_flow){
        .graph = graph, .name = name, .kind = kind, .state = WEIR_STOPPED, .since = weir_wall_micros() / 1000};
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

void weir_flow_set(weir_flow *flow, weir_flow_state state, const weir_error *cause)
{
    WEIR_LOCKED(&flow->lock);
    bool entered = state != flow->state;
    bool new_cause = cause && strcmp(cause->message, flow->last_error.message) != 0;
    if (entered)
        flow->since = weir_wall_micros() / 1000;
    flow->state = state;
    if (cause) {
        flow->errors += entered || new_cause;
        flow->last_error = *cause;
    }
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
    flow->errors++;
    flow->last_error = *err;
}

void weir_flow_set_details(weir_flow *flow, weir_buffer *json)
{
    if (json->failed)
        return;
    WEIR_LOCKED(&flow->lock);
    weir_buffer old = flow->details;
    flow->details = *json;
    *json = old;
}

weir_flow_state weir_flow_get(weir_flow *flow)
{
    WEIR_LOCKED(&flow->lock);
    return flow->state;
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
    };
    weir_text details = weir_arena_copy(arena, flow->details.size ? weir_buffer_text(&flow->details) : WEIR_TEXT("{}"));
    if (!row.name.data || !details.data)
        return weir_fail_memory(err);
    return weir_json_read(details, arena, &row.details, err) && (WEIR_PUSH(arena, *rows, row) || weir_fail_memory(err));
}
