#include "core/scanner.h"
#include "sink/strategies/pattern.h"

static const char delimiters[] = "(){}[]<>:,!*+";

/* With the other characters that Cypher takes for them, which word processors put in. */
static const char *const dashes[] = {"-",      "\u00AD", "\u2010", "\u2011", "\u2012", "\u2013", "\u2014",
                                     "\u2015", "\u2212", "\uFE58", "\uFE63", "\uFF0D", NULL};
static const char *const left_heads[] = {"<", "\u27E8", "\u3008", "\uFE64", "\uFF1C", NULL};
static const char *const right_heads[] = {">", "\u27E9", "\u3009", "\uFE65", "\uFF1E", NULL};

typedef struct {
    weir_scanner scanner;
    const weir_strategy_spec *spec;
    weir_pattern *pattern;
} parser;

static bool scan_any(weir_scanner *scanner, const char *const *tokens)
{
    while (*tokens && !weir_scan(scanner, *tokens))
        tokens++;
    return *tokens != NULL;
}

static bool refuse(const parser *in, const char *reason)
{
    return weir_fail(in->scanner.err, WEIR_EDATA, "%s in \"%.*s\"", reason, WEIR_SHOW(in->scanner.whole));
}

static void find_source(parser *in, weir_pattern_item *item)
{
    for (int source = 0; source < WEIR_BIND_EVENT && !item->explicit; source++) {
        weir_text prefix = in->spec->bindings[source];
        weir_text path = item->path;
        item->explicit = prefix.size > 0 && path.size >= prefix.size &&
                         memcmp(path.data, prefix.data, prefix.size) == 0 &&
                         (path.size == prefix.size || path.data[prefix.size] == '.');
        if (item->explicit) {
            item->source = (weir_binding)source;
            item->path = weir_text_from(path, WEIR_MIN(prefix.size + 1, path.size));
        }
    }
    in->pattern->reads_envelope |= item->source == WEIR_BIND_KEY || item->source == WEIR_BIND_HEADER ||
                                   (item->role == WEIR_ITEM_KEY && !item->explicit && in->spec->habits.keys_from_key);
}

static bool parse_item(parser *in, weir_pattern_part *part)
{
    weir_scanner *scanner = &in->scanner;
    if (weir_scan(scanner, "*")) {
        part->takes_rest = true;
        return true;
    }
    weir_pattern_item item = {.role = WEIR_ITEM_INCLUDE};
    if (weir_scan(scanner, "!"))
        item.role = WEIR_ITEM_KEY;
    else if (scan_any(scanner, dashes))
        item.role = WEIR_ITEM_EXCLUDE;
    else
        weir_scan(scanner, "+");
    if (!weir_scan_name(scanner, delimiters, "a field's name", &item.property) ||
        !weir_check_name(item.property, "a field's name", scanner->err))
        return false;
    item.path = item.property;
    if (item.role != WEIR_ITEM_EXCLUDE && weir_scan(scanner, ":") &&
        !weir_scan_name(scanner, delimiters, "a path in the record", &item.path))
        return false;
    find_source(in, &item);
    WEIR_EACH (other, part->items)
        if (item.role == WEIR_ITEM_KEY && other->role == WEIR_ITEM_KEY &&
            weir_text_equal(other->property, item.property))
            return refuse(in, "a key is named twice");
    part->keyed |= item.role == WEIR_ITEM_KEY;
    return WEIR_PUSH(scanner->arena, part->items, item) || weir_fail_memory(scanner->err);
}

static bool parse_items(parser *in, weir_pattern_part *part)
{
    if (!weir_scan(&in->scanner, "{") || weir_scan(&in->scanner, "}"))
        return true;
    do {
        if (!parse_item(in, part))
            return false;
    } while (weir_scan(&in->scanner, ","));
    return weir_scan(&in->scanner, "}") || weir_scan_fail(&in->scanner, "\",\" or \"}\"");
}

