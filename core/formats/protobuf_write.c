#include "core/formats/names.h"
#include "core/formats/protobuf.h"
#include "core/formats/writing.h"

/* From here, field numbers are Protobuf's own. */
enum { FIRST_RESERVED_NUMBER = 19000 };

static const struct {
    const char *name, *holder;
    weir_proto_wire wire;
} scalars[] = {
    {"bool", "BoolValue", WEIR_WIRE_VARINT},      {"int32", "Int32Value", WEIR_WIRE_VARINT},
    {"int32", "Int32Value", WEIR_WIRE_VARINT},    {"int32", "Int32Value", WEIR_WIRE_VARINT},
    {"int64", "Int64Value", WEIR_WIRE_VARINT},    {"float", "FloatValue", WEIR_WIRE_32_BITS},
    {"double", "DoubleValue", WEIR_WIRE_64_BITS}, {"string", "StringValue", WEIR_WIRE_SIZED},
    {"bytes", "BytesValue", WEIR_WIRE_SIZED},
};

/* A struct, or a map, for whose entries it stands. */
typedef struct {
    weir_text name;
    const weir_schema *schema;
} message;

typedef struct {
    weir_buffer messages;
    WEIR_VECTOR(message) wanted;
    weir_map named;
    weir_arena arena;
    size_t unnamed;
    bool uses_meta;
    weir_error *err;
} describer;

static weir_text short_name(const weir_schema *schema)
{
    const char *dot = strrchr(schema->name, '.');
    return weir_text_of(dot ? dot + 1 : schema->name);
}

/* The message is described later, at the top level. */
static bool want(describer *self, const weir_schema *schema, weir_text *name)
{
    bool is_map = schema->type == WEIR_TYPE_MAP;
    *name = schema->name && !is_map
                ? short_name(schema)
                : weir_arena_printf(&self->arena, "ConnectDefault%zu%s", ++self->unnamed, is_map ? "Entry" : "");
    const weir_schema *earlier = name->data ? weir_map_get(&self->named, *name) : NULL;
    if (earlier)
        return weir_check_same_struct(earlier, schema, self->err);
    return (name->data && weir_map_put(&self->named, &self->arena, *name, (void *)schema) &&
            WEIR_PUSH(&self->arena, self->wanted, (message){*name, schema})) ||
           weir_fail_memory(self->err);
}

static void put_field_options(describer *self, weir_text name, weir_type type)
{
    weir_buffer *out = &self->messages;
    const char *before = " [";
    if (!weir_name_is_legal(name)) {
        weir_put_string(out, " [json_name = \"");
        for (size_t i = 0; i < name.size; i++) {
            uint8_t c = (uint8_t)name.data[i];
            if (c < ' ' || c == '"' || c == '\\')
                weir_put_printf(out, "\\%03o", c);
            else
                weir_put_u8(out, c);
        }
        weir_put_u8(out, '"');
        before = ", ";
    }
    if (type == WEIR_TYPE_INT8 || type == WEIR_TYPE_INT16) {
        weir_put_printf(out, "%s(confluent.field_meta) = {params: [{key: \"connect.type\", value: \"%s\"}]}", before,
                        weir_type_words[type]);
        self->uses_meta = true;
        before = ", ";
    }
    weir_put_string(out, before[0] == ',' ? "];\n" : ";\n");
}

static bool describe_field(describer *self, weir_text name, const weir_schema *schema, size_t number)
{
    weir_buffer *out = &self->messages;
    const weir_schema *item = schema->type == WEIR_TYPE_ARRAY ? schema->items : schema;
    bool is_scalar = item->type <= WEIR_TYPE_BYTES;
    weir_text type = weir_text_of(is_scalar ? scalars[item->type].name : NULL);
    if (item != schema && item->items)
        return weir_fail(self->err, WEIR_EDATA, "field %.*s: Protobuf has no list of lists or of maps",
                         WEIR_SHOW(name));
    if (number >= FIRST_RESERVED_NUMBER)
        return weir_fail(self->err, WEIR_EDATA, "a message must have fewer than %d fields", FIRST_RESERVED_NUMBER);
    if (!is_scalar && !want(self, item, &type))
        return false;
    weir_put_string(out, schema->items ? "  repeated " : is_scalar && schema->optional ? "  optional " : "  ");
    weir_put_legal_name(out, type);
    weir_put_u8(out, ' ');
    weir_put_legal_name(out, name);
    weir_put_string(out, " = ");
    weir_put_decimal(out, (int64_t)number);
    put_field_options(self, name, item->type);
    return true;
}

static bool describe_message(describer *self, message it)
{
    weir_put_string(&self->messages, "\nmessage ");
    weir_put_legal_name(&self->messages, it.name);
    weir_put_string(&self->messages, " {\n");
    bool ok = weir_check_legal_names(it.schema, self->err);
    if (it.schema->type == WEIR_TYPE_MAP)
        ok = describe_field(self, WEIR_TEXT("key"), &(weir_schema){.type = WEIR_TYPE_STRING}, 1) &&
             describe_field(self, WEIR_TEXT("value"), it.schema->items, 2);
    for (size_t i = 0; ok && i < it.schema->fields.count; i++)
        ok = describe_field(self, it.schema->fields.items[i].name, &it.schema->fields.items[i].schema, i + 1);
    weir_put_string(&self->messages, "}\n");
    return ok;
}

