/* streams.status */
#include "procedures/procedure.h"

static bool add_detail(weir_flow_row *row, weir_arena *arena, const char *name, weir_value value)
{
    weir_members old = weir_as_members(&row->details);
    row->details = weir_map_of(WEIR_NEW(arena, weir_member, old.count + 1), 0);
    weir_members *details = &row->details.map;
    if (!details->items)
        return false;
    WEIR_EACH (member, old)
        details->items[details->count++] = *member;
    details->items[details->count++] = (weir_member){weir_text_of(name), value};
    return true;
}

/* The source's row is the one that is always there, so it also speaks for the settings. */
static bool add_settings(weir_database *database, weir_arena *arena, weir_flow_row *row)
{
    WEIR_LOCKED(&database->lock);
    const weir_texts *warnings = &database->configuration->settings.warnings;
    weir_value list = weir_list_of(WEIR_NEW(arena, weir_value, warnings->count), warnings->count);
    if (!list.list.items)
        return false;
    for (size_t i = 0; i < warnings->count; i++)
        list.list.items[i] = weir_string(weir_arena_copy(arena, warnings->items[i]));
    if (!database->refused_change.code)
        return add_detail(row, arena, "settingsWarnings", list);
    weir_text refusal = weir_arena_copy(arena, weir_text_of(database->refused_change.message));
    if (!weir_text_is(row->state, "RETRYING") && !weir_text_is(row->state, "FAILED"))
        row->last_error = refusal;
    return add_detail(row, arena, "settingsWarnings", list) &&
           add_detail(row, arena, "settingsError", weir_string(refusal));
}

static bool report_no_settings(const weir_database *database, weir_arena *arena, weir_flow_rows *rows, weir_error *err)
{
    weir_flow_row row = {.name = WEIR_TEXT("source"),
                         .kind = WEIR_TEXT("source"),
                         .state = weir_text_of(weir_flow_state_name(WEIR_STOPPED))};
    weir_text advice = weir_arena_printf(arena, "Weir has no settings. Put kafka.bootstrap.servers=<host>:<port> in %s",
                                         database->settings_file.text);
    return (add_detail(&row, arena, "advice", weir_string(advice)) && WEIR_PUSH(arena, *rows, row)) ||
           weir_fail_memory(err);
}

static bool report_connectors(weir_database *database, weir_arena *arena, weir_flow_rows *rows, weir_error *err)
{
    WEIR_LOCKED(&database->lock);
    return weir_connectors_report(&database->configuration->connectors, arena, rows, err);
}

bool weir_database_report(weir_database *database, weir_arena *arena, weir_flow_rows *rows, weir_error *err)
{
    return (database->source ? weir_source_report(database->source, arena, rows, err)
                             : report_no_settings(database, arena, rows, err)) &&
           (add_settings(database, arena, &rows->items[rows->count - 1]) || weir_fail_memory(err)) &&
           weir_source_connectors_report(&database->source_connectors, arena, rows, err) &&
           (!database->sinks || weir_sinks_report(database->sinks, arena, rows, err)) &&
           report_connectors(database, arena, rows, err) &&
           weir_functions_report(&database->functions, arena, rows, err);
}

static bool yield_status(weir_call *call)
{
    weir_flow_rows rows = {0};
    if (!weir_database_report(call->database, &call->arena, &rows, call->err))
        return false;
    WEIR_EACH (row, rows) {
        if (row->since != 0 && !add_detail(row, &call->arena, "since", weir_integer(row->since)))
            return weir_fail_memory(call->err);
        weir_value outputs[] = {
            weir_string(row->name),     weir_string(row->kind),    weir_string(row->state),      weir_integer(row->lag),
            weir_integer(row->records), weir_integer(row->errors), weir_string(row->last_error), row->details};
        for (size_t i = 0; i < WEIR_COUNT(outputs); i++)
            weir_yield(call, outputs[i]);
    }
    return true;
}

const weir_procedure weir_status_procedures[] = {
    {"streams.status", "",
     "name:STRING kind:STRING state:STRING lag:INTEGER records:INTEGER errors:INTEGER lastError:STRING details:MAP",
     "The state of the source and of each sink, with what is wrong and what to do about it.", 0, yield_status},
    {0},
};
