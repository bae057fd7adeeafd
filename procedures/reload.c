/* How settings come into force: at the start, from an edited file, or from a procedure. */
#include "procedures/database_parts.h"
#include "procedures/descriptors.h"
#include "procedures/environment.h"
#include "procedures/privileges.h"

#include <unistd.h>

static uint64_t fingerprint(const weir_database *database)
{
    uint64_t sum = 0;
    WEIR_EACH (path, database->watched)
        sum = weir_file_fingerprint(path->data, sum);
    return sum;
}

/* `unreadable`, if given, is why the properties are not all. */
static weir_configuration *configuration_of(weir_database *database, const weir_properties *properties,
                                            const weir_error *unreadable, const weir_connectors *connectors,
                                            weir_error *err)
{
    database->had_connectors |= connectors->count > 0;
    weir_source_past past = {database->source && weir_source_has_captured(database->source), database->had_connectors};
    weir_configuration *configuration = weir_configuration_new(
        properties, weir_path_parent(database->settings_file.text).text, database->graph->database, past);
    if (configuration && unreadable) {
        configuration->unreadable = true;
        weir_configuration_spoil(configuration, unreadable);
    }
    if (configuration && weir_configuration_add_connectors(configuration, connectors, database->graph->database))
        return configuration;
    weir_configuration_release(configuration);
    (void)weir_fail_memory(err);
    return NULL;
}

static bool add_environment(const weir_properties *written, weir_arena *arena, weir_properties *all, weir_error *err)
{
    weir_properties variables = {0};
    return weir_environment_read(environ, arena, &variables, err) &&
           weir_properties_merge(written, &variables, arena, all, err);
}

static weir_configuration *read_files(weir_database *database, weir_error *err)
{
    const char *path = database->settings_file.text;
    weir_arena arena = {0};
    weir_properties written = {0};
    weir_properties all = {0};
    weir_error fault;
    /* Taken first, so that an edit during the reading is read again. */
    database->loaded_files = fingerprint(database);
    size_t known = database->watched.count;
    weir_arena_reset(&database->watched_arena);
    database->watched = (weir_texts){0};
    bool ok =
        weir_file_exists(path)
            ? weir_properties_load(path, &database->watched_arena, &written, &database->watched, &fault)
            : WEIR_PUSH(&database->watched_arena, database->watched, weir_text_of(path)) || weir_fail_memory(&fault);
    ok = ok && weir_descriptors_list(&written, weir_path_parent(path).text, &database->watched_arena,
                                     &database->watched, &fault);
    if (database->watched.count != known)
        database->loaded_files = fingerprint(database);
    ok = ok && add_environment(&written, &arena, &all, &fault);
    weir_connectors connectors = database->configuration ? database->configuration->connectors : (weir_connectors){0};
    weir_configuration *configuration =
        database->configuration || weir_connectors_load(database, &arena, &connectors, err)
            ? configuration_of(database, &all, ok ? NULL : &fault, &connectors, err)
            : NULL;
    weir_arena_free(&arena);
    return configuration;
}

static bool open_flows(weir_database *database, weir_error *err)
{
    if (!database->source)
        database->source = weir_source_open(database->graph, database->state_directory.text,
                                            &(weir_source_role){NULL, true, &database->source_connectors.capture}, err);
    if (!database->source)
        return false;
    if (!database->sinks)
        database->sinks = weir_sinks_open(database->graph, database->state_directory.text);
    return database->sinks || weir_fail_memory(err);
}

static bool was_warned_of(const weir_configuration *earlier, weir_text warning)
{
    return earlier && weir_texts_contain(&earlier->settings.warnings, warning);
}

static bool put_in_force(weir_database *database, weir_configuration *configuration, weir_error *err)
{
    weir_configuration *earlier = database->configuration;
    WEIR_EACH (warning, configuration->settings.warnings)
        if (!was_warned_of(earlier, *warning))
            weir_report(database->graph, WEIR_WARNING, "%s", warning->data);
    if (!weir_functions_adopt(&database->functions, database->graph, &configuration->properties,
                              weir_path_parent(database->settings_file.text).text, err))
        return false;
    bool has_flows = database->source || configuration->fault.code || configuration->settings.all.count > 0 ||
                     configuration->connectors.count > 0 || configuration->settings.unknown_source_key;
    if (has_flows && (!open_flows(database, err) ||
                      !weir_connectors_adopt_sources(database, &configuration->connectors,
                                                     earlier ? &earlier->connectors : NULL, err) ||
                      !weir_source_adopt(database->source, &configuration->source, err)))
        return false;
    /* A sink's template may call a procedure as soon as it starts. */
    weir_monitor_lock(&database->lock);
    database->configuration = weir_configuration_retain(configuration);
    weir_monitor_unlock(&database->lock);
    weir_configuration_release(earlier);
    return !has_flows || !configuration->sinks || weir_sinks_adopt(database->sinks, configuration->sinks, err);
}

static bool spares_connectors(const weir_configuration *present, const weir_configuration *changed, weir_error *err)
{
    for (size_t i = 0; i < changed->connectors.count; i++)
        if (changed->connectors.items[i].fault.data && !present->connectors.items[i].fault.data)
            return weir_fail(err, WEIR_EDATA, "%s", changed->connectors.items[i].fault.data);
    return true;
}

static bool is_sound(const weir_database *database, const weir_configuration *configuration, weir_error *err)
{
    *err = configuration->fault;
    return !err->code && spares_connectors(database->configuration, configuration, err) &&
           weir_sink_plans_check(configuration->sinks, database->graph, err);
}

