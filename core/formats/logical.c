#include "core/formats/logical.h"

#include "core/base64.h"
#include "core/formats/decimal.h"
#include "core/temporal.h"

#include <inttypes.h>
#include <stdio.h>

/* Within Neo4j's years, which have nine digits. */
#define MAX_SECONDS INT64_C(31556000000000000)

#define CONNECT "org.apache.kafka.connect.data."
#define DEBEZIUM "io.debezium.time."
#define GOOGLE "google.protobuf."

typedef struct {
    const char *name;
    weir_logical logical;
} named_type;

static const named_type scalar_types[] = {
    {CONNECT "Date", {WEIR_MEANS_DAYS, WEIR_DATE, 0}},
    {CONNECT "Time", {WEIR_MEANS_TIME_OF_DAY, WEIR_LOCAL_TIME, 3}},
    {CONNECT "Timestamp", {WEIR_MEANS_TIMESTAMP, WEIR_LOCAL_DATE_TIME, 3}},
    {CONNECT "Decimal", {WEIR_MEANS_DECIMAL, WEIR_STRING, 0}},
    {DEBEZIUM "Date", {WEIR_MEANS_DAYS, WEIR_DATE, 0}},
    {DEBEZIUM "Time", {WEIR_MEANS_TIME_OF_DAY, WEIR_LOCAL_TIME, 3}},
    {DEBEZIUM "MicroTime", {WEIR_MEANS_TIME_OF_DAY, WEIR_LOCAL_TIME, 6}},
    {DEBEZIUM "NanoTime", {WEIR_MEANS_TIME_OF_DAY, WEIR_LOCAL_TIME, 9}},
    {DEBEZIUM "Timestamp", {WEIR_MEANS_TIMESTAMP, WEIR_LOCAL_DATE_TIME, 3}},
    {DEBEZIUM "MicroTimestamp", {WEIR_MEANS_TIMESTAMP, WEIR_LOCAL_DATE_TIME, 6}},
    {DEBEZIUM "NanoTimestamp", {WEIR_MEANS_TIMESTAMP, WEIR_LOCAL_DATE_TIME, 9}},
    {DEBEZIUM "MicroDuration", {WEIR_MEANS_SPAN, WEIR_DURATION, 6}},
    {DEBEZIUM "NanoDuration", {WEIR_MEANS_SPAN, WEIR_DURATION, 9}},
    {DEBEZIUM "Interval", {WEIR_MEANS_PERHAPS_ISO, WEIR_DURATION, 0}},
    {DEBEZIUM "ZonedTimestamp", {WEIR_MEANS_PERHAPS_ISO, WEIR_DATE_TIME, 0}},
    {DEBEZIUM "ZonedTime", {WEIR_MEANS_PERHAPS_ISO, WEIR_TIME, 0}},
    {DEBEZIUM "IsoTimestamp", {WEIR_MEANS_PERHAPS_ISO, WEIR_DATE_TIME, 0}},
    {DEBEZIUM "IsoTime", {WEIR_MEANS_PERHAPS_ISO, WEIR_TIME, 0}},
    {DEBEZIUM "IsoDate", {WEIR_MEANS_PERHAPS_ISO, WEIR_DATE, 0}},
    {WEIR_NEO4J_NAMESPACE "LocalDate", {WEIR_MEANS_ISO, WEIR_DATE, 0}},
    {WEIR_NEO4J_NAMESPACE "LocalTime", {WEIR_MEANS_ISO, WEIR_LOCAL_TIME, 0}},
    {WEIR_NEO4J_NAMESPACE "LocalDateTime", {WEIR_MEANS_ISO, WEIR_LOCAL_DATE_TIME, 0}},
    {WEIR_NEO4J_NAMESPACE "ZonedDateTime", {WEIR_MEANS_ISO, WEIR_DATE_TIME, 0}},
    {WEIR_NEO4J_NAMESPACE "OffsetTime", {WEIR_MEANS_ISO, WEIR_TIME, 0}},
    {0},
};

