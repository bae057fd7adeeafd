#include "core/formats/deserializer.h"

#include "core/formats/connect_codecs.h"

static bool decode_raw(const weir_codec *codec, weir_text bytes, weir_arena *arena, weir_value *value, weir_error *err)
{
    (void)codec, (void)arena, (void)err;
    *value = weir_bytes(bytes);
    return true;
}

static const weir_codec raw = {"bytes", decode_raw};

bool weir_deserializer_choose(weir_text name, bool is_key, weir_format *format, const weir_codec **codec,
                              weir_error *err)
{
    if (!weir_format_choose(format, name, err) || !weir_format_check(format, err))
        return false;
    *codec = format->kind == WEIR_FORMAT_ENVELOPE ? &weir_codec_connect_envelope
             : format->kind == WEIR_FORMAT_STRING ? &weir_codec_text
             : format->kind == WEIR_FORMAT_BYTES  ? &raw
             : is_key                             ? &weir_codec_json_or_text
                                                  : &weir_codec_json;
    return true;
}

bool weir_deserializer_read(const weir_settings *settings, bool is_key, weir_arena *arena, weir_format *format,
                            const weir_codec **codec, weir_error *err)
{
    const weir_setting *setting =
        weir_settings_get(settings, is_key ? "kafka.key.deserializer" : "kafka.value.deserializer");
    return weir_format_read_settings(format, settings, arena, err) &&
           (weir_deserializer_choose(setting ? setting->property->value : WEIR_TEXT("json"), is_key, format, codec,
                                     err) ||
            (setting && weir_setting_blame(setting, err)));
}
