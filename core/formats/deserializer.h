/* The formats that streams.conf and streams.consume read, which they name as the Streams plugin did. */
#ifndef WEIR_DESERIALIZER_H
#define WEIR_DESERIALIZER_H

#include "core/codec.h"
#include "core/formats/format.h"

/* Chooses the format, whose options must be set already. `codec` is for when it is not framed. */
bool weir_deserializer_choose(weir_text name, bool is_key, weir_format *format, const weir_codec **codec,
                              weir_error *err);
/* Fills both from the kafka.* settings. */
bool weir_deserializer_read(const weir_settings *settings, bool is_key, weir_arena *arena, weir_format *format,
                            const weir_codec **codec, weir_error *err);

#endif
