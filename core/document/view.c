/* An object is "guided" if the root's shape says what it was loaded with. It then shows that, as it is now, and what
 * users have added. Any other object is "free", and shows all that its node has. */
#include "core/document/view.h"

#include "core/json.h"

#include <stdlib.h>

#define MAX_COST (64 * WEIR_MIB)
enum { ITEM_COST = 16 };

typedef struct {
    weir_stored_node stored;
    const weir_document_type *type;
    weir_map links_by_serial;
    WEIR_VECTOR(const weir_stored_link *) handmade;
    size_t visits; /* on the path from the root */
} known_node;

typedef weir_document_view viewer;

typedef struct {
    weir_value value;
    int64_t order, tie;
} item;

/* A field in the making. */
typedef struct {
    weir_text name;
    weir_value value; /* unless it gathers items */
    bool gathers, single;
    WEIR_VECTOR(item) items;
} slot;

typedef struct {
    known_node *node;
    int64_t depth; /* how many more relationships may be followed freely */
    WEIR_VECTOR(slot *) slots;
    weir_map by_name, by_relationship;
} draft_object;

static bool view_object(viewer *view, int64_t id, const weir_value *shape, int64_t depth, weir_value *object);

static bool spend(viewer *view, size_t cost)
{
    view->cost += cost;
    return view->cost <= MAX_COST ||
           weir_fail(view->err, WEIR_EDATA, "the document is larger than %zu MiB", MAX_COST / WEIR_MIB);
}

static size_t cost_of(const weir_value *value)
{
    size_t cost = ITEM_COST + (value->kind == WEIR_STRING || value->kind == WEIR_BYTES ? value->text.size : 0);
    weir_list list = weir_as_list(value);
    WEIR_EACH (each, list)
        cost += cost_of(each);
    return cost;
}

static known_node *node_with_id(viewer *view, int64_t id)
{
    known_node *node = weir_map_get(&view->nodes, WEIR_BYTES_OF(id));
    if (node)
        return node;
    WEIR_EXCHANGE(exchange);
    node = WEIR_NEW(view->arena, known_node, 1);
    bool ok = node && weir_map_put(&view->nodes, view->arena, WEIR_BYTES_OF(id), node);
    if (ok && !(weir_stored_read(view->graph, &exchange, id, WEIR_OUTGOING, view->arena, &node->stored, view->err) &&
                spend(view, exchange.reply.size / 4)))
        return NULL;
    for (size_t i = 0; ok && i < node->stored.links.count; i++) {
        weir_stored_link *link = &node->stored.links.items[i];
        ok = link->mark.serial
                 ? weir_map_put(&node->links_by_serial, view->arena, WEIR_BYTES_OF(link->mark.serial), link)
                 : WEIR_PUSH(view->arena, node->handmade, link);
    }
    if (!ok) {
        (void)weir_fail_memory(view->err);
        return NULL;
    }
    node->type = weir_descriptor_type_of(view->descriptor, &node->stored.labels);
    return node;
}

static slot *add_slot(viewer *view, draft_object *object, weir_text name, weir_value value)
{
    slot *added = name.data ? WEIR_NEW(view->arena, slot, 1) : NULL;
    if (!added || !WEIR_PUSH(view->arena, object->slots, added) ||
        !weir_map_put(&object->by_name, view->arena, name, added)) {
        (void)weir_fail_memory(view->err);
        return NULL;
    }
    *added = (slot){.name = name, .value = value};
    return spend(view, name.size + cost_of(&value)) ? added : NULL;
}

static bool add_item(viewer *view, slot *field, item added)
{
    field->gathers = true;
    return WEIR_PUSH(view->arena, field->items, added) || weir_fail_memory(view->err);
}

static bool same_numbers(weir_list given, weir_list stored)
{
    for (size_t i = 0; given.count == stored.count && i < given.count; i++) {
        const weir_value *number = &given.items[i];
        weir_value real = number->kind == WEIR_INTEGER ? weir_float((double)number->integer) : *number;
        if (!weir_value_identical(&real, &stored.items[i]))
            return false;
    }
    return given.count == stored.count;
}

/* A value that C has no form for, such as a vector, arrives as a map. */
static bool add_property(viewer *view, draft_object *object, const weir_stored_field *field, const weir_value *numbers)
{
    if (!field || field->value.kind == WEIR_NULL || field->value.kind == WEIR_MAP ||
        weir_document_reserves(field->name))
        return true;
    weir_value value = field->value;
    weir_value parsed;
    if (field->as_json && value.kind == WEIR_STRING) {
        if (!spend(view, value.text.size))
            return false;
        if (weir_json_read(value.text, view->arena, &parsed, view->err))
            value = parsed.kind == WEIR_LIST ? parsed : value;
        else if (view->err->code != WEIR_EDATA)
            return false;
    } else if (numbers && numbers->kind == WEIR_LIST && same_numbers(numbers->list, weir_as_list(&value))) {
        value = *numbers;
    }
    return add_slot(view, object, field->name, value) != NULL;
}

