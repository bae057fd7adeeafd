#include "core/temporal.h"

#include <inttypes.h>
#include <stdlib.h>

enum { DAYS_PER_ERA = 146097, ERA_START_TO_1970 = 719468, MAX_YEAR = 999999999, MAX_OFFSET = 18 * 3600 };

typedef struct {
    int64_t year, month, day;
} civil_date;

static const weir_zones no_zones;
static const weir_zones *known_zones = &no_zones;

void weir_zones_install(const weir_zones *zones)
{
    known_zones = zones;
}

/* Both conversions count in eras of 400 years that begin on 1 March, so that a leap day ends its year. */
static civil_date date_of(int64_t epoch_day)
{
    int64_t era = weir_floor_divide(epoch_day + ERA_START_TO_1970, DAYS_PER_ERA);
    int64_t day = epoch_day + ERA_START_TO_1970 - era * DAYS_PER_ERA;
    int64_t year = (day - day / 1460 + day / 36524 - day / 146096) / 365;
    day -= 365 * year + year / 4 - year / 100;
    int64_t month = (5 * day + 2) / 153;
    return (civil_date){era * 400 + year + (month >= 10), (month + 2) % 12 + 1, day - (153 * month + 2) / 5 + 1};
}

static int64_t epoch_day_of(civil_date date)
{
    int64_t era = weir_floor_divide(date.year - (date.month <= 2), 400);
    int64_t year = date.year - (date.month <= 2) - era * 400;
    int64_t day = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
    return era * DAYS_PER_ERA + year * 365 + year / 4 - year / 100 + day - ERA_START_TO_1970;
}

static bool has_date(weir_kind kind)
{
    return kind != WEIR_TIME && kind != WEIR_LOCAL_TIME;
}

static bool has_offset(weir_kind kind)
{
    return kind == WEIR_TIME || kind == WEIR_DATE_TIME;
}

static void put_padded(weir_buffer *out, const char *before, int64_t value, int64_t smallest_unpadded)
{
    weir_put_string(out, before);
    for (int64_t power = smallest_unpadded; power > 1 && value < power; power /= 10)
        weir_put_u8(out, '0');
    weir_put_decimal(out, value);
}

static void put_clock(weir_buffer *out, const char *before, int64_t seconds, int32_t nanos)
{
    put_padded(out, before, seconds / 3600, 10);
    put_padded(out, ":", seconds / 60 % 60, 10);
    if (seconds % 60 != 0 || nanos != 0)
        put_padded(out, ":", seconds % 60, 10);
    if (nanos != 0) {
        int32_t unit = nanos % 1000000 == 0 ? 1000000 : nanos % 1000 == 0 ? 1000 : 1;
        put_padded(out, ".", nanos / unit, WEIR_NANOS_PER_SECOND / unit / 10);
    }
}

static void put_moment(weir_buffer *out, weir_kind kind, weir_moment moment)
{
    bool named = moment.zone != WEIR_NO_ZONE;
    if (named && ((size_t)moment.zone >= known_zones->names.count ||
                  !known_zones->offset_at(moment.zone, moment.seconds, &moment.offset))) {
        out->failed = true;
        return;
    }
    int64_t second_of_day = weir_floor_modulo(moment.seconds, WEIR_SECONDS_PER_DAY) + moment.offset;
    if (has_date(kind)) {
        civil_date date = date_of(weir_floor_divide(moment.seconds, WEIR_SECONDS_PER_DAY) +
                                  weir_floor_divide(second_of_day, WEIR_SECONDS_PER_DAY));
        put_padded(out, date.year < 0 ? "-" : date.year > 9999 ? "+" : "", llabs(date.year), 1000);
        put_padded(out, "-", date.month, 10);
        put_padded(out, "-", date.day, 10);
    }
    if (kind != WEIR_DATE)
        put_clock(out, has_date(kind) ? "T" : "", weir_floor_modulo(second_of_day, WEIR_SECONDS_PER_DAY), moment.nanos);
    if (has_offset(kind) && moment.offset == 0)
        weir_put_u8(out, 'Z');
    else if (has_offset(kind))
        put_clock(out, moment.offset < 0 ? "-" : "+", llabs(moment.offset), 0);
    if (named)
        weir_put_printf(out, "[%.*s]", WEIR_ALL(known_zones->names.items[moment.zone]));
}

