#include "core/wire.h"
#include "procedures/function.h"
#include "procedures/function_prototype.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <inttypes.h>

static bool parse(const char *declaration, weir_prototype *prototype)
{
    return weir_prototype_parse(weir_text_of(declaration), &unit_arena, prototype, &unit_err);
}

static bool call_with(const char *declaration, weir_list arguments, weir_value *result)
{
    weir_function *function = weir_function_load(weir_text_of(declaration), "/", &unit_err);
    if (!function)
        return false;
    weir_buffer_clear(&unit_out);
    WEIR_EACH (argument, arguments)
        weir_wire_put(&unit_out, argument);
    bool ok = weir_function_call(function, weir_buffer_text(&unit_out), &unit_arena, result, &unit_err);
    weir_function_free(function);
    return ok;
}

static bool call(const char *declaration, const char *arguments)
{
    return call_with(declaration, unit_parse(arguments).list, &(weir_value){0});
}

static const char *result_of(const char *declaration, const char *arguments)
{
    weir_value result;
    ASSERT_OK(call_with(declaration, unit_parse(arguments).list, &result));
    return unit_json(result);
}

static const char *signature_of(const char *prototype)
{
    weir_text declaration = weir_arena_printf(&unit_arena, "%s from libc.so.6", prototype);
    weir_function *function = weir_function_load(declaration, "/", &unit_err);
    ASSERT_OK(function);
    weir_buffer_clear(&unit_out);
    weir_function_describe(function, &unit_out);
    weir_function_free(function);
    weir_reader reader = weir_buffer_reader(&unit_out);
    weir_text inputs = weir_get_sized(&reader);
    weir_text output = weir_get_sized(&reader);
    return weir_arena_printf(&unit_arena, "%.*s -> %.*s", WEIR_ALL(inputs), WEIR_ALL(output)).data;
}

