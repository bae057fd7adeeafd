#include "core/temporal.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"
#include "tests/unit/zones.h"

#include <time.h>

enum {
    NO_ZONE = WEIR_NO_ZONE,
    MARCH_9_2031 = 1930780800,
    FIVE_PAST_SEVEN = 25500,
    MORNING = MARCH_9_2031 + FIVE_PAST_SEVEN
};

static const char *text_of(weir_value value)
{
    weir_buffer_clear(&unit_out);
    weir_put_temporal(&unit_out, &value);
    ck_assert(!unit_out.failed);
    return unit_string(weir_buffer_text(&unit_out));
}

static void assert_parses_to(const char *text, weir_value expected)
{
    weir_value parsed = {0};
    ck_assert_msg(weir_temporal_parse(expected.kind, weir_text_of(text), &unit_arena, &parsed, &unit_err), "refused %s",
                  text);
    ASSERT_IDENTICAL(parsed, expected);
}

static void assert_refused(weir_kind kind, const char *const *texts)
{
    for (; *texts; texts++) {
        weir_value value = {0};
        ck_assert_msg(!weir_temporal_parse(kind, weir_text_of(*texts), &unit_arena, &value, &unit_err), "took %s",
                      *texts);
        ck_assert_int_eq(unit_err.code, WEIR_EDATA);
    }
}

TEST(moments_have_the_form_of_java_time)
{
    static const struct {
        weir_kind kind;
        weir_moment moment;
        const char *text;
    } examples[] = {
        {WEIR_DATE, {MARCH_9_2031, 0, 0, NO_ZONE}, "2031-03-09"},
        {WEIR_DATE, {-62167219200, 0, 0, NO_ZONE}, "0000-01-01"},
        {WEIR_DATE, {-62167305600, 0, 0, NO_ZONE}, "-0001-12-31"},
        {WEIR_DATE, {253402300800, 0, 0, NO_ZONE}, "+10000-01-01"},
        {WEIR_LOCAL_TIME, {FIVE_PAST_SEVEN, 0, 0, NO_ZONE}, "07:05"},
        {WEIR_LOCAL_TIME, {FIVE_PAST_SEVEN + 9, 0, 0, NO_ZONE}, "07:05:09"},
        {WEIR_LOCAL_TIME, {FIVE_PAST_SEVEN, 120000000, 0, NO_ZONE}, "07:05:00.120"},
        {WEIR_LOCAL_TIME, {0, 120000, 0, NO_ZONE}, "00:00:00.000120"},
        {WEIR_LOCAL_TIME, {86399, 1, 0, NO_ZONE}, "23:59:59.000000001"},
        {WEIR_TIME, {FIVE_PAST_SEVEN - 7200, 0, 7200, NO_ZONE}, "07:05+02:00"},
        {WEIR_TIME, {FIVE_PAST_SEVEN + 9, 0, 0, NO_ZONE}, "07:05:09Z"},
        {WEIR_TIME, {0, 0, -3630, NO_ZONE}, "22:59:30-01:00:30"},
        {WEIR_LOCAL_DATE_TIME, {MORNING, 0, 0, NO_ZONE}, "2031-03-09T07:05"},
        {WEIR_LOCAL_DATE_TIME, {-1, 0, 0, NO_ZONE}, "1969-12-31T23:59:59"},
        {WEIR_DATE_TIME, {MORNING + 9, 0, 0, NO_ZONE}, "2031-03-09T07:05:09Z"},
        {WEIR_DATE_TIME, {MORNING - 3600, 0, 0, ZONE_OSLO}, "2031-03-09T07:05+01:00[Europe/Oslo]"},
        {WEIR_DATE_TIME, {MORNING, 0, 0, ZONE_LISBON}, "2031-03-09T07:05Z[Europe/Lisbon]"},
        {WEIR_DATE_TIME, {0, 0, 0, ZONE_ST_JOHNS}, "1969-12-31T20:30-03:30[America/St_Johns]"},
    };
    for (size_t i = 0; i < WEIR_COUNT(examples); i++) {
        weir_value value = {.kind = examples[i].kind, .moment = &examples[i].moment};
        ck_assert_str_eq(text_of(value), examples[i].text);
        assert_parses_to(examples[i].text, value);
    }
}

