/* The inside of a database, for the procedures. */
#ifndef WEIR_DATABASE_PARTS_H
#define WEIR_DATABASE_PARTS_H

#include "core/file.h"
#include "listener/source_connectors.h"
#include "procedures/configuration.h"
#include "procedures/database.h"
#include "procedures/functions.h"

struct weir_database {
    const weir_graph *graph;
    weir_path settings_file, state_directory;
    atomic_bool stopping;
    atomic_int callers;
    weir_thread upkeep;

    /* Both are NULL until there are settings or stored state, and then stay. */
    weir_source *_Atomic source;
    weir_sinks *_Atomic sinks;
    weir_source_connectors source_connectors;
    weir_functions functions;

    weir_monitor lock; /* guards the next group, and is never held for long */
    weir_configuration *configuration;
    weir_error refused_change; /* why the file's present content is not in force */

    weir_monitor changing; /* held throughout a change of settings, and guards the rest */
    bool had_connectors;
    weir_arena watched_arena;
    weir_texts watched;
    uint64_t loaded_files, sighted_files;           /* fingerprints of those */
    uint64_t loaded_connectors, sighted_connectors; /* and of the files in streams.d */
    atomic_bool watching;
};

/* These bracket any use of the graph, the source or the sinks. The first fails once the database is stopping. */
bool weir_database_enter(weir_database *database, weir_error *err);
void weir_database_leave(weir_database *database);
/* The caller releases it. */
weir_configuration *weir_database_configuration(weir_database *database);

/* Puts the file and the environment in force, for the first time. Fails only for want of resources. */
bool weir_database_load_settings(weir_database *database, weir_error *err);
/* Does so again if the file has changed and has since been left alone. */
void weir_database_watch_settings(weir_database *database);
/* Changes nothing unless the result is sound. */
bool weir_database_change_settings(weir_database *database, const weir_properties *changes, bool save, weir_error *err);

/* Needs `changing`. The configuration that was in force may be freed. */
bool weir_database_change_connectors(weir_database *database, const weir_connectors *connectors, weir_error *err);

/* The row of each flow. */
bool weir_database_report(weir_database *database, weir_arena *arena, weir_flow_rows *rows, weir_error *err);

#endif
