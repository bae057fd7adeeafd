/* Logical types: what a number, string or struct stands for under the name that its schema gives it. Every format that
 * has schemas reads the underlying value first, and then converts it here. */
#ifndef WEIR_LOGICAL_H
#define WEIR_LOGICAL_H

#include "core/value.h"

#define WEIR_NEO4J_NAMESPACE "org.neo4j.connectors.kafka."

typedef enum {
    WEIR_MEANS_ITSELF,
    WEIR_MEANS_DAYS,        /* since 1970 */
    WEIR_MEANS_TIME_OF_DAY, /* these three count in the unit that `scale` gives: 3 is milliseconds */
    WEIR_MEANS_TIMESTAMP,
    WEIR_MEANS_SPAN,
    WEIR_MEANS_DECIMAL,        /* bytes, their Base64, or a number */
    WEIR_MEANS_SCALED_DECIMAL, /* a struct of value and scale */
    WEIR_MEANS_ISO,            /* ISO 8601 text of `kind` */
    WEIR_MEANS_PERHAPS_ISO,    /* the same, but other text, such as "infinity", stays as it is */
    WEIR_MEANS_GOOGLE,         /* Google's message for `kind` */
    WEIR_MEANS_CONTENT,        /* a struct that stands for its one field that is not null */
    WEIR_MEANS_NEO4J_STRUCT,   /* a point or a duration, if it has exactly the fields of one */
    WEIR_MEANS_WRAPPER,        /* of the payload mode EXTENDED */
    WEIR_MEANS_TUPLE           /* a list, if its fields are e0, e1 and so on */
} weir_meaning;

typedef struct {
    weir_meaning meaning;
    weir_kind kind;
    int32_t scale;
} weir_logical;

/* Knows the names of Connect, Debezium, Google, Confluent and Neo4j. The caller sets a plain decimal's `scale`. */
weir_logical weir_logical_named(weir_text name, bool is_struct);
/* Converts in place. Null stays null. Bytes in a struct may still be Base64 text. */
bool weir_logical_apply(weir_logical logical, weir_value *value, weir_arena *arena, weir_error *err);

/* The fields of the EXTENDED wrapper after `type`, in order. */
typedef struct {
    const char *name;
    weir_kind kind;
    bool is_list;
} weir_slot;

enum { WEIR_SLOTS = 23 };
extern const weir_slot weir_slots[WEIR_SLOTS];

#endif
