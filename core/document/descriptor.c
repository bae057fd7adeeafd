#include "core/document/descriptor.h"

#include "core/json.h"

#include <inttypes.h>

enum { MAX_ENTRIES = 1000, USUAL_DEPTH = 4, MAX_DEPTH = 32, USUAL_ECHO_SECONDS = 60, MAX_ECHO_SECONDS = 240 };

static bool check_object(const weir_value *value, const char *what, weir_error *err)
{
    if (value->kind != WEIR_MAP && value->kind != WEIR_NULL)
        return weir_fail(err, WEIR_EDATA, "%s must be an object, not %s", what, weir_kind_name(value->kind));
    return weir_as_members(value).count <= MAX_ENTRIES ||
           weir_fail(err, WEIR_EDATA, "%s can have at most %d members", what, MAX_ENTRIES);
}

static bool check_members(const weir_value *object, const char *const *known, weir_error *err)
{
    weir_members members = weir_as_members(object);
    WEIR_EACH (member, members) {
        const char *nearest = known[0];
        for (const char *const *name = known; *name; name++)
            if (weir_text_distance(member->name, weir_text_of(*name)) <
                weir_text_distance(member->name, weir_text_of(nearest)))
                nearest = *name;
        if (!weir_text_is(member->name, nearest))
            return weir_fail(err, WEIR_EDATA, "there is no \"%.*s\". The nearest is \"%s\"", WEIR_SHOW(member->name),
                             nearest);
    }
    return true;
}

/* Leaves the name alone if the value is null. */
static bool read_name(const weir_value *value, const char *what, weir_text *name, weir_error *err)
{
    if (value->kind == WEIR_NULL && name->data)
        return true;
    *name = weir_as_text(value);
    return (name->data && name->size > 0 && !memchr(name->data, 0, name->size) && !weir_document_reserves(*name)) ||
           weir_fail(err, WEIR_EDATA, "%s must be a name, and not begin with " WEIR_DOCUMENT_MARK, what);
}

static bool read_relationships(const weir_value *object, weir_members *relationships, weir_error *err)
{
    const weir_value *given = weir_field(object, "relationships");
    *relationships = weir_as_members(given);
    WEIR_EACH (member, *relationships)
        if (!read_name(&member->value, "a relationship's type", &(weir_text){0}, err))
            return false;
    return check_object(given, "\"relationships\"", err);
}

static bool read_type(weir_member *given, weir_arena *arena, weir_document_type *type, weir_error *err)
{
    weir_value key = *weir_field(&given->value, "key");
    weir_list keys = key.kind == WEIR_LIST ? key.list : (weir_list){&key, key.kind != WEIR_NULL};
    *type = (weir_document_type){.name = given->name,
                                 .label = given->name.size > 0 ? given->name : WEIR_NO_TEXT,
                                 .names_relationships = weir_field(&given->value, "relationships")->kind != WEIR_NULL};
    if (keys.count > MAX_ENTRIES)
        return weir_fail(err, WEIR_EDATA, "a key can have at most %d fields", MAX_ENTRIES);
    WEIR_EACH (each, keys) {
        weir_text name = WEIR_NO_TEXT;
        if (!read_name(each, "each field of a key", &name, err))
            return false;
        if (!weir_texts_contain(&type->keys, name) && !WEIR_PUSH(arena, type->keys, name))
            return weir_fail_memory(err);
    }
    return check_object(&given->value, "it", err) &&
           check_members(&given->value, (const char *const[]){"label", "key", "relationships", NULL}, err) &&
           read_name(weir_field(&given->value, "label"), "\"label\"", &type->label, err) &&
           read_relationships(&given->value, &type->relationships, err);
}

