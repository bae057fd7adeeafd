/* The Java client's sasl.jaas.config. */
#ifndef WEIR_JAAS_H
#define WEIR_JAAS_H

#include "core/kafka_options.h"

/* Appends the librdkafka options that it stands for. No error quotes it, since any part may be of a password. */
bool weir_jaas_translate(weir_text config, weir_arena *arena, weir_kafka_options *options, weir_error *err);

#endif
