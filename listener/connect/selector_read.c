#include "listener/connect/selector.h"

#include "core/json.h"
#include "core/scanner.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_SELECTORS = 1000 };

static const char delimiters[] = ":,{}()[]<>*|+'\"";

const char *const weir_operation_words[] = {"CREATE", "UPDATE", "DELETE", NULL};

static bool scan_into(weir_scanner *in, const char *what, weir_texts *names)
{
    weir_text name;
    return weir_scan_name(in, delimiters, what, &name) &&
           (WEIR_PUSH(in->arena, *names, name) || weir_fail_memory(in->err));
}

/* Cypher's escapes are JSON's and one more, so the text is respelt for the JSON reader. */
static bool scan_string(weir_scanner *in, char quote, weir_value *value)
{
    weir_buffer json = {0};
    weir_text rest = in->rest;
    size_t i = 0;
    weir_put_u8(&json, '"');
    for (; i < rest.size && rest.data[i] != quote; i++) {
        bool escaped = rest.data[i] == '\\' && i + 1 < rest.size;
        char c = rest.data[i += escaped];
        if (escaped ? c != '\'' : c == '"')
            weir_put_u8(&json, '\\');
        weir_put(&json, &c, 1);
    }
    weir_put_u8(&json, '"');
    weir_text kept = json.failed ? WEIR_NO_TEXT : weir_arena_copy(in->arena, weir_buffer_text(&json));
    weir_buffer_free(&json);
    if (!kept.data)
        return weir_fail_memory(in->err);
    if (i == rest.size || !weir_json_read(kept, in->arena, value, in->err))
        return weir_scan_fail(in, "a closed string with Cypher's escapes");
    in->rest = weir_text_from(rest, i + 1);
    return true;
}

/* `word` ends with a NUL. */
static bool read_number(weir_text word, weir_arena *arena, weir_value *value)
{
    static const char *const infinities[] = {"inf", "infinity", NULL};
    weir_text digits = word;
    int sign = weir_text_take_prefix(&digits, "-") ? -1 : 1;
    int base = weir_text_take_prefix(&digits, "0x") ? 16 : weir_text_take_prefix(&digits, "0o") ? 8 : 10;
    if (base != 10) {
        char *end = NULL;
        errno = 0;
        *value = weir_integer(digits.data[0] == '-' ? 0 : sign * strtoll(digits.data, &end, base));
        return errno == 0 && digits.size > 0 && end == digits.data + digits.size;
    }
    bool infinite = weir_text_choice(digits, infinities) >= 0;
    if (infinite || weir_text_is_loosely(digits, "nan")) {
        *value = weir_float(infinite ? sign * (double)INFINITY : (double)NAN);
        return true;
    }
    weir_text json = digits.data[0] == '.' ? weir_arena_printf(arena, "%s0%s", sign < 0 ? "-" : "", digits.data) : word;
    return json.data && weir_json_read(json, arena, value, &(weir_error){0}) &&
           (value->kind == WEIR_INTEGER || value->kind == WEIR_FLOAT);
}

static bool scan_scalar(weir_scanner *in, weir_value *value)
{
    static const char expected[] = "a number, a quoted string or a boolean";
    if (weir_scan(in, "'"))
        return scan_string(in, '\'', value);
    if (weir_scan(in, "\""))
        return scan_string(in, '"', value);
    weir_scanner before = *in;
    weir_text word;
    if (!weir_scan_name(in, ",{}[]", expected, &word))
        return false;
    *value = weir_boolean(weir_text_is_loosely(word, "true"));
    return value->boolean || weir_text_is_loosely(word, "false") || read_number(word, in->arena, value) ||
           weir_scan_fail(&before, expected);
}

/* No property holds a map or a list of lists, so no key could equal one. */
static bool scan_literal(weir_scanner *in, weir_value *value)
{
    if (!weir_scan(in, "["))
        return scan_scalar(in, value);
    WEIR_VECTOR(weir_value) items = {0};
    for (bool more = !weir_scan_sees(in, "]"); more; more = weir_scan(in, ",")) {
        if (!scan_scalar(in, value))
            return false;
        if (!WEIR_PUSH(in->arena, items, *value))
            return weir_fail_memory(in->err);
    }
    *value = weir_list_of(items.items, items.count);
    return weir_scan_expect(in, "]");
}

typedef struct {
    WEIR_VECTOR(weir_member) key;
    bool everything;
} item_list;

static bool scan_item(weir_scanner *in, weir_entity_filter *filter, item_list *items)
{
    if (weir_scan(in, "*"))
        return items->everything = true;
    if (weir_scan(in, "-"))
        return scan_into(in, "a property name", &filter->excluded);
    bool plus = weir_scan(in, "+");
    if (!scan_into(in, "a property name", &filter->included))
        return false;
    if (plus || !weir_scan(in, ":"))
        return true;
    weir_member member = {.name = filter->included.items[--filter->included.count]};
    return scan_literal(in, &member.value) && (WEIR_PUSH(in->arena, items->key, member) || weir_fail_memory(in->err));
}

