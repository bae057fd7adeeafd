#include "core/formats/decimal.h"

#include "core/base64.h"
#include "core/json.h"

#include <math.h>
#include <openssl/bn.h>
#include <openssl/crypto.h>

/* Printing takes time in the square of the size. */
enum { MAX_UNSCALED_SIZE = 1024 };
/* Or two bytes of JSON could ask for any number of zeros. */
enum { MAX_PADDING = 38 };

static void put_scaled(weir_buffer *out, weir_text digits, int32_t scale)
{
    if (weir_text_take_prefix(&digits, "-"))
        weir_put_u8(out, '-');
    int64_t whole = (int64_t)digits.size - scale;
    bool scientific = scale < 0 || whole < -5;
    size_t before_point = scientific ? 1 : (size_t)WEIR_MAX(whole, 0);
    weir_put_text(out, before_point ? (weir_text){digits.data, before_point} : WEIR_TEXT("0"));
    if (before_point < digits.size)
        weir_put(out, ".00000", scientific || whole > 0 ? 1 : (size_t)(1 - whole));
    weir_put_text(out, weir_text_from(digits, before_point));
    if (scientific) {
        weir_put_string(out, whole > 0 ? "E+" : "E");
        weir_put_decimal(out, whole - 1);
    }
}

static void put_small(weir_buffer *out, int64_t unscaled, int32_t scale)
{
    char digits[32];
    weir_buffer text = {.data = digits, .capacity = sizeof digits}; /* large enough never to grow */
    weir_put_decimal(&text, unscaled);
    put_scaled(out, weir_buffer_text(&text), scale);
}

static void put_unscaled(weir_buffer *out, weir_text bytes, int32_t scale)
{
    if (bytes.size <= sizeof(int64_t)) {
        uint64_t bits = bytes.size > 0 && (bytes.data[0] & 0x80) ? UINT64_MAX : 0;
        for (size_t i = 0; i < bytes.size; i++)
            bits = bits << 8 | (uint8_t)bytes.data[i];
        put_small(out, (int64_t)bits, scale);
        return;
    }
    BIGNUM *number = BN_signed_bin2bn((const unsigned char *)bytes.data, (int)bytes.size, NULL);
    char *digits = number ? BN_bn2dec(number) : NULL;
    if (digits)
        put_scaled(out, weir_text_of(digits), scale);
    out->failed |= !digits;
    OPENSSL_free(digits);
    BN_free(number);
}

/* JSON has dropped the trailing zeros. They are put back unless that would change the number. */
static void put_number(weir_buffer *out, const weir_value *number, int32_t scale)
{
    if (number->kind == WEIR_INTEGER) {
        weir_put_decimal(out, number->integer);
        for (int32_t i = 0; i < scale && scale <= MAX_PADDING; i++)
            weir_put_string(out, i == 0 ? ".0" : "0");
        return;
    }
    double factor = pow(10, scale);
    double unscaled = round(number->real * factor);
    if (scale >= 0 && fabs(unscaled) < 1e15 && unscaled / factor == number->real)
        put_small(out, (int64_t)unscaled, scale);
    else
        weir_json_put(out, number);
}

bool weir_decimal_convert(weir_value *value, int32_t scale, weir_arena *arena, weir_error *err)
{
    bool is_number = value->kind == WEIR_INTEGER || value->kind == WEIR_FLOAT;
    if (!is_number && value->kind != WEIR_STRING && value->kind != WEIR_BYTES)
        return weir_fail(err, WEIR_EDATA, "a decimal cannot be %s", weir_kind_name(value->kind));
    if (value->kind == WEIR_STRING && !weir_base64_decode(value->text, arena, &value->text, err))
        return weir_fail_in(err, "a decimal");
    if (!is_number && value->text.size > MAX_UNSCALED_SIZE)
        return weir_fail(err, WEIR_EDATA, "a decimal has %zu bytes, and the limit is %d", value->text.size,
                         MAX_UNSCALED_SIZE);
    weir_buffer text = {0};
    if (is_number)
        put_number(&text, value, scale);
    else
        put_unscaled(&text, value->text, scale);
    *value = weir_string(text.failed ? WEIR_NO_TEXT : weir_arena_copy(arena, weir_buffer_text(&text)));
    weir_buffer_free(&text);
    return value->kind == WEIR_STRING || weir_fail_memory(err);
}
