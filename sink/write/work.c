#include "sink/write/work.h"

#include "core/wire.h"

#include <math.h>

bool weir_check_name(weir_text name, const char *what, weir_error *err)
{
    if (name.size == 0)
        return weir_fail(err, WEIR_EDATA, "%s must be a string that is not empty", what);
    return !memchr(name.data, 0, name.size) || weir_fail(err, WEIR_EDATA, "%s cannot hold a NUL character", what);
}

bool weir_check_properties(weir_members properties, weir_error *err)
{
    WEIR_EACH (property, properties) {
        if (!weir_check_name(property->name, "a property's name", err))
            return false;
        if (property->value.kind >= WEIR_LIST && !weir_wire_check_storable(&property->value, err))
            return weir_fail_in(err, "property \"%.*s\"", WEIR_SHOW(property->name));
    }
    return true;
}

static bool holds_nan(const weir_value *value)
{
    weir_list list = weir_as_list(value);
    WEIR_EACH (item, list)
        if (holds_nan(item))
            return true;
    return value->kind == WEIR_FLOAT && isnan(value->real);
}

bool weir_check_keys(weir_members keys, weir_error *err)
{
    if (!weir_check_properties(keys, err))
        return false;
    WEIR_EACH (key, keys)
        if (key->value.kind == WEIR_NULL || holds_nan(&key->value))
            return weir_fail(err, WEIR_EDATA, "the key \"%.*s\" is %s, which identifies nothing", WEIR_SHOW(key->name),
                             key->value.kind == WEIR_NULL ? "null" : "NaN");
    return true;
}

bool weir_read_labels(const weir_value *list, weir_arena *arena, weir_texts *labels, weir_error *err)
{
    if (list->kind != WEIR_LIST && list->kind != WEIR_NULL)
        return weir_fail(err, WEIR_EDATA, "labels must be a list, not %s", weir_kind_name(list->kind));
    weir_list items = weir_as_list(list);
    *labels = (weir_texts){WEIR_NEW(arena, weir_text, items.count), items.count, items.count};
    if (!labels->items)
        return weir_fail_memory(err);
    for (size_t i = 0; i < items.count; i++) {
        labels->items[i] = weir_as_text(&items.items[i]);
        if (!weir_check_name(labels->items[i], "a label", err))
            return false;
    }
    return true;
}

bool weir_stored_equal(const weir_value *a, const weir_value *b)
{
    if (weir_value_identical(a, b))
        return true;
    if (a->kind == b->kind && a->kind != WEIR_FLOAT && a->kind != WEIR_LIST)
        return false;
    if (a->kind == WEIR_NULL || b->kind == WEIR_NULL)
        return false;
    weir_buffer both = {0};
    weir_wire_put_comparable(&both, a);
    size_t half = both.size;
    weir_wire_put_comparable(&both, b);
    bool equal = !both.failed && both.size == 2 * half && memcmp(both.data, both.data + half, half) == 0;
    weir_buffer_free(&both);
    return equal;
}
