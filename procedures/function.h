/* A function of a shared library, called through libffi. It never changes, so any number of threads can call it. */
#ifndef WEIR_FUNCTION_H
#define WEIR_FUNCTION_H

#include "core/buffer.h"
#include "core/value.h"

typedef struct weir_function weir_function;

/* A library's relative path starts from `folder`. NULL on failure. */
weir_function *weir_function_load(weir_text declaration, const char *folder, weir_error *err);
/* Only while no query can have it. The library stays loaded, since few survive being unloaded. */
void weir_function_free(weir_function *function);

/* The sized inputs, like "x:FLOAT xs:FLOATS", and the sized type of the output. */
void weir_function_describe(const weir_function *function, weir_buffer *out);

/* `arguments` are the inputs in turn, as in core/wire.h, and none is null. The result may live in the arena. */
bool weir_function_call(const weir_function *function, weir_text arguments, weir_arena *arena, weir_value *result,
                        weir_error *err);

#endif
