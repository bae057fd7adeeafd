#include "core/document/stored.h"

#include "core/json.h"
#include "core/wire.h"

#include <inttypes.h>
#include <stdlib.h>

bool weir_graph_join(const weir_graph *graph, weir_exchange *exchange, weir_error *err)
{
    if (weir_graph_call(graph, WEIR_GRAPH_JOIN, exchange, err))
        return true;
    err->code = err->code == WEIR_EDATA ? WEIR_ERETRY : err->code;
    return false;
}

void weir_graph_leave(const weir_graph *graph)
{
    WEIR_EXCHANGE(exchange);
    weir_graph_call(graph, WEIR_GRAPH_ROLLBACK, &exchange, &(weir_error){0});
}

/* Gives the `count` items after the version, or NULL if the property is not of that form. */
static bool open_mark(const weir_value *property, size_t count, weir_arena *arena, const weir_value **items,
                      weir_error *err)
{
    weir_value parsed;
    *items = NULL;
    if (!property || property->kind != WEIR_STRING)
        return true;
    if (!weir_json_read(property->text, arena, &parsed, err))
        return err->code == WEIR_EDATA;
    weir_list list = weir_as_list(&parsed);
    int64_t version = list.count > 0 ? weir_as_integer(list.items) : 0;
    if (version > WEIR_DOCUMENT_VERSION)
        return weir_fail(err, WEIR_EDATA, "a later release of Weir loaded this document (format %" PRId64 ")", version);
    if (version == WEIR_DOCUMENT_VERSION && list.count == count + 1)
        *items = list.items + 1;
    return true;
}

/* Anyone can edit a mark, and no sum of its numbers may overflow. */
static int64_t count_in(const weir_value *value)
{
    return WEIR_MIN(WEIR_MAX(weir_as_integer(value), 0), INT64_MAX / 2);
}

weir_stored_field *weir_stored_field_for(weir_stored_node *node, weir_text name, weir_arena *arena)
{
    weir_map_entry *entry = weir_map_entry_for(&node->fields_by_name, arena, name);
    if (!entry || entry->value)
        return entry ? entry->value : NULL;
    weir_stored_field *field = WEIR_NEW(arena, weir_stored_field, 1);
    if (!field || !WEIR_PUSH(arena, node->fields, field))
        return NULL;
    field->name = entry->key;
    entry->value = field;
    return field;
}

const weir_value *weir_stored_value(const weir_stored_node *node, weir_text name)
{
    static const weir_value absent;
    const weir_stored_field *field = weir_map_get(&node->fields_by_name, name);
    return field ? &field->value : &absent;
}

static bool read_node_mark(weir_stored_node *node, weir_arena *arena, weir_error *err)
{
    const weir_value *mark = NULL;
    if (!open_mark(weir_stored_value(node, WEIR_TEXT(WEIR_DOCUMENT_MARK)), 4, arena, &mark, err))
        return false;
    if (!mark)
        return true;
    node->marked = true;
    node->origin = (weir_node_origin)(count_in(&mark[0]) % (WEIR_OWNED + 1));
    node->last_serial = count_in(&mark[1]);
    weir_members claims = weir_as_members(&mark[2]);
    WEIR_EACH (claim, claims) {
        weir_stored_field *field = weir_stored_field_for(node, claim->name, arena);
        if (!field)
            return weir_fail_memory(err);
        field->loaded = true;
        field->claims = count_in(&claim->value);
    }
    weir_list texts = weir_as_list(&mark[3]);
    WEIR_EACH (name, texts) {
        weir_stored_field *field = weir_map_get(&node->fields_by_name, weir_as_text(name));
        if (field)
            field->as_json = true;
    }
    return true;
}

bool weir_stored_from(const weir_image *image, weir_arena *arena, weir_stored_node *node, weir_error *err)
{
    *node = (weir_stored_node){.exists = true, .labels = image->labels};
    WEIR_EACH (property, image->properties) {
        weir_stored_field *field = weir_stored_field_for(node, property->name, arena);
        if (!field)
            return weir_fail_memory(err);
        field->value = field->written = property->value;
    }
    return read_node_mark(node, arena, err);
}