static bool scan_properties(weir_scanner *in, weir_entity_filter *filter)
{
    item_list items = {0};
    if (!weir_scan(in, "{"))
        return true;
    do {
        if (!weir_scan_sees(in, "}") && !weir_scan_sees(in, ",") && !scan_item(in, filter, &items))
            return false;
    } while (weir_scan(in, ","));
    filter->key = (weir_members){items.key.items, items.key.count};
    if (items.everything)
        filter->included.count = 0;
    return weir_scan_expect(in, "}");
}

static bool scan_node(weir_scanner *in, weir_entity_filter *filter)
{
    if (!weir_scan_expect(in, "("))
        return false;
    while (weir_scan(in, ":"))
        if (!scan_into(in, "a label", &filter->labels))
            return false;
    return scan_properties(in, filter) && weir_scan_expect(in, ")");
}

static bool scan_link(weir_scanner *in, weir_entity_filter *filter)
{
    if (!weir_scan_expect(in, "-"))
        return false;
    if (weir_scan(in, "[") && ((weir_scan(in, ":") && !scan_into(in, "a relationship type", &filter->labels)) ||
                               !scan_properties(in, filter) || !weir_scan_expect(in, "]")))
        return false;
    return weir_scan_expect(in, "-");
}

static bool add(weir_scanner *in, weir_change_selectors *selectors, const weir_change_selector *selector)
{
    if (selectors->count >= MAX_SELECTORS)
        return weir_fail(in->err, WEIR_EDATA, "a topic can have %d selectors at most", MAX_SELECTORS);
    return WEIR_PUSH(in->arena, *selectors, *selector) || weir_fail_memory(in->err);
}

static bool scan_selector(weir_scanner *in, weir_change_selector selector, weir_change_selectors *selectors)
{
    weir_entity_filter *ends = selector.ends;
    weir_entity_filter first = {0};
    if (!scan_node(in, &first))
        return false;
    bool leftward = weir_scan(in, "<");
    selector.relationship = leftward || weir_scan_sees(in, "-");
    *(selector.relationship ? &ends[0] : &selector.entity) = first;
    if (!selector.relationship)
        return add(in, selectors, &selector);
    if (!scan_link(in, &selector.entity))
        return false;
    bool rightward = weir_scan(in, ">");
    if (!scan_node(in, &ends[1]))
        return false;
    if (ends[0].included.count + ends[0].excluded.count + ends[1].included.count + ends[1].excluded.count > 0)
        return weir_fail(in->err, WEIR_EDATA, "a relationship's ends take only labels and key filters, in \"%.*s\"",
                         WEIR_SHOW(in->whole));
    if ((rightward || !leftward) && !add(in, selectors, &selector))
        return false;
    ends[0] = ends[1];
    ends[1] = first;
    return (rightward && !leftward) || add(in, selectors, &selector);
}

static bool read_conditions(const weir_value *spec, weir_arena *arena, weir_change_selector *selector, weir_error *err)
{
    weir_text operation = weir_as_text(weir_field(spec, "operation"));
    *selector = (weir_change_selector){.operation = weir_text_choice(operation, weir_operation_words),
                                       .authenticated_user = weir_as_text(weir_field(spec, "authenticatedUser")),
                                       .executing_user = weir_as_text(weir_field(spec, "executingUser")),
                                       .metadata = weir_as_members(weir_field(spec, "txMetadata"))};
    weir_text rest = weir_as_text(weir_field(spec, "changesTo"));
    for (weir_text name; weir_text_split(&rest, ',', &name);)
        if (weir_text_trim(name).size > 0 && !WEIR_PUSH(arena, selector->changes_to, weir_text_trim(name)))
            return weir_fail_memory(err);
    return !operation.data || selector->operation >= 0 ||
           weir_fail(err, WEIR_EDATA, "the operation must be create, update or delete, and not %.*s",
                     WEIR_SHOW(operation));
}

bool weir_selectors_read(const weir_value *spec, weir_arena *arena, weir_change_selectors *selectors, weir_error *err)
{
    weir_text pattern = weir_as_text(weir_field(spec, "pattern"));
    weir_scanner in = {pattern, pattern, arena, err};
    weir_change_selector conditions;
    if (!read_conditions(spec, arena, &conditions, err))
        return false;
    do {
        if (!scan_selector(&in, conditions, selectors))
            return false;
    } while (weir_scan(&in, ","));
    return weir_scan_at_end(&in) || weir_scan_fail(&in, "\",\"");
}
