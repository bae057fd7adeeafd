#include "procedures/http_connectors.h"

#include "core/json.h"
#include "procedures/database_parts.h"
#include "sink/connector_keys.h"

/* Writes one view of a connector into the response. */
typedef bool view(weir_http_call *call, const weir_connector_entry *entry, weir_error *err);

static void put_word(weir_buffer *out, const char *name, const char *word)
{
    weir_json_put_string_member(out, name, weir_text_of(word));
}

static void put_type(weir_buffer *out, const weir_connector_entry *entry)
{
    put_word(out, "type", weir_connector_is_source(&entry->connector.config) ? "source" : "sink");
}

static bool put_config(weir_http_call *call, const weir_connector_entry *entry, weir_error *err)
{
    weir_value config;
    if (!weir_connector_show(&entry->connector, call->arena, &config, err))
        return false;
    weir_json_put(&call->out, &config);
    return true;
}

static void put_task_id(weir_buffer *out, const weir_connector_entry *entry)
{
    weir_put_u8(out, '{');
    weir_json_put_string_member(out, "connector", entry->connector.name);
    weir_put_string(out, ",\"task\":0}");
}

static bool put_info(weir_http_call *call, const weir_connector_entry *entry, weir_error *err)
{
    weir_put_u8(&call->out, '{');
    weir_json_put_string_member(&call->out, "name", entry->connector.name);
    put_type(&call->out, entry);
    weir_put_string(&call->out, ",\"tasks\":[");
    put_task_id(&call->out, entry);
    weir_put_string(&call->out, "],\"config\":");
    bool ok = put_config(call, entry, err);
    weir_put_u8(&call->out, '}');
    return ok;
}

static bool put_tasks(weir_http_call *call, const weir_connector_entry *entry, weir_error *err)
{
    weir_put_string(&call->out, "[{\"id\":");
    put_task_id(&call->out, entry);
    weir_put_string(&call->out, ",\"config\":");
    bool ok = put_config(call, entry, err);
    weir_put_string(&call->out, "}]");
    return ok;
}

static void put_state(weir_http_call *call, bool of_task, const char *state, weir_text trace)
{
    weir_put_string(&call->out, of_task ? "{\"id\":0" : "{");
    put_word(&call->out, "state", state);
    put_word(&call->out, "worker_id", call->database->graph->hostname);
    if (trace.data)
        weir_json_put_string_member(&call->out, "trace", trace);
    weir_put_u8(&call->out, '}');
}

static bool put_task_status(weir_http_call *call, const weir_connector_entry *entry, weir_error *err)
{
    weir_connector_status status;
    if (!weir_connector_get_status(call->database, entry, call->arena, &status, err))
        return false;
    put_state(call, true, status.state, status.error);
    return true;
}

/* As in Connect, a bad record fails the task and leaves the connector running. */
static bool put_status(weir_http_call *call, const weir_connector_entry *entry, weir_error *err)
{
    weir_connector_status status;
    if (!weir_connector_get_status(call->database, entry, call->arena, &status, err))
        return false;
    bool task_failed = !entry->fault.data && strcmp(status.state, "FAILED") == 0;
    weir_put_u8(&call->out, '{');
    weir_json_put_string_member(&call->out, "name", entry->connector.name);
    put_type(&call->out, entry);
    weir_put_string(&call->out, ",\"connector\":");
    put_state(call, false, task_failed ? "RUNNING" : status.state, entry->fault);
    weir_put_string(&call->out, ",\"tasks\":[");
    if (!entry->fault.data && strcmp(status.state, "STOPPED") != 0)
        put_state(call, true, status.state, status.error);
    weir_put_string(&call->out, "]}");
    return true;
}

static bool put_topics(weir_http_call *call, const weir_connector_entry *entry, weir_error *err)
{
    weir_connector_status status;
    if (!weir_connector_get_status(call->database, entry, call->arena, &status, err))
        return false;
    weir_put_u8(&call->out, '{');
    weir_json_put_name(&call->out, entry->connector.name);
    weir_put_string(&call->out, "{\"topics\":");
    weir_json_put_strings(&call->out, &status.topics);
    weir_put_string(&call->out, "}}");
    return true;
}

static bool show(weir_http_call *call, view *put, weir_error *err)
{
    weir_configuration *configuration = weir_database_configuration(call->database);
    const weir_connector_entry *entry = weir_connectors_find(&configuration->connectors, call->parts[0]);
    bool found = entry && (!call->parts[1].data || weir_text_is(call->parts[1], "0"));
    call->status = found ? call->status : 404;
    bool ok = found   ? put(call, entry, err)
              : entry ? weir_fail(err, WEIR_EDATA, "Task %s-%s not found", call->parts[0].data, call->parts[1].data)
                      : weir_fail(err, WEIR_EDATA, "Connector %s not found", call->parts[0].data);
    weir_configuration_release(configuration);
    return ok;
}