static bool read_types(const weir_value *given, weir_arena *arena, weir_descriptor *descriptor, weir_error *err)
{
    weir_members members = weir_as_members(given);
    if (!check_object(given, "\"types\"", err))
        return false;
    WEIR_EACH (member, members) {
        weir_document_type type;
        if (!read_type(member, arena, &type, err))
            return weir_fail_in(err, "type \"%.*s\"", WEIR_SHOW(member->name));
        if (!WEIR_PUSH(arena, descriptor->types, type))
            return weir_fail_memory(err);
    }
    WEIR_EACH (type, descriptor->types)
        if (!weir_map_put(&descriptor->types_by_name, arena, type->name, type) ||
            (!weir_map_get(&descriptor->types_by_label, type->label) &&
             !weir_map_put(&descriptor->types_by_label, arena, type->label, type)))
            return weir_fail_memory(err);
    return true;
}

static weir_document_type *type_named(const weir_descriptor *descriptor, const weir_value *name, weir_error *err)
{
    weir_document_type *type = name->kind == WEIR_STRING ? weir_map_get(&descriptor->types_by_name, name->text) : NULL;
    if (!type)
        weir_error_set(err, WEIR_EDATA, "\"%.*s\" is not among the \"types\"", WEIR_SHOW(weir_as_text(name)));
    return type;
}

static bool read_paths(const weir_value *value, weir_arena *arena, weir_descriptor *descriptor, weir_error *err)
{
    const weir_value *root = weir_field(value, "root");
    weir_members paths = weir_as_members(weir_field(value, "paths"));
    if (root->kind != WEIR_NULL && !(descriptor->root = type_named(descriptor, root, err)))
        return weir_fail_in(err, "\"root\"");
    WEIR_EACH (path, paths) {
        weir_document_type *type = type_named(descriptor, &path->value, err);
        if (!type)
            return weir_fail_in(err, "path \"%.*s\"", WEIR_SHOW(path->name));
        if (path->name.size == 0)
            descriptor->root = type;
        if (!weir_map_put(&descriptor->types_by_path, arena, path->name, type))
            return weir_fail_memory(err);
    }
    return check_object(weir_field(value, "paths"), "\"paths\"", err);
}

static bool read_number(const weir_value *object, const char *name, int64_t largest, int64_t *number, weir_error *err)
{
    const weir_value *given = weir_field(object, name);
    if (given->kind == WEIR_NULL)
        return true;
    *number = weir_as_integer(given);
    return (given->kind == WEIR_INTEGER && *number >= 0 && *number <= largest) ||
           weir_fail(err, WEIR_EDATA, "\"%s\" must be a whole number from 0 to %" PRId64, name, largest);
}

static int choice_of(const weir_value *given, const char *const *words, int usual)
{
    return given->kind == WEIR_NULL ? usual : weir_text_choice(weir_text_trim(weir_as_text(given)), words);
}

static bool read_record_form(const weir_value *value, weir_descriptor *descriptor, weir_error *err)
{
    static const char *const envelopes[] = {"none", "couchbase", "debezium", "mongodb", NULL};
    int envelope = choice_of(weir_field(value, "envelope"), envelopes, WEIR_BARE_DOCUMENT);
    int keyed_by = choice_of(weir_field(value, "keyedBy"), (const char *const[]){"id", "record", NULL},
                             envelope == WEIR_COUCHBASE_EVENT);
    if (envelope < 0)
        return weir_fail(err, WEIR_EDATA, "\"envelope\" must be none, couchbase, debezium or mongodb");
    descriptor->envelope = (weir_envelope)envelope;
    descriptor->keyed_by_record = keyed_by == 1;
    return keyed_by >= 0 || weir_fail(err, WEIR_EDATA, "\"keyedBy\" must be id or record");
}

