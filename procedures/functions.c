#include "procedures/functions.h"

#define KEY_PREFIX "streams.function."

typedef struct {
    weir_functions *functions;
    const weir_graph *graph;
    const char *folder;
    weir_arena arena;
    weir_declared_functions declared;
} adoption;

void weir_functions_init(weir_functions *functions)
{
    *functions = (weir_functions){0};
    weir_monitor_init(&functions->lock);
}

void weir_functions_release(weir_functions *functions)
{
    weir_arena_free(&functions->arena);
}

static const weir_declared_function *find(const weir_declared_functions *declared, weir_text name)
{
    WEIR_EACH (each, *declared)
        if (weir_text_equal(each->name, name))
            return each;
    return NULL;
}

/* Request: the sized name and the function's address, or zero to remove it; then its sized description and what
 * weir_function_describe writes. */
static bool tell_cypher(const weir_graph *graph, const weir_declared_function *entry, const weir_function *function,
                        weir_error *err)
{
    WEIR_EXCHANGE(exchange);
    weir_put_sized(&exchange.request, entry->name);
    weir_put_i64(&exchange.request, (intptr_t)function);
    weir_put_sized(&exchange.request, entry->declaration);
    if (function)
        weir_function_describe(function, &exchange.request);
    return weir_graph_call(graph, WEIR_GRAPH_SET_FUNCTION, &exchange, err);
}

static bool check_name(weir_text name, weir_error *err)
{
    size_t parts = 0;
    for (weir_text part; weir_text_split(&name, '.', &part); parts++)
        if (part.size == 0)
            return weir_fail(err, WEIR_EDATA, "the name has an empty part");
    return parts > 1 || weir_fail(err, WEIR_EDATA, "Neo4j wants a name with a dot in it, such as math.erf");
}

static bool define(adoption *in, const weir_property *property, weir_declared_function *entry, weir_error *err)
{
    weir_text origin = weir_text_of(property->origin);
    if (weir_text_take_prefix(&origin, "the variable "))
        return weir_fail(err, WEIR_EDATA, "a function can be declared only in streams.conf");
    weir_function *function =
        check_name(entry->name, err) ? weir_function_load(entry->declaration, in->folder, err) : NULL;
    if (!function)
        return false;
    /* Once Cypher has it, it is never freed: a query keeps the functions that it began with, and may outlast us. */
    if (tell_cypher(in->graph, entry, function, err))
        entry->function = function;
    else
        weir_function_free(function);
    return entry->function != NULL;
}

static bool adopt_one(adoption *in, const weir_property *property, weir_text name)
{
    const weir_declared_function *old = find(&in->functions->declared, name);
    weir_declared_function entry = {.name = weir_arena_copy(&in->arena, name),
                                    .declaration = weir_arena_copy(&in->arena, property->value)};
    if (!entry.name.data || !entry.declaration.data)
        return false;
    weir_error err;
    if (old && old->function && weir_text_equal(old->declaration, entry.declaration)) {
        entry.function = old->function;
    } else if (!define(in, property, &entry, &err)) {
        entry.problem = weir_arena_printf(&in->arena, "%s: %s: %s", property->origin, property->key.data, err.message);
        if (!entry.problem.data)
            return false;
        if (!old || !weir_text_equal(old->problem, entry.problem))
            weir_report(in->graph, WEIR_ERROR, "%s", entry.problem.data);
    }
    return WEIR_PUSH(&in->arena, in->declared, entry);
}

bool weir_functions_adopt(weir_functions *functions, const weir_graph *graph, const weir_properties *properties,
                          const char *folder, weir_error *err)
{
    adoption in = {.functions = functions, .graph = graph, .folder = folder};
    WEIR_EACH (property, *properties) {
        weir_text name = property->key;
        if (weir_text_take_prefix(&name, KEY_PREFIX) && !adopt_one(&in, property, name)) {
            weir_arena_free(&in.arena);
            return weir_fail_memory(err);
        }
    }
    WEIR_EACH (old, functions->declared) {
        const weir_declared_function *new = find(&in.declared, old->name);
        if (old->function && !(new && new->function) && !tell_cypher(graph, old, NULL, err))
            weir_report(graph, WEIR_WARNING, "cannot remove the function %s: %s", old->name.data, err->message);
    }
    WEIR_LOCKED(&functions->lock);
    weir_arena_free(&functions->arena);
    functions->arena = in.arena;
    functions->declared = in.declared;
    return true;
}

bool weir_functions_report(weir_functions *functions, weir_arena *arena, weir_flow_rows *rows, weir_error *err)
{
    WEIR_LOCKED(&functions->lock);
    WEIR_EACH (entry, functions->declared) {
        if (entry->function)
            continue;
        weir_flow_row row = {.name = weir_arena_copy(arena, entry->name),
                             .kind = WEIR_TEXT("function"),
                             .state = weir_text_of(weir_flow_state_name(WEIR_FAILED)),
                             .last_error = weir_arena_copy(arena, entry->problem),
                             .errors = 1,
                             .details = weir_map_of(NULL, 0)};
        if (!row.name.data || !row.last_error.data || !WEIR_PUSH(arena, *rows, row))
            return weir_fail_memory(err);
    }
    return true;
}
