/* Carries out work on a draft. */
#ifndef WEIR_STEPS_H
#define WEIR_STEPS_H

#include "sink/write/lookup.h"

/* One item of a batch, with the look-ups of its steps. A step that needs none has NULL. */
typedef struct {
    const weir_work *work;
    int32_t item;
    weir_lookup *lookup, *former, *ends[2], **of_clauses;
    bool matched;
} weir_task;

/* Applies the batch to the draft, and counts the items that matched nothing. */
bool weir_steps_run(weir_draft *draft, const weir_work *const *items, size_t count, size_t *unmatched);

/* Each of the next two finds or makes what the step selects, and edits or deletes it. */
bool weir_step_on_nodes(weir_draft *draft, const weir_step *step, weir_lookup *lookup, weir_elements *nodes);
/* The ends are NULL if they may be any. */
bool weir_step_between(weir_draft *draft, const weir_step *step, weir_lookup *lookup, weir_element *start,
                       weir_element *end, weir_elements *found);
/* Only finds. */
bool weir_step_find_between(weir_draft *draft, const weir_step *step, weir_lookup *lookup, weir_element *start,
                            weir_element *end, weir_elements *found);
/* Only edits or deletes. */
bool weir_step_finish(weir_draft *draft, const weir_step *step, weir_element *element);
bool weir_element_has(weir_draft *draft, weir_element *element, weir_members properties, bool *has);

bool weir_clauses_run(weir_draft *draft, weir_task *task);
/* Applies the change events of one source transaction. */
bool weir_replay_run(weir_draft *draft, weir_task *tasks, size_t count);

#endif
