/* Where descriptors come from. Only streams.conf and the environment can give a path: a caller gives the descriptor
 * itself, or the name of one that the operator has provided. */
#ifndef WEIR_DESCRIPTORS_H
#define WEIR_DESCRIPTORS_H

#include "core/document/descriptor.h"
#include "core/settings.h"

/* Whether it is a document setting whose value is a path, and not JSON or a name. */
bool weir_descriptor_is_path(const weir_property *property);
/* Gives each document setting its descriptor's text as its value. `folder` is that of streams.conf. */
bool weir_descriptors_resolve(weir_settings *settings, const char *folder, weir_arena *arena, weir_error *err);
/* Appends the files that the document settings name. */
bool weir_descriptors_list(const weir_properties *properties, const char *folder, weir_arena *arena, weir_texts *files,
                           weir_error *err);
/* Takes a map, JSON text, a name or null. A name may also be that of a file in one of the `present` settings. */
bool weir_descriptor_find(const weir_value *given, const weir_properties *present, const char *folder,
                          weir_arena *arena, weir_descriptor *descriptor, weir_error *err);

#endif
