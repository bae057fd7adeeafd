#include "core/text.h"

#include "core/error.h"

int weir_text_compare(weir_text a, weir_text b)
{
    size_t shared = WEIR_MIN(a.size, b.size);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

bool weir_text_equal_loosely(weir_text a, weir_text b)
{
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++)
        if (weir_lower(a.data[i]) != weir_lower(b.data[i]))
            return false;
    return true;
}

bool weir_text_is_loosely(weir_text text, const char *string)
{
    return weir_text_equal_loosely(text, weir_text_of(string));
}

int weir_text_choice(weir_text text, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (weir_text_is_loosely(text, words[i]))
            return i;
    return -1;
}

bool weir_text_take_prefix(weir_text *text, const char *prefix)
{
    size_t size = strlen(prefix);
    if (text->size < size || !weir_text_is_loosely((weir_text){text->data, size}, prefix))
        return false;
    *text = weir_text_from(*text, size);
    return true;
}

bool weir_text_take_suffix(weir_text *text, const char *suffix)
{
    size_t size = strlen(suffix);
    if (text->size < size || !weir_text_is_loosely(weir_text_from(*text, text->size - size), suffix))
        return false;
    text->size -= size;
    return true;
}

bool weir_text_split(weir_text *rest, char separator, weir_text *part)
{
    if (!rest->data)
        return false;
    const char *found = memchr(rest->data, separator, rest->size);
    *part = (weir_text){rest->data, found ? (size_t)(found - rest->data) : rest->size};
    *rest = found ? weir_text_from(*rest, part->size + 1) : WEIR_NO_TEXT;
    return true;
}

bool weir_text_contains(weir_text text, const char *string)
{
    return text.data && memmem(text.data, text.size, string, strlen(string));
}

weir_text weir_text_trim(weir_text text)
{
    static const char no_break_space[] = "\xC2\xA0";
    while (text.size > 0) {
        if (weir_is_blank(text.data[0]))
            text = weir_text_from(text, 1);
        else if (weir_is_blank(text.data[text.size - 1]))
            text.size--;
        else if (!weir_text_take_prefix(&text, no_break_space) && !weir_text_take_suffix(&text, no_break_space))
            break;
    }
    return text;
}

bool weir_text_to_integer(weir_text text, int64_t *value)
{
    bool negative = weir_text_take_prefix(&text, "-");
    if (!negative)
        weir_text_take_prefix(&text, "+");
    int64_t total = 0;
    for (size_t i = 0; i < text.size; i++) {
        int digit = text.data[i] - '0';
        if (!weir_is_digit(text.data[i]) || __builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, negative ? -digit : digit, &total))
            return false;
    }
    *value = total;
    return text.size > 0;
}

int32_t weir_text_take_code_point(weir_text *text)
{
    static const int32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)text->data[0];
    *text = weir_text_from(*text, 1);
    if (lead < 0x80)
        return lead;
    size_t more = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
    if (lead < 0xC0 || lead > 0xF4 || text->size < more)
        return -1;
    int32_t point = lead & (0x3F >> more);
    for (size_t i = 0; i < more; i++) {
        if ((text->data[i] & 0xC0) != 0x80)
            return -1;
        point = point << 6 | (text->data[i] & 0x3F);
    }
    if (point < smallest[more] || point > 0x10FFFF || (point >= 0xD800 && point <= 0xDFFF))
        return -1;
    *text = weir_text_from(*text, more);
    return point;
}

bool weir_text_is_utf8(weir_text text)
{
    size_t ascii = 0;
    while (ascii < text.size && (uint8_t)text.data[ascii] < 0x80)
        ascii++;
    text = weir_text_from(text, ascii);
    while (text.size > 0)
        if (weir_text_take_code_point(&text) < 0)
            return false;
    return true;
}

size_t weir_utf8_encode(uint32_t code_point, char *out)
{
    static const uint8_t lead[] = {0, 0xC0, 0xE0, 0xF0};
    size_t more = (size_t)(code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    out[0] = (char)(lead[more] | code_point >> (6 * more));
    for (size_t i = 1; i <= more; i++)
        out[i] = (char)(0x80 | ((code_point >> (6 * (more - i))) & 0x3F));
    return more + 1;
}

size_t weir_text_distance(weir_text a, weir_text b)
{
    size_t row[128];
    a.size = WEIR_MIN(a.size, WEIR_COUNT(row) - 1);
    b.size = WEIR_MIN(b.size, WEIR_COUNT(row) - 1);
    for (size_t j = 0; j <= b.size; j++)
        row[j] = j;
    for (size_t i = 1; i <= a.size; i++) {
        size_t diagonal = row[0];
        row[0] = i;
        for (size_t j = 1; j <= b.size; j++) {
            size_t replaced = diagonal + (weir_lower(a.data[i - 1]) != weir_lower(b.data[j - 1]));
            size_t inserted = WEIR_MIN(row[j], row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = WEIR_MIN(replaced, inserted);
        }
    }
    return row[b.size];
}
