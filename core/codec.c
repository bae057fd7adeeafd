#include "core/codec.h"

#include "core/json.h"

/* The value model takes up to twenty times a document's size. */
#define MAX_DECODED_SIZE (64 * WEIR_MIB)

bool weir_decode(const weir_codec *codec, weir_text bytes, weir_arena *arena, weir_value *value, weir_error *err)
{
    *value = (weir_value){0};
    if (bytes.size > MAX_DECODED_SIZE)
        return weir_fail(err, WEIR_EDATA, "its %zu bytes are above the limit of %zu", bytes.size, MAX_DECODED_SIZE);
    return !bytes.data || codec->decode(codec, bytes, arena, value, err);
}

static bool decode_json(const weir_codec *codec, weir_text bytes, weir_arena *arena, weir_value *value, weir_error *err)
{
    (void)codec;
    return weir_json_read_record(bytes, arena, value, err);
}

static bool decode_text(const weir_codec *codec, weir_text bytes, weir_arena *arena, weir_value *value, weir_error *err)
{
    (void)codec, (void)arena, (void)err;
    *value = weir_text_is_utf8(bytes) ? weir_string(bytes) : weir_bytes(bytes);
    return true;
}

static bool decode_json_or_text(const weir_codec *codec, weir_text bytes, weir_arena *arena, weir_value *value,
                                weir_error *err)
{
    return decode_json(codec, bytes, arena, value, err) ||
           (err->code == WEIR_EDATA && decode_text(codec, bytes, arena, value, err));
}

const weir_codec weir_codec_json = {"JSON", decode_json};
const weir_codec weir_codec_text = {"text", decode_text};
const weir_codec weir_codec_json_or_text = {"JSON or text", decode_json_or_text};
