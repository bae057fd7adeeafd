#include "core/formats/datum.h"

#include "core/formats/logical.h"
#include "core/temporal.h"

#include <pthread.h>

const char *const weir_type_words[] = {"boolean", "int8",  "int16", "int32", "int64",  "float", "double",
                                       "string",  "bytes", "array", "map",   "struct", NULL};
const char *const weir_payload_mode_words[] = {"EXTENDED", "COMPACT", NULL};

#define FIELD(name, ...)                                                                                               \
    {                                                                                                                  \
        {name, sizeof(name) - 1},                                                                                      \
        {                                                                                                              \
            __VA_ARGS__                                                                                                \
        }                                                                                                              \
    }

static const weir_schema_field duration_fields[] = {
    FIELD("months", .type = WEIR_TYPE_INT64), FIELD("days", .type = WEIR_TYPE_INT64),
    FIELD("seconds", .type = WEIR_TYPE_INT64), FIELD("nanoseconds", .type = WEIR_TYPE_INT32)};
static const weir_schema_field point_fields[] = {
    FIELD("dimension", .type = WEIR_TYPE_INT8), FIELD("srid", .type = WEIR_TYPE_INT32),
    FIELD("x", .type = WEIR_TYPE_FLOAT64), FIELD("y", .type = WEIR_TYPE_FLOAT64),
    FIELD("z", .type = WEIR_TYPE_FLOAT64, .optional = true)};

#define COMPACT(its_type, its_name, ...) {.type = its_type, .optional = true, .name = its_name, __VA_ARGS__}

static const weir_schema compact_schemas[] = {
    [WEIR_NULL] = COMPACT(WEIR_TYPE_STRUCT, WEIR_NEO4J_NAMESPACE "NULL", ),
    [WEIR_BOOLEAN] = COMPACT(WEIR_TYPE_BOOLEAN, NULL, ),
    [WEIR_INTEGER] = COMPACT(WEIR_TYPE_INT64, NULL, ),
    [WEIR_FLOAT] = COMPACT(WEIR_TYPE_FLOAT64, NULL, ),
    [WEIR_STRING] = COMPACT(WEIR_TYPE_STRING, NULL, ),
    [WEIR_BYTES] = COMPACT(WEIR_TYPE_BYTES, NULL, ),
    [WEIR_POINT] = COMPACT(WEIR_TYPE_STRUCT, WEIR_NEO4J_NAMESPACE "Point", .fields = {point_fields, 5}),
    [WEIR_DURATION] = COMPACT(WEIR_TYPE_STRUCT, WEIR_NEO4J_NAMESPACE "Duration", .fields = {duration_fields, 4}),
    [WEIR_DATE] = COMPACT(WEIR_TYPE_STRING, WEIR_NEO4J_NAMESPACE "LocalDate", ),
    [WEIR_TIME] = COMPACT(WEIR_TYPE_STRING, WEIR_NEO4J_NAMESPACE "OffsetTime", ),
    [WEIR_DATE_TIME] = COMPACT(WEIR_TYPE_STRING, WEIR_NEO4J_NAMESPACE "ZonedDateTime", ),
    [WEIR_LOCAL_TIME] = COMPACT(WEIR_TYPE_STRING, WEIR_NEO4J_NAMESPACE "LocalTime", ),
    [WEIR_LOCAL_DATE_TIME] = COMPACT(WEIR_TYPE_STRING, WEIR_NEO4J_NAMESPACE "LocalDateTime", ),
};

static weir_schema_field wrapper_fields[1 + WEIR_SLOTS] = {FIELD("type", .type = WEIR_TYPE_STRING)};
static const weir_schema wrapper =
    COMPACT(WEIR_TYPE_STRUCT, WEIR_NEO4J_NAMESPACE "Neo4jPropertyType", .fields = {wrapper_fields, 1 + WEIR_SLOTS});