static const named_type struct_types[] = {
    {"io.debezium.data.VariableScaleDecimal", {WEIR_MEANS_SCALED_DECIMAL, WEIR_STRING, 0}},
    {"confluent.type.Decimal", {WEIR_MEANS_SCALED_DECIMAL, WEIR_STRING, 0}},
    {"google.type.Date", {WEIR_MEANS_GOOGLE, WEIR_DATE, 0}},
    {"google.type.TimeOfDay", {WEIR_MEANS_GOOGLE, WEIR_LOCAL_TIME, 0}},
    {GOOGLE "Timestamp", {WEIR_MEANS_GOOGLE, WEIR_LOCAL_DATE_TIME, 0}},
    {GOOGLE "Duration", {WEIR_MEANS_GOOGLE, WEIR_DURATION, 0}},
    {WEIR_NEO4J_NAMESPACE "Point", {WEIR_MEANS_NEO4J_STRUCT, WEIR_POINT, 0}},
    {WEIR_NEO4J_NAMESPACE "Duration", {WEIR_MEANS_NEO4J_STRUCT, WEIR_DURATION, 0}},
    {WEIR_NEO4J_NAMESPACE "Neo4jPropertyType", {WEIR_MEANS_WRAPPER, WEIR_NULL, 0}},
    {0},
};

static const char *const google_holders[] = {"DoubleValue", "FloatValue", "Int64Value",  "UInt64Value", "Int32Value",
                                             "UInt32Value", "BoolValue",  "StringValue", "BytesValue",  "Struct",
                                             "Value",       "ListValue",  NULL};

const weir_slot weir_slots[WEIR_SLOTS] = {
    {"B", WEIR_BOOLEAN, false},
    {"I64", WEIR_INTEGER, false},
    {"F64", WEIR_FLOAT, false},
    {"S", WEIR_STRING, false},
    {"BA", WEIR_BYTES, false},
    {"TLD", WEIR_DATE, false},
    {"TLDT", WEIR_LOCAL_DATE_TIME, false},
    {"TLT", WEIR_LOCAL_TIME, false},
    {"TZDT", WEIR_DATE_TIME, false},
    {"TOT", WEIR_TIME, false},
    {"TD", WEIR_DURATION, false},
    {"SP", WEIR_POINT, false},
    {"LB", WEIR_BOOLEAN, true},
    {"LI64", WEIR_INTEGER, true},
    {"LF64", WEIR_FLOAT, true},
    {"LS", WEIR_STRING, true},
    {"LTLD", WEIR_DATE, true},
    {"LTLDT", WEIR_LOCAL_DATE_TIME, true},
    {"LTLT", WEIR_LOCAL_TIME, true},
    {"LZDT", WEIR_DATE_TIME, true},
    {"LTOT", WEIR_TIME, true},
    {"LTD", WEIR_DURATION, true},
    {"LSP", WEIR_POINT, true},
};

static weir_text last_part(weir_text name)
{
    const char *dot = name.size > 0 ? memrchr(name.data, '.', name.size) : NULL;
    return dot ? weir_text_from(name, (size_t)(dot + 1 - name.data)) : name;
}

weir_logical weir_logical_named(weir_text name, bool is_struct)
{
    weir_text last = last_part(name);
    for (const named_type *type = is_struct ? struct_types : scalar_types; type->name; type++) {
        weir_text known = weir_text_of(type->name);
        weir_logical logical = type->logical;
        if (weir_text_equal(name, known))
            return logical;
        /* Converters drop or alter Neo4j's namespace, so there the content has to confirm the name. */
        if (weir_text_take_prefix(&known, WEIR_NEO4J_NAMESPACE) && weir_text_equal(last, known)) {
            logical.meaning = is_struct ? logical.meaning : WEIR_MEANS_PERHAPS_ISO;
            return logical;
        }
    }
    if (is_struct && weir_text_take_prefix(&name, GOOGLE) && weir_text_choice(name, google_holders) >= 0)
        return (weir_logical){.meaning = WEIR_MEANS_CONTENT};
    return (weir_logical){.meaning = is_struct ? WEIR_MEANS_TUPLE : WEIR_MEANS_ITSELF};
}

