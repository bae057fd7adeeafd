/* A source transaction lists only its net changes, and those need not be valid one at a time: two nodes may have
 * swapped keys. So everything is first found as it was, then the old keys are freed, and only then are new ones set. */
#include "sink/write/steps.h"

typedef struct {
    weir_task *task;
    const weir_replay *replay;
    weir_elements held; /* what it has been found to be about */
    bool superseded;
} change;

typedef struct {
    weir_draft *draft;
    change *items;
    size_t count;
    weir_map nodes; /* by their id at the source */
    size_t claim;
} transaction;

static bool deletes(const change *each)
{
    return each->replay->former && each->replay->former->fate != WEIR_KEEP;
}

static bool hold_node(transaction *tx, change *node)
{
    node->held = (weir_elements){0};
    return !node->replay->former || weir_lookup_matches(tx->draft, node->task->former, &node->held);
}

/* An event names a relationship's ends as they are after the commit, by a key that they may not have yet. */
static bool find_end(transaction *tx, const change *relationship, int side, bool merges, weir_elements *nodes)
{
    const weir_task *task = relationship->task;
    const change *node = weir_map_get(&tx->nodes, relationship->replay->end_ids[side]);
    if (node && (!merges || (node->held.count > 0 && !node->held.items[0]->deleted))) {
        *nodes = node->held;
        return true;
    }
    return merges ? weir_step_on_nodes(tx->draft, &task->work->ends[side], task->ends[side], nodes)
                  : weir_lookup_matches(tx->draft, task->ends[side], nodes);
}

/* Keeps the one that is most like the before image, and that no other event has taken. */
static bool choose(transaction *tx, const weir_replay *replay, weir_elements *candidates)
{
    weir_element *best = NULL;
    if (replay->or_sole && candidates->count == 1 && candidates->items[0]->claim != tx->claim)
        return true;
    WEIR_EACH (each, *candidates) {
        bool alike = false;
        size_t count = 0;
        if ((*each)->claim == tx->claim)
            continue;
        if (!weir_element_has(tx->draft, *each, replay->before, &alike) ||
            (alike && !weir_draft_count_properties(tx->draft, *each, &count)))
            return false;
        if (alike && count == replay->before.count) {
            best = *each;
            break;
        }
        if (alike && !best)
            best = *each;
    }
    candidates->count = best != NULL;
    if (best)
        candidates->items[0] = best;
    return true;
}

static bool hold_between(transaction *tx, change *relationship, weir_element *start, weir_element *end)
{
    const weir_replay *replay = relationship->replay;
    weir_elements found;
    if (!weir_step_find_between(tx->draft, replay->former, relationship->task->former, start, end, &found) ||
        (replay->by_likeness && !choose(tx, replay, &found)))
        return false;
    WEIR_EACH (each, found) {
        (*each)->claim = tx->claim;
        if (!WEIR_PUSH(tx->draft->arena, relationship->held, *each))
            return weir_fail_memory(tx->draft->err);
    }
    return true;
}

static bool hold_relationship(transaction *tx, change *relationship)
{
    if (!relationship->replay->former)
        return true;
    if (!relationship->task->work->ends)
        return hold_between(tx, relationship, NULL, NULL);
    weir_elements starts;
    weir_elements ends;
    if (!find_end(tx, relationship, 0, false, &starts) || !find_end(tx, relationship, 1, false, &ends))
        return false;
    WEIR_EACH (start, starts)
        WEIR_EACH (end, ends)
            if (!hold_between(tx, relationship, *start, *end))
                return false;
    return true;
}

static bool finish_held(transaction *tx, change *each)
{
    each->task->matched = each->held.count > 0;
    WEIR_EACH (element, each->held)
        if (!weir_step_finish(tx->draft, each->replay->former, *element))
            return false;
    return true;
}

static bool delete_held(transaction *tx, change *each)
{
    return !deletes(each) || finish_held(tx, each);
}

