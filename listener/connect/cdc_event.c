#include "listener/connect/cdc_event.h"

#include "core/temporal.h"
#include "listener/message.h"

#include <inttypes.h>
#include <stdlib.h>

/* So much of the database's id begins an event's, which tells one database's events from another's. */
enum { ID_PREFIX_SIZE = 8 };

/* A failure sticks, and what is built after it is harmless, so that the layout below reads as the layout. */
typedef struct {
    const weir_cdc_event *event;
    const weir_inference *how;
    bool failed;
} builder;

typedef WEIR_VECTOR(weir_datum_field) field_list;

static void check_memory(builder *out, bool ok)
{
    if (!ok && !out->failed)
        out->failed = !weir_fail_memory(out->how->err);
}

static weir_datum struct_of(builder *out, const weir_datum_field *fields, size_t count, bool optional)
{
    weir_datum datum = {0};
    check_memory(out, weir_datum_struct(fields, count, optional, out->how->arena, &datum));
    return datum;
}

#define FIELD(name, datum) ((weir_datum_field){WEIR_TEXT(name), datum})
#define FIELDS(...) ((const weir_datum_field[]){__VA_ARGS__})
#define STRUCT(out, optional, fields) struct_of(out, fields, WEIR_COUNT(fields), optional)

static void add_field(builder *out, field_list *fields, weir_text name, weir_datum datum)
{
    check_memory(out, WEIR_PUSH(out->how->arena, *fields, (weir_datum_field){name, datum}));
}

static int compare_fields(const void *a, const void *b)
{
    return weir_text_compare(((const weir_datum_field *)a)->name, ((const weir_datum_field *)b)->name);
}

/* Sorted, so that the same names give the same schema. */
static weir_datum sorted_struct(builder *out, field_list fields, bool optional)
{
    if (fields.count > 1)
        qsort(fields.items, fields.count, sizeof *fields.items, compare_fields);
    return struct_of(out, fields.items, fields.count, optional);
}

static weir_datum string_of(weir_text text)
{
    return (weir_datum){{.type = WEIR_TYPE_STRING}, weir_string(text.data ? text : WEIR_TEXT(""))};
}

static weir_datum optional_string(weir_text text)
{
    return (weir_datum){{.type = WEIR_TYPE_STRING, .optional = true}, weir_string(text)};
}

static weir_datum integer_of(int64_t number)
{
    return (weir_datum){{.type = WEIR_TYPE_INT64}, weir_integer(number)};
}

static weir_datum null_like(weir_datum datum)
{
    return (weir_datum){.schema = datum.schema};
}

static weir_datum value_of(builder *out, const weir_value *value)
{
    weir_datum datum = {0};
    out->failed = out->failed || !weir_datum_infer(out->how, value, &datum);
    return datum;
}

static weir_datum labels_of(builder *out, const weir_texts *labels)
{
    static const weir_schema string = {.type = WEIR_TYPE_STRING};
    weir_value list = weir_list_of(WEIR_NEW(out->how->arena, weir_value, labels->count), 0);
    check_memory(out, list.list.items);
    for (; list.list.items && list.list.count < labels->count; list.list.count++)
        list.list.items[list.list.count] = weir_string(labels->items[list.list.count]);
    return (weir_datum){{.type = WEIR_TYPE_ARRAY, .items = &string}, list};
}

static weir_datum time_of(builder *out, int64_t milliseconds)
{
    weir_moment moment = {weir_floor_divide(milliseconds, 1000),
                          (int32_t)weir_floor_modulo(milliseconds, 1000) * 1000000, 0, WEIR_NO_ZONE};
    weir_datum time = value_of(out, &(weir_value){.kind = WEIR_DATE_TIME, .moment = &moment});
    time.schema.optional = out->how->mode == WEIR_EXTENDED;
    return time;
}

