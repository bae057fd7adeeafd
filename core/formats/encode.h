/* Writing a key or a value in any format. It never needs the registry: a frame is written with room for its schema's
 * id, which registrar.h fills in as the record is sent. */
#ifndef WEIR_ENCODE_H
#define WEIR_ENCODE_H

#include "core/formats/datum.h"
#include "core/formats/format.h"

enum { WEIR_FRAME_SIZE = 5 };

typedef struct {
    const weir_format *format;
    weir_text topic;
    bool is_key;
} weir_encoding;

/* Appends the datum to `out`, and for a framed format a claim to `claim`: versioned bytes that say which schema is to
 * be registered under which subject. They hold no secret and may be stored. Data that does not fit its schema, or that
 * the format cannot express, is WEIR_EDATA. An absent key or value is not for this function. */
bool weir_encode(const weir_encoding *to, const weir_datum *datum, weir_buffer *out, weir_buffer *claim,
                 weir_error *err);

#endif
