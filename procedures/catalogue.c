#include "core/wire.h"
#include "listener/connect/poller.h"
#include "procedures/procedure.h"

static const weir_procedure *const tables[] = {
    weir_publish_procedures,       weir_consume_procedures,  weir_status_procedures,      weir_source_procedures,
    weir_changes_procedures,       weir_sink_procedures,     weir_sink_errand_procedures, weir_connector_procedures,
    weir_configuration_procedures, weir_document_procedures,
};

/* NULL past the last. */
static const weir_procedure *procedure_at(size_t index)
{
    for (size_t i = 0; i < WEIR_COUNT(tables); i++)
        for (const weir_procedure *procedure = tables[i]; procedure->name; procedure++)
            if (index-- == 0)
                return procedure;
    return NULL;
}

void weir_catalogue_describe(weir_buffer *out)
{
    size_t count = 0;
    while (procedure_at(count))
        count++;
    weir_put_count(out, count);
    for (size_t i = 0; i < count; i++) {
        const weir_procedure *procedure = procedure_at(i);
        weir_put_count(out, procedure->flags & ~(unsigned)WEIR_GATED);
        weir_put_sized(out, weir_text_of(procedure->name));
        weir_put_sized(out, weir_text_of(procedure->description));
        weir_put_sized(out, weir_text_of(procedure->inputs));
        weir_put_sized(out, weir_text_of(procedure->outputs));
    }
}

static bool read_arguments(weir_call *call, const weir_procedure *procedure, weir_text encoded)
{
    size_t count = 0;
    for (const char *colon = strchr(procedure->inputs, ':'); colon; colon = strchr(colon + 1, ':'))
        count++;
    call->arguments = WEIR_NEW(&call->arena, weir_value, count);
    if (!call->arguments)
        return weir_fail_memory(call->err);
    weir_reader reader = {.rest = encoded};
    for (size_t i = 0; i < count; i++)
        if (!weir_wire_get(&reader, &call->arena, &call->arguments[i], call->err))
            return false;
    return true;
}

static bool passes_gate(const weir_configuration *configuration, weir_error *err)
{
    if (configuration->fault.code)
        return weir_fail(err, WEIR_EFATAL, "Weir's settings cannot be used: %s", configuration->fault.message);
    if (configuration->settings.all.count == 0)
        return weir_fail(err, WEIR_EFATAL,
                         "Weir has no settings. Name a broker in streams.conf, with kafka.bootstrap.servers");
    return configuration->procedures_enabled ||
           weir_fail(err, WEIR_EFATAL,
                     "this procedure is switched off. To use it, set streams.procedures.enabled=true");
}

bool weir_catalogue_call(weir_database *database, weir_transaction *transaction, size_t index, weir_text arguments,
                         weir_result *result, weir_error *err)
{
    const weir_procedure *procedure = procedure_at(index);
    result->stream = NULL;
    if (!procedure)
        return weir_fail(err, WEIR_EFATAL, "there is no procedure %zu", index);
    /* Those may wait for a sink to stop, which would be waiting for them. */
    if ((procedure->flags & WEIR_FOR_ADMINS) && weir_in_sink_writer)
        return weir_fail(err, WEIR_EFATAL, "a sink's template may not call %s", procedure->name);
    if ((procedure->flags & WEIR_FOR_ADMINS) && weir_in_poller())
        return weir_fail(err, WEIR_EFATAL, "a source's query may not call %s", procedure->name);
    if (!weir_database_enter(database, err))
        return false;
    weir_call call = {database, weir_database_configuration(database), transaction, .result = result, .err = err};
    bool ok = (!(procedure->flags & WEIR_GATED) || passes_gate(call.configuration, err)) &&
              read_arguments(&call, procedure, arguments) && procedure->run(&call) &&
              weir_buffer_check(&result->rows, err);
    weir_arena_free(&call.arena);
    weir_configuration_release(call.configuration);
    weir_database_leave(database);
    return ok;
}

bool weir_stream_next(weir_stream *stream, weir_buffer *rows, bool *ended, weir_error *err)
{
    *ended = false;
    if (!weir_database_enter(stream->database, err))
        return false;
    bool ok = stream->next(stream, rows, ended, err) && weir_buffer_check(rows, err);
    weir_database_leave(stream->database);
    return ok;
}

void weir_stream_close(weir_stream *stream, size_t handed)
{
    stream->close(stream, handed);
}
