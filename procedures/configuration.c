#include "procedures/configuration.h"

#include "procedures/descriptors.h"
#include "procedures/environment.h"
#include "procedures/source_connector.h"
#include "sink/connector_keys.h"

#include <stdlib.h>

static bool interpret(weir_configuration *configuration, const char *folder, const char *database,
                      weir_source_past past, weir_error *err)
{
    weir_arena *arena = &configuration->arena;
    weir_settings *settings = &configuration->settings;
    weir_properties resolved = {0};
    configuration->procedures_enabled = true;
    if (!weir_references_resolve(&configuration->properties, arena, &resolved, err) ||
        !weir_settings_resolve(&resolved, database, arena, settings, err) ||
        !weir_descriptors_resolve(settings, folder, arena, err) ||
        !weir_kafka_options_read(settings, arena, &configuration->options, err) ||
        !weir_settings_boolean(settings, "streams.procedures.enabled", &configuration->procedures_enabled, err) ||
        !weir_source_plan_read(settings, &configuration->options, database, past, arena, &configuration->source, err))
        return false;
    configuration->sinks = weir_sink_plans_read(settings, &configuration->options, database, arena, err);
    return configuration->sinks != NULL;
}

weir_configuration *weir_configuration_new(const weir_properties *properties, const char *folder, const char *database,
                                           weir_source_past past)
{
    weir_configuration *configuration = calloc(1, sizeof *configuration);
    if (!configuration)
        return NULL;
    configuration->users = 1;
    pthread_rwlock_init(&configuration->courier_lock, NULL);
    weir_monitor_init(&configuration->lock);
    weir_error err;
    configuration->registrar = weir_registrar_new();
    if (!configuration->registrar || !weir_properties_merge(properties, &(weir_properties){0}, &configuration->arena,
                                                            &configuration->properties, &err)) {
        weir_configuration_release(configuration);
        return NULL;
    }
    if (!interpret(configuration, folder, database, past, &err))
        weir_configuration_spoil(configuration, &err);
    return configuration;
}

void weir_configuration_spoil(weir_configuration *configuration, const weir_error *fault)
{
    configuration->fault = *fault;
    configuration->source = weir_source_plan_held(configuration->fault.message);
    configuration->sinks = NULL;
}

static bool describe(const weir_configuration *configuration, const weir_connector *connector, const char *database,
                     weir_arena *arena, weir_descriptions *sinks, weir_connector_entry *entry, weir_error *err)
{
    weir_worker worker = {&configuration->settings, &configuration->options, database};
    if (configuration->fault.code)
        return weir_fail(err, WEIR_EFATAL, "streams.conf must be mended first: %s", configuration->fault.message);
    if (!weir_connector_is_source(&connector->config))
        return weir_connector_describe(connector, &worker, arena, sinks, &entry->warnings, err);
    entry->source =
        weir_source_connector_describe(connector, &worker, &configuration->source, arena, &entry->warnings, err);
    return entry->source != NULL;
}

static bool copy_text(weir_text *text, weir_arena *arena)
{
    return !text->data || (*text = weir_arena_copy(arena, *text)).data;
}

