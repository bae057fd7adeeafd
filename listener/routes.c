#include "listener/routes.h"

#include "core/document/descriptor.h"
#include "core/json.h"
#include "core/kafka_options.h"
#include "core/scanner.h"

/* "|" and "*" would otherwise pass for parts of a name, and match nothing in silence. */
static const char delimiters[] = ":;,{}()[]*|";
static const char *const kind_names[] = {"nodes", "relationships"};

static bool scan_into(weir_scanner *in, const char *what, weir_texts *names)
{
    weir_text name;
    return weir_scan_name(in, delimiters, what, &name) &&
           (WEIR_PUSH(in->arena, *names, name) || weir_fail_memory(in->err));
}

static bool scan_filter(weir_scanner *in, weir_rule *rule)
{
    bool everything = false;
    do {
        if (weir_scan(in, "*"))
            everything = true;
        else if (!scan_into(in, "a property name", weir_scan(in, "-") ? &rule->excluded : &rule->included))
            return false;
    } while (weir_scan(in, ","));
    if (everything)
        rule->included.count = 0;
    return weir_scan_expect(in, "}");
}

static bool scan_rule(weir_scanner *in, bool relationships, weir_rule *rule)
{
    if (!weir_scan(in, "*")) {
        weir_scan(in, ":");
        do {
            if (!scan_into(in, relationships ? "a relationship type" : "a label", &rule->names))
                return false;
        } while (!relationships && weir_scan(in, ":"));
    }
    return !weir_scan(in, "{") || scan_filter(in, rule);
}

static bool list_once(weir_route_list *list, weir_route *route, weir_arena *arena)
{
    WEIR_EACH (listed, *list)
        if (*listed == route)
            return true;
    return WEIR_PUSH(arena, *list, route);
}

static bool index_under(weir_map *by_name, weir_text name, weir_route *route, weir_arena *arena)
{
    weir_map_entry *entry = weir_map_entry_for(by_name, arena, name);
    if (entry && !entry->value)
        entry->value = WEIR_NEW(arena, weir_route_list, 1);
    return entry && entry->value && list_once(entry->value, route, arena);
}

static bool add_rule(weir_routes *routes, weir_route *route, bool relationships, const weir_rule *rule,
                     weir_arena *arena)
{
    weir_map *by_name = &routes->by_name[relationships];
    WEIR_EACH (name, rule->names)
        if (!index_under(by_name, *name, route, arena))
            return false;
    return (rule->names.count > 0 || index_under(by_name, WEIR_TEXT(""), route, arena)) &&
           WEIR_PUSH(arena, route->rules[relationships], *rule);
}

static weir_route *route_for(weir_routes *routes, weir_text topic, weir_arena *arena)
{
    weir_map_entry *entry = weir_map_entry_for(&routes->by_topic, arena, topic);
    if (!entry || entry->value)
        return entry ? entry->value : NULL;
    weir_route *route = WEIR_NEW(arena, weir_route, 1);
    if (!route || !WEIR_PUSH(arena, routes->all, route))
        return NULL;
    route->topic = entry->key;
    entry->value = route;
    return route;
}

static bool add_rules(weir_routes *routes, weir_route *route, bool relationships, weir_scanner *in)
{
    do {
        weir_rule rule = {0};
        if (!scan_rule(in, relationships, &rule))
            return false;
        if (!add_rule(routes, route, relationships, &rule, in->arena))
            return weir_fail_memory(in->err);
    } while (weir_scan(in, ";") && !weir_scan_at_end(in));
    if (!weir_scan_at_end(in))
        return weir_scan_fail(in, "\";\" (put a name with blanks or punctuation in backticks)");
    weir_text *text = &route->texts[relationships];
    bool joined = text->size > 0 && text->data[text->size - 1] != ';';
    *text = weir_arena_printf(in->arena, "%.*s%s%.*s", WEIR_ALL(*text), joined ? ";" : "",
                              WEIR_ALL(weir_text_trim(in->whole)));
    return text->data || weir_fail_memory(in->err);
}

