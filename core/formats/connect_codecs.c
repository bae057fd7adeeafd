#include "core/formats/connect_codecs.h"

#include "core/base64.h"
#include "core/formats/logical.h"
#include "core/json.h"
#include "core/map.h"
#include "core/temporal.h"

typedef enum { BOOLEAN, INT8, INT16, INT32, INT64, FLOAT, DOUBLE, STRING, BYTES, ARRAY, MAP, STRUCT } schema_type;
static const char *const type_names[] = {"boolean", "int8",  "int16", "int32", "int64",  "float", "double",
                                         "string",  "bytes", "array", "map",   "struct", NULL};

/* A small schema can ask for many values: a wide struct, or a default, for each item of a long array. */
enum { VALUES_PER_BYTE = 4, SMALL_STRUCT = 32 };

typedef struct {
    weir_arena *arena;
    weir_error *err;
    size_t allowance; /* of values */
} reading;

static bool convert(reading *in, const weir_value *schema, const weir_value *given, weir_value *value);

static bool convert_items(reading *in, const weir_value *schema, weir_list given, weir_value *value)
{
    *value = weir_list_of(WEIR_NEW(in->arena, weir_value, given.count), given.count);
    bool ok = value->list.items || weir_fail_memory(in->err);
    for (size_t i = 0; ok && i < given.count; i++)
        ok = convert(in, schema, &given.items[i], &value->list.items[i]);
    return ok;
}

static bool convert_map(reading *in, const weir_value *schema, const weir_value *given, weir_value *value)
{
    weir_members members = weir_as_members(given);
    if (given->kind != WEIR_MAP && given->list.count > 0)
        return weir_fail(in->err, WEIR_EDATA, "a map's keys must be strings");
    *value = weir_map_of(WEIR_NEW(in->arena, weir_member, members.count), members.count);
    bool ok = value->map.items || weir_fail_memory(in->err);
    for (size_t i = 0; ok && i < members.count; i++) {
        value->map.items[i].name = members.items[i].name;
        ok = convert(in, weir_field(schema, "values"), &members.items[i].value, &value->map.items[i].value);
    }
    return ok;
}

static bool convert_struct(reading *in, weir_list fields, weir_members given, weir_value *value)
{
    weir_map index = {0};
    *value = weir_map_of(WEIR_NEW(in->arena, weir_member, fields.count), fields.count);
    bool ok = value->map.items;
    for (size_t i = 0; ok && given.count > SMALL_STRUCT && i < given.count; i++)
        ok = weir_map_put(&index, in->arena, given.items[i].name, &given.items[i].value);
    if (!ok)
        return weir_fail_memory(in->err);
    for (size_t i = 0; i < fields.count; i++) {
        weir_member *member = &value->map.items[i];
        member->name = weir_as_text(weir_field(&fields.items[i], "field"));
        if (!member->name.data)
            return weir_fail(in->err, WEIR_EDATA, "a field of the schema has no name");
        const weir_value *content =
            index.count > 0 ? weir_map_get(&index, member->name) : weir_members_find(given, member->name);
        if (!convert(in, &fields.items[i], content ? content : &(weir_value){0}, &member->value))
            return weir_fail_in(in->err, "field %.*s", WEIR_SHOW(member->name));
    }
    return true;
}

static bool convert_plain(reading *in, const weir_value *schema, const weir_value *given, weir_value *value)
{
    weir_text name = weir_as_text(weir_field(schema, "type"));
    int type = weir_text_choice(name, type_names);
    weir_kind kind = given->kind;
    bool number = kind == WEIR_INTEGER || kind == WEIR_FLOAT;
    *value = *given;
    if (type == STRUCT && kind == WEIR_MAP)
        return convert_struct(in, weir_as_list(weir_field(schema, "fields")), given->map, value);
    if (type == MAP && (kind == WEIR_MAP || kind == WEIR_LIST))
        return convert_map(in, schema, given, value);
    if (type == ARRAY && kind == WEIR_LIST)
        return convert_items(in, weir_field(schema, "items"), given->list, value);
    if (type == BYTES && kind == WEIR_STRING) {
        value->kind = WEIR_BYTES;
        return weir_base64_decode(given->text, in->arena, &value->text, in->err);
    }
    if ((type == FLOAT || type == DOUBLE) && (number || kind == WEIR_STRING))
        return weir_json_restore(value, WEIR_TEXT("Double"), in->arena, in->err) &&
               (value->kind == WEIR_FLOAT || weir_fail(in->err, WEIR_EDATA, "a string is not a number"));
    if (type < 0)
        return weir_fail(in->err, WEIR_EDATA, "the schema has no known type here");
    return (type == BOOLEAN && kind == WEIR_BOOLEAN) || (type == STRING && kind == WEIR_STRING) ||
           (type >= INT8 && type <= INT64 && kind == WEIR_INTEGER) ||
           (type == BYTES && number && weir_text_contains(weir_as_text(weir_field(schema, "name")), "Decimal")) ||
           weir_fail(in->err, WEIR_EDATA, "the schema says %s, and the payload has %s", type_names[type],
                     weir_kind_name(kind));
}

static bool read_scale(const weir_value *schema, int32_t *scale, weir_error *err)
{
    int64_t number = 0;
    bool ok = weir_text_to_integer(weir_as_text(weir_field(weir_field(schema, "parameters"), "scale")), &number);
    *scale = (int32_t)number;
    return (ok && *scale == number) || weir_fail(err, WEIR_EDATA, "a decimal's schema needs the parameter scale");
}

