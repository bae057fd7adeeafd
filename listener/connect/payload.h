/* How a source connector writes keys and values. */
#ifndef WEIR_PAYLOAD_H
#define WEIR_PAYLOAD_H

#include "core/formats/encode.h"
#include "listener/message.h"

typedef struct {
    weir_format key, value;
    weir_payload_mode mode;
    bool uniform_maps; /* as in weir_inference */
    bool raw_json;     /* a query's row is sent as a string of JSON */
} weir_payload_plan;

bool weir_payload_plan_copy(const weir_payload_plan *from, weir_arena *arena, weir_payload_plan *to, weir_error *err);

/* Buffers for reuse. A zeroed one is ready. */
typedef struct {
    weir_buffer key, value, key_claim, value_claim;
} weir_encoder;

/* Fills the key, the value and the claims of a message that has its topic. They hold until the next call. A key whose
 * data is null is left absent. */
bool weir_encoder_write(weir_encoder *encoder, const weir_payload_plan *plan, const weir_datum *key,
                        const weir_datum *value, weir_message *message, weir_error *err);
/* Likewise for a query's row, which is both key and value. */
bool weir_encoder_write_row(weir_encoder *encoder, const weir_payload_plan *plan, weir_members row, weir_arena *scratch,
                            weir_message *message, weir_error *err);
void weir_encoder_free(weir_encoder *encoder);

#endif
