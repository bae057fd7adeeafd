/* A load releases the claims of the document's last version, makes those of the new one, and settles the difference. */
#include "sink/document/load.h"

#include "core/json.h"
#include "core/wire.h"
#include "sink/document/match.h"

#include <inttypes.h>

typedef struct {
    weir_web web;
    weir_buffer shape;
    const weir_document *document;
    weir_lookup **lookups; /* for its selectors */
} loader;

static bool release_object(loader *load, weir_web_node *node, const weir_value *shape);

static bool release_links(loader *load, weir_web_node *node, const weir_value *shape)
{
    weir_list items = weir_as_list(shape);
    WEIR_EACH (item, items)
        if (!release_links(load, node, item))
            return false;
    int64_t serial = weir_as_integer(weir_field(shape, "l"));
    weir_web_link *link = weir_map_get(&node->links_by_serial, WEIR_BYTES_OF(serial));
    if (!link || !link->end)
        return true;
    link->mark.claims -= link->mark.claims > 0;
    link->released = true;
    weir_web_node *end = weir_web_node_of(&load->web, link->end);
    return end && weir_web_touch_link(&load->web, node, link) && release_object(load, end, weir_field(shape, "o"));
}

static bool release_object(loader *load, weir_web_node *node, const weir_value *shape)
{
    weir_members members = weir_as_members(shape);
    if (!weir_web_touch(&load->web, node))
        return false;
    WEIR_EACH (member, members) {
        weir_stored_field *field = weir_map_get(&node->stored.fields_by_name, member->name);
        if (member->value.kind != WEIR_INTEGER && weir_field(&member->value, "n")->kind == WEIR_NULL) {
            if (!release_links(load, node, &member->value))
                return false;
        } else if (field && field->loaded) {
            field->claims -= field->claims > 0;
            field->released = true;
        }
    }
    return true;
}

static bool release(loader *load, weir_web_node *root)
{
    weir_value shape;
    return weir_stored_shape(&root->stored, load->web.draft->arena, &shape, load->web.draft->err) &&
           release_object(load, root, &shape);
}

/* Of several nodes with one key, the oldest is taken, so that each load finds the same. */
static weir_web_node *merge(loader *load, const weir_object *object)
{
    weir_lookup *lookup = load->lookups[object->selector];
    weir_elements matches;
    if (!weir_lookup_matches(load->web.draft, lookup, &matches))
        return NULL;
    weir_element *oldest = NULL;
    WEIR_EACH (match, matches)
        if (!oldest || (uint64_t)(*match)->id < (uint64_t)oldest->id)
            oldest = *match;
    return oldest ? weir_web_node_of(&load->web, oldest)
                  : weir_web_create(&load->web, &load->document->selectors.items[object->selector], WEIR_SHARED,
                                    weir_lookup_free_in(lookup));
}

/* A date or a point that went out as JSON comes back as a string or an object, which must not replace it. */
static bool is_spelling_of(loader *load, const weir_value *given, const weir_value *stored)
{
    if (weir_json_is_plain(stored) || stored->kind == WEIR_MAP)
        return false;
    weir_value point = *given;
    if (stored->kind == WEIR_POINT && given->kind == WEIR_MAP)
        return weir_json_restore(&point, weir_wire_type_name(stored), load->web.draft->arena, &(weir_error){0}) &&
               weir_value_identical(&point, stored);
    weir_buffer *both = &load->web.text;
    both->size = 0;
    weir_json_put(both, stored);
    size_t half = both->size;
    weir_json_put(both, given);
    return !both->failed && both->size == 2 * half && memcmp(both->data, both->data + half, half) == 0;
}

static bool place_object(loader *load, weir_web_node *node, const weir_object *object, int64_t reach);

/* One field's links, as they are being written into the shape. */
typedef struct {
    weir_web_node *start;
    const weir_object_field *field;
    weir_pairing *pairings;
    size_t next;
    int64_t reach;
} placing;

static bool place_links(loader *load, placing *at, const weir_value *given)
{
    if (given->kind == WEIR_MAP) {
        const weir_pairing *pairing = &at->pairings[at->next];
        weir_put_printf(&load->shape, "{\"l\":%" PRId64 ",\"o\":", pairing->link->mark.serial);
        bool ok = place_object(load, pairing->end, at->field->objects.items[at->next++], at->reach);
        weir_put_u8(&load->shape, '}');
        return ok;
    }
    if (given->kind != WEIR_LIST) {
        weir_json_put(&load->shape, given);
        return true;
    }
    weir_put_u8(&load->shape, '[');
    WEIR_EACH (item, given->list) {
        weir_json_separate(&load->shape);
        if (!place_links(load, at, item))
            return false;
    }
    weir_put_u8(&load->shape, ']');
    return true;
}

