/* JSON, to and from values. */
#ifndef WEIR_JSON_H
#define WEIR_JSON_H

#include "core/buffer.h"
#include "core/value.h"

/* Reads one document, after an optional byte order mark. Of duplicate members the last wins. The error gives the
 * place and never quotes the text, which may be private. The value may point into `text`. */
bool weir_json_read(weir_text text, weir_arena *arena, weir_value *value, weir_error *err);
/* Gives the same value several times as fast, or false if the text is for weir_json_read() to judge. Its strings point
 * into `text`, and do not end with a NUL. */
bool weir_json_scan(weir_text text, weir_arena *arena, weir_value *value);

/* The one and then the other, for the bytes of a record. */
static inline bool weir_json_read_record(weir_text text, weir_arena *arena, weir_value *value, weir_error *err)
{
    return weir_json_scan(text, arena, value) || weir_json_read(text, arena, value, err);
}

/* The writers give the forms of docs/events.md, straight into the buffer. */
void weir_json_put(weir_buffer *out, const weir_value *value);
/* In the arena, and ending with a NUL. No text when memory is out. */
weir_text weir_json_text(const weir_value *value, weir_arena *arena);
void weir_json_put_string(weir_buffer *out, weir_text text);
void weir_json_put_strings(weir_buffer *out, const weir_texts *texts);
void weir_json_put_members(weir_buffer *out, weir_members members);

/* Writes a comma, unless an array or object has only just been opened. */
static inline void weir_json_separate(weir_buffer *out)
{
    if (out->size > 0 && out->data[out->size - 1] != '{' && out->data[out->size - 1] != '[')
        weir_put_u8(out, ',');
}

/* Each begins an object's next member. */
void weir_json_put_name(weir_buffer *out, weir_text name);
void weir_json_put_integer_member(weir_buffer *out, const char *name, int64_t value);
void weir_json_put_string_member(weir_buffer *out, const char *name, weir_text value);

/* Undoes what writing did to a stored value of the named type (see weir_wire_type_name), in place. */
bool weir_json_restore(weir_value *value, weir_text type_name, weir_arena *arena, weir_error *err);
/* True if reading a stored value's JSON gives the value back with no need of its type. */
bool weir_json_is_plain(const weir_value *value);

#endif
