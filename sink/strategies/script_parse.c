/*   script  = { ("MATCH" | "CREATE") pattern { "," pattern } | "MERGE" pattern { "ON" ("CREATE" | "MATCH") set } | set
 * } pattern = "(" [variable] { ":" label } [map] ")" | "(" variable ")" arrow "(" variable ")" set     = "SET" item {
 * "," item } item    = variable ( "." name "=" term | "=" term | "+=" term | ":" label { ":" label } ) term    = part {
 * "." name } | 'text' | integer | "true" | "false" | "null" */
#include "core/scanner.h"
#include "sink/strategies/script.h"

enum { MOST_LINES = 64 };

typedef struct {
    weir_scanner scanner;
    const weir_strategy_spec *spec;
    weir_script *script;
} parser;

static weir_text take_word(parser *in)
{
    weir_text *rest = &in->scanner.rest;
    *rest = weir_text_trim(*rest);
    weir_text word = {rest->data, 0};
    while (word.size < rest->size && weir_is_word_character(rest->data[word.size]))
        word.size++;
    *rest = weir_text_from(*rest, word.size);
    return word;
}

static bool keyword(parser *in, const char *expected)
{
    weir_text before = in->scanner.rest;
    if (weir_text_is_loosely(take_word(in), expected))
        return true;
    in->scanner.rest = before;
    return false;
}

static bool symbol(parser *in, const char *expected)
{
    return weir_scan(&in->scanner, expected);
}

static bool name(parser *in, weir_text *text)
{
    if (weir_scan_sees(&in->scanner, "`"))
        return weir_scan_name(&in->scanner, "", "", text);
    *text = take_word(in);
    return text->size > 0;
}

static int binding_named(const parser *in, weir_text text)
{
    for (int i = 0; i < WEIR_BINDINGS; i++)
        if (weir_text_equal(in->spec->bindings[i], text))
            return i;
    return -1;
}

static bool find_variable(const parser *in, weir_text variable, size_t *line)
{
    for (*line = 0; variable.size > 0 && *line < in->script->count; ++*line)
        if (weir_text_equal(in->script->items[*line].variable, variable))
            return true;
    return false;
}

static bool constant(parser *in, weir_value *value)
{
    weir_text text;
    if (symbol(in, "'") || symbol(in, "\"")) {
        weir_text *rest = &in->scanner.rest;
        if (!weir_text_split(rest, rest->data[-1], &text) || !rest->data)
            return false;
        *value = weir_string(text);
        return true;
    }
    text = take_word(in);
    int word = weir_text_choice(text, (const char *const[]){"false", "true", "null", NULL});
    *value = word == 2 ? (weir_value){0} : word >= 0 ? weir_boolean(word) : weir_integer(0);
    return word >= 0 || (weir_text_to_integer(text, &value->integer) && (text.size == 1 || text.data[0] != '0'));
}

static bool term(parser *in, weir_text property, weir_script_line *line)
{
    WEIR_EACH (other, line->terms)
        if (weir_text_equal(other->property, property))
            return false;
    weir_term made = {.property = property};
    weir_text before = in->scanner.rest;
    weir_text step;
    int source = name(in, &step) ? binding_named(in, step) : -1;
    made.is_constant = source < 0;
    if (made.is_constant) {
        in->scanner.rest = before;
        return constant(in, &made.constant) && WEIR_PUSH(in->scanner.arena, line->terms, made);
    }
    made.source = (weir_binding)source;
    while (symbol(in, "."))
        if (!name(in, &step) || !WEIR_PUSH(in->scanner.arena, made.path, step))
            return false;
    return WEIR_PUSH(in->scanner.arena, line->terms, made);
}

static bool labels(parser *in, weir_texts *found)
{
    for (weir_text label; symbol(in, ":");)
        if (!name(in, &label) || !WEIR_PUSH(in->scanner.arena, *found, label))
            return false;
    return true;
}

/* What stands between round or square brackets. */
static bool filling(parser *in, weir_script_line *line)
{
    name(in, &line->variable);
    if (!labels(in, &line->model.step.selector.labels))
        return false;
    if (!symbol(in, "{") || symbol(in, "}"))
        return true;
    do {
        weir_text property;
        if (!name(in, &property) || !symbol(in, ":") || !term(in, property, line))
            return false;
    } while (symbol(in, ","));
    return symbol(in, "}");
}

