/* The formats in which a record's key, value or header can be read. */
#ifndef WEIR_CODEC_H
#define WEIR_CODEC_H

#include "core/value.h"

typedef struct weir_codec weir_codec;

/* A format that needs more, such as a schema registry, embeds this. */
struct weir_codec {
    const char *name;
    /* WEIR_EDATA is the fault of the bytes, and WEIR_ERETRY is not. The value may point into them. */
    bool (*decode)(const weir_codec *codec, weir_text bytes, weir_arena *arena, weir_value *value, weir_error *err);
};

extern const weir_codec weir_codec_json;
/* Never fails on the content: what is not UTF-8 is bytes. */
extern const weir_codec weir_codec_text;
/* Nor does this: what is not JSON is read as by weir_codec_text. */
extern const weir_codec weir_codec_json_or_text;

/* Absent bytes are null in every format. */
bool weir_decode(const weir_codec *codec, weir_text bytes, weir_arena *arena, weir_value *value, weir_error *err);

#endif
