#include "core/properties.h"

#include "core/file.h"
#include "core/map.h"

#define MAX_FILE_SIZE (4 * WEIR_MIB)
enum { MAX_FILES = 32 };

typedef struct {
    weir_text rest;
    int line;
} line_reader;

static weir_text take_line(line_reader *in)
{
    weir_text line = {in->rest.data, 0};
    while (line.size < in->rest.size && line.data[line.size] != '\n' && line.data[line.size] != '\r')
        line.size++;
    in->rest = weir_text_from(in->rest, line.size);
    weir_text_take_prefix(&in->rest, "\r");
    weir_text_take_prefix(&in->rest, "\n");
    in->line++;
    return line;
}

static bool ends_in_backslash(weir_text line)
{
    size_t count = 0;
    while (weir_text_take_suffix(&line, "\\"))
        count++;
    return count % 2 == 1;
}

/* Joins continued lines. Blanks after the backslash, which nobody can see, do not end the continuation. */
static void join_lines(line_reader *in, weir_text line, weir_buffer *joined)
{
    weir_buffer_clear(joined);
    for (; ends_in_backslash(line); line = weir_text_trim(take_line(in)))
        weir_put(joined, line.data, line.size - 1);
    weir_put_text(joined, line);
}

static bool take_code_unit(weir_text *text, uint32_t *unit)
{
    static const char digits[] = "0123456789abcdef";
    if (text->size < 6 || text->data[0] != '\\' || text->data[1] != 'u')
        return false;
    *unit = 0;
    for (size_t i = 2; i < 6; i++) {
        const char *digit = memchr(digits, weir_lower(text->data[i]), sizeof digits - 1);
        if (!digit)
            return false;
        *unit = *unit << 4 | (uint32_t)(digit - digits);
    }
    *text = weir_text_from(*text, 6);
    return true;
}

/* As in the Streams plugin, a backslash that begins no escape stays, so that a template's own escapes survive. */
static weir_text unescape(weir_text text, weir_arena *arena)
{
    static const char escapes[] = "tnrf\\:=#! ";
    char *out = WEIR_NEW(arena, char, text.size + 1);
    size_t size = 0;
    while (out && text.size > 0) {
        const char *escape =
            text.data[0] == '\\' && text.size > 1 ? memchr(escapes, text.data[1], sizeof escapes - 1) : NULL;
        uint32_t point = 0;
        uint32_t low = 0;
        if (take_code_unit(&text, &point)) {
            if (point >= 0xD800 && point < 0xDC00 && take_code_unit(&text, &low))
                point = 0x10000 + ((point & 0x3FF) << 10) + (low & 0x3FF);
            size += weir_utf8_encode(point, out + size);
        } else {
            out[size++] = *(escape ? &"\t\n\r\f\\:=#! "[escape - escapes] : text.data);
            text = weir_text_from(text, escape ? 2 : 1);
        }
    }
    return (weir_text){out, size};
}

static bool split_property(weir_text line, weir_arena *arena, weir_property *property, weir_error *err)
{
    size_t end = 0;
    weir_text rest = line;
    for (bool escaped = false; rest.size > 0; end = line.size - rest.size) {
        int32_t c = weir_text_take_code_point(&rest);
        if (!escaped && ((c > 0 && c < 0x80 && weir_is_blank((char)c)) || c == '=' || c == ':'))
            break;
        escaped = !escaped && c == '\\';
    }
    weir_text value = weir_text_trim(weir_text_from(line, end));
    if (!weir_text_take_prefix(&value, "="))
        weir_text_take_prefix(&value, ":");
    property->key = unescape(weir_text_trim((weir_text){line.data, end}), arena);
    property->value = unescape(weir_text_trim(value), arena);
    if (!property->key.data || !property->value.data || !property->origin)
        return weir_fail_memory(err);
    bool is_text = weir_text_is_utf8(property->key) && weir_text_is_utf8(property->value) &&
                   strlen(property->key.data) == property->key.size &&
                   strlen(property->value.data) == property->value.size;
    return is_text || weir_fail(err, WEIR_EDATA, "%s is not UTF-8 text. Save the file as UTF-8", property->origin);
}

bool weir_properties_parse(weir_text content, const char *name, weir_arena *arena, weir_properties *properties,
                           weir_error *err)
{
    line_reader in = {content, 0};
    weir_text_take_prefix(&in.rest, "\xEF\xBB\xBF");
    weir_buffer joined = {0};
    bool ok = true;
    while (ok && in.rest.size > 0) {
        const char *start = in.rest.data;
        weir_text line = weir_text_trim(take_line(&in));
        if (line.size == 0 || line.data[0] == '#' || line.data[0] == '!')
            continue;
        weir_property property = {.origin = weir_arena_printf(arena, "%s, line %d", name, in.line).data};
        join_lines(&in, line, &joined);
        property.source = (weir_text){start, (size_t)(in.rest.data - start)};
        ok = weir_buffer_check(&joined, err) && split_property(weir_buffer_text(&joined), arena, &property, err) &&
             (WEIR_PUSH(arena, *properties, property) || weir_fail_memory(err));
    }
    weir_buffer_free(&joined);
    return ok;
}

