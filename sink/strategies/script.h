/* The commonest templates only copy a record's fields into nodes and relationships that they find by key. Those are
 * understood here, and run on the write plan, which is faster. Whatever is in any doubt, be it a
 * template or a record, is left to Cypher, which so has the last word on errors. */
#ifndef WEIR_SCRIPT_H
#define WEIR_SCRIPT_H

#include "sink/strategies/strategies.h"

/* A constant, or a path into a part of the record. */
typedef struct {
    weir_text property; /* that it is for; absent if it gives a map of them */
    bool is_constant;
    weir_value constant;
    weir_binding source;
    weir_texts path;
} weir_term;

typedef struct {
    weir_clause model;  /* all but the values */
    weir_text variable; /* that it declares, if any */
    WEIR_VECTOR(weir_term) terms;
} weir_script_line;

typedef WEIR_VECTOR(weir_script_line) weir_script;

/* Leaves the script empty if the template is of any other kind, or memory is out. It need not be valid Cypher. */
void weir_script_parse(weir_text text, const weir_strategy_spec *spec, weir_arena *arena, weir_script *script);
/* Gives the work its clauses, unless the record is one for Cypher. */
void weir_script_read(const weir_script *script, const weir_reading *in, weir_work *work);

#endif