static weir_datum metadata_of(builder *out, const weir_log_entry *entry)
{
    const weir_log_session *session = &entry->session;
    field_list own = {0};
    WEIR_EACH (member, entry->metadata) {
        weir_text name = member->name;
        if (!weir_text_take_prefix(&name, WEIR_METADATA_PREFIX))
            add_field(out, &own, member->name, value_of(out, &member->value));
    }
    return STRUCT(out, false,
                  FIELDS(FIELD("authenticatedUser", string_of(session->authenticated_user)),
                         FIELD("executingUser", string_of(entry->user)),
                         FIELD("connectionType", optional_string(session->protocol)),
                         FIELD("connectionClient", optional_string(session->client)),
                         FIELD("connectionServer", optional_string(session->server)),
                         FIELD("serverId", string_of(session->server_id)),
                         FIELD("captureMode", string_of(WEIR_TEXT("FULL"))),
                         FIELD("txStartTime", time_of(out, session->start_time)),
                         FIELD("txCommitTime", time_of(out, entry->end.commit_time)),
                         FIELD("txMetadata", sorted_struct(out, own, true))));
}

static bool has_field(const field_list *fields, weir_text name)
{
    WEIR_EACH (field, *fields)
        if (weir_text_equal(field->name, name))
            return true;
    return false;
}

static int compare_keys(const void *left, const void *right)
{
    weir_members a = ((const weir_value *)left)->map;
    weir_members b = ((const weir_value *)right)->map;
    int order = (a.count > b.count) - (a.count < b.count);
    for (size_t i = 0; order == 0 && i < a.count; i++)
        order = weir_text_compare(a.items[i].name, b.items[i].name);
    return order;
}

/* An item for each of the label's keys. They share a struct, in which the other keys' properties are null. */
static weir_datum keys_under(builder *out, weir_text label, bool relationship, const weir_image *entity)
{
    field_list all = {0};
    WEIR_VECTOR(weir_value) items = {0};
    WEIR_EACH (constraint, *out->event->seen.constraints) {
        if (!weir_text_equal(constraint->label, label) || !weir_constraint_keys(constraint, relationship, entity))
            continue;
        field_list own = {0};
        WEIR_EACH (name, constraint->properties) {
            weir_datum value = value_of(out, weir_members_find(entity->properties, *name));
            add_field(out, &own, *name, value);
            if (!has_field(&all, *name))
                add_field(out, &all, *name, value);
        }
        check_memory(out, WEIR_PUSH(out->how->arena, items, sorted_struct(out, own, true).data));
    }
    if (items.count > 1)
        qsort(items.items, items.count, sizeof *items.items, compare_keys);
    weir_schema *shared = WEIR_NEW(out->how->arena, weir_schema, 1);
    check_memory(out, shared);
    if (shared)
        *shared = sorted_struct(out, all, true).schema;
    return (weir_datum){{.type = WEIR_TYPE_ARRAY, .optional = true, .items = shared},
                        weir_list_of(items.items, items.count)};
}

static weir_datum keys_of(builder *out, bool relationship, const weir_image *entity)
{
    if (relationship)
        return keys_under(out, entity->labels.items[0], true, entity);
    field_list by_label = {0};
    WEIR_EACH (label, entity->labels) {
        weir_datum keys = keys_under(out, *label, false, entity);
        if (keys.data.list.count > 0)
            add_field(out, &by_label, *label, keys);
    }
    return struct_of(out, by_label.items, by_label.count, true);
}

static bool has_keys(const weir_datum *keys)
{
    return weir_as_list(&keys->data).count + weir_as_members(&keys->data).count > 0;
}

/* Those from before the change. An update that gives an entity its first key would otherwise name nothing. */
static weir_datum keys_of_change(builder *out, const weir_change *change)
{
    weir_datum keys = keys_of(out, change->is_relationship, weir_change_earliest(change));
    return has_keys(&keys) || change->operation != WEIR_UPDATED ? keys
                                                                : keys_of(out, change->is_relationship, &change->after);
}

static field_list sorted_values(builder *out, weir_members properties)
{
    field_list fields = {0};
    WEIR_EACH (property, properties)
        add_field(out, &fields, property->name, value_of(out, &property->value));
    if (fields.count > 1)
        qsort(fields.items, fields.count, sizeof *fields.items, compare_fields);
    return fields;
}

