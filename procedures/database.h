/* Weir in one database: its settings, its source and its sinks. Every function is safe from any thread. */
#ifndef WEIR_DATABASE_H
#define WEIR_DATABASE_H

#include "core/graph.h"

typedef struct weir_database weir_database;

typedef struct {
    const char *configuration; /* the folder of streams.conf */
    const char *state;         /* data/weir/<database>, which exists once Weir has stored anything */
} weir_folders;

/* Reads the settings and starts what they ask for, without waiting for any broker. Faults in the settings or the
 * state files show in the status: this fails only for want of memory or threads. Copies the folders, and borrows
 * `graph` until the database is freed. */
weir_database *weir_database_start(const weir_graph *graph, const weir_folders *folders, weir_error *err);
/* Ends all of Weir's threads. Later calls, and calls under way, fail cleanly and no longer use the graph. */
void weir_database_stop(weir_database *database);
/* After it has been stopped, and once no call or transaction of it is left. */
void weir_database_free(weir_database *database);

/* Before a commit that changes data. Fails, with WEIR_ERETRY, while the backlog is full. */
bool weir_database_admit(weir_database *database, weir_error *err);
/* After such a commit. Neither call blocks. */
void weir_database_committed(weir_database *database);

#endif
