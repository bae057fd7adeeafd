/* Kafka Connect's converters, as the official connector's sink sees what they read. */
#ifndef WEIR_CONNECT_CODECS_H
#define WEIR_CONNECT_CODECS_H

#include "core/codec.h"

/* JsonConverter: with schemas.enable=false, with true, and taking either as it comes. StringConverter is
 * weir_codec_json_or_text. */
extern const weir_codec weir_codec_connect_plain, weir_codec_connect_envelope, weir_codec_connect_any;
/* ByteArrayConverter. */
extern const weir_codec weir_codec_json_or_bytes;
/* SimpleHeaderConverter, which guesses the type from the text. */
extern const weir_codec weir_codec_connect_header;

#endif
