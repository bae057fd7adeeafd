/* A hash map from bytes to pointers that lives in an arena. A zeroed map is empty and ready. */
#ifndef WEIR_MAP_H
#define WEIR_MAP_H

#include "core/arena.h"

typedef struct {
    weir_text key; /* a copy, ending with a NUL; absent in an unused slot */
    uint64_t hash;
    void *value;
} weir_map_entry;

typedef struct {
    weir_map_entry *slots;
    size_t count, capacity;
} weir_map;

/* The bytes of a variable with no padding, as a key. */
#define WEIR_BYTES_OF(variable) ((weir_text){(const char *)&(variable), sizeof(variable)})

void *weir_map_get(const weir_map *map, weir_text key);
/* The entry for `key`, added with a NULL value if need be, and valid until the next addition. NULL when memory is
 * out. */
weir_map_entry *weir_map_entry_for(weir_map *map, weir_arena *arena, weir_text key);
bool weir_map_put(weir_map *map, weir_arena *arena, weir_text key, void *value);

/* The same for the same bytes in every release and on every machine, so it can be stored. */
uint64_t weir_checksum(weir_text bytes);

#endif
