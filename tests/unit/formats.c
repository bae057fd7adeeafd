#include "tests/unit/formats.h"

#include "core/formats/encode.h"
#include "tests/unit/random.h"

#include <stdlib.h>

weir_text formats_bytes(const char *spelling)
{
    char *bytes = WEIR_NEW(&unit_arena, char, strlen(spelling));
    size_t size = 0;
    bool quoted = false;
    for (const char *c = spelling; *c; c++) {
        if (*c == '\'') {
            quoted = !quoted;
        } else if (quoted) {
            bytes[size++] = *c;
        } else if (*c != ' ') {
            bytes[size++] = (char)strtol((char[]){c[0], c[1], 0}, NULL, 16);
            c++;
        }
    }
    return (weir_text){bytes, size};
}

const weir_compiled *formats_compile(weir_format format, weir_text schema, const char *reference)
{
    weir_schema_source all[] = {{WEIR_TEXT("other"), weir_text_of(reference)}, {WEIR_TEXT(""), schema}};
    weir_schema_sources sources = {reference ? all : all + 1, reference ? 2 : 1, 2};
    return (format.kind == WEIR_FORMAT_AVRO ? weir_avro_compile
            : format.kind == WEIR_FORMAT_PROTOBUF
                ? weir_protobuf_compile
                : weir_json_schema_compile)(&sources, &format, &unit_arena, &unit_err);
}

bool formats_read(const weir_compiled *compiled, weir_text body, weir_value *value)
{
    weir_reading reading = weir_reading_begin(body, &unit_arena, &unit_err);
    return compiled && compiled->read(compiled, body, &reading, value, &(bool){false});
}

const char *formats_show(weir_format_kind kind, const char *schema, const char *body)
{
    weir_value value = {0};
    const weir_compiled *compiled = formats_compile((weir_format){.kind = kind}, weir_text_of(schema), NULL);
    if (formats_read(compiled, kind == WEIR_FORMAT_JSON_SCHEMA ? weir_text_of(body) : formats_bytes(body), &value))
        return unit_json(value);
    ck_assert_int_eq(unit_err.code, WEIR_EDATA);
    return weir_arena_printf(&unit_arena, "error: %s", unit_err.message).data;
}

bool formats_write(const weir_format *format, const weir_datum *datum, weir_text *bytes, weir_claim *claim)
{
    weir_buffer out = {0};
    weir_buffer claimed = {0};
    bool framed = weir_format_is_framed(format);
    bool ok = weir_encode(&(weir_encoding){format, WEIR_TEXT("t"), false}, datum, &out, &claimed, &unit_err) &&
              (!framed || weir_claim_get(weir_arena_copy(&unit_arena, weir_buffer_text(&claimed)), claim, &unit_err));
    if (ok)
        *bytes = weir_arena_copy(&unit_arena, weir_text_from(weir_buffer_text(&out), framed ? WEIR_FRAME_SIZE : 0));
    weir_buffer_free(&out);
    weir_buffer_free(&claimed);
    return ok;
}

weir_datum formats_infer(weir_payload_mode mode, weir_value value)
{
    weir_datum datum = {0};
    ASSERT_OK(
        weir_datum_infer(&(weir_inference){.mode = mode, .arena = &unit_arena, .err = &unit_err}, &value, &datum));
    return datum;
}

weir_text formats_mutated(weir_text original)
{
    static const char telling[] = "\x00\x01\x7F\x80\xFF{}[];\"'\\=.,0";
    size_t size = random_below(8) == 0 ? random_below(original.size + 1) : original.size;
    char *copy = malloc(size + (size == 0));
    ck_assert_ptr_nonnull(copy);
    memcpy(copy, original.data, size);
    for (size_t changes = random_below(3) + 1; changes > 0 && size > 0; changes--)
        copy[random_below(size)] =
            (char)(random_below(2) ? (char)random_bits() : telling[random_below(sizeof telling - 1)]);
    return (weir_text){copy, size};
}