bool weir_http_connector(weir_http_call *call, weir_error *err)
{
    return show(call, put_info, err);
}

bool weir_http_connector_config(weir_http_call *call, weir_error *err)
{
    return show(call, put_config, err);
}

bool weir_http_connector_status(weir_http_call *call, weir_error *err)
{
    return show(call, put_status, err);
}

bool weir_http_tasks(weir_http_call *call, weir_error *err)
{
    return show(call, put_tasks, err);
}

bool weir_http_task_status(weir_http_call *call, weir_error *err)
{
    return show(call, put_task_status, err);
}

bool weir_http_connector_topics(weir_http_call *call, weir_error *err)
{
    return show(call, put_topics, err);
}

static bool asks(weir_http_call *call, const char *name, const char *wanted)
{
    weir_text query = call->query;
    for (weir_text value; weir_http_next_parameter(call, &query, name, &value);)
        if (weir_text_is_loosely(value, wanted))
            return true;
    return false;
}

static bool put_expanded(weir_http_call *call, const weir_connector_entry *entry, const char *name, view *put,
                         weir_error *err)
{
    if (!asks(call, "expand", name))
        return true;
    weir_json_put_name(&call->out, weir_text_of(name));
    return put(call, entry, err);
}

bool weir_http_list_connectors(weir_http_call *call, weir_error *err)
{
    weir_configuration *configuration = weir_database_configuration(call->database);
    bool expanded = asks(call, "expand", "status") || asks(call, "expand", "info");
    bool ok = true;
    weir_put_u8(&call->out, expanded ? '{' : '[');
    WEIR_EACH (entry, configuration->connectors) {
        if (weir_connectors_find(&configuration->connectors, entry->connector.name) != entry)
            continue;
        weir_json_separate(&call->out);
        weir_json_put_string(&call->out, entry->connector.name);
        weir_put_string(&call->out, expanded ? ":{" : "");
        ok = ok && put_expanded(call, entry, "status", put_status, err) &&
             put_expanded(call, entry, "info", put_info, err);
        weir_put_string(&call->out, expanded ? "}" : "");
    }
    weir_put_u8(&call->out, expanded ? '}' : ']');
    weir_configuration_release(configuration);
    return ok;
}

static bool put_connector(weir_http_call *call, const weir_connector *connector, weir_put_mode mode, weir_error *err)
{
    weir_found found;
    if (!weir_connectors_put(call->database, connector, mode, &found, err)) {
        if (found == WEIR_FOUND_FILE || (found == WEIR_FOUND_STORED && mode == WEIR_CREATE_ONLY))
            call->status = 409;
        return false;
    }
    call->status = found == WEIR_FOUND_NOTHING ? 201 : 200;
    return put_info(call, &(weir_connector_entry){.connector = *connector}, err);
}

bool weir_http_create_connector(weir_http_call *call, weir_error *err)
{
    weir_connector connector;
    return weir_connector_read_document(&call->body, WEIR_NO_TEXT, call->arena, &connector, err) &&
           put_connector(call, &connector, WEIR_CREATE_ONLY, err);
}

bool weir_http_put_connector(weir_http_call *call, weir_error *err)
{
    weir_connector connector;
    return weir_connector_read(call->parts[0], &call->body, WEIR_NO_TEXT, call->arena, &connector, err) &&
           put_connector(call, &connector, WEIR_CREATE_OR_REPLACE, err);
}

bool weir_http_delete_connector(weir_http_call *call, weir_error *err)
{
    weir_found found;
    bool ok = weir_connectors_delete(call->database, call->parts[0], &found, err);
    call->status = found == WEIR_FOUND_NOTHING ? 404 : found == WEIR_FOUND_FILE ? 409 : 204;
    return ok;
}

static bool do_pause(weir_http_call *call, const weir_connector_entry *entry, weir_error *err)
{
    call->status = 202;
    return weir_connector_order(call->database, entry, WEIR_PAUSE, err);
}

static bool do_resume(weir_http_call *call, const weir_connector_entry *entry, weir_error *err)
{
    call->status = 202;
    return weir_connector_order(call->database, entry, WEIR_RESUME, err);
}