static bool parse_label(parser *in, weir_pattern_part *part, const char *what)
{
    weir_text label;
    weir_scan(&in->scanner, ":");
    return weir_scan_name(&in->scanner, delimiters, what, &label) && weir_check_name(label, what, in->scanner.err) &&
           (WEIR_PUSH(in->scanner.arena, part->labels, label) || weir_fail_memory(in->scanner.err));
}

static bool parse_node(parser *in, weir_pattern_part *node)
{
    weir_scanner *scanner = &in->scanner;
    bool bracketed = weir_scan(scanner, "(");
    for (bool more = !bracketed || !weir_scan_sees(scanner, "{"); more; more = weir_scan_sees(scanner, ":"))
        if (!parse_label(in, node, "a label"))
            return false;
    if (!parse_items(in, node) || (bracketed && !weir_scan_expect(scanner, ")")))
        return false;
    return node->keyed || refuse(in, "a node needs a key, such as {!id},");
}

static bool parse_relationship(parser *in, bool *leftward)
{
    weir_scanner *scanner = &in->scanner;
    weir_pattern_part *relationship = &in->pattern->relationship;
    *leftward = scan_any(scanner, left_heads);
    bool arrow = scan_any(scanner, dashes);
    if (*leftward && !arrow)
        return weir_scan_fail(scanner, "\"-\"");
    if ((arrow && !weir_scan_expect(scanner, "[")) || !parse_label(in, relationship, "a relationship's type") ||
        !parse_items(in, relationship))
        return false;
    if (!arrow)
        return true;
    if (!weir_scan_expect(scanner, "]") || (!scan_any(scanner, dashes) && !weir_scan_fail(scanner, "\"-\"")))
        return false;
    bool rightward = scan_any(scanner, right_heads);
    return *leftward != rightward || (!rightward && !in->spec->habits.strict) ||
           refuse(in, "a relationship needs one direction");
}

/* Works out what a part takes when it does not say. */
static bool settle(const parser *in, weir_pattern_part *part, bool is_end)
{
    bool includes = false;
    bool excludes = false;
    WEIR_EACH (item, part->items) {
        includes |= item->role == WEIR_ITEM_INCLUDE;
        excludes |= item->role == WEIR_ITEM_EXCLUDE;
    }
    if (includes && excludes && !part->takes_rest)
        return refuse(in, "exclusions mean nothing beside inclusions, without \"*\",");
    if (is_end && in->spec->habits.strict && (excludes || part->takes_rest))
        return refuse(in, "a relationship's end cannot have \"*\" or an exclusion");
    part->takes_rest = is_end ? excludes : part->takes_rest || !includes;
    return true;
}

static bool parse(parser *in)
{
    weir_pattern *pattern = in->pattern;
    weir_strategy_kind kind = in->spec->kind;
    if (!parse_node(in, &pattern->nodes[0]))
        return false;
    pattern->relates = kind == WEIR_ANY_PATTERN ? !weir_scan_at_end(&in->scanner) : kind == WEIR_RELATIONSHIP_PATTERN;
    bool leftward = false;
    if (pattern->relates && (!parse_relationship(in, &leftward) || !parse_node(in, &pattern->nodes[1])))
        return false;
    if (!weir_scan_at_end(&in->scanner))
        return weir_scan_fail(&in->scanner, pattern->relates ? "the end" : "the end of a node pattern");
    if (leftward) {
        weir_pattern_part end = pattern->nodes[0];
        pattern->nodes[0] = pattern->nodes[1];
        pattern->nodes[1] = end;
    }
    return settle(in, &pattern->nodes[0], pattern->relates) &&
           (!pattern->relates || (settle(in, &pattern->nodes[1], true) && settle(in, &pattern->relationship, false)));
}

const weir_pattern *weir_pattern_parse(const weir_strategy_spec *spec, weir_arena *arena, weir_error *err)
{
    parser in = {{spec->text, spec->text, arena, err}, spec, WEIR_NEW(arena, weir_pattern, 1)};
    return (in.pattern ? parse(&in) : weir_fail_memory(err)) ? in.pattern : NULL;
}
