#include "listener/event.h"

#include "core/json.h"
#include "core/wire.h"

#include <stdlib.h>

static int compare_members(const void *a, const void *b)
{
    return weir_text_compare(((const weir_member *)a)->name, ((const weir_member *)b)->name);
}

/* A node's key properties, sorted by name. */
static weir_members key_of(weir_buffer *out, const weir_event *event, const weir_image *node, bool all_keys)
{
    const weir_constraint *best = weir_node_key(event->constraints, node);
    if (!best)
        return (weir_members){0};
    weir_members key = {WEIR_NEW(event->scratch, weir_member, node->properties.count), 0};
    if (!key.items) {
        out->failed = true;
        return key;
    }
    WEIR_EACH (constraint, *event->constraints)
        if (constraint == best || (all_keys && weir_constraint_identifies(constraint, node)))
            WEIR_EACH (name, constraint->properties)
                if (!weir_members_find(key, *name))
                    key.items[key.count++] = (weir_member){*name, *weir_members_find(node->properties, *name)};
    qsort(key.items, key.count, sizeof *key.items, compare_members);
    return key;
}

static void put_id(weir_buffer *out, int64_t id)
{
    weir_put_u8(out, '"');
    weir_put_decimal(out, id);
    weir_put_u8(out, '"');
}

static void put_element_id(weir_buffer *out, const weir_event *event, const weir_change *change)
{
    weir_put_string(out, change->is_relationship ? "\"5:" : "\"4:");
    weir_put_string(out, event->graph->database_id);
    weir_put_u8(out, ':');
    weir_put_decimal(out, change->id);
    weir_put_u8(out, '"');
}

static void put_meta(weir_buffer *out, const weir_event *event)
{
    static const char *const operations[] = {"created", "updated", "deleted"};
    const weir_log_entry *entry = event->entry;
    weir_put_string(out, "{\"timestamp\":");
    weir_put_decimal(out, entry->end.commit_time);
    weir_put_string(out, ",\"username\":");
    weir_json_put_string(out, entry->user);
    weir_put_string(out, ",\"txId\":");
    weir_put_decimal(out, entry->end.transaction);
    weir_put_string(out, ",\"txEventId\":");
    weir_put_decimal(out, event->index);
    weir_put_string(out, ",\"txEventsCount\":");
    weir_put_decimal(out, event->count);
    weir_put_string(out, ",\"operation\":\"");
    weir_put_string(out, operations[event->change.operation]);
    /* Only a snapshot makes events without a captured entry. */
    weir_put_string(out, entry->capture == WEIR_CAPTURE_OFF ? "\",\"snapshot\":true" : "\"");
    weir_put_string(out, ",\"source\":{\"hostname\":");
    weir_json_put_string(out, weir_text_of(event->graph->hostname));
    weir_put_string(out, ",\"database\":");
    weir_json_put_string(out, weir_text_of(event->graph->database));
    weir_put_string(out, "},\"txMetadata\":{");
    WEIR_EACH (member, entry->metadata) {
        weir_text name = member->name;
        if (!weir_text_take_prefix(&name, WEIR_METADATA_PREFIX)) {
            weir_json_put_name(out, member->name);
            weir_json_put(out, &member->value);
        }
    }
    weir_put_string(out, "}}");
}

static void put_types(weir_buffer *out, weir_members properties)
{
    weir_put_u8(out, '{');
    WEIR_EACH (property, properties) {
        weir_json_put_name(out, property->name);
        weir_put_u8(out, '"');
        weir_put_text(out, weir_wire_type_name(&property->value));
        weir_put_u8(out, '"');
    }
    weir_put_u8(out, '}');
}

static bool needs_types(weir_members properties)
{
    WEIR_EACH (property, properties)
        if (!weir_json_is_plain(&property->value))
            return true;
    return false;
}

static void put_end(weir_buffer *out, const weir_event *event, const weir_change *end)
{
    const weir_image *node = weir_change_latest(end);
    weir_members key = key_of(out, event, node, event->all_keys);
    weir_put_string(out, "{\"id\":");
    put_id(out, end->id);
    weir_put_string(out, ",\"labels\":");
    weir_json_put_strings(out, &node->labels);
    weir_put_string(out, ",\"ids\":");
    weir_json_put_members(out, key);
    weir_put_string(out, ",\"elementId\":");
    put_element_id(out, event, end);
    if (needs_types(key)) {
        weir_put_string(out, ",\"types\":");
        put_types(out, key);
    }
    weir_put_u8(out, '}');
}

static void put_image(weir_buffer *out, const weir_change *change, const weir_image *image, bool exists)
{
    if (!exists) {
        weir_put_string(out, "null");
        return;
    }
    weir_put_string(out, "{\"properties\":");
    weir_json_put_members(out, image->properties);
    if (!change->is_relationship) {
        weir_put_string(out, ",\"labels\":");
        weir_json_put_strings(out, &image->labels);
    }
    weir_put_u8(out, '}');
}

static void put_payload(weir_buffer *out, const weir_event *event)
{
    const weir_change *change = &event->change;
    weir_put_string(out, "{\"id\":");
    put_id(out, change->id);
    if (change->is_relationship) {
        weir_put_string(out, ",\"start\":");
        put_end(out, event, &event->ends[0]);
        weir_put_string(out, ",\"end\":");
        put_end(out, event, &event->ends[1]);
    }
    weir_put_string(out, ",\"before\":");
    put_image(out, change, &change->before, change->operation != WEIR_CREATED);
    weir_put_string(out, ",\"after\":");
    put_image(out, change, &change->after, change->operation != WEIR_DELETED);
    if (change->is_relationship)
        weir_json_put_string_member(out, "label", weir_change_latest(change)->labels.items[0]);
    weir_put_string(out, change->is_relationship ? ",\"type\":\"relationship\",\"elementId\":"
                                                 : ",\"type\":\"node\",\"elementId\":");
    put_element_id(out, event, change);
    weir_put_u8(out, '}');
}

