#include "tests/unit/unit.h"

#include "core/json.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

enum { OPEN_FOLDERS = 16 };

weir_arena unit_arena;
weir_buffer unit_out;
weir_error unit_err;
static const char *folder;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

void unit_release(void)
{
    if (folder)
        ck_assert_int_eq(nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS), 0);
    folder = NULL;
    weir_buffer_free(&unit_out);
    weir_arena_free(&unit_arena);
    unit_err = (weir_error){0};
}

const char *unit_string(weir_text text)
{
    return weir_arena_copy(&unit_arena, text).data;
}

weir_value unit_parse(const char *json)
{
    weir_value value = {0};
    ck_assert_msg(weir_json_read(weir_text_of(json), &unit_arena, &value, &unit_err), "%s: %s", json, unit_err.message);
    return value;
}

const char *unit_json(weir_value value)
{
    weir_buffer json = {0};
    weir_json_put(&json, &value);
    const char *text = json.failed ? "<failed>" : unit_string(weir_buffer_text(&json));
    weir_buffer_free(&json);
    return text;
}

const char *unit_path(const char *name)
{
    if (!folder) {
        const char *parent = getenv("TMPDIR");
        folder = mkdtemp((char *)weir_arena_printf(&unit_arena, "%s/weir-unit-XXXXXX", parent ? parent : "/tmp").data);
        ck_assert_ptr_nonnull(folder);
    }
    return weir_arena_printf(&unit_arena, "%s/%s", folder, name).data;
}
