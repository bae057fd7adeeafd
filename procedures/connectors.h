/* A database's connectors: those of the files in streams.d, and those that callers have made, which are stored. They
 * are part of its configuration, and a faulty one harms no other. */
#ifndef WEIR_CONNECTORS_H
#define WEIR_CONNECTORS_H

#include "core/flow.h"
#include "listener/source_plan.h"
#include "procedures/database.h"
#include "sink/connector.h"
#include "sink/sinks.h"

#define WEIR_MASK "********"

typedef struct {
    weir_connector connector;
    bool unreadable; /* it only stands for a file, after which it is named, and its fault */
    weir_text fault; /* why it does not run, or absent */
    weir_texts warnings;
    const weir_source_plan *source; /* of a source connector that is sound */
} weir_connector_entry;

typedef WEIR_VECTOR(weir_connector_entry) weir_connectors;

/* Takes a name, which may be absent if the map has one, and a map of scalars and lists of them. Copies both. */
bool weir_connector_read(weir_text name, const weir_value *config, weir_text file, weir_arena *arena,
                         weir_connector *connector, weir_error *err);
/* Takes {"name": ..., "config": {...}}, or just the config. */
bool weir_connector_read_document(const weir_value *document, weir_text file, weir_arena *arena,
                                  weir_connector *connector, weir_error *err);
bool weir_connector_holds_secret(const weir_property *property);
/* A map, with its secrets masked. It borrows from the connector. */
bool weir_connector_show(const weir_connector *connector, weir_arena *arena, weir_value *config, weir_error *err);

/* NULL if there is none. */
const weir_connector_entry *weir_connectors_find(const weir_connectors *connectors, weir_text name);
/* Adds a status row for each that has a fault. */
bool weir_connectors_report(const weir_connectors *connectors, weir_arena *arena, weir_flow_rows *rows,
                            weir_error *err);

/* Runs the sound source connectors, and keeps those that may only be mislaid. `earlier` may be NULL. */
bool weir_connectors_adopt_sources(weir_database *database, const weir_connectors *connectors,
                                   const weir_connectors *earlier, weir_error *err);

/* These two are in connector_files.c, and need the database's `changing` lock. */
bool weir_connectors_load(weir_database *database, weir_arena *arena, weir_connectors *connectors, weir_error *err);
bool weir_connectors_store(weir_database *database, const weir_connectors *connectors, weir_error *err);
/* Puts the files in force again if they have changed and have since been left alone. */
void weir_connectors_watch(weir_database *database);

typedef enum { WEIR_CREATE_ONLY, WEIR_CREATE_OR_REPLACE, WEIR_TRY_ONLY } weir_put_mode;
/* What a put or a delete found under the name. */
typedef enum { WEIR_FOUND_NOTHING, WEIR_FOUND_STORED, WEIR_FOUND_FILE } weir_found;

/* Both change nothing unless the result is sound and has been stored. One that is in a file is never changed. */
bool weir_connectors_put(weir_database *database, const weir_connector *connector, weir_put_mode mode,
                         weir_found *found, weir_error *err);
bool weir_connectors_delete(weir_database *database, weir_text name, weir_found *found, weir_error *err);

bool weir_connector_order(weir_database *database, const weir_connector_entry *entry, weir_sink_order order,
                          weir_error *err);

typedef struct {
    const char *state; /* RUNNING, PAUSED, STOPPED or FAILED */
    weir_text error;   /* what has failed or is being retried, or absent */
    weir_texts topics;
} weir_connector_status;

bool weir_connector_get_status(weir_database *database, const weir_connector_entry *entry, weir_arena *arena,
                               weir_connector_status *status, weir_error *err);

#endif
