/* The native functions that the settings declare, as Cypher's functions. Safe from any thread. */
#ifndef WEIR_FUNCTIONS_H
#define WEIR_FUNCTIONS_H

#include "core/flow.h"
#include "core/properties.h"
#include "procedures/function.h"

typedef struct {
    weir_text name, declaration;
    weir_function *function; /* or NULL, and then there is a problem */
    weir_text problem;
} weir_declared_function;

typedef WEIR_VECTOR(weir_declared_function) weir_declared_functions;

typedef struct {
    weir_monitor lock; /* for reading the rest beside an adoption */
    weir_arena arena;
    weir_declared_functions declared;
} weir_functions;

void weir_functions_init(weir_functions *functions);
void weir_functions_release(weir_functions *functions);

/* Adds, replaces and removes what differs. A bad declaration is logged and reported, and disturbs nothing else, so
 * this fails only for want of memory. One thread calls it at a time. */
bool weir_functions_adopt(weir_functions *functions, const weir_graph *graph, const weir_properties *properties,
                          const char *folder, weir_error *err);
/* A row for each declaration that does not work. */
bool weir_functions_report(weir_functions *functions, weir_arena *arena, weir_flow_rows *rows, weir_error *err);

#endif
