#include "core/wire.h"

#include "core/temporal.h"

enum {
    TYPE_NULL = 1,
    TYPE_BOOLEAN = 2,
    TYPE_BYTE = 4,
    TYPE_BYTES = 5,
    TYPE_SHORT = 6,
    TYPE_INT = 8,
    TYPE_LONG = 10,
    TYPE_FLOAT = 12,
    TYPE_DOUBLE = 14,
    TYPE_STRING = 16,
    TYPE_CHAR = 18,
    TYPE_POINT = 20,
    TYPE_DURATION = 22,
    TYPE_DATE = 24,
    TYPE_TIME = 26,
    TYPE_DATE_TIME = 28,
    TYPE_LOCAL_TIME = 30,
    TYPE_LOCAL_DATE_TIME = 32,
    STORED_TYPES_END = 34,
    TYPE_LIST = 37,
    TYPE_MAP = 38,
    /* Our own layouts. Neo4j's 34 to 36 can occur only in a client's metadata, and are not read. */
    TYPE_PATH = 64,
    TYPE_NODE = 65,
    TYPE_RELATIONSHIP = 66
};

static const uint8_t type_of_kind[] = {
    TYPE_NULL,     TYPE_BOOLEAN, TYPE_LONG,         TYPE_DOUBLE,    TYPE_STRING,     TYPE_BYTES,           TYPE_POINT,
    TYPE_DURATION, TYPE_DATE,    TYPE_TIME,         TYPE_DATE_TIME, TYPE_LOCAL_TIME, TYPE_LOCAL_DATE_TIME, TYPE_LIST,
    TYPE_MAP,      TYPE_NODE,    TYPE_RELATIONSHIP, TYPE_PATH};

/* By half the type byte. */
static const struct {
    weir_kind kind;
    const char *names[2]; /* alone, and as an array */
} stored_types[] = {
    {WEIR_NULL, {"", ""}},
    {WEIR_BOOLEAN, {"Boolean", "boolean[]"}},
    {WEIR_INTEGER, {"Byte", "byte[]"}},
    {WEIR_INTEGER, {"Short", "short[]"}},
    {WEIR_INTEGER, {"Integer", "int[]"}},
    {WEIR_INTEGER, {"Long", "long[]"}},
    {WEIR_FLOAT, {"Float", "float[]"}},
    {WEIR_FLOAT, {"Double", "double[]"}},
    {WEIR_STRING, {"String", "String[]"}},
    {WEIR_STRING, {"Character", "char[]"}},
    {WEIR_POINT, {"PointValue", "PointValue[]"}},
    {WEIR_DURATION, {"DurationValue", "DurationValue[]"}},
    {WEIR_DATE, {"LocalDate", "LocalDate[]"}},
    {WEIR_TIME, {"OffsetTime", "OffsetTime[]"}},
    {WEIR_DATE_TIME, {"ZonedDateTime", "ZonedDateTime[]"}},
    {WEIR_LOCAL_TIME, {"LocalTime", "LocalTime[]"}},
    {WEIR_LOCAL_DATE_TIME, {"LocalDateTime", "LocalDateTime[]"}},
};

typedef struct {
    weir_reader *reader;
    weir_arena *arena;
    weir_error *err;
    int depth;
} decoder;

static bool get_value(decoder *in, weir_value *value);

static void *allocate(decoder *in, size_t count, size_t size)
{
    void *memory = weir_arena_alloc(in->arena, count, size);
    if (!memory)
        (void)weir_fail_memory(in->err);
    return memory;
}

static weir_text get_text(decoder *in)
{
    return weir_get(in->reader, weir_get_count(in->reader));
}

static bool get_char(decoder *in, weir_value *value)
{
    uint32_t unit = (uint32_t)weir_get_unsigned(in->reader, 2);
    char *bytes = allocate(in, 4, 1);
    bool surrogate = unit >= 0xD800 && unit <= 0xDFFF;
    value->text = (weir_text){bytes, bytes ? weir_utf8_encode(surrogate ? 0xFFFD : unit, bytes) : 0};
    return bytes != NULL;
}

static bool get_point(decoder *in, weir_value *value)
{
    weir_point *point = allocate(in, 1, sizeof *point);
    if (!point)
        return false;
    point->crs = weir_crs_numbered(weir_get_i32(in->reader));
    if (!point->crs)
        return weir_fail(in->err, WEIR_EFATAL, "a point has an unknown reference system");
    for (size_t i = 0; i < point->crs->dimensions; i++)
        point->coordinates[i] = weir_get_f64(in->reader);
    value->point = point;
    return true;
}