static bool add(parser *in, const weir_script_line *line)
{
    size_t earlier = 0;
    return in->script->count < MOST_LINES && !find_variable(in, line->variable, &earlier) &&
           (line->variable.size == 0 || binding_named(in, line->variable) < 0) &&
           WEIR_PUSH(in->scanner.arena, *in->script, *line);
}

/* A MATCH of relationships is not taken: several in one clause must differ from each other. */
static bool relationship(parser *in, size_t first, weir_finding finding)
{
    weir_script_line line = {.model.step = {.on_relationships = true, .finding = finding}};
    bool leftward = symbol(in, "<");
    weir_text second;
    line.model.ends[leftward] = first;
    return finding != WEIR_MATCH && symbol(in, "-") && symbol(in, "[") && filling(in, &line) && symbol(in, "]") &&
           symbol(in, "-") && symbol(in, ">") != leftward && symbol(in, "(") && name(in, &second) && symbol(in, ")") &&
           find_variable(in, second, &line.model.ends[!leftward]) && line.model.step.selector.labels.count == 1 &&
           add(in, &line);
}

static bool pattern(parser *in, weir_finding finding)
{
    weir_script_line line = {.model.step.finding = finding};
    size_t declared = 0;
    if (!symbol(in, "(") || !filling(in, &line) || !symbol(in, ")"))
        return false;
    if (find_variable(in, line.variable, &declared))
        return line.terms.count + line.model.step.selector.labels.count == 0 && relationship(in, declared, finding);
    return (finding == WEIR_CREATE || line.terms.count > 0) && add(in, &line);
}

static bool item(parser *in, weir_occasion occasion, bool follows_property)
{
    weir_script_line line = {.model = {.only_edits = true, .occasion = occasion}};
    weir_edit *edit = &line.model.step.edit;
    weir_text text;
    if (!name(in, &text) || !find_variable(in, text, &line.model.subject))
        return false;
    if (weir_scan_sees(&in->scanner, ":"))
        return labels(in, &edit->added_labels) && add(in, &line);
    if (!symbol(in, ".")) {
        edit->replaces = !symbol(in, "+");
        return symbol(in, "=") && term(in, WEIR_NO_TEXT, &line) && add(in, &line);
    }
    if (!name(in, &text) || !symbol(in, "="))
        return false;
    weir_script_line *last = &in->script->items[in->script->count - 1];
    if (follows_property && last->model.subject == line.model.subject)
        return term(in, text, last);
    return term(in, text, &line) && add(in, &line);
}

static bool set(parser *in, weir_occasion occasion)
{
    for (bool follows_property = false; item(in, occasion, follows_property);) {
        if (!symbol(in, ","))
            return true;
        const weir_script_line *last = &in->script->items[in->script->count - 1];
        follows_property = last->terms.count > 0 && last->terms.items[0].property.data;
    }
    return false;
}

static bool clause(parser *in)
{
    if (keyword(in, "SET"))
        return set(in, WEIR_ALWAYS);
    if (keyword(in, "MERGE")) {
        bool ok = pattern(in, WEIR_MERGE);
        while (ok && keyword(in, "ON")) {
            bool created = keyword(in, "CREATE");
            ok = (created || keyword(in, "MATCH")) && keyword(in, "SET") &&
                 set(in, created ? WEIR_ON_CREATE : WEIR_ON_MATCH);
        }
        return ok;
    }
    bool creates = keyword(in, "CREATE");
    if (!creates && !keyword(in, "MATCH"))
        return false;
    do {
        if (!pattern(in, creates ? WEIR_CREATE : WEIR_MATCH))
            return false;
    } while (symbol(in, ","));
    return true;
}

void weir_script_parse(weir_text text, const weir_strategy_spec *spec, weir_arena *arena, weir_script *script)
{
    weir_error ignored;
    parser in = {{text, text, arena, &ignored}, spec, script};
    *script = (weir_script){0};
    /* Cypher resolves escapes before all else, wherever they are. */
    bool ok = !weir_text_contains(text, "\\");
    while (ok && !weir_scan_at_end(&in.scanner))
        ok = clause(&in);
    if (!ok)
        *script = (weir_script){0};
}
