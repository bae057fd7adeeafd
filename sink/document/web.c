#include "sink/document/web.h"

static bool succeeded(weir_web *web, bool had_memory)
{
    return had_memory || weir_fail_memory(web->draft->err);
}

weir_web_links *weir_web_links_of(weir_web *web, weir_web_node *node, weir_text type)
{
    weir_map_entry *entry = weir_map_entry_for(&node->links_by_type, web->draft->arena, type);
    if (entry && !entry->value)
        entry->value = weir_draft_allocate(web->draft, 1, sizeof(weir_web_links));
    return succeeded(web, entry != NULL) ? entry->value : NULL;
}

static weir_web_link *add_link(weir_web *web, weir_web_node *start, weir_web_link model)
{
    weir_web_links *links = weir_web_links_of(web, start, model.type);
    weir_web_link *link = links ? weir_draft_allocate(web->draft, 1, sizeof *link) : NULL;
    if (!link || !succeeded(web, WEIR_PUSH(web->draft->arena, *links, link)))
        return NULL;
    *link = model;
    return link;
}

static bool file_by_serial(weir_web *web, weir_web_node *start, weir_web_link *link)
{
    start->stored.last_serial = WEIR_MAX(start->stored.last_serial, link->mark.serial);
    return succeeded(web,
                     weir_map_put(&start->links_by_serial, web->draft->arena, WEIR_BYTES_OF(link->mark.serial), link));
}

static bool adopt_link(weir_web *web, weir_web_node *node, const weir_stored_link *stored)
{
    weir_element *end = weir_draft_stored(web->draft, stored->other, NULL, NULL);
    weir_element *element = end ? weir_draft_stored(web->draft, stored->id, node->element, end) : NULL;
    weir_web_link model = {element,      end,           stored->type,  stored->mark,
                           stored->mark, stored->index, stored->index, .taken = false};
    /* A mark that was copied from another relationship means nothing. */
    if (weir_map_get(&node->links_by_serial, WEIR_BYTES_OF(model.mark.serial)))
        model.mark = (weir_link_mark){0};
    /* SET n = {...} has wiped the node's mark, and with it any shape that could release these claims. */
    if (!node->stored.marked)
        model.mark.claims = 0;
    weir_web_link *link = element ? add_link(web, node, model) : NULL;
    return link && (!link->mark.serial || file_by_serial(web, node, link));
}

static weir_web_node *add_node(weir_web *web, weir_element *element)
{
    weir_web_node *node = weir_draft_allocate(web->draft, 1, sizeof *node);
    if (!node || !succeeded(web, weir_map_put(&web->nodes, web->draft->arena, WEIR_BYTES_OF(element->id), node)))
        return NULL;
    node->element = element;
    return node;
}

weir_web_node *weir_web_node_of(weir_web *web, weir_element *element)
{
    weir_draft *draft = web->draft;
    weir_web_node *node = weir_map_get(&web->nodes, WEIR_BYTES_OF(element->id));
    if (node)
        return node;
    node = add_node(web, element);
    if (!node || !weir_stored_read(draft->graph, draft->exchange, element->id, WEIR_OUTGOING_LOCKED, draft->arena,
                                   &node->stored, draft->err))
        return NULL;
    if (!node->stored.exists) {
        weir_error_set(draft->err, WEIR_ERETRY, "another transaction deleted what this one was writing to");
        return NULL;
    }
    WEIR_EACH (link, node->stored.links)
        if (!adopt_link(web, node, link))
            return NULL;
    return node;
}

weir_web_node *weir_web_create(weir_web *web, const weir_selector *selector, weir_node_origin origin, int64_t free_in)
{
    weir_element *element = weir_draft_create(web->draft, selector, NULL, NULL, free_in);
    weir_web_node *node = element ? add_node(web, element) : NULL;
    if (!node || !weir_stored_from(&(weir_image){selector->labels, selector->keys}, web->draft->arena, &node->stored,
                                   web->draft->err))
        return NULL;
    node->stored.origin = origin;
    return node;
}

