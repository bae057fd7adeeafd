#include "procedures/connectors.h"

#include "procedures/database_parts.h"
#include "sink/connector_keys.h"

#include <stdio.h>

const weir_connector_entry *weir_connectors_find(const weir_connectors *connectors, weir_text name)
{
    WEIR_EACH (entry, *connectors)
        if (!entry->unreadable && weir_text_equal(entry->connector.name, name))
            return entry;
    return NULL;
}

static bool has_row(const weir_flow_rows *rows, weir_text name)
{
    WEIR_EACH (row, *rows)
        if (weir_text_equal(row->name, name) && weir_text_equal(row->kind, WEIR_TEXT("source")) &&
            weir_text_is(row->state, weir_flow_state_name(WEIR_FAILED)))
            return true;
    return false;
}

bool weir_connectors_report(const weir_connectors *connectors, weir_arena *arena, weir_flow_rows *rows, weir_error *err)
{
    WEIR_EACH (entry, *connectors) {
        bool is_source = weir_connector_is_source(&entry->connector.config);
        if (!entry->fault.data || (is_source && has_row(rows, entry->connector.name)))
            continue;
        weir_flow_row row = {.name = weir_arena_copy(arena, entry->connector.name),
                             .kind = weir_text_of(is_source ? "source" : "sink"),
                             .state = weir_text_of(weir_flow_state_name(WEIR_FAILED)),
                             .last_error = weir_arena_copy(arena, entry->fault),
                             .errors = 1,
                             .details = weir_map_of(NULL, 0)};
        if (!row.name.data || !row.last_error.data || !WEIR_PUSH(arena, *rows, row))
            return weir_fail_memory(err);
    }
    return true;
}

typedef struct {
    const weir_connectors *present, *earlier;
} lists;

static const char *explain_absence(const void *context, weir_text name)
{
    const lists *both = context;
    const weir_connector_entry *entry = weir_connectors_find(both->present, name);
    if (entry)
        return entry->fault.data;
    const weir_connector_entry *before = both->earlier ? weir_connectors_find(both->earlier, name) : NULL;
    if (before && !before->connector.file.data)
        return NULL;
    /* It may be in the file that cannot be read. */
    WEIR_EACH (each, *both->present)
        if (each->unreadable)
            return each->fault.data;
    return NULL;
}

bool weir_connectors_adopt_sources(weir_database *database, const weir_connectors *connectors,
                                   const weir_connectors *earlier, weir_error *err)
{
    weir_arena arena = {0};
    weir_source_plans plans = {0};
    bool ok = true;
    WEIR_EACH (entry, *connectors)
        ok = ok && (!entry->source || WEIR_PUSH(&arena, plans, entry->source) || weir_fail_memory(err));
    ok = ok && weir_source_connectors_adopt(&database->source_connectors, &plans, explain_absence,
                                            &(lists){connectors, earlier}, err);
    weir_arena_free(&arena);
    return ok;
}

/* A stored one is found even if a file has taken its name since, so that it can be deleted. */
static const weir_connector_entry *look_for(const weir_database *database, weir_text name, weir_found *found)
{
    const weir_connector_entry *match = NULL;
    WEIR_EACH (entry, database->configuration->connectors)
        if (!entry->unreadable && weir_text_equal(entry->connector.name, name))
            match = entry;
    *found = !match ? WEIR_FOUND_NOTHING : match->connector.file.data ? WEIR_FOUND_FILE : WEIR_FOUND_STORED;
    return match;
}

static bool may_change(const weir_connector_entry *entry, weir_error *err)
{
    return !entry || !entry->connector.file.data ||
           weir_fail(err, WEIR_EDATA, "Connector %s comes from %s. Change it there", entry->connector.name.data,
                     entry->connector.file.data);
}

