#include "listener/document_roots.h"

#include "core/document/view.h"

static bool has_shape(const weir_stored_node *node)
{
    return weir_stored_value(node, WEIR_TEXT(WEIR_DOCUMENT_SHAPE))->kind == WEIR_STRING;
}

bool weir_may_be_root(const weir_descriptor *descriptor, const weir_texts *labels)
{
    const weir_document_type *type = weir_descriptor_type_of(descriptor, labels);
    if (descriptor->root || type)
        return !descriptor->root || type == descriptor->root;
    /* Otherwise every topic would get all that was ever loaded without a descriptor. */
    return (descriptor->types.count == 0 || !weir_text_is(descriptor->label, WEIR_DOCUMENT_LABEL)) &&
           weir_texts_contain(labels, descriptor->label);
}

bool weir_root_key(const weir_descriptor *descriptor, const weir_stored_node *node, weir_arena *arena, weir_text *key,
                   weir_error *err)
{
    const weir_document_type *type = weir_descriptor_type_of(descriptor, &node->labels);
    bool has_id = type && type->keys.count > 0;
    *key = WEIR_NO_TEXT;
    if (!weir_may_be_root(descriptor, &node->labels) ||
        !(has_shape(node) ||
          (has_id && type == weir_descriptor_usual_root(descriptor) && node->origin == WEIR_BY_HAND)))
        return true;
    if (!has_id || descriptor->keyed_by_record)
        *key = weir_as_text(weir_stored_value(node, WEIR_TEXT(WEIR_DOCUMENT_KEY)));
    return key->data || !has_id || weir_stored_id(node, type, arena, key) || weir_fail_memory(err);
}

static bool affect(weir_document_roots *roots, weir_affected news, bool again, weir_error *err)
{
    weir_map_entry *entry = weir_map_entry_for(&roots->by_node, &roots->arena, WEIR_BYTES_OF(news.node));
    if (entry && !entry->value) {
        entry->value = WEIR_NEW(&roots->arena, weir_affected, 1);
        if (entry->value)
            *(weir_affected *)entry->value = news;
        again = true;
    }
    weir_affected *known = entry ? entry->value : NULL;
    if (!known)
        return weir_fail_memory(err);
    again |=
        news.loaded_reach > known->loaded_reach || news.free_reach > known->free_reach || news.cause > known->cause;
    known->loaded_reach = WEIR_MAX(known->loaded_reach, news.loaded_reach);
    known->free_reach = WEIR_MAX(known->free_reach, news.free_reach);
    known->cause = WEIR_MAX(known->cause, news.cause);
    if (again && !known->queued && !(known->queued = WEIR_PUSH(&roots->arena, roots->queue, known)))
        return weir_fail_memory(err);
    return true;
}

static bool vacate(weir_document_roots *roots, weir_text key, weir_cause cause, weir_error *err)
{
    weir_map_entry *entry = weir_map_entry_for(&roots->by_key, &roots->arena, key);
    weir_vacancy *vacancy = !entry ? NULL : entry->value ? entry->value : WEIR_NEW(&roots->arena, weir_vacancy, 1);
    if (!vacancy || (!entry->value && !WEIR_PUSH(&roots->arena, roots->vacancies, vacancy)))
        return weir_fail_memory(err);
    *vacancy = (weir_vacancy){.key = entry->key, .cause = WEIR_MAX(cause, vacancy->cause)};
    entry->value = vacancy;
    return true;
}

static bool note_at(weir_document_roots *roots, int64_t node, weir_cause cause, weir_error *err)
{
    weir_affected news = {node, WEIR_DOCUMENT_MAX_DEPTH, roots->descriptor->depth, cause, .queued = false};
    return affect(roots, news, true, err);
}

bool weir_roots_demand(weir_document_roots *roots, weir_text key, int64_t node, weir_error *err)
{
    return node < 0 ? vacate(roots, key, WEIR_ON_DEMAND, err)
                    : affect(roots, (weir_affected){.node = node, .cause = WEIR_ON_DEMAND}, true, err);
}

static bool same_property(const weir_change *change, weir_text name, bool compares_values)
{
    const weir_value *before = weir_members_find(change->before.properties, name);
    const weir_value *after = weir_members_find(change->after.properties, name);
    return before && after ? !compares_values || weir_value_identical(before, after) : before == after;
}

static bool note_relationship(weir_document_roots *roots, const weir_change_reader *in, const weir_change *change,
                              weir_cause cause)
{
    weir_change start;
    weir_text mark = WEIR_TEXT(WEIR_DOCUMENT_MARK);
    if (change->operation == WEIR_UPDATED && same_property(change, mark, false) &&
        same_property(change, WEIR_TEXT(WEIR_DOCUMENT_INDEX), true))
        return true;
    if (!weir_change_read(in, change->start, WEIR_READ_LABELS, &start))
        return false;
    bool loaded =
        weir_members_find(change->before.properties, mark) || weir_members_find(change->after.properties, mark);
    return start.operation == WEIR_DELETED ||
           !(loaded || weir_document_may_branch_at(roots->descriptor, &start.after.labels)) ||
           note_at(roots, start.id, cause, in->err);
}

