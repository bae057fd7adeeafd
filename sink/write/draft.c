#include "sink/write/draft.h"

#include "core/wire.h"

/* One record can match any number of nodes. */
#define MOST_MEMORY (256 * WEIR_MIB)

static const weir_value absent, present = {.kind = WEIR_BOOLEAN, .boolean = true};

void *weir_draft_allocate(weir_draft *draft, size_t count, size_t size)
{
    void *memory = NULL;
    if (draft->arena->size > MOST_MEMORY)
        weir_error_set(draft->err, WEIR_ETOOBIG, "what is matched takes more than %zu MiB to plan",
                       MOST_MEMORY / WEIR_MIB);
    else if (!(memory = weir_arena_alloc(draft->arena, count, size))) /* NOLINT(bugprone-assignment-in-if-condition) */
        (void)weir_fail_memory(draft->err);
    return memory;
}

weir_name *weir_draft_name(weir_draft *draft, weir_text text)
{
    weir_map_entry *entry = weir_map_entry_for(&draft->names_by_text, draft->arena, text);
    if (entry && entry->value)
        return entry->value;
    weir_name *name = WEIR_NEW(draft->arena, weir_name, 1);
    if (!entry || !name || !WEIR_PUSH(draft->arena, draft->names, name)) {
        (void)weir_fail_memory(draft->err);
        return NULL;
    }
    *name = (weir_name){.text = entry->key, .index = (int32_t)draft->names.count - 1};
    entry->value = name;
    return name;
}

/* Reply: for each property of each index, its sized name and whether the index is unique. */
bool weir_draft_start(weir_draft *draft)
{
    weir_reader *answer = &draft->exchange->answer;
    while (answer->rest.size > 0) {
        weir_name *name = weir_draft_name(draft, weir_get_sized(answer));
        if (!name)
            return false;
        name->indexed = true;
        name->unique |= weir_get_u8(answer) != 0;
    }
    return weir_reader_check(answer, "a list of indexes", draft->err);
}

weir_element *weir_draft_stored(weir_draft *draft, int64_t id, weir_element *start, weir_element *end)
{
    weir_map *known = start ? &draft->relationships_by_id : &draft->nodes_by_id;
    weir_map_entry *entry = weir_map_entry_for(known, draft->arena, WEIR_BYTES_OF(id));
    if (entry && entry->value)
        return entry->value;
    weir_element *element = weir_draft_allocate(draft, 1, sizeof *element);
    if (!element)
        return NULL;
    if (!entry || (!start && !WEIR_PUSH(draft->arena, draft->stored_nodes, element))) {
        (void)weir_fail_memory(draft->err);
        return NULL;
    }
    *element = (weir_element){.id = id, .start = start, .end = end};
    entry->value = element;
    return element;
}

bool weir_element_is_gone(const weir_element *element)
{
    return element->deleted || (element->start && (element->start->deleted || element->end->deleted));
}

weir_buffer *weir_draft_request(weir_draft *draft)
{
    weir_buffer *out = &draft->exchange->request;
    weir_put_count(out, draft->names.count - draft->names_sent);
    for (; draft->names_sent < draft->names.count; draft->names_sent++)
        weir_put_sized(out, draft->names.items[draft->names_sent]->text);
    return out;
}

bool weir_draft_call(weir_draft *draft, weir_graph_request kind)
{
    if (weir_graph_call(draft->graph, kind, draft->exchange, draft->err))
        return true;
    if (draft->exchange->failed_item >= 0)
        draft->item = draft->exchange->failed_item;
    return false;
}

/* Request: whether it is a relationship, and the id. Reply: its labels or its type, then its properties. */
static const weir_image *stored_image(weir_draft *draft, weir_element *element)
{
    if (element->stored)
        return element->stored;
    weir_buffer *out = weir_draft_request(draft);
    weir_put_u8(out, element->start != NULL);
    weir_put_i64(out, element->id);
    if (!weir_draft_call(draft, WEIR_GRAPH_INSPECT))
        return NULL;
    weir_text reply = draft->exchange->answer.rest;
    weir_image *image = weir_draft_allocate(draft, 1, sizeof *image + reply.size);
    if (!image)
        return NULL;
    weir_reader reader = {.rest = {memcpy(image + 1, reply.data, reply.size), reply.size}};
    if (weir_wire_get_texts(&reader, draft->arena, &image->labels, draft->err) &&
        weir_wire_get_members(&reader, draft->arena, &image->properties, draft->err))
        element->stored = image;
    return element->stored;
}

