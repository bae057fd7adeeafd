/* Standard padded Base64, by OpenSSL. */
#ifndef WEIR_BASE64_H
#define WEIR_BASE64_H

#include "core/arena.h"
#include "core/buffer.h"

void weir_put_base64(weir_buffer *out, weir_text bytes);
bool weir_base64_decode(weir_text text, weir_arena *arena, weir_text *bytes, weir_error *err);

#endif