/* Takes any nanoseconds, and carries them into the seconds. */
static bool make_temporal(weir_kind kind, weir_duration amount, int64_t nanos, weir_value *value, weir_arena *arena,
                          weir_error *err)
{
    amount.nanos = (int32_t)weir_floor_modulo(nanos, WEIR_NANOS_PER_SECOND);
    if (__builtin_add_overflow(amount.seconds, weir_floor_divide(nanos, WEIR_NANOS_PER_SECOND), &amount.seconds) ||
        (kind != WEIR_DURATION && (amount.seconds > MAX_SECONDS || amount.seconds < -MAX_SECONDS)))
        return weir_fail(err, WEIR_EDATA, "%s is out of range", weir_kind_name(kind));
    /* MySQL's TIME is also used for spans, and PostgreSQL's has 24:00. */
    if (kind == WEIR_DURATION ||
        (kind == WEIR_LOCAL_TIME && (amount.seconds < 0 || amount.seconds >= WEIR_SECONDS_PER_DAY))) {
        weir_duration *duration = WEIR_NEW(arena, weir_duration, 1);
        if (!duration)
            return weir_fail_memory(err);
        *duration = amount;
        *value = (weir_value){.kind = WEIR_DURATION, .duration = duration};
        return true;
    }
    weir_moment *moment = WEIR_NEW(arena, weir_moment, 1);
    if (!moment)
        return weir_fail_memory(err);
    *moment = (weir_moment){amount.seconds, amount.nanos, 0, WEIR_NO_ZONE};
    *value = (weir_value){.kind = kind, .moment = moment};
    return true;
}

static bool convert_count(weir_logical logical, weir_value *value, weir_arena *arena, weir_error *err)
{
    int64_t per_second = logical.scale == 3 ? 1000 : logical.scale == 6 ? 1000000 : WEIR_NANOS_PER_SECOND;
    /* Debezium's older releases count a duration in a float. */
    if (value->kind == WEIR_FLOAT && value->real > -9e18 && value->real < 9e18)
        *value = weir_integer((int64_t)value->real);
    if (value->kind != WEIR_INTEGER)
        return weir_fail(err, WEIR_EDATA, "%s cannot be %s", weir_kind_name(logical.kind), weir_kind_name(value->kind));
    weir_duration amount = {.seconds = value->integer / per_second};
    int64_t nanos = value->integer % per_second * (WEIR_NANOS_PER_SECOND / per_second);
    if (logical.meaning == WEIR_MEANS_DAYS) {
        nanos = 0;
        if (__builtin_mul_overflow(value->integer, WEIR_SECONDS_PER_DAY, &amount.seconds))
            amount.seconds = INT64_MAX;
    }
    return make_temporal(logical.kind, amount, nanos, value, arena, err);
}

static int64_t integer_field(const weir_value *map, const char *name)
{
    return weir_as_integer(weir_field(map, name));
}

static bool convert_text(weir_logical logical, weir_value *value, weir_arena *arena, weir_error *err)
{
    weir_text text = weir_as_text(value);
    weir_value parsed;
    if (logical.kind == WEIR_DATE)
        weir_text_take_suffix(&text, "Z");
    if (!weir_temporal_parse(logical.kind, text, arena, &parsed, err))
        return logical.meaning == WEIR_MEANS_PERHAPS_ISO && err->code == WEIR_EDATA;
    *value = parsed;
    return true;
}

