#include "sink/strategies/template.h"

#include "core/scanner.h"
#include "core/wire.h"
#include "sink/strategies/script.h"

#include <stdatomic.h>

/* In a subquery, each record sees the writes of the one before, and is aggregated alone. The plain form is for the
 * templates that a subquery does not admit, and for those that want the whole batch. */
enum { UNSETTLED = -1, PER_RECORD, PLAIN, FORMS };

struct weir_template {
    weir_text queries[FORMS];
    weir_script script;
    atomic_int form;
    bool bound[WEIR_BINDINGS];
    bool wants_batch, takes_tombstones;
};

static bool mentions(weir_text text, weir_text name)
{
    for (size_t i = 0; name.size > 0 && i + name.size <= text.size; i++)
        if (memcmp(text.data + i, name.data, name.size) == 0 && (i == 0 || !weir_is_word_character(text.data[i - 1])) &&
            (i + name.size == text.size || !weir_is_word_character(text.data[i + name.size])))
            return true;
    return false;
}

bool weir_template_reads_envelope(const weir_template *template)
{
    return template->bound[WEIR_BIND_KEY] || template->bound[WEIR_BIND_HEADER];
}

/* Then a row is a list of the record's parts, and otherwise it is the value. */
static bool has_wide_rows(const weir_template *template)
{
    return weir_template_reads_envelope(template) || template->bound[WEIR_BIND_TIMESTAMP];
}

static void put_query(weir_buffer *out, const weir_template *template, const weir_strategy_spec *spec, weir_text text,
                      int form)
{
    bool wide = has_wide_rows(template);
    weir_put_printf(out, "UNWIND $%s AS __row %s", wide ? "__rows" : "events",
                    form == PER_RECORD ? "CALL { WITH __row " : "");
    const char *separator = "WITH";
    for (int i = 0; i < WEIR_BINDINGS; i++) {
        if (!template->bound[i])
            continue;
        weir_put_printf(out, "%s __row", separator);
        if (wide)
            weir_put_printf(out, "[%d]", i == WEIR_BIND_EVENT ? WEIR_BIND_VALUE : i);
        weir_put_string(out, " AS ");
        weir_put_cypher_name(out, spec->bindings[i]);
        separator = ",";
    }
    /* On lines of its own, since it may end with a comment. */
    weir_put_printf(out, "\n%.*s\n%s", WEIR_ALL(text), form == PER_RECORD ? "} RETURN count(*)" : "");
}

static bool bind_names(weir_template *template, const weir_strategy_spec *spec, weir_error *err)
{
    bool any = false;
    for (int i = 0; i < WEIR_BINDINGS; i++) {
        weir_text name = spec->bindings[i];
        any |= name.size > 0;
        template->bound[i] = mentions(spec->text, name);
        for (int j = 0; j < i && name.size > 0; j++) {
            if (!weir_text_equal(name, spec->bindings[j]))
                continue;
            if (i != WEIR_BIND_EVENT || j != WEIR_BIND_VALUE)
                return weir_fail(err, WEIR_EDATA, "two parts of the record are both named %.*s", WEIR_SHOW(name));
            template->bound[i] = false;
        }
    }
    return any || weir_fail(err, WEIR_EDATA, "a template needs a name for at least one part of the record");
}

static bool compose(weir_template *template, const weir_strategy_spec *spec, weir_arena *arena, weir_error *err)
{
    weir_text text = spec->text;
    while (weir_text_take_suffix(&text, ";"))
        text = weir_text_trim(text);
    if (text.size == 0 || memchr(text.data, 0, text.size))
        return weir_fail(err, WEIR_EDATA, "the template %s", text.size ? "holds a NUL character" : "is empty");
    if (!bind_names(template, spec, err))
        return false;
    atomic_init(&template->form, UNSETTLED);
    weir_script_parse(text, spec, arena, &template->script);
    template->wants_batch = mentions(text, WEIR_TEXT("$events"));
    template->takes_tombstones =
        spec->habits.every_tombstone || template->bound[WEIR_BIND_KEY] || template->bound[WEIR_BIND_VALUE];
    for (int form = 0; form < FORMS; form++) {
        weir_buffer query = {0};
        put_query(&query, template, spec, text, form);
        template->queries[form] = query.failed ? WEIR_NO_TEXT : weir_arena_copy(arena, weir_buffer_text(&query));
        weir_buffer_free(&query);
        if (!template->queries[form].data)
            return weir_fail_memory(err);
    }
    return true;
}

weir_template *weir_template_new(const weir_strategy_spec *spec, weir_arena *arena, weir_error *err)
{
    weir_template *template = WEIR_NEW(arena, weir_template, 1);
    return (template ? compose(template, spec, arena, err) : weir_fail_memory(err)) ? template : NULL;
}

/* Request: the sized query. Reply: each operator of its plan, parents first, as a sized name and sized details. */
static bool explain(weir_text query, const weir_graph *graph, weir_exchange *exchange, weir_error *err)
{
    weir_put_sized(&exchange->request, query);
    return weir_graph_call(graph, WEIR_GRAPH_EXPLAIN, exchange, err);
}

