/* A small file that Weir must be able to trust: the line "weir <version> <checksum>", then one JSON object. It is
 * replaced atomically, and a marker beside it tells "lost" from "never written". */
#ifndef WEIR_STATE_FILE_H
#define WEIR_STATE_FILE_H

#include "core/file.h"
#include "core/value.h"

/* `state` is null if the file has never been written. Damage, loss or a later version is WEIR_EFATAL. */
bool weir_state_load(const char *path, int version, weir_arena *arena, weir_value *state, weir_error *err);
bool weir_state_save(const char *path, int version, const weir_buffer *json, weir_error *err);
/* Whether the file has ever been written. */
bool weir_state_exists(const char *path);

#endif
