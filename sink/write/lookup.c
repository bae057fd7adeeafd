#include "sink/write/lookup.h"

#include "core/wire.h"

#include <stdlib.h>

/* Leaving a look-up only clears `lookup`, so that it takes no search. */
struct weir_membership {
    weir_element *element;
    weir_lookup *lookup;
    weir_membership *next_of_element, *next_of_lookup;
};

struct weir_lookup {
    weir_shape *shape;
    weir_text bytes; /* its key in the draft's map */
    weir_membership *members;
    int64_t id;
    int32_t item; /* the first that wanted it */
    bool merges, was_found;
    const weir_value *values[]; /* in the order of the shape's keys */
};

static int compare_assignments(const void *a, const void *b)
{
    return weir_text_compare(((const weir_assignment *)a)->name->text, ((const weir_assignment *)b)->name->text);
}

/* Sorts them by name, drops repeats and adds them to the key of a shape. */
static void put_names(weir_buffer *key, weir_assignments *names)
{
    if (names->count > 1)
        qsort(names->items, names->count, sizeof *names->items, compare_assignments);
    size_t kept = 0;
    WEIR_EACH (each, *names) {
        if (kept > 0 && names->items[kept - 1].name == each->name)
            continue;
        names->items[kept++] = *each;
        weir_put_i32(key, each->name->index);
    }
    names->count = kept;
    weir_put_i32(key, -1);
}

static bool watch(weir_draft *draft, const weir_assignments *assignments, weir_names *names)
{
    WEIR_EACH (each, *assignments) {
        each->name->watched = true;
        if (!WEIR_PUSH(draft->arena, *names, each->name))
            return false;
    }
    return true;
}

/* The entry of `map` for the draft's scratch key. */
static weir_map_entry *entry_for_key(weir_draft *draft, weir_map *map)
{
    weir_map_entry *entry =
        draft->key.failed ? NULL : weir_map_entry_for(map, draft->arena, weir_buffer_text(&draft->key));
    if (!entry)
        (void)weir_fail_memory(draft->err);
    return entry;
}

/* Also gives the selector's keys, in the shape's order. */
static weir_shape *shape_of(weir_draft *draft, const weir_selector *selector, bool on_relationships,
                            weir_assignments *keys)
{
    size_t label_count = selector->by_id ? 0 : selector->labels.count;
    size_t key_count = selector->by_id ? 0 : selector->keys.count;
    weir_assignment *room = weir_draft_allocate(draft, label_count + key_count, sizeof *room);
    if (!room)
        return NULL;
    for (size_t i = 0; i < label_count + key_count; i++) {
        const weir_member *key = i < label_count ? NULL : &selector->keys.items[i - label_count];
        room[i].name = weir_draft_name(draft, key ? key->name : selector->labels.items[i]);
        room[i].value = key ? &key->value : NULL;
        if (!room[i].name)
            return NULL;
    }
    weir_assignments labels = {.items = room, .count = label_count};
    *keys = (weir_assignments){.items = room + label_count, .count = key_count};
    draft->key.size = 0;
    weir_put_u8(&draft->key, on_relationships + 2U * selector->by_id);
    put_names(&draft->key, &labels);
    put_names(&draft->key, keys);
    weir_map_entry *entry = entry_for_key(draft, &draft->shapes_by_names);
    if (!entry || entry->value)
        return entry ? entry->value : NULL;
    weir_shape *shape = WEIR_NEW(draft->arena, weir_shape, 1);
    if (!shape || !watch(draft, &labels, &shape->labels) || !watch(draft, keys, &shape->keys) ||
        !WEIR_PUSH(draft->arena, draft->shapes, shape)) {
        (void)weir_fail_memory(draft->err);
        return NULL;
    }
    shape->on_relationships = on_relationships;
    shape->by_id = selector->by_id;
    entry->value = shape;
    return shape;
}

static void begin_key(weir_draft *draft, const weir_shape *shape)
{
    draft->key.size = 0;
    weir_put_i64(&draft->key, (int64_t)(intptr_t)shape);
}

weir_lookup *weir_lookup_want(weir_draft *draft, const weir_selector *selector, bool on_relationships, bool merges)
{
    weir_assignments keys;
    weir_shape *shape = shape_of(draft, selector, on_relationships, &keys);
    if (!shape)
        return NULL;
    bool foreign = selector->database.data && !weir_text_is(selector->database, draft->graph->database_id);
    int64_t id = foreign ? -1 : selector->id;
    begin_key(draft, shape);
    if (shape->by_id)
        weir_put_i64(&draft->key, id);
    WEIR_EACH (key, keys)
        weir_wire_put_comparable(&draft->key, key->value);
    weir_map_entry *entry = entry_for_key(draft, &draft->lookups_by_values);
    if (!entry)
        return NULL;
    weir_lookup *lookup = entry->value;
    if (!lookup) {
        lookup = weir_arena_alloc(draft->arena, 1, sizeof *lookup + keys.count * sizeof(const weir_value *));
        if (!lookup || !WEIR_PUSH(draft->arena, shape->lookups, lookup)) {
            (void)weir_fail_memory(draft->err);
            return NULL;
        }
        *lookup = (weir_lookup){.shape = shape, .bytes = entry->key, .id = id, .item = draft->item};
        for (size_t i = 0; i < keys.count; i++)
            lookup->values[i] = keys.items[i].value;
        entry->value = lookup;
    }
    lookup->merges |= merges;
    return lookup;
}

