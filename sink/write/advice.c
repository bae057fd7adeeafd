#include "sink/write/advice.h"

static bool is_plain(weir_text name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!weir_is_word_character(name.data[i]))
            return false;
    return name.size > 0 && !weir_is_digit(name.data[0]);
}

void weir_put_cypher_name(weir_buffer *out, weir_text name)
{
    if (is_plain(name)) {
        weir_put_text(out, name);
        return;
    }
    weir_put_u8(out, '`');
    for (size_t i = 0; i < name.size; i++) {
        /* Cypher reads \u0060 as a backtick, even here, so a backslash is spelt as an escape too. */
        if (name.data[i] == '\\')
            weir_put_string(out, "\\u005C");
        else
            weir_put(out, name.data[i] == '`' ? "``" : &name.data[i], name.data[i] == '`' ? 2 : 1);
    }
    weir_put_u8(out, '`');
}

bool weir_advise_index(weir_text label, const weir_texts *keys, bool on_relationships, weir_arena *arena,
                       weir_texts *statements)
{
    weir_buffer out = {0};
    weir_put_string(&out, on_relationships ? "CREATE INDEX FOR ()-[r:" : "CREATE INDEX FOR (n:");
    weir_put_cypher_name(&out, label);
    weir_put_string(&out, on_relationships ? "]-() ON (" : ") ON (");
    WEIR_EACH (key, *keys) {
        weir_put_printf(&out, "%s%c.", key == keys->items ? "" : ", ", on_relationships ? 'r' : 'n');
        weir_put_cypher_name(&out, *key);
    }
    weir_put_u8(&out, ')');
    weir_text statement = out.failed ? WEIR_NO_TEXT : weir_arena_copy(arena, weir_buffer_text(&out));
    weir_buffer_free(&out);
    return statement.data && (weir_texts_contain(statements, statement) || WEIR_PUSH(arena, *statements, statement));
}
