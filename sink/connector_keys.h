/* The keys of a connector's configuration. */
#ifndef WEIR_CONNECTOR_KEYS_H
#define WEIR_CONNECTOR_KEYS_H

#include "core/settings.h"

/* Makes settings of those keys that have an effect, each under its present name, and warnings of the rest. All of a
 * Kafka client's come under "kafka.". Fails on a key that would change the data in a way that Weir cannot. */
bool weir_connector_keys_resolve(const weir_properties *config, weir_arena *arena, weir_settings *settings,
                                 weir_error *err);
bool weir_connector_is_source(const weir_properties *config);
/* The client's property that the key sets, or no text. */
weir_text weir_connector_client_property(weir_text key);
/* Whether the key only concerns a connection to Neo4j from outside. */
bool weir_connector_key_is_remote(weir_text key);

/* Whether the setting was given under a name of the connector's releases before 5.1, whose strategies were the
 * Streams plugin's. */
bool weir_connector_setting_is_old(const weir_setting *setting);

#endif
