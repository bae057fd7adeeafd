#include "tests/unit/random.h"

#include "core/map.h"
#include "core/temporal.h"
#include "tests/unit/unit.h"
#include "tests/unit/zones.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ITEMS = 4, LARGEST_OFFSET = 18 * 3600 };
/* A little inside the years that java.time allows. */
#define FURTHEST_DAY INT64_C(365000000000)

uint64_t random_bits(void)
{
    static int64_t seed_and_draws[2];
    if (seed_and_draws[1]++ == 0)
        weir_text_to_integer(weir_text_of(getenv("WEIR_TEST_SEED")), &seed_and_draws[0]);
    return weir_checksum(WEIR_BYTES_OF(seed_and_draws));
}

size_t random_below(size_t limit)
{
    return random_bits() % limit;
}

int64_t random_between(int64_t lowest, int64_t highest)
{
    return lowest + (int64_t)random_below((size_t)(highest - lowest) + 1);
}

int64_t random_integer(void)
{
    int64_t bits = (int64_t)random_bits();
    return bits >> random_below(64);
}

double random_float(void)
{
    static const double special[] = {0.0, -0.0, NAN, INFINITY, -INFINITY};
    switch (random_below(8)) {
    case 0:
        return special[random_below(WEIR_COUNT(special))];
    case 1:
        return (double)random_integer();
    case 2:
        return (double)random_integer() / 1000;
    default: {
        double value = 0;
        uint64_t bits = random_bits();
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    }
}

weir_text random_bytes(size_t longest)
{
    size_t size = random_below(longest + 1);
    char *bytes = WEIR_NEW(&unit_arena, char, size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)random_bits();
    return (weir_text){bytes, size};
}

weir_text random_utf8(size_t most_code_points)
{
    static const size_t limits[] = {0x80, 0x800, 0x10000, 0x110000};
    char *text = WEIR_NEW(&unit_arena, char, most_code_points * 4);
    size_t size = 0;
    for (size_t left = random_below(most_code_points + 1); left > 0; left--) {
        uint32_t point = (uint32_t)random_below(limits[random_below(WEIR_COUNT(limits))]);
        size += weir_utf8_encode(point >= 0xD800 && point <= 0xDFFF ? '"' : point, text + size);
    }
    return (weir_text){text, size};
}

static int32_t random_nanos(void)
{
    static const int64_t units[] = {1, 1000, 1000000, WEIR_NANOS_PER_SECOND};
    int64_t nanos = random_between(0, WEIR_NANOS_PER_SECOND - 1);
    return (int32_t)(nanos - nanos % units[random_below(WEIR_COUNT(units))]);
}

static weir_value random_moment(weir_kind kind)
{
    weir_moment *moment = WEIR_NEW(&unit_arena, weir_moment, 1);
    moment->zone = WEIR_NO_ZONE;
    if (kind != WEIR_TIME && kind != WEIR_LOCAL_TIME)
        moment->seconds = random_integer() % FURTHEST_DAY / (random_below(2) ? 1 : 500000) * WEIR_SECONDS_PER_DAY;
    if (kind != WEIR_DATE) {
        moment->seconds += random_between(0, WEIR_SECONDS_PER_DAY - 1);
        moment->nanos = random_nanos();
    }
    if (kind == WEIR_DATE_TIME && random_below(3) == 0)
        moment->zone = (int32_t)random_below(ZONE_COUNT);
    else if (kind == WEIR_TIME || kind == WEIR_DATE_TIME)
        moment->offset = (int32_t)(random_below(2) ? random_between(-18, 18) * 3600
                                                   : random_between(-LARGEST_OFFSET, LARGEST_OFFSET));
    return (weir_value){.kind = kind, .moment = moment};
}

static weir_value random_point(const weir_crs *crs)
{
    weir_point *point = WEIR_NEW(&unit_arena, weir_point, 1);
    point->crs = crs;
    for (size_t i = 0; i < crs->dimensions; i++)
        point->coordinates[i] = random_float();
    return (weir_value){.kind = WEIR_POINT, .point = point};
}

static weir_value random_duration(void)
{
    weir_duration *duration = WEIR_NEW(&unit_arena, weir_duration, 1);
    duration->months = random_below(2) ? random_integer() : 0;
    duration->days = random_below(2) ? random_integer() : 0;
    duration->seconds = random_integer();
    duration->nanos = random_nanos();
    return (weir_value){.kind = WEIR_DURATION, .duration = duration};
}

weir_value random_scalar(weir_kind kind)
{
    static const int32_t srids[] = {7203, 9157, 4326, 4979};
    switch (kind) {
    case WEIR_NULL:
        return (weir_value){0};
    case WEIR_BOOLEAN:
        return weir_boolean(random_below(2));
    case WEIR_INTEGER:
        return weir_integer(random_integer());
    case WEIR_FLOAT:
        return weir_float(random_float());
    case WEIR_STRING:
        return weir_string(random_utf8(12));
    case WEIR_BYTES:
        return weir_bytes(random_bytes(12));
    case WEIR_POINT:
        return random_point(weir_crs_numbered(srids[random_below(WEIR_COUNT(srids))]));
    case WEIR_DURATION:
        return random_duration();
    default:
        return random_moment(kind);
    }
}

static weir_value list_of_random_size(void)
{
    size_t count = random_below(MOST_ITEMS + 1);
    return weir_list_of(WEIR_NEW(&unit_arena, weir_value, count), count);
}

weir_value random_storable(void)
{
    weir_value scalar = random_scalar((weir_kind)random_between(WEIR_BOOLEAN, WEIR_LOCAL_DATE_TIME));
    if (scalar.kind == WEIR_BYTES || random_below(2))
        return scalar;
    weir_value array = list_of_random_size();
    WEIR_EACH (item, array.list)
        *item = scalar.kind == WEIR_POINT ? random_point(scalar.point->crs) : random_scalar(scalar.kind);
    return array;
}

weir_value random_tree(int depth, weir_kind last_kind)
{
    if (depth == 0 || random_below(3) == 0)
        return random_scalar((weir_kind)random_between(WEIR_NULL, last_kind));
    weir_value tree = list_of_random_size();
    WEIR_EACH (item, tree.list)
        *item = random_tree(depth - 1, last_kind);
    if (random_below(2))
        return tree;
    weir_member *members = WEIR_NEW(&unit_arena, weir_member, tree.list.count);
    /* The number keeps the names distinct, and "%s" ends one at a NUL, which jansson refuses in a name. */
    for (size_t i = 0; i < tree.list.count; i++)
        members[i] =
            (weir_member){weir_arena_printf(&unit_arena, "%zu%s", i, unit_string(random_utf8(3))), tree.list.items[i]};
    return weir_map_of(members, tree.list.count);
}
