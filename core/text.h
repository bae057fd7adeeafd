/* Borrowed bytes, and operations on them that no locale can change. */
#ifndef WEIR_TEXT_H
#define WEIR_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Not terminated. A NULL `data` means "absent", which differs from empty. */
typedef struct {
    const char *data;
    size_t size;
} weir_text;

#define WEIR_TEXT(literal) ((weir_text){(literal), sizeof(literal) - 1})
#define WEIR_NO_TEXT ((weir_text){NULL, 0})
/* The two arguments of "%.*s": all of the text, or as much as suits a message. */
#define WEIR_ALL(text) (int)(text).size, (text).data ? (text).data : ""
#define WEIR_SHOW(text) (int)((text).size < 250 ? (text).size : 250), (text).data ? (text).data : ""

static inline weir_text weir_text_of(const char *string)
{
    return (weir_text){string, string ? strlen(string) : 0};
}

static inline bool weir_text_equal(weir_text a, weir_text b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool weir_text_is(weir_text text, const char *string)
{
    return weir_text_equal(text, weir_text_of(string));
}

static inline weir_text weir_text_from(weir_text text, size_t start)
{
    return start ? (weir_text){text.data + start, text.size - start} : text;
}

static inline bool weir_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool weir_is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline char weir_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

/* An ASCII letter, a digit or "_". */
static inline bool weir_is_word_character(char c)
{
    return weir_is_digit(c) || c == '_' || (weir_lower(c) >= 'a' && weir_lower(c) <= 'z');
}

int weir_text_compare(weir_text a, weir_text b);
/* "Loosely" ignores the case of ASCII letters. */
bool weir_text_equal_loosely(weir_text a, weir_text b);
bool weir_text_is_loosely(weir_text text, const char *string);
/* The index of `text` among the NULL-terminated `words`, compared loosely, or -1. */
int weir_text_choice(weir_text text, const char *const *words);
/* Each removes the affix, compared loosely, if it is there, and says whether it was. */
bool weir_text_take_prefix(weir_text *text, const char *prefix);
bool weir_text_take_suffix(weir_text *text, const char *suffix);
/* Moves what precedes the next `separator` into `part`. False once `rest` is used up. */
bool weir_text_split(weir_text *rest, char separator, weir_text *part);
bool weir_text_contains(weir_text text, const char *string);
/* Removes ASCII blanks and no-break spaces from both ends. */
weir_text weir_text_trim(weir_text text);
/* The whole text must be a decimal integer that fits. */
bool weir_text_to_integer(weir_text text, int64_t *value);
bool weir_text_is_utf8(weir_text text);
/* Removes the first code point of a non-empty text. Returns -1, having removed one byte, if it is malformed. */
int32_t weir_text_take_code_point(weir_text *text);
/* Writes at most four bytes and returns their number. */
size_t weir_utf8_encode(uint32_t code_point, char *out);
/* The Levenshtein distance, ignoring case, over the first 127 bytes of each text. */
size_t weir_text_distance(weir_text a, weir_text b);

#endif