static bool gather_shaped(viewer *view, draft_object *object, weir_list shapes, slot *field, bool nested);

static bool gather_one(viewer *view, draft_object *object, const weir_value *shape, int64_t place, slot *field)
{
    item made = {*shape, place, 1};
    if (shape->kind == WEIR_LIST) {
        slot inner = {0};
        if (!gather_shaped(view, object, shape->list, &inner, true))
            return false;
        made.value = inner.value;
    } else if (weir_field(shape, "l")->kind != WEIR_NULL) {
        int64_t serial = weir_as_integer(weir_field(shape, "l"));
        const weir_stored_link *link = weir_map_get(&object->node->links_by_serial, WEIR_BYTES_OF(serial));
        if (!link)
            return true;
        if (link->index != link->mark.position)
            made = (item){.order = link->index, .tie = link->index < link->mark.position ? 0 : 2};
        if (!view_object(view, link->other, weir_field(shape, "o"), object->depth, &made.value))
            return false;
    }
    return add_item(view, field, made);
}

static int compare_items(const void *first, const void *second)
{
    const item *a = first;
    const item *b = second;
    return a->order != b->order ? (a->order > b->order) - (a->order < b->order) : (a->tie > b->tie) - (a->tie < b->tie);
}

static bool close_slot(viewer *view, slot *field)
{
    if (field->items.count > 1)
        qsort(field->items.items, field->items.count, sizeof(item), compare_items);
    field->value = weir_list_of(WEIR_NEW(view->arena, weir_value, field->items.count), field->items.count);
    if (!field->value.list.items)
        return weir_fail_memory(view->err);
    for (size_t i = 0; i < field->items.count; i++)
        field->value.list.items[i] = field->items.items[i].value;
    if (field->single && field->items.count == 1)
        field->value = field->items.items[0].value;
    return true;
}

static bool gather_shaped(viewer *view, draft_object *object, weir_list shapes, slot *field, bool nested)
{
    for (size_t i = 0; i < shapes.count; i++)
        if (!gather_one(view, object, &shapes.items[i], (int64_t)i, field))
            return false;
    return !nested || close_slot(view, field);
}

static bool add_shaped(viewer *view, draft_object *object, weir_member *member)
{
    const weir_stored_field *stored = weir_map_get(&object->node->stored.fields_by_name, member->name);
    const weir_value *kept = weir_members_find(weir_as_members(&member->value), WEIR_TEXT("v"));
    bool single = weir_field(&member->value, "l")->kind != WEIR_NULL;
    if (kept || (member->value.kind == WEIR_NULL && (!stored || stored->value.kind == WEIR_NULL)))
        return add_slot(view, object, member->name, kept ? *kept : member->value) != NULL;
    if (!single && member->value.kind != WEIR_LIST)
        return add_property(view, object, stored, weir_field(&member->value, "n"));
    slot *field = add_slot(view, object, member->name, (weir_value){0});
    if (!field)
        return false;
    field->gathers = true;
    field->single = single;
    return gather_shaped(view, object, single ? (weir_list){&member->value, 1} : member->value.list, field, false);
}

static bool takes_links(const slot *field)
{
    return field->gathers || field->value.kind == WEIR_NULL ||
           (field->value.kind == WEIR_LIST && field->value.list.count == 0);
}

static bool index_by_relationship(viewer *view, draft_object *object)
{
    WEIR_EACH (field, object->slots) {
        if (!takes_links(*field))
            continue;
        weir_text type =
            weir_descriptor_relationship(view->descriptor, object->node->type, (*field)->name, view->arena);
        if (!type.data || !weir_map_put(&object->by_relationship, view->arena, type, *field))
            return weir_fail_memory(view->err);
    }
    return true;
}

/* `field` is left NULL if the link is no part of the document. */
static bool slot_for(viewer *view, draft_object *object, const weir_stored_link *link, slot **field)
{
    const known_node *node = object->node;
    weir_text name = link->mark.field;
    *field = name.data ? NULL : weir_map_get(&object->by_relationship, link->type);
    if (*field)
        return true;
    if (!name.data)
        name = weir_descriptor_field(view->descriptor, node->type, link->type);
    if (!name.data && ((node->type && node->type->names_relationships) ||
                       (node->stored.marked && !weir_descriptor_type_of(view->descriptor, &link->other_labels))))
        return true;
    if (!name.data)
        name = weir_change_case(link->type, false, view->arena);
    *field = name.data ? weir_map_get(&object->by_name, name) : NULL;
    if (*field) {
        *field = takes_links(*field) ? *field : NULL;
        return true;
    }
    *field = add_slot(view, object, name, (weir_value){0});
    if (*field)
        (*field)->single = link->mark.serial && link->mark.position == WEIR_NO_POSITION;
    return *field != NULL;
}

