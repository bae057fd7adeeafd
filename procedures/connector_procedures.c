/* streams.connector.* */
#include "procedures/procedure.h"

#define CONNECTOR_ROW "name:STRING state:STRING error:STRING file:STRING config:MAP warnings:STRINGS"

static bool yield_connector(weir_call *call, const weir_connector_entry *entry)
{
    weir_connector_status status;
    weir_value config;
    weir_value warnings = weir_list_of(WEIR_NEW(&call->arena, weir_value, entry->warnings.count), 0);
    if (!(warnings.list.items || weir_fail_memory(call->err)) ||
        !weir_connector_get_status(call->database, entry, &call->arena, &status, call->err) ||
        !weir_connector_show(&entry->connector, &call->arena, &config, call->err))
        return false;
    WEIR_EACH (warning, entry->warnings)
        warnings.list.items[warnings.list.count++] = weir_string(*warning);
    weir_value outputs[] = {weir_string(entry->connector.name),
                            weir_string(weir_text_of(status.state)),
                            weir_string(status.error),
                            weir_string(entry->connector.file),
                            config,
                            warnings};
    for (size_t i = 0; i < WEIR_COUNT(outputs); i++)
        weir_yield(call, outputs[i]);
    return true;
}

static weir_text name_of(const weir_call *call)
{
    weir_text name = weir_text_trim(weir_as_text(&call->arguments[0]));
    return name.data ? name : WEIR_TEXT("");
}

static const weir_connector_entry *find(const weir_call *call, const weir_configuration *configuration)
{
    const weir_connector_entry *entry = weir_connectors_find(&configuration->connectors, name_of(call));
    if (!entry)
        weir_error_set(call->err, WEIR_EDATA, "there is no connector named \"%.*s\"", WEIR_SHOW(name_of(call)));
    return entry;
}

/* From the configuration as it is now, which the call may have changed. */
static bool get(weir_call *call)
{
    weir_configuration *configuration = weir_database_configuration(call->database);
    const weir_connector_entry *entry = find(call, configuration);
    bool ok = entry && yield_connector(call, entry);
    weir_configuration_release(configuration);
    return ok;
}

static bool list(weir_call *call)
{
    WEIR_EACH (entry, call->configuration->connectors)
        if (!entry->unreadable && !yield_connector(call, entry))
            return false;
    return true;
}

static bool put(weir_call *call)
{
    weir_connector connector;
    return weir_connector_read(name_of(call), &call->arguments[1], WEIR_NO_TEXT, &call->arena, &connector, call->err) &&
           weir_connectors_put(call->database, &connector, WEIR_CREATE_OR_REPLACE, &(weir_found){0}, call->err) &&
           get(call);
}

static bool delete_connector(weir_call *call)
{
    return weir_connectors_delete(call->database, name_of(call), &(weir_found){0}, call->err);
}

static bool give_order(weir_call *call, weir_sink_order order)
{
    const weir_connector_entry *entry = find(call, call->configuration);
    return entry && weir_connector_order(call->database, entry, order, call->err) && yield_connector(call, entry);
}

static bool pause_connector(weir_call *call)
{
    return give_order(call, WEIR_PAUSE);
}

static bool resume(weir_call *call)
{
    return give_order(call, WEIR_RESUME);
}

static bool restart(weir_call *call)
{
    return give_order(call, WEIR_RESTART);
}

enum { FLAGS = WEIR_FOR_ADMINS | WEIR_GATED };

const weir_procedure weir_connector_procedures[] = {
    {"streams.connector.put", "name:STRING config:MAP", CONNECTOR_ROW,
     "Creates or replaces a connector, from a configuration of the Neo4j Connector for Kafka.", FLAGS, put},
    {"streams.connector.get", "name:STRING", CONNECTOR_ROW, "A connector, with its secrets masked.", FLAGS, get},
    {"streams.connector.list", "", CONNECTOR_ROW, "Every connector, with its secrets masked.", FLAGS, list},
    {"streams.connector.delete", "name:STRING", "", "Deletes a connector. Its offsets are kept.", FLAGS,
     delete_connector},
    {"streams.connector.pause", "name:STRING", CONNECTOR_ROW, "Pauses a connector, through restarts too.", FLAGS,
     pause_connector},
    {"streams.connector.resume", "name:STRING", CONNECTOR_ROW, "Ends a connector's pause.", FLAGS, resume},
    {"streams.connector.restart", "name:STRING", CONNECTOR_ROW, "Stops and starts a connector.", FLAGS, restart},
    {0},
};
