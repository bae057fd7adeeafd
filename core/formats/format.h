/* The choice of a format for keys or values, with its options. streams.conf, connectors and procedures all fill this.
 * A zeroed format is plain JSON. */
#ifndef WEIR_FORMAT_H
#define WEIR_FORMAT_H

#include "core/buffer.h"
#include "core/settings.h"

typedef enum {
    WEIR_FORMAT_JSON,
    WEIR_FORMAT_ENVELOPE, /* Connect's {"schema": ..., "payload": ...} */
    WEIR_FORMAT_STRING,
    WEIR_FORMAT_BYTES,
    WEIR_FORMAT_AVRO, /* this and the next two are in Confluent's framing */
    WEIR_FORMAT_JSON_SCHEMA,
    WEIR_FORMAT_PROTOBUF
} weir_format_kind;

typedef enum {
    WEIR_REGISTRY_URLS,
    WEIR_REGISTRY_USER_INFO,
    WEIR_REGISTRY_TOKEN,
    WEIR_REGISTRY_CLUSTER,
    WEIR_REGISTRY_POOL,
    WEIR_REGISTRY_CA_FILE,
    WEIR_REGISTRY_CA_PEM,
    WEIR_REGISTRY_CERTIFICATE_FILE,
    WEIR_REGISTRY_CERTIFICATE_PEM,
    WEIR_REGISTRY_KEY_FILE,
    WEIR_REGISTRY_KEY_PEM,
    WEIR_REGISTRY_KEY_PASSWORD,
    WEIR_REGISTRY_KEYSTORE,
    WEIR_REGISTRY_KEYSTORE_PASSWORD,
    WEIR_REGISTRY_HOST_CHECK,
    WEIR_REGISTRY_CONNECT_TIMEOUT, /* from here on, none bears on who is trusted with what */
    WEIR_REGISTRY_READ_TIMEOUT,
    WEIR_KEY_SUBJECTS,
    WEIR_VALUE_SUBJECTS,
    WEIR_AUTO_REGISTER,
    WEIR_LOGICAL_TYPES,
    WEIR_FORMAT_OPTIONS
} weir_format_option;

typedef struct {
    weir_format_kind kind;
    bool as_connect; /* it was chosen by a converter's class, and reads as Connect does where that differs */
    weir_text options[WEIR_FORMAT_OPTIONS]; /* each is absent, or has been checked and ends with a NUL */
} weir_format;

/* Takes the class of a converter, serializer or deserializer, or a short name such as "avro". JsonConverter gives
 * WEIR_FORMAT_ENVELOPE, until its option schemas.enable says otherwise. */
bool weir_format_choose(weir_format *format, weir_text name, weir_error *err);
/* Sets an option, named as after "value.converter.". `ignored` is set to the reason if it has no effect. An option that
 * would change the data and is not supported is an error. */
bool weir_format_set(weir_format *format, weir_text name, weir_text value, weir_arena *arena, const char **ignored,
                     weir_error *err);
/* True if the name, as after "kafka.", is of a format's option and not of the Kafka client's. */
bool weir_format_has_option(weir_text name);
/* Fills the options from the kafka.* settings, and leaves the kind alone. */
bool weir_format_read_settings(weir_format *format, const weir_settings *settings, weir_arena *arena, weir_error *err);
/* Fills the options that `format` lacks from `usual`. Credentials are handed on only if the address and the trust in it
 * are the usual ones. Unless `format` comes from the server's files, it may not name a file. */
bool weir_format_inherit(weir_format *format, const weir_format *usual, bool from_file, weir_error *err);
/* Fails if the format needs a registry and has none. */
bool weir_format_check(const weir_format *format, weir_error *err);

bool weir_format_copy(const weir_format *from, weir_arena *arena, weir_format *to, weir_error *err);
bool weir_format_equal(const weir_format *a, const weir_format *b);
/* Writes the same bytes exactly for formats that are the same. They include the secrets. */
void weir_format_put_fingerprint(weir_buffer *out, const weir_format *format);

static inline bool weir_format_is_framed(const weir_format *format)
{
    return format->kind >= WEIR_FORMAT_AVRO;
}

/* Both switches are on unless they are set. */
static inline bool weir_format_enables(const weir_format *format, weir_format_option option)
{
    return !weir_text_is_loosely(format->options[option], "false");
}

#endif