static bool convert(reading *in, const weir_value *schema, const weir_value *given, weir_value *value)
{
    size_t cost = 1 + weir_as_members(schema).count / 8;
    if (in->allowance < cost)
        return weir_fail(in->err, WEIR_EDATA, "the schema makes far more of the payload than it holds");
    in->allowance -= cost;
    if (given->kind == WEIR_NULL)
        given = weir_field(schema, "default");
    *value = (weir_value){0};
    if (given->kind == WEIR_NULL)
        return weir_is_true(weir_field(schema, "optional")) || weir_fail(in->err, WEIR_EDATA, "it may not be null");
    weir_text name = weir_as_text(weir_field(schema, "name"));
    bool is_struct = weir_text_is(weir_as_text(weir_field(schema, "type")), "struct");
    weir_logical logical = name.data || is_struct ? weir_logical_named(name, is_struct) : (weir_logical){0};
    return (logical.meaning != WEIR_MEANS_DECIMAL || read_scale(schema, &logical.scale, in->err)) &&
           convert_plain(in, schema, given, value) && weir_logical_apply(logical, value, in->arena, in->err);
}

/* With no schema to name them, the wrappers of EXTENDED payloads are known by their slots. */
static bool unwrap_all(weir_value *value, weir_arena *arena, weir_error *err)
{
    weir_members members = weir_as_members(value);
    weir_list items = weir_as_list(value);
    if (members.count == 1 + WEIR_SLOTS && weir_members_find(members, WEIR_TEXT("LTLDT")) &&
        weir_members_find(members, WEIR_TEXT("I64")))
        return weir_logical_apply((weir_logical){.meaning = WEIR_MEANS_WRAPPER}, value, arena, err);
    WEIR_EACH (member, members)
        if (!unwrap_all(&member->value, arena, err))
            return false;
    WEIR_EACH (item, items)
        if (!unwrap_all(item, arena, err))
            return false;
    return true;
}

/* Leaves the value alone if it does not hold JSON. */
static bool read_inner_json(weir_value *value, weir_arena *arena, weir_error *err)
{
    weir_value inner;
    if (!weir_json_read_record(value->text, arena, &inner, err))
        return err->code == WEIR_EDATA;
    *value = inner;
    return unwrap_all(value, arena, err);
}

static bool is_envelope(const weir_value *document)
{
    weir_members members = weir_as_members(document);
    return members.count == 2 && weir_members_find(members, WEIR_TEXT("schema")) &&
           weir_members_find(members, WEIR_TEXT("payload"));
}

static bool open_envelope(weir_value document, size_t size, weir_arena *arena, weir_value *value, weir_error *err)
{
    const weir_value *schema = weir_field(&document, "schema");
    *value = *weir_field(&document, "payload");
    if (schema->kind == WEIR_NULL)
        return unwrap_all(value, arena, err);
    reading in = {arena, err, VALUES_PER_BYTE * size};
    if (!convert(&in, schema, weir_field(&document, "payload"), value))
        return false;
    bool bare =
        (value->kind == WEIR_STRING || value->kind == WEIR_BYTES) && !weir_as_text(weir_field(schema, "name")).data;
    return !bare || read_inner_json(value, arena, err);
}

static bool decode_json(const weir_codec *codec, weir_text bytes, weir_arena *arena, weir_value *value, weir_error *err)
{
    if (!weir_json_read_record(bytes, arena, value, err))
        return false;
    bool enveloped = is_envelope(value) && codec != &weir_codec_connect_plain &&
                     (codec == &weir_codec_connect_envelope || weir_field(value, "schema")->kind == WEIR_NULL ||
                      weir_as_text(weir_field(weir_field(value, "schema"), "type")).data);
    if (enveloped)
        return open_envelope(*value, bytes.size, arena, value, err);
    if (codec == &weir_codec_connect_envelope)
        return weir_fail(err, WEIR_EDATA,
                         "with schemas.enable, JsonConverter needs just the members \"schema\" and \"payload\". For "
                         "plain JSON, set schemas.enable=false");
    return unwrap_all(value, arena, err);
}

static bool decode_bytes(const weir_codec *codec, weir_text bytes, weir_arena *arena, weir_value *value,
                         weir_error *err)
{
    (void)codec;
    *value = weir_bytes(bytes);
    return read_inner_json(value, arena, err);
}

static bool decode_header(const weir_codec *codec, weir_text bytes, weir_arena *arena, weir_value *value,
                          weir_error *err)
{
    /* Connect knows these three by their lengths: 2031-04-09, 07:15:00.250Z and 2031-04-09T07:15:00.250Z. */
    weir_text local = bytes;
    bool utc = weir_text_take_suffix(&local, "Z");
    weir_kind kind = !utc && bytes.size == 10  ? WEIR_DATE
                     : utc && bytes.size == 13 ? WEIR_LOCAL_TIME
                     : utc && bytes.size == 24 ? WEIR_LOCAL_DATE_TIME
                                               : WEIR_NULL;
    (void)codec;
    return (kind != WEIR_NULL && weir_temporal_parse(kind, local, arena, value, err)) ||
           weir_decode(&weir_codec_json_or_text, bytes, arena, value, err);
}

const weir_codec weir_codec_connect_plain = {"Connect JSON with no schema", decode_json};
const weir_codec weir_codec_connect_envelope = {"Connect JSON with a schema", decode_json};
const weir_codec weir_codec_connect_any = {"Connect JSON", decode_json};
const weir_codec weir_codec_json_or_bytes = {"JSON or bytes", decode_bytes};
const weir_codec weir_codec_connect_header = {"Connect header", decode_header};
