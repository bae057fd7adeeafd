/* The value encoding of Neo4j's transaction log, in which values also cross to and from Java: a type byte, then the
 * content. An array's type is its item's plus one, and its items have no type bytes. Entities, which the log never
 * holds, have a layout of our own (see Wire.java). */
#ifndef WEIR_WIRE_H
#define WEIR_WIRE_H

#include "core/buffer.h"
#include "core/value.h"

/* Strings and bytes in the result point into the reader's bytes. */
bool weir_wire_get(weir_reader *reader, weir_arena *arena, weir_value *value, weir_error *err);
/* A count, then each name and value. */
bool weir_wire_get_members(weir_reader *reader, weir_arena *arena, weir_members *members, weir_error *err);
bool weir_wire_get_texts(weir_reader *reader, weir_arena *arena, weir_texts *texts, weir_error *err);

/* Takes any value without entities. */
void weir_wire_put(weir_buffer *out, const weir_value *value);
void weir_wire_put_texts(weir_buffer *out, const weir_texts *texts);

/* Fails unless Neo4j can store the value in a property. Null passes: it removes one. */
bool weir_wire_check_storable(const weir_value *value, weir_error *err);
/* Writes a storable value, a list as the array that Cypher would store. */
void weir_wire_put_stored(weir_buffer *out, const weir_value *value);
/* Writes the same bytes for two storable values exactly when Cypher calls them equal, NaN aside. */
void weir_wire_put_comparable(weir_buffer *out, const weir_value *value);

/* A stored value's type as the Streams plugin named it: "Long", "LocalDate[]". */
weir_text weir_wire_type_name(const weir_value *value);
/* The kind that such a name stands for, and whether it is an array of that kind. WEIR_NULL if it is unknown. */
weir_kind weir_wire_kind_named(weir_text name, bool *array);

#endif
