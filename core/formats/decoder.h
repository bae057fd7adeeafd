/* Reads records in Confluent's framing, fetching and compiling each schema once. One thread uses a decoder at a time.
 */
#ifndef WEIR_DECODER_H
#define WEIR_DECODER_H

#include "core/codec.h"
#include "core/formats/format.h"

#include <stdatomic.h>

typedef struct weir_decoder weir_decoder;

/* Borrows its arguments. `cancel`, if given, ends a wait for the registry. NULL when memory is out. */
weir_decoder *weir_decoder_new(const weir_format *format, const atomic_bool *cancel);
/* Accepts NULL. What has been decoded stays valid. */
void weir_decoder_free(weir_decoder *decoder);
const weir_codec *weir_decoder_codec(const weir_decoder *decoder);

#endif