static bool is_hidden(const weir_event *event, const weir_constraint *constraint)
{
    WEIR_EACH (name, constraint->properties)
        if (constraint->on_relationships == event->change.is_relationship && !weir_filter_shows(&event->filter, *name))
            return true;
    return false;
}

/* Those on `labels`, less any on `listed`, which have been written already. */
static void put_constraints_on(weir_buffer *out, const weir_event *event, bool on_relationships,
                               const weir_texts *labels, const weir_texts *listed)
{
    WEIR_EACH (constraint, *event->constraints) {
        if (constraint->on_relationships != on_relationships || !weir_texts_contain(labels, constraint->label) ||
            (listed && weir_texts_contain(listed, constraint->label)) || is_hidden(event, constraint))
            continue;
        weir_json_separate(out);
        weir_put_string(out, "{\"label\":");
        weir_json_put_string(out, constraint->label);
        weir_put_string(out, ",\"properties\":");
        weir_json_put_strings(out, &constraint->properties);
        weir_put_string(out, on_relationships     ? ",\"type\":\"RELATIONSHIP_PROPERTY_EXISTS\"}"
                             : constraint->unique ? ",\"type\":\"UNIQUE\"}"
                                                  : ",\"type\":\"NODE_PROPERTY_EXISTS\"}");
    }
}

/* Leaves the object open. */
static void put_schema_of(weir_buffer *out, const weir_event *event, const weir_image *image)
{
    weir_put_string(out, "{\"properties\":");
    put_types(out, image->properties);
    weir_put_string(out, ",\"constraints\":[");
    put_constraints_on(out, event, event->change.is_relationship, &image->labels, NULL);
    if (event->change.is_relationship) {
        const weir_texts *start_labels = &weir_change_latest(&event->ends[0])->labels;
        put_constraints_on(out, event, false, start_labels, NULL);
        put_constraints_on(out, event, false, &weir_change_latest(&event->ends[1])->labels, start_labels);
    }
    weir_put_u8(out, ']');
}

/* Whether the schema of the after image leaves a reader of the before image short of a type or of a key. */
static bool needs_schema_before(const weir_event *event)
{
    const weir_change *change = &event->change;
    if (change->operation != WEIR_UPDATED)
        return false;
    WEIR_EACH (label, change->before.labels)
        if (!weir_texts_contain(&change->after.labels, *label))
            return true;
    /* The images list what they share in the same order, unless a property has gone. */
    for (size_t i = 0; i < change->before.properties.count; i++) {
        const weir_member *before = &change->before.properties.items[i];
        const weir_member *after = i < change->after.properties.count ? &change->after.properties.items[i] : NULL;
        if (!after || !weir_text_equal(before->name, after->name) ||
            !weir_text_equal(weir_wire_type_name(&before->value), weir_wire_type_name(&after->value)))
            return true;
    }
    return false;
}

void weir_event_put(weir_buffer *out, const weir_event *event)
{
    weir_put_string(out, "{\"meta\":");
    put_meta(out, event);
    weir_put_string(out, ",\"payload\":");
    put_payload(out, event);
    weir_put_string(out, ",\"schema\":");
    put_schema_of(out, event, weir_change_latest(&event->change));
    if (needs_schema_before(event)) {
        weir_put_string(out, ",\"before\":");
        put_schema_of(out, event, &event->change.before);
        weir_put_u8(out, '}');
    }
    weir_put_string(out, "}}");
}

void weir_event_put_deletion(weir_buffer *out, const weir_event *event)
{
    weir_event deletion = *event;
    deletion.change.operation = WEIR_DELETED;
    if (!deletion.change.is_relationship)
        deletion.change.before.properties = key_of(out, event, &event->change.before, false);
    weir_event_put(out, &deletion);
}

void weir_event_put_key(weir_buffer *out, const weir_event *event)
{
    put_element_id(out, event, &event->change);
}

static void put_node_key(weir_buffer *out, const weir_event *event, const weir_change *change, bool as_found,
                         bool all_keys)
{
    const weir_image *node = as_found ? weir_change_earliest(change) : weir_change_latest(change);
    weir_members key = key_of(out, event, node, all_keys);
    if (key.count == 0) {
        put_id(out, change->id);
        return;
    }
    weir_put_string(out, "{\"ids\":");
    weir_json_put_members(out, key);
    weir_put_string(out, ",\"labels\":");
    weir_json_put_strings(out, &node->labels);
    weir_put_u8(out, '}');
}

void weir_event_put_compact_key(weir_buffer *out, const weir_event *event, bool as_found)
{
    if (!event->change.is_relationship) {
        put_node_key(out, event, &event->change, as_found, false);
        return;
    }
    weir_put_string(out, "{\"start\":");
    put_node_key(out, event, &event->ends[0], as_found, event->all_keys);
    weir_put_string(out, ",\"end\":");
    put_node_key(out, event, &event->ends[1], as_found, event->all_keys);
    weir_json_put_string_member(out, "label", weir_change_latest(&event->change)->labels.items[0]);
    weir_put_string(out, ",\"id\":");
    put_id(out, event->change.id);
    weir_put_u8(out, '}');
}
