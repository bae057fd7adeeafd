/* One version of a database's settings, read and checked. It never changes, and lives until its last user lets go. */
#ifndef WEIR_CONFIGURATION_H
#define WEIR_CONFIGURATION_H

#include "core/formats/registrar.h"
#include "core/kafka_courier.h"
#include "listener/source_plan.h"
#include "procedures/connectors.h"

typedef struct {
    weir_arena arena;
    atomic_int users;
    weir_properties properties; /* as they were written, with references to secrets unresolved */
    bool unreadable;            /* the file could not be parsed, so those are not all */
    weir_error fault;           /* if set, the source is held and the rest is empty */

    weir_settings settings;
    weir_kafka_options options;
    weir_source_plan source;
    weir_sink_plans *sinks;
    weir_connectors connectors; /* kept even if there is a fault */
    bool procedures_enabled;

    weir_registrar *registrar;     /* for streams.publish.sync */
    pthread_rwlock_t courier_lock; /* held for reading while the courier is in use */
    weir_client *courier;
    weir_monitor lock; /* guards the rest */
    weir_arena partitions_arena;
    weir_map partitions;
} weir_configuration;

/* Copies the properties. Bad ones set `fault`, so NULL only means that memory is out. */
weir_configuration *weir_configuration_new(const weir_properties *properties, const char *folder, const char *database,
                                           weir_source_past past);
void weir_configuration_spoil(weir_configuration *configuration, const weir_error *fault);
/* Before it is shared. Copies them, and adds the sinks of those that are sound. False when memory is out. */
bool weir_configuration_add_connectors(weir_configuration *configuration, const weir_connectors *connectors,
                                       const char *database);
/* Whether the connector would be sound here, in the place of any with its name or its file. */
bool weir_configuration_try(const weir_configuration *configuration, const weir_connector *connector,
                            const weir_graph *graph, weir_error *err);
weir_configuration *weir_configuration_retain(weir_configuration *configuration);
/* Accepts NULL. */
void weir_configuration_release(weir_configuration *configuration);

enum { WEIR_COURIER_TIMEOUT_MS = 30000 };

/* The producer that procedures share. Unless it is NULL, it must be given back. */
weir_client *weir_configuration_borrow_courier(weir_configuration *configuration, weir_error *err);
void weir_configuration_return_courier(weir_configuration *configuration);

#endif
