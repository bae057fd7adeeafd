/* The options of streams.publish that choose a format, and the writing of a key or payload in it. */
#ifndef WEIR_PUBLISH_FORMAT_H
#define WEIR_PUBLISH_FORMAT_H

#include "procedures/procedure.h"

#define WEIR_PUBLISH_FORMAT_OPTIONS                                                                                    \
    "format", "schema", "schemaName", "keyFormat", "keySchema", "keySchemaName", "payloadMode"

/* Whether the call names a format for its key, or for its payload. */
bool weir_publish_has_format(const weir_call *call, bool is_key);
/* With no format named, this writes the JSON of the Streams plugin. `claim` is as in weir_encode(). */
bool weir_publish_write(weir_call *call, weir_text topic, bool is_key, weir_value *value, weir_buffer *out,
                        weir_buffer *claim);

#endif