static bool free_keys(transaction *tx, change *each)
{
    if (each->held.count == 0 || deletes(each) || tx->count == 1)
        return true;
    WEIR_VECTOR(weir_member) cleared = {0};
    WEIR_EACH (property, each->replay->before) {
        const weir_name *name = weir_map_get(&tx->draft->names_by_text, property->name);
        if (!name || !name->unique)
            continue;
        const weir_value *after = weir_members_find(each->replay->after, property->name);
        if ((!after || !weir_value_identical(after, &property->value)) &&
            !WEIR_PUSH(tx->draft->arena, cleared, (weir_member){.name = property->name}))
            return weir_fail_memory(tx->draft->err);
    }
    weir_edit edit = {.properties = {cleared.items, cleared.count},
                      .removed_labels = each->replay->former->edit.removed_labels};
    WEIR_EACH (element, each->held)
        if (!weir_element_is_gone(*element) && !weir_draft_edit(tx->draft, *element, &edit))
            return false;
    return true;
}

static bool update_held(transaction *tx, change *each)
{
    return deletes(each) || finish_held(tx, each);
}

static bool upsert_node(transaction *tx, change *node)
{
    weir_task *task = node->task;
    if (node->held.count > 0 || !task->work->step)
        return true;
    task->matched = true;
    return weir_step_on_nodes(tx->draft, task->work->step, task->lookup, &node->held);
}

static bool upsert_relationship(transaction *tx, change *relationship)
{
    weir_task *task = relationship->task;
    if (relationship->held.count > 0 || !task->work->step)
        return true;
    weir_elements starts;
    weir_elements ends;
    if (!find_end(tx, relationship, 0, true, &starts) || !find_end(tx, relationship, 1, true, &ends))
        return false;
    WEIR_EACH (start, starts)
        WEIR_EACH (end, ends)
            if (!weir_step_between(tx->draft, task->work->step, NULL, *start, *end, &relationship->held))
                return false;
    task->matched = relationship->held.count > 0;
    return true;
}

static const struct {
    bool on_relationships;
    bool (*apply)(transaction *tx, change *each);
} phases[] = {
    {false, hold_node},  {true, hold_relationship},   {true, delete_held},  {false, delete_held},
    {false, free_keys},  {true, free_keys},           {false, update_held}, {false, upsert_node},
    {true, update_held}, {true, upsert_relationship},
};

/* Takes events until one is about an entity that has had one already, which no real transaction does. The exception is
 * the tombstone of a key that an update has left. */
static bool gather(transaction *tx, weir_task *tasks, size_t count)
{
    weir_map relationships = {0};
    for (; tx->count < count; tx->count++) {
        change *each = &tx->items[tx->count];
        *each = (change){.task = &tasks[tx->count], .replay = tasks[tx->count].work->replay};
        if (count == 1)
            continue;
        weir_map_entry *entry = weir_map_entry_for(each->replay->on_relationships ? &relationships : &tx->nodes,
                                                   tx->draft->arena, each->replay->id);
        if (!entry)
            return weir_fail_memory(tx->draft->err);
        change *earlier = entry->value;
        if (earlier && !earlier->replay->vacates)
            break;
        if (earlier)
            earlier->superseded = earlier->task->matched = true;
        entry->value = each;
    }
    return true;
}

bool weir_replay_run(weir_draft *draft, weir_task *tasks, size_t count)
{
    change *room = weir_draft_allocate(draft, count, sizeof *room);
    if (!room)
        return false;
    for (size_t done = 0; done < count;) {
        transaction tx = {.draft = draft, .items = room, .claim = (size_t)tasks[done].item + 1};
        if (!gather(&tx, tasks + done, count - done))
            return false;
        for (size_t phase = 0; phase < WEIR_COUNT(phases); phase++)
            WEIR_EACH (each, tx) {
                draft->item = each->task->item;
                if (each->replay->on_relationships == phases[phase].on_relationships && !each->superseded &&
                    !phases[phase].apply(&tx, each))
                    return false;
            }
        done += tx.count;
    }
    return true;
}

bool weir_work_change(const weir_work *work, weir_last_change *last)
{
    *last =
        work->replay ? (weir_last_change){work->replay->origin.id, work->replay->origin.time} : (weir_last_change){0};
    return last->transaction != 0;
}

bool weir_work_same_transaction(const weir_work *a, const weir_work *b)
{
    if (!a->replay || !b->replay)
        return false;
    const weir_origin *x = &a->replay->origin;
    const weir_origin *y = &b->replay->origin;
    return x->known && y->known && x->id == y->id && x->time == y->time && weir_text_equal(x->host, y->host) &&
           weir_text_equal(x->database, y->database);
}