static void make_wrapper(void)
{
    static weir_schema items[WEIR_SLOTS];
    for (size_t i = 0; i < WEIR_SLOTS; i++) {
        const weir_slot *slot = &weir_slots[i];
        items[i] = compact_schemas[slot->kind];
        items[i].name = NULL;
        items[i].optional = !slot->is_list || items[i].type == WEIR_TYPE_STRUCT;
        wrapper_fields[1 + i].name = weir_text_of(slot->name);
        wrapper_fields[1 + i].schema =
            slot->is_list ? (weir_schema){.type = WEIR_TYPE_ARRAY, .optional = true, .items = &items[i]} : items[i];
    }
}

const weir_schema *weir_schema_wrapper(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_wrapper);
    return &wrapper;
}

bool weir_schema_equal(const weir_schema *a, const weir_schema *b)
{
    if (a->type != b->type || a->optional != b->optional || a->fields.count != b->fields.count ||
        (a->name != b->name && (!a->name || !b->name || strcmp(a->name, b->name) != 0)))
        return false;
    for (size_t i = 0; a->fields.items != b->fields.items && i < a->fields.count; i++)
        if (!weir_text_equal(a->fields.items[i].name, b->fields.items[i].name) ||
            !weir_schema_equal(&a->fields.items[i].schema, &b->fields.items[i].schema))
            return false;
    return a->items == b->items || (a->items && b->items && weir_schema_equal(a->items, b->items));
}

bool weir_datum_struct(const weir_datum_field *fields, size_t count, bool optional, weir_arena *arena,
                       weir_datum *datum)
{
    weir_schema_field *schemas = WEIR_NEW(arena, weir_schema_field, count);
    weir_member *members = WEIR_NEW(arena, weir_member, count);
    if (!schemas || !members)
        return false;
    for (size_t i = 0; i < count; i++) {
        schemas[i] = (weir_schema_field){fields[i].name, fields[i].datum.schema};
        members[i] = (weir_member){fields[i].name, fields[i].datum.data};
    }
    *datum = (weir_datum){{.type = WEIR_TYPE_STRUCT, .optional = optional, .fields = {schemas, count}},
                          weir_map_of(members, count)};
    return true;
}

/* Unlike java.time's own text, the connector's always has seconds, and no zero ends its fraction. */
static bool lower_temporal(const weir_value *value, weir_arena *arena, weir_value *data)
{
    weir_buffer out = {0};
    weir_put_temporal(&out, value);
    if (!out.data)
        return false;
    weir_text text = {out.data, out.size};
    const char *colon = memchr(text.data, ':', text.size);
    size_t clock_end = colon ? (size_t)(colon - text.data) + 3 : text.size;
    bool lacks_seconds = colon && (clock_end == text.size || text.data[clock_end] != ':');
    size_t kept = clock_end;
    if (colon && !out.failed && value->moment->nanos != 0) {
        for (clock_end += 4; clock_end < text.size && weir_is_digit(text.data[clock_end]);)
            clock_end++;
        for (kept = clock_end; text.data[kept - 1] == '0';)
            kept--;
    }
    *data = weir_string(out.failed
                            ? WEIR_NO_TEXT
                            : weir_arena_printf(arena, "%.*s%s%.*s", (int)kept, text.data, lacks_seconds ? ":00" : "",
                                                WEIR_ALL(weir_text_from(text, clock_end))));
    weir_buffer_free(&out);
    return data->kind == WEIR_STRING;
}

static bool lower_struct(const weir_schema_field *fields, const weir_value *values, size_t count, weir_arena *arena,
                         weir_value *data)
{
    weir_member *members = WEIR_NEW(arena, weir_member, count);
    for (size_t i = 0; members && i < count; i++)
        members[i] = (weir_member){fields[i].name, values[i]};
    *data = weir_map_of(members, count);
    return members != NULL;
}

