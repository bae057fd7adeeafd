/* An owned object has no key. It is the node that has the same properties, so that what a user has attached to an item
 * follows it through its array; failing that, it is the next node that has been left over. */
#include "sink/document/match.h"

#include "core/json.h"

#include <stdlib.h>

/* A shared object may be repeated, and be compared each time with all that the earlier ones have added. */
enum { MAX_COMPARED = 2000000 };

typedef struct {
    uint64_t is_likeness, value; /* or else the value is the end's id */
} sign;

typedef struct candidate {
    weir_web_link *link;
    struct candidate *next;
} candidate;

typedef struct {
    weir_web *web;
    const weir_descriptor *descriptor;
    weir_web_node *start;
    const weir_object_field *field;
    weir_arena scratch;
    weir_web_links links;
    weir_map by_sign;
    size_t next_left_over;
} matcher;

static uint64_t likeness_of(matcher *match, weir_text name, const weir_value *value)
{
    weir_buffer *text = &match->web->text;
    text->size = 0;
    weir_put_sized(text, name);
    weir_json_put(text, value);
    return weir_checksum(weir_buffer_text(text));
}

static sign sign_of_object(matcher *match, const weir_object *object)
{
    sign result = {true, object->type ? weir_checksum(object->type->label) : 0};
    WEIR_EACH (field, object->fields)
        if (field->kind != WEIR_FIELD_NULL && field->kind < WEIR_FIELD_LINKS)
            result.value += likeness_of(match, field->name, &field->stored);
    return result;
}

/* With `whole`, what a user has added counts too, as it would in a document that was read from the graph. */
static sign sign_of_node(matcher *match, const weir_stored_node *node, bool whole)
{
    const weir_document_type *type = weir_descriptor_type_of(match->descriptor, &node->labels);
    sign result = {true, type ? weir_checksum(type->label) : 0};
    WEIR_EACH (each, node->fields) {
        const weir_stored_field *field = *each;
        if (field->value.kind != WEIR_NULL && !weir_document_reserves(field->name) && (whole || field->loaded))
            result.value += likeness_of(match, field->name, &field->value);
    }
    return result;
}

static bool file_under(matcher *match, sign key, weir_web_link *link)
{
    weir_map_entry *entry = weir_map_entry_for(&match->by_sign, &match->scratch, WEIR_BYTES_OF(key));
    candidate *added = WEIR_NEW(&match->scratch, candidate, 1);
    if (!entry || !added || match->web->text.failed)
        return weir_fail_memory(match->web->draft->err);
    *added = (candidate){link, entry->value};
    entry->value = added;
    return true;
}

static bool file_by_likeness(matcher *match, weir_web_link *link)
{
    const weir_web_node *end = weir_web_node_of(match->web, link->end);
    if (!end)
        return false;
    const weir_document_type *type = weir_descriptor_type_of(match->descriptor, &end->stored.labels);
    if (end->stored.origin == WEIR_SHARED || (type && type->keys.count > 0))
        return true;
    return file_under(match, sign_of_node(match, &end->stored, true), link) &&
           (!end->stored.marked || file_under(match, sign_of_node(match, &end->stored, false), link));
}

/* The document's own come first, in their order, so that loading it again pairs them in the same way. */
static int compare_links(const void *first, const void *second)
{
    const weir_web_link *a = *(weir_web_link *const *)first;
    const weir_web_link *b = *(weir_web_link *const *)second;
    const int64_t keys[][2] = {{b->released, a->released},
                               {!a->mark.serial, !b->mark.serial},
                               {a->index, b->index},
                               {a->mark.serial, b->mark.serial}};
    for (size_t i = 0; i < WEIR_COUNT(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static bool list_candidates(matcher *match, bool any_owned)
{
    const weir_web_links *all = weir_web_links_of(match->web, match->start, match->field->relationship);
    if (!all)
        return false;
    match->web->compared += all->count;
    if (match->web->compared > MAX_COMPARED)
        return weir_fail(match->web->draft->err, WEIR_EDATA,
                         "the document's objects would have to be compared with more than %d links, at \"%.*s\"",
                         MAX_COMPARED, WEIR_SHOW(match->field->name));
    WEIR_EACH (link, *all) {
        (*link)->taken = false;
        if ((*link)->end && (!(*link)->mark.serial || weir_text_equal((*link)->mark.field, match->field->name)) &&
            !WEIR_PUSH(&match->scratch, match->links, *link))
            return weir_fail_memory(match->web->draft->err);
    }
    if (match->links.count > 1)
        qsort((void *)match->links.items, match->links.count, sizeof(weir_web_link *), compare_links);
    for (size_t i = match->links.count; i-- > 0;) {
        weir_web_link *link = match->links.items[i];
        if (!file_under(match, (sign){false, (uint64_t)link->end->id}, link) ||
            (any_owned && !file_by_likeness(match, link)))
            return false;
    }
    return true;
}

static weir_web_link *take(matcher *match, sign key)
{
    candidate *first = weir_map_get(&match->by_sign, WEIR_BYTES_OF(key));
    while (first && first->link->taken && first->next)
        *first = *first->next;
    if (!first || first->link->taken)
        return NULL;
    first->link->taken = true;
    return first->link;
}

/* An array's item that another document still claims is that document's. A lone object is the same for all. */
static weir_web_link *take_left_over(matcher *match, const weir_object *object)
{
    bool lone = match->field->given->kind == WEIR_MAP;
    while (match->next_left_over < match->links.count) {
        weir_web_link *link = match->links.items[match->next_left_over++];
        const weir_web_node *end = weir_map_get(&match->web->nodes, WEIR_BYTES_OF(link->end->id));
        if (!link->taken && link->mark.serial && end && end->stored.origin == WEIR_OWNED &&
            weir_descriptor_type_of(match->descriptor, &end->stored.labels) == object->type &&
            (link->mark.claims == 0 || (lone && link->mark.position == WEIR_NO_POSITION)))
            return link;
    }
    return NULL;
}

static bool complete(matcher *match, const weir_object *object, weir_pairing *pairing)
{
    weir_web *web = match->web;
    if (!pairing->link && !pairing->end)
        pairing->link = take_left_over(match, object);
    if (pairing->link)
        return (pairing->end = weir_web_node_of(web, pairing->link->end)) != NULL;
    weir_selector selector = {0};
    if (!pairing->end && object->type && !WEIR_PUSH(web->draft->arena, selector.labels, object->type->label))
        return weir_fail_memory(web->draft->err);
    if (!pairing->end)
        pairing->end = weir_web_create(web, &selector, WEIR_OWNED, -1);
    if (pairing->end)
        pairing->link = weir_web_link_new(web, match->start, match->field->relationship, pairing->end);
    return pairing->link != NULL;
}

bool weir_pair_objects(weir_web *web, const weir_descriptor *descriptor, weir_web_node *start,
                       const weir_object_field *field, weir_pairing *pairings)
{
    matcher match = {.web = web, .descriptor = descriptor, .start = start, .field = field};
    size_t count = field->objects.count;
    bool any_owned = false;
    for (size_t i = 0; i < count; i++)
        any_owned |= !pairings[i].end;
    bool ok = list_candidates(&match, any_owned);
    for (size_t i = 0; ok && match.links.count > 0 && i < count; i++)
        pairings[i].link = take(&match, pairings[i].end ? (sign){false, (uint64_t)pairings[i].end->element->id}
                                                        : sign_of_object(&match, field->objects.items[i]));
    for (size_t i = 0; ok && i < count; i++)
        ok = complete(&match, field->objects.items[i], &pairings[i]);
    weir_arena_free(&match.scratch);
    return ok;
}
