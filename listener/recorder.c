#include "listener/recorder.h"

#include "core/wire.h"
#include "listener/connect/cdc_event.h"

enum { ENDS_PER_LOAD = 8192 };

void weir_recorder_init(weir_recorder *recorder, const weir_graph *graph, weir_history *history, const char *directory,
                        const atomic_bool *cancel)
{
    *recorder = (weir_recorder){.history = history, .tokens.graph = graph};
    recorder->end_keys = (weir_end_keys){
        .history = history, .tokens = &recorder->tokens, .cancel = cancel, .index.directory = directory};
}

void weir_recorder_free(weir_recorder *recorder)
{
    weir_end_keys_free(&recorder->end_keys);
    weir_arena_free(&recorder->tokens.arena);
    weir_arena_free(&recorder->entry_arena);
    weir_arena_free(&recorder->step_arena);
    weir_buffer_free(&recorder->key);
    weir_buffer_free(&recorder->value);
    weir_buffer_free(&recorder->headers);
    weir_encoder_free(&recorder->encoder);
}

bool weir_recorder_begin_batch(weir_recorder *recorder, const weir_log_batch *batch, int64_t oldest, weir_error *err)
{
    recorder->batch = batch;
    recorder->oldest = oldest;
    weir_end_keys_forget(&recorder->end_keys);
    weir_arena_reset(&recorder->entry_arena);
    /* Keys that are loaded for one entry serve the later ones, whose constraints must therefore be known. */
    WEIR_EACH (entry, batch->entries)
        if (!weir_history_learn(recorder->history, entry, err))
            return false;
    return true;
}

static weir_change_reader reader_of(weir_recorder *recorder, weir_error *err)
{
    return (weir_change_reader){recorder->entry, &recorder->tokens, &recorder->step_arena, err};
}

bool weir_recorder_begin_entry(weir_recorder *recorder, const weir_log_entry *entry, weir_error *err)
{
    weir_arena_reset(&recorder->entry_arena);
    recorder->entry = entry;
    recorder->routes = weir_history_routes(recorder->history, entry->end.transaction);
    recorder->newest_routes = weir_history_routes(recorder->history, INT64_MAX);
    recorder->steps = (weir_steps){0};
    recorder->unsent = (weir_texts){0};
    if (entry->capture != WEIR_CAPTURE_FULL || recorder->routes->all.count == 0)
        return true;
    weir_reader reads = {.rest = weir_log_attachment(entry, WEIR_METADATA_READS)};
    weir_change_reader in = reader_of(recorder, err);
    return (reads.rest.size == 0 || weir_wire_get_texts(&reads, &recorder->entry_arena, &recorder->unsent, err)) &&
           (recorder->routes->all.count == recorder->routes->of_documents.count ||
            weir_change_order(&in, recorder->routes->compact, &recorder->entry_arena, &recorder->steps));
}

static const weir_constraints *constraints_of(weir_recorder *recorder, weir_error *err)
{
    /* A snapshot's moment, which has no capture, lies after its transaction, and that may have made a constraint. */
    const weir_constraints *constraints = weir_history_constraints(
        recorder->history, recorder->entry->end.transaction + (recorder->entry->capture == WEIR_CAPTURE_OFF));
    if (!constraints)
        (void)weir_fail_memory(err);
    return constraints;
}

static bool may_have_key(const weir_constraints *constraints, const weir_change *node)
{
    WEIR_EACH (constraint, *constraints)
        if (!constraint->on_relationships && (weir_texts_contain(&node->before.labels, constraint->label) ||
                                              weir_texts_contain(&node->after.labels, constraint->label)))
            return true;
    return false;
}

typedef struct {
    const weir_constraints *constraints;
    weir_arena arena;
    weir_map listed;
    weir_node_ids nodes;
} wish_list;