static void put_unit(weir_buffer *out, int64_t amount, char unit)
{
    if (amount != 0) {
        weir_put_decimal(out, amount);
        weir_put_u8(out, (unsigned)unit);
    }
}

/* As in Cypher's toString(), each part carries its own sign. */
static void put_duration(weir_buffer *out, weir_duration duration)
{
    weir_put_u8(out, 'P');
    put_unit(out, duration.months / 12, 'Y');
    put_unit(out, duration.months % 12, 'M');
    put_unit(out, duration.days, 'D');
    if (duration.seconds == 0 && duration.nanos == 0) {
        weir_put_string(out, duration.months == 0 && duration.days == 0 ? "T0S" : "");
        return;
    }
    bool negative = duration.seconds < 0;
    if (negative && duration.nanos > 0) {
        duration.seconds++;
        duration.nanos = WEIR_NANOS_PER_SECOND - duration.nanos;
    }
    weir_put_u8(out, 'T');
    put_unit(out, duration.seconds / 3600, 'H');
    put_unit(out, duration.seconds / 60 % 60, 'M');
    if (duration.nanos == 0) {
        put_unit(out, duration.seconds % 60, 'S');
        return;
    }
    int64_t scale = WEIR_NANOS_PER_SECOND / 10;
    for (; duration.nanos % 10 == 0; scale /= 10)
        duration.nanos /= 10;
    put_padded(out, negative ? "-" : "", llabs(duration.seconds % 60), 1);
    put_padded(out, ".", duration.nanos, scale);
    weir_put_u8(out, 'S');
}

void weir_put_temporal(weir_buffer *out, const weir_value *value)
{
    if (value->kind == WEIR_DURATION)
        put_duration(out, *value->duration);
    else
        put_moment(out, value->kind, *value->moment);
}

static weir_text take_digits(weir_text *text)
{
    weir_text digits = {text->data, 0};
    while (digits.size < text->size && weir_is_digit(text->data[digits.size]))
        digits.size++;
    *text = weir_text_from(*text, digits.size);
    return digits;
}

static bool take_two_digits(weir_text *text, const char *before, int64_t largest, int64_t *value)
{
    if (!weir_text_take_prefix(text, before))
        return false;
    weir_text digits = take_digits(text);
    return digits.size == 2 && weir_text_to_integer(digits, value) && *value <= largest;
}

static bool take_signed(weir_text *text, int64_t *value)
{
    const char *start = text->data;
    if (!weir_text_take_prefix(text, "-"))
        weir_text_take_prefix(text, "+");
    take_digits(text);
    return weir_text_to_integer((weir_text){start, (size_t)(text->data - start)}, value);
}

static bool take_fraction(weir_text *text, int32_t *nanos)
{
    if (!weir_text_take_prefix(text, "."))
        return true;
    weir_text digits = take_digits(text);
    for (size_t i = 0; i < 9; i++)
        *nanos = *nanos * 10 + (i < digits.size ? digits.data[i] - '0' : 0);
    return digits.size >= 1 && digits.size <= 9;
}

static bool take_date(weir_text *text, int64_t *seconds)
{
    civil_date date;
    if (!take_signed(text, &date.year) || date.year < -MAX_YEAR || date.year > MAX_YEAR ||
        !take_two_digits(text, "-", 12, &date.month) || !take_two_digits(text, "-", 31, &date.day))
        return false;
    *seconds = epoch_day_of(date) * WEIR_SECONDS_PER_DAY;
    return date_of(epoch_day_of(date)).month == date.month;
}

static bool take_clock(weir_text *text, const char *before, int64_t *seconds)
{
    int64_t hour = 0;
    int64_t minute = 0;
    int64_t second = 0;
    if (!take_two_digits(text, before, 23, &hour) || !take_two_digits(text, ":", 59, &minute))
        return false;
    bool has_seconds = text->size > 0 && text->data[0] == ':';
    if (has_seconds && !take_two_digits(text, ":", 59, &second))
        return false;
    *seconds += hour * 3600 + minute * 60 + second;
    return has_seconds || text->size == 0 || text->data[0] != '.';
}