bool weir_database_load_settings(weir_database *database, weir_error *err)
{
    WEIR_LOCKED(&database->changing);
    if (weir_source_has_state(database->state_directory.text) && !open_flows(database, err))
        return false;
    weir_configuration *configuration = read_files(database, err);
    bool ok = configuration && put_in_force(database, configuration, err);
    weir_configuration_release(configuration);
    return ok;
}

static void note_refusal(weir_database *database, const weir_error *cause)
{
    WEIR_LOCKED(&database->lock);
    database->refused_change = *cause;
}

void weir_database_watch_settings(weir_database *database)
{
    WEIR_LOCKED(&database->changing);
    uint64_t present = fingerprint(database);
    /* An editor may be halfway through writing. */
    bool at_rest = present == database->sighted_files;
    database->sighted_files = present;
    if (present == database->loaded_files || !at_rest)
        return;
    weir_error err;
    weir_configuration *configuration = read_files(database, &err);
    if (configuration && is_sound(database, configuration, &err) && put_in_force(database, configuration, &err)) {
        note_refusal(database, &(weir_error){0});
        weir_report(database->graph, WEIR_INFO, "the changed settings are in force");
    } else {
        weir_error_prefix(&err, "the changed settings were refused, and the earlier ones stay");
        note_refusal(database, &err);
        weir_report(database->graph, WEIR_ERROR, "%s", err.message);
    }
    weir_configuration_release(configuration);
}

static bool come_from_the_file(const weir_properties *present, const weir_properties *changes, weir_error *err)
{
    WEIR_EACH (change, *changes) {
        const weir_property *property = weir_properties_find(present, change->key);
        weir_text origin = weir_text_of(property ? property->origin : NULL);
        if (property && !weir_text_take_prefix(&origin, "streams.conf,"))
            return weir_fail(err, WEIR_EDATA, "%s comes from %s. Change it there, or use {save: false}",
                             change->key.data, property->origin);
    }
    return true;
}

static bool may_be_made(const weir_database *database, const weir_properties *present, const weir_properties *changes,
                        weir_error *err)
{
    WEIR_EACH (entry, database->configuration->connectors)
        if (!weir_changes_spare_connector(present, changes, &entry->connector.config, err))
            return false;
    return weir_changes_check(present, changes, err);
}

/* What is saved will meet the stored settings, and so any credential that an unsaved change has set aside. */
static bool may_be_saved(const weir_database *database, const weir_properties *changes, weir_error *err)
{
    const char *path = database->settings_file.text;
    weir_arena arena = {0};
    weir_properties written = {0};
    weir_properties stored = {0};
    bool ok = (!weir_file_exists(path) || weir_properties_load(path, &arena, &written, &(weir_texts){0}, err)) &&
              add_environment(&written, &arena, &stored, err) && come_from_the_file(&stored, changes, err) &&
              may_be_made(database, &stored, changes, err);
    weir_arena_free(&arena);
    return ok;
}

static bool save_changes(weir_database *database, const weir_properties *changes, weir_error *err)
{
    const char *path = database->settings_file.text;
    /* An edit that is not in force yet must still be noticed. */
    bool in_force = fingerprint(database) == database->loaded_files && !database->refused_change.code;
    weir_buffer content = {0};
    weir_buffer edited = {0};
    bool ok = may_be_saved(database, changes, err) &&
              (!weir_file_exists(path) || weir_file_read(path, 16 * WEIR_MIB, &content, err)) &&
              weir_properties_edit(weir_buffer_text(&content), changes, &edited, err) &&
              weir_file_replace(path, weir_buffer_text(&edited), err);
    weir_buffer_free(&content);
    weir_buffer_free(&edited);
    if (in_force)
        database->loaded_files = fingerprint(database);
    return ok;
}

bool weir_database_change_settings(weir_database *database, const weir_properties *changes, bool save, weir_error *err)
{
    WEIR_LOCKED(&database->changing);
    const weir_configuration *present = database->configuration;
    if (present->unreadable)
        return weir_fail(err, WEIR_EDATA, "streams.conf must be mended first: %s", present->fault.message);
    weir_arena arena = {0};
    weir_properties merged = {0};
    weir_configuration *configuration =
        may_be_made(database, &present->properties, changes, err) &&
                weir_properties_merge(&present->properties, changes, &arena, &merged, err)
            ? configuration_of(database, &merged, NULL, &present->connectors, err)
            : NULL;
    bool ok = configuration && is_sound(database, configuration, err) &&
              (!save || save_changes(database, changes, err)) && put_in_force(database, configuration, err);
    weir_configuration_release(configuration);
    weir_arena_free(&arena);
    return ok;
}

bool weir_database_change_connectors(weir_database *database, const weir_connectors *connectors, weir_error *err)
{
    const weir_configuration *present = database->configuration;
    weir_configuration *configuration =
        configuration_of(database, &present->properties, present->fault.code ? &present->fault : NULL, connectors, err);
    if (configuration)
        configuration->unreadable = present->unreadable;
    /* A secret's file may have gone since the settings were read. */
    bool ok = configuration &&
              (present->fault.code || !configuration->fault.code ||
               weir_fail(err, WEIR_EFATAL, "%s", configuration->fault.message)) &&
              put_in_force(database, configuration, err);
    weir_configuration_release(configuration);
    return ok;
}
