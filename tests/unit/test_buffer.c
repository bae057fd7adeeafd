#include "core/buffer.h"
#include "tests/unit/unit.h"

TEST(numbers_are_little_endian)
{
    weir_put_u8(&unit_out, 0xFE);
    weir_put_i32(&unit_out, -2);
    weir_put_i64(&unit_out, 0x0807060504030201);
    weir_put_f64(&unit_out, -2.0);
    weir_text expected = WEIR_TEXT("\xFE\xFE\xFF\xFF\xFF\1\2\3\4\5\6\7\x08\0\0\0\0\0\0\0\xC0");
    ck_assert(weir_text_equal(weir_buffer_text(&unit_out), expected));
    weir_reader reader = weir_buffer_reader(&unit_out);
    ck_assert_uint_eq(weir_get_u8(&reader), 0xFE);
    ck_assert_int_eq(weir_get_i32(&reader), -2);
    ck_assert_int_eq(weir_get_i64(&reader), 0x0807060504030201);
    ck_assert_double_eq(weir_get_f64(&reader), -2.0);
    ck_assert(!reader.failed && reader.rest.size == 0);
}

TEST(a_sized_text_tells_absent_from_empty)
{
    weir_put_sized(&unit_out, WEIR_NO_TEXT);
    weir_put_sized(&unit_out, WEIR_TEXT(""));
    weir_put_sized(&unit_out, WEIR_TEXT("key"));
    weir_reader reader = weir_buffer_reader(&unit_out);
    ck_assert_ptr_null(weir_get_sized(&reader).data);
    weir_text empty = weir_get_sized(&reader);
    ck_assert(empty.data && empty.size == 0);
    ASSERT_TEXT(weir_get_sized(&reader), "key");
    ASSERT_OK(weir_reader_check(&reader, "the test", &unit_err));
}

TEST(decimals_cover_the_whole_range)
{
    weir_put_decimal(&unit_out, 0);
    weir_put_decimal(&unit_out, INT64_MIN);
    weir_put_string(&unit_out, " ");
    weir_put_decimal(&unit_out, INT64_MAX);
    ASSERT_TEXT(weir_buffer_text(&unit_out), "0-9223372036854775808 9223372036854775807");
}

TEST(printing_has_room_at_every_size)
{
    for (int i = 0; i < 3000; i++) {
        weir_put_printf(&unit_out, "%d", i % 10);
        ck_assert_uint_gt(unit_out.capacity, unit_out.size);
    }
    ASSERT_TEXT(weir_text_from(weir_buffer_text(&unit_out), 2988), "890123456789");
}

TEST(a_failure_sticks_until_the_buffer_is_cleared)
{
    ck_assert(!weir_buffer_reserve(&unit_out, SIZE_MAX - 1));
    weir_put_string(&unit_out, "more");
    ASSERT_FAILS(weir_buffer_check(&unit_out, &unit_err), WEIR_ERETRY, "memory");
    weir_buffer_clear(&unit_out);
    ck_assert(!unit_out.failed && unit_out.size == 0 && unit_out.capacity > 0);
    weir_put_count(&unit_out, (size_t)INT32_MAX + 1);
    ck_assert(unit_out.failed);
}

TEST(clearing_gives_back_a_large_allocation)
{
    ck_assert(weir_buffer_reserve(&unit_out, 9 * WEIR_MIB));
    weir_buffer_clear(&unit_out);
    ck_assert_uint_eq(unit_out.capacity, 0);
}

TEST(reading_past_the_end_gives_zeros_from_then_on)
{
    weir_reader reader = {.rest = WEIR_TEXT("abc")};
    ck_assert_int_eq(weir_get_i32(&reader), 0);
    ck_assert_uint_eq(weir_get_u8(&reader), 0);
    ASSERT_FAILS(weir_reader_check(&reader, "the entry", &unit_err), WEIR_EFATAL, "the entry is cut short");
}

TEST(counts_and_positions_must_lie_within_the_bytes)
{
    weir_text bytes = WEIR_TEXT("\3\0\0\0xy");
    weir_reader reader = weir_reader_at(bytes, 0);
    ck_assert_uint_eq(weir_get_count(&reader), 0);
    ck_assert(reader.failed);
    ck_assert(!weir_reader_at(bytes, 6).failed);
    ck_assert(weir_reader_at(bytes, 7).failed);
    ck_assert(weir_reader_at(bytes, -1).failed);
}
