#include "sink/document/outline.h"

#include "core/json.h"
#include "core/wire.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_NAME_SIZE = 1000 };

typedef struct {
    weir_document *document;
    weir_arena *arena;
    weir_error *err;
    weir_buffer path;
    size_t objects;
} outliner;

static weir_object *outline_object(outliner *in, const weir_value *value);

static bool check_content(const weir_value *value, int depth, weir_error *err)
{
    if (value->kind > WEIR_MAP)
        return weir_fail(err, WEIR_EDATA, "a document cannot hold %s", weir_kind_name(value->kind));
    if (value->kind >= WEIR_LIST && depth == WEIR_DOCUMENT_MAX_DEPTH)
        return weir_fail(err, WEIR_EDATA, "a document can be nested %d levels deep at most", WEIR_DOCUMENT_MAX_DEPTH);
    weir_list items = weir_as_list(value);
    weir_members members = weir_as_members(value);
    WEIR_EACH (item, items)
        if (!check_content(item, depth + 1, err))
            return false;
    WEIR_EACH (member, members)
        if (!check_content(&member->value, depth + 1, err))
            return false;
    return true;
}

static bool collect_objects(outliner *in, const weir_value *value, weir_object_field *field)
{
    if (value->kind == WEIR_MAP) {
        weir_object *object = outline_object(in, value);
        return object && (WEIR_PUSH(in->arena, field->objects, object) || weir_fail_memory(in->err));
    }
    weir_list items = weir_as_list(value);
    WEIR_EACH (item, items)
        if (!collect_objects(in, item, field))
            return false;
    return true;
}

static bool outline_array(outliner *in, weir_object_field *field)
{
    weir_list items = field->given->list;
    if (!weir_wire_check_storable(field->given, &(weir_error){0})) {
        field->kind = WEIR_FIELD_JSON;
        field->stored = weir_string(weir_json_text(field->given, in->arena));
        return field->stored.kind == WEIR_STRING || weir_fail_memory(in->err);
    }
    WEIR_EACH (item, items)
        if (item->kind != items.items[0].kind)
            field->kind = WEIR_FIELD_NUMBERS;
    if (field->kind != WEIR_FIELD_NUMBERS)
        return true;
    field->stored = weir_list_of(WEIR_NEW(in->arena, weir_value, items.count), items.count);
    if (!field->stored.list.items)
        return weir_fail_memory(in->err);
    for (size_t i = 0; i < items.count; i++)
        field->stored.list.items[i] =
            items.items[i].kind == WEIR_INTEGER ? weir_float((double)items.items[i].integer) : items.items[i];
    return true;
}

static bool outline_field(outliner *in, const weir_object *object, weir_object_field *field)
{
    if (field->name.size == 0 || field->name.size > MAX_NAME_SIZE || memchr(field->name.data, 0, field->name.size) ||
        weir_document_reserves(field->name))
        field->kind = WEIR_FIELD_KEPT;
    else if (field->given->kind == WEIR_NULL)
        field->kind = WEIR_FIELD_NULL;
    if (field->kind != WEIR_FIELD_PLAIN || field->given->kind < WEIR_LIST)
        return true;
    size_t parent = in->path.size;
    if (parent > 0)
        weir_put_u8(&in->path, '.');
    weir_put_text(&in->path, field->name);
    if (!weir_buffer_check(&in->path, in->err) || !collect_objects(in, field->given, field))
        return false;
    in->path.size = parent;
    if (field->objects.count == 0)
        return outline_array(in, field);
    field->kind = WEIR_FIELD_LINKS;
    field->relationship = weir_descriptor_relationship(in->document->descriptor, object->type, field->name, in->arena);
    return field->relationship.data || weir_fail_memory(in->err);
}

static bool add_selector(outliner *in, weir_text label, const weir_member *keys, size_t count)
{
    weir_selector selector = {.keys = {WEIR_NEW(in->arena, weir_member, count), count}};
    if (!selector.keys.items || !WEIR_PUSH(in->arena, selector.labels, label))
        return weir_fail_memory(in->err);
    memcpy(selector.keys.items, keys, count * sizeof *keys);
    return weir_check_keys(selector.keys, in->err) &&
           (WEIR_PUSH(in->arena, in->document->selectors, selector) || weir_fail_memory(in->err));
}

