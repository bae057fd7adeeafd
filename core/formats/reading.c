#include "core/formats/reading.h"

#include "core/json.h"
#include "core/map.h"

/* Protobuf leaves out what is unset, so a small record may rightly be far larger as values. A large one may take what
 * JSON of its size can. */
#define SMALL_BUDGET(size) (4 * WEIR_MIB + 256 * (size))
#define LARGE_BUDGET(size) (128 * WEIR_MIB + 20 * (size))
enum { FEW_KEYS = 8 };

weir_reading weir_reading_begin(weir_text bytes, weir_arena *arena, weir_error *err)
{
    return (weir_reading){
        .arena = arena, .budget = WEIR_MIN(SMALL_BUDGET(bytes.size), LARGE_BUDGET(bytes.size)), .err = err};
}

bool weir_reading_pay(weir_reading *reading, size_t count, size_t item_size)
{
    size_t size = 0;
    if (__builtin_mul_overflow(count, item_size, &size) || size > reading->budget)
        return weir_fail(reading->err, WEIR_EDATA, "it stands for far more data than a record of its size may");
    reading->budget -= size;
    return true;
}

void *weir_reading_alloc(weir_reading *reading, size_t count, size_t item_size)
{
    if (!weir_reading_pay(reading, count, item_size))
        return NULL;
    void *memory = weir_arena_alloc(reading->arena, count, item_size);
    if (!memory)
        (void)weir_fail_memory(reading->err);
    return memory;
}

static size_t capacity_for(size_t count)
{
    return count <= 2 ? count : (size_t)1 << (64 - __builtin_clzll(count - 1));
}

bool weir_reading_extend(weir_reading *reading, weir_list *list, size_t more)
{
    size_t count = list->count + WEIR_MIN(more, (size_t)UINT32_MAX);
    if (count > capacity_for(list->count)) {
        weir_value *items = weir_reading_alloc(reading, capacity_for(count), sizeof *items);
        if (!items)
            return false;
        if (list->count > 0)
            memcpy(items, list->items, list->count * sizeof *items);
        list->items = items;
    }
    list->count = count;
    return true;
}

bool weir_reading_descend(weir_reading *reading)
{
    return ++reading->depth <= WEIR_MAX_DEPTH ||
           weir_fail(reading->err, WEIR_EDATA, "it is nested more than %d levels deep", WEIR_MAX_DEPTH);
}

bool weir_reading_blame(weir_reading *reading, weir_text field)
{
    if (!reading->located)
        weir_error_prefix(reading->err, "field %.*s", WEIR_SHOW(field));
    reading->located = true;
    return false;
}

bool weir_reading_cut_short(weir_reading *reading)
{
    return weir_fail(reading->err, WEIR_EDATA, "it is cut short or damaged");
}

bool weir_reading_string(weir_reading *reading, weir_text bytes, weir_value *value)
{
    *value = weir_string(bytes);
    return weir_text_is_utf8(bytes) || weir_fail(reading->err, WEIR_EDATA, "a string is not UTF-8");
}

bool weir_reading_symbol(weir_reading *reading, weir_text symbol, weir_value *value)
{
    char *copy = weir_reading_alloc(reading, symbol.size, 1);
    if (copy && symbol.size > 0)
        memcpy(copy, symbol.data, symbol.size);
    *value = weir_string((weir_text){copy, symbol.size});
    return copy != NULL;
}

bool weir_reading_pairs(weir_reading *reading, weir_list pairs, weir_value *map)
{
    weir_members members = {weir_reading_alloc(reading, pairs.count / 2, sizeof(weir_member)), 0};
    weir_arena scratch = {0};
    weir_map places = {0};
    bool few = pairs.count / 2 <= FEW_KEYS;
    bool ok = members.items != NULL;
    for (size_t i = 0; ok && i + 1 < pairs.count; i += 2) {
        weir_text key = pairs.items[i].text;
        weir_value *place = few ? (weir_value *)weir_members_find(members, key) : weir_map_get(&places, key);
        if (!place) {
            members.items[members.count].name = key;
            place = &members.items[members.count++].value;
            ok = few || weir_map_put(&places, &scratch, key, place) || weir_fail_memory(reading->err);
        }
        *place = pairs.items[i + 1];
    }
    weir_arena_free(&scratch);
    *map = weir_map_of(members.items, members.count);
    return ok;
}

bool weir_reading_entries(weir_reading *reading, weir_value *value)
{
    weir_list entries = weir_as_list(value);
    weir_list pairs = {weir_reading_alloc(reading, entries.count, 2 * sizeof(weir_value)), 2 * entries.count};
    weir_buffer spelling = {0};
    bool ok = pairs.items != NULL;
    for (size_t i = 0; ok && i < entries.count; i++) {
        weir_value *key = &pairs.items[2 * i];
        key[0] = *weir_field(&entries.items[i], "key");
        key[1] = *weir_field(&entries.items[i], "value");
        if (key->kind == WEIR_STRING)
            continue;
        weir_buffer_clear(&spelling);
        weir_json_put(&spelling, key);
        ok = weir_buffer_check(&spelling, reading->err) &&
             weir_reading_symbol(reading, weir_buffer_text(&spelling), key);
    }
    weir_buffer_free(&spelling);
    return ok && weir_reading_pairs(reading, pairs, value);
}

bool weir_layout_finish(weir_layout *layout, weir_arena *arena, weir_error *err)
{
    size_t size = 0;
    WEIR_EACH (name, layout->names)
        size += name->size;
    char *all = WEIR_NEW(arena, char, size);
    if (!all)
        return weir_fail_memory(err);
    layout->all = (weir_text){all, size};
    weir_arena scratch = {0};
    weir_map seen = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < layout->names.count; i++) {
        weir_text *name = &layout->names.items[i];
        if (name->size > 0)
            memcpy(all, name->data, name->size);
        name->data = all;
        all += name->size;
        ok = weir_map_get(&seen, *name) ? weir_fail(err, WEIR_EDATA, "two fields are named %.*s", WEIR_SHOW(*name))
                                        : weir_map_put(&seen, &scratch, *name, name) || weir_fail_memory(err);
    }
    weir_arena_free(&scratch);
    return ok;
}

bool weir_layout_fill(const weir_layout *layout, weir_reading *reading, weir_value *map)
{
    size_t count = layout->names.count;
    weir_member *members = weir_reading_alloc(reading, count * sizeof *members + layout->all.size, 1);
    if (!members)
        return false;
    char *names = memcpy(members + count, layout->all.data, layout->all.size);
    for (size_t i = 0; i < count; i++) {
        members[i].name = (weir_text){names, layout->names.items[i].size};
        names += members[i].name.size;
    }
    *map = weir_map_of(members, count);
    return true;
}

weir_logical weir_logical_described(const weir_value *description, weir_text name, bool is_struct)
{
    weir_logical logical = weir_logical_named(name, is_struct);
    const weir_value *scale = weir_field(weir_field(description, "connect.parameters"), "scale");
    int64_t number = weir_as_integer(scale);
    if (logical.meaning == WEIR_MEANS_DECIMAL &&
        (scale->kind != WEIR_STRING || weir_text_to_integer(scale->text, &number)))
        logical.scale = (int32_t)number;
    return logical;
}