static bool add_free_link(viewer *view, draft_object *object, const weir_stored_link *link)
{
    slot *field = NULL;
    if (!spend(view, ITEM_COST) || !slot_for(view, object, link, &field))
        return false;
    item made = {.order = link->index == WEIR_NO_POSITION ? INT64_MAX : link->index, .tie = link->id - INT64_MAX};
    return !field ||
           (view_object(view, link->other, NULL, object->depth - 1, &made.value) && add_item(view, field, made));
}

static bool add_free_links(viewer *view, draft_object *object, bool guided)
{
    const known_node *node = object->node;
    if (object->depth == 0 || node->visits > 1)
        return true;
    for (size_t i = 0; !guided && i < node->stored.links.count; i++)
        if (node->stored.links.items[i].mark.serial && !add_free_link(view, object, &node->stored.links.items[i]))
            return false;
    if (node->handmade.count == 0 ||
        !(view->follows_all || weir_document_may_branch_at(view->descriptor, &node->stored.labels)))
        return true;
    if (!index_by_relationship(view, object))
        return false;
    WEIR_EACH (link, node->handmade)
        if (!add_free_link(view, object, *link))
            return false;
    return true;
}

static bool fill(viewer *view, draft_object *object, const weir_value *shape)
{
    const known_node *node = object->node;
    weir_members shaped = shape ? weir_as_members(shape) : (weir_members){0};
    WEIR_EACH (member, shaped)
        if (!add_shaped(view, object, member))
            return false;
    WEIR_EACH (field, node->stored.fields)
        if (!(shape && (*field)->loaded) && !weir_map_get(&object->by_name, (*field)->name) &&
            !add_property(view, object, *field, NULL))
            return false;
    /* Without it, the object would come back as one of no type. */
    weir_text type_field = view->descriptor->type_field;
    if (!shape && node->type && type_field.data && !weir_map_get(&object->by_name, type_field) &&
        !add_slot(view, object, type_field, weir_string(node->type->name)))
        return false;
    return spend(view, node->stored.fields.count) && add_free_links(view, object, shape != NULL);
}

static int compare_members(const void *a, const void *b)
{
    return weir_text_compare(((const weir_member *)a)->name, ((const weir_member *)b)->name);
}

static bool close_object(viewer *view, draft_object *object, weir_value *result)
{
    *result = weir_map_of(WEIR_NEW(view->arena, weir_member, object->slots.count), 0);
    if (!result->map.items)
        return weir_fail_memory(view->err);
    WEIR_EACH (each, object->slots) {
        slot *field = *each;
        if (field->gathers && !close_slot(view, field))
            return false;
        if (!field->single || field->items.count > 0)
            result->map.items[result->map.count++] = (weir_member){field->name, field->value};
    }
    qsort(result->map.items, result->map.count, sizeof(weir_member), compare_members);
    return true;
}

static bool view_object(viewer *view, int64_t id, const weir_value *shape, int64_t depth, weir_value *object)
{
    if (++view->objects > WEIR_DOCUMENT_MAX_OBJECTS)
        return weir_fail(view->err, WEIR_EDATA,
                         "the document has more than %d objects. Lower the descriptor's \"depth\", or name the "
                         "\"relationships\" of its types",
                         WEIR_DOCUMENT_MAX_OBJECTS);
    draft_object draft = {node_with_id(view, id), depth, .slots = {0}};
    if (!draft.node)
        return false;
    draft.node->visits++;
    bool ok = fill(view, &draft, shape) && close_object(view, &draft, object);
    draft.node->visits--;
    return ok;
}

bool weir_document_may_branch_at(const weir_descriptor *descriptor, const weir_texts *labels)
{
    return labels->count == 0 || weir_descriptor_type_of(descriptor, labels) ||
           weir_texts_contain(labels, descriptor->label);
}

bool weir_view_open(weir_document_view *view, const weir_graph *graph, const weir_descriptor *descriptor, int64_t node,
                    weir_arena *arena, weir_error *err)
{
    *view = (viewer){.graph = graph, .descriptor = descriptor, .arena = arena, .err = err, .root_id = node};
    const known_node *root = node_with_id(view, node);
    view->root = root ? &root->stored : NULL;
    return root != NULL;
}

bool weir_view_read(weir_document_view *view, weir_value *document)
{
    weir_value shape;
    if (!weir_stored_shape(view->root, view->arena, &shape, view->err))
        return false;
    view->follows_all = shape.kind == WEIR_NULL && !weir_descriptor_type_of(view->descriptor, &view->root->labels);
    return view_object(view, view->root_id, shape.kind == WEIR_NULL ? NULL : &shape, view->descriptor->depth, document);
}
