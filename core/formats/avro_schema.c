#include "core/formats/avro.h"
#include "core/json.h"
#include "core/map.h"

enum { DURATION_SIZE = 12, UUID_SIZE = 16 };

static const char *const kind_words[] = {"null",  "boolean", "int",    "long", "float", "double", "bytes", "string",
                                         "array", "map",     "record", "enum", "fixed", "error",  NULL};

static const struct {
    const char *name;
    weir_avro_kind kind;
    weir_logical logical;
} logical_types[] = {
    {"date", WEIR_AVRO_INT, {WEIR_MEANS_DAYS, WEIR_DATE, 0}},
    {"time-millis", WEIR_AVRO_INT, {WEIR_MEANS_TIME_OF_DAY, WEIR_LOCAL_TIME, 3}},
    {"time-micros", WEIR_AVRO_LONG, {WEIR_MEANS_TIME_OF_DAY, WEIR_LOCAL_TIME, 6}},
    {"timestamp-millis", WEIR_AVRO_LONG, {WEIR_MEANS_TIMESTAMP, WEIR_LOCAL_DATE_TIME, 3}},
    {"timestamp-micros", WEIR_AVRO_LONG, {WEIR_MEANS_TIMESTAMP, WEIR_LOCAL_DATE_TIME, 6}},
    {"timestamp-nanos", WEIR_AVRO_LONG, {WEIR_MEANS_TIMESTAMP, WEIR_LOCAL_DATE_TIME, 9}},
    {"decimal", WEIR_AVRO_BYTES, {WEIR_MEANS_DECIMAL, WEIR_STRING, 0}},
    {"decimal", WEIR_AVRO_FIXED, {WEIR_MEANS_DECIMAL, WEIR_STRING, 0}},
};

typedef struct {
    const weir_format *format;
    weir_map named;
    weir_arena *arena, scratch;
    weir_error *err;
} compiler;

static bool compile(compiler *self, const weir_value *json, weir_text space, const weir_avro_type **result);

static bool qualify(compiler *self, weir_text space, weir_text name, weir_text *full)
{
    if (name.size == 0 || space.size + name.size > WEIR_MAX_NAME_SIZE)
        return weir_fail(self->err, WEIR_EDATA, "a type needs a name of 1 to %d bytes", WEIR_MAX_NAME_SIZE);
    *full = space.size == 0 || weir_text_contains(name, ".")
                ? name
                : weir_arena_printf(&self->scratch, "%.*s.%.*s", WEIR_ALL(space), WEIR_ALL(name));
    return full->data || weir_fail_memory(self->err);
}

static bool add_part(compiler *self, weir_avro_type *type, const weir_value *json, weir_text space)
{
    const weir_avro_type *part = NULL;
    return compile(self, json, space, &part) &&
           (WEIR_PUSH(self->arena, type->parts, part) || weir_fail_memory(self->err));
}

static bool add_name(compiler *self, weir_avro_type *type, weir_text name)
{
    if (!name.data)
        return weir_fail(self->err, WEIR_EDATA, "a field or symbol has no name");
    return WEIR_PUSH(self->arena, type->layout.names, name) || weir_fail_memory(self->err);
}

static bool compile_union(compiler *self, weir_list branches, weir_text space, weir_avro_type *type)
{
    type->kind = WEIR_AVRO_UNION;
    WEIR_EACH (branch, branches)
        if (!add_part(self, type, branch, space))
            return false;
    WEIR_EACH (part, type->parts) {
        if ((*part)->kind == WEIR_AVRO_UNION)
            return weir_fail(self->err, WEIR_EDATA, "a union holds another");
        if ((*part)->kind != WEIR_AVRO_NULL && !add_name(self, type, (*part)->name))
            return false;
    }
    /* Connect has no unions, so its converter makes a struct of one. That cannot be done if two names are alike. */
    if (!self->format->as_connect || type->layout.names.count < 2 ||
        !weir_layout_finish(&type->layout, self->arena, self->err))
        type->layout = (weir_layout){0};
    return true;
}

static bool compile_fields(compiler *self, const weir_value *json, weir_text space, weir_avro_type *type)
{
    const weir_value *fields = weir_field(json, "fields");
    if (fields->kind != WEIR_LIST)
        return weir_fail(self->err, WEIR_EDATA, "the record %.*s has no list of fields", WEIR_SHOW(type->name));
    WEIR_EACH (field, fields->list) {
        weir_text true_name = weir_as_text(weir_field(field, WEIR_AVRO_TRUE_NAME));
        if (!add_name(self, type, true_name.data ? true_name : weir_as_text(weir_field(field, "name"))) ||
            !add_part(self, type, weir_field(field, "type"), space))
            return false;
    }
    return weir_layout_finish(&type->layout, self->arena, self->err);
}

