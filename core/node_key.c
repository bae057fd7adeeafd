#include "core/node_key.h"

bool weir_constraint_identifies(const weir_constraint *constraint, const weir_image *node)
{
    if (!constraint->unique || constraint->on_relationships || !weir_texts_contain(&node->labels, constraint->label))
        return false;
    WEIR_EACH (name, constraint->properties) {
        const weir_value *value = weir_members_find(node->properties, *name);
        if (!value || value->kind == WEIR_NULL)
            return false;
    }
    return constraint->properties.count > 0;
}

/* Of two lists of one length, the one that sorts first has the smallest name that the other lacks. */
static weir_text smallest_missing_from(const weir_texts *names, const weir_texts *others)
{
    weir_text smallest = WEIR_NO_TEXT;
    WEIR_EACH (name, *names)
        if (!weir_texts_contain(others, *name) && (!smallest.data || weir_text_compare(*name, smallest) < 0))
            smallest = *name;
    return smallest;
}

static bool precedes(const weir_constraint *a, const weir_constraint *b)
{
    if (a->properties.count != b->properties.count)
        return a->properties.count < b->properties.count;
    if (!weir_text_equal(a->label, b->label))
        return weir_text_compare(a->label, b->label) < 0;
    return weir_text_compare(smallest_missing_from(&a->properties, &b->properties),
                             smallest_missing_from(&b->properties, &a->properties)) < 0;
}

const weir_constraint *weir_node_key(const weir_constraints *constraints, const weir_image *node)
{
    const weir_constraint *best = NULL;
    WEIR_EACH (constraint, *constraints)
        if (weir_constraint_identifies(constraint, node) && (!best || precedes(constraint, best)))
            best = constraint;
    return best;
}