bool weir_descriptor_read(const weir_value *value, weir_arena *arena, weir_descriptor *descriptor, weir_error *err)
{
    static const char *const known[] = {"typeField",     "types",       "root",     "paths",
                                        "relationships", "label",       "envelope", "keyedBy",
                                        "depth",         "echoSeconds", NULL};
    const weir_value *type_field = weir_field(value, "typeField");
    *descriptor = (weir_descriptor){
        .label = WEIR_TEXT(WEIR_DOCUMENT_LABEL), .depth = USUAL_DEPTH, .echo_seconds = USUAL_ECHO_SECONDS};
    return (check_object(value, "it", err) && check_members(value, known, err) &&
            (type_field->kind == WEIR_NULL || read_name(type_field, "\"typeField\"", &descriptor->type_field, err)) &&
            read_name(weir_field(value, "label"), "\"label\"", &descriptor->label, err) &&
            read_types(weir_field(value, "types"), arena, descriptor, err) &&
            read_paths(value, arena, descriptor, err) && read_relationships(value, &descriptor->relationships, err) &&
            read_record_form(value, descriptor, err) &&
            read_number(value, "depth", MAX_DEPTH, &descriptor->depth, err) &&
            read_number(value, "echoSeconds", MAX_ECHO_SECONDS, &descriptor->echo_seconds, err)) ||
           weir_fail_in(err, "the descriptor");
}

bool weir_descriptor_parse(weir_text text, weir_arena *arena, weir_descriptor *descriptor, weir_error *err)
{
    weir_value value = {0};
    if (weir_text_trim(text).size > 0 && !weir_json_read(text, arena, &value, err))
        return weir_fail_in(err, "the descriptor");
    return weir_descriptor_read(&value, arena, descriptor, err);
}

const weir_document_type *weir_descriptor_type_of(const weir_descriptor *descriptor, const weir_texts *labels)
{
    const weir_document_type *first = NULL;
    WEIR_EACH (label, *labels) {
        const weir_document_type *type = weir_map_get(&descriptor->types_by_label, *label);
        if (type && (!first || type == descriptor->root || (type < first && first != descriptor->root)))
            first = type;
    }
    return first;
}

const weir_document_type *weir_descriptor_usual_root(const weir_descriptor *descriptor)
{
    return descriptor->root ? descriptor->root : descriptor->types.items;
}

weir_text weir_descriptor_relationship(const weir_descriptor *descriptor, const weir_document_type *type,
                                       weir_text field, weir_arena *arena)
{
    const weir_value *named = type ? weir_members_find(type->relationships, field) : NULL;
    named = named ? named : weir_members_find(descriptor->relationships, field);
    return named ? named->text : weir_change_case(field, true, arena);
}

weir_text weir_descriptor_field(const weir_descriptor *descriptor, const weir_document_type *type,
                                weir_text relationship)
{
    const weir_members tables[] = {type ? type->relationships : (weir_members){0}, descriptor->relationships};
    for (size_t i = 0; i < WEIR_COUNT(tables); i++)
        WEIR_EACH (member, tables[i])
            if (weir_text_equal(member->value.text, relationship))
                return member->name;
    return WEIR_NO_TEXT;
}

weir_text weir_change_case(weir_text text, bool to_capitals, weir_arena *arena)
{
    /* Each letter has as many bytes as its counterpart. */
    static const struct {
        int32_t capital, small, count;
    } runs[] = {{'A', 'a', 26},    {0xC0, 0xE0, 23},   {0xD8, 0xF8, 7},   {0x391, 0x3B1, 17},
                {0x3A3, 0x3C3, 9}, {0x400, 0x450, 16}, {0x410, 0x430, 32}};
    char *changed = weir_arena_alloc(arena, text.size + 1, 1);
    if (!changed)
        return WEIR_NO_TEXT;
    for (weir_text rest = text; rest.size > 0;) {
        size_t start = text.size - rest.size;
        int32_t letter = weir_text_take_code_point(&rest);
        memcpy(changed + start, text.data + start, text.size - rest.size - start);
        for (size_t i = 0; i < WEIR_COUNT(runs); i++) {
            int32_t place = letter - (to_capitals ? runs[i].small : runs[i].capital);
            if (place >= 0 && place < runs[i].count)
                weir_utf8_encode((uint32_t)(place + (to_capitals ? runs[i].capital : runs[i].small)), changed + start);
        }
    }
    return (weir_text){changed, text.size};
}

weir_text weir_document_key_text(const weir_value *key, weir_arena *arena)
{
    if (key->kind == WEIR_MAP && key->map.count == 1)
        key = &key->map.items[0].value;
    return key->kind == WEIR_STRING ? key->text : weir_json_text(key, arena);
}