weir_route *weir_routes_add(weir_routes *routes, weir_text topic, bool relationships, weir_text rules,
                            weir_arena *arena, weir_error *err)
{
    if (!weir_topic_check_name(topic, err))
        return NULL;
    weir_route *route = route_for(routes, topic, arena);
    return (route ? add_rules(routes, route, relationships, &(weir_scanner){rules, rules, arena, err})
                  : weir_fail_memory(err))
               ? route
               : NULL;
}

bool weir_routes_add_documents(weir_routes *routes, weir_text topic, weir_text descriptor, weir_arena *arena,
                               weir_error *err)
{
    if (!weir_topic_check_name(topic, err) || !weir_descriptor_parse(descriptor, arena, &(weir_descriptor){0}, err))
        return false;
    if (weir_routes_find(routes, topic))
        return weir_fail(err, WEIR_EDATA, "a topic of documents can take nothing else");
    weir_route *route = route_for(routes, topic, arena);
    if (!route || !WEIR_PUSH(arena, routes->of_documents, route))
        return weir_fail_memory(err);
    route->descriptor = descriptor;
    return true;
}

weir_route *weir_routes_select(weir_routes *routes, weir_text topic, const weir_value *spec, weir_arena *arena,
                               weir_error *err)
{
    if (!weir_topic_check_name(topic, err))
        return NULL;
    weir_route *route = route_for(routes, topic, arena);
    size_t known = route ? route->selectors.count : 0;
    bool ok = route && WEIR_PUSH(arena, route->specs, *spec);
    if (ok && !weir_selectors_read(spec, arena, &route->selectors, err))
        return NULL;
    for (size_t i = known; ok && i < route->selectors.count; i++) {
        const weir_change_selector *selector = &route->selectors.items[i];
        ok = add_rule(routes, route, selector->relationship, &(weir_rule){.names = selector->entity.labels}, arena);
    }
    return ok || weir_fail_memory(err) ? route : NULL;
}

static void put_selection(weir_buffer *out, const weir_route *route)
{
    weir_put_printf(out, ",\"key\":%d,\"entityEvent\":%s,\"selectors\":", (int)route->key_strategy,
                    route->entity_event ? "true" : "false");
    weir_json_put(out, &(weir_value){.kind = WEIR_LIST, .list = {route->specs.items, route->specs.count}});
}

static bool read_selection(const weir_member *topic, weir_arena *arena, weir_routes *routes, weir_error *err)
{
    weir_list specs = weir_as_list(weir_field(&topic->value, "selectors"));
    WEIR_EACH (spec, specs) {
        weir_route *route = weir_routes_select(routes, topic->name, spec, arena, err);
        if (!route)
            return false;
        route->key_strategy = (weir_key_strategy)weir_as_integer(weir_field(&topic->value, "key"));
        route->entity_event = weir_is_true(weir_field(&topic->value, "entityEvent"));
    }
    return true;
}

weir_route *weir_routes_find(const weir_routes *routes, weir_text topic)
{
    return weir_map_get(&routes->by_topic, topic);
}

void weir_routes_put_json(weir_buffer *out, const weir_routes *routes)
{
    weir_put_printf(out, "{\"compact\":%s,\"topics\":{", routes->compact ? "true" : "false");
    WEIR_EACH (route, routes->all) {
        weir_json_put_name(out, (*route)->topic);
        weir_put_printf(out, "{\"allKeys\":%s", (*route)->all_keys ? "true" : "false");
        if ((*route)->specs.count > 0)
            put_selection(out, *route);
        for (size_t kind = 0; kind < 2; kind++)
            if ((*route)->texts[kind].data)
                weir_json_put_string_member(out, kind_names[kind], (*route)->texts[kind]);
        if ((*route)->descriptor.data)
            weir_json_put_string_member(out, "documents", (*route)->descriptor);
        weir_put_u8(out, '}');
    }
    weir_put_string(out, "}}");
}