static bool compile_named(compiler *self, const weir_value *json, weir_text space, weir_avro_type *type,
                          weir_text *full)
{
    weir_text name = weir_as_text(weir_field(json, "name"));
    weir_text own_space = weir_as_text(weir_field(json, "namespace"));
    if (!qualify(self, own_space.data ? own_space : space, name, full))
        return false;
    const char *dot = memrchr(full->data, '.', full->size);
    space = (weir_text){full->data, dot ? (size_t)(dot - full->data) : 0};
    type->name = weir_text_from(*full, dot ? space.size + 1 : 0);
    type->name = weir_arena_copy(self->arena, type->name);
    if (!type->name.data || !weir_map_put(&self->named, &self->scratch, *full, type))
        return weir_fail_memory(self->err);
    if (type->kind == WEIR_AVRO_RECORD) {
        type->is_entry = weir_text_is(*full, "io.confluent.connect.avro.MapEntry") ||
                         weir_text_is(weir_as_text(weir_field(json, "connect.internal.type")), "MapEntry");
        return compile_fields(self, json, space, type);
    }
    if (type->kind == WEIR_AVRO_FIXED) {
        const weir_value *size = weir_field(json, "size");
        type->size = (size_t)weir_as_integer(size);
        return (size->kind == WEIR_INTEGER && size->integer >= 0) ||
               weir_fail(self->err, WEIR_EDATA, "the fixed %.*s has no size", WEIR_SHOW(type->name));
    }
    weir_list symbols = weir_as_list(weir_field(json, "symbols"));
    WEIR_EACH (symbol, symbols)
        if (!add_name(self, type, weir_as_text(symbol)))
            return false;
    return weir_layout_finish(&type->layout, self->arena, self->err);
}

/* As Avro's specification asks, a logical type that is unknown or on the wrong type is ignored. */
static void give_meaning(const weir_value *json, weir_text full_name, weir_avro_type *type)
{
    weir_text connect_name = weir_as_text(weir_field(json, "connect.name"));
    weir_text name = weir_as_text(weir_field(json, "logicalType"));
    bool is_record = type->kind == WEIR_AVRO_RECORD;
    type->logical = weir_logical_described(json, connect_name.data || !is_record ? connect_name : full_name, is_record);
    if (type->logical.meaning != WEIR_MEANS_ITSELF && type->logical.meaning != WEIR_MEANS_DECIMAL)
        return;
    weir_text_take_prefix(&name, "local-");
    for (size_t i = 0; i < WEIR_COUNT(logical_types); i++) {
        if (logical_types[i].kind != type->kind || !weir_text_is(name, logical_types[i].name))
            continue;
        type->logical = logical_types[i].logical;
        if (type->logical.meaning == WEIR_MEANS_DECIMAL)
            type->logical.scale = (int32_t)weir_as_integer(weir_field(json, "scale"));
    }
    if (type->kind == WEIR_AVRO_FIXED && type->size == DURATION_SIZE && weir_text_is(name, "duration"))
        type->kind = WEIR_AVRO_DURATION;
    if (type->kind == WEIR_AVRO_FIXED && type->size == UUID_SIZE && weir_text_is(name, "uuid"))
        type->kind = WEIR_AVRO_UUID;
}

static bool find_named(compiler *self, weir_text space, weir_text name, const weir_avro_type **result)
{
    weir_text full;
    if (!qualify(self, space, name, &full))
        return false;
    *result = weir_map_get(&self->named, full);
    if (!*result)
        *result = weir_map_get(&self->named, name);
    return *result || weir_fail(self->err, WEIR_EDATA, "the type %.*s is not defined", WEIR_SHOW(name));
}

static bool compile(compiler *self, const weir_value *json, weir_text space, const weir_avro_type **result)
{
    const weir_value *said = json->kind == WEIR_MAP ? weir_field(json, "type") : json;
    if (said != json && (said->kind == WEIR_MAP || said->kind == WEIR_LIST))
        return compile(self, said, space, result);
    int kind = weir_text_choice(weir_as_text(said), kind_words);
    /* A type may be named Record or Map. */
    if (said->kind != WEIR_LIST &&
        (kind < 0 || !weir_text_is(said->text, kind_words[kind]) || (said == json && kind >= WEIR_AVRO_ARRAY)))
        return find_named(self, space, weir_as_text(said), result);
    weir_avro_type *type = WEIR_NEW(self->arena, weir_avro_type, 1);
    *result = type;
    if (!type)
        return weir_fail_memory(self->err);
    if (said->kind == WEIR_LIST)
        return compile_union(self, said->list, space, type);
    type->kind = kind > WEIR_AVRO_FIXED ? WEIR_AVRO_RECORD : (weir_avro_kind)kind;
    type->name = weir_text_of(kind_words[kind]);
    weir_text full_name = WEIR_NO_TEXT;
    if (kind == WEIR_AVRO_ARRAY || kind == WEIR_AVRO_MAP)
        return add_part(self, type, weir_field(json, kind == WEIR_AVRO_MAP ? "values" : "items"), space);
    if (kind >= WEIR_AVRO_RECORD && !compile_named(self, json, space, type, &full_name))
        return false;
    if (weir_format_enables(self->format, WEIR_LOGICAL_TYPES))
        give_meaning(json, full_name, type);
    return true;
}

const weir_compiled *weir_avro_compile(const weir_schema_sources *sources, const weir_format *format, weir_arena *arena,
                                       weir_error *err)
{
    compiler self = {.format = format, .arena = arena, .err = err};
    weir_avro_schema *schema = WEIR_NEW(arena, weir_avro_schema, 1);
    bool ok = schema || weir_fail_memory(err);
    WEIR_EACH (source, *sources) {
        weir_value json;
        ok = ok && weir_json_read(source->text, &self.scratch, &json, err) &&
             compile(&self, &json, WEIR_NO_TEXT, &schema->root);
    }
    weir_arena_free(&self.scratch);
    if (!ok)
        return NULL;
    schema->compiled.read = weir_avro_read;
    return &schema->compiled;
}
