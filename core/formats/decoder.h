/* Reads records in Confluent's framing, fetching and compiling each schema once. One thread uses a decoder at a time.
 */
#ifndef WEIR_DECODER_H
#define WEIR_DECODER_H

#include "core/codec.h"
#include "core/formats/format.h"

#include <stdatomic.h>

typedef struct weir_decoder weir_decoder;

/* If the format is framed, makes a decoder and sets `codec` to it; otherwise leaves both alone. Borrows its arguments.
 * `cancel`, if given, ends a wait for the registry. */
bool weir_decoder_open(const weir_format *format, const atomic_bool *cancel, weir_decoder **decoder,
                       const weir_codec **codec, weir_error *err);
/* Accepts NULL. What has been decoded stays valid. */
void weir_decoder_free(weir_decoder *decoder);

#endif