/* Either may be NULL. */
static bool replace(weir_database *database, const weir_connector_entry *old, const weir_connector *new,
                    weir_arena *arena, weir_error *err)
{
    weir_connectors changed = {0};
    bool ok = true;
    WEIR_EACH (entry, database->configuration->connectors)
        ok = ok && (entry == old || WEIR_PUSH(arena, changed, *entry));
    if (!ok || (new && !WEIR_PUSH(arena, changed, (weir_connector_entry){.connector = *new})))
        return weir_fail_memory(err);
    return weir_connectors_store(database, &changed, err) && weir_database_change_connectors(database, &changed, err);
}

static bool is_masked(const weir_property *property)
{
    return weir_text_is(property->value, WEIR_MASK) && !weir_connector_key_is_remote(property->key);
}

/* Whether each of a's settings that could decide where a secret goes is the same in b, or masked. */
static bool goes_to_same_peers(const weir_properties *a, const weir_properties *b)
{
    WEIR_EACH (property, *a) {
        const weir_property *other = weir_properties_find(b, property->key);
        bool matters =
            weir_connector_client_property(property->key).data || weir_text_contains(property->key, "onverter");
        if (matters &&
            !(other && (is_masked(property) || is_masked(other) ||
                        (!weir_connector_holds_secret(property) && weir_text_equal(property->value, other->value)))))
            return false;
    }
    return true;
}

/* Tools fetch a configuration, edit it and put it back, masks and all. */
static bool unmask(weir_connector *connector, const weir_connector_entry *old, weir_arena *arena, weir_error *err)
{
    const weir_properties given = connector->config;
    const weir_properties *earlier = old ? &old->connector.config : NULL;
    bool same = earlier && goes_to_same_peers(&given, earlier) && goes_to_same_peers(earlier, &given);
    connector->config = (weir_properties){0};
    WEIR_EACH (property, given) {
        const weir_property *kept = !is_masked(property) ? property
                                    : same               ? weir_properties_find(earlier, property->key)
                                                         : NULL;
        if (!kept)
            return weir_fail(err, WEIR_EDATA,
                             "%s: %s: give the secret itself. Its mask will do only while the settings of the Kafka "
                             "client and the converters stay as they are",
                             property->origin, property->key.data);
        if (!WEIR_PUSH(arena, connector->config, *kept))
            return weir_fail_memory(err);
    }
    return true;
}

bool weir_connectors_put(weir_database *database, const weir_connector *connector, weir_put_mode mode,
                         weir_found *found, weir_error *err)
{
    WEIR_LOCKED(&database->changing);
    const weir_connector_entry *old = look_for(database, connector->name, found);
    if (old && mode == WEIR_CREATE_ONLY)
        return weir_fail(err, WEIR_EDATA, "Connector %s already exists", connector->name.data);
    weir_arena arena = {0};
    weir_connector whole = *connector;
    bool ok = (mode == WEIR_TRY_ONLY || may_change(old, err)) &&
              unmask(&whole, *found == WEIR_FOUND_STORED ? old : NULL, &arena, err) &&
              weir_configuration_try(database->configuration, &whole, database->graph, err) &&
              (mode == WEIR_TRY_ONLY || replace(database, old, &whole, &arena, err));
    weir_arena_free(&arena);
    return ok;
}

bool weir_connectors_delete(weir_database *database, weir_text name, weir_found *found, weir_error *err)
{
    WEIR_LOCKED(&database->changing);
    const weir_connector_entry *old = look_for(database, name, found);
    weir_arena arena = {0};
    bool ok = (old || weir_fail(err, WEIR_EDATA, "Connector %.*s not found", WEIR_SHOW(name))) &&
              may_change(old, err) && replace(database, old, NULL, &arena, err);
    weir_arena_free(&arena);
    return ok;
}

typedef struct {
    char text[256];
} sinks_name;

static sinks_name name_for_sinks(const weir_connector_entry *entry)
{
    sinks_name name;
    snprintf(name.text, sizeof name.text, "%s/", entry->connector.name.data);
    return name;
}