TEST(durations_have_the_form_of_cypher)
{
    static const struct {
        weir_duration duration;
        const char *text;
    } examples[] = {
        {{0, 0, 0, 0}, "PT0S"},
        {{14, 3, 14706, 7000000}, "P1Y2M3DT4H5M6.007S"},
        {{0, 14, 0, 0}, "P14D"},
        {{0, 0, 90000, 0}, "PT25H"},
        {{-14, 1, -61, 0}, "P-1Y-2M1DT-1M-1S"},
        {{0, 0, -1, 500000000}, "PT-0.5S"},
        {{0, 0, -61, 999999999}, "PT-1M-0.000000001S"},
    };
    for (size_t i = 0; i < WEIR_COUNT(examples); i++) {
        weir_value value = {.kind = WEIR_DURATION, .duration = &examples[i].duration};
        ck_assert_str_eq(text_of(value), examples[i].text);
        assert_parses_to(examples[i].text, value);
    }
    assert_parses_to("P2W1D", (weir_value){.kind = WEIR_DURATION, .duration = &(weir_duration){.days = 15}});
}

TEST(the_calendar_agrees_with_the_c_library)
{
    for (int round = 0; round < 10000; round++) {
        time_t seconds = random_between(-350000, 2900000) * WEIR_SECONDS_PER_DAY;
        struct tm fields;
        char expected[32];
        strftime(expected, sizeof expected, "%Y-%m-%d", gmtime_r(&seconds, &fields));
        weir_moment moment = {.seconds = seconds, .zone = WEIR_NO_ZONE};
        ck_assert_str_eq(text_of((weir_value){.kind = WEIR_DATE, .moment = &moment}), expected);
    }
}

TEST(random_values_come_back)
{
    for (int round = 0; round < 20000; round++) {
        weir_value value = random_scalar((weir_kind)random_between(WEIR_DURATION, WEIR_LOCAL_DATE_TIME));
        assert_parses_to(text_of(value), value);
    }
}

TEST(impossible_moments_are_refused)
{
    assert_refused(WEIR_DATE, (const char *[]){"", "2031-02-29", "2100-02-29", "2031-04-31", "2031-00-10", "2031-13-01",
                                               "2031-03-00", "2031-3-9", "2031-03-09T", "+1000000000-01-01", NULL});
    assert_refused(WEIR_LOCAL_TIME, (const char *[]){"24:00", "07:60", "07:05:60", "07", "07:05:09.",
                                                     "07:05:09.1234567890", "07:05Z", NULL});
    assert_refused(WEIR_TIME, (const char *[]){"07:05", "07:05+18:01", "07:05Z[Europe/Lisbon]", NULL});
    assert_refused(WEIR_DATE_TIME, (const char *[]){"2031-03-09T07:05", "2031-03-09T07:05Z[Mars/Gale]",
                                                    "2031-03-09T07:05Z[Europe/Lisbon", NULL});
}

/* In ISO 8601, 07:05.5 is half a minute past 07:05, so it must not be read as half a second past. */
TEST(a_fraction_needs_seconds)
{
    assert_refused(WEIR_LOCAL_TIME, (const char *[]){"07:05.5", NULL});
}

TEST(impossible_durations_are_refused)
{
    assert_refused(WEIR_DURATION, (const char *[]){"", "P", "PT", "1D", "P1", "P1H", "P1D1Y", "PT1.S", "PT1S ",
                                                   "P9223372036854775807Y", "PT-9223372036854775808.5S", NULL});
}

TEST(an_unknown_zone_fails_the_buffer)
{
    weir_put_temporal(&unit_out, &(weir_value){.kind = WEIR_DATE_TIME, .moment = &(weir_moment){.zone = ZONE_COUNT}});
    ck_assert(unit_out.failed);
}