static bool select_by_id(outliner *in, const weir_document_type *type, weir_members given)
{
    weir_member *keys = WEIR_NEW(in->arena, weir_member, type->keys.count);
    if (!keys)
        return weir_fail_memory(in->err);
    for (size_t i = 0; i < type->keys.count; i++) {
        const weir_value *part = weir_members_find(given, type->keys.items[i]);
        if (!part)
            return weir_fail(in->err, WEIR_EDATA, "it lacks the key \"%.*s\"", WEIR_SHOW(type->keys.items[i]));
        keys[i] = (weir_member){type->keys.items[i], *part};
    }
    return add_selector(in, type->label, keys, type->keys.count);
}

static bool select_by_record(outliner *in, weir_text label)
{
    const weir_document *document = in->document;
    const weir_member keys[] = {
        {WEIR_TEXT(WEIR_DOCUMENT_KEY), weir_string(document->key)},
        {WEIR_TEXT(WEIR_DOCUMENT_TOPIC), weir_string(document->topic.data ? document->topic : WEIR_TEXT(""))}};
    return add_selector(in, label, keys, WEIR_COUNT(keys));
}

static const weir_document_type *type_of(outliner *in, const weir_value *value)
{
    const weir_descriptor *descriptor = in->document->descriptor;
    const weir_value *name = descriptor->type_field.data ? weir_members_find(value->map, descriptor->type_field) : NULL;
    const weir_document_type *type =
        name && name->kind == WEIR_STRING ? weir_map_get(&descriptor->types_by_name, name->text) : NULL;
    if (in->objects == 1)
        return descriptor->root ? descriptor->root : type;
    return type ? type : weir_map_get(&descriptor->types_by_path, weir_buffer_text(&in->path));
}

static int compare_fields(const void *a, const void *b)
{
    return weir_text_compare(((const weir_object_field *)a)->name, ((const weir_object_field *)b)->name);
}

/* Loading it as the root's type could overwrite another document that has the same id. */
static bool check_root_type(const outliner *in, const weir_value *value)
{
    const weir_descriptor *descriptor = in->document->descriptor;
    const weir_value *name = descriptor->type_field.data ? weir_members_find(value->map, descriptor->type_field) : NULL;
    return !descriptor->root || !name || weir_text_equal(weir_as_text(name), descriptor->root->name) ||
           weir_fail(in->err, WEIR_EDATA, "the document's \"%.*s\" is not \"%.*s\", which is the descriptor's root",
                     WEIR_SHOW(descriptor->type_field), WEIR_SHOW(descriptor->root->name));
}

static bool fill_object(outliner *in, const weir_value *value, weir_object *object)
{
    if (++in->objects > WEIR_DOCUMENT_MAX_OBJECTS)
        return weir_fail(in->err, WEIR_EDATA, "a document can have %d objects at most", WEIR_DOCUMENT_MAX_OBJECTS);
    *object = (weir_object){type_of(in, value), -1, {WEIR_NEW(in->arena, weir_object_field, value->map.count), 0}};
    if (!object->fields.items)
        return weir_fail_memory(in->err);
    if (object->type && object->type->keys.count > 0) {
        object->selector = (ptrdiff_t)in->document->selectors.count;
        if (!select_by_id(in, object->type, value->map))
            return weir_fail_in(in->err, "the %.*s at \"%.*s\"", WEIR_SHOW(object->type->name),
                                WEIR_SHOW(in->path.size ? weir_buffer_text(&in->path) : WEIR_TEXT(".")));
    }
    WEIR_EACH (member, value->map)
        object->fields.items[object->fields.count++] =
            (weir_object_field){.name = member->name, .given = &member->value, .stored = member->value};
    qsort(object->fields.items, object->fields.count, sizeof(weir_object_field), compare_fields);
    WEIR_EACH (field, object->fields)
        if (!outline_field(in, object, field))
            return false;
    return true;
}

