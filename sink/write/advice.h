/* The statements that would create the indexes that a sink lacks. They are shown, and never run. */
#ifndef WEIR_ADVICE_H
#define WEIR_ADVICE_H

#include "core/arena.h"
#include "core/buffer.h"

/* In backticks, if it needs them. */
void weir_put_cypher_name(weir_buffer *out, weir_text name);
/* Adds the statement unless it is there already. False when memory is out. */
bool weir_advise_index(weir_text label, const weir_texts *keys, bool on_relationships, weir_arena *arena,
                       weir_texts *statements);

#endif
