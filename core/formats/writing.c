#include "core/formats/writing.h"

#include "core/formats/names.h"
#include "core/formats/reading.h"

void weir_put_legal_path(weir_buffer *out, weir_text path)
{
    for (weir_text part; weir_text_split(&path, '.', &part);) {
        weir_put_legal_name(out, part);
        weir_put_string(out, path.data ? "." : "");
    }
}

bool weir_check_legal_names(const weir_schema *schema, weir_error *err)
{
    bool ok = true;
    WEIR_EACH (field, schema->fields)
        ok = ok && weir_name_is_legal(field->name);
    if (ok)
        return true;
    weir_arena scratch = {0};
    weir_buffer legal = {0};
    weir_layout layout = {0};
    WEIR_EACH (field, schema->fields) {
        legal.size = 0;
        weir_put_legal_name(&legal, field->name);
        weir_text copy = weir_arena_copy(&scratch, weir_buffer_text(&legal));
        legal.failed |= !copy.data || !WEIR_PUSH(&scratch, layout.names, copy);
    }
    ok = weir_buffer_check(&legal, err) &&
         (weir_layout_finish(&layout, &scratch, err) || weir_fail_in(err, "once cut down to letters, digits and _"));
    weir_buffer_free(&legal);
    weir_arena_free(&scratch);
    return ok;
}

bool weir_check_same_struct(const weir_schema *a, const weir_schema *b, weir_error *err)
{
    weir_schema other = *b;
    other.optional = a->optional;
    return weir_schema_equal(a, &other) ||
           weir_fail(err, WEIR_EDATA, "two different structs are named %.250s", b->name ? b->name : a->name);
}
