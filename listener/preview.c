#include "listener/preview.h"

#include "listener/recorder.h"

#include <stdlib.h>

enum { STEPS_AT_A_TIME = 256 };

struct weir_preview {
    weir_history history;
    weir_recorder recorder;
    weir_log_position position; /* just after the entries that have been begun */
    int64_t last;
    weir_log_batch batch;
    size_t next_entry, next_step;
    weir_arena arena;
    weir_map tallies; /* of the entry */
};

weir_preview *weir_preview_new(const weir_graph *graph, const weir_routes *routes, int64_t first, int64_t last,
                               const char *directory, const atomic_bool *cancel, weir_error *err)
{
    weir_preview *preview = calloc(1, sizeof *preview);
    if (!preview) {
        (void)weir_fail_memory(err);
        return NULL;
    }
    weir_recorder_init(&preview->recorder, graph, &preview->history, directory, cancel);
    weir_log_position closed = {0};
    if (weir_log_end(graph, &closed, NULL, err) &&
        (first == 0 ? weir_log_start(graph, &preview->position, err)
                    : weir_log_before(graph, first, &preview->position, err)) &&
        weir_history_restart(&preview->history, graph, preview->position.transaction, err) &&
        weir_history_adopt(&preview->history, routes, 0, err)) {
        preview->last = WEIR_MIN(last, closed.transaction);
        return preview;
    }
    weir_preview_free(preview);
    return NULL;
}

void weir_preview_free(weir_preview *preview)
{
    weir_recorder_free(&preview->recorder);
    weir_history_free(&preview->history);
    weir_log_batch_free(&preview->batch);
    weir_arena_free(&preview->arena);
    free(preview);
}

/* With no `take`, it only counts. */
static bool visit_step(weir_preview *preview, size_t step, weir_preview_reader *take, void *context, weir_error *err)
{
    weir_recorder *recorder = &preview->recorder;
    weir_route_list routes;
    if (!weir_recorder_select(recorder, step, take != NULL, &routes, err))
        return false;
    WEIR_EACH (route, routes) {
        weir_tally *tally = weir_tally_of(&preview->tallies, &preview->arena, *route);
        weir_record record = {.id = {0, recorder->entry->end.transaction, (int64_t)step}};
        if (!tally)
            return weir_fail_memory(err);
        if (take && (!weir_recorder_write(recorder, *route, tally->written, tally->events, &record, err) ||
                     !take(context, (*route)->topic, &record, err)))
            return false;
        *(take ? &tally->written : &tally->events) += !recorder->tombstone;
    }
    return true;
}

static bool begin_entry(weir_preview *preview, weir_error *err)
{
    weir_recorder *recorder = &preview->recorder;
    if (preview->next_entry == preview->batch.entries.count) {
        preview->next_entry = 0;
        if (!weir_log_read(recorder->tokens.graph, &preview->position, preview->last, &preview->batch, err) ||
            !weir_recorder_begin_batch(recorder, &preview->batch, preview->position.transaction, err))
            return false;
    }
    const weir_log_entry *entry = &preview->batch.entries.items[preview->next_entry++];
    preview->position = entry->end;
    preview->next_step = 0;
    preview->tallies = (weir_map){0};
    weir_arena_reset(&preview->arena);
    bool ok = weir_recorder_begin_entry(recorder, entry, err);
    for (size_t step = 0; ok && step < recorder->steps.count; step++)
        ok = visit_step(preview, step, NULL, NULL, err);
    return ok;
}

bool weir_preview_next(weir_preview *preview, weir_preview_reader *take, void *context, bool *ended, weir_error *err)
{
    for (int i = 0; i < STEPS_AT_A_TIME; i++) {
        bool in_entry = preview->next_step < preview->recorder.steps.count;
        *ended = !in_entry && preview->position.transaction >= preview->last;
        if (*ended)
            return true;
        if (in_entry ? !visit_step(preview, preview->next_step++, take, context, err) : !begin_entry(preview, err))
            return false;
    }
    return true;
}
