/* Memory with one lifetime, released whole, and the growing arrays that live in it. One thread uses an arena at a
 * time. A zeroed arena or vector is empty and ready. */
#ifndef WEIR_ARENA_H
#define WEIR_ARENA_H

#include "core/error.h"
#include "core/text.h"

typedef struct weir_arena_block weir_arena_block;

typedef struct {
    weir_arena_block *block;
    size_t used; /* of the newest block */
    size_t size; /* of all blocks */
} weir_arena;

/* Zeroed room for `count` items, or NULL when memory is out. A count of zero succeeds. */
void *weir_arena_alloc(weir_arena *arena, size_t count, size_t item_size);
#define WEIR_NEW(arena, type, count) ((type *)weir_arena_alloc(arena, count, sizeof(type)))

/* The results end with a NUL that their size does not count. `data` is NULL when memory is out. */
weir_text weir_arena_copy(weir_arena *arena, weir_text text);
weir_text weir_arena_printf(weir_arena *arena, const char *format, ...) WEIR_PRINTF(2);

/* Invalidates everything allocated, and keeps one block for reuse. */
void weir_arena_reset(weir_arena *arena);
void weir_arena_free(weir_arena *arena);

#define WEIR_VECTOR(type)                                                                                              \
    struct {                                                                                                           \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                                          \
        size_t count, capacity;                                                                                        \
    }

/* Appends a value, which may move the earlier ones. False when memory is out. */
#define WEIR_PUSH(arena, vector, ...)                                                                                  \
    (((vector).count < (vector).capacity ||                                                                            \
      weir_arena_grow(arena, (void *)&(vector).items, &(vector).capacity, sizeof(__typeof__(*(vector).items)))) &&     \
     ((vector).items[(vector).count] = (__VA_ARGS__), ++(vector).count))

/* Declares `item`, a pointer to each element in turn of anything that has `items` and `count`. */
#define WEIR_EACH(item, vector)                                                                                        \
    for (__typeof__(&*(vector).items) item = (vector).items; /* NOLINT(bugprone-macro-parentheses) */                  \
         (item) && (item) < (vector).items + (vector).count; (item)++)

bool weir_arena_grow(weir_arena *arena, void *items_pointer, size_t *capacity, size_t item_size);

typedef WEIR_VECTOR(weir_text) weir_texts;

bool weir_texts_contain(const weir_texts *texts, weir_text text);
void weir_texts_sort(weir_texts *texts);

#endif
