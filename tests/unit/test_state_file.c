#include "core/state_file.h"
#include "tests/unit/unit.h"

#include <unistd.h>

enum { VERSION = 2 };

static weir_value state;

static const char *path(void)
{
    return unit_path("state/cursor");
}

static bool save(int version, const char *json)
{
    weir_buffer_clear(&unit_out);
    weir_put_string(&unit_out, json);
    return weir_state_save(path(), version, &unit_out, &unit_err);
}

static bool load(void)
{
    return weir_state_load(path(), VERSION, &unit_arena, &state, &unit_err);
}

static bool load_content(weir_text content)
{
    ASSERT_OK(weir_file_replace(path(), content, &unit_err));
    return load();
}

static weir_text saved_content(void)
{
    ASSERT_OK(save(VERSION, "{\"txId\":812}"));
    weir_buffer_clear(&unit_out);
    ASSERT_OK(weir_file_read(path(), WEIR_KIB, &unit_out, &unit_err));
    return weir_buffer_text(&unit_out);
}

TEST(a_file_never_written_is_null)
{
    state = weir_integer(1);
    ASSERT_OK(load());
    ck_assert_int_eq(state.kind, WEIR_NULL);
    ck_assert(!weir_state_exists(path()));
}

TEST(the_last_save_is_loaded)
{
    ASSERT_OK(save(VERSION, "{\"txId\":1,\"topic\":\"a\"}"));
    ASSERT_OK(save(VERSION, "{\"txId\":\n2}"));
    ASSERT_OK(load());
    ck_assert_str_eq(unit_json(state), "{\"txId\":2}");
}

TEST(a_lost_file_is_not_a_fresh_start)
{
    ASSERT_OK(save(VERSION, "{}"));
    ck_assert_int_eq(unlink(path()), 0);
    ck_assert(weir_state_exists(path()));
    ASSERT_FAILS(load(), WEIR_EFATAL, "cursor is missing");
}

TEST(a_later_version_is_named)
{
    ASSERT_OK(save(VERSION + 1, "{}"));
    ASSERT_FAILS(load(), WEIR_EFATAL, "format 3, from a later release");
}

TEST(every_truncation_is_damage)
{
    weir_text content = saved_content();
    ASSERT_OK(load_content(content));
    for (size_t size = 0; size < content.size; size++)
        ASSERT_FAILS(load_content((weir_text){content.data, size}), WEIR_EFATAL, "is damaged");
}

TEST(a_flipped_bit_in_any_byte_is_noticed)
{
    weir_text content = saved_content();
    for (size_t i = 0; i < content.size; i++) {
        char original = unit_out.data[i];
        unit_out.data[i] = (char)(original ^ (1 << i % 8));
        ASSERT_FAILS(load_content(content), WEIR_EFATAL, "cursor");
        unit_out.data[i] = original;
    }
}

TEST(incomplete_json_does_not_replace_the_state)
{
    ASSERT_OK(save(VERSION, "{\"txId\":1}"));
    ASSERT_FAILS(weir_state_save(path(), VERSION, &(weir_buffer){.failed = true}, &unit_err), WEIR_ERETRY, "memory");
    ASSERT_OK(load());
    ck_assert_str_eq(unit_json(state), "{\"txId\":1}");
}