static bool shows_all_of(const weir_stored_node *one, const weir_stored_node *other)
{
    WEIR_EACH (label, other->labels)
        if (!weir_texts_contain(&one->labels, *label))
            return false;
    WEIR_EACH (each, other->fields) {
        const weir_stored_field *field = *each;
        const weir_stored_field *counterpart = weir_map_get(&one->fields_by_name, field->name);
        if (!counterpart || counterpart->loaded != field->loaded || counterpart->as_json != field->as_json ||
            !(weir_text_is(field->name, WEIR_DOCUMENT_MARK) ||
              weir_value_identical(&counterpart->value, &field->value)))
            return false;
    }
    return one->origin == other->origin;
}

/* Each new album changes its artist's count of claims, which must not cost a reading of all the others. */
static bool note_node(weir_document_roots *roots, const weir_change_reader *in, const weir_change *change,
                      weir_cause cause)
{
    weir_stored_node before = {0};
    weir_stored_node after = {0};
    weir_text keys[2];
    if (change->operation == WEIR_CREATED)
        return !weir_may_be_root(roots->descriptor, &change->after.labels) ||
               note_at(roots, change->id, cause, in->err);
    if (!weir_stored_from(&change->before, in->arena, &before, in->err) ||
        (change->operation == WEIR_UPDATED && !weir_stored_from(&change->after, in->arena, &after, in->err)) ||
        !weir_root_key(roots->descriptor, &before, in->arena, &keys[0], in->err) ||
        !weir_root_key(roots->descriptor, &after, in->arena, &keys[1], in->err))
        return false;
    if (keys[0].data && !(keys[1].data && weir_text_equal(keys[0], keys[1])) && !vacate(roots, keys[0], cause, in->err))
        return false;
    return !after.exists || (shows_all_of(&before, &after) && shows_all_of(&after, &before)) ||
           note_at(roots, change->id, cause, in->err);
}

bool weir_roots_note(weir_document_roots *roots, const weir_change_reader *in, const weir_change *change,
                     weir_cause cause)
{
    return change->operation == WEIR_UNTOUCHED ||
           (change->is_relationship ? note_relationship : note_node)(roots, in, change, cause);
}

static bool list_as_root(weir_document_roots *roots, weir_affected *node, weir_error *err)
{
    node->is_root = node->is_root || WEIR_PUSH(&roots->arena, roots->roots, node);
    return node->is_root || weir_fail_memory(err);
}

static bool climb_from(weir_document_roots *roots, weir_affected *from, const weir_stored_node *node, weir_error *err)
{
    if (weir_may_be_root(roots->descriptor, &node->labels) && (from->loaded_reach >= 0 || !has_shape(node)) &&
        !list_as_root(roots, from, err))
        return false;
    WEIR_EACH (link, node->links) {
        weir_affected above = {link->other, -1, WEIR_MAX(from->free_reach, 0) - 1, WEIR_MIN(from->cause, WEIR_BY_USER),
                               .queued = false};
        if (link->mark.serial)
            above.loaded_reach = WEIR_MAX(WEIR_MIN(from->loaded_reach, link->mark.reach), 0) - 1;
        else if (above.free_reach >= 0 && weir_document_may_branch_at(roots->descriptor, &link->other_labels))
            above.loaded_reach = WEIR_DOCUMENT_MAX_DEPTH;
        else
            continue;
        if ((above.loaded_reach >= 0 || above.free_reach >= 0) && !affect(roots, above, false, err))
            return false;
    }
    return true;
}

bool weir_roots_climb(weir_document_roots *roots, const weir_graph *graph, weir_error *err)
{
    WEIR_EXCHANGE(exchange);
    weir_arena scratch = {0};
    weir_stored_node node;
    size_t place = roots->queue.count - 1;
    weir_affected *next = roots->queue.items[place];
    bool ok = weir_stored_read(graph, &exchange, next->node, WEIR_INCOMING, &scratch, &node, err) &&
              climb_from(roots, next, &node, err);
    /* A node with a later release's mark is left to whoever reads it as a root, and reports it. */
    if (!ok && err->code == WEIR_EDATA)
        ok = list_as_root(roots, next, err);
    if (ok) {
        roots->queue.items[place] = roots->queue.items[--roots->queue.count];
        next->queued = false;
    }
    weir_arena_free(&scratch);
    return ok;
}

void weir_roots_clear(weir_document_roots *roots)
{
    weir_arena_free(&roots->arena);
    *roots = (weir_document_roots){.descriptor = roots->descriptor};
}
