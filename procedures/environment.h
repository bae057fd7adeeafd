/* Settings and secrets that come from outside streams.conf. */
#ifndef WEIR_ENVIRONMENT_H
#define WEIR_ENVIRONMENT_H

#include "core/properties.h"

/* Appends the settings among `variables`, which is laid out as `environ`. Of two with one key, the WEIR_ one wins. */
bool weir_environment_read(char *const *variables, weir_arena *arena, weir_properties *properties, weir_error *err);

/* Whether it is a kafka.* setting whose value is ${env:NAME} or ${file:/path}. */
bool weir_is_reference(const weir_property *property);
/* Appends the properties, each reference replaced by what it names. The results borrow from them. */
bool weir_references_resolve(const weir_properties *properties, weir_arena *arena, weir_properties *resolved,
                             weir_error *err);

#endif
