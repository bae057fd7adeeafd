#include "core/base64.h"
#include "core/formats/names.h"
#include "core/formats/protobuf.h"

#include <stdlib.h>

/* A registry lists no reference for the imports of Google and Confluent. */
static const char *const well_known[] = {
    "syntax = 'proto3'; package google.protobuf;"
    "message Timestamp { int64 seconds = 1; int32 nanos = 2; }"
    "message Duration { int64 seconds = 1; int32 nanos = 2; }"
    "message DoubleValue { double value = 1; }"
    "message FloatValue { float value = 1; }"
    "message Int64Value { int64 value = 1; }"
    "message UInt64Value { uint64 value = 1; }"
    "message Int32Value { int32 value = 1; }"
    "message UInt32Value { uint32 value = 1; }"
    "message BoolValue { bool value = 1; }"
    "message StringValue { string value = 1; }"
    "message BytesValue { bytes value = 1; }"
    "message Empty {}"
    "message Any { string type_url = 1; bytes value = 2; }"
    "message FieldMask { repeated string paths = 1; }"
    "message Struct { map<string, Value> fields = 1; }"
    "message ListValue { repeated Value values = 1; }"
    "enum NullValue { NULL_VALUE = 0; }"
    "message Value { oneof kind { NullValue null_value = 1; double number_value = 2; string string_value = 3;"
    "  bool bool_value = 4; Struct struct_value = 5; ListValue list_value = 6; } }",
    "syntax = 'proto3'; package google.type;"
    "message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"
    "message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }"
    "message LatLng { double latitude = 1; double longitude = 2; }"
    "message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }"
    "message Decimal { string value = 1; }"
    "message Interval { google.protobuf.Timestamp start_time = 1; google.protobuf.Timestamp end_time = 2; }"
    "enum DayOfWeek { DAY_OF_WEEK_UNSPECIFIED = 0; MONDAY = 1; TUESDAY = 2; WEDNESDAY = 3; THURSDAY = 4; FRIDAY = 5;"
    "  SATURDAY = 6; SUNDAY = 7; }",
    "syntax = 'proto3'; package confluent.type;"
    "message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }",
};

weir_proto_type *weir_proto_declare(weir_proto_schema *schema, const weir_proto_type *parent, weir_text name)
{
    if (name.size == 0 || parent->name.size + name.size >= WEIR_MAX_NAME_SIZE) {
        weir_error_set(schema->err, WEIR_EDATA, "a type needs a name of 1 to %d bytes", WEIR_MAX_NAME_SIZE);
        return NULL;
    }
    weir_proto_type *type = WEIR_NEW(schema->arena, weir_proto_type, 1);
    if (type)
        type->name = weir_arena_printf(schema->arena, "%.*s%s%.*s", WEIR_ALL(parent->name),
                                       parent->name.size ? "." : "", WEIR_ALL(name));
    if (type && type->name.data && weir_map_put(&schema->by_name, schema->arena, type->name, type) &&
        WEIR_PUSH(schema->arena, schema->all, type))
        return type;
    (void)weir_fail_memory(schema->err);
    return NULL;
}

/* From the innermost scope outwards. */
static const weir_proto_type *look_up(const weir_proto_schema *schema, weir_text scope, weir_text name)
{
    char full[2 * WEIR_MAX_NAME_SIZE + 1];
    if (weir_text_take_prefix(&name, ".") || name.size == 0 || name.size > WEIR_MAX_NAME_SIZE)
        return weir_map_get(&schema->by_name, name);
    memcpy(full, scope.data, scope.size);
    for (int level = 0; scope.size > 0 && level < 2 * WEIR_PROTO_MAX_NESTING; level++) {
        full[scope.size] = '.';
        memcpy(full + scope.size + 1, name.data, name.size);
        const weir_proto_type *found = weir_map_get(&schema->by_name, (weir_text){full, scope.size + 1 + name.size});
        if (found)
            return found;
        const char *dot = memrchr(scope.data, '.', scope.size);
        scope.size = dot ? (size_t)(dot - scope.data) : 0;
    }
    return weir_map_get(&schema->by_name, name);
}

