/* The user's kafka.* settings, translated from the Java client's names and values into librdkafka's. */
#ifndef WEIR_KAFKA_OPTIONS_H
#define WEIR_KAFKA_OPTIONS_H

#include "core/settings.h"

typedef struct {
    const char *name, *value;
} weir_kafka_option;

typedef WEIR_VECTOR(weir_kafka_option) weir_kafka_options;

/* No client is given this option. It makes options differ once a file that they name has changed. */
#define WEIR_FILES_VERSION "weir.files.version"

/* Borrows both texts, and drops an earlier option of that name. A NULL value means that memory ran out. */
bool weir_kafka_options_set(weir_kafka_options *options, const char *name, const char *value, weir_arena *arena,
                            weir_error *err);
/* Adds what the Java client's property `name` means here. `ignored` is set to the reason if that is nothing.
 * It opens no file, so it may be tried on what a caller is not allowed to set. */
bool weir_kafka_options_add(weir_kafka_options *options, weir_text name, weir_text value, weir_arena *arena,
                            const char **ignored, weir_error *err);
/* Whether the caller of a procedure may set it. `own_broker` means a client that inherits none of the server's options.
 */
bool weir_kafka_option_is_harmless(weir_text name, bool own_broker);
/* Adds every kafka.* setting that is meant for the clients, and a warning for each that has no effect. */
bool weir_kafka_options_read(weir_settings *settings, weir_arena *arena, weir_kafka_options *options, weir_error *err);
bool weir_kafka_options_copy(const weir_kafka_options *from, weir_arena *arena, weir_kafka_options *to,
                             weir_error *err);
bool weir_kafka_options_equal(const weir_kafka_options *a, const weir_kafka_options *b);

bool weir_topic_check_name(weir_text name, weir_error *err);

#endif
