/* What one sink is asked to do. streams.conf and connectors both fill this. */
#ifndef WEIR_DESCRIPTION_H
#define WEIR_DESCRIPTION_H

#include "core/codec.h"
#include "core/formats/format.h"
#include "core/kafka_options.h"
#include "sink/strategy.h"

enum { WEIR_DEFAULT_BATCH_SIZE = 10000, WEIR_MAX_BATCH_SIZE = 1000000, WEIR_MAX_BATCH_TIMEOUT_MS = 86400000 };

/* Where a partition with no offset of any kind is begun. */
typedef enum { WEIR_FROM_EARLIEST, WEIR_FROM_LATEST, WEIR_FROM_NOWHERE } weir_start_point;
/* Kafka's words for those, ending with NULL. */
extern const char *const weir_start_point_words[];

typedef struct {
    bool tolerate, log, log_content;
    weir_text topic;     /* for dead letters, or absent */
    int64_t replication; /* of that topic, should it have to be made; or -1 */
    bool context_headers;
    weir_text header_prefix;
} weir_error_policy;

/* Every text ends with a NUL. */
typedef struct {
    weir_text name;
    weir_text connector; /* absent for a sink of streams.conf */
    bool enabled;
    weir_texts topics; /* several only for change events */
    weir_strategy_spec strategy;
    weir_kafka_options options;
    weir_text group;
    weir_start_point origin;
    const weir_codec *key_codec, *value_codec, *header_codec;
    weir_format key_format, value_format; /* one that is framed takes the place of its codec */
    int64_t batch_size, batch_timeout_ms; /* a time-out of zero is none */
    bool parallel;
    weir_error_policy errors;
    weir_text offset_label; /* of the nodes that repeat the offsets in the graph, or absent */
} weir_description;

typedef WEIR_VECTOR(weir_description) weir_descriptions;

weir_description weir_description_default(void);
/* Reads the keys that both front ends have, under their prefix. */
bool weir_error_policy_read(const weir_settings *settings, const char *prefix, weir_error_policy *policy,
                            weir_error *err);
/* Adds a sink like `model` for each of its topics, or one for them all if they hold change events, and names them.
 * Fails if the strategy is malformed, or if a topic is already spoken for. */
bool weir_descriptions_add(weir_descriptions *all, const weir_description *model, weir_arena *arena, weir_error *err);
/* Fails if Neo4j finds its template wrong for good. */
bool weir_description_check(const weir_description *sink, const weir_graph *graph, weir_error *err);
/* Appends the topic names in a list, trimmed and each once. */
bool weir_topics_parse(weir_text list, char separator, weir_arena *arena, weir_texts *topics, weir_error *err);

/* `fingerprint` comes out the same for descriptions that ask for the same. */
bool weir_description_copy(const weir_description *from, weir_arena *arena, weir_description *to,
                           weir_text *fingerprint, weir_error *err);

static inline bool weir_description_is_replica(const weir_description *description)
{
    return description->strategy.kind == WEIR_CDC_SCHEMA || description->strategy.kind == WEIR_CDC_SOURCE_ID;
}

/* As with the official connector, a template that is wrong then fails each record. None is lost by that. */
static inline bool weir_description_takes_any_template(const weir_description *description)
{
    return description->connector.data && description->errors.topic.data;
}

/* As the official connector spells it: "CDC_SCHEMA". */
const char *weir_description_strategy_name(const weir_description *description);

#endif