static int compare_numbers(const void *a, const void *b)
{
    const weir_proto_field *first = a;
    const weir_proto_field *second = b;
    return (first->number > second->number) - (first->number < second->number);
}

/* Weir keeps a name that Protobuf does not allow in json_name. */
static weir_text true_name(const weir_proto_field *field)
{
    weir_buffer legal = {0};
    weir_put_legal_name(&legal, field->json_name);
    bool stands_in = field->json_name.data && weir_text_equal(weir_buffer_text(&legal), field->name);
    weir_buffer_free(&legal);
    return stands_in ? field->json_name : field->name;
}

static bool link_type(weir_proto_schema *schema, weir_proto_type *type)
{
    if (type->fields.count > 0) {
        type->first_symbol = type->fields.items[0].name;
        qsort(type->fields.items, type->fields.count, sizeof *type->fields.items, compare_numbers);
    }
    WEIR_EACH (field, type->fields) {
        weir_text name = true_name(field);
        if (!weir_text_is_utf8(name) || !weir_text_is_utf8(field->name))
            return weir_fail(schema->err, WEIR_EDATA, "a name is not UTF-8");
        if (!WEIR_PUSH(schema->arena, type->layout.names, name))
            return weir_fail_memory(schema->err);
        /* A type that is missing matters only to a record that uses it. */
        if (field->kind == WEIR_PROTO_NAMED)
            field->type = look_up(schema, type->name, field->type_name);
        if (field->type)
            field->kind = field->type->is_enum ? WEIR_PROTO_ENUM : WEIR_PROTO_MESSAGE;
    }
    /* Confluent's converter writes a map as such messages, and drops the namespace of Debezium's decimal. */
    weir_text name = type->name;
    type->is_entry |= weir_text_take_suffix(&name, "Entry") && type->fields.count == 2 &&
                      weir_text_is(type->fields.items[0].name, "key") &&
                      type->fields.items[0].kind == WEIR_PROTO_STRING &&
                      weir_text_is(type->fields.items[1].name, "value");
    bool is_decimal = weir_text_take_suffix(&name, ".VariableScaleDecimal");
    type->logical = weir_logical_named(is_decimal ? WEIR_TEXT("confluent.type.Decimal") : type->name, true);
    return weir_layout_finish(&type->layout, schema->arena, schema->err);
}

/* Some clients register a descriptor in Base64, and some registries give it back that way. */
static bool parse(weir_proto_schema *schema, weir_text text)
{
    weir_text descriptor;
    schema->file = (weir_proto_type){0};
    if (weir_text_contains(text, ";") || weir_text_contains(text, "{"))
        return weir_proto_parse_text(schema, text, &schema->file);
    return weir_base64_decode(weir_text_trim(text), schema->arena, &descriptor, schema->err) &&
           weir_proto_parse_descriptor(schema, descriptor, &schema->file);
}

const weir_compiled *weir_protobuf_compile(const weir_schema_sources *sources, const weir_format *format,
                                           weir_arena *arena, weir_error *err)
{
    (void)format;
    weir_proto_schema *schema = WEIR_NEW(arena, weir_proto_schema, 1);
    if (!schema) {
        (void)weir_fail_memory(err);
        return NULL;
    }
    *schema = (weir_proto_schema){.compiled = {weir_proto_read}, .arena = arena, .err = err};
    bool ok = true;
    for (size_t i = 0; ok && i < WEIR_COUNT(well_known); i++)
        ok = parse(schema, weir_text_of(well_known[i]));
    WEIR_EACH (source, *sources)
        ok = ok && parse(schema, source->text);
    WEIR_EACH (type, schema->all)
        ok = ok && link_type(schema, *type);
    return ok ? &schema->compiled : NULL;
}
