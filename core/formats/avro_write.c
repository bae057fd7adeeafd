#include "core/formats/avro.h"
#include "core/formats/names.h"
#include "core/formats/writing.h"
#include "core/json.h"
#include "core/map.h"

typedef struct {
    weir_buffer *out;
    weir_map defined;
    weir_arena arena;
    size_t unnamed;
    weir_error *err;
} describer;

static bool describe(describer *self, const weir_schema *schema);

static bool describe_fields(describer *self, const weir_schema *schema)
{
    weir_buffer *out = self->out;
    weir_put_string(out, ",\"fields\":[");
    WEIR_EACH (field, schema->fields) {
        weir_json_separate(out);
        weir_put_string(out, "{\"name\":\"");
        weir_put_legal_name(out, field->name);
        weir_put_string(out, "\",\"type\":");
        if (!describe(self, &field->schema))
            return false;
        if (!weir_name_is_legal(field->name))
            weir_json_put_string_member(out, WEIR_AVRO_TRUE_NAME, field->name);
        weir_put_string(out, field->schema.optional ? ",\"default\":null}" : "}");
    }
    weir_put_u8(out, ']');
    return weir_check_legal_names(schema, self->err);
}

static bool describe_record(describer *self, const weir_schema *schema)
{
    weir_buffer *out = self->out;
    weir_text name = weir_text_of(schema->name);
    const weir_schema *earlier = name.data ? weir_map_get(&self->defined, name) : NULL;
    weir_put_string(out, earlier ? "\"" : "{\"type\":\"record\",\"name\":\"");
    weir_put_legal_path(out, name.data ? name : WEIR_TEXT("io.confluent.connect.avro.ConnectDefault"));
    if (!name.data && ++self->unnamed > 1)
        weir_put_decimal(out, (int64_t)self->unnamed);
    weir_put_u8(out, '"');
    if (earlier)
        return weir_check_same_struct(earlier, schema, self->err);
    if (name.data && !weir_map_put(&self->defined, &self->arena, name, (void *)schema))
        return weir_fail_memory(self->err);
    /* It would otherwise take its parent's. */
    if (name.data && !weir_text_contains(name, "."))
        weir_put_string(out, ",\"namespace\":\"\"");
    if (name.data)
        weir_json_put_string_member(out, "connect.name", name);
    bool ok = describe_fields(self, schema);
    weir_put_u8(out, '}');
    return ok;
}

static bool describe_other(describer *self, const weir_schema *schema)
{
    static const char *const names[] = {"boolean", "int",    "int",   "int",   "long", "float",
                                        "double",  "string", "bytes", "array", "map"};
    weir_buffer *out = self->out;
    bool narrow = schema->type == WEIR_TYPE_INT8 || schema->type == WEIR_TYPE_INT16;
    bool plain = !narrow && !schema->name && !schema->items;
    weir_put_string(out, plain ? "" : "{\"type\":");
    weir_json_put_string(out, weir_text_of(names[schema->type]));
    if (narrow)
        weir_json_put_string_member(out, "connect.type", weir_text_of(weir_type_words[schema->type]));
    if (schema->name)
        weir_json_put_string_member(out, "connect.name", weir_text_of(schema->name));
    if (schema->items)
        weir_put_string(out, schema->type == WEIR_TYPE_MAP ? ",\"values\":" : ",\"items\":");
    bool ok = !schema->items || describe(self, schema->items);
    weir_put_string(out, plain ? "" : "}");
    return ok;
}

static bool describe(describer *self, const weir_schema *schema)
{
    weir_put_string(self->out, schema->optional ? "[\"null\"," : "");
    bool ok = (schema->type == WEIR_TYPE_STRUCT ? describe_record : describe_other)(self, schema);
    weir_put_string(self->out, schema->optional ? "]" : "");
    return ok;
}

static void put_long(weir_buffer *out, int64_t number)
{
    weir_put_varint(out, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

static void put_bytes(weir_buffer *out, weir_text bytes)
{
    put_long(out, (int64_t)bytes.size);
    weir_put_text(out, bytes);
}

static void put_data(weir_buffer *out, const weir_schema *schema, const weir_value *data)
{
    weir_members members = weir_as_members(data);
    weir_list items = weir_as_list(data);
    if (schema->optional)
        put_long(out, data->kind != WEIR_NULL);
    if (data->kind == WEIR_NULL)
        return;
    if (schema->type == WEIR_TYPE_BOOLEAN) {
        weir_put_u8(out, data->boolean);
    } else if (schema->type <= WEIR_TYPE_INT64) {
        put_long(out, data->integer);
    } else if (schema->type <= WEIR_TYPE_FLOAT64) {
        weir_put_binary_float(out, schema->type, data);
    } else if (schema->type <= WEIR_TYPE_BYTES) {
        put_bytes(out, data->text);
    } else if (schema->type == WEIR_TYPE_STRUCT) {
        WEIR_EACH (field, schema->fields)
            put_data(out, &field->schema, weir_datum_member(members, schema, field));
    } else {
        if (members.count + items.count > 0)
            put_long(out, (int64_t)(members.count + items.count));
        WEIR_EACH (item, items)
            put_data(out, schema->items, item);
        WEIR_EACH (member, members) {
            put_bytes(out, member->name);
            put_data(out, schema->items, &member->value);
        }
        put_long(out, 0);
    }
}

bool weir_avro_write(const weir_datum *datum, weir_buffer *out, weir_buffer *text, weir_error *err)
{
    describer self = {.out = text, .err = err};
    bool ok = describe(&self, &datum->schema);
    weir_arena_free(&self.arena);
    /* Confluent's deserializers expect no length when the whole datum is bytes. */
    if (datum->schema.type == WEIR_TYPE_BYTES)
        weir_put_text(out, datum->data.text);
    else
        put_data(out, &datum->schema, &datum->data);
    return ok;
}