static bool wish_for_ends(wish_list *wishes, const weir_change_reader *in, int32_t position)
{
    weir_change change;
    weir_change end;
    weir_arena_reset(in->arena);
    if (!weir_change_read(in, position, WEIR_READ_IDENTITY, &change))
        return false;
    for (int i = 0; change.is_relationship && i < 2; i++) {
        if (!weir_change_read(in, i == 0 ? change.start : change.end, WEIR_READ_LABELS, &end))
            return false;
        if (end.operation == WEIR_UNTOUCHED && may_have_key(wishes->constraints, &end) &&
            !weir_map_get(&wishes->listed, WEIR_BYTES_OF(end.id)) &&
            !(weir_map_put(&wishes->listed, &wishes->arena, WEIR_BYTES_OF(end.id), wishes) &&
              WEIR_PUSH(&wishes->arena, wishes->nodes, end.id)))
            return weir_fail_memory(in->err);
    }
    return true;
}

/* Loads the keys that this step needs, and with them those that the next steps and entries will. */
static bool load_end_keys(weir_recorder *recorder, const weir_constraints *constraints, weir_error *err)
{
    wish_list wishes = {.constraints = constraints};
    weir_arena scratch = {0};
    weir_change_reader in = {recorder->entry, &recorder->tokens, &scratch, err};
    bool ok = true;
    for (size_t i = recorder->step; ok && i < recorder->steps.count && wishes.nodes.count < ENDS_PER_LOAD; i++)
        ok = wish_for_ends(&wishes, &in, recorder->steps.items[i].position);
    for (in.entry++; in.entry < recorder->batch->entries.items + recorder->batch->entries.count; in.entry++)
        for (size_t i = 0; ok && in.entry->capture == WEIR_CAPTURE_FULL && i < weir_change_count(in.entry) &&
                           wishes.nodes.count < ENDS_PER_LOAD;
             i++)
            ok = wish_for_ends(&wishes, &in, weir_change_position(in.entry, i));
    ok = ok && weir_end_keys_load(&recorder->end_keys, &wishes.nodes, &recorder->entry->end, recorder->oldest, err);
    weir_arena_free(&scratch);
    weir_arena_free(&wishes.arena);
    return ok;
}

/* Without `stored_keys` an untouched end has no properties, which is enough to tell whether a key has changed. */
static bool read_ends(weir_recorder *recorder, bool stored_keys, weir_error *err)
{
    weir_change_reader in = reader_of(recorder, err);
    const weir_constraints *constraints = constraints_of(recorder, err);
    bool must_load = false;
    bool lacks_key[2] = {false, false};
    for (int i = 0; i < 2; i++) {
        weir_change *end = &recorder->ends[i];
        int32_t position = i == 0 ? recorder->change.start : recorder->change.end;
        if (!constraints || !weir_change_read(&in, position, WEIR_READ_LABELS, end))
            return false;
        if (!may_have_key(constraints, end))
            continue;
        if (end->operation != WEIR_UNTOUCHED && !weir_change_read(&in, position, WEIR_READ_ALL, end))
            return false;
        lacks_key[i] = stored_keys && end->operation == WEIR_UNTOUCHED;
        must_load |= lacks_key[i] && !weir_end_keys_has(&recorder->end_keys, end->id);
    }
    if (must_load && !load_end_keys(recorder, constraints, err))
        return false;
    for (int i = 0; i < 2; i++) {
        weir_change *end = &recorder->ends[i];
        if (!lacks_key[i])
            continue;
        if (!weir_end_keys_get(&recorder->end_keys, end->id, recorder->entry->end.transaction, in.arena,
                               &end->after.properties, err))
            return false;
        end->before.properties = end->after.properties;
    }
    recorder->has_ends = stored_keys;
    return true;
}

static bool add_filters(weir_recorder *recorder, const weir_route *route, weir_filter *filter)
{
    const weir_change *change = &recorder->change;
    return weir_filter_add(filter, route, change->is_relationship, &change->before.labels, &recorder->step_arena) &&
           (change->after.labels.items == change->before.labels.items ||
            weir_filter_add(filter, route, change->is_relationship, &change->after.labels, &recorder->step_arena));
}