typedef struct {
    weir_arena *arena;
    weir_properties *properties;
    weir_texts *files;
    weir_map seen;
    weir_error *err;
} loader;

static bool add_once(loader *in, weir_property *property)
{
    weir_map_entry *entry = weir_map_entry_for(&in->seen, in->arena, property->key);
    if (!entry)
        return weir_fail_memory(in->err);
    const weir_property *earlier = entry->value;
    if (earlier)
        return weir_text_equal(earlier->value, property->value) ||
               weir_fail(in->err, WEIR_EDATA, "%s: %s already has another value (%s). Keep one of them",
                         property->origin, property->key.data, earlier->origin);
    entry->value = property;
    property->source = WEIR_NO_TEXT;
    return WEIR_PUSH(in->arena, *in->properties, *property) || weir_fail_memory(in->err);
}

static bool load(loader *in, const char *path)
{
    weir_text kept_path = weir_arena_copy(in->arena, weir_text_of(path));
    if (!kept_path.data || !WEIR_PUSH(in->arena, *in->files, kept_path))
        return weir_fail_memory(in->err);
    if (in->files->count > MAX_FILES)
        return weir_fail(in->err, WEIR_EDATA, "%s: more than %d files are included; does one include itself?", path,
                         MAX_FILES);
    weir_buffer content = {0};
    weir_properties found = {0};
    const char *slash = strrchr(path, '/');
    bool ok = weir_file_read(path, MAX_FILE_SIZE, &content, in->err) &&
              weir_properties_parse(weir_buffer_text(&content), slash ? slash + 1 : path, in->arena, &found, in->err);
    weir_buffer_free(&content);
    WEIR_EACH (property, found)
        ok = ok && (weir_text_is_loosely(property->key, "include")
                        ? load(in, weir_path_join(weir_path_parent(path).text, property->value.data).text)
                        : add_once(in, property));
    return ok;
}

bool weir_properties_load(const char *path, weir_arena *arena, weir_properties *properties, weir_texts *files,
                          weir_error *err)
{
    return load(&(loader){.arena = arena, .properties = properties, .files = files, .err = err}, path);
}

static void put_escaped(weir_buffer *out, weir_text text, const char *special)
{
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (c == '\n' || c == '\r') {
            weir_put_string(out, c == '\n' ? "\\n" : "\\r");
            continue;
        }
        if (strchr(special, c))
            weir_put_u8(out, '\\');
        weir_put(out, &c, 1);
    }
}

static void put_property(weir_buffer *out, const weir_property *property)
{
    if (!property->value.data)
        return;
    if (out->size > 0 && out->data[out->size - 1] != '\n')
        weir_put_u8(out, '\n');
    put_escaped(out, property->key, "\\:=#! ");
    weir_put_u8(out, '=');
    put_escaped(out, property->value, "\\");
    weir_put_u8(out, '\n');
}

bool weir_properties_edit(weir_text content, const weir_properties *changes, weir_buffer *out, weir_error *err)
{
    weir_arena arena = {0};
    weir_properties old = {0};
    bool ok = weir_properties_parse(content, "streams.conf", &arena, &old, err);
    const char *copied = content.data;
    WEIR_EACH (property, old) {
        const weir_property *change = weir_properties_find(changes, property->key);
        if (!change)
            continue;
        weir_put(out, copied, (size_t)(property->source.data - copied));
        put_property(out, change);
        copied = property->source.data + property->source.size;
    }
    weir_put_text(out, weir_text_from(content, (size_t)(copied - content.data)));
    WEIR_EACH (change, *changes)
        if (!weir_properties_find(&old, change->key))
            put_property(out, change);
    weir_arena_free(&arena);
    return ok && weir_buffer_check(out, err);
}

const weir_property *weir_properties_find(const weir_properties *properties, weir_text key)
{
    WEIR_EACH (property, *properties)
        if (weir_text_equal(property->key, key))
            return property;
    return NULL;
}

static bool push_copy(const weir_property *property, weir_arena *arena, weir_properties *properties)
{
    weir_property copy = {.key = weir_arena_copy(arena, property->key),
                          .value = weir_arena_copy(arena, property->value),
                          .origin = weir_arena_copy(arena, weir_text_of(property->origin)).data};
    return copy.key.data && copy.value.data && copy.origin && WEIR_PUSH(arena, *properties, copy);
}

bool weir_properties_merge(const weir_properties *properties, const weir_properties *changes, weir_arena *arena,
                           weir_properties *merged, weir_error *err)
{
    WEIR_EACH (property, *properties)
        if (!weir_properties_find(changes, property->key) && !push_copy(property, arena, merged))
            return weir_fail_memory(err);
    WEIR_EACH (change, *changes)
        if (change->value.data && !push_copy(change, arena, merged))
            return weir_fail_memory(err);
    return true;
}