TEST(prototypes_are_read_as_headers_spell_them)
{
    static const char *const cases[][2] = {
        {"int abs(void)", " -> INTEGER"},
        {"extern _Bool abs ( ) ;", " -> BOOLEAN"},
        {"long unsigned int abs(short, signed char c, unsigned)",
         "argument1:NUMBER c:NUMBER argument3:NUMBER -> INTEGER"},
        {"const char*abs(char const*const __restrict s /* text */, size_t n)", "s:STRING n:NUMBER -> STRING"},
        {"float abs(const float *a, const float b[], int n, bool f)", "a:NUMBERS b:NUMBERS f:BOOLEAN -> FLOAT"},
        {"double abs(int n, const double x[n], int step)", "x:NUMBERS step:NUMBER -> FLOAT"},
        {"double abs(const int8_t x[static 3], int y)", "x:NUMBERS y:NUMBER -> FLOAT"},
        {"uint8_t *abs(const void *in, size_t size, size_t *out)", "in:ANY -> ANY"},
        {"int64_t *abs(const char text[n], size_t n, int *count)", "text:ANY -> INTEGERS"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        ck_assert_str_eq(signature_of(cases[i][0]), cases[i][1]);
}

TEST(a_path_may_hold_blanks)
{
    weir_prototype prototype;
    ASSERT_OK(parse("char *f(void); from  /my libs/freed.so  freed  by  f_free ", &prototype));
    ck_assert_str_eq(prototype.library, "/my libs/freed.so");
    ck_assert_str_eq(prototype.freed_by, "f_free");
}

TEST(what_cannot_be_called_is_refused_with_the_cause)
{
    static const char *const cases[][2] = {
        {"", "expected a type"},
        {"int (int) from x", "the function's name"},
        {"int f(int)", "\"from\" and a library"},
        {"int f(int) from", "\"from\" and a library"},
        {"int f(int from x", "expected \")\""},
        {"int f(int double) from x", "comma"},
        {"int f(const char *, ...) from x", "variable number"},
        {"long double f(void) from x", "long double"},
        {"unsigned float f(void) from x", "no type with that mix"},
        {"long short f(void) from x", "no type with that mix"},
        {"int f(struct tm t) from x", "type struct is not supported"},
        {"int f(FILE *) from x", "type FILE is not supported"},
        {"int f(const char **) from x", "pointer to a pointer"},
        {"int f(int (*g)(int)) from x", "pointer to a function"},
        {"int f(int, void) from x", "cannot be void"},
        {"int f(int a, int a) from x", "two parameters are named a"},
        {"char *f(char *to, const char *s) from x", "could write through to"},
        {"int f(char *const to) from x", "could write through to"},
        {"int f(const double *a) from x", "a has no length"},
        {"int f(const double *a, double n) from x", "a has no length"},
        {"int f(const double a[m], int n) from x", "a has no length"},
        {"int f(const double a[0], int n) from x", "a has no length"},
        {"void f(int) from x", "returns void"},
        {"void *f(int) from x", "result has no length"},
        {"int f(int) from x freed by free", "cannot be freed"},
        {"int f(int,int,int,int,int,int,int,int,int,int,int,int,int,int,int,int,int) from x", "at most 16"},
        {"int abs(int) from libweir-missing.so", "libweir-missing.so: cannot open"},
        {"int abs(int) from lib/missing.so", "/lib/missing.so: cannot open"},
        {"int weir_missing(int) from libc.so.6", "no symbol weir_missing"},
        {"char *strdup(const char *) from libc.so.6 freed by nobody", "no symbol nobody"},
        {"int environ(void) from libc.so.6", "is a variable"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        ASSERT_FAILS(call(cases[i][0], "[]"), WEIR_EDATA, cases[i][1]);
}

TEST(any_jumble_of_tokens_is_parsed_or_refused)
{
    static const char *const tokens[] = {"int ", "const ", "char ", "double ",  "long ",   "void ",     "*",
                                         "(",    ")",      ",",     "[",        "]",       "n ",        "3",
                                         "/*",   "*/",     "`",     "\xC2\xA0", " from x", " freed by "};
    int accepted = 0;
    for (int round = 0; round < 20000; round++) {
        weir_buffer_clear(&unit_out);
        weir_put_string(&unit_out, round % 2 ? "char *f(" : "");
        for (size_t count = random_below(8); count > 0; count--)
            weir_put_string(&unit_out, tokens[random_below(WEIR_COUNT(tokens))]);
        weir_put_string(&unit_out, ") from x");
        weir_prototype prototype;
        bool ok = weir_prototype_parse(weir_buffer_text(&unit_out), &unit_arena, &prototype, &unit_err);
        ck_assert(ok ? prototype.symbol[0] && prototype.library[0] : unit_err.code == WEIR_EDATA);
        accepted += ok;
        weir_arena_reset(&unit_arena);
    }
    ck_assert_int_gt(accepted, 1000);
}

TEST(values_pass_both_ways)
{
    static const char *const cases[][3] = {
        {"double ldexp(double, int) from libm.so.6", "[3, -1.0]", "1.5"},
        {"float fabsf(float) from libm.so.6", "[-0.25]", "0.25"},
        {"int atoi(const char *) from libc.so.6", "[\"-7\"]", "-7"},
        {"size_t strlen(const char *) from libc.so.6", "[\"h\xC3\xA9\"]", "3"},
        {"uint16_t htons(uint16_t) from libc.so.6", "[65535]", "65535"},
        {"bool abs(bool) from libc.so.6", "[true]", "true"},
        {"char *strdup(const char *) from libc.so.6 freed by free", "[\"\"]", "\"\""},
        {"char *strchr(const char *, int) from libc.so.6", "[\"a=b\", 61]", "\"=b\""},
        {"char *strchr(const char *, int) from libc.so.6", "[\"ab\", 61]", "null"},
        {"int memcmp(const void *, const void *, size_t) from libc.so.6", "[\"ab\", [97, 98]]", "0"},
        {"int wmemcmp(const int *, const int *, size_t) from libc.so.6", "[[], []]", "0"},
        {"size_t wcslen(const int32_t s[3]) from libc.so.6", "[[5, -6, 0]]", "2"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        ck_assert_str_eq(result_of(cases[i][0], cases[i][1]), cases[i][2]);
}

TEST(what_does_not_fit_is_an_error)
{
    static const char *const cases[][3] = {
        {"int abs(int n) from libc.so.6", "[2147483648]", "n: 2147483648 does not fit"},
        {"int abs(int) from libc.so.6", "[1.5]", "not a whole number"},
        {"long labs(long) from libc.so.6", "[1e19]", "not a whole number that fits"},
        {"float fabsf(float) from libm.so.6", "[1e39]", "too large for a C float"},
        {"size_t strlen(const char *) from libc.so.6", "[\"a\\u0000b\"]", "U+0000"},
        {"unsigned long atol(const char *) from libc.so.6", "[\"-1\"]", "18446744073709551615 is too large"},
        {"char *strchr(const char *, int) from libc.so.6", "[\"\xC3\xA9\", 169]", "not UTF-8"},
        {"int memcmp(const void *a, const void *b, size_t) from libc.so.6", "[\"ab\", \"a\"]",
         "b: its length must be 2, not 1"},
        {"int memcmp(const void *, const void *, size_t) from libc.so.6", "[[1, 256], [1, 2]]",
         "item 1: 256 does not fit"},
        {"size_t wcslen(const int s[3]) from libc.so.6", "[[0]]", "must be 3, not 1"},
        {"size_t wcslen(const int s[1]) from libc.so.6", "[[null]]", "item 0: expected a number, not null"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++)
        ASSERT_FAILS(call(cases[i][0], cases[i][1]), WEIR_EDATA, cases[i][2]);
    const char *long_text = weir_arena_printf(&unit_arena, "[\"%256s\"]", "").data;
    ASSERT_FAILS(call("size_t strnlen(const void *, uint8_t) from libc.so.6", long_text), WEIR_EDATA,
                 "its length: 256 does not fit");
}

TEST(an_integer_is_passed_exactly_when_its_type_holds_it)
{
    static const struct {
        const char *name;
        int64_t lowest, highest;
    } types[] = {{"signed char", INT8_MIN, INT8_MAX}, {"uint8_t", 0, UINT8_MAX},     {"short", INT16_MIN, INT16_MAX},
                 {"unsigned short", 0, UINT16_MAX},   {"int", INT32_MIN, INT32_MAX}, {"unsigned", 0, UINT32_MAX},
                 {"long long", INT64_MIN, INT64_MAX}, {"uint64_t", 0, INT64_MAX}};
    for (int round = 0; round < 1000; round++) {
        size_t type = random_below(WEIR_COUNT(types));
        uint64_t edge = (uint64_t)(round % 2 ? types[type].lowest : types[type].highest);
        weir_value value =
            weir_integer(round % 3 ? (int64_t)(edge + (uint64_t)random_between(-1, 1)) : random_integer());
        /* With nothing to copy, memmove() returns its first argument. */
        const char *declaration = weir_arena_printf(&unit_arena, "%s memmove(%s, long, long) from libc.so.6",
                                                    types[type].name, types[type].name)
                                      .data;
        weir_value arguments[] = {value, weir_integer(0), weir_integer(0)};
        weir_value result;
        bool fits = value.integer >= types[type].lowest && value.integer <= types[type].highest;
        ck_assert_msg(call_with(declaration, (weir_list){arguments, 3}, &result) == fits, "%s: %" PRId64, declaration,
                      value.integer);
        if (fits)
            ASSERT_IDENTICAL(result, value);
    }
}
