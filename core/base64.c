#include "core/base64.h"

#include <openssl/evp.h>

void weir_put_base64(weir_buffer *out, weir_text bytes)
{
    out->failed |= bytes.size > INT32_MAX / 2;
    /* OpenSSL ends its output with a NUL, which lands in the buffer's spare byte. */
    char *room = out->failed ? NULL : weir_buffer_extend(out, (bytes.size + 2) / 3 * 4);
    if (room)
        EVP_EncodeBlock((unsigned char *)room, (const unsigned char *)bytes.data, (int)bytes.size);
}

bool weir_base64_decode(weir_text text, weir_arena *arena, weir_text *bytes, weir_error *err)
{
    char *decoded = WEIR_NEW(arena, char, text.size + 1);
    if (!decoded)
        return weir_fail_memory(err);
    int size = text.size <= INT32_MAX
                   ? EVP_DecodeBlock((unsigned char *)decoded, (const unsigned char *)text.data, (int)text.size)
                   : -1;
    bool whole = size >= 0 && text.size % 4 == 0 && (size_t)size == text.size / 4 * 3;
    /* OpenSSL counts the padding as zero bytes, and takes it anywhere. */
    size -= weir_text_take_suffix(&text, "==") ? 2 : weir_text_take_suffix(&text, "=");
    if (!whole || weir_text_contains(text, "="))
        return weir_fail(err, WEIR_EDATA, "the text is not padded Base64");
    *bytes = (weir_text){decoded, (size_t)size};
    return true;
}
