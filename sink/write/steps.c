#include "sink/write/steps.h"

bool weir_step_finish(weir_draft *draft, const weir_step *step, weir_element *element)
{
    if (weir_element_is_gone(element))
        return true;
    if (step->fate != WEIR_KEEP)
        return weir_draft_delete(draft, element, step->fate == WEIR_DETACH_DELETE);
    return weir_draft_edit(draft, element, &step->edit);
}

bool weir_step_on_nodes(weir_draft *draft, const weir_step *step, weir_lookup *lookup, weir_elements *nodes)
{
    *nodes = (weir_elements){0};
    if (step->finding != WEIR_CREATE && !weir_lookup_matches(draft, lookup, nodes))
        return false;
    if (nodes->count == 0 && step->finding != WEIR_MATCH) {
        int64_t free_in = step->finding == WEIR_MERGE ? weir_lookup_free_in(lookup) : -1;
        weir_element *node = weir_draft_create(draft, &step->selector, NULL, NULL, free_in);
        if (!node)
            return false;
        if (!WEIR_PUSH(draft->arena, *nodes, node))
            return weir_fail_memory(draft->err);
    } else if (step->edits_only_new) {
        return true;
    }
    WEIR_EACH (node, *nodes)
        if (!weir_step_finish(draft, step, *node))
            return false;
    return true;
}

bool weir_element_has(weir_draft *draft, weir_element *element, weir_members properties, bool *has)
{
    *has = true;
    for (size_t i = 0; *has && i < properties.count; i++) {
        const weir_name *name = weir_draft_name(draft, properties.items[i].name);
        const weir_value *value = name ? weir_draft_read(draft, element, name, false) : NULL;
        if (!value)
            return false;
        *has = weir_stored_equal(value, &properties.items[i].value);
    }
    return true;
}

bool weir_step_find_between(weir_draft *draft, const weir_step *step, weir_lookup *lookup, weir_element *start,
                            weir_element *end, weir_elements *found)
{
    weir_elements candidates;
    *found = (weir_elements){0};
    if (lookup ? !weir_lookup_matches(draft, lookup, &candidates)
               : !weir_pair_matches(draft, start, end, step->selector.labels.items[0], &candidates))
        return false;
    WEIR_EACH (each, candidates) {
        bool fits = !start || ((*each)->start == start && (*each)->end == end);
        if (!lookup && !weir_element_has(draft, *each, step->selector.keys, &fits))
            return false;
        if (fits && !WEIR_PUSH(draft->arena, *found, *each))
            return weir_fail_memory(draft->err);
        if (fits && step->only_one)
            break;
    }
    return true;
}

bool weir_step_between(weir_draft *draft, const weir_step *step, weir_lookup *lookup, weir_element *start,
                       weir_element *end, weir_elements *found)
{
    *found = (weir_elements){0};
    if (step->finding != WEIR_CREATE && !weir_step_find_between(draft, step, lookup, start, end, found))
        return false;
    if (found->count == 0 && step->finding != WEIR_MATCH) {
        weir_element *created = weir_draft_create(draft, &step->selector, start, end, -1);
        if (!created || !weir_pair_add(draft, created, step->selector.labels.items[0]))
            return false;
        if (!WEIR_PUSH(draft->arena, *found, created))
            return weir_fail_memory(draft->err);
    }
    WEIR_EACH (relationship, *found)
        if (!weir_step_finish(draft, step, *relationship))
            return false;
    return true;
}

/* As in Cypher, the end is sought once for each start. */
static bool run(weir_draft *draft, weir_task *task)
{
    const weir_work *work = task->work;
    if (work->clauses.count > 0)
        return weir_clauses_run(draft, task);
    weir_elements starts;
    if (!work->step->on_relationships) {
        bool ok = weir_step_on_nodes(draft, work->step, task->lookup, &starts);
        task->matched = starts.count > 0;
        return ok;
    }
    if (!weir_step_on_nodes(draft, &work->ends[0], task->ends[0], &starts))
        return false;
    WEIR_EACH (start, starts) {
        weir_elements ends;
        if (!weir_step_on_nodes(draft, &work->ends[1], task->ends[1], &ends))
            return false;
        WEIR_EACH (end, ends) {
            weir_elements found;
            if (!weir_step_between(draft, work->step, task->lookup, *start, *end, &found))
                return false;
            task->matched |= found.count > 0;
        }
    }
    return true;
}