static bool is_empty_list_beside(const weir_datum *datum, const weir_datum *other)
{
    return datum->data.kind == WEIR_LIST && datum->data.list.count == 0 && other->data.kind == WEIR_LIST;
}

/* Both states get every name. A property that has changed its type has each type on its own side. */
static void align(builder *out, field_list sides[2])
{
    field_list aligned[2] = {0};
    for (size_t b = 0, a = 0; b < sides[0].count || a < sides[1].count;) {
        int order = b == sides[0].count   ? 1
                    : a == sides[1].count ? -1
                                          : compare_fields(&sides[0].items[b], &sides[1].items[a]);
        weir_datum_field either = order <= 0 ? sides[0].items[b] : sides[1].items[a];
        weir_datum before = order <= 0 ? sides[0].items[b++].datum : null_like(either.datum);
        weir_datum after = order >= 0 ? sides[1].items[a++].datum : null_like(either.datum);
        if (is_empty_list_beside(&before, &after))
            before.schema = after.schema;
        else if (is_empty_list_beside(&after, &before))
            after.schema = before.schema;
        add_field(out, &aligned[0], either.name, before);
        add_field(out, &aligned[1], either.name, after);
    }
    memcpy(sides, aligned, sizeof aligned);
}

static weir_datum side_of(builder *out, const weir_image *image, field_list values, bool exists)
{
    weir_datum properties = struct_of(out, values.items, values.count, false);
    if (out->how->mode == WEIR_EXTENDED)
        properties.schema = (weir_schema){.type = WEIR_TYPE_MAP, .items = weir_schema_wrapper()};
    weir_datum side =
        out->event->seen.change->is_relationship
            ? STRUCT(out, true, FIELDS(FIELD("properties", properties)))
            : STRUCT(out, true,
                     FIELDS(FIELD("labels", labels_of(out, &image->labels)), FIELD("properties", properties)));
    return exists ? side : null_like(side);
}

static weir_datum state_of(builder *out)
{
    const weir_cdc_event *event = out->event;
    bool was = event->seen.change->operation != WEIR_CREATED;
    bool is = event->seen.change->operation != WEIR_DELETED;
    field_list sides[2] = {sorted_values(out, was ? event->before.properties : (weir_members){0}),
                           sorted_values(out, is ? event->after.properties : (weir_members){0})};
    if (out->how->mode == WEIR_COMPACT)
        align(out, sides);
    return STRUCT(out, false,
                  FIELDS(FIELD("before", side_of(out, &event->before, sides[0], was)),
                         FIELD("after", side_of(out, &event->after, sides[1], is))));
}

static weir_datum element_id_of(builder *out, const weir_change *change)
{
    weir_text id = weir_arena_printf(out->how->arena, "%d:%s:%" PRId64, change->is_relationship ? 5 : 4,
                                     out->event->graph->database_id, change->id);
    check_memory(out, id.data);
    return string_of(id);
}

static weir_datum end_of(builder *out, const weir_change *end)
{
    const weir_image *node = weir_change_latest(end);
    return STRUCT(out, false,
                  FIELDS(FIELD("elementId", element_id_of(out, end)), FIELD("labels", labels_of(out, &node->labels)),
                         FIELD("keys", keys_of(out, false, node))));
}

static weir_datum entity_event_of(builder *out, weir_datum element_id, weir_datum keys)
{
    const weir_sighting *seen = &out->event->seen;
    const weir_texts *labels = &weir_change_earliest(seen->change)->labels;
    weir_datum operation = string_of(weir_text_of(weir_operation_words[seen->change->operation]));
    if (!seen->change->is_relationship)
        return STRUCT(out, false,
                      FIELDS(FIELD("elementId", element_id), FIELD("eventType", string_of(WEIR_TEXT("NODE"))),
                             FIELD("operation", operation), FIELD("labels", labels_of(out, labels)),
                             FIELD("keys", keys), FIELD("state", state_of(out))));
    return STRUCT(out, false,
                  FIELDS(FIELD("elementId", element_id), FIELD("eventType", string_of(WEIR_TEXT("RELATIONSHIP"))),
                         FIELD("operation", operation), FIELD("type", string_of(labels->items[0])),
                         FIELD("start", end_of(out, &seen->ends[0])), FIELD("end", end_of(out, &seen->ends[1])),
                         FIELD("keys", keys), FIELD("state", state_of(out))));
}

