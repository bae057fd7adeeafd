#include "core/map.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

TEST(agrees_with_an_array_as_it_grows)
{
    static char targets[256];
    static void *model[5000];
    weir_map map = {0};
    size_t distinct = 0;
    for (int round = 0; round < 10000; round++) {
        size_t key = random_below(WEIR_COUNT(model));
        ck_assert_ptr_eq(weir_map_get(&map, WEIR_BYTES_OF(key)), model[key]);
        distinct += !model[key];
        model[key] = &targets[random_below(sizeof targets)];
        ck_assert(weir_map_put(&map, &unit_arena, WEIR_BYTES_OF(key), model[key]));
    }
    ck_assert_uint_eq(map.count, distinct);
}

TEST(an_entry_copies_its_key)
{
    weir_map map = {0};
    char key[] = "topic";
    weir_map_entry *entry = weir_map_entry_for(&map, &unit_arena, weir_text_of(key));
    key[0] = 'x';
    ck_assert_str_eq(entry->key.data, "topic");
    ck_assert_ptr_null(entry->value);
    ck_assert_ptr_eq(weir_map_entry_for(&map, &unit_arena, WEIR_TEXT("topic")), entry);
}

TEST(the_empty_key_is_a_key)
{
    weir_map map = {0};
    ck_assert(weir_map_put(&map, &unit_arena, WEIR_TEXT(""), &map));
    ck_assert_ptr_eq(weir_map_get(&map, WEIR_TEXT("")), &map);
    ck_assert_ptr_null(weir_map_get(&map, WEIR_TEXT("\0")));
}

TEST(the_stored_checksum_never_changes)
{
    ck_assert_uint_eq(weir_checksum(WEIR_TEXT("")), 0x2D06800538D394C2);
    ck_assert_uint_eq(weir_checksum(WEIR_TEXT("abc")), 0x78AF5F94892F3950);
}