static bool take_offset(weir_text *text, weir_moment *moment)
{
    int64_t offset = 0;
    bool negative = text->size > 0 && text->data[0] == '-';
    if ((!weir_text_take_prefix(text, "Z") && !take_clock(text, negative ? "-" : "+", &offset)) || offset > MAX_OFFSET)
        return false;
    moment->offset = (int32_t)(negative ? -offset : offset);
    moment->seconds -= moment->offset;
    return true;
}

static bool parse_zone(weir_text text, weir_moment *moment)
{
    if (!weir_text_take_prefix(&text, "[") || !weir_text_take_suffix(&text, "]"))
        return false;
    moment->offset = 0;
    for (moment->zone = 0; (size_t)moment->zone < known_zones->names.count; moment->zone++)
        if (weir_text_equal(known_zones->names.items[moment->zone], text))
            return true;
    return false;
}

static bool parse_moment(weir_kind kind, weir_text text, weir_moment *moment)
{
    moment->zone = WEIR_NO_ZONE;
    if (has_date(kind) && !take_date(&text, &moment->seconds))
        return false;
    if (kind != WEIR_DATE &&
        (!take_clock(&text, has_date(kind) ? "T" : "", &moment->seconds) || !take_fraction(&text, &moment->nanos)))
        return false;
    if (has_offset(kind) && !take_offset(&text, moment))
        return false;
    if (kind == WEIR_TIME)
        moment->seconds = weir_floor_modulo(moment->seconds, WEIR_SECONDS_PER_DAY);
    return text.size == 0 || (kind == WEIR_DATE_TIME && parse_zone(text, moment));
}

/* Adds "<amount><unit>" to `total` if that comes next. False only on overflow. */
static bool take_unit(weir_text *text, const char *unit, int64_t factor, int64_t *total)
{
    weir_text rest = *text;
    int64_t amount = 0;
    if (!take_signed(&rest, &amount) || !weir_text_take_prefix(&rest, unit))
        return true;
    *text = rest;
    return !__builtin_mul_overflow(amount, factor, &amount) && !__builtin_add_overflow(*total, amount, total);
}

static bool parse_duration(weir_text text, weir_duration *duration)
{
    if (!weir_text_take_prefix(&text, "P") || text.size < 2 || !take_unit(&text, "Y", 12, &duration->months) ||
        !take_unit(&text, "M", 1, &duration->months) || !take_unit(&text, "W", 7, &duration->days) ||
        !take_unit(&text, "D", 1, &duration->days))
        return false;
    if (weir_text_take_prefix(&text, "T") &&
        (!take_unit(&text, "H", 3600, &duration->seconds) || !take_unit(&text, "M", 60, &duration->seconds)))
        return false;
    if (text.size == 0)
        return true;
    bool negative = text.data[0] == '-';
    int64_t seconds = 0;
    if (!take_signed(&text, &seconds) || !take_fraction(&text, &duration->nanos) || !weir_text_is_loosely(text, "S"))
        return false;
    bool borrow = negative && duration->nanos > 0;
    if (borrow)
        duration->nanos = WEIR_NANOS_PER_SECOND - duration->nanos;
    return !__builtin_add_overflow(duration->seconds, seconds, &duration->seconds) &&
           !__builtin_sub_overflow(duration->seconds, (int64_t)borrow, &duration->seconds);
}

bool weir_temporal_parse(weir_kind kind, weir_text text, weir_arena *arena, weir_value *value, weir_error *err)
{
    union temporal {
        weir_duration duration;
        weir_moment moment;
    } *parsed = WEIR_NEW(arena, union temporal, 1);
    if (!parsed)
        return weir_fail_memory(err);
    if (kind == WEIR_DURATION)
        *value = (weir_value){.kind = kind, .duration = &parsed->duration};
    else
        *value = (weir_value){.kind = kind, .moment = &parsed->moment};
    return (kind == WEIR_DURATION ? parse_duration(text, &parsed->duration)
                                  : parse_moment(kind, text, &parsed->moment)) ||
           weir_fail(err, WEIR_EDATA, "the text is not %s in ISO 8601 form", weir_kind_name(kind));
}