static bool make_event(weir_recorder *recorder, const weir_route *route, weir_event *event, weir_error *err)
{
    *event = (weir_event){.graph = recorder->tokens.graph,
                          .entry = recorder->entry,
                          .constraints = constraints_of(recorder, err),
                          .change = recorder->change,
                          .ends = {recorder->ends[0], recorder->ends[1]},
                          .all_keys = route->all_keys,
                          .scratch = &recorder->step_arena};
    /* What today's settings hide is hidden in the backlog too. */
    const weir_route *newest =
        recorder->newest_routes == recorder->routes ? NULL : weir_routes_find(recorder->newest_routes, route->topic);
    return (event->constraints && add_filters(recorder, route, &event->filter) &&
            add_filters(recorder, newest, &event->filter) &&
            weir_filter_apply(&event->filter, &event->change.before.properties, event->scratch) &&
            weir_filter_apply(&event->filter, &event->change.after.properties, event->scratch)) ||
           weir_fail_memory(err);
}

static bool check_buffers(const weir_recorder *recorder, weir_error *err)
{
    return weir_buffer_check(&recorder->key, err) && weir_buffer_check(&recorder->value, err) &&
           weir_buffer_check(&recorder->headers, err);
}

static void clear_buffers(weir_recorder *recorder)
{
    weir_buffer_clear(&recorder->key);
    weir_buffer_clear(&recorder->value);
    weir_buffer_clear(&recorder->headers);
}

/* Under compaction, an update gives a tombstone for a key that it leaves, and an event unless it leaves the topic. */
static bool gives_compact_record(weir_recorder *recorder, const weir_route *route, bool *gives, weir_error *err)
{
    const weir_change *change = &recorder->change;
    bool vacates = recorder->steps.items[recorder->step].vacates;
    bool stays = weir_route_takes(route, change->is_relationship, &change->after.labels);
    *gives = vacates ? weir_route_takes(route, change->is_relationship, &change->before.labels) : stays;
    if (!vacates || !*gives || !stays)
        return true;
    weir_event event;
    if (!make_event(recorder, route, &event, err))
        return false;
    clear_buffers(recorder);
    weir_event_put_compact_key(&recorder->key, &event, true);
    weir_event_put_compact_key(&recorder->value, &event, false);
    *gives = !weir_text_equal(weir_buffer_text(&recorder->key), weir_buffer_text(&recorder->value));
    return check_buffers(recorder, err);
}

static weir_sighting sighting_of(weir_recorder *recorder, weir_error *err)
{
    return (weir_sighting){recorder->entry, constraints_of(recorder, err), &recorder->change, recorder->ends};
}

static bool is_selected(weir_recorder *recorder, const weir_route *route, bool *selected, weir_error *err)
{
    bool needs_keys = false;
    WEIR_EACH (selector, route->selectors)
        needs_keys |= selector->ends[0].key.count + selector->ends[1].key.count > 0;
    if (recorder->change.is_relationship && !recorder->has_ends && !read_ends(recorder, needs_keys, err))
        return false;
    weir_sighting seen = sighting_of(recorder, err);
    *selected = false;
    WEIR_EACH (selector, route->selectors)
        *selected = *selected || (seen.constraints && weir_selector_matches(selector, &seen));
    return seen.constraints != NULL;
}

bool weir_recorder_select(weir_recorder *recorder, size_t step, bool to_write, weir_route_list *routes, weir_error *err)
{
    weir_change_reader in = reader_of(recorder, err);
    weir_change *change = &recorder->change;
    weir_route_list matches;
    bool vacates = recorder->steps.items[step].vacates;
    weir_arena_reset(in.arena);
    recorder->step = step;
    recorder->has_ends = false;
    if (!weir_change_read(&in, recorder->steps.items[step].position,
                          to_write || vacates || recorder->payload ? WEIR_READ_ALL : WEIR_READ_LABELS, change) ||
        (vacates && change->is_relationship && !read_ends(recorder, false, err)))
        return false;
    recorder->tombstone = recorder->routes->compact && (vacates || change->operation == WEIR_DELETED);
    if (!weir_routes_match(recorder->routes, change, in.arena, &matches))
        return weir_fail_memory(err);
    *routes = (weir_route_list){.items = matches.items};
    WEIR_EACH (route, matches) {
        bool gives = !weir_texts_contain(&recorder->unsent, (*route)->topic);
        if (gives && recorder->routes->compact && change->operation == WEIR_UPDATED &&
            !gives_compact_record(recorder, *route, &gives, err))
            return false;
        if (gives && recorder->payload && !is_selected(recorder, *route, &gives, err))
            return false;
        if (gives)
            routes->items[routes->count++] = *route;
    }
    return true;
}

