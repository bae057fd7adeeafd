#include "core/formats/names.h"

bool weir_name_is_legal(weir_text name)
{
    for (size_t i = 0; i < name.size; i++)
        if (!weir_is_name_character(name.data[i]))
            return false;
    return name.size > 0 && !weir_is_digit(name.data[0]);
}

void weir_put_legal_name(weir_buffer *out, weir_text name)
{
    if (weir_name_is_legal(name)) {
        weir_put_text(out, name);
        return;
    }
    if (name.size == 0 || weir_is_digit(name.data[0]))
        weir_put_u8(out, 'x');
    for (size_t i = 0; i < name.size; i++) {
        char c = name.data[i];
        if (weir_is_name_character(c))
            weir_put(out, &c, 1);
        else if (c == ' ' || c == '.' || c == '-' || c == '*')
            weir_put_u8(out, '_');
        else
            weir_put_printf(out, "_%02X", (uint8_t)c);
    }
}