bool weir_web_touch(weir_web *web, weir_web_node *node)
{
    bool known = node->touched;
    node->touched = true;
    return known || succeeded(web, WEIR_PUSH(web->draft->arena, web->touched, node));
}

weir_stored_field *weir_web_field(weir_web *web, weir_web_node *node, weir_text name)
{
    weir_stored_field *field = weir_stored_field_for(&node->stored, name, web->draft->arena);
    return succeeded(web, field != NULL) ? field : NULL;
}

bool weir_web_set(weir_web *web, weir_web_node *node, const char *name, weir_text value)
{
    weir_stored_field *field = weir_web_field(web, node, weir_text_of(name));
    if (!field)
        return false;
    if (value.data && field->value.kind == WEIR_STRING && weir_text_equal(field->value.text, value))
        return true;
    field->value = weir_string(value.data ? weir_arena_copy(web->draft->arena, value) : value);
    return succeeded(web, !value.data || field->value.kind == WEIR_STRING);
}

weir_web_link *weir_web_link_new(weir_web *web, weir_web_node *start, weir_text type, weir_web_node *end)
{
    end->arrivals++;
    return add_link(web, start, (weir_web_link){.end = end->element, .type = type, .written_index = WEIR_NO_POSITION});
}

bool weir_web_touch_link(weir_web *web, weir_web_node *start, weir_web_link *link)
{
    if (!link->mark.serial) {
        link->mark.serial = start->stored.last_serial + 1;
        if (!file_by_serial(web, start, link))
            return false;
    }
    return succeeded(web, WEIR_PUSH(web->draft->arena, start->changed_links, link));
}

static bool is_key(const weir_descriptor *descriptor, const weir_web_node *node, weir_text name)
{
    const weir_document_type *type = weir_descriptor_type_of(descriptor, &node->stored.labels);
    return type && weir_texts_contain(&type->keys, name);
}

static void drop_fields(const weir_descriptor *descriptor, weir_web_node *node)
{
    WEIR_EACH (each, node->stored.fields) {
        weir_stored_field *field = *each;
        if (node->answered && field->released && field->claims == 0 && !is_key(descriptor, node, field->name))
            *field = (weir_stored_field){.name = field->name, .written = field->written};
        field->released = false;
    }
}

static bool drop_link(weir_web *web, weir_web_link *link)
{
    weir_web_node *end = weir_web_node_of(web, link->end);
    link->end = NULL;
    if (!end)
        return false;
    end->arrivals--;
    end->forsaken = true;
    return weir_draft_delete(web->draft, link->element, false);
}

static bool draft_link(weir_web *web, weir_web_node *start, weir_web_link *link)
{
    const weir_link_mark *was = &link->written_mark;
    const weir_link_mark *is = &link->mark;
    if (link->element && link->index == link->written_index && was->serial == is->serial && was->claims == is->claims &&
        was->position == is->position && was->reach == is->reach)
        return true;
    web->text.size = 0;
    weir_put_link_mark(&web->text, is);
    weir_members properties = {weir_draft_allocate(web->draft, 2, sizeof(weir_member)), 0};
    weir_text mark = weir_arena_copy(web->draft->arena, weir_buffer_text(&web->text));
    if (!properties.items || !succeeded(web, mark.data && !web->text.failed))
        return false;
    properties.items[properties.count++] = (weir_member){WEIR_TEXT(WEIR_DOCUMENT_MARK), weir_string(mark)};
    if (link->index != link->written_index)
        properties.items[properties.count++] =
            (weir_member){WEIR_TEXT(WEIR_DOCUMENT_INDEX),
                          link->index == WEIR_NO_POSITION ? (weir_value){0} : weir_integer(link->index)};
    link->written_mark = link->mark;
    link->written_index = link->index;
    if (link->element)
        return weir_draft_edit(web->draft, link->element, &(weir_edit){.properties = properties});
    weir_selector selector = {.labels = {&link->type, 1, 1}, .keys = properties};
    link->element = weir_draft_create(web->draft, &selector, start->element, link->end, -1);
    return link->element != NULL;
}

