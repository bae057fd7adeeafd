/* A database's source connectors. Each is a source of its own, with its own folder of state, so that one in trouble
 * holds back no other. Every function is safe from any thread, but only one may adopt at a time. */
#ifndef WEIR_SOURCE_CONNECTORS_H
#define WEIR_SOURCE_CONNECTORS_H

#include "core/file.h"
#include "listener/source.h"

typedef struct weir_source_member weir_source_member;

typedef struct {
    const weir_graph *graph;
    weir_path directory;
    weir_capture_switch capture; /* shared with the main source */
    bool recalled;               /* those that were active when the server stopped have been opened */

    pthread_rwlock_t lock; /* held for writing only to change the links */
    weir_source_member *_Atomic first;
} weir_source_connectors;

typedef WEIR_VECTOR(const weir_source_plan *) weir_source_plans;

void weir_source_connectors_init(weir_source_connectors *connectors, const weir_graph *graph, const char *directory);
/* Stops and frees them all. Their state stays as it is. */
void weir_source_connectors_close(weir_source_connectors *connectors);

/* Why a connector that has no plan must be kept, or NULL if it is gone for good. */
typedef const char *weir_absence(const void *context, weir_text name);

/* Runs those that have plans. One that is kept goes on capturing and sends nothing. One that is gone keeps its place,
 * and no longer holds the log. This comes before the main source's adoption, which might otherwise end capture. */
bool weir_source_connectors_adopt(weir_source_connectors *connectors, const weir_source_plans *plans,
                                  weir_absence *absence, const void *context, weir_error *err);

/* As for one source. */
bool weir_source_connectors_admit(weir_source_connectors *connectors, weir_error *err);
void weir_source_connectors_wake(weir_source_connectors *connectors);
/* The oldest log file that any needs, or INT64_MAX. */
int64_t weir_source_connectors_hold(weir_source_connectors *connectors);
bool weir_source_connectors_report(weir_source_connectors *connectors, weir_arena *arena, weir_flow_rows *rows,
                                   weir_error *err);

/* Unless it is NULL, the source must be given back, and soon. */
weir_source *weir_source_connectors_borrow(weir_source_connectors *connectors, weir_text name, weir_error *err);
void weir_source_connectors_return(weir_source_connectors *connectors);

#endif
