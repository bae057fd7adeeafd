#include "listener/connect/selector.h"

#include "core/json.h"

bool weir_constraint_keys(const weir_constraint *constraint, bool relationship, const weir_image *entity)
{
    weir_constraint as_on_nodes = *constraint;
    as_on_nodes.on_relationships = false;
    return constraint->on_relationships == relationship && weir_constraint_identifies(&as_on_nodes, entity);
}

static bool is_whole_number(double real, int64_t integer)
{
    return real >= -0x1p63 && real < 0x1p63 && (int64_t)real == integer && real == (double)integer;
}

/* As in Cypher, 1 equals 1.0. */
static bool equals(const weir_value *a, const weir_value *b)
{
    if (a->kind == WEIR_LIST && b->kind == WEIR_LIST && a->list.count == b->list.count) {
        for (size_t i = 0; i < a->list.count; i++)
            if (!equals(&a->list.items[i], &b->list.items[i]))
                return false;
        return true;
    }
    if (a->kind == WEIR_INTEGER && b->kind == WEIR_FLOAT)
        return is_whole_number(b->real, a->integer);
    return a->kind == WEIR_FLOAT && b->kind == WEIR_INTEGER ? equals(b, a) : weir_value_identical(a, b);
}

static bool is_that_key(weir_members key, const weir_constraint *constraint, const weir_image *entity)
{
    WEIR_EACH (name, constraint->properties) {
        const weir_value *wanted = weir_members_find(key, *name);
        if (!wanted || !equals(wanted, weir_members_find(entity->properties, *name)))
            return false;
    }
    return key.count == constraint->properties.count;
}

static bool takes_image(const weir_entity_filter *filter, const weir_constraints *constraints, bool relationship,
                        const weir_image *entity)
{
    WEIR_EACH (label, filter->labels)
        if (!weir_texts_contain(&entity->labels, *label))
            return false;
    if (filter->key.count == 0)
        return true;
    WEIR_EACH (constraint, *constraints)
        if (weir_constraint_keys(constraint, relationship, entity) && is_that_key(filter->key, constraint, entity))
            return true;
    return false;
}

/* Either side counts, so that a consumer hears of an entity that comes into the selection and of one that leaves it. */
static bool takes(const weir_entity_filter *filter, const weir_constraints *constraints, const weir_change *change)
{
    return takes_image(filter, constraints, change->is_relationship, weir_change_earliest(change)) ||
           takes_image(filter, constraints, change->is_relationship, weir_change_latest(change));
}

static bool has_changed(const weir_change *change, weir_text name)
{
    const weir_value *before =
        change->operation == WEIR_CREATED ? NULL : weir_members_find(change->before.properties, name);
    const weir_value *after =
        change->operation == WEIR_DELETED ? NULL : weir_members_find(change->after.properties, name);
    return before && after ? !weir_value_identical(before, after) : before != after;
}

/* A setting is text, so a number or a boolean is compared by its spelling. */
static bool is_spelt(const weir_value *value, weir_text text)
{
    if (!value || value->kind == WEIR_STRING)
        return value && weir_text_equal(value->text, text);
    weir_buffer json = {0};
    weir_json_put(&json, value);
    bool same = weir_text_equal(weir_buffer_text(&json), text);
    weir_buffer_free(&json);
    return same;
}

static bool takes_transaction(const weir_change_selector *selector, const weir_log_entry *entry)
{
    WEIR_EACH (wanted, selector->metadata)
        if (!is_spelt(weir_members_find(entry->metadata, wanted->name), weir_as_text(&wanted->value)))
            return false;
    return (!selector->executing_user.data || weir_text_equal(selector->executing_user, entry->user)) &&
           (!selector->authenticated_user.data ||
            weir_text_equal(selector->authenticated_user, entry->session.authenticated_user));
}

bool weir_selector_matches(const weir_change_selector *selector, const weir_sighting *seen)
{
    const weir_change *change = seen->change;
    if (selector->relationship != change->is_relationship ||
        (selector->operation >= 0 && selector->operation != (int)change->operation) ||
        !takes(&selector->entity, seen->constraints, change))
        return false;
    for (size_t i = 0; selector->relationship && i < 2; i++)
        if (!takes(&selector->ends[i], seen->constraints, &seen->ends[i]))
            return false;
    WEIR_EACH (name, selector->changes_to)
        if (!has_changed(change, *name))
            return false;
    return takes_transaction(selector, seen->entry);
}

bool weir_selector_shows(const weir_change_selector *selector, weir_text property)
{
    const weir_entity_filter *filter = &selector->entity;
    return !weir_texts_contain(&filter->excluded, property) &&
           (filter->included.count == 0 || weir_texts_contain(&filter->included, property));
}