static bool convert_google(weir_kind kind, weir_value *value, weir_arena *arena, weir_error *err)
{
    weir_duration amount = {.seconds = integer_field(value, "seconds")};
    if (kind == WEIR_DATE) {
        char text[80];
        weir_value date;
        snprintf(text, sizeof text, "%" PRId64 "-%02" PRId64 "-%02" PRId64, integer_field(value, "year"),
                 integer_field(value, "month"), integer_field(value, "day"));
        /* A date may lack its day or month, and then stays a map. */
        if (!weir_temporal_parse(kind, weir_text_of(text), arena, &date, err))
            return err->code == WEIR_EDATA;
        *value = date;
        return true;
    }
    if (kind == WEIR_LOCAL_TIME)
        amount.seconds = (int32_t)integer_field(value, "hours") * INT64_C(3600) +
                         (int32_t)integer_field(value, "minutes") * INT64_C(60) + (int32_t)amount.seconds;
    return make_temporal(kind, amount, integer_field(value, "nanos"), value, arena, err);
}

/* JSON has no way to mark 7 as a float, nor any number for NaN. */
static bool take_float(const weir_value *value, double *number)
{
    static const double specials[] = {__builtin_nan(""), __builtin_inf(), -__builtin_inf()};
    int special = weir_text_choice(weir_as_text(value), (const char *const[]){"NaN", "Infinity", "-Infinity", NULL});
    *number = special >= 0                ? specials[special]
              : value->kind == WEIR_FLOAT ? value->real
                                          : (double)weir_as_integer(value);
    return special >= 0 || value->kind == WEIR_FLOAT || value->kind == WEIR_INTEGER;
}

static bool has_integers(const weir_value *map, const char *const *names)
{
    for (; *names; names++)
        if (weir_field(map, *names)->kind != WEIR_INTEGER)
            return false;
    return true;
}

/* Leaves anything else alone. */
static bool convert_neo4j_struct(weir_kind kind, weir_value *value, weir_arena *arena, weir_error *err)
{
    size_t count = weir_as_members(value).count;
    if (kind == WEIR_DURATION) {
        if (count != 4 || !has_integers(value, (const char *const[]){"months", "days", "seconds", "nanoseconds", NULL}))
            return true;
        weir_duration amount = {integer_field(value, "months"), integer_field(value, "days"),
                                integer_field(value, "seconds"), 0};
        return make_temporal(kind, amount, integer_field(value, "nanoseconds"), value, arena, err);
    }
    weir_point found = {.crs = weir_crs_numbered((int32_t)integer_field(value, "srid"))};
    if (count > 5 || !found.crs || integer_field(value, "dimension") != (int64_t)found.crs->dimensions)
        return true;
    static const char *const axes[] = {"x", "y", "z"};
    for (size_t i = 0; i < WEIR_COUNT(axes) && i < found.crs->dimensions; i++)
        if (!take_float(weir_field(value, axes[i]), &found.coordinates[i]))
            return true;
    weir_point *point = WEIR_NEW(arena, weir_point, 1);
    if (!point)
        return weir_fail_memory(err);
    *point = found;
    *value = (weir_value){.kind = WEIR_POINT, .point = point};
    return true;
}

static bool convert_slot_item(const weir_slot *slot, weir_value *item, weir_arena *arena, weir_error *err)
{
    bool ok = true;
    double number = 0;
    if (item->kind == slot->kind || item->kind == WEIR_NULL)
        return true;
    if (slot->kind == WEIR_FLOAT && take_float(item, &number)) {
        *item = weir_float(number);
    } else if (slot->kind == WEIR_BYTES && item->kind == WEIR_STRING) {
        ok = weir_base64_decode(item->text, arena, &item->text, err);
        item->kind = WEIR_BYTES;
    } else if (slot->kind == WEIR_POINT || slot->kind == WEIR_DURATION) {
        ok = convert_neo4j_struct(slot->kind, item, arena, err);
    } else if (slot->kind >= WEIR_DATE) {
        ok = convert_text((weir_logical){WEIR_MEANS_ISO, slot->kind, 0}, item, arena, err);
    }
    return ok && (item->kind == slot->kind || weir_fail(err, WEIR_EDATA, "expected %s, not %s",
                                                        weir_kind_name(slot->kind), weir_kind_name(item->kind)));
}

