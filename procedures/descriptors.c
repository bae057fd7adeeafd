#include "procedures/descriptors.h"

#include "core/file.h"

#include <stdio.h>

enum { MAX_NAME_SIZE = 100 };

static bool is_document_setting(weir_text key)
{
    return weir_text_take_prefix(&key, "streams.sink.topic.document.") ||
           weir_text_take_prefix(&key, "streams.source.topic.documents.");
}

static bool is_inline(weir_text value)
{
    value = weir_text_trim(value);
    return value.size == 0 || value.data[0] == '{';
}

static bool is_name(weir_text text)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = weir_lower(text.data[i]);
        if (!weir_is_digit(c) && (c < 'a' || c > 'z') && c != '-' && c != '_' && (unsigned char)c < 0x80)
            return false;
    }
    return text.size > 0 && text.size <= MAX_NAME_SIZE;
}

bool weir_descriptor_is_path(const weir_property *property)
{
    return is_document_setting(property->key) && !is_inline(property->value) && !is_name(property->value);
}

static weir_path path_of_name(weir_text name, const char *folder)
{
    char file[MAX_NAME_SIZE + 32];
    snprintf(file, sizeof file, "descriptors/%.*s.json", WEIR_ALL(name));
    return weir_path_join(folder, file);
}

static weir_path path_of(const weir_property *property, const char *folder)
{
    return is_name(property->value) ? path_of_name(property->value, folder)
                                    : weir_path_join(folder, property->value.data);
}

static bool read_text(const char *path, weir_arena *arena, weir_text *text, weir_error *err)
{
    weir_buffer content = {0};
    bool ok = weir_file_read(path, WEIR_MIB, &content, err);
    *text = weir_arena_copy(arena, weir_buffer_text(&content));
    weir_buffer_free(&content);
    /* An editor that is halfway through saving must not pass for "no descriptor". */
    if (ok && text->data && weir_text_trim(*text).size == 0)
        return weir_fail(err, WEIR_EDATA, "%s is empty. To describe nothing, write {}", path);
    return ok && (text->data || weir_fail_memory(err));
}

bool weir_descriptors_resolve(weir_settings *settings, const char *folder, weir_arena *arena, weir_error *err)
{
    WEIR_EACH (setting, settings->all) {
        if (!is_document_setting(setting->property->key) || is_inline(setting->property->value))
            continue;
        weir_property *resolved = WEIR_NEW(arena, weir_property, 1);
        if (!resolved)
            return weir_fail_memory(err);
        *resolved = *setting->property;
        if (!read_text(path_of(resolved, folder).text, arena, &resolved->value, err))
            return weir_setting_blame(setting, err);
        setting->property = resolved;
    }
    return true;
}

bool weir_descriptors_list(const weir_properties *properties, const char *folder, weir_arena *arena, weir_texts *files,
                           weir_error *err)
{
    WEIR_EACH (property, *properties) {
        if (!is_document_setting(property->key) || is_inline(property->value))
            continue;
        weir_text path = weir_arena_copy(arena, weir_text_of(path_of(property, folder).text));
        if (!path.data || !WEIR_PUSH(arena, *files, path))
            return weir_fail_memory(err);
    }
    return true;
}

static bool is_file_called(const weir_property *property, weir_text name)
{
    const char *slash = strrchr(property->value.data, '/');
    weir_text file = weir_text_of(slash ? slash + 1 : property->value.data);
    return weir_text_equal(property->value, name) || weir_text_equal(file, name) ||
           (weir_text_take_suffix(&file, ".json") && weir_text_equal(file, name));
}

static bool locate(weir_text name, const weir_properties *present, const char *folder, weir_path *path)
{
    weir_text stem = name;
    weir_text_take_suffix(&stem, ".json");
    if (is_name(stem)) {
        *path = path_of_name(stem, folder);
        if (weir_file_exists(path->text))
            return true;
    }
    WEIR_EACH (property, *present) {
        if (weir_descriptor_is_path(property) && is_file_called(property, name)) {
            *path = path_of(property, folder);
            return true;
        }
    }
    return false;
}

bool weir_descriptor_find(const weir_value *given, const weir_properties *present, const char *folder,
                          weir_arena *arena, weir_descriptor *descriptor, weir_error *err)
{
    if (given->kind != WEIR_STRING)
        return weir_descriptor_read(given, arena, descriptor, err);
    weir_text text = weir_text_trim(given->text);
    weir_path path;
    if (is_inline(text))
        return weir_descriptor_parse(text, arena, descriptor, err);
    if (!locate(text, present, folder, &path))
        return weir_fail(err, WEIR_EDATA,
                         "there is no descriptor named \"%.*s\". A name stands for descriptors/<name>.json beside "
                         "streams.conf, or for a file that a document setting names",
                         WEIR_SHOW(text));
    return read_text(path.text, arena, &text, err) && weir_descriptor_parse(text, arena, descriptor, err);
}
