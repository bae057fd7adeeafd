#include "core/state_file.h"

#include "core/json.h"
#include "core/map.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_STATE_SIZE (256 * WEIR_MIB)

static weir_path marker_of(const char *path)
{
    weir_path marker;
    snprintf(marker.text, sizeof marker.text, "%s.exists", path);
    return marker;
}

static void put_heading(weir_buffer *out, int version, weir_text json)
{
    weir_put_printf(out, "weir %d %016" PRIx64 "\n", version, weir_checksum(json));
}

static bool parse(const char *path, weir_text content, int version, weir_arena *arena, weir_value *state,
                  weir_error *err)
{
    weir_text heading;
    weir_text word = WEIR_NO_TEXT;
    int64_t found_version = 0;
    weir_text_split(&content, '\n', &heading);
    weir_text fields = heading;
    if (weir_text_take_prefix(&fields, "weir ") && weir_text_split(&fields, ' ', &word) &&
        weir_text_to_integer(word, &found_version) && found_version > version)
        return weir_fail(err, WEIR_EFATAL, "%s has format %" PRId64 ", from a later release of Weir", path,
                         found_version);
    weir_buffer expected = {0};
    put_heading(&expected, version, content);
    bool ok =
        weir_buffer_check(&expected, err) && (weir_text_equal(heading, (weir_text){expected.data, expected.size - 1}) ||
                                              weir_fail(err, WEIR_EFATAL, "%s is damaged", path));
    weir_buffer_free(&expected);
    return ok && weir_json_read(content, arena, state, err);
}

bool weir_state_load(const char *path, int version, weir_arena *arena, weir_value *state, weir_error *err)
{
    *state = (weir_value){0};
    if (!weir_file_exists(path))
        return !weir_state_exists(path) || weir_fail(err, WEIR_EFATAL, "%s is missing", path);
    weir_buffer file = {0};
    bool ok = weir_file_read(path, MAX_STATE_SIZE, &file, err);
    weir_text content = weir_arena_copy(arena, weir_buffer_text(&file));
    weir_buffer_free(&file);
    return ok && (content.data ? parse(path, content, version, arena, state, err) : weir_fail_memory(err));
}

bool weir_state_save(const char *path, int version, const weir_buffer *json, weir_error *err)
{
    weir_buffer file = {.failed = json->failed};
    put_heading(&file, version, weir_buffer_text(json));
    weir_put_text(&file, weir_buffer_text(json));
    weir_path marker = marker_of(path);
    bool ok = weir_buffer_check(&file, err) && weir_directory_make(weir_path_parent(path).text, err) &&
              weir_file_replace(path, weir_buffer_text(&file), err) &&
              (weir_file_exists(marker.text) || weir_file_append(marker.text, WEIR_TEXT(""), err));
    weir_buffer_free(&file);
    return ok;
}

bool weir_state_exists(const char *path)
{
    return weir_file_exists(path) || weir_file_exists(marker_of(path).text);
}