static bool unwrap(weir_value *value, weir_arena *arena, weir_error *err)
{
    weir_text type = weir_as_text(weir_field(value, "type"));
    const weir_slot *slot = weir_slots;
    while (slot < weir_slots + WEIR_SLOTS && !weir_text_is(type, slot->name))
        slot++;
    if (slot == weir_slots + WEIR_SLOTS)
        return weir_fail(err, WEIR_EDATA, "a Neo4jPropertyType has the unknown type \"%.*s\"", WEIR_SHOW(type));
    *value = *weir_field(value, slot->name);
    if (slot->is_list && value->kind == WEIR_NULL)
        *value = weir_list_of(NULL, 0);
    weir_list items = slot->is_list ? weir_as_list(value) : (weir_list){value, 1};
    bool ok = !slot->is_list || value->kind == WEIR_LIST || weir_fail(err, WEIR_EDATA, "expected a list");
    WEIR_EACH (item, items)
        ok = ok && convert_slot_item(slot, item, arena, err);
    return ok || weir_fail_in(err, "the slot %s of a Neo4jPropertyType", slot->name);
}

static bool tuple_index(weir_text name, size_t count, int64_t *index)
{
    return name.size >= 2 && name.data[0] == 'e' && weir_is_digit(name.data[1]) &&
           (name.data[1] != '0' || name.size == 2) && weir_text_to_integer(weir_text_from(name, 1), index) &&
           (uint64_t)*index < count;
}

/* A list of one item is always written as an array, so one field is not enough. */
static bool convert_tuple(weir_value *value, weir_arena *arena, weir_error *err)
{
    weir_members fields = weir_as_members(value);
    int64_t index = 0;
    if (fields.count < 2)
        return true;
    WEIR_EACH (field, fields)
        if (!tuple_index(field->name, fields.count, &index))
            return true;
    weir_value *items = WEIR_NEW(arena, weir_value, fields.count);
    if (!items)
        return weir_fail_memory(err);
    WEIR_EACH (field, fields)
        if (tuple_index(field->name, fields.count, &index))
            items[index] = field->value;
    *value = weir_list_of(items, fields.count);
    return true;
}

static void take_content(weir_value *value)
{
    weir_members fields = weir_as_members(value);
    *value = (weir_value){0};
    WEIR_EACH (field, fields)
        if (field->value.kind != WEIR_NULL && !weir_text_is(field->name, "null_value"))
            *value = field->value;
}

bool weir_logical_apply(weir_logical logical, weir_value *value, weir_arena *arena, weir_error *err)
{
    if (value->kind == WEIR_NULL)
        return true;
    switch (logical.meaning) {
    case WEIR_MEANS_ITSELF:
        return true;
    case WEIR_MEANS_SCALED_DECIMAL:
        logical.scale = (int32_t)integer_field(value, "scale");
        *value = *weir_field(value, "value");
        return weir_decimal_convert(value, logical.scale, arena, err);
    case WEIR_MEANS_DECIMAL:
        return weir_decimal_convert(value, logical.scale, arena, err);
    case WEIR_MEANS_ISO:
    case WEIR_MEANS_PERHAPS_ISO:
        return convert_text(logical, value, arena, err);
    case WEIR_MEANS_GOOGLE:
        return convert_google(logical.kind, value, arena, err);
    case WEIR_MEANS_CONTENT:
        take_content(value);
        return true;
    case WEIR_MEANS_NEO4J_STRUCT:
        return convert_neo4j_struct(logical.kind, value, arena, err);
    case WEIR_MEANS_WRAPPER:
        return unwrap(value, arena, err);
    case WEIR_MEANS_TUPLE:
        return convert_tuple(value, arena, err);
    default:
        return convert_count(logical, value, arena, err);
    }
}
