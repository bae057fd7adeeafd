#include "sink/sinks.h"

struct weir_sink_plans {
    int count;
};
struct weir_sinks {
    int count;
};
static weir_sinks none;

const weir_sink_plans *weir_sink_plans_read(weir_settings *settings, const weir_kafka_options *options,
                                            const char *database, weir_arena *arena, weir_error *err)
{
    (void)settings, (void)options, (void)database, (void)err;
    return WEIR_NEW(arena, weir_sink_plans, 1);
}
bool weir_sink_plans_check(const weir_sink_plans *plans, const weir_graph *graph, weir_error *err)
{
    (void)plans, (void)graph, (void)err;
    return true;
}
bool weir_sink_plans_use_group(const weir_sink_plans *plans, weir_text group)
{
    (void)plans, (void)group;
    return false;
}
weir_sinks *weir_sinks_open(const weir_graph *graph, const char *directory)
{
    (void)graph, (void)directory;
    return &none;
}
void weir_sinks_close(weir_sinks *sinks)
{
    (void)sinks;
}
bool weir_sinks_adopt(weir_sinks *sinks, const weir_sink_plans *plans, weir_error *err)
{
    (void)sinks, (void)plans, (void)err;
    return true;
}
bool weir_sinks_hold(weir_sinks *sinks, weir_log_position *position)
{
    (void)sinks, (void)position;
    return false;
}
bool weir_sinks_report(weir_sinks *sinks, weir_arena *arena, weir_flow_rows *rows, weir_error *err)
{
    (void)sinks, (void)arena, (void)rows, (void)err;
    return true;
}
