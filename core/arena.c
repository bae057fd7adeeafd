#include "core/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { ALIGNMENT = 8 };
#define SMALLEST_BLOCK WEIR_KIB
#define LARGEST_BLOCK WEIR_MIB

struct weir_arena_block {
    weir_arena_block *older;
    size_t capacity;
    alignas(ALIGNMENT) char bytes[];
};

void *weir_arena_alloc(weir_arena *arena, size_t count, size_t item_size)
{
    size_t size = 0;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2)
        return NULL;
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->block || arena->block->capacity - arena->used < size) {
        size_t usual = WEIR_MIN(WEIR_MAX(arena->size, SMALLEST_BLOCK), LARGEST_BLOCK);
        size_t capacity = WEIR_MAX(usual, size);
        weir_arena_block *block = malloc(sizeof *block + capacity);
        if (!block)
            return NULL;
        block->older = arena->block;
        block->capacity = capacity;
        *arena = (weir_arena){.block = block, .size = arena->size + capacity};
    }
    void *memory = arena->block->bytes + arena->used;
    arena->used += size;
    return memset(memory, 0, size);
}

weir_text weir_arena_copy(weir_arena *arena, weir_text text)
{
    char *copy = WEIR_NEW(arena, char, text.size + 1);
    if (!copy)
        return WEIR_NO_TEXT;
    if (text.size > 0)
        memcpy(copy, text.data, text.size);
    return (weir_text){copy, text.size};
}

weir_text weir_arena_printf(weir_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = size < 0 ? NULL : WEIR_NEW(arena, char, (size_t)size + 1);
    if (!text)
        return WEIR_NO_TEXT;
    va_start(arguments, format);
    vsnprintf(text, (size_t)size + 1, format, arguments);
    va_end(arguments);
    return (weir_text){text, (size_t)size};
}

static void free_blocks(weir_arena_block *block)
{
    while (block) {
        weir_arena_block *older = block->older;
        free(block);
        block = older;
    }
}

void weir_arena_reset(weir_arena *arena)
{
    weir_arena_block *kept = arena->block;
    if (!kept || kept->capacity > LARGEST_BLOCK) {
        weir_arena_free(arena);
        return;
    }
    free_blocks(kept->older);
    kept->older = NULL;
    *arena = (weir_arena){.block = kept, .size = kept->capacity};
}

void weir_arena_free(weir_arena *arena)
{
    free_blocks(arena->block);
    *arena = (weir_arena){0};
}

bool weir_arena_grow(weir_arena *arena, void *items_pointer, size_t *capacity, size_t item_size)
{
    size_t larger = *capacity ? *capacity * 2 : 2;
    void *old_items = NULL;
    void *new_items = weir_arena_alloc(arena, larger, item_size);
    if (!new_items)
        return false;
    memcpy((void *)&old_items, items_pointer, sizeof old_items);
    if (*capacity > 0)
        memcpy(new_items, old_items, *capacity * item_size);
    memcpy(items_pointer, (void *)&new_items, sizeof new_items);
    *capacity = larger;
    return true;
}

bool weir_texts_contain(const weir_texts *texts, weir_text text)
{
    WEIR_EACH (candidate, *texts)
        if (weir_text_equal(*candidate, text))
            return true;
    return false;
}

static int compare_texts(const void *a, const void *b)
{
    return weir_text_compare(*(const weir_text *)a, *(const weir_text *)b);
}

void weir_texts_sort(weir_texts *texts)
{
    if (texts->count > 1)
        qsort(texts->items, texts->count, sizeof *texts->items, compare_texts);
}
