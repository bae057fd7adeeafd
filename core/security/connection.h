/* How a client secures its connections: the options that only make sense together. */
#ifndef WEIR_CONNECTION_H
#define WEIR_CONNECTION_H

#include "core/kafka_options.h"

/* Gives the options as librdkafka takes them, with the stores that they name read into memory. They borrow from
 * `given`. On failure, `culprit` is the name of the option at fault. */
bool weir_connection_prepare(const weir_kafka_options *given, weir_arena *arena, weir_kafka_options *native,
                             const char **culprit, weir_error *err);

#endif