static bool describe(const weir_schema *root, weir_buffer *text, weir_error *err)
{
    describer self = {.err = err};
    weir_text name;
    bool ok = want(&self, root, &name);
    for (size_t i = 0; ok && i < self.wanted.count; i++)
        ok = describe_message(&self, self.wanted.items[i]);
    weir_put_string(text, "syntax = \"proto3\";\n");
    if (ok && root->name && name.data > root->name) {
        weir_put_string(text, "package ");
        weir_put_legal_path(text, (weir_text){root->name, (size_t)(name.data - root->name) - 1});
        weir_put_string(text, ";\n");
    }
    weir_put_string(text, self.uses_meta ? "\nimport \"confluent/meta.proto\";\n" : "");
    weir_put_text(text, weir_buffer_text(&self.messages));
    text->failed |= self.messages.failed;
    weir_buffer_free(&self.messages);
    weir_arena_free(&self.arena);
    return ok;
}

/* Returns where the content begins, after one byte for its size. */
static size_t begin_sized(weir_buffer *out, size_t number)
{
    weir_put_varint(out, number << 3 | WEIR_WIRE_SIZED);
    weir_put_u8(out, 0);
    return out->size;
}

static void end_sized(weir_buffer *out, size_t start)
{
    char bytes[16];
    weir_buffer prefix = {.data = bytes, .capacity = sizeof bytes}; /* large enough never to grow */
    size_t size = out->size - start;
    weir_put_varint(&prefix, size);
    if (out->failed || !weir_buffer_extend(out, prefix.size - 1))
        return;
    memmove(out->data + start + prefix.size - 1, out->data + start, size);
    memcpy(out->data + start - 1, bytes, prefix.size);
}

static void put_scalar(weir_buffer *out, weir_type type, const weir_value *data)
{
    if (type <= WEIR_TYPE_INT64) {
        weir_put_varint(out, type == WEIR_TYPE_BOOLEAN ? data->boolean : (uint64_t)data->integer);
    } else if (type <= WEIR_TYPE_FLOAT64) {
        weir_put_binary_float(out, type, data);
    } else {
        weir_put_varint(out, data->text.size);
        weir_put_text(out, data->text);
    }
}

static bool put_field(weir_buffer *out, size_t number, const weir_schema *schema, const weir_value *data,
                      weir_error *err);

static bool put_struct(weir_buffer *out, const weir_schema *schema, weir_members members, weir_error *err)
{
    size_t number = 0;
    WEIR_EACH (field, schema->fields)
        if (!put_field(out, ++number, &field->schema, weir_datum_member(members, schema, field), err))
            return weir_fail_in(err, "field %.*s", WEIR_SHOW(field->name));
    return true;
}

static bool put_items(weir_buffer *out, size_t number, const weir_schema *schema, weir_list items, weir_error *err)
{
    bool packed = schema->type <= WEIR_TYPE_FLOAT64 && items.count > 0;
    size_t start = packed ? begin_sized(out, number) : 0;
    WEIR_EACH (item, items) {
        if (item->kind == WEIR_NULL)
            return weir_fail(err, WEIR_EDATA, "Protobuf has no null in a list");
        if (packed)
            put_scalar(out, schema->type, item);
        else if (!put_field(out, number, schema, item, err))
            return false;
    }
    if (packed)
        end_sized(out, start);
    return true;
}

static bool put_field(weir_buffer *out, size_t number, const weir_schema *schema, const weir_value *data,
                      weir_error *err)
{
    bool ok = true;
    if (data->kind == WEIR_NULL)
        return true;
    if (schema->type <= WEIR_TYPE_BYTES) {
        weir_put_varint(out, number << 3 | scalars[schema->type].wire);
        put_scalar(out, schema->type, data);
    } else if (schema->type == WEIR_TYPE_ARRAY) {
        ok = put_items(out, number, schema->items, data->list, err);
    } else if (schema->type == WEIR_TYPE_STRUCT) {
        size_t start = begin_sized(out, number);
        ok = put_struct(out, schema, data->map, err);
        end_sized(out, start);
    } else {
        WEIR_EACH (member, data->map) {
            size_t start = begin_sized(out, number);
            weir_value key = {.kind = WEIR_STRING, .text = member->name};
            ok = ok && put_field(out, 1, &(weir_schema){.type = WEIR_TYPE_STRING}, &key, err) &&
                 put_field(out, 2, schema->items, &member->value, err);
            end_sized(out, start);
        }
    }
    return ok;
}

bool weir_protobuf_write(const weir_datum *datum, weir_buffer *out, weir_buffer *text, weir_error *err)
{
    const weir_schema *root = &datum->schema;
    weir_put_u8(out, 0); /* the index path of the file's first message */
    if (root->type == WEIR_TYPE_STRUCT)
        return describe(root, text, err) && put_struct(out, root, datum->data.map, err);
    if (root->type > WEIR_TYPE_BYTES)
        return weir_fail(err, WEIR_EDATA, "Protobuf cannot send a bare %s. Put it in a field",
                         weir_type_words[root->type]);
    weir_put_printf(text, "syntax = \"proto3\";\npackage google.protobuf;\n\nmessage %s {\n  %s value = 1;\n}\n",
                    scalars[root->type].holder, scalars[root->type].name);
    return put_field(out, 1, root, &datum->data, err);
}
