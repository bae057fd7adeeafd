/* Turns edits into writes. Moving an edit back into its element's last write saves Neo4j the most work of all, but
 * is right only if no index can tell: each record must meet the constraints at its own place in the batch. */
#include "sink/write/lookup.h"

static const weir_value absent, present = {.kind = WEIR_BOOLEAN, .boolean = true};

/* After this, `find` works on these assignments. */
static void mark(weir_draft *draft, const weir_assignments *assignments)
{
    draft->stamp++;
    for (size_t i = 0; i < assignments->count; i++) {
        assignments->items[i].name->stamp = draft->stamp;
        assignments->items[i].name->slot = i;
    }
}

static weir_assignment *find(const weir_draft *draft, const weir_assignments *marked, const weir_name *name)
{
    return name->stamp == draft->stamp && marked->items ? &marked->items[name->slot] : NULL;
}

static bool assign(weir_draft *draft, weir_assignments *marked, weir_name *name, const weir_value *value)
{
    if (!name)
        return false;
    weir_assignment *existing = find(draft, marked, name);
    if (existing) {
        existing->value = value;
        return true;
    }
    name->stamp = draft->stamp;
    name->slot = marked->count;
    return WEIR_PUSH(draft->arena, *marked, (weir_assignment){name, value}) || weir_fail_memory(draft->err);
}

static bool reserve(weir_draft *draft, weir_assignments *assignments, size_t count)
{
    *assignments = (weir_assignments){weir_draft_allocate(draft, count, sizeof(weir_assignment)), 0, count};
    draft->stamp++;
    return assignments->items != NULL;
}

static bool translate(weir_draft *draft, const weir_edit *edit, weir_write *write)
{
    write->replaces = edit->replaces;
    if (!reserve(draft, &write->labels, edit->removed_labels.count + edit->added_labels.count))
        return false;
    WEIR_EACH (label, edit->removed_labels)
        if (!assign(draft, &write->labels, weir_draft_name(draft, *label), &absent))
            return false;
    WEIR_EACH (label, edit->added_labels)
        if (!assign(draft, &write->labels, weir_draft_name(draft, *label), &present))
            return false;
    if (!reserve(draft, &write->properties, edit->properties.count))
        return false;
    WEIR_EACH (property, edit->properties)
        if (!assign(draft, &write->properties, weir_draft_name(draft, property->name), &property->value))
            return false;
    return true;
}

/* Whether `later` only repeats `earlier`, in all that an index could see. If `may_add`, it may also say more. */
static bool agrees(weir_draft *draft, const weir_assignments *earlier, const weir_assignments *later, bool labels,
                   bool may_add)
{
    mark(draft, earlier);
    WEIR_EACH (assignment, *later) {
        if (!labels && !assignment->name->indexed)
            continue;
        const weir_assignment *existing = find(draft, earlier, assignment->name);
        if (existing ? !weir_value_identical(existing->value, assignment->value) : !may_add)
            return false;
    }
    return true;
}

static bool may_fold(weir_draft *draft, const weir_write *earlier, const weir_write *later)
{
    bool adjacent = earlier->item == later->item && earlier == draft->writes.items[draft->writes.count - 1];
    return agrees(draft, &earlier->labels, &later->labels, true, adjacent) &&
           agrees(draft, &earlier->properties, &later->properties, false, adjacent) &&
           (!later->replaces ||
            (earlier->replaces && agrees(draft, &later->properties, &earlier->properties, false, false)));
}

static bool overlay(weir_draft *draft, weir_assignments *earlier, const weir_assignments *later)
{
    if (later->count > 0)
        mark(draft, earlier);
    WEIR_EACH (assignment, *later)
        if (!assign(draft, earlier, assignment->name, assignment->value))
            return false;
    return true;
}

static bool fold(weir_draft *draft, weir_write *earlier, const weir_write *later)
{
    if (later->replaces)
        earlier->properties = later->properties;
    return overlay(draft, &earlier->labels, &later->labels) &&
           (later->replaces || overlay(draft, &earlier->properties, &later->properties));
}

static bool append(weir_draft *draft, const weir_write *model)
{
    weir_write *write = weir_draft_allocate(draft, 1, sizeof *write);
    if (!write)
        return false;
    *write = *model;
    write->earlier = write->element->last_write;
    write->element->last_write = write;
    return WEIR_PUSH(draft->arena, draft->writes, write) || weir_fail_memory(draft->err);
}

weir_element *weir_draft_create(weir_draft *draft, const weir_selector *selector, weir_element *start,
                                weir_element *end, int64_t free_in)
{
    weir_element *element = weir_draft_allocate(draft, 1, sizeof *element);
    if (!element)
        return NULL;
    *element = (weir_element){.id = -++draft->created, .start = start, .end = end};
    weir_write write = {.kind = WEIR_WRITE_CREATE, .item = draft->item, .element = element, .free_in = free_in};
    weir_edit edit = {.properties = selector->keys, .added_labels = selector->labels, .replaces = true};
    bool ok = translate(draft, &edit, &write) && append(draft, &write) && weir_lookups_follow(draft, &write);
    return ok ? element : NULL;
}

bool weir_draft_edit(weir_draft *draft, weir_element *element, const weir_edit *edit)
{
    if (!edit->replaces && edit->properties.count + edit->added_labels.count + edit->removed_labels.count == 0)
        return true;
    weir_write write = {.kind = WEIR_WRITE_EDIT, .item = draft->item, .element = element};
    if (!translate(draft, edit, &write))
        return false;
    bool folds = element->last_write && may_fold(draft, element->last_write, &write);
    return (folds ? fold(draft, element->last_write, &write) : append(draft, &write)) &&
           weir_lookups_follow(draft, &write);
}

bool weir_draft_delete(weir_draft *draft, weir_element *element, bool detach)
{
    element->deleted = true;
    return append(draft, &(weir_write){.kind = detach ? WEIR_WRITE_DETACH_DELETE : WEIR_WRITE_DELETE,
                                       .item = draft->item,
                                       .element = element});
}
