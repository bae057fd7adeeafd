/* Reading and writing the framed formats with no registry. What is returned lives in unit_arena. */
#ifndef WEIR_UNIT_FORMATS_H
#define WEIR_UNIT_FORMATS_H

#include "core/formats/claim.h"
#include "core/formats/datum.h"
#include "core/formats/reading.h"
#include "tests/unit/unit.h"

/* Pairs of hexadecimal digits, with blanks anywhere between them, and 'text' for its own bytes. */
weir_text formats_bytes(const char *spelling);
/* `reference` is another schema that it may use, under the name "other", or NULL. NULL on failure. */
const weir_compiled *formats_compile(weir_format format, weir_text schema, const char *reference);
bool formats_read(const weir_compiled *compiled, weir_text body, weir_value *value);
/* The JSON of what a body, spelt as above, reads as; or "error: " and the message. */
const char *formats_show(weir_format_kind kind, const char *schema, const char *body);

/* Writes to the topic "t". A frame's `bytes` are its body alone. */
bool formats_write(const weir_format *format, const weir_datum *datum, weir_text *bytes, weir_claim *claim);
weir_datum formats_infer(weir_payload_mode mode, weir_value value);
/* A damaged copy for the caller to free. It is exactly as long as it says, so the sanitizer sees a read beyond it. */
weir_text formats_mutated(weir_text original);

#define ASSERT_HOLDS(text, fragment) ck_assert_msg(strstr(text, fragment), "%s lacks %s", text, fragment)

#endif
