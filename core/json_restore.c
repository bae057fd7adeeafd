#include "core/base64.h"
#include "core/json.h"
#include "core/temporal.h"
#include "core/wire.h"

#include <math.h>

static bool restore_float(weir_value *value)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity", NULL};
    const double numbers[] = {NAN, INFINITY, -INFINITY};
    int word = weir_text_choice(weir_as_text(value), words);
    if (value->kind == WEIR_INTEGER)
        *value = weir_float((double)value->integer);
    else if (word >= 0)
        *value = weir_float(numbers[word]);
    return value->kind == WEIR_FLOAT;
}

static bool restore_point(weir_value *value, weir_arena *arena, weir_error *err)
{
    weir_point *point = WEIR_NEW(arena, weir_point, 1);
    if (!point)
        return weir_fail_memory(err);
    point->crs = weir_crs_named(weir_as_text(weir_field(value, "crs")));
    if (!point->crs)
        return weir_fail(err, WEIR_EDATA, "a point needs a crs of cartesian, cartesian-3d, wgs-84 or wgs-84-3d");
    for (size_t i = 0; i < point->crs->dimensions; i++) {
        weir_value coordinate = *weir_field(value, point->crs->axes[i]);
        if (!restore_float(&coordinate))
            return weir_fail(err, WEIR_EDATA, "a %s point needs a number for %s", point->crs->name,
                             point->crs->axes[i]);
        point->coordinates[i] = coordinate.real;
    }
    *value = (weir_value){.kind = WEIR_POINT, .point = point};
    return true;
}

/* A value that does not have the shape of its named type is left as it is: the name may describe another image. */
static bool restore(weir_value *value, weir_kind kind, weir_arena *arena, weir_error *err)
{
    if (kind == WEIR_FLOAT)
        restore_float(value);
    if (kind == WEIR_POINT && value->kind == WEIR_MAP)
        return restore_point(value, arena, err);
    if (kind == WEIR_DURATION && value->kind == WEIR_MAP)
        return weir_fail(err, WEIR_EDATA, "the Streams plugin sent this duration without its amount");
    if (value->kind != WEIR_STRING || kind < WEIR_BYTES || kind == WEIR_POINT)
        return true;
    if (kind != WEIR_BYTES)
        return weir_temporal_parse(kind, value->text, arena, value, err);
    value->kind = WEIR_BYTES;
    return weir_base64_decode(value->text, arena, &value->text, err);
}

bool weir_json_restore(weir_value *value, weir_text type_name, weir_arena *arena, weir_error *err)
{
    bool array = false;
    weir_kind kind = weir_wire_kind_named(type_name, &array);
    if (!array)
        return restore(value, kind, arena, err);
    weir_list list = weir_as_list(value);
    WEIR_EACH (item, list)
        if (!restore(item, kind, arena, err))
            return false;
    return true;
}

bool weir_json_is_plain(const weir_value *value)
{
    if (value->kind != WEIR_LIST)
        return value->kind == WEIR_FLOAT ? isfinite(value->real) != 0 : value->kind <= WEIR_STRING;
    WEIR_EACH (item, value->list)
        if (!weir_json_is_plain(item))
            return false;
    return true;
}
