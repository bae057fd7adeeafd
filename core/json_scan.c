/* A reader for the sink's records, which are many and small. jansson spends most of its time on allocating a tree that
 * we only copy; this builds the values in place and borrows their strings. It takes only what is plainly valid, and
 * leaves every error and oddity to jansson, so the two cannot disagree on what is JSON. */
#include "core/json.h"
#include "core/map.h"

#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

typedef struct {
    const char *at, *end;
    weir_arena *arena;
    int depth;
    WEIR_VECTOR(weir_member) open; /* the members and items of the objects and arrays that are still being read */
} scanner;

static locale_t c_locale;
static pthread_once_t c_locale_once = PTHREAD_ONCE_INIT;

static void make_c_locale(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* The next character that is not blank, or NUL at the end. */
static inline char peek(scanner *in)
{
    for (; in->at < in->end; in->at++)
        if (*in->at > ' ' || (*in->at != ' ' && *in->at != '\n' && *in->at != '\t' && *in->at != '\r'))
            return *in->at;
    return '\0';
}

static inline bool take(scanner *in, char expected)
{
    bool found = peek(in) == expected;
    in->at += found;
    return found;
}

/* Passes ASCII that needs no attention in a string, eight bytes at a time. */
static inline const char *skip_plain(const char *at, const char *end)
{
    const uint64_t ones = 0x0101010101010101;
    for (; end - at >= 8; at += 8) {
        uint64_t word = 0;
        memcpy(&word, at, sizeof word);
        word = le64toh(word);
        uint64_t special = (word | (word - ones * ' ') | ((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones));
        if (special & ones * 0x80)
            return at + __builtin_ctzll(special & ones * 0x80) / 8;
    }
    while (at < end && (unsigned char)*at >= ' ' && (unsigned char)*at < 0x80 && *at != '"' && *at != '\\')
        at++;
    return at;
}

/* Four hexadecimal digits after "\u", or -1. */
static int32_t take_unit(weir_text *rest)
{
    int32_t unit = 0;
    if (rest->size < 6 || rest->data[0] != '\\' || rest->data[1] != 'u')
        return -1;
    for (size_t i = 2; i < 6; i++) {
        char c = weir_lower(rest->data[i]);
        if (!weir_is_digit(c) && (c < 'a' || c > 'f'))
            return -1;
        unit = unit * 16 + (weir_is_digit(c) ? c - '0' : c - 'a' + 10);
    }
    *rest = weir_text_from(*rest, 6);
    return unit;
}

/* The code point of the escape that comes next, or less than 1. */
static int32_t take_escape(weir_text *rest)
{
    static const char letters[] = "\"\\/bfnrt";
    const char *letter = memchr(letters, rest->data[1], sizeof letters - 1);
    if (letter) {
        *rest = weir_text_from(*rest, 2);
        return "\"\\/\b\f\n\r\t"[letter - letters];
    }
    int32_t high = take_unit(rest);
    if (high < 0xD800 || high > 0xDFFF)
        return high;
    int32_t low = take_unit(rest);
    return high < 0xDC00 && low >= 0xDC00 && low <= 0xDFFF ? 0x10000 + (high - 0xD800) * 0x400 + (low - 0xDC00) : -1;
}

static bool unescape(weir_arena *arena, weir_text *text)
{
    weir_text rest = *text;
    char *plain = WEIR_NEW(arena, char, rest.size);
    *text = (weir_text){plain, 0};
    while (plain && rest.size > 0) {
        if (rest.data[0] != '\\') {
            plain[text->size++] = rest.data[0];
            rest = weir_text_from(rest, 1);
            continue;
        }
        int32_t code_point = take_escape(&rest);
        if (code_point < 1)
            return false;
        text->size += weir_utf8_encode((uint32_t)code_point, plain + text->size);
    }
    return plain != NULL;
}

static bool scan_odd_string(scanner *in, const char *at, weir_text *text)
{
    bool escaped = false;
    while (at < in->end && *at != '"') {
        if ((unsigned char)*at < ' ' || (*at == '\\' && in->end - at < 2))
            return false;
        escaped |= *at == '\\';
        at = skip_plain(at + (*at == '\\' ? 2 : 1), in->end);
    }
    if (at == in->end)
        return false;
    *text = (weir_text){in->at, (size_t)(at - in->at)};
    in->at = at + 1;
    return weir_text_is_utf8(*text) && (!escaped || unescape(in->arena, text));
}

/* After the opening quotation mark. */
static inline bool scan_string(scanner *in, weir_text *text)
{
    const char *at = skip_plain(in->at, in->end);
    if (at == in->end || *at != '"')
        return scan_odd_string(in, at, text);
    *text = (weir_text){in->at, (size_t)(at - in->at)};
    in->at = at + 1;
    return true;
}

/* Returns how many there were. The number wraps if they are too many. */
static inline size_t take_digits(scanner *in, uint64_t *number)
{
    const char *first = in->at;
    for (; in->at < in->end && weir_is_digit(*in->at); in->at++)
        *number = *number * 10 + (uint64_t)(*in->at - '0');
    return (size_t)(in->at - first);
}

static inline bool take_here(scanner *in, char expected)
{
    bool found = in->at < in->end && *in->at == expected;
    in->at += found;
    return found;
}

static bool convert_float(weir_text text, weir_value *value)
{
    char terminated[64];
    pthread_once(&c_locale_once, make_c_locale);
    if (text.size >= sizeof terminated || !c_locale)
        return false;
    memcpy(terminated, text.data, text.size);
    terminated[text.size] = '\0';
    *value = weir_float(strtod_l(terminated, NULL, c_locale));
    return isfinite(value->real);
}

static bool scan_number(scanner *in, weir_value *value)
{
    static const double powers[] = {1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    const char *first = in->at;
    bool negative = take_here(in, '-');
    uint64_t digits = 0;
    uint64_t exponent = 0;
    size_t whole = take_digits(in, &digits);
    if (whole == 0 || (whole > 1 && first[negative] == '0'))
        return false;
    bool has_point = take_here(in, '.');
    size_t fraction = has_point ? take_digits(in, &digits) : 0;
    bool has_exponent = take_here(in, 'e') || take_here(in, 'E');
    if (has_exponent && !take_here(in, '+'))
        take_here(in, '-');
    if ((has_point && fraction == 0) || (has_exponent && take_digits(in, &exponent) == 0))
        return false;
    if (!has_point && !has_exponent) {
        if (whole > 19 || digits > INT64_MAX)
            return false;
        *value = weir_integer(negative ? -(int64_t)digits : (int64_t)digits);
        return true;
    }
    if (has_exponent || whole + fraction > WEIR_COUNT(powers))
        return convert_float((weir_text){first, (size_t)(in->at - first)}, value);
    /* Both are exact as doubles, so the quotient is rounded once, and correctly. */
    *value = weir_float((negative ? -(double)digits : (double)digits) / powers[fraction]);
    return true;
}

static bool scan_word(scanner *in, weir_text word)
{
    if ((size_t)(in->end - in->at) < word.size || memcmp(in->at, word.data, word.size) != 0)
        return false;
    in->at += word.size;
    return true;
}

/* Also false when memory is out. */
static bool names_differ(weir_members members, weir_arena *arena)
{
    weir_map seen = {0};
    for (size_t i = 0; i < members.count; i++) {
        weir_text name = members.items[i].name;
        if (members.count > 32) {
            if (!weir_map_entry_for(&seen, arena, name) || seen.count <= i)
                return false;
            continue;
        }
        for (size_t j = 0; j < i; j++) {
            weir_text other = members.items[j].name;
            /* An empty name's data is its closing quotation mark. */
            if (other.size == name.size && other.data[0] == name.data[0] && weir_text_equal(other, name))
                return false;
        }
    }
    return true;
}

static bool scan_value(scanner *in, weir_value *value);

static bool scan_container(scanner *in, bool object, weir_value *value)
{
    size_t first = in->open.count;
    if (++in->depth > WEIR_MAX_DEPTH)
        return false;
    if (!take(in, object ? '}' : ']')) {
        do {
            weir_member member = {0};
            if ((object && (!take(in, '"') || !scan_string(in, &member.name) || !take(in, ':'))) ||
                !scan_value(in, &member.value) || !WEIR_PUSH(in->arena, in->open, member))
                return false;
        } while (take(in, ','));
        if (!take(in, object ? '}' : ']'))
            return false;
    }
    in->depth--;
    size_t count = in->open.count - first;
    const weir_member *members = in->open.items + first;
    in->open.count = first;
    void *items = weir_arena_alloc(in->arena, count, object ? sizeof(weir_member) : sizeof(weir_value));
    if (!items)
        return false;
    if (object) {
        *value = weir_map_of(memcpy(items, members, count * sizeof *members), count);
        return names_differ(value->map, in->arena);
    }
    *value = weir_list_of(items, count);
    for (size_t i = 0; i < count; i++)
        value->list.items[i] = members[i].value;
    return true;
}

static bool scan_value(scanner *in, weir_value *value)
{
    char first = peek(in);
    switch (first) {
    case '"':
        in->at++;
        *value = (weir_value){.kind = WEIR_STRING};
        return scan_string(in, &value->text);
    case '{':
    case '[':
        in->at++;
        return scan_container(in, first == '{', value);
    case 't':
    case 'f':
        *value = weir_boolean(first == 't');
        return scan_word(in, first == 't' ? WEIR_TEXT("true") : WEIR_TEXT("false"));
    case 'n':
        *value = (weir_value){0};
        return scan_word(in, WEIR_TEXT("null"));
    default:
        return scan_number(in, value);
    }
}

bool weir_json_scan(weir_text text, weir_arena *arena, weir_value *value)
{
    if (text.size == 0)
        return false;
    weir_member room[128];
    scanner in = {text.data, text.data + text.size, arena, 0, {room, 0, WEIR_COUNT(room)}};
    return scan_value(&in, value) && peek(&in) == '\0' && in.at == in.end;
}
