#include "core/formats/claim.h"

enum { FORMAT_VERSION = 1 };

void weir_claim_put(weir_buffer *out, const weir_claim *claim)
{
    weir_put_u8(out, FORMAT_VERSION);
    weir_put_u8(out, claim->kind);
    weir_put_sized(out, claim->subject);
    weir_put_sized(out, claim->schema);
}

bool weir_claim_get(weir_text bytes, weir_claim *claim, weir_error *err)
{
    weir_reader in = {.rest = bytes};
    if (weir_get_u8(&in) != FORMAT_VERSION)
        return weir_fail(err, WEIR_EFATAL, "its schema is in the format of a later release of Weir");
    claim->kind = (weir_format_kind)weir_get_u8(&in);
    claim->subject = weir_get_sized(&in);
    claim->schema = weir_get_sized(&in);
    return weir_reader_check(&in, "a stored schema", err);
}
