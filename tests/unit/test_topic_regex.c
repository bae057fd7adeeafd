#include "sink/topic_regex.h"
#include "tests/unit/unit.h"

static weir_texts matches;

static bool choose(const char *expression)
{
    weir_text names[] = {WEIR_TEXT("in.1"), WEIR_TEXT("in-22"), WEIR_TEXT("inx1"), WEIR_TEXT("login.1")};
    matches = (weir_texts){0};
    return weir_topics_matching(weir_text_of(expression), &(weir_texts){names, WEIR_COUNT(names), 0}, &unit_arena,
                                &matches, &unit_err);
}

TEST(an_expression_must_match_the_whole_name)
{
    static const struct {
        const char *expression;
        size_t count;
    } cases[] = {{"in", 0},     {"in.*", 3},         {"in\\.\\d", 1},           {"in[\\.\\-]\\d{1,2}", 2},
                 {"^\\w+$", 1}, {"in.1|login.1", 3}, {"(?:log)?in\\.[0-9]+", 2}};
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        ASSERT_OK(choose(cases[i].expression));
        ck_assert_msg(matches.count == cases[i].count, "%s matched %zu", cases[i].expression, matches.count);
    }
}

TEST(what_would_be_misread_or_slow_is_refused)
{
    ASSERT_FAILS(choose("(?i)in"), WEIR_EDATA, "flags");
    ASSERT_FAILS(choose("(i)\\1"), WEIR_EDATA, "escapes");
    ASSERT_FAILS(choose("in\\"), WEIR_EDATA, "escapes");
    ASSERT_FAILS(choose("(in"), WEIR_EDATA, "not a regular expression");
    ASSERT_FAILS(choose("((a{200}){200}){200}"), WEIR_EDATA, "repeats too much");
    ASSERT_FAILS(choose("a+++++++++++++++++++++++++"), WEIR_EDATA, "repeats too much");
}
