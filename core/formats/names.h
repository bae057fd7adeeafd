/* Avro and Protobuf allow only ASCII letters, digits and _ in a name. */
#ifndef WEIR_NAMES_H
#define WEIR_NAMES_H

#include "core/buffer.h"

static inline bool weir_is_name_character(char c)
{
    return weir_is_digit(c) || c == '_' || (weir_lower(c) >= 'a' && weir_lower(c) <= 'z');
}

bool weir_name_is_legal(weir_text name);
/* Writes a legal name as it is, and any other as Confluent's scrub.invalid.names does: <id> is _3Cid_3E. */
void weir_put_legal_name(weir_buffer *out, weir_text name);

#endif