bool weir_datum_lower(const weir_value *value, weir_arena *arena, weir_value *data)
{
    if (value->kind == WEIR_POINT) {
        const weir_point *point = value->point;
        weir_value values[] = {weir_integer((int64_t)point->crs->dimensions), weir_integer(point->crs->srid),
                               weir_float(point->coordinates[0]), weir_float(point->coordinates[1]),
                               point->crs->dimensions == 3 ? weir_float(point->coordinates[2]) : (weir_value){0}};
        return lower_struct(point_fields, values, WEIR_COUNT(values), arena, data);
    }
    if (value->kind == WEIR_DURATION) {
        const weir_duration *duration = value->duration;
        weir_value values[] = {weir_integer(duration->months), weir_integer(duration->days),
                               weir_integer(duration->seconds), weir_integer(duration->nanos)};
        return lower_struct(duration_fields, values, WEIR_COUNT(values), arena, data);
    }
    if (value->kind >= WEIR_DATE && value->kind <= WEIR_LOCAL_DATE_TIME)
        return lower_temporal(value, arena, data);
    *data = *value;
    if (value->kind == WEIR_LIST) {
        data->list.items = WEIR_NEW(arena, weir_value, value->list.count);
        for (size_t i = 0; data->list.items && i < value->list.count; i++)
            if (!weir_datum_lower(&value->list.items[i], arena, &data->list.items[i]))
                return false;
        return data->list.items != NULL;
    }
    if (value->kind == WEIR_MAP) {
        data->map.items = WEIR_NEW(arena, weir_member, value->map.count);
        for (size_t i = 0; data->map.items && i < value->map.count; i++) {
            data->map.items[i].name = value->map.items[i].name;
            if (!weir_datum_lower(&value->map.items[i].value, arena, &data->map.items[i].value))
                return false;
        }
        return data->map.items != NULL;
    }
    return true;
}

/* NULL if the value is not of a property's types. */
static const weir_slot *slot_for(const weir_value *value)
{
    weir_list items = weir_as_list(value);
    bool is_list = value->kind == WEIR_LIST;
    weir_kind kind = !is_list ? value->kind : items.count > 0 ? items.items[0].kind : WEIR_INTEGER;
    WEIR_EACH (item, items)
        if (item->kind != kind)
            return NULL;
    for (const weir_slot *slot = weir_slots; slot < weir_slots + WEIR_SLOTS; slot++)
        if (slot->kind == kind && slot->is_list == is_list)
            return slot;
    return NULL;
}

static bool wrap(const weir_inference *how, const weir_slot *slot, const weir_value *value, weir_datum *datum)
{
    weir_member *members = WEIR_NEW(how->arena, weir_member, 2);
    if (!members || !weir_datum_lower(value, how->arena, &members[1].value))
        return weir_fail_memory(how->err);
    members[1].name = weir_text_of(slot->name);
    members[0] = (weir_member){WEIR_TEXT("type"), weir_string(members[1].name)};
    *datum = (weir_datum){*weir_schema_wrapper(), weir_map_of(members, 2)};
    return true;
}

static bool is_empty_array(const weir_datum *datum)
{
    return datum->data.kind == WEIR_LIST && datum->data.list.count == 0;
}

/* A null fits any schema, and an empty array any array. NULL if the parts have no schema in common. */
static const weir_schema *shared_schema(const weir_inference *how, const weir_datum_field *parts, size_t count)
{
    const weir_datum *model = NULL;
    for (size_t i = 0; i < count; i++) {
        const weir_datum *part = &parts[i].datum;
        bool both_arrays = model && model->data.kind == WEIR_LIST && part->data.kind == WEIR_LIST;
        if (part->data.kind == WEIR_NULL || (both_arrays && is_empty_array(part)))
            continue;
        if (!model || (both_arrays && is_empty_array(model)))
            model = part;
        else if (!weir_schema_equal(&model->schema, &part->schema))
            return NULL;
    }
    return model ? &model->schema : how->mode == WEIR_EXTENDED ? weir_schema_wrapper() : &compact_schemas[WEIR_NULL];
}

static bool infer_members(const weir_inference *how, weir_members members, weir_datum_field *fields)
{
    for (size_t i = 0; i < members.count; i++) {
        fields[i].name = members.items[i].name;
        if (!weir_datum_infer(how, &members.items[i].value, &fields[i].datum))
            return false;
    }
    return true;
}

