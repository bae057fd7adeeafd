/* The declaration of a native function: "double erf(double x) from libm.so.6". docs/functions.md has the grammar. */
#ifndef WEIR_FUNCTION_PROTOTYPE_H
#define WEIR_FUNCTION_PROTOTYPE_H

#include "core/arena.h"

enum { WEIR_MAX_PARAMETERS = 16 };

/* Plain char is a kind of its own, since a pointer to it is a string. */
typedef enum { WEIR_C_VOID, WEIR_C_BOOL, WEIR_C_CHAR, WEIR_C_SIGNED, WEIR_C_UNSIGNED, WEIR_C_REAL } weir_c_kind;

typedef struct {
    weir_c_kind kind;
    size_t size; /* of one item, behind a pointer */
    bool pointer, constant;
} weir_c_type;

typedef enum {
    WEIR_PASS_SCALAR,
    WEIR_PASS_STRING,
    WEIR_PASS_ARRAY,
    /* Weir supplies these two, so Cypher does not see them. */
    WEIR_PASS_LENGTH,
    WEIR_PASS_RESULT_LENGTH
} weir_passing;

typedef struct {
    weir_c_type type;
    weir_passing passing;
    const char *name;   /* made up, if the prototype has none */
    size_t length_at;   /* of an array: the index of the parameter that takes its length, unless... */
    size_t fixed_count; /* ...this is above zero */
} weir_parameter;

typedef struct {
    const char *symbol, *library;
    const char *freed_by; /* or NULL */
    weir_c_type result;
    const weir_parameter *result_length; /* or NULL */
    weir_parameter *parameters;
    size_t count;
} weir_prototype;

/* Fails, with WEIR_EDATA, on anything that Weir could not call. The result lives in the arena. */
bool weir_prototype_parse(weir_text declaration, weir_arena *arena, weir_prototype *prototype, weir_error *err);

/* Whether the items behind a pointer are Cypher's bytes, and not a list. */
static inline bool weir_c_is_bytes(weir_c_type type)
{
    return type.size == 1 && type.kind != WEIR_C_BOOL && type.kind != WEIR_C_SIGNED;
}

#endif
