#include "procedures/documents.h"

#include "core/document/view.h"
#include "core/json.h"
#include "procedures/descriptors.h"
#include "procedures/procedure.h"
#include "sink/document/load.h"
#include "sink/document/outline.h"

/* Two loads that share nodes can deadlock, and over HTTP no driver is there to try again. */
enum { HTTP_ATTEMPTS = 5 };

/* Documents need no broker, so these work with no settings at all. */
static const weir_descriptor *descriptor_for(const weir_database *database, const weir_configuration *configuration,
                                             const weir_value *given, weir_arena *arena, weir_error *err)
{
    weir_descriptor *descriptor = WEIR_NEW(arena, weir_descriptor, 1);
    bool ok = (configuration->procedures_enabled ||
               weir_fail(err, WEIR_EFATAL, "this is switched off. To use it, set streams.procedures.enabled=true")) &&
              (descriptor || weir_fail_memory(err)) &&
              weir_descriptor_find(given, &configuration->properties,
                                   weir_path_parent(database->settings_file.text).text, arena, descriptor, err);
    return ok ? descriptor : NULL;
}

static bool outline(const weir_descriptor *descriptor, weir_value document, const weir_value *key, weir_arena *arena,
                    weir_work *work, weir_error *err)
{
    weir_text spelt = WEIR_NO_TEXT;
    if (document.kind == WEIR_NULL)
        return weir_fail(err, WEIR_EDATA, "there is no document");
    if (key->kind != WEIR_NULL && !(spelt = weir_document_key_text(key, arena)).data)
        return weir_fail_memory(err);
    return weir_document_unquote(&document, arena, err) &&
           weir_document_outline(descriptor, &document, spelt, WEIR_NO_TEXT, arena, work, err);
}

static const weir_value *option_or_null(const weir_call *call, const char *name)
{
    static const weir_value null;
    const weir_value *option = weir_option(&call->arguments[1], name);
    return option ? option : &null;
}

static const weir_descriptor *descriptor_of_call(weir_call *call, const char *const *options)
{
    if (!weir_options_check(&call->arguments[1], options, call->err))
        return NULL;
    return descriptor_for(call->database, call->configuration, option_or_null(call, "descriptor"), &call->arena,
                          call->err);
}

static bool load(weir_call *call)
{
    const weir_descriptor *descriptor = descriptor_of_call(call, (const char *const[]){"descriptor", "key", NULL});
    weir_work work = {0};
    int64_t root = 0;
    if (!descriptor ||
        !outline(descriptor, call->arguments[0], option_or_null(call, "key"), &call->arena, &work, call->err) ||
        !weir_document_load_here(call->database->graph, &work, &root, call->err))
        return false;
    weir_yield(call, weir_integer(root));
    return true;
}

static bool get(weir_call *call)
{
    const weir_graph *graph = call->database->graph;
    const weir_descriptor *descriptor = descriptor_of_call(call, (const char *const[]){"descriptor", NULL});
    weir_value document = {0};
    bool ok = descriptor != NULL;
    if (ok && call->arguments[0].kind == WEIR_NODE) {
        WEIR_EXCHANGE(exchange);
        if (!weir_graph_join(graph, &exchange, call->err))
            return false;
        weir_document_view view;
        ok = weir_view_open(&view, graph, descriptor, call->arguments[0].entity->id, &call->arena, call->err) &&
             weir_view_read(&view, &document);
        weir_graph_leave(graph);
    }
    if (ok)
        weir_yield(call, document);
    return ok;
}

const weir_procedure weir_document_procedures[] = {
    {"streams.document.load", "document:ANY config:MAP?", "node:NODE",
     "Loads a map or a JSON text as a graph, and gives its root. Options: descriptor, key.", WEIR_WRITES, load},
    {"streams.document.get", "node:NODE config:MAP?", "document:MAP",
     "Gives the document that the graph holds at a node. Option: descriptor.", 0, get},
    {0},
};

static bool commit(const weir_graph *graph, const weir_work *work, weir_arena *arena, weir_error *err)
{
    weir_batch batch = {weir_strategy_new(&(weir_strategy_spec){.kind = WEIR_DOCUMENT}, arena, err), &work, .count = 1};
    weir_writer *writer = batch.strategy ? weir_writer_new(graph, err) : NULL;
    bool ok = false;
    for (int attempt = 0; writer && !ok && attempt < HTTP_ATTEMPTS && (attempt == 0 || err->code == WEIR_ERETRY);
         attempt++)
        ok = weir_writer_apply(writer, &batch, &(weir_outcome){0}, err);
    weir_writer_free(writer);
    return ok;
}

static weir_value parameter(weir_http_call *call, const char *name)
{
    weir_text query = call->query;
    weir_text value;
    return weir_string(weir_http_next_parameter(call, &query, name, &value) ? value : WEIR_NO_TEXT);
}

/* A misspelt "descriptor" would load the document in another form. */
static bool check_parameters(weir_http_call *call, weir_error *err)
{
    for (weir_text query = call->query, pair, name; weir_text_split(&query, '&', &pair);) {
        if (pair.size == 0 || !weir_text_split(&pair, '=', &name))
            continue;
        const char *known = weir_text_is(name, "key") ? "key" : weir_text_is(name, "descriptor") ? "descriptor" : NULL;
        if (!known || parameter(call, known).kind == WEIR_NULL)
            return weir_fail(err, WEIR_EDATA,
                             "the parameter \"%.*s\" is unknown or malformed. The parameters are: descriptor, key",
                             WEIR_SHOW(name));
    }
    return true;
}

bool weir_http_load_document(weir_http_call *call, weir_error *err)
{
    if (!check_parameters(call, err) || !weir_database_enter(call->database, err))
        return false;
    weir_configuration *configuration = weir_database_configuration(call->database);
    weir_value name = parameter(call, "descriptor");
    weir_value key = parameter(call, "key");
    weir_work work = {0};
    const weir_descriptor *descriptor = descriptor_for(call->database, configuration, &name, call->arena, err);
    bool ok = descriptor && outline(descriptor, call->body, &key, call->arena, &work, err) &&
              commit(call->database->graph, &work, call->arena, err);
    call->status = configuration->procedures_enabled ? call->status : 403;
    weir_configuration_release(configuration);
    weir_database_leave(call->database);
    if (!ok)
        return false;
    const weir_selector *root = &work.document->selectors.items[work.document->root->selector];
    weir_put_u8(&call->out, '{');
    weir_json_put_string_member(&call->out, "label", root->labels.items[0]);
    weir_json_put_name(&call->out, WEIR_TEXT("key"));
    weir_json_put_members(&call->out, root->keys);
    weir_put_u8(&call->out, '}');
    return true;
}