static bool infer_map(const weir_inference *how, weir_members members, weir_datum *datum)
{
    weir_datum_field *fields = WEIR_NEW(how->arena, weir_datum_field, members.count);
    if (!(fields || weir_fail_memory(how->err)) || !infer_members(how, members, fields))
        return false;
    if (!weir_datum_struct(fields, members.count, true, how->arena, datum))
        return weir_fail_memory(how->err);
    const weir_schema *shared = how->uniform_maps ? shared_schema(how, fields, members.count) : NULL;
    if (shared)
        datum->schema = (weir_schema){.type = WEIR_TYPE_MAP, .optional = true, .items = shared};
    return true;
}

static bool infer_list(const weir_inference *how, weir_list list, weir_datum *datum)
{
    weir_datum_field *parts = WEIR_NEW(how->arena, weir_datum_field, list.count);
    weir_value *items = WEIR_NEW(how->arena, weir_value, list.count);
    if (!parts || !items)
        return weir_fail_memory(how->err);
    for (size_t i = 0; i < list.count; i++) {
        if (!weir_datum_infer(how, &list.items[i], &parts[i].datum))
            return false;
        items[i] = parts[i].datum.data;
    }
    *datum = (weir_datum){{.type = WEIR_TYPE_ARRAY, .optional = true, .items = shared_schema(how, parts, list.count)},
                          weir_list_of(items, list.count)};
    if (datum->schema.items)
        return true;
    for (size_t i = 0; i < list.count; i++)
        if (!(parts[i].name = weir_arena_printf(how->arena, "e%zu", i)).data)
            return weir_fail_memory(how->err);
    return weir_datum_struct(parts, list.count, true, how->arena, datum) || weir_fail_memory(how->err);
}

static weir_datum_field id_field(const char *name, const weir_entity *entity)
{
    return (weir_datum_field){weir_text_of(name), {{.type = WEIR_TYPE_INT64}, weir_integer(entity->id)}};
}

static bool infer_entity(const weir_inference *how, const weir_entity *entity, weir_datum *datum)
{
    static const weir_schema string = {.type = WEIR_TYPE_STRING};
    size_t own = entity->start ? 4 : 2;
    weir_datum_field *fields = WEIR_NEW(how->arena, weir_datum_field, own + entity->properties.count);
    weir_value *labels = WEIR_NEW(how->arena, weir_value, entity->labels.count + 1);
    if (!fields || !labels)
        return weir_fail_memory(how->err);
    for (size_t i = 0; i < entity->labels.count; i++)
        labels[i] = weir_string(entity->labels.items[i]);
    fields[0] = id_field("<id>", entity);
    if (entity->start) {
        fields[1] = (weir_datum_field){WEIR_TEXT("<type>"), {string, labels[0]}};
        fields[2] = id_field("<start.id>", entity->start);
        fields[3] = id_field("<end.id>", entity->end);
    } else {
        fields[1] = (weir_datum_field){
            WEIR_TEXT("<labels>"),
            {{.type = WEIR_TYPE_ARRAY, .items = &string}, weir_list_of(labels, entity->labels.count)}};
    }
    return infer_members(how, entity->properties, fields + own) &&
           (weir_datum_struct(fields, own + entity->properties.count, true, how->arena, datum) ||
            weir_fail_memory(how->err));
}

bool weir_datum_infer(const weir_inference *how, const weir_value *value, weir_datum *datum)
{
    const weir_slot *slot = how->mode == WEIR_EXTENDED ? slot_for(value) : NULL;
    if (slot)
        return wrap(how, slot, value, datum);
    switch (value->kind) {
    case WEIR_LIST:
        return infer_list(how, value->list, datum);
    case WEIR_MAP:
        return infer_map(how, value->map, datum);
    case WEIR_NODE:
    case WEIR_RELATIONSHIP:
        return infer_entity(how, value->entity, datum);
    case WEIR_PATH:
        return weir_fail(how->err, WEIR_EDATA, "a path has no schema. Send its nodes and relationships");
    default:
        datum->schema = how->mode == WEIR_EXTENDED ? *weir_schema_wrapper() : compact_schemas[value->kind];
        return weir_datum_lower(value, how->arena, &datum->data) || weir_fail_memory(how->err);
    }
}
