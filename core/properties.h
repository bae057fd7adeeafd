/* The syntax of streams.conf: Java properties, in UTF-8. */
#ifndef WEIR_PROPERTIES_H
#define WEIR_PROPERTIES_H

#include "core/arena.h"
#include "core/buffer.h"

typedef struct {
    weir_text key, value; /* both end with a NUL; in a change, an absent value removes the key */
    const char *origin;   /* for messages: "streams.conf, line 3" */
    weir_text source;     /* the lines that it was read from */
} weir_property;

typedef WEIR_VECTOR(weir_property) weir_properties;

/* Appends the properties of `content`, which `name` stands for in messages. */
bool weir_properties_parse(weir_text content, const char *name, weir_arena *arena, weir_properties *properties,
                           weir_error *err);
/* Appends a file's properties and those of the files it includes, and every file's path to `files`. A key given
 * twice with different values is an error. */
bool weir_properties_load(const char *path, weir_arena *arena, weir_properties *properties, weir_texts *files,
                          weir_error *err);
/* Writes `content` with the changes made, keeping its comments and its order. */
bool weir_properties_edit(weir_text content, const weir_properties *changes, weir_buffer *out, weir_error *err);

const weir_property *weir_properties_find(const weir_properties *properties, weir_text key);
/* Copies `properties`, as altered by `changes`, into the arena. */
bool weir_properties_merge(const weir_properties *properties, const weir_properties *changes, weir_arena *arena,
                           weir_properties *merged, weir_error *err);

#endif