static bool settle_links(weir_web *web, weir_web_node *node, const weir_web_node *deleted)
{
    WEIR_EACH (each, node->changed_links) {
        weir_web_link *link = *each;
        bool unwanted =
            link->released && link->mark.claims == 0 && (node->answered || (deleted && link->end == deleted->element));
        if (link->end && !(unwanted ? drop_link(web, link) : draft_link(web, node, link)))
            return false;
        link->released = false;
    }
    node->changed_links.count = 0;
    return true;
}

static bool has_content(const weir_descriptor *descriptor, const weir_web_node *node)
{
    WEIR_EACH (field, node->stored.fields)
        if ((*field)->value.kind != WEIR_NULL && !weir_document_reserves((*field)->name) &&
            !is_key(descriptor, node, (*field)->name))
            return true;
    for (size_t i = 0; i < node->links_by_type.capacity; i++) {
        const weir_web_links *links = node->links_by_type.slots[i].value;
        for (size_t k = 0; links && k < links->count; k++)
            if (links->items[k]->end)
                return true;
    }
    return false;
}

/* A node goes only if nothing is left that another document or a user put there. */
static bool is_spent(weir_web *web, const weir_descriptor *descriptor, const weir_web_node *node, bool *spent)
{
    weir_draft *draft = web->draft;
    weir_stored_node stored = {0};
    weir_arena scratch = {0};
    *spent = !has_content(descriptor, node);
    bool ok = !*spent || node->element->id < 0 ||
              weir_stored_read(draft->graph, draft->exchange, node->element->id, WEIR_INCOMING, &scratch, &stored,
                               draft->err);
    *spent &= (int64_t)stored.links.count + node->arrivals == 0;
    weir_arena_free(&scratch);
    return ok;
}

static bool draft_node(weir_web *web, weir_web_node *node)
{
    web->text.size = 0;
    weir_put_node_mark(&web->text, &node->stored);
    node->stored.marked = true;
    if (!succeeded(web, !web->text.failed) ||
        !weir_web_set(web, node, WEIR_DOCUMENT_MARK, weir_buffer_text(&web->text)))
        return false;
    WEIR_VECTOR(weir_member) changes = {0};
    WEIR_EACH (each, node->stored.fields) {
        weir_stored_field *field = *each;
        if (!weir_value_identical(&field->value, &field->written) &&
            !succeeded(web, WEIR_PUSH(web->draft->arena, changes, (weir_member){field->name, field->value})))
            return false;
        field->written = field->value;
    }
    return weir_draft_edit(web->draft, node->element, &(weir_edit){.properties = {changes.items, changes.count}});
}

/* The document also answers for the owned nodes that it has dropped. Each was touched after its parent. */
static void extend_answer(const weir_web *web, const weir_web_node *node)
{
    for (size_t i = 0; node->answered && i < node->changed_links.count; i++) {
        const weir_web_link *link = node->changed_links.items[i];
        weir_web_node *end = link->released ? weir_map_get(&web->nodes, WEIR_BYTES_OF(link->end->id)) : NULL;
        if (end && end->stored.origin == WEIR_OWNED)
            end->answered = true;
    }
}

bool weir_web_settle(weir_web *web, const weir_descriptor *descriptor, weir_web_node *deleted)
{
    WEIR_EACH (node, web->touched) {
        extend_answer(web, *node);
        drop_fields(descriptor, *node);
        if (!settle_links(web, *node, deleted))
            return false;
    }
    WEIR_EACH (each, web->touched) {
        weir_web_node *node = *each;
        bool spent = false;
        bool may_go = node == deleted || (node->stored.origin == WEIR_OWNED && node->forsaken);
        if ((may_go && !is_spent(web, descriptor, node, &spent)) ||
            !(spent ? weir_draft_delete(web->draft, node->element, false) : draft_node(web, node)))
            return false;
        node->touched = node->answered = node->forsaken = false;
    }
    web->touched.count = web->compared = 0;
    return true;
}