/* It is paused as well, so that it stays idle after a restart of the server. */
static bool do_stop(weir_http_call *call, const weir_connector_entry *entry, weir_error *err)
{
    call->status = 204;
    return weir_connector_order(call->database, entry, WEIR_PAUSE, err) &&
           weir_connector_order(call->database, entry, WEIR_STOP, err);
}

static bool do_restart(weir_http_call *call, const weir_connector_entry *entry, weir_error *err)
{
    bool only_failed = asks(call, "onlyFailed", "true");
    bool answers = only_failed || asks(call, "includeTasks", "true");
    call->status = answers ? 202 : 204;
    return weir_connector_order(call->database, entry, only_failed ? WEIR_START : WEIR_RESTART, err) &&
           (!answers || put_status(call, entry, err));
}

bool weir_http_pause_connector(weir_http_call *call, weir_error *err)
{
    return show(call, do_pause, err);
}

bool weir_http_resume_connector(weir_http_call *call, weir_error *err)
{
    return show(call, do_resume, err);
}

bool weir_http_stop_connector(weir_http_call *call, weir_error *err)
{
    return show(call, do_stop, err);
}

bool weir_http_restart_connector(weir_http_call *call, weir_error *err)
{
    return show(call, do_restart, err);
}

bool weir_http_worker(weir_http_call *call, weir_error *err)
{
    weir_put_string(&call->out, "{\"version\":\"" PACKAGE_VERSION "\",\"commit\":\"weir\",\"kafka_cluster_id\":null}");
    return weir_buffer_check(&call->out, err);
}

bool weir_http_plugins(weir_http_call *call, weir_error *err)
{
    weir_put_string(&call->out,
                    "[{\"class\":\"" WEIR_SINK_CONNECTOR_CLASS "\",\"type\":\"sink\",\"version\":\"" PACKAGE_VERSION
                    "\"},{\"class\":\"" WEIR_SOURCE_CONNECTOR_CLASS
                    "\",\"type\":\"source\",\"version\":\"" PACKAGE_VERSION "\"}]");
    return weir_buffer_check(&call->out, err);
}

/* `complaint` may be NULL. */
static void put_verdict(weir_buffer *out, weir_text key, const weir_value *value, const char *complaint)
{
    weir_json_separate(out);
    weir_put_string(out, "{\"definition\":{\"type\":\"STRING\"");
    weir_json_put_string_member(out, "name", key);
    weir_put_string(out, "},\"value\":{\"recommended_values\":[],\"visible\":true");
    weir_json_put_string_member(out, "name", key);
    weir_json_put_name(out, WEIR_TEXT("value"));
    weir_json_put(out, value);
    weir_put_string(out, ",\"errors\":[");
    if (complaint)
        weir_json_put_string(out, weir_text_of(complaint));
    weir_put_string(out, "]}}");
}

/* The key that an error of weir_connector_describe() is about. Any other is put down to the class. */
static weir_text culprit_of(const weir_connector *connector, const weir_error *fault)
{
    weir_text rest = weir_text_of(fault->message);
    weir_text key;
    return weir_text_take_prefix(&rest, connector->config.items[0].origin) && weir_text_take_prefix(&rest, ": ") &&
                   weir_text_split(&rest, ':', &key)
               ? key
               : WEIR_TEXT("connector.class");
}

bool weir_http_validate(weir_http_call *call, weir_error *err)
{
    weir_text name = weir_as_text(weir_field(&call->body, "name"));
    weir_connector connector;
    weir_value config;
    weir_error fault;
    if (!weir_connector_read(name.data ? name : WEIR_TEXT("unnamed"), &call->body, WEIR_NO_TEXT, call->arena,
                             &connector, err) ||
        !weir_connector_show(&connector, call->arena, &config, err))
        return false;
    bool sound = weir_connectors_put(call->database, &connector, WEIR_TRY_ONLY, &(weir_found){0}, &fault);
    weir_text culprit = sound ? WEIR_NO_TEXT : culprit_of(&connector, &fault);
    weir_put_u8(&call->out, '{');
    weir_json_put_string_member(&call->out, "name", call->parts[0]);
    weir_json_put_integer_member(&call->out, "error_count", !sound);
    weir_put_string(&call->out, ",\"groups\":[],\"configs\":[");
    WEIR_EACH (member, config.map)
        put_verdict(&call->out, member->name, &member->value,
                    !sound && weir_text_equal(member->name, culprit) ? fault.message : NULL);
    if (!sound && !weir_members_find(config.map, culprit))
        put_verdict(&call->out, culprit, &(weir_value){0}, fault.message);
    weir_put_string(&call->out, "]}");
    return true;
}