/* A relationship is sought among those between its ends, unless it has an id or they are unknown. */
static bool want(weir_draft *draft, const weir_work *work, const weir_step *step, weir_lookup **lookup)
{
    if (!step || step->finding == WEIR_CREATE || (step->on_relationships && work->ends && !step->selector.by_id))
        return true;
    *lookup = weir_lookup_want(draft, &step->selector, step->on_relationships, step->finding == WEIR_MERGE);
    return *lookup != NULL;
}

static bool want_lookups(weir_draft *draft, weir_task *task)
{
    const weir_work *work = task->work;
    task->of_clauses = (weir_lookup **)weir_draft_allocate(draft, work->clauses.count, sizeof(weir_lookup *));
    for (size_t i = 0; task->of_clauses && i < work->clauses.count; i++) {
        const weir_clause *clause = &work->clauses.items[i];
        if (!clause->only_edits && !clause->step.on_relationships &&
            !want(draft, work, &clause->step, &task->of_clauses[i]))
            return false;
    }
    return task->of_clauses && want(draft, work, work->step, &task->lookup) &&
           (!work->replay || want(draft, work, work->replay->former, &task->former)) &&
           (!work->ends ||
            (want(draft, work, &work->ends[0], &task->ends[0]) && want(draft, work, &work->ends[1], &task->ends[1])));
}

/* Only a guess, from the graph as it was before the batch. What it misses is read when it is needed. */
static bool want_between(weir_draft *draft, const weir_step *step, weir_lookup *from, weir_lookup *to)
{
    if (!step || !from || !to || step->finding == WEIR_CREATE || step->selector.by_id)
        return true;
    weir_elements starts;
    weir_elements ends;
    if (!weir_lookup_matches(draft, from, &starts) || !weir_lookup_matches(draft, to, &ends))
        return false;
    WEIR_EACH (start, starts)
        WEIR_EACH (end, ends)
            if (!weir_pair_want(draft, *start, *end, step->selector.labels.items[0]))
                return false;
    return true;
}

static bool want_pairs(weir_draft *draft, const weir_task *task)
{
    const weir_work *work = task->work;
    WEIR_EACH (clause, work->clauses)
        if (clause->step.on_relationships &&
            !want_between(draft, &clause->step, task->of_clauses[clause->ends[0]], task->of_clauses[clause->ends[1]]))
            return false;
    const weir_step *step = work->replay && work->replay->former ? work->replay->former : work->step;
    return want_between(draft, step, task->ends[0], task->ends[1]);
}

static bool prepare(weir_draft *draft, weir_task *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        draft->item = tasks[i].item;
        if (!want_lookups(draft, &tasks[i]))
            return false;
    }
    draft->item = -1;
    if (!weir_lookups_resolve(draft))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!want_pairs(draft, &tasks[i]))
            return false;
    return weir_pairs_resolve(draft);
}

bool weir_steps_run(weir_draft *draft, const weir_work *const *items, size_t count, size_t *unmatched)
{
    weir_task *tasks = weir_draft_allocate(draft, count, sizeof *tasks);
    if (!tasks)
        return false;
    size_t busy = 0;
    for (size_t i = 0; i < count; i++)
        if (items[i]->step || items[i]->replay || items[i]->clauses.count > 0)
            tasks[busy++] = (weir_task){.work = items[i], .item = (int32_t)i};
    if (!prepare(draft, tasks, busy))
        return false;
    for (size_t first = 0, next = 1; first < busy; first = next++) {
        while (next < busy && weir_work_same_transaction(tasks[next - 1].work, tasks[next].work))
            next++;
        draft->item = tasks[first].item;
        if (tasks[first].work->replay ? !weir_replay_run(draft, &tasks[first], next - first)
                                      : !run(draft, &tasks[first]))
            return false;
    }
    for (size_t i = 0; i < busy; i++)
        *unmatched += !tasks[i].matched;
    return true;
}