static bool get_duration(decoder *in, weir_value *value)
{
    weir_duration *duration = allocate(in, 1, sizeof *duration);
    if (!duration)
        return false;
    duration->months = weir_get_i64(in->reader);
    duration->days = weir_get_i64(in->reader);
    duration->seconds = weir_get_i64(in->reader);
    duration->nanos = weir_get_i32(in->reader);
    in->reader->failed |= duration->nanos < 0 || duration->nanos >= WEIR_NANOS_PER_SECOND;
    value->duration = duration;
    return true;
}

static bool get_moment(decoder *in, weir_value *value)
{
    weir_moment *moment = allocate(in, 1, sizeof *moment);
    if (!moment)
        return false;
    int64_t amount = weir_get_i64(in->reader);
    moment->zone = WEIR_NO_ZONE;
    if (value->kind == WEIR_DATE) {
        in->reader->failed |= __builtin_mul_overflow(amount, WEIR_SECONDS_PER_DAY, &moment->seconds);
    } else if (value->kind == WEIR_TIME || value->kind == WEIR_LOCAL_TIME) {
        moment->seconds = weir_floor_modulo(weir_floor_divide(amount, WEIR_NANOS_PER_SECOND), WEIR_SECONDS_PER_DAY);
        moment->nanos = (int32_t)weir_floor_modulo(amount, WEIR_NANOS_PER_SECOND);
        moment->offset = value->kind == WEIR_TIME ? weir_get_i32(in->reader) : 0;
    } else {
        moment->seconds = amount;
        moment->nanos = weir_get_i32(in->reader);
    }
    if (value->kind == WEIR_DATE_TIME) {
        /* The lowest bit tells a zone's number from an offset. */
        int32_t zone_or_offset = weir_get_i32(in->reader);
        *(zone_or_offset & 1 ? &moment->zone : &moment->offset) = (int32_t)weir_floor_divide(zone_or_offset, 2);
    }
    value->moment = moment;
    return true;
}

static bool get_scalar(decoder *in, uint8_t type, weir_value *value)
{
    *value = (weir_value){.kind = stored_types[type / 2].kind, .stored_as = type};
    switch (type) {
    case TYPE_BOOLEAN:
        value->boolean = weir_get_u8(in->reader) != 0;
        return true;
    case TYPE_BYTE:
        value->integer = (weir_get_u8(in->reader) ^ 0x80) - 0x80;
        return true;
    case TYPE_SHORT:
        value->integer = (int16_t)weir_get_unsigned(in->reader, 2);
        return true;
    case TYPE_INT:
        value->integer = weir_get_i32(in->reader);
        return true;
    case TYPE_LONG:
        value->integer = weir_get_i64(in->reader);
        return true;
    case TYPE_FLOAT: {
        float narrow = 0;
        int32_t bits = weir_get_i32(in->reader);
        memcpy(&narrow, &bits, sizeof narrow);
        value->real = narrow;
        return true;
    }
    case TYPE_DOUBLE:
        value->real = weir_get_f64(in->reader);
        return true;
    case TYPE_STRING:
        value->text = get_text(in);
        return true;
    case TYPE_CHAR:
        return get_char(in, value);
    case TYPE_POINT:
        return get_point(in, value);
    case TYPE_DURATION:
        return get_duration(in, value);
    default:
        return get_moment(in, value);
    }
}

/* An `item_type` of zero means that each item has its own. */
static bool get_list(decoder *in, uint8_t item_type, weir_list *list)
{
    list->count = weir_get_count(in->reader);
    list->items = allocate(in, list->count, sizeof *list->items);
    WEIR_EACH (item, *list)
        if (item_type ? !get_scalar(in, item_type, item) : !get_value(in, item))
            return false;
    return list->items != NULL;
}

static bool get_members(decoder *in, weir_members *members)
{
    members->count = weir_get_count(in->reader);
    members->items = allocate(in, members->count, sizeof *members->items);
    WEIR_EACH (member, *members) {
        member->name = get_text(in);
        if (!get_value(in, &member->value))
            return false;
    }
    return members->items != NULL;
}

static bool get_entity(decoder *in, bool relationship, const weir_entity **result)
{
    weir_entity *entity = allocate(in, 1, sizeof *entity);
    if (!entity)
        return false;
    *result = entity;
    entity->id = weir_get_i64(in->reader);
    in->reader->failed |= relationship && weir_get_i32(&(weir_reader){.rest = in->reader->rest}) != 1;
    return weir_wire_get_texts(in->reader, in->arena, &entity->labels, in->err) &&
           get_members(in, &entity->properties) &&
           (!relationship || (get_entity(in, false, &entity->start) && get_entity(in, false, &entity->end)));
}