/* A source has no state between paused and running, so a stop is only the pause that comes with it. */
static bool order_source(weir_database *database, weir_text name, weir_sink_order order, weir_error *err)
{
    weir_source *source = weir_source_connectors_borrow(&database->source_connectors, name, err);
    if (!source)
        return false;
    bool ok = order == WEIR_RESTART || order == WEIR_START ? weir_source_restart(source, order == WEIR_START, err)
                                                           : weir_source_pause(source, order != WEIR_RESUME, err);
    weir_source_connectors_return(&database->source_connectors);
    return ok;
}

static bool get_source_status(weir_database *database, const weir_connector_entry *entry, weir_arena *arena,
                              weir_connector_status *status, weir_error *err)
{
    weir_flow_rows rows = {0};
    weir_text topic = entry->source->connector->query.topic;
    bool ok = !topic.data || WEIR_PUSH(arena, status->topics, topic);
    WEIR_EACH (route, entry->source->routes.all)
        ok = ok && WEIR_PUSH(arena, status->topics, (*route)->topic);
    if (!(ok || weir_fail_memory(err)) ||
        !weir_source_connectors_report(&database->source_connectors, arena, &rows, err))
        return false;
    WEIR_EACH (row, rows) {
        if (!weir_text_equal(row->name, entry->connector.name))
            continue;
        bool retrying = weir_text_is(row->state, weir_flow_state_name(WEIR_RETRYING));
        status->state = retrying ? weir_flow_state_name(WEIR_RUNNING) : row->state.data;
        status->error =
            retrying || weir_text_is(row->state, weir_flow_state_name(WEIR_FAILED)) ? row->last_error : WEIR_NO_TEXT;
    }
    return true;
}

bool weir_connector_order(weir_database *database, const weir_connector_entry *entry, weir_sink_order order,
                          weir_error *err)
{
    if (entry->fault.data || !database->sinks)
        return weir_fail(err, WEIR_EDATA, "connector %s cannot run: %.*s", entry->connector.name.data,
                         WEIR_ALL(entry->fault));
    if (entry->source)
        return order_source(database, entry->connector.name, order, err);
    return weir_sinks_order(database->sinks, weir_text_of(name_for_sinks(entry).text), order, err);
}

bool weir_connector_get_status(weir_database *database, const weir_connector_entry *entry, weir_arena *arena,
                               weir_connector_status *status, weir_error *err)
{
    /* The first that any of its sinks is in stands for all. */
    static const weir_flow_state ranks[] = {WEIR_FAILED, WEIR_RETRYING, WEIR_RUNNING, WEIR_PAUSED, WEIR_STOPPED};
    weir_sink_views views = {0};
    *status = (weir_connector_status){.state = weir_flow_state_name(entry->fault.data ? WEIR_FAILED : WEIR_STOPPED),
                                      .error = entry->fault};
    if (entry->source)
        return get_source_status(database, entry, arena, status, err);
    if (database->sinks &&
        !weir_sinks_view(database->sinks, weir_text_of(name_for_sinks(entry).text), arena, &views, err))
        return false;
    size_t best = WEIR_COUNT(ranks);
    WEIR_EACH (sink, views) {
        WEIR_EACH (topic, sink->description.topics)
            if (!WEIR_PUSH(arena, status->topics, *topic))
                return weir_fail_memory(err);
        for (size_t i = 0; i < best; i++) {
            if (!weir_text_is(sink->status.state, weir_flow_state_name(ranks[i])))
                continue;
            best = i;
            status->state = weir_flow_state_name(ranks[i] == WEIR_RETRYING ? WEIR_RUNNING : ranks[i]);
            status->error =
                ranks[i] == WEIR_FAILED || ranks[i] == WEIR_RETRYING ? sink->status.last_error : WEIR_NO_TEXT;
        }
    }
    return true;
}