/* Neo4j gives a place in the query, whose first line is ours. */
static void correct_place(weir_error *err)
{
    char *place = strstr(err->message, " (line ");
    int64_t line = 0;
    weir_text rest = weir_text_of(place);
    weir_text number;
    weir_text column;
    if (!weir_text_take_prefix(&rest, " (line ") || !weir_text_split(&rest, ',', &number) ||
        !weir_text_to_integer(number, &line) || !weir_text_split(&rest, '(', &column))
        return;
    weir_error original = *err;
    column = weir_text_trim((weir_text){original.message + (column.data - err->message), column.size});
    weir_error_set(err, original.code, "%.*s (line %lld, %.*s)", (int)(place - err->message), original.message,
                   (long long)line - 1, WEIR_ALL(column));
}

bool weir_template_check(weir_template *template, const weir_graph *graph, weir_error *err)
{
    WEIR_EXCHANGE(exchange);
    for (int form = template->wants_batch ? PLAIN : PER_RECORD; form < FORMS; form++) {
        if (explain(template->queries[form], graph, &exchange, err)) {
            template->form = form;
            return true;
        }
        if (err->code != WEIR_EDATA)
            break;
    }
    correct_place(err);
    return false;
}

bool weir_template_settle(weir_template *template, const weir_graph *graph, weir_error *err)
{
    return template->form != UNSETTLED || weir_template_check(template, graph, err);
}

weir_text weir_template_query(const weir_template *template)
{
    return template->queries[template->form];
}

bool weir_template_read(const weir_template *template, const weir_reading *in, weir_work *work)
{
    if (in->record->tombstone && !template->takes_tombstones)
        return true;
    int parts = has_wide_rows(template) ? WEIR_BIND_EVENT : 1;
    weir_value *row = WEIR_MAKE(in, weir_value, (size_t)parts);
    work->row = row;
    for (int i = 0; row && i < parts; i++)
        if ((i == WEIR_BIND_VALUE || template->bound[i]) && !weir_reading_part(in, (weir_binding)i, &row[i]))
            return false;
    weir_script_read(&template->script, in, work);
    return row != NULL;
}

static void put_parameter(weir_buffer *out, const weir_batch *batch, size_t count, bool wide)
{
    weir_put_sized(out, weir_text_of(wide ? "__rows" : "events"));
    weir_put_count(out, count);
    for (size_t i = 0; i < batch->count; i++) {
        weir_value *row = batch->items[i]->row;
        weir_value list = weir_list_of(row, WEIR_BIND_EVENT);
        if (row)
            weir_wire_put(out, wide ? &list : row);
    }
}

/* Request: the sized query, then each parameter's sized name and its items. The first is the one that is unwound, and
 * the failed item is the last that was taken from it. */
bool weir_template_run(const weir_template *template, const weir_graph *graph, const weir_batch *batch,
                       weir_exchange *exchange, weir_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < batch->count; i++)
        count += batch->items[i]->row != NULL;
    if (count == 0)
        return true;
    weir_put_sized(&exchange->request, weir_template_query(template));
    put_parameter(&exchange->request, batch, count, has_wide_rows(template));
    if (has_wide_rows(template) && template->wants_batch)
        put_parameter(&exchange->request, batch, count, false);
    if (weir_graph_call(graph, WEIR_GRAPH_RUN, exchange, err))
        return true;
    for (int32_t i = 0; i <= exchange->failed_item && (size_t)i < batch->count; i++)
        exchange->failed_item += batch->items[i]->row == NULL;
    return false;
}

/* A scan's details are like "u:User", and those of the filter above it like "u.id = event.user AND u.age > 3". */
static bool advise_on_scan(weir_text scan, weir_text filter, weir_arena *arena, weir_texts *statements)
{
    weir_error ignored;
    weir_scanner scanner = {scan, scan, arena, &ignored};
    weir_text variable;
    weir_text label;
    if (!weir_scan_name(&scanner, ":", "", &variable) || !weir_scan(&scanner, ":") ||
        !weir_scan_name(&scanner, "", "", &label))
        return true;
    weir_texts keys = {0};
    for (scanner.rest = filter; !weir_scan_at_end(&scanner);) {
        weir_text name;
        weir_scan(&scanner, "cache[");
        if (weir_scan_name(&scanner, ".", "", &name) && weir_text_equal(name, variable) && weir_scan(&scanner, ".") &&
            weir_scan_name(&scanner, "]", "", &name) && (weir_scan(&scanner, "] = ") || weir_scan(&scanner, "= ")) &&
            !WEIR_PUSH(arena, keys, name))
            return false;
        const char *next = memmem(scanner.rest.data, scanner.rest.size, " AND ", 5);
        scanner.rest = weir_text_from(scanner.rest, next ? (size_t)(next - scanner.rest.data) + 5 : scanner.rest.size);
    }
    return keys.count == 0 || weir_advise_index(label, &keys, false, arena, statements);
}

bool weir_query_advise(weir_text query, const weir_graph *graph, weir_arena *arena, weir_texts *statements)
{
    WEIR_EXCHANGE(exchange);
    if (!explain(query, graph, &exchange, &(weir_error){0}))
        return true;
    weir_text filter = WEIR_NO_TEXT;
    while (exchange.answer.rest.size > 0) {
        weir_text name = weir_get_sized(&exchange.answer);
        weir_text details = weir_get_sized(&exchange.answer);
        if (filter.data && weir_text_take_prefix(&name, "NodeByLabelScan") &&
            !advise_on_scan(details, filter, arena, statements))
            return false;
        filter = weir_text_take_prefix(&name, "Filter") ? details : WEIR_NO_TEXT;
    }
    return true;
}