static bool claim_links(loader *load, weir_web_node *node, const weir_object_field *field, int64_t reach)
{
    placing at = {node, field, weir_draft_allocate(load->web.draft, field->objects.count, sizeof(weir_pairing)), 0,
                  reach};
    if (!at.pairings)
        return false;
    for (size_t i = 0; i < field->objects.count; i++)
        if (field->objects.items[i]->selector >= 0 && !(at.pairings[i].end = merge(load, field->objects.items[i])))
            return false;
    if (!weir_pair_objects(&load->web, load->document->descriptor, node, field, at.pairings))
        return false;
    for (size_t i = 0; i < field->objects.count; i++) {
        weir_web_link *link = at.pairings[i].link;
        if (!weir_web_touch_link(&load->web, node, link))
            return false;
        link->mark.claims++;
        link->mark.field = field->name;
        link->mark.reach = WEIR_MAX(link->mark.reach, reach);
        link->index = link->mark.position = field->given->kind == WEIR_MAP ? WEIR_NO_POSITION : (int64_t)i;
    }
    return place_links(load, &at, field->given);
}

static void put_kept(weir_buffer *shape, const char *tag, const weir_value *value)
{
    weir_put_printf(shape, "{\"%s\":", tag);
    weir_json_put(shape, value);
    weir_put_u8(shape, '}');
}

static bool place_field(loader *load, weir_web_node *node, const weir_object_field *field, int64_t reach)
{
    weir_json_put_name(&load->shape, field->name);
    if (field->kind == WEIR_FIELD_KEPT) {
        put_kept(&load->shape, "v", field->given);
        return true;
    }
    bool echoed = is_spelling_of(load, field->given, weir_stored_value(&node->stored, field->name));
    if (field->kind == WEIR_FIELD_LINKS && !echoed)
        return claim_links(load, node, field, reach + 1);
    weir_stored_field *stored = weir_web_field(&load->web, node, field->name);
    if (!stored)
        return false;
    if (!echoed) {
        stored->value = field->stored;
        stored->as_json = field->kind == WEIR_FIELD_JSON;
    }
    if (field->kind == WEIR_FIELD_NUMBERS)
        put_kept(&load->shape, "n", field->given);
    else
        weir_put_string(&load->shape, field->kind == WEIR_FIELD_NULL ? "null" : "0");
    stored->loaded |= field->kind != WEIR_FIELD_NULL;
    stored->claims += field->kind != WEIR_FIELD_NULL;
    return true;
}

static bool place_object(loader *load, weir_web_node *node, const weir_object *object, int64_t reach)
{
    if (!weir_web_touch(&load->web, node))
        return false;
    node->answered = true;
    weir_put_u8(&load->shape, '{');
    WEIR_EACH (field, object->fields)
        if (!place_field(load, node, field, reach))
            return false;
    weir_put_u8(&load->shape, '}');
    return true;
}

/* A root of a described type needs the record's key only if that does not spell its id. A load that has no record
 * leaves the root to its topic. */
static bool note_record(loader *load, weir_web_node *root)
{
    const weir_document *document = load->document;
    const weir_document_type *type = document->root->type;
    weir_text id = WEIR_NO_TEXT;
    if (type && !weir_stored_id(&root->stored, type, load->web.draft->arena, &id))
        return weir_fail_memory(load->web.draft->err);
    if (!id.data || !document->key.data)
        return true;
    return weir_web_set(&load->web, root, WEIR_DOCUMENT_KEY,
                        weir_text_equal(id, document->key) ? WEIR_NO_TEXT : document->key) &&
           (!document->topic.data || weir_web_set(&load->web, root, WEIR_DOCUMENT_TOPIC, document->topic));
}

static weir_web_node *load_document(loader *load)
{
    weir_web_node *root = merge(load, load->document->root);
    load->shape.size = 0;
    weir_put_printf(&load->shape, "[%d,", WEIR_DOCUMENT_VERSION);
    if (!root || !release(load, root) || !place_object(load, root, load->document->root, 0))
        return NULL;
    weir_put_u8(&load->shape, ']');
    bool ok = weir_buffer_check(&load->shape, load->web.draft->err) &&
              weir_web_set(&load->web, root, WEIR_DOCUMENT_SHAPE, weir_buffer_text(&load->shape)) &&
              note_record(load, root) && weir_web_settle(&load->web, load->document->descriptor, NULL);
    return ok ? root : NULL;
}

