/* The three formats whose data is JSON: plain, in Connect's envelope, and under a JSON Schema. */
#include "core/formats/writing.h"
#include "core/json.h"

void weir_json_put_data(weir_buffer *out, const weir_schema *schema, const weir_value *data)
{
    if (data->kind == WEIR_LIST) {
        weir_put_u8(out, '[');
        WEIR_EACH (item, data->list) {
            weir_json_separate(out);
            weir_json_put_data(out, schema->items, item);
        }
        weir_put_u8(out, ']');
    } else if (data->kind == WEIR_MAP) {
        weir_put_u8(out, '{');
        WEIR_EACH (field, schema->fields) {
            weir_json_put_name(out, field->name);
            weir_json_put_data(out, &field->schema, weir_datum_member(data->map, schema, field));
        }
        for (size_t i = 0; schema->type == WEIR_TYPE_MAP && i < data->map.count; i++) {
            weir_json_put_name(out, data->map.items[i].name);
            weir_json_put_data(out, schema->items, &data->map.items[i].value);
        }
        weir_put_u8(out, '}');
    } else {
        bool widens = data->kind == WEIR_INTEGER && schema->type >= WEIR_TYPE_FLOAT32;
        weir_value scalar = widens ? weir_float(weir_data_float(data)) : *data;
        weir_json_put(out, &scalar);
    }
}

static void put_connect_schema(weir_buffer *out, const weir_schema *schema, weir_text field_name)
{
    weir_put_u8(out, '{');
    weir_json_put_string_member(out, "type", weir_text_of(weir_type_words[schema->type]));
    if (schema->items) {
        weir_put_string(out, schema->type == WEIR_TYPE_MAP
                                 ? ",\"keys\":{\"type\":\"string\",\"optional\":false},\"values\":"
                                 : ",\"items\":");
        put_connect_schema(out, schema->items, WEIR_NO_TEXT);
    } else if (schema->type == WEIR_TYPE_STRUCT) {
        weir_put_string(out, ",\"fields\":[");
        WEIR_EACH (field, schema->fields) {
            weir_json_separate(out);
            put_connect_schema(out, &field->schema, field->name);
        }
        weir_put_u8(out, ']');
    }
    weir_put_string(out, schema->optional ? ",\"optional\":true" : ",\"optional\":false");
    if (schema->name)
        weir_json_put_string_member(out, "name", weir_text_of(schema->name));
    if (field_name.data)
        weir_json_put_string_member(out, "field", field_name);
    weir_put_u8(out, '}');
}

void weir_json_put_envelope(weir_buffer *out, const weir_datum *datum)
{
    weir_put_string(out, "{\"schema\":");
    put_connect_schema(out, &datum->schema, WEIR_NO_TEXT);
    weir_put_string(out, ",\"payload\":");
    weir_json_put_data(out, &datum->schema, &datum->data);
    weir_put_u8(out, '}');
}

enum { NO_FIELD = -1, THE_ROOT = -2 };

static void put_json_schema(weir_buffer *out, const weir_schema *schema, int64_t index)
{
    static const char *const types[][2] = {{"boolean", NULL},     {"integer", "int8"},  {"integer", "int16"},
                                           {"integer", "int32"},  {"integer", "int64"}, {"number", "float32"},
                                           {"number", "float64"}, {"string", NULL},     {"string", "bytes"},
                                           {"array", NULL},       {"object", "map"},    {"object", NULL}};
    weir_put_u8(out, '{');
    /* Apicurio tells a schema's format by its content. */
    if (index == THE_ROOT)
        weir_json_put_string_member(out, "$schema", WEIR_TEXT("http://json-schema.org/draft-07/schema#"));
    if (index >= 0)
        weir_json_put_integer_member(out, "connect.index", index);
    if (schema->optional) {
        weir_json_put_name(out, WEIR_TEXT("oneOf"));
        weir_put_string(out, "[{\"type\":\"null\"},{");
    }
    weir_json_put_string_member(out, "type", weir_text_of(types[schema->type][0]));
    if (types[schema->type][1])
        weir_json_put_string_member(out, "connect.type", weir_text_of(types[schema->type][1]));
    if (schema->name)
        weir_json_put_string_member(out, "title", weir_text_of(schema->name));
    if (schema->items) {
        weir_put_string(out, schema->type == WEIR_TYPE_MAP ? ",\"additionalProperties\":" : ",\"items\":");
        put_json_schema(out, schema->items, NO_FIELD);
    } else if (schema->type == WEIR_TYPE_STRUCT) {
        weir_put_string(out, ",\"properties\":{");
        WEIR_EACH (field, schema->fields) {
            weir_json_put_name(out, field->name);
            put_json_schema(out, &field->schema, field - schema->fields.items);
        }
        weir_put_u8(out, '}');
    }
    weir_put_string(out, schema->optional ? "}]}" : "}");
}

bool weir_json_schema_write(const weir_datum *datum, weir_buffer *out, weir_buffer *text, weir_error *err)
{
    (void)err;
    put_json_schema(text, &datum->schema, THE_ROOT);
    weir_json_put_data(out, &datum->schema, &datum->data);
    return true;
}
