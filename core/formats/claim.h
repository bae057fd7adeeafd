/* A schema that is to be registered. Stored, it is a version byte, the format (8 bits), and the subject and the
 * schema's text, both sized. */
#ifndef WEIR_CLAIM_H
#define WEIR_CLAIM_H

#include "core/formats/format.h"

/* With all that it refers to. */
#define WEIR_MAX_SCHEMA_SIZE (2 * WEIR_MIB)

typedef struct {
    weir_format_kind kind;
    weir_text subject, schema;
} weir_claim;

void weir_claim_put(weir_buffer *out, const weir_claim *claim);
bool weir_claim_get(weir_text bytes, weir_claim *claim, weir_error *err);

#endif