/* A root that came from no topic is taken only if it is of the type that the topic is presumed to hold. */
static bool is_meant(const weir_document *tombstone, const weir_stored_node *root)
{
    weir_text key = weir_as_text(weir_stored_value(root, WEIR_TEXT(WEIR_DOCUMENT_KEY)));
    weir_text topic = weir_as_text(weir_stored_value(root, WEIR_TEXT(WEIR_DOCUMENT_TOPIC)));
    const weir_descriptor *descriptor = tombstone->descriptor;
    return weir_stored_value(root, WEIR_TEXT(WEIR_DOCUMENT_SHAPE))->kind == WEIR_STRING &&
           (!key.data || weir_text_equal(key, tombstone->key)) &&
           (topic.data ? weir_text_equal(topic, tombstone->topic)
                       : weir_descriptor_type_of(descriptor, &root->labels) == weir_descriptor_usual_root(descriptor));
}

static bool delete_document(loader *load, weir_web_node *root)
{
    root->answered = true;
    /* If the node has to stay, it must not pass for a document that a user made. */
    root->stored.origin = WEIR_SHARED;
    return release(load, root) && weir_web_set(&load->web, root, WEIR_DOCUMENT_SHAPE, WEIR_NO_TEXT) &&
           weir_web_settle(&load->web, load->document->descriptor, root);
}

static bool apply_tombstone(loader *load, size_t *unmatched)
{
    bool matched = false;
    for (size_t i = 0; i < load->document->selectors.count; i++) {
        weir_elements matches;
        if (!weir_lookup_matches(load->web.draft, load->lookups[i], &matches))
            return false;
        WEIR_EACH (match, matches) {
            weir_web_node *root = weir_web_node_of(&load->web, *match);
            bool meant = root && is_meant(load->document, &root->stored);
            if (!root || (meant && !delete_document(load, root)))
                return false;
            matched |= meant;
        }
    }
    *unmatched += !matched;
    return true;
}

static weir_lookup **want_lookups(weir_draft *draft, const weir_document *document)
{
    weir_lookup **lookups =
        (weir_lookup **)weir_draft_allocate(draft, document->selectors.count, sizeof(weir_lookup *));
    for (size_t i = 0; lookups && i < document->selectors.count; i++)
        if (!(lookups[i] = weir_lookup_want(draft, &document->selectors.items[i], false, document->root != NULL)))
            return NULL;
    return lookups;
}

bool weir_documents_run(weir_draft *draft, const weir_work *const *items, size_t count, size_t *unmatched,
                        const weir_element **root)
{
    weir_lookup ***lookups = (weir_lookup ***)weir_draft_allocate(draft, count, sizeof(weir_lookup **));
    if (!lookups)
        return false;
    for (size_t i = 0; i < count; i++) {
        draft->item = (int32_t)i;
        lookups[i] = items[i]->document ? want_lookups(draft, items[i]->document) : NULL;
        if (items[i]->document && !lookups[i])
            return false;
    }
    draft->item = -1;
    bool ok = weir_lookups_resolve(draft) && weir_pairs_resolve(draft);
    loader load = {.web.draft = draft};
    for (size_t i = 0; ok && i < count; i++) {
        draft->item = (int32_t)i;
        load.document = items[i]->document;
        load.lookups = lookups[i];
        if (load.document && load.document->root) {
            const weir_web_node *loaded = load_document(&load);
            ok = loaded != NULL;
            if (ok && root)
                *root = loaded->element;
        } else if (load.document) {
            ok = apply_tombstone(&load, unmatched);
        }
    }
    weir_buffer_free(&load.web.text);
    weir_buffer_free(&load.shape);
    return ok;
}

bool weir_document_load_here(const weir_graph *graph, const weir_work *work, int64_t *root, weir_error *err)
{
    WEIR_EXCHANGE(exchange);
    if (!weir_graph_join(graph, &exchange, err))
        return false;
    weir_arena arena = {0};
    weir_draft draft = {graph, &exchange, &arena, err, .item = -1};
    const weir_element *element = NULL;
    bool ok = weir_draft_start(&draft) && weir_documents_run(&draft, &work, 1, &(size_t){0}, &element) &&
              weir_draft_send(&draft);
    if (ok && element)
        *root = weir_draft_sent_id(&draft, element);
    weir_graph_leave(graph);
    weir_buffer_free(&draft.key);
    weir_arena_free(&arena);
    return ok;
}
