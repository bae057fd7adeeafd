#include "procedures/configuration.h"

#include "procedures/environment.h"

#include <stdlib.h>

static bool interpret(weir_configuration *configuration, const char *database, bool has_captured, weir_error *err)
{
    weir_arena *arena = &configuration->arena;
    weir_settings *settings = &configuration->settings;
    weir_properties resolved = {0};
    configuration->procedures_enabled = true;
    if (!weir_references_resolve(&configuration->properties, arena, &resolved, err) ||
        !weir_settings_resolve(&resolved, database, arena, settings, err) ||
        !weir_kafka_options_read(settings, arena, &configuration->options, err) ||
        !weir_settings_boolean(settings, "streams.procedures.enabled", &configuration->procedures_enabled, err) ||
        !weir_source_plan_read(settings, &configuration->options, database, has_captured, arena, &configuration->source,
                               err))
        return false;
    configuration->sinks = weir_sink_plans_read(settings, &configuration->options, database, arena, err);
    return configuration->sinks != NULL;
}

weir_configuration *weir_configuration_new(const weir_properties *properties, const char *database, bool has_captured)
{
    weir_configuration *configuration = calloc(1, sizeof *configuration);
    if (!configuration)
        return NULL;
    configuration->users = 1;
    pthread_rwlock_init(&configuration->courier_lock, NULL);
    weir_monitor_init(&configuration->lock);
    weir_error err;
    if (!weir_properties_merge(properties, &(weir_properties){0}, &configuration->arena, &configuration->properties,
                               &err)) {
        weir_configuration_release(configuration);
        return NULL;
    }
    if (!interpret(configuration, database, has_captured, &err))
        weir_configuration_spoil(configuration, &err);
    return configuration;
}

void weir_configuration_spoil(weir_configuration *configuration, const weir_error *fault)
{
    configuration->fault = *fault;
    configuration->source = weir_source_plan_held(configuration->fault.message);
    configuration->sinks = NULL;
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
