/* A client of Confluent's schema registry API. One thread uses it at a time. */
#ifndef WEIR_REGISTRY_H
#define WEIR_REGISTRY_H

#include "core/formats/format.h"
#include "core/value.h"

#include <stdatomic.h>

/* `format` needs setting, and is borrowed. `cancel`, if given, ends a wait at once. The rest starts out zeroed. */
typedef struct {
    const weir_format *format;
    const atomic_bool *cancel;
    void *connections;
    size_t preferred; /* the address that answered last */
} weir_registry;

void weir_registry_close(weir_registry *registry);

/* Posts `body`, or gets if there is none, and gives the answer's JSON. Each address is tried once. Only the registry's
 * own word that something is unknown, invalid or incompatible is WEIR_EDATA; all other trouble is WEIR_ERETRY. */
bool weir_registry_ask(weir_registry *registry, weir_text path, weir_text body, weir_arena *arena, weir_value *answer,
                       weir_error *err);
/* Writes "/subjects/<subject>". */
void weir_registry_put_subject(weir_buffer *path, weir_text subject);
/* The registry's word for a framed format: "PROTOBUF". */
const char *weir_registry_schema_type(weir_format_kind kind);

#endif
