/* streams.source.changes */
#include "core/json.h"
#include "core/wire.h"
#include "listener/preview.h"
#include "procedures/procedure.h"

#include <stdlib.h>

typedef struct {
    weir_stream stream;
    weir_preview *preview;
    weir_arena arena;
    weir_text topic; /* the only one to show, if present */
    weir_buffer *rows;
} viewer;

static bool put_json(weir_buffer *rows, weir_text json, weir_error *err)
{
    weir_arena arena = {0};
    weir_value value = {0};
    bool ok = !json.data || weir_json_read(json, &arena, &value, err);
    if (ok)
        weir_wire_put(rows, &value);
    weir_arena_free(&arena);
    return ok;
}

static bool put_row(void *context, weir_text topic, const weir_record *record, weir_error *err)
{
    const viewer *self = context;
    if (self->topic.data && !weir_text_equal(self->topic, topic))
        return true;
    weir_wire_put(self->rows, &(weir_value){.kind = WEIR_INTEGER, .integer = record->id.transaction});
    weir_wire_put(self->rows, &(weir_value){.kind = WEIR_STRING, .text = topic});
    return put_json(self->rows, record->key, err) && put_json(self->rows, record->value, err);
}

static bool next_rows(weir_stream *stream, weir_buffer *rows, bool *ended, weir_error *err)
{
    viewer *self = (viewer *)stream;
    self->rows = rows;
    return weir_preview_next(self->preview, put_row, self, ended, err);
}

static void close_viewer(weir_stream *stream, size_t handed)
{
    (void)handed;
    viewer *self = (viewer *)stream;
    if (self->preview)
        weir_preview_free(self->preview);
    weir_arena_free(&self->arena);
    free(self);
}

/* Rules that are given stand in for the settings' routes, so that one can be tried before it is set. */
static bool choose_routes(weir_call *call, weir_text topic, weir_routes *routes)
{
    static const char *const kinds[] = {"nodes", "relationships"};
    const weir_routes *present = &call->configuration->source.routes;
    *routes = (weir_routes){.compact = present->compact};
    for (size_t kind = 0; kind < WEIR_COUNT(kinds); kind++) {
        weir_text rules = WEIR_NO_TEXT;
        if (!weir_option_text(&call->arguments[0], kinds[kind], &rules, call->err) ||
            (rules.data && !weir_routes_add(routes, topic.data ? topic : WEIR_TEXT("trial"), kind == 1, rules,
                                            &call->arena, call->err)))
            return false;
    }
    if (routes->all.count == 0)
        *routes = *present;
    return !topic.data || weir_routes_find(routes, topic) ||
           weir_fail(call->err, WEIR_EDATA, "nothing is routed to the topic %.*s", WEIR_SHOW(topic));
}

static bool show_changes(weir_call *call)
{
    const weir_value *options = &call->arguments[0];
    weir_database *database = call->database;
    int64_t first = 0;
    int64_t last = INT64_MAX;
    weir_text topic = WEIR_NO_TEXT;
    weir_routes routes;
    if (!database->source || !weir_source_has_captured(database->source))
        return weir_fail(call->err, WEIR_EDATA, "change capture is off, so the log has no changes to show");
    if (!weir_options_check(options, (const char *const[]){"from", "to", "topic", "nodes", "relationships", NULL},
                            call->err) ||
        !weir_option_integer(options, "from", 1, INT64_MAX, &first, call->err) ||
        !weir_option_integer(options, "to", 1, INT64_MAX, &last, call->err) ||
        !weir_option_text(options, "topic", &topic, call->err) || !choose_routes(call, topic, &routes))
        return false;
    viewer *self = calloc(1, sizeof *self);
    if (!self)
        return weir_fail_memory(call->err);
    self->stream = (weir_stream){database, next_rows, close_viewer};
    self->topic = topic.data ? weir_arena_copy(&self->arena, topic) : topic;
    if (!topic.data || self->topic.data || weir_fail_memory(call->err))
        self->preview = weir_preview_new(database->graph, &routes, first, last, database->state_directory.text,
                                         &database->stopping, call->err);
    if (!self->preview) {
        close_viewer(&self->stream, 0);
        return false;
    }
    call->result->stream = &self->stream;
    return true;
}

const weir_procedure weir_changes_procedures[] = {
    {"streams.source.changes", "config:MAP?", "transaction:INTEGER topic:STRING key:ANY event:MAP",
     "The change events of the transactions {from} {to}, as the routes or the given {nodes} and {relationships} rules "
     "would send them.",
     WEIR_FOR_ADMINS, show_changes},
    {0},
};
