/* Finds the ids of the schemas that encode.h claims, on threads of its own, and remembers them. A registry gives the
 * same id for the same claim, so a record that is sent again has the same bytes. Safe from any thread. */
#ifndef WEIR_REGISTRAR_H
#define WEIR_REGISTRAR_H

#include "core/formats/format.h"
#include "core/kafka_client.h"

typedef struct weir_registrar weir_registrar;

/* NULL when memory is out. */
weir_registrar *weir_registrar_new(void);
/* Abandons the questions under way. Accepts NULL. */
void weir_registrar_free(weir_registrar *registrar);

/* Writes the id into `frame`, which is what weir_encode() wrote. Of the format, only the options count.
 * WEIR_ERETRY means that the registry is away or has not answered yet; the question stays under way, and asking again
 * finds its answer. WEIR_EDATA means that the registry refuses the schema. */
bool weir_registrar_stamp(weir_registrar *registrar, const weir_format *format, weir_text claim, weir_patience patience,
                          char *frame, weir_error *err);

#endif