const weir_value *weir_draft_written(const weir_element *element, const weir_name *name, bool label)
{
    for (const weir_write *write = element->last_write; write; write = write->earlier) {
        const weir_assignments *assignments = label ? &write->labels : &write->properties;
        WEIR_EACH (assignment, *assignments)
            if (assignment->name == name)
                return assignment->value;
        if (write->kind == WEIR_WRITE_CREATE || (write->replaces && !label))
            return &absent;
    }
    return NULL;
}

const weir_value *weir_draft_read(weir_draft *draft, weir_element *element, const weir_name *name, bool label)
{
    const weir_value *value = weir_draft_written(element, name, label);
    if (value)
        return value;
    const weir_image *image = stored_image(draft, element);
    if (!image)
        return NULL;
    if (label)
        return weir_texts_contain(&image->labels, name->text) ? &present : &absent;
    value = weir_members_find(image->properties, name->text);
    return value ? value : &absent;
}

bool weir_draft_count_properties(weir_draft *draft, weir_element *element, size_t *count)
{
    *count = 0;
    draft->stamp++;
    for (const weir_write *write = element->last_write; write; write = write->earlier) {
        WEIR_EACH (assignment, write->properties) {
            *count += assignment->name->stamp != draft->stamp && assignment->value->kind != WEIR_NULL;
            assignment->name->stamp = draft->stamp;
        }
        if (write->replaces)
            return true;
    }
    const weir_image *image = stored_image(draft, element);
    if (!image)
        return false;
    WEIR_EACH (property, image->properties) {
        const weir_name *name = weir_map_get(&draft->names_by_text, property->name);
        *count += !name || name->stamp != draft->stamp;
    }
    return true;
}

/* A count, then each name's index and whether the label is there, or the property's value. */
static void put_assignments(weir_buffer *out, const weir_assignments *assignments, bool labels)
{
    weir_put_count(out, assignments->count);
    WEIR_EACH (assignment, *assignments) {
        weir_put_i32(out, assignment->name->index);
        if (labels)
            weir_put_u8(out, assignment->value->kind != WEIR_NULL);
        else
            weir_wire_put_stored(out, assignment->value);
    }
}

/* Request: the number of creations, then for each write its item, its kind, whether it is a relationship's, and
 *   a node's creation:          free_in, labels, properties
 *   a relationship's creation:  the ids of start and end, the type, properties
 *   an edit:                    the id, whether it replaces, a node's labels, properties
 *   a deletion:                 the id */
bool weir_draft_send(weir_draft *draft)
{
    if (draft->writes.count == 0)
        return true;
    weir_buffer *out = weir_draft_request(draft);
    weir_put_count(out, (size_t)draft->created);
    WEIR_EACH (each, draft->writes) {
        const weir_write *write = *each;
        const weir_element *element = write->element;
        weir_put_i32(out, write->item);
        weir_put_u8(out, write->kind);
        weir_put_u8(out, element->start != NULL);
        if (write->kind != WEIR_WRITE_CREATE) {
            weir_put_i64(out, element->id);
        } else if (element->start) {
            weir_put_i64(out, element->start->id);
            weir_put_i64(out, element->end->id);
            weir_put_i32(out, write->labels.items[0].name->index);
        } else {
            weir_put_i64(out, write->free_in);
        }
        if (write->kind > WEIR_WRITE_EDIT)
            continue;
        if (write->kind == WEIR_WRITE_EDIT)
            weir_put_u8(out, write->replaces);
        if (!element->start)
            put_assignments(out, &write->labels, true);
        put_assignments(out, &write->properties, false);
    }
    draft->item = -1;
    return weir_draft_call(draft, WEIR_GRAPH_WRITE);
}

/* The reply to the writes is the id of each creation. */
int64_t weir_draft_sent_id(const weir_draft *draft, const weir_element *element)
{
    if (element->id >= 0)
        return element->id;
    weir_reader ids = weir_reader_at(draft->exchange->answer.rest, (-1 - element->id) * (int64_t)sizeof(int64_t));
    return weir_get_i64(&ids);
}