bool weir_recorder_select_stored(weir_recorder *recorder, const weir_log_entry *moment, const weir_change *entity,
                                 const weir_change *ends, weir_route_list *routes, weir_error *err)
{
    weir_arena_reset(&recorder->step_arena);
    recorder->entry = moment;
    recorder->routes = recorder->newest_routes = weir_history_routes(recorder->history, INT64_MAX);
    recorder->change = *entity;
    memcpy(recorder->ends, ends, sizeof recorder->ends);
    recorder->has_ends = true;
    recorder->tombstone = false;
    return weir_routes_match(recorder->routes, entity, &recorder->step_arena, routes) || weir_fail_memory(err);
}

static bool write_for_connector(weir_recorder *recorder, const weir_route *route, weir_record *record, weir_error *err)
{
    weir_cdc_event event = {recorder->tokens.graph, sighting_of(recorder, err), recorder->change.before,
                            recorder->change.after, (int64_t)recorder->step};
    if (!event.seen.constraints)
        return false;
    /* What today's settings hide is hidden in the backlog too. */
    const weir_route *newest =
        recorder->newest_routes == recorder->routes ? NULL : weir_routes_find(recorder->newest_routes, route->topic);
    if (!weir_cdc_event_trim(&event, route, &recorder->step_arena) ||
        (newest && !weir_cdc_event_trim(&event, newest, &recorder->step_arena)))
        return weir_fail_memory(err);
    weir_cdc_record made;
    weir_message message = {.topic = route->topic};
    clear_buffers(recorder);
    if (!weir_cdc_record_make(&event, route,
                              &(weir_inference){recorder->payload->mode, false, &recorder->step_arena, err}, &made,
                              &recorder->headers) ||
        !weir_encoder_write(&recorder->encoder, recorder->payload, &made.key, &made.value, &message, err)) {
        recorder->unfit = *err;
        record->unfit = recorder->unfit.message;
        return err->code == WEIR_EDATA;
    }
    *record = (weir_record){.id = record->id,
                            .partition = RD_KAFKA_PARTITION_UA,
                            .key = message.key,
                            .value = message.value,
                            .headers = weir_buffer_text(&recorder->headers),
                            .claims = message.claims,
                            .timestamp = recorder->entry->end.commit_time};
    return check_buffers(recorder, err);
}

bool weir_recorder_write(weir_recorder *recorder, const weir_route *route, int64_t index, int64_t count,
                         weir_record *record, weir_error *err)
{
    weir_event event;
    if (recorder->change.is_relationship && !recorder->has_ends && !read_ends(recorder, true, err))
        return false;
    if (recorder->payload)
        return write_for_connector(recorder, route, record, err);
    if (!make_event(recorder, route, &event, err))
        return false;
    event.index = index;
    event.count = count;
    bool compact = recorder->routes->compact;
    bool tombstone = recorder->tombstone;
    clear_buffers(recorder);
    (tombstone ? weir_event_put_deletion : weir_event_put)(&recorder->value, &event);
    if (compact) {
        weir_event_put_compact_key(&recorder->key, &event, tombstone);
        weir_put_header(&recorder->headers, WEIR_TEXT(WEIR_HEADER_COMPACT), WEIR_TEXT("true"));
    } else {
        weir_event_put_key(&recorder->key, &event);
    }
    if (tombstone)
        weir_put_header(&recorder->headers, WEIR_TEXT(WEIR_HEADER_DELETED), weir_buffer_text(&recorder->value));
    record->partition = RD_KAFKA_PARTITION_UA;
    record->key = weir_buffer_text(&recorder->key);
    record->value = tombstone ? WEIR_NO_TEXT : weir_buffer_text(&recorder->value);
    record->headers = weir_buffer_text(&recorder->headers);
    return check_buffers(recorder, err);
}

weir_tally *weir_tally_of(weir_map *tallies, weir_arena *arena, const weir_route *route)
{
    weir_map_entry *entry = weir_map_entry_for(tallies, arena, route->topic);
    if (entry && !entry->value)
        entry->value = WEIR_NEW(arena, weir_tally, 1);
    return entry ? entry->value : NULL;
}