bool weir_routes_from_json(const weir_value *json, weir_arena *arena, weir_routes *routes, weir_error *err)
{
    *routes = (weir_routes){.compact = weir_is_true(weir_field(json, "compact"))};
    weir_members topics = weir_as_members(weir_field(json, "topics"));
    WEIR_EACH (topic, topics) {
        if (!read_selection(topic, arena, routes, err))
            return false;
        weir_text descriptor = weir_as_text(weir_field(&topic->value, "documents"));
        if (descriptor.data && !weir_routes_add_documents(routes, topic->name, descriptor, arena, err))
            return false;
        for (size_t kind = 0; kind < 2; kind++) {
            weir_text rules = weir_as_text(weir_field(&topic->value, kind_names[kind]));
            if (!rules.data)
                continue;
            weir_route *route = weir_routes_add(routes, topic->name, kind == 1, rules, arena, err);
            if (!route)
                return false;
            route->all_keys = weir_is_true(weir_field(&topic->value, "allKeys"));
        }
    }
    return true;
}

static bool match_name(const weir_map *by_name, weir_text name, weir_arena *arena, weir_route_list *matches)
{
    const weir_route_list *found = weir_map_get(by_name, name);
    bool first = matches->count == 0;
    for (size_t i = 0; found && i < found->count; i++)
        if (first ? !WEIR_PUSH(arena, *matches, found->items[i]) : !list_once(matches, found->items[i], arena))
            return false;
    return true;
}

bool weir_routes_match(const weir_routes *routes, const weir_change *change, weir_arena *arena,
                       weir_route_list *matches)
{
    const weir_map *by_name = &routes->by_name[change->is_relationship];
    *matches = (weir_route_list){0};
    bool ok = match_name(by_name, WEIR_TEXT(""), arena, matches);
    WEIR_EACH (label, change->before.labels)
        ok = ok && match_name(by_name, *label, arena, matches);
    if (change->after.labels.items != change->before.labels.items)
        WEIR_EACH (label, change->after.labels)
            ok = ok && match_name(by_name, *label, arena, matches);
    return ok;
}

static bool rule_takes(const weir_rule *rule, const weir_texts *labels)
{
    WEIR_EACH (name, rule->names)
        if (weir_texts_contain(labels, *name))
            return true;
    return rule->names.count == 0;
}

bool weir_route_takes(const weir_route *route, bool relationship, const weir_texts *labels)
{
    WEIR_EACH (rule, route->rules[relationship])
        if (rule_takes(rule, labels))
            return true;
    return false;
}

bool weir_filter_add(weir_filter *filter, const weir_route *route, bool relationship, const weir_texts *labels,
                     weir_arena *arena)
{
    if (!route)
        return true;
    WEIR_EACH (rule, route->rules[relationship])
        if (rule->included.count + rule->excluded.count > 0 && (!labels || rule_takes(rule, labels)) &&
            !WEIR_PUSH(arena, *filter, rule))
            return false;
    return true;
}

bool weir_filter_shows(const weir_filter *filter, weir_text name)
{
    WEIR_EACH (rule, *filter)
        if (weir_texts_contain(&(*rule)->excluded, name) ||
            ((*rule)->included.count > 0 && !weir_texts_contain(&(*rule)->included, name)))
            return false;
    return true;
}

bool weir_filter_apply(const weir_filter *filter, weir_members *properties, weir_arena *arena)
{
    if (filter->count == 0)
        return true;
    weir_members shown = {WEIR_NEW(arena, weir_member, properties->count), 0};
    if (!shown.items)
        return false;
    WEIR_EACH (property, *properties)
        if (weir_filter_shows(filter, property->name))
            shown.items[shown.count++] = *property;
    *properties = shown;
    return true;
}