static bool get_content(decoder *in, uint8_t type, weir_value *value)
{
    *value = (weir_value){.kind = WEIR_LIST, .stored_as = type};
    switch (type) {
    case TYPE_NULL:
        value->kind = WEIR_NULL;
        return true;
    case TYPE_BYTES:
        value->kind = WEIR_BYTES;
        value->text = get_text(in);
        return true;
    case TYPE_PATH:
    case TYPE_LIST:
        value->kind = type == TYPE_PATH ? WEIR_PATH : WEIR_LIST;
        return get_list(in, 0, &value->list);
    case TYPE_MAP:
        value->kind = WEIR_MAP;
        return get_members(in, &value->map);
    case TYPE_NODE:
    case TYPE_RELATIONSHIP:
        value->kind = type == TYPE_NODE ? WEIR_NODE : WEIR_RELATIONSHIP;
        return get_entity(in, type == TYPE_RELATIONSHIP, &value->entity);
    default:
        if (type == 0 || type >= STORED_TYPES_END)
            return weir_fail(in->err, WEIR_EFATAL, "a value has the unknown type %u", type);
        return type % 2 ? get_list(in, (uint8_t)(type - 1), &value->list) : get_scalar(in, type, value);
    }
}

static bool get_value(decoder *in, weir_value *value)
{
    if (++in->depth > WEIR_MAX_DEPTH + 1)
        return weir_fail(in->err, WEIR_EDATA, "a value is nested more than %d levels deep", WEIR_MAX_DEPTH);
    bool ok = get_content(in, weir_get_u8(in->reader), value);
    in->depth--;
    return ok && weir_reader_check(in->reader, "a value", in->err);
}

bool weir_wire_get(weir_reader *reader, weir_arena *arena, weir_value *value, weir_error *err)
{
    return get_value(&(decoder){reader, arena, err, 0}, value);
}

bool weir_wire_get_members(weir_reader *reader, weir_arena *arena, weir_members *members, weir_error *err)
{
    return get_members(&(decoder){reader, arena, err, 0}, members) && weir_reader_check(reader, "a map", err);
}

bool weir_wire_get_texts(weir_reader *reader, weir_arena *arena, weir_texts *texts, weir_error *err)
{
    texts->count = texts->capacity = weir_get_count(reader);
    texts->items = WEIR_NEW(arena, weir_text, texts->count);
    if (!texts->items)
        return weir_fail_memory(err);
    WEIR_EACH (text, *texts)
        *text = weir_get(reader, weir_get_count(reader));
    return weir_reader_check(reader, "a list of names", err);
}

static void put_text(weir_buffer *out, weir_text text)
{
    weir_put_count(out, text.size);
    weir_put_text(out, text);
}

static void put_moment(weir_buffer *out, weir_kind kind, const weir_moment *moment)
{
    if (kind == WEIR_DATE) {
        weir_put_i64(out, moment->seconds / WEIR_SECONDS_PER_DAY);
    } else if (kind == WEIR_TIME || kind == WEIR_LOCAL_TIME) {
        weir_put_i64(out, moment->seconds * WEIR_NANOS_PER_SECOND + moment->nanos);
    } else {
        weir_put_i64(out, moment->seconds);
        weir_put_i32(out, moment->nanos);
    }
    if (kind == WEIR_TIME)
        weir_put_i32(out, moment->offset);
    if (kind == WEIR_DATE_TIME)
        weir_put_i32(out, moment->zone == WEIR_NO_ZONE ? moment->offset * 2 : moment->zone * 2 + 1);
}

static void put_content(weir_buffer *out, const weir_value *value)
{
    switch (value->kind) {
    case WEIR_NULL:
        break;
    case WEIR_BOOLEAN:
        weir_put_u8(out, value->boolean);
        break;
    case WEIR_INTEGER:
        weir_put_i64(out, value->integer);
        break;
    case WEIR_FLOAT:
        weir_put_f64(out, value->real);
        break;
    case WEIR_STRING:
    case WEIR_BYTES:
        put_text(out, value->text);
        break;
    case WEIR_POINT:
        weir_put_i32(out, value->point->crs->srid);
        for (size_t i = 0; i < value->point->crs->dimensions; i++)
            weir_put_f64(out, value->point->coordinates[i]);
        break;
    case WEIR_DURATION:
        weir_put_i64(out, value->duration->months);
        weir_put_i64(out, value->duration->days);
        weir_put_i64(out, value->duration->seconds);
        weir_put_i32(out, value->duration->nanos);
        break;
    case WEIR_LIST:
        weir_put_count(out, value->list.count);
        WEIR_EACH (item, value->list)
            weir_wire_put(out, item);
        break;
    case WEIR_MAP:
        weir_put_count(out, value->map.count);
        WEIR_EACH (member, value->map) {
            put_text(out, member->name);
            weir_wire_put(out, &member->value);
        }
        break;
    case WEIR_NODE:
    case WEIR_RELATIONSHIP:
    case WEIR_PATH:
        out->failed = true;
        break;
    default:
        put_moment(out, value->kind, value->moment);
    }
}