static bool get_link(weir_reader *in, weir_arena *arena, weir_stored_link *link, weir_error *err)
{
    weir_members properties;
    const weir_value *mark = NULL;
    *link = (weir_stored_link){.id = weir_get_i64(in)};
    link->other = weir_get_i64(in);
    link->type = weir_get_sized(in);
    if (!weir_wire_get_members(in, arena, &properties, err) ||
        !weir_wire_get_texts(in, arena, &link->other_labels, err) ||
        !open_mark(weir_members_find(properties, WEIR_TEXT(WEIR_DOCUMENT_MARK)), 5, arena, &mark, err))
        return false;
    const weir_value *index = weir_members_find(properties, WEIR_TEXT(WEIR_DOCUMENT_INDEX));
    link->index = index && index->kind == WEIR_INTEGER ? index->integer : WEIR_NO_POSITION;
    if (mark && mark[4].kind == WEIR_STRING && count_in(&mark[0]) > 0)
        link->mark = (weir_link_mark){count_in(&mark[0]), count_in(&mark[1]), weir_as_integer(&mark[2]),
                                      count_in(&mark[3]), mark[4].text};
    return true;
}

/* Request: the choice and the id. Reply: nothing if there is no such node; or its labels and properties, then for each
 * relationship its id, the other node's, its sized type, its properties and the other node's labels. */
bool weir_stored_read(const weir_graph *graph, weir_exchange *exchange, int64_t id, weir_link_choice choice,
                      weir_arena *arena, weir_stored_node *node, weir_error *err)
{
    *node = (weir_stored_node){0};
    weir_put_u8(&exchange->request, choice);
    weir_put_i64(&exchange->request, id);
    if (!weir_graph_call(graph, WEIR_GRAPH_NEIGHBOURS, exchange, err))
        return false;
    if (exchange->answer.rest.size == 0)
        return true;
    weir_image image;
    weir_reader in = {.rest = weir_arena_copy(arena, exchange->answer.rest)};
    if (!in.rest.data)
        return weir_fail_memory(err);
    if (!weir_wire_get_texts(&in, arena, &image.labels, err) ||
        !weir_wire_get_members(&in, arena, &image.properties, err) || !weir_stored_from(&image, arena, node, err))
        return false;
    for (weir_stored_link link; in.rest.size > 0;)
        if (!get_link(&in, arena, &link, err) || !(WEIR_PUSH(arena, node->links, link) || weir_fail_memory(err)))
            return false;
    return true;
}

bool weir_stored_shape(const weir_stored_node *node, weir_arena *arena, weir_value *shape, weir_error *err)
{
    const weir_value *items = NULL;
    bool ok = open_mark(weir_stored_value(node, WEIR_TEXT(WEIR_DOCUMENT_SHAPE)), 1, arena, &items, err);
    *shape = items && items->kind == WEIR_MAP ? *items : (weir_value){0};
    return ok;
}

bool weir_stored_id(const weir_stored_node *node, const weir_document_type *type, weir_arena *arena, weir_text *id)
{
    weir_value key = weir_map_of(WEIR_NEW(arena, weir_member, type->keys.count), 0);
    *id = WEIR_NO_TEXT;
    if (!key.map.items || type->keys.count == 0)
        return key.map.items != NULL;
    WEIR_EACH (name, type->keys) {
        const weir_value *part = weir_stored_value(node, *name);
        if (part->kind == WEIR_NULL)
            return true;
        key.map.items[key.map.count++] = (weir_member){*name, *part};
    }
    *id = weir_document_key_text(&key, arena);
    return id->data != NULL;
}

static int compare_fields(const void *a, const void *b)
{
    return weir_text_compare((*(weir_stored_field *const *)a)->name, (*(weir_stored_field *const *)b)->name);
}

void weir_put_node_mark(weir_buffer *out, weir_stored_node *node)
{
    if (node->fields.count > 1)
        qsort((void *)node->fields.items, node->fields.count, sizeof(weir_stored_field *), compare_fields);
    weir_put_printf(out, "[%d,%d,%" PRId64 ",{", WEIR_DOCUMENT_VERSION, (int)node->origin, node->last_serial);
    WEIR_EACH (field, node->fields) {
        if (!(*field)->loaded)
            continue;
        weir_json_put_name(out, (*field)->name);
        weir_put_decimal(out, (*field)->claims);
    }
    weir_put_string(out, "},[");
    WEIR_EACH (field, node->fields) {
        if (!(*field)->loaded || !(*field)->as_json)
            continue;
        weir_json_separate(out);
        weir_json_put_string(out, (*field)->name);
    }
    weir_put_string(out, "]]");
}

void weir_put_link_mark(weir_buffer *out, const weir_link_mark *mark)
{
    weir_put_printf(out, "[%d,%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 ",", WEIR_DOCUMENT_VERSION, mark->serial,
                    mark->claims, mark->position, mark->reach);
    weir_json_put_string(out, mark->field);
    weir_put_u8(out, ']');
}
