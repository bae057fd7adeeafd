#include "core/map.h"

#include <xxhash.h>

/* Keys come from Kafka. The address of this variable is random to a producer, so it cannot aim for collisions. */
static const char seed_anchor;

static uint64_t hash_of(weir_text key)
{
    return XXH3_64bits_withSeed(key.data, key.size, (uintptr_t)&seed_anchor);
}

static weir_map_entry *slot_for(const weir_map *map, weir_text key, uint64_t hash)
{
    for (size_t i = hash;; i++) {
        weir_map_entry *slot = &map->slots[i & (map->capacity - 1)];
        if (!slot->key.data || (slot->hash == hash && weir_text_equal(slot->key, key)))
            return slot;
    }
}

static bool grow(weir_map *map, weir_arena *arena)
{
    weir_map larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 4 : 16};
    larger.slots = WEIR_NEW(arena, weir_map_entry, larger.capacity);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].key.data)
            *slot_for(&larger, map->slots[i].key, map->slots[i].hash) = map->slots[i];
    *map = larger;
    return true;
}

void *weir_map_get(const weir_map *map, weir_text key)
{
    return map->count ? slot_for(map, key, hash_of(key))->value : NULL;
}

weir_map_entry *weir_map_entry_for(weir_map *map, weir_arena *arena, weir_text key)
{
    if (map->count * 3 >= map->capacity * 2 && !grow(map, arena))
        return NULL;
    uint64_t hash = hash_of(key);
    weir_map_entry *slot = slot_for(map, key, hash);
    if (slot->key.data)
        return slot;
    *slot = (weir_map_entry){.key = weir_arena_copy(arena, key), .hash = hash};
    if (!slot->key.data)
        return NULL;
    map->count++;
    return slot;
}

bool weir_map_put(weir_map *map, weir_arena *arena, weir_text key, void *value)
{
    weir_map_entry *entry = weir_map_entry_for(map, arena, key);
    if (entry)
        entry->value = value;
    return entry != NULL;
}

uint64_t weir_checksum(weir_text bytes)
{
    return XXH3_64bits(bytes.data, bytes.size);
}