static bool join(weir_draft *draft, weir_lookup *lookup, weir_element *element)
{
    weir_membership *membership = weir_draft_allocate(draft, 1, sizeof *membership);
    if (!membership)
        return false;
    *membership = (weir_membership){element, lookup, element->memberships, lookup->members};
    element->memberships = lookup->members = membership;
    return true;
}

/* Close to an index's own order, so that successive seeks meet the same pages. */
static int compare_lookups(const void *first, const void *second)
{
    const weir_lookup *a = *(weir_lookup *const *)first;
    const weir_lookup *b = *(weir_lookup *const *)second;
    int order = 0;
    if (a->shape->keys.count > 0) {
        const weir_value *x = a->values[0];
        const weir_value *y = b->values[0];
        if (x->kind != y->kind)
            order = x->kind < y->kind ? -1 : 1;
        else if (x->kind == WEIR_INTEGER)
            order = (x->integer > y->integer) - (x->integer < y->integer);
        else if (x->kind == WEIR_STRING)
            order = weir_text_compare(x->text, y->text);
    }
    return order ? order : weir_text_compare(a->bytes, b->bytes);
}

static int compare_names(const weir_names *a, const weir_names *b)
{
    int order = (a->count > b->count) - (a->count < b->count);
    for (size_t i = 0; order == 0 && i < a->count; i++)
        order = weir_text_compare(a->items[i]->text, b->items[i]->text);
    return order;
}

static int compare_shapes(const void *first, const void *second)
{
    const weir_shape *a = *(weir_shape *const *)first;
    const weir_shape *b = *(weir_shape *const *)second;
    int order = compare_names(&a->labels, &b->labels);
    return order ? order : compare_names(&a->keys, &b->keys);
}

static void put_indexes(weir_buffer *out, const weir_names *names)
{
    weir_put_count(out, names->count);
    WEIR_EACH (name, *names)
        weir_put_i32(out, (*name)->index);
}

static weir_element *get_match(weir_draft *draft, weir_reader *answer, bool relationship)
{
    weir_element *ends[2] = {0};
    for (int i = 0; relationship && i < 2; i++) {
        ends[i] = weir_draft_stored(draft, weir_get_i64(answer), NULL, NULL);
        if (!ends[i])
            return NULL;
    }
    return weir_draft_stored(draft, weir_get_i64(answer), ends[0], ends[1]);
}

/* Request: whether on relationships, whether by id, the labels, the keys, a count, and for each look-up its item,
 * whether it merges, and its id or its values. Reply: `scanned`, `unique_index`, then for each match the look-up's
 * place, a relationship's start and end, and the id. */
static bool resolve(weir_draft *draft, weir_shape *shape)
{
    qsort((void *)shape->lookups.items, shape->lookups.count, sizeof(weir_lookup *), compare_lookups);
    weir_buffer *out = weir_draft_request(draft);
    weir_put_u8(out, shape->on_relationships);
    weir_put_u8(out, shape->by_id);
    put_indexes(out, &shape->labels);
    put_indexes(out, &shape->keys);
    weir_put_count(out, shape->lookups.count);
    WEIR_EACH (lookup, shape->lookups) {
        weir_put_i32(out, (*lookup)->item);
        weir_put_u8(out, (*lookup)->merges);
        if (shape->by_id)
            weir_put_i64(out, (*lookup)->id);
        for (size_t i = 0; i < shape->keys.count; i++)
            weir_wire_put_stored(out, (*lookup)->values[i]);
    }
    if (!weir_draft_call(draft, WEIR_GRAPH_FIND))
        return false;
    weir_reader *answer = &draft->exchange->answer;
    shape->scanned = weir_get_u8(answer);
    shape->unique_index = weir_get_i64(answer);
    while (answer->rest.size > 0) {
        size_t place = (size_t)weir_get_i32(answer);
        if (place >= shape->lookups.count)
            return weir_fail(draft->err, WEIR_EFATAL, "Neo4j answered a look-up that was not asked for");
        weir_element *element = get_match(draft, answer, shape->on_relationships);
        if (!element || !join(draft, shape->lookups.items[place], element))
            return false;
        shape->lookups.items[place]->was_found = true;
    }
    return weir_reader_check(answer, "a list of matches", draft->err);
}

