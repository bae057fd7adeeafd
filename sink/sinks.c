#include "sink/sinks.h"

#include "sink/pauses.h"
#include "sink/sink.h"

#include <stdlib.h>

typedef struct {
    weir_sink **items;
    size_t count;
} sink_list;

struct weir_sinks {
    weir_commons commons;
    weir_monitor control; /* held to change the list, the pauses or any sink */
    weir_monitor listing; /* held as well to change the list, so that the status need not wait for a sink to stop */
    sink_list all;
    weir_pauses pauses;
};

static const weir_description *description_of(weir_sink *sink)
{
    return &weir_sink_context_of(sink)->description;
}

weir_sinks *weir_sinks_open(const weir_graph *graph, const char *directory)
{
    weir_sinks *sinks = calloc(1, sizeof *sinks);
    weir_progress *progress = sinks ? weir_progress_open(graph, directory) : NULL;
    if (!progress) {
        free(sinks);
        return NULL;
    }
    sinks->commons.graph = graph;
    sinks->commons.progress = progress;
    weir_gate_init(&sinks->commons.gate);
    weir_monitor_init(&sinks->control);
    weir_monitor_init(&sinks->listing);
    weir_pauses_load(&sinks->pauses, graph, directory);
    return sinks;
}

static bool holds(const sink_list *list, const weir_sink *sink)
{
    WEIR_EACH (member, *list)
        if (*member == sink)
            return true;
    return false;
}

/* Frees the list, and those of its sinks that `kept` lacks. */
static void release(const sink_list *list, const sink_list *kept)
{
    WEIR_EACH (sink, *list)
        if (!holds(kept, *sink))
            weir_sink_warn(*sink);
    WEIR_EACH (sink, *list)
        if (!holds(kept, *sink))
            weir_sink_free(*sink);
    free((void *)list->items);
}

void weir_sinks_close(weir_sinks *sinks)
{
    if (!sinks)
        return;
    sinks->commons.closing = true;
    release(&sinks->all, &(sink_list){0});
    weir_progress_close(sinks->commons.progress);
    weir_pauses_free(&sinks->pauses);
    free(sinks);
}

static weir_sink *new_or_same(weir_sinks *sinks, const weir_description *description, weir_error *err)
{
    weir_sink *sink = weir_sink_new(&sinks->commons, description, err);
    WEIR_EACH (old, sinks->all) {
        if (sink && weir_sink_same(*old, sink)) {
            weir_sink_free(sink);
            return *old;
        }
    }
    return sink;
}

static void start_unless_paused(weir_sinks *sinks, weir_sink *sink)
{
    weir_sink_set(sink, weir_pauses_cover(&sinks->pauses, description_of(sink)) ? WEIR_PAUSED : WEIR_RUNNING);
}

/* A sink that is removed, and set up again later, is a new one. */
static void forget_pauses(weir_sinks *sinks, const weir_descriptions *staying)
{
    WEIR_EACH (old, sinks->all) {
        const weir_description *gone = description_of(*old);
        bool sink_stays = false;
        bool connector_stays = !gone->connector.data;
        WEIR_EACH (description, *staying) {
            sink_stays |= weir_text_equal(description->name, gone->name);
            connector_stays = connector_stays || weir_text_equal(description->connector, gone->connector);
        }
        if (!sink_stays)
            weir_pauses_set(&sinks->pauses, gone->name, false, &(weir_error){0});
        if (!connector_stays)
            weir_pauses_set(&sinks->pauses, weir_pause_name_of_connector(gone), false, &(weir_error){0});
    }
}

bool weir_sinks_adopt(weir_sinks *sinks, const weir_sink_plans *plans, weir_error *err)
{
    WEIR_LOCKED(&sinks->control);
    sink_list wanted = {(weir_sink **)calloc(plans->all.count + 1, sizeof(weir_sink *)), 0};
    if (!wanted.items)
        return weir_fail_memory(err);
    WEIR_EACH (description, plans->all) {
        weir_sink *sink = new_or_same(sinks, description, err);
        if (!sink) {
            release(&wanted, &sinks->all);
            return false;
        }
        wanted.items[wanted.count++] = sink;
    }
    forget_pauses(sinks, &plans->all);
    sink_list old = sinks->all;
    weir_monitor_lock(&sinks->listing);
    sinks->all = wanted;
    weir_monitor_unlock(&sinks->listing);
    release(&old, &wanted);
    WEIR_EACH (sink, wanted)
        if (weir_sink_is_new(*sink))
            start_unless_paused(sinks, *sink);
    return true;
}

bool weir_sinks_hold(weir_sinks *sinks, weir_log_position *position)
{
    return weir_progress_hold(sinks->commons.progress, position);
}

bool weir_sinks_report(weir_sinks *sinks, weir_arena *arena, weir_flow_rows *rows, weir_error *err)
{
    WEIR_LOCKED(&sinks->listing);
    WEIR_EACH (sink, sinks->all)
        if (!weir_flow_report(&weir_sink_context_of(*sink)->flow, arena, rows, err))
            return false;
    return true;
}

/* The ways in which a name can mean a sink, of which the first that fits any sink counts. */
typedef enum { BY_NAME, BY_CONNECTOR, BY_TOPIC, NO_WAY } naming;