static bool add_connector(weir_configuration *configuration, const weir_connector_entry *given, const char *database)
{
    weir_arena *arena = &configuration->arena;
    weir_connector_entry entry = {.connector = {.name = given->connector.name, .file = given->connector.file},
                                  .unreadable = given->unreadable,
                                  .fault = given->unreadable ? given->fault : WEIR_NO_TEXT};
    weir_connector *connector = &entry.connector;
    weir_error err;
    if (!copy_text(&connector->name, arena) || !copy_text(&connector->file, arena) ||
        !weir_properties_merge(&given->connector.config, &(weir_properties){0}, arena, &connector->config, &err))
        return false;
    const weir_connector_entry *namesake = weir_connectors_find(&configuration->connectors, connector->name);
    if (namesake)
        weir_error_set(&err, WEIR_EDATA, "%.*s already has a connector of this name",
                       WEIR_ALL(namesake->connector.file));
    if (!entry.unreadable &&
        (namesake || !describe(configuration, connector, database, arena,
                               configuration->sinks ? &configuration->sinks->all : NULL, &entry, &err)))
        entry.fault = weir_text_of(err.message);
    bool ok = copy_text(&entry.fault, arena) && WEIR_PUSH(arena, configuration->connectors, entry) &&
              (!entry.fault.data || WEIR_PUSH(arena, configuration->settings.warnings, entry.fault));
    WEIR_EACH (warning, entry.warnings)
        ok = ok && WEIR_PUSH(arena, configuration->settings.warnings, *warning);
    return ok;
}

bool weir_configuration_add_connectors(weir_configuration *configuration, const weir_connectors *connectors,
                                       const char *database)
{
    WEIR_EACH (entry, *connectors)
        if (!add_connector(configuration, entry, database))
            return false;
    return true;
}

bool weir_configuration_try(const weir_configuration *configuration, const weir_connector *connector,
                            const weir_graph *graph, weir_error *err)
{
    weir_arena arena = {0};
    weir_descriptions sinks = {0};
    bool ok = true;
    for (size_t i = 0; configuration->sinks && i < configuration->sinks->all.count; i++) {
        const weir_description *sink = &configuration->sinks->all.items[i];
        const weir_connector_entry *owner = weir_connectors_find(&configuration->connectors, sink->connector);
        bool replaced = weir_text_equal(sink->connector, connector->name) ||
                        (owner && connector->file.data && weir_text_equal(owner->connector.file, connector->file));
        ok = ok && (replaced || WEIR_PUSH(&arena, sinks, *sink) || weir_fail_memory(err));
    }
    size_t others = sinks.count;
    weir_connector_entry trial = {0};
    ok = ok && describe(configuration, connector, graph->database, &arena, &sinks, &trial, err) &&
         (!trial.source || weir_source_connector_check(connector, trial.source, graph, err));
    for (size_t i = others; ok && i < sinks.count; i++)
        ok = weir_description_check(&sinks.items[i], graph, err);
    weir_arena_free(&arena);
    return ok;
}

weir_configuration *weir_configuration_retain(weir_configuration *configuration)
{
    configuration->users++;
    return configuration;
}

void weir_configuration_release(weir_configuration *configuration)
{
    if (!configuration || --configuration->users > 0)
        return;
    weir_courier_free(configuration->courier);
    weir_registrar_free(configuration->registrar);
    pthread_rwlock_destroy(&configuration->courier_lock);
    weir_arena_free(&configuration->partitions_arena);
    weir_arena_free(&configuration->arena);
    free(configuration);
}

static bool has_sound_courier(const weir_configuration *configuration)
{
    return configuration->courier && !weir_courier_is_spent(configuration->courier);
}

weir_client *weir_configuration_borrow_courier(weir_configuration *configuration, weir_error *err)
{
    pthread_rwlock_rdlock(&configuration->courier_lock);
    while (!has_sound_courier(configuration)) {
        pthread_rwlock_unlock(&configuration->courier_lock);
        pthread_rwlock_wrlock(&configuration->courier_lock);
        if (!has_sound_courier(configuration)) {
            weir_courier_free(configuration->courier);
            configuration->courier = weir_courier_new(&configuration->options, WEIR_COURIER_TIMEOUT_MS, err);
        }
        bool made = configuration->courier != NULL;
        pthread_rwlock_unlock(&configuration->courier_lock);
        if (!made)
            return NULL;
        pthread_rwlock_rdlock(&configuration->courier_lock);
    }
    return configuration->courier;
}

void weir_configuration_return_courier(weir_configuration *configuration)
{
    pthread_rwlock_unlock(&configuration->courier_lock);
}