/* Writers that take their locks in one order cannot deadlock. */
bool weir_lookups_resolve(weir_draft *draft)
{
    if (draft->shapes.count > 1)
        qsort((void *)draft->shapes.items, draft->shapes.count, sizeof(weir_shape *), compare_shapes);
    WEIR_EACH (shape, draft->shapes)
        if (!resolve(draft, *shape))
            return false;
    return true;
}

static bool any_stamped(const weir_draft *draft, const weir_names *names)
{
    WEIR_EACH (name, *names)
        if ((*name)->stamp == draft->stamp)
            return true;
    return false;
}

/* The look-up of this shape that the element satisfies, if any. What `former` found it by need not be read. */
static bool lookup_for(weir_draft *draft, weir_element *element, const weir_shape *shape, const weir_lookup *former,
                       weir_lookup **lookup)
{
    *lookup = NULL;
    begin_key(draft, shape);
    for (size_t i = 0; i < shape->keys.count; i++) {
        const weir_value *value = weir_draft_written(element, shape->keys.items[i], false);
        if (!value)
            value = former ? former->values[i] : weir_draft_read(draft, element, shape->keys.items[i], false);
        if (!value || value->kind == WEIR_NULL)
            return value != NULL;
        weir_wire_put_comparable(&draft->key, value);
    }
    if (!weir_buffer_check(&draft->key, draft->err))
        return false;
    weir_lookup *candidate = weir_map_get(&draft->lookups_by_values, weir_buffer_text(&draft->key));
    for (size_t i = 0; candidate && i < shape->labels.count; i++) {
        if (former && !weir_draft_written(element, shape->labels.items[i], true))
            continue;
        const weir_value *label = weir_draft_read(draft, element, shape->labels.items[i], true);
        if (!label || label->kind == WEIR_NULL)
            return label != NULL;
    }
    *lookup = candidate;
    return true;
}

static bool follow(weir_draft *draft, weir_element *element, const weir_shape *shape)
{
    weir_membership **link = &element->memberships;
    while (*link && (*link)->lookup->shape != shape)
        link = &(*link)->next_of_element;
    weir_membership *membership = *link;
    weir_lookup *former = membership ? membership->lookup : NULL;
    weir_lookup *lookup = NULL;
    if (!lookup_for(draft, element, shape, former, &lookup))
        return false;
    if (lookup == former)
        return true;
    if (membership) {
        membership->lookup = NULL;
        *link = membership->next_of_element;
    }
    return !lookup || join(draft, lookup, element);
}

static bool stamp_watched(weir_draft *draft, const weir_assignments *assignments)
{
    bool any = false;
    WEIR_EACH (assignment, *assignments) {
        assignment->name->stamp = draft->stamp;
        any |= assignment->name->watched;
    }
    return any;
}

bool weir_lookups_follow(weir_draft *draft, const weir_write *write)
{
    draft->stamp++;
    bool labels_watched = stamp_watched(draft, &write->labels);
    if (!stamp_watched(draft, &write->properties) && !labels_watched && !write->replaces)
        return true;
    WEIR_EACH (each, draft->shapes) {
        const weir_shape *shape = *each;
        if (!shape->by_id && shape->on_relationships == (write->element->start != NULL) &&
            (write->replaces || any_stamped(draft, &shape->keys) || any_stamped(draft, &shape->labels)) &&
            !follow(draft, write->element, shape))
            return false;
    }
    return true;
}

bool weir_lookup_matches(weir_draft *draft, weir_lookup *lookup, weir_elements *matches)
{
    size_t count = 0;
    for (weir_membership **link = &lookup->members; *link;) {
        if (!(*link)->lookup || weir_element_is_gone((*link)->element)) {
            *link = (*link)->next_of_lookup;
        } else {
            count++;
            link = &(*link)->next_of_lookup;
        }
    }
    *matches =
        (weir_elements){(weir_element **)weir_draft_allocate(draft, count, sizeof(weir_element *)), count, count};
    if (!matches->items)
        return false;
    for (const weir_membership *member = lookup->members; member; member = member->next_of_lookup)
        matches->items[--count] = member->element;
    return true;
}

/* A mistake here would break a constraint, so it is kept to the kinds whose equality is beyond doubt. */
int64_t weir_lookup_free_in(const weir_lookup *lookup)
{
    for (size_t i = 0; i < lookup->shape->keys.count; i++)
        if (lookup->values[i]->kind != WEIR_INTEGER && lookup->values[i]->kind != WEIR_STRING)
            return -1;
    return lookup->merges && !lookup->was_found ? lookup->shape->unique_index : -1;
}
