#include "procedures/database_parts.h"
#include "procedures/gauges.h"

#include <stdlib.h>
#include <unistd.h>

enum { WATCH_INTERVAL_MS = 500, WATCHES_PER_HOLD = 2 };

bool weir_database_enter(weir_database *database, weir_error *err)
{
    database->callers++;
    if (!database->stopping)
        return true;
    database->callers--;
    return weir_fail(err, WEIR_ERETRY, "Weir has stopped, with its database");
}

void weir_database_leave(weir_database *database)
{
    database->callers--;
}

weir_configuration *weir_database_configuration(weir_database *database)
{
    WEIR_LOCKED(&database->lock);
    return weir_configuration_retain(database->configuration);
}

static void prune_log(weir_database *database, weir_error *last_failure)
{
    if (!database->source || !database->sinks)
        return;
    int64_t file = weir_source_hold(database->source).file;
    int64_t of_connectors = weir_source_connectors_hold(&database->source_connectors);
    file = WEIR_MIN(file, of_connectors);
    weir_log_position progress;
    if (weir_sinks_hold(database->sinks, &progress))
        file = WEIR_MIN(file, progress.file);
    weir_error err = {0};
    if (!weir_log_prune(database->graph, file, &err) && strcmp(err.message, last_failure->message) != 0)
        weir_report(database->graph, WEIR_WARNING, "cannot prune the transaction log: %s", err.message);
    *last_failure = err;
}

static void *keep_up(void *argument)
{
    weir_database *database = argument;
    weir_error last_failure = {0};
    for (unsigned turn = 0; !weir_monitor_sleep(&database->lock, &database->stopping, weir_now() + WATCH_INTERVAL_MS);
         turn++) {
        if (database->watching) {
            weir_database_watch_settings(database);
            weir_connectors_watch(database);
        }
        if (turn % WATCHES_PER_HOLD == 0) {
            prune_log(database, &last_failure);
            weir_gauges_post(database);
        }
    }
    return NULL;
}

weir_database *weir_database_start(const weir_graph *graph, const weir_folders *folders, weir_error *err)
{
    weir_database *database = calloc(1, sizeof *database);
    if (!database) {
        (void)weir_fail_memory(err);
        return NULL;
    }
    database->graph = graph;
    database->settings_file = weir_path_join(folders->configuration, "streams.conf");
    database->state_directory = weir_path_join(".", folders->state);
    database->watching = true;
    weir_monitor_init(&database->lock);
    weir_monitor_init(&database->changing);
    weir_functions_init(&database->functions);
    weir_source_connectors_init(&database->source_connectors, graph, database->state_directory.text);
    if (weir_database_load_settings(database, err) &&
        weir_thread_start(&database->upkeep, "weir-upkeep", keep_up, database, err))
        return database;
    weir_database_stop(database);
    weir_database_free(database);
    return NULL;
}

void weir_database_stop(weir_database *database)
{
    weir_monitor_raise(&database->lock, &database->stopping);
    weir_thread_join(&database->upkeep);
    /* A sink's template may be among the callers, and every call heeds `stopping`. */
    while (database->callers > 0)
        usleep(1000);
    weir_sinks_close(atomic_exchange(&database->sinks, NULL));
    weir_source_connectors_close(&database->source_connectors);
    weir_source_stop(database->source);
    /* This closes the procedures' producer, whose threads would otherwise last until the database is freed. */
    weir_configuration_release(database->configuration);
    database->configuration = NULL;
}

void weir_database_free(weir_database *database)
{
    weir_source_free(database->source);
    weir_functions_release(&database->functions);
    weir_arena_free(&database->watched_arena);
    free(database);
}

bool weir_database_admit(weir_database *database, weir_error *err)
{
    weir_source *source = database->source;
    return !source ||
           (weir_source_admit(source, err) && weir_source_connectors_admit(&database->source_connectors, err));
}

void weir_database_committed(weir_database *database)
{
    weir_source *source = database->source;
    if (source)
        weir_source_wake(source);
    weir_source_connectors_wake(&database->source_connectors);
}
