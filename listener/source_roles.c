/* What differs among a database's sources: their say in capture, and where a connector begins. */
#include "listener/source_parts.h"

bool weir_source_log_end(const weir_source *source, weir_log_position *closed, int64_t *newest, weir_error *err)
{
    if (source->role.follows_log)
        return weir_log_end(source->graph, closed, newest, err);
    *closed = (weir_log_position){0};
    if (newest)
        *newest = 0;
    return true;
}

bool weir_source_set_capture(weir_source *source, weir_capture capture, weir_error *err)
{
    weir_capture_switch *shared = source->role.capture;
    WEIR_LOCKED(&shared->lock);
    bool wants_full = capture == WEIR_CAPTURE_FULL;
    int wanting_full = shared->wanting_full - source->wants_full + wants_full;
    weir_capture mode = wanting_full > 0 ? WEIR_CAPTURE_FULL : WEIR_CAPTURE_METADATA;
    if (mode != shared->mode && !weir_graph_set_capture(source->graph, mode, err))
        return false;
    shared->mode = mode;
    shared->wanting_full = wanting_full;
    source->wants_full = wants_full;
    source->capture = capture;
    return true;
}

static bool copy_plan(const weir_connector_plan *plan, weir_arena *arena, weir_connector_plan *copy, weir_error *err)
{
    *copy = *plan;
    weir_text *texts[] = {&copy->name, &copy->query.text, &copy->query.topic, &copy->query.column};
    for (size_t i = 0; i < WEIR_COUNT(texts); i++)
        if (texts[i]->data && !(*texts[i] = weir_arena_copy(arena, *texts[i])).data)
            return weir_fail_memory(err);
    return weir_payload_plan_copy(&plan->payload, arena, &copy->payload, err);
}

static void stop_poller(weir_source *source)
{
    weir_poller_free(source->poller);
    source->poller = NULL;
}

static bool start_poller(weir_source *source, bool afresh, weir_error *err)
{
    weir_poller_home home = {source->graph, source->ledger.directory.text, &source->outbox, source->wake};
    source->poller = weir_poller_start(&home, &source->connector, afresh, err);
    return source->poller != NULL;
}

static bool find_beginning(weir_source *source, weir_beginning *beginning, weir_error *err)
{
    const weir_connector_start *start = &source->connector.start;
    weir_log_position *position = &beginning->position;
    if (strncmp(start->database, source->graph->database_id, strlen(start->database)) != 0)
        return weir_fail(err, WEIR_EDATA, "neo4j.start-from.value is the id of another database's event");
    beginning->due = start->from == WEIR_START_NOW        ? weir_log_end(source->graph, position, NULL, err)
                     : start->from == WEIR_START_EARLIEST ? weir_log_start(source->graph, position, err)
                                                          : weir_log_before(source->graph, start->after, position, err);
    return beginning->due || weir_fail_in(err, "neo4j.start-from");
}

/* `anew` says whether this counts as a start of the connector. */
static bool set_going(weir_source *source, bool anew, weir_beginning *beginning, weir_error *err)
{
    bool afresh = anew && source->connector.start.always;
    if (!source->role.follows_log)
        return source->poller || start_poller(source, afresh, err);
    bool has_place = source->ledger.capturing || source->gap != WEIR_NO_GAP;
    return (has_place && !afresh) || find_beginning(source, beginning, err);
}

bool weir_source_take_connector(weir_source *source, const weir_connector_plan *plan, weir_beginning *beginning,
                                weir_error *err)
{
    const weir_connector_plan *old = &source->connector;
    bool anew = plan->fingerprint != old->fingerprint;
    if (anew || !weir_format_equal(&plan->payload.key, &old->payload.key) ||
        !weir_format_equal(&plan->payload.value, &old->payload.value)) {
        weir_arena arena = {0};
        weir_connector_plan copy;
        if (!copy_plan(plan, &arena, &copy, err)) {
            weir_arena_free(&arena);
            return false;
        }
        stop_poller(source);
        weir_delivery_reset(&source->delivery);
        weir_arena_free(&source->connector_arena);
        source->connector_arena = arena;
        source->connector = copy;
    }
    if (set_going(source, anew, beginning, err))
        return true;
    source->connector.fingerprint = 0;
    return false;
}

bool weir_source_begin(weir_source *source, const weir_beginning *beginning, weir_error *err)
{
    const weir_connector_start *start = &source->connector.start;
    weir_ledger *ledger = &source->ledger;
    int64_t newest = 0;
    if (!beginning->due)
        return true;
    weir_delivery_reset(&source->delivery);
    if (!weir_log_end(source->graph, &ledger->seen, &newest, err) ||
        !weir_source_start_over(source, &beginning->position, err))
        return false;
    source->gap = WEIR_NO_GAP;
    ledger->restored = false;
    if (start->from == WEIR_START_GIVEN)
        ledger->resumed_after = (weir_record_id){ledger->epoch, start->after, start->step};
    else
        ledger->tolerated = newest;
    return true;
}

bool weir_source_restart(weir_source *source, bool only_if_failed, weir_error *err)
{
    WEIR_VISITING(source);
    weir_beginning beginning = {0};
    if (only_if_failed && weir_flow_get(&source->flow) != WEIR_FAILED)
        return true;
    if (source->held.code)
        return weir_fail(err, WEIR_EDATA, "%s", source->held.message);
    stop_poller(source);
    weir_delivery_reset(&source->delivery);
    source->must_save = true;
    return set_going(source, true, &beginning, err) && weir_source_begin(source, &beginning, err) &&
           weir_source_save(source, err);
}

void weir_source_retire(weir_source *source)
{
    weir_source_stop(source);
    source->ledger.paused = false;
    weir_source_save(source, &(weir_error){0});
    weir_source_set_capture(source, WEIR_CAPTURE_METADATA, &(weir_error){0});
}
