/* streams.configuration.* */
#include "procedures/environment.h"
#include "procedures/procedure.h"

#define NAMED_VALUES "name:STRING value:ANY"

enum { MAX_CHANGES = 10000 };

static bool yield_settings(weir_call *call)
{
    weir_configuration *configuration = weir_database_configuration(call->database);
    WEIR_EACH (property, configuration->properties) {
        bool masked = weir_property_is_secret(property) && !weir_is_reference(property);
        if (!weir_property_is_stray(property))
            weir_yield_named(call, property->key.data, weir_string(masked ? WEIR_TEXT("********") : property->value));
    }
    weir_configuration_release(configuration);
    return true;
}

static bool add_change(weir_call *call, weir_properties *changes, weir_text key, const weir_value *value)
{
    weir_property change = {.key = weir_arena_copy(&call->arena, weir_text_trim(key)),
                            .origin = "streams.configuration.set"};
    if (value) {
        weir_text spelling = weir_value_spelling(value, &call->arena);
        change.value = spelling.data ? weir_arena_copy(&call->arena, weir_text_trim(spelling)) : spelling;
    }
    if (!change.key.data || (value && !change.value.data))
        return weir_fail_memory(call->err);
    if (value && value->kind == WEIR_NULL)
        return weir_fail(call->err, WEIR_EDATA, "%s is null. To remove a setting, call streams.configuration.remove",
                         change.key.data);
    if (strlen(change.key.data) != change.key.size || (value && strlen(change.value.data) != change.value.size))
        return weir_fail(call->err, WEIR_EDATA, "a setting cannot hold the character U+0000");
    if (changes->count >= MAX_CHANGES)
        return weir_fail(call->err, WEIR_EDATA, "at most %d settings can be changed at once", MAX_CHANGES);
    return weir_properties_find(changes, change.key) || WEIR_PUSH(&call->arena, *changes, change) ||
           weir_fail_memory(call->err);
}

static bool apply(weir_call *call, const weir_properties *changes)
{
    bool save = true;
    if (changes->count == 0)
        return weir_fail(call->err, WEIR_EDATA, "no settings were given");
    return weir_options_check(&call->arguments[1], (const char *const[]){"save", NULL}, call->err) &&
           weir_option_boolean(&call->arguments[1], "save", &save, call->err) &&
           weir_database_change_settings(call->database, changes, save, call->err) && yield_settings(call);
}

static bool set_settings(weir_call *call)
{
    weir_properties changes = {0};
    weir_members given = weir_as_members(&call->arguments[0]);
    WEIR_EACH (member, given)
        if (!add_change(call, &changes, member->name, &member->value))
            return false;
    return apply(call, &changes);
}

static bool remove_settings(weir_call *call)
{
    weir_properties changes = {0};
    weir_list given = weir_as_list(&call->arguments[0]);
    WEIR_EACH (key, given)
        if (!add_change(call, &changes, weir_as_text(key), NULL))
            return false;
    return apply(call, &changes);
}

static bool yield_watcher(weir_call *call)
{
    weir_yield_named(call, "status", weir_string(weir_text_of(call->database->watching ? "RUNNING" : "STOPPED")));
    return true;
}

static bool start_watcher(weir_call *call)
{
    call->database->watching = true;
    return yield_watcher(call);
}

static bool stop_watcher(weir_call *call)
{
    call->database->watching = false;
    return yield_watcher(call);
}

const weir_procedure weir_configuration_procedures[] = {
    {"streams.configuration.get", "", NAMED_VALUES, "The settings in force, with secrets masked.", WEIR_FOR_ADMINS,
     yield_settings},
    {"streams.configuration.set", "properties:MAP config:MAP?", NAMED_VALUES,
     "Changes settings at once, and saves them in streams.conf unless config has save: false.", WEIR_FOR_ADMINS,
     set_settings},
    {"streams.configuration.remove", "keys:STRINGS config:MAP?", NAMED_VALUES,
     "Removes settings at once, and from streams.conf unless config has save: false.", WEIR_FOR_ADMINS,
     remove_settings},
    {"streams.configuration.status", "", NAMED_VALUES, "Whether streams.conf is being watched for edits.",
     WEIR_FOR_ADMINS, yield_watcher},
    {"streams.configuration.start", "", NAMED_VALUES, "Watches streams.conf for edits.", WEIR_FOR_ADMINS,
     start_watcher},
    {"streams.configuration.stop", "", NAMED_VALUES, "Stops watching streams.conf for edits.", WEIR_FOR_ADMINS,
     stop_watcher},
    {0},
};
