/* A connector's configuration, from JSON or Cypher and back. */
#include "procedures/connectors.h"

#include "procedures/procedure.h"
#include "sink/connector_keys.h"

enum { MAX_NAME_SIZE = 200, MAX_KEYS = 2000 };

static bool check_name(weir_text name, weir_error *err)
{
    bool legal = name.size > 0 && name.size <= MAX_NAME_SIZE;
    for (size_t i = 0; legal && i < name.size; i++)
        legal = (unsigned char)name.data[i] >= ' ' && name.data[i] != '/' && name.data[i] != '\x7f';
    return legal || weir_fail(err, WEIR_EDATA,
                              "a connector needs a name of 1 to %d bytes, with no \"/\" and no control characters",
                              MAX_NAME_SIZE);
}

/* Connect writes a list with commas between its items. */
static weir_text spell(const weir_value *value, weir_arena *arena)
{
    weir_list items = value->kind == WEIR_LIST ? value->list : (weir_list){(weir_value *)value, 1};
    weir_buffer joined = {0};
    WEIR_EACH (item, items) {
        weir_text spelling = weir_value_spelling(item, arena);
        weir_put_string(&joined, item == items.items ? "" : ",");
        weir_put_text(&joined, spelling);
        joined.failed |= !spelling.data;
    }
    weir_text text = joined.failed ? WEIR_NO_TEXT : weir_arena_copy(arena, weir_text_trim(weir_buffer_text(&joined)));
    weir_buffer_free(&joined);
    return text;
}

static bool add(weir_connector *connector, const weir_member *member, const char *origin, weir_arena *arena,
                weir_error *err)
{
    weir_property property = {weir_arena_copy(arena, weir_text_trim(member->name)), spell(&member->value, arena),
                              .origin = origin};
    if (!property.key.data || !property.value.data)
        return weir_fail_memory(err);
    if (strlen(property.key.data) != property.key.size || strlen(property.value.data) != property.value.size)
        return weir_fail(err, WEIR_EDATA, "%s: a setting cannot hold the character U+0000", origin);
    if (member->value.kind == WEIR_MAP)
        return weir_fail(err, WEIR_EDATA, "%s: %s: expected text, not a map", origin, property.key.data);
    if (weir_properties_find(&connector->config, property.key))
        return weir_fail(err, WEIR_EDATA, "%s: %s: it is given twice", origin, property.key.data);
    /* A password for Bolt is of no use here, so it is not kept. */
    if (weir_connector_key_is_remote(property.key) && weir_connector_holds_secret(&property))
        property.value = WEIR_TEXT(WEIR_MASK);
    return WEIR_PUSH(arena, connector->config, property) || weir_fail_memory(err);
}

bool weir_connector_read(weir_text name, const weir_value *config, weir_text file, weir_arena *arena,
                         weir_connector *connector, weir_error *err)
{
    weir_text inner = weir_text_trim(weir_as_text(weir_field(config, "name")));
    name = name.data ? weir_text_trim(name) : inner;
    if (!check_name(name, err))
        return false;
    if (inner.data && !weir_text_equal(inner, name))
        return weir_fail(err, WEIR_EDATA, "the name \"%.*s\" in the config is not the connector's, \"%.*s\"",
                         WEIR_SHOW(inner), WEIR_SHOW(name));
    if (config->kind != WEIR_MAP || config->map.count > MAX_KEYS)
        return weir_fail(err, WEIR_EDATA, "a connector's config must be a map of at most %d keys", MAX_KEYS);
    *connector = (weir_connector){.name = weir_arena_copy(arena, name), .file = file};
    const char *origin = file.data ? file.data : weir_arena_printf(arena, "connector %.*s", WEIR_ALL(name)).data;
    if (!connector->name.data || !origin)
        return weir_fail_memory(err);
    WEIR_EACH (member, config->map)
        if (member->value.kind != WEIR_NULL && !add(connector, member, origin, arena, err))
            return false;
    return inner.data || add(connector, &(weir_member){WEIR_TEXT("name"), weir_string(name)}, origin, arena, err);
}

bool weir_connector_read_document(const weir_value *document, weir_text file, weir_arena *arena,
                                  weir_connector *connector, weir_error *err)
{
    const weir_value *config = weir_field(document, "config");
    weir_text state = weir_as_text(weir_field(document, "initial_state"));
    if (state.data && !weir_text_is_loosely(state, "RUNNING"))
        return weir_fail(err, WEIR_EDATA, "initial_state can only be RUNNING");
    return weir_connector_read(weir_as_text(weir_field(document, "name")), config->kind ? config : document, file,
                               arena, connector, err);
}

bool weir_connector_holds_secret(const weir_property *property)
{
    /* A topic's name may well have "pass" in it. */
    weir_text rest = property->key;
    bool names_topic = weir_text_take_prefix(&rest, "neo4j.") && weir_text_contains(property->key, ".topic.");
    return !names_topic && weir_property_is_secret(property);
}

bool weir_connector_show(const weir_connector *connector, weir_arena *arena, weir_value *config, weir_error *err)
{
    *config = weir_map_of(WEIR_NEW(arena, weir_member, connector->config.count), 0);
    if (!config->map.items)
        return weir_fail_memory(err);
    WEIR_EACH (property, connector->config)
        config->map.items[config->map.count++] = (weir_member){
            property->key, weir_string(weir_connector_holds_secret(property) ? WEIR_TEXT(WEIR_MASK) : property->value)};
    return true;
}