static bool is_named(weir_sink *sink, weir_text name, naming way)
{
    const weir_description *description = description_of(sink);
    if (!name.data)
        return !description->connector.data;
    if (way == BY_CONNECTOR) {
        weir_text_take_suffix(&name, "/");
        return description->connector.data && weir_text_equal(name, description->connector);
    }
    return way == BY_NAME ? weir_text_equal(name, description->name)
                          : way == BY_TOPIC && weir_texts_contain(&description->topics, name);
}

static naming naming_of(const weir_sinks *sinks, weir_text name, size_t *count)
{
    for (naming way = BY_NAME; way < NO_WAY; way++) {
        *count = 0;
        WEIR_EACH (sink, sinks->all)
            *count += is_named(*sink, name, way);
        if (*count > 0)
            return way;
    }
    return NO_WAY;
}

static bool find(const weir_sinks *sinks, weir_text name, bool only_one, naming *way, weir_error *err)
{
    size_t count = 0;
    *way = naming_of(sinks, name, &count);
    if (count == 0 && (name.data || only_one))
        return weir_fail(err, WEIR_EDATA, "there is no sink named \"%.*s\". CALL streams.status() lists the names",
                         WEIR_SHOW(name));
    return count <= 1 || (!only_one && *way != BY_TOPIC) ||
           weir_fail(err, WEIR_EDATA, "\"%.*s\" could mean %zu sinks. CALL streams.status() lists their names",
                     WEIR_SHOW(name), count);
}

static bool note_pause(weir_sinks *sinks, weir_sink *sink, naming way, bool paused, weir_error *err)
{
    const weir_description *description = description_of(sink);
    if (way == BY_CONNECTOR && !weir_pauses_set(&sinks->pauses, weir_pause_name_of_connector(description), paused, err))
        return false;
    return weir_pauses_set(&sinks->pauses, description->name, paused && way != BY_CONNECTOR, err) &&
           (paused || !weir_pauses_cover(&sinks->pauses, description) ||
            weir_fail(err, WEIR_EDATA, "all of connector %s is paused: resume that", description->connector.data));
}

bool weir_sinks_order(weir_sinks *sinks, weir_text name, weir_sink_order order, weir_error *err)
{
    WEIR_LOCKED(&sinks->control);
    naming way;
    if (!find(sinks, name, false, &way, err))
        return false;
    WEIR_EACH (sink, sinks->all)
        if (order >= WEIR_PAUSE && is_named(*sink, name, way) &&
            !note_pause(sinks, *sink, way, order == WEIR_PAUSE, err))
            return false;
    WEIR_EACH (sink, sinks->all)
        if ((order == WEIR_STOP || order == WEIR_RESTART) && is_named(*sink, name, way))
            weir_sink_warn(*sink);
    WEIR_EACH (sink, sinks->all) {
        if (is_named(*sink, name, way) && order == WEIR_STOP)
            weir_sink_set(*sink, WEIR_STOPPED);
        else if (is_named(*sink, name, way))
            start_unless_paused(sinks, *sink);
    }
    return true;
}

static weir_sink *find_one(const weir_sinks *sinks, weir_text name, weir_error *err)
{
    naming way;
    if (!find(sinks, name, true, &way, err))
        return NULL;
    weir_sink **sink = sinks->all.items;
    while (!is_named(*sink, name, way))
        sink++;
    return *sink;
}

bool weir_sinks_skip(weir_sinks *sinks, weir_text name, weir_error *err)
{
    WEIR_LOCKED(&sinks->control);
    weir_sink *sink = find_one(sinks, name, err);
    return sink && weir_sink_skip(sink, err);
}

bool weir_sinks_seek(weir_sinks *sinks, weir_text name, const weir_destination *destination, weir_error *err)
{
    WEIR_LOCKED(&sinks->control);
    weir_sink *sink = find_one(sinks, name, err);
    return sink && weir_sink_seek(sink, destination, err);
}

bool weir_sinks_view(weir_sinks *sinks, weir_text name, weir_arena *arena, weir_sink_views *views, weir_error *err)
{
    WEIR_LOCKED(&sinks->listing);
    naming way = naming_of(sinks, name, &(size_t){0});
    WEIR_EACH (sink, sinks->all) {
        weir_sink_view view;
        weir_flow_rows rows = {0};
        if (!is_named(*sink, name, way))
            continue;
        if (!weir_description_copy(description_of(*sink), arena, &view.description, &(weir_text){0}, err) ||
            !weir_flow_report(&weir_sink_context_of(*sink)->flow, arena, &rows, err))
            return false;
        view.status = rows.items[0];
        if (!WEIR_PUSH(arena, *views, view))
            return weir_fail_memory(err);
    }
    return true;
}

bool weir_sinks_view_one(weir_sinks *sinks, weir_text name, weir_arena *arena, weir_description *sink, weir_error *err)
{
    WEIR_LOCKED(&sinks->listing);
    weir_sink *found = find_one(sinks, name, err);
    return found && weir_description_copy(description_of(found), arena, sink, &(weir_text){0}, err);
}

weir_commons *weir_sinks_commons(weir_sinks *sinks)
{
    return &sinks->commons;
}
