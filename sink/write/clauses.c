/* Runs a work's clauses as Cypher does: each takes all the rows of the one before, and gives rows to the next. */
#include "sink/write/steps.h"

/* For each clause that finds, what it has found. */
typedef weir_element **row;
typedef WEIR_VECTOR(row) rows;

static bool edit_row(weir_draft *draft, const weir_clause *clause, row bound)
{
    return weir_draft_edit(draft, bound[clause->subject], &clause->step.edit);
}

/* Adds a row for one of a clause's findings, and applies the clause's ON CREATE or ON MATCH to it. */
static bool extend(weir_draft *draft, weir_clauses clauses, size_t place, row bound, bool created, rows *results)
{
    for (size_t i = place + 1; i < clauses.count && clauses.items[i].occasion != WEIR_ALWAYS; i++)
        if ((clauses.items[i].occasion == WEIR_ON_CREATE) == created && !edit_row(draft, &clauses.items[i], bound))
            return false;
    return WEIR_PUSH(draft->arena, *results, bound) || weir_fail_memory(draft->err);
}

static bool find_for_row(weir_draft *draft, const weir_task *task, size_t place, row bound, rows *results)
{
    weir_clauses clauses = task->work->clauses;
    const weir_clause *clause = &clauses.items[place];
    int64_t created_before = draft->created;
    weir_elements found;
    if (clause->step.on_relationships
            ? !weir_step_between(draft, &clause->step, NULL, bound[clause->ends[0]], bound[clause->ends[1]], &found)
            : !weir_step_on_nodes(draft, &clause->step, task->of_clauses[place], &found))
        return false;
    for (size_t i = 0; i < found.count; i++) {
        row extended = i == 0 ? bound : (row)weir_draft_allocate(draft, clauses.count, sizeof(weir_element *));
        if (!extended)
            return false;
        memmove((void *)extended, (void *)bound, place * sizeof(weir_element *));
        extended[place] = found.items[i];
        if (!extend(draft, clauses, place, extended, draft->created > created_before, results))
            return false;
    }
    return true;
}

bool weir_clauses_run(weir_draft *draft, weir_task *task)
{
    weir_clauses clauses = task->work->clauses;
    row first = (row)weir_draft_allocate(draft, clauses.count, sizeof(weir_element *));
    if (!first)
        return false;
    rows current = {.items = &first, .count = 1};
    for (size_t place = 0; place < clauses.count; place++) {
        const weir_clause *clause = &clauses.items[place];
        rows next = {0};
        if (clause->occasion != WEIR_ALWAYS)
            continue;
        WEIR_EACH (bound, current)
            if (clause->only_edits ? !edit_row(draft, clause, *bound)
                                   : !find_for_row(draft, task, place, *bound, &next))
                return false;
        if (!clause->only_edits)
            current = next;
    }
    task->matched = current.count > 0;
    return true;
}