typedef WEIR_VECTOR(const weir_change_selector *) selector_list;

static bool trim(weir_members *properties, const selector_list *matching, weir_arena *arena)
{
    weir_members shown = {WEIR_NEW(arena, weir_member, properties->count), 0};
    if (!shown.items)
        return false;
    WEIR_EACH (property, *properties) {
        bool shows = false;
        WEIR_EACH (selector, *matching)
            shows = shows || weir_selector_shows(*selector, property->name);
        if (shows)
            shown.items[shown.count++] = *property;
    }
    *properties = shown;
    return true;
}

bool weir_cdc_event_trim(weir_cdc_event *event, const weir_route *route, weir_arena *arena)
{
    selector_list matching = {0};
    WEIR_EACH (selector, route->selectors)
        if (weir_selector_matches(selector, &event->seen) && !WEIR_PUSH(arena, matching, selector))
            return false;
    return matching.count == 0 ||
           (trim(&event->before.properties, &matching, arena) && trim(&event->after.properties, &matching, arena));
}

static weir_text put_headers(builder *out, weir_buffer *headers)
{
    weir_arena *arena = out->how->arena;
    weir_text transaction = weir_arena_printf(arena, "%" PRId64, out->event->seen.entry->end.transaction);
    weir_text step = weir_arena_printf(arena, "%" PRId64, out->event->step);
    weir_text id = weir_arena_printf(arena, "%.*s-%.*s-%.*s", ID_PREFIX_SIZE, out->event->graph->database_id,
                                     WEIR_ALL(transaction), WEIR_ALL(step));
    check_memory(out, transaction.data && step.data && id.data);
    weir_put_header(headers, WEIR_TEXT("neo4j.source.cdc.id"), id);
    weir_put_header(headers, WEIR_TEXT("neo4j.source.cdc.tx-id"), transaction);
    weir_put_header(headers, WEIR_TEXT("neo4j.source.cdc.tx-seq"), step);
    return id;
}

bool weir_cdc_record_make(const weir_cdc_event *event, const weir_route *route, const weir_inference *how,
                          weir_cdc_record *record, weir_buffer *headers)
{
    builder out = {event, how, false};
    const weir_log_entry *entry = event->seen.entry;
    weir_text id = put_headers(&out, headers);
    weir_datum element_id = element_id_of(&out, event->seen.change);
    weir_datum keys = keys_of_change(&out, event->seen.change);
    weir_datum entity = entity_event_of(&out, element_id, keys);
    weir_datum whole = STRUCT(&out, false,
                              FIELDS(FIELD("id", string_of(id)), FIELD("txId", integer_of(entry->end.transaction)),
                                     FIELD("seq", integer_of(event->step)), FIELD("metadata", metadata_of(&out, entry)),
                                     FIELD("event", entity)));
    *record = (weir_cdc_record){.value = route->entity_event ? entity : whole};
    if (route->key_strategy == WEIR_KEY_ELEMENT_ID)
        record->key = element_id;
    else if (route->key_strategy == WEIR_KEY_WHOLE_VALUE)
        record->key = whole;
    else if (route->key_strategy == WEIR_KEY_ENTITY_KEYS && has_keys(&keys))
        record->key = STRUCT(&out, true, FIELDS(FIELD("keys", keys)));
    return !out.failed;
}

bool weir_cdc_id_read(weir_text id, weir_connector_start *start)
{
    weir_text database;
    weir_text transaction;
    if (!weir_text_split(&id, '-', &database) || database.size != ID_PREFIX_SIZE ||
        !weir_text_split(&id, '-', &transaction))
        return false;
    memcpy(start->database, database.data, ID_PREFIX_SIZE);
    start->database[ID_PREFIX_SIZE] = '\0';
    return weir_text_to_integer(transaction, &start->after) && weir_text_to_integer(id, &start->step) &&
           start->step >= 0 && start->step <= INT32_MAX;
}
