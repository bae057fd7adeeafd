/* Schemas that a caller writes out, and whether data fits a schema. */
#include "core/formats/datum.h"
#include "core/formats/reading.h"

static bool parse_fields(const weir_value *json, weir_arena *arena, weir_schema *schema, weir_error *err)
{
    weir_list given = weir_as_list(weir_field(json, "fields"));
    weir_schema_field *fields = WEIR_NEW(arena, weir_schema_field, given.count);
    weir_layout layout = {0};
    if (!fields)
        return weir_fail_memory(err);
    schema->fields = (weir_schema_fields){fields, given.count};
    for (size_t i = 0; i < given.count; i++) {
        fields[i].name = weir_as_text(weir_field(&given.items[i], "field"));
        if (!fields[i].name.data)
            return weir_fail(err, WEIR_EDATA, "each of a struct's fields needs its name in \"field\"");
        if (!weir_schema_parse(&given.items[i], arena, &fields[i].schema, err))
            return weir_fail_in(err, "field %.*s", WEIR_SHOW(fields[i].name));
        if (!WEIR_PUSH(arena, layout.names, fields[i].name))
            return weir_fail_memory(err);
    }
    return weir_layout_finish(&layout, arena, err);
}

bool weir_schema_parse(const weir_value *json, weir_arena *arena, weir_schema *schema, weir_error *err)
{
    int type = weir_text_choice(weir_as_text(weir_field(json, "type")), weir_type_words);
    weir_text name = weir_as_text(weir_field(json, "name"));
    weir_text keys = weir_as_text(weir_field(weir_field(json, "keys"), "type"));
    if (type < 0)
        return weir_fail(err, WEIR_EDATA,
                         "expected a type: boolean, int8, int16, int32, int64, float, double, string, bytes, array, "
                         "map or struct");
    if (weir_field(json, "default")->kind != WEIR_NULL || weir_field(json, "parameters")->kind != WEIR_NULL)
        return weir_fail(err, WEIR_EDATA, "default and parameters are not supported");
    if (keys.data && !weir_text_is(keys, "string"))
        return weir_fail(err, WEIR_EDATA, "a map's keys must be strings");
    *schema = (weir_schema){.type = (weir_type)type, .optional = weir_is_true(weir_field(json, "optional"))};
    if (name.size > 0 && !(schema->name = weir_arena_copy(arena, name).data))
        return weir_fail_memory(err);
    if (type == WEIR_TYPE_STRUCT)
        return parse_fields(json, arena, schema, err);
    if (type != WEIR_TYPE_ARRAY && type != WEIR_TYPE_MAP)
        return true;
    weir_schema *items = WEIR_NEW(arena, weir_schema, 1);
    schema->items = items;
    return (items || weir_fail_memory(err)) &&
           weir_schema_parse(weir_field(json, type == WEIR_TYPE_MAP ? "values" : "items"), arena, items, err);
}

const weir_value *weir_datum_member(weir_members members, const weir_schema *schema, const weir_schema_field *field)
{
    static const weir_value null;
    size_t index = (size_t)(field - schema->fields.items);
    if (index < members.count && weir_text_equal(members.items[index].name, field->name))
        return &members.items[index].value;
    const weir_value *found = weir_members_find(members, field->name);
    return found ? found : &null;
}

static bool check_struct(const weir_schema *schema, weir_members members, size_t *allowance, weir_error *err);

static bool check(const weir_schema *schema, const weir_value *data, size_t *allowance, weir_error *err)
{
    static const weir_kind kinds[] = {WEIR_BOOLEAN, WEIR_INTEGER, WEIR_INTEGER, WEIR_INTEGER, WEIR_INTEGER, WEIR_FLOAT,
                                      WEIR_FLOAT,   WEIR_STRING,  WEIR_BYTES,   WEIR_LIST,    WEIR_MAP,     WEIR_MAP};
    weir_kind kind = kinds[schema->type];
    if ((*allowance)-- == 0)
        return weir_fail(err, WEIR_EDATA, "it has more than %d values, nulls included", WEIR_MAX_DATUM_VALUES);
    if (data->kind == WEIR_NULL && schema->optional)
        return true;
    if (data->kind != kind && !(kind == WEIR_FLOAT && data->kind == WEIR_INTEGER))
        return weir_fail(err, WEIR_EDATA, "the schema says %s, and the value is %s", weir_type_words[schema->type],
                         weir_kind_name(data->kind));
    if (kind == WEIR_INTEGER && schema->type != WEIR_TYPE_INT64) {
        int64_t limit = INT64_C(1) << ((8 << (schema->type - WEIR_TYPE_INT8)) - 1);
        return (data->integer >= -limit && data->integer < limit) ||
               weir_fail(err, WEIR_EDATA, "the number does not fit %s", weir_type_words[schema->type]);
    }
    weir_members members = weir_as_members(data);
    weir_list items = weir_as_list(data);
    if (schema->type == WEIR_TYPE_STRUCT)
        return check_struct(schema, members, allowance, err);
    WEIR_EACH (member, members)
        if (!check(schema->items, &member->value, allowance, err))
            return false;
    WEIR_EACH (item, items)
        if (!check(schema->items, item, allowance, err))
            return false;
    return true;
}

static bool check_struct(const weir_schema *schema, weir_members members, size_t *allowance, weir_error *err)
{
    size_t unplaced = 0;
    WEIR_EACH (member, members)
        unplaced += member->value.kind != WEIR_NULL;
    WEIR_EACH (field, schema->fields) {
        const weir_value *value = weir_datum_member(members, schema, field);
        unplaced -= value->kind != WEIR_NULL;
        if (!check(&field->schema, value, allowance, err))
            return weir_fail_in(err, "field %.*s", WEIR_SHOW(field->name));
    }
    for (size_t i = 0; unplaced != 0 && i < members.count; i++) {
        bool known = members.items[i].value.kind == WEIR_NULL;
        WEIR_EACH (field, schema->fields)
            known |= weir_text_equal(field->name, members.items[i].name);
        if (!known)
            return weir_fail(err, WEIR_EDATA, "the schema has no field %.*s", WEIR_SHOW(members.items[i].name));
    }
    return unplaced == 0 || weir_fail(err, WEIR_EDATA, "two fields have the same name");
}

bool weir_datum_check(const weir_datum *datum, weir_error *err)
{
    size_t allowance = WEIR_MAX_DATUM_VALUES;
    return check(&datum->schema, &datum->data, &allowance, err);
}