static weir_object *outline_object(outliner *in, const weir_value *value)
{
    weir_object *object = WEIR_NEW(in->arena, weir_object, 1);
    return (object ? fill_object(in, value, object) : weir_fail_memory(in->err)) ? object : NULL;
}

/* The same for the same content, in whatever order its members come. */
static uint64_t fingerprint_of(const weir_value *value, weir_buffer *scratch)
{
    uint64_t sum = value->kind;
    weir_list items = weir_as_list(value);
    weir_members members = weir_as_members(value);
    WEIR_EACH (item, items) {
        uint64_t pair[] = {sum, fingerprint_of(item, scratch)};
        sum = weir_checksum(WEIR_BYTES_OF(pair));
    }
    WEIR_EACH (member, members) {
        uint64_t pair[] = {weir_checksum(member->name), fingerprint_of(&member->value, scratch)};
        sum += weir_checksum(WEIR_BYTES_OF(pair));
    }
    if (value->kind >= WEIR_LIST)
        return sum;
    scratch->size = 0;
    weir_wire_put(scratch, value);
    return weir_checksum(weir_buffer_text(scratch));
}

static bool outline_root(outliner *in, const weir_value *value)
{
    weir_document *document = in->document;
    if (value->kind != WEIR_MAP)
        return weir_fail(in->err, WEIR_EDATA, "a document must be an object, not %s", weir_kind_name(value->kind));
    weir_object *root =
        check_content(value, 0, in->err) && check_root_type(in, value) ? outline_object(in, value) : NULL;
    document->root = root;
    if (!root || root->selector >= 0)
        return root != NULL;
    if (!document->key.data && document->topic.data)
        return weir_fail(in->err, WEIR_EDATA,
                         "the record has no key, and the descriptor gives none to the document's root");
    if (!document->key.data)
        document->key = weir_arena_printf(in->arena, "%016" PRIx64, fingerprint_of(value, &in->path));
    if (!document->key.data || in->path.failed)
        return weir_fail_memory(in->err);
    root->selector = (ptrdiff_t)document->selectors.count;
    return select_by_record(in, root->type ? root->type->label : document->descriptor->label);
}

/* A record's key is text, so the id that it spells may be a string or any JSON. */
static bool select_by_spelt_id(outliner *in, const weir_document_type *type)
{
    weir_member only = {type->keys.items[0], weir_string(in->document->key)};
    if (type->keys.count == 1 && !add_selector(in, type->label, &only, 1))
        return false;
    bool ok = weir_json_read(in->document->key, in->arena, &only.value, in->err) &&
              select_by_id(in, type, type->keys.count == 1 ? (weir_members){&only, 1} : weir_as_members(&only.value));
    return ok || in->err->code == WEIR_EDATA;
}

static bool outline_tombstone(outliner *in)
{
    const weir_descriptor *descriptor = in->document->descriptor;
    if (!in->document->key.data)
        return weir_fail(in->err, WEIR_EDATA, "a tombstone needs a key");
    WEIR_EACH (type, descriptor->types)
        if ((!descriptor->root || type == descriptor->root) &&
            (!select_by_record(in, type->label) || (type->keys.count > 0 && !select_by_spelt_id(in, type))))
            return false;
    return descriptor->root || select_by_record(in, descriptor->label);
}

bool weir_document_outline(const weir_descriptor *descriptor, const weir_value *value, weir_text key, weir_text topic,
                           weir_arena *arena, weir_work *work, weir_error *err)
{
    outliner in = {.document = WEIR_NEW(arena, weir_document, 1), .arena = arena, .err = err};
    if (!in.document)
        return weir_fail_memory(err);
    *in.document = (weir_document){.descriptor = descriptor, .key = key, .topic = topic};
    work->document = in.document;
    bool ok = value->kind == WEIR_NULL ? outline_tombstone(&in) : outline_root(&in, value);
    weir_buffer_free(&in.path);
    return ok;
}
