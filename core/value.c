#include "core/value.h"

#include <math.h>

static const weir_crs reference_systems[] = {
    {7203, "cartesian", 2, {"x", "y"}},
    {9157, "cartesian-3d", 3, {"x", "y", "z"}},
    {4326, "wgs-84", 2, {"longitude", "latitude"}},
    {4979, "wgs-84-3d", 3, {"longitude", "latitude", "height"}},
};

const weir_value *weir_members_find(weir_members members, weir_text name)
{
    WEIR_EACH (member, members)
        if (weir_text_equal(member->name, name))
            return &member->value;
    return NULL;
}

const weir_value *weir_field(const weir_value *map, const char *name)
{
    static const weir_value null;
    const weir_value *found = weir_members_find(weir_as_members(map), weir_text_of(name));
    return found ? found : &null;
}

weir_text weir_as_text(const weir_value *value)
{
    return value->kind == WEIR_STRING ? value->text : WEIR_NO_TEXT;
}

weir_list weir_as_list(const weir_value *value)
{
    return value->kind == WEIR_LIST ? value->list : (weir_list){0};
}

weir_members weir_as_members(const weir_value *value)
{
    return value->kind == WEIR_MAP ? value->map : (weir_members){0};
}

int64_t weir_as_integer(const weir_value *value)
{
    return value->kind == WEIR_INTEGER ? value->integer : 0;
}

bool weir_is_true(const weir_value *value)
{
    return value->kind == WEIR_BOOLEAN && value->boolean;
}

static bool same_float(double a, double b)
{
    return isnan(a) ? isnan(b) != 0 : a == b && !signbit(a) == !signbit(b);
}

static bool same_point(const weir_point *a, const weir_point *b)
{
    bool same = a->crs == b->crs;
    for (size_t i = 0; same && i < a->crs->dimensions; i++)
        same = same_float(a->coordinates[i], b->coordinates[i]);
    return same;
}

static bool same_list(weir_list a, weir_list b)
{
    bool same = a.count == b.count;
    for (size_t i = 0; same && i < a.count; i++)
        same = weir_value_identical(&a.items[i], &b.items[i]);
    return same;
}

static bool same_members(weir_members a, weir_members b)
{
    WEIR_EACH (member, a) {
        const weir_value *other = weir_members_find(b, member->name);
        if (!other || !weir_value_identical(&member->value, other))
            return false;
    }
    return a.count == b.count;
}

bool weir_value_identical(const weir_value *a, const weir_value *b)
{
    if (a->kind != b->kind)
        return false;
    switch (a->kind) {
    case WEIR_NULL:
        return true;
    case WEIR_BOOLEAN:
        return a->boolean == b->boolean;
    case WEIR_INTEGER:
        return a->integer == b->integer;
    case WEIR_FLOAT:
        return same_float(a->real, b->real);
    case WEIR_STRING:
    case WEIR_BYTES:
        return weir_text_equal(a->text, b->text);
    case WEIR_POINT:
        return same_point(a->point, b->point);
    case WEIR_DURATION:
        return a->duration->months == b->duration->months && a->duration->days == b->duration->days &&
               a->duration->seconds == b->duration->seconds && a->duration->nanos == b->duration->nanos;
    case WEIR_LIST:
    case WEIR_PATH:
        return same_list(a->list, b->list);
    case WEIR_MAP:
        return same_members(a->map, b->map);
    case WEIR_NODE:
    case WEIR_RELATIONSHIP:
        return a->entity->id == b->entity->id;
    default:
        return a->moment->seconds == b->moment->seconds && a->moment->nanos == b->moment->nanos &&
               a->moment->offset == b->moment->offset && a->moment->zone == b->moment->zone;
    }
}

const char *weir_kind_name(weir_kind kind)
{
    static const char *const names[] = {"null",
                                        "a boolean",
                                        "an integer",
                                        "a float",
                                        "a string",
                                        "a byte array",
                                        "a point",
                                        "a duration",
                                        "a date",
                                        "a zoned time",
                                        "a zoned datetime",
                                        "a local time",
                                        "a local datetime",
                                        "a list",
                                        "a map",
                                        "a node",
                                        "a relationship",
                                        "a path"};
    return names[kind];
}

const weir_crs *weir_crs_numbered(int32_t srid)
{
    for (size_t i = 0; i < WEIR_COUNT(reference_systems); i++)
        if (reference_systems[i].srid == srid)
            return &reference_systems[i];
    return NULL;
}

const weir_crs *weir_crs_named(weir_text name)
{
    for (size_t i = 0; i < WEIR_COUNT(reference_systems); i++)
        if (weir_text_is_loosely(name, reference_systems[i].name))
            return &reference_systems[i];
    return NULL;
}