void weir_wire_put(weir_buffer *out, const weir_value *value)
{
    weir_put_u8(out, type_of_kind[value->kind]);
    put_content(out, value);
}

void weir_wire_put_texts(weir_buffer *out, const weir_texts *texts)
{
    weir_put_count(out, texts->count);
    WEIR_EACH (text, *texts)
        put_text(out, *text);
}

static bool is_number(const weir_value *value)
{
    return value->kind == WEIR_INTEGER || value->kind == WEIR_FLOAT;
}

bool weir_wire_check_storable(const weir_value *value, weir_error *err)
{
    if (value->kind > WEIR_LIST)
        return weir_fail(err, WEIR_EDATA, "Neo4j cannot store %s in a property", weir_kind_name(value->kind));
    weir_list list = weir_as_list(value);
    WEIR_EACH (item, list) {
        const weir_value *first = list.items;
        if (item->kind == WEIR_NULL || item->kind == WEIR_BYTES || item->kind >= WEIR_LIST)
            return weir_fail(err, WEIR_EDATA, "Neo4j cannot store a list that holds %s", weir_kind_name(item->kind));
        if (item->kind != first->kind && !(is_number(item) && is_number(first)))
            return weir_fail(err, WEIR_EDATA, "Neo4j cannot store a list that mixes %s with %s",
                             weir_kind_name(first->kind), weir_kind_name(item->kind));
        if (item->kind == WEIR_POINT && item->point->crs != first->point->crs)
            return weir_fail(err, WEIR_EDATA, "Neo4j cannot store a list of points in different reference systems");
    }
    return true;
}

static weir_kind item_kind(weir_list list)
{
    WEIR_EACH (item, list)
        if (item->kind != WEIR_INTEGER)
            return item->kind;
    return list.count > 0 ? WEIR_INTEGER : WEIR_STRING;
}

void weir_wire_put_stored(weir_buffer *out, const weir_value *value)
{
    if (value->kind != WEIR_LIST) {
        weir_wire_put(out, value);
        return;
    }
    weir_kind kind = item_kind(value->list);
    weir_put_u8(out, type_of_kind[kind] + 1U);
    weir_put_count(out, value->list.count);
    WEIR_EACH (item, value->list) {
        if (item->kind == kind)
            put_content(out, item);
        else
            weir_put_f64(out, (double)item->integer);
    }
}

void weir_wire_put_comparable(weir_buffer *out, const weir_value *value)
{
    weir_value plain = *value;
    if (value->kind == WEIR_LIST || value->kind == WEIR_BYTES) {
        size_t count = value->kind == WEIR_LIST ? value->list.count : value->text.size;
        weir_put_u8(out, TYPE_LIST);
        weir_put_count(out, count);
        for (size_t i = 0; i < count; i++) {
            plain = value->kind == WEIR_LIST ? value->list.items[i] : weir_integer((int8_t)value->text.data[i]);
            weir_wire_put_comparable(out, &plain);
        }
        return;
    }
    if (value->kind == WEIR_FLOAT && value->real >= -0x1p63 && value->real < 0x1p63 &&
        (double)(int64_t)value->real == value->real)
        plain = weir_integer((int64_t)value->real);
    weir_wire_put(out, &plain);
}

weir_text weir_wire_type_name(const weir_value *value)
{
    unsigned type = value->stored_as;
    if (type == 0 || type >= STORED_TYPES_END)
        type = value->kind == WEIR_LIST ? type_of_kind[item_kind(value->list)] + 1U : type_of_kind[value->kind];
    return weir_text_of(stored_types[type < STORED_TYPES_END ? type / 2 : 0].names[type % 2]);
}

weir_kind weir_wire_kind_named(weir_text name, bool *array)
{
    *array = name.size > 0 && name.data[name.size - 1] == ']';
    if (weir_text_is(name, stored_types[TYPE_BYTES / 2].names[1])) {
        *array = false;
        return WEIR_BYTES;
    }
    for (size_t i = 1; i < WEIR_COUNT(stored_types); i++)
        if (weir_text_is(name, stored_types[i].names[*array]))
            return stored_types[i].kind;
    return WEIR_NULL;
}
