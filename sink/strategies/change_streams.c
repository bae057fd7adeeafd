#include "core/json.h"
#include "sink/strategies/change.h"

static bool restore_types(const weir_reading *in, weir_members properties, const weir_value *types)
{
    weir_members names = weir_as_members(types);
    for (size_t i = 0; i < properties.count && names.count > 0; i++) {
        weir_member *property = &properties.items[i];
        /* Both usually come in one order. */
        const weir_value *type = i < names.count && weir_text_equal(names.items[i].name, property->name)
                                     ? &names.items[i].value
                                     : weir_members_find(names, property->name);
        weir_text name = type ? weir_as_text(type) : WEIR_NO_TEXT;
        if (!name.data || weir_text_is(name, "String") || weir_text_is(name, "Long"))
            continue;
        /* Restoring works in place, and the record's own list is not ours to change. */
        weir_list *list = &property->value.list;
        if (property->value.kind == WEIR_LIST && list->count > 0) {
            weir_value *copy = WEIR_MAKE(in, weir_value, list->count);
            if (!copy)
                return false;
            list->items = memcpy(copy, list->items, list->count * sizeof *copy);
        }
        if (!weir_json_restore(&property->value, name, in->arena, in->err))
            return weir_fail_in(in->err, "property \"%.*s\"", WEIR_SHOW(property->name));
    }
    return true;
}

static bool read_constraints(const weir_reading *in, const weir_value *schema, weir_constraints *constraints)
{
    weir_list listed = weir_as_list(weir_field(schema, "constraints"));
    *constraints = (weir_constraints){0};
    if (in->spec->kind != WEIR_CDC_SCHEMA)
        return true;
    WEIR_EACH (each, listed) {
        weir_constraint constraint = {.unique = true, .label = weir_as_text(weir_field(each, "label"))};
        if (!weir_text_is(weir_as_text(weir_field(each, "type")), "UNIQUE"))
            continue;
        if (!weir_read_labels(weir_field(each, "properties"), in->arena, &constraint.properties, in->err))
            return weir_fail(in->err, in->err->code, "a constraint's \"properties\" must be a list of names");
        if (!WEIR_PUSH(in->arena, *constraints, constraint))
            return weir_fail_memory(in->err);
    }
    return true;
}

static bool identify_by(const weir_reading *in, const weir_constraint *constraint, weir_side *node)
{
    weir_members keys = {WEIR_MAKE(in, weir_member, constraint->properties.count), 0};
    if (!keys.items)
        return false;
    WEIR_EACH (name, constraint->properties)
        keys.items[keys.count++] = (weir_member){*name, *weir_members_find(node->image.properties, *name)};
    return weir_identity_add(in, &node->identity, constraint->label, keys);
}

static bool identify(const weir_reading *in, const weir_constraints *constraints, bool by_all, weir_side *node)
{
    const weir_constraint *best = weir_node_key(constraints, &node->image);
    WEIR_EACH (constraint, *constraints)
        if ((constraint == best || (by_all && weir_constraint_identifies(constraint, &node->image))) &&
            !identify_by(in, constraint, node))
            return false;
    return true;
}

static bool read_side(const weir_reading *in, const weir_value *payload, const char *name, const weir_value *schema,
                      bool is_node, weir_side *side)
{
    weir_constraints constraints;
    return weir_image_read(in, weir_field(payload, name), name, &side->image) &&
           restore_types(in, side->image.properties, weir_field(schema, "properties")) &&
           (!is_node || (read_constraints(in, schema, &constraints) &&
                         identify(in, &constraints, in->spec->habits.whole_identity, side)));
}

/* The image's labels become those that a missing end is given: the ones that have constraints. */
static bool read_end(const weir_reading *in, const weir_value *json, const weir_constraints *constraints,
                     weir_side *end)
{
    weir_image *image = &end->image;
    if (!weir_read_labels(weir_field(json, "labels"), in->arena, &image->labels, in->err) ||
        !weir_members_read(in, weir_field(json, "ids"), &image->properties) ||
        !restore_types(in, image->properties, weir_field(json, "types")) || !identify(in, constraints, false, end))
        return false;
    if (end->identity.keys.count == 0 && image->labels.count > 0 &&
        !weir_identity_add(in, &end->identity, image->labels.items[0], image->properties))
        return false;
    size_t kept = 0;
    WEIR_EACH (label, image->labels) {
        bool constrained = false;
        WEIR_EACH (constraint, *constraints)
            constrained |= weir_text_equal(constraint->label, *label);
        if (constrained)
            image->labels.items[kept++] = *label;
    }
    image->labels.count = kept;
    return true;
}

static bool read_ends(const weir_reading *in, const weir_value *payload, const weir_value *schema,
                      weir_change_event *event)
{
    static const char *const names[] = {"start", "end"};
    weir_constraints constraints;
    event->type = weir_as_text(weir_field(payload, "label"));
    if (!read_constraints(in, schema, &constraints))
        return false;
    for (int i = 0; i < 2; i++) {
        const weir_value *end = weir_field(payload, names[i]);
        if (!weir_source_id_read(in, weir_field(end, "id"), &event->replay.end_ids[i]) ||
            (in->spec->kind == WEIR_CDC_SCHEMA && !read_end(in, end, &constraints, &event->ends[i])))
            return weir_fail_in(in->err, "\"%s\"", names[i]);
    }
    return true;
}

static weir_origin origin_of(const weir_value *meta)
{
    const weir_value *id = weir_field(meta, "txId");
    const weir_value *source = weir_field(meta, "source");
    return (weir_origin){.known = id->kind == WEIR_INTEGER && weir_as_integer(weir_field(meta, "txEventsCount")) > 1,
                         .id = weir_as_integer(id),
                         .time = weir_as_integer(weir_field(meta, "timestamp")),
                         .host = weir_as_text(weir_field(source, "hostname")),
                         .database = weir_as_text(weir_field(source, "database"))};
}

bool weir_streams_event_read(const weir_reading *in, const weir_value *json, weir_change_event *event)
{
    static const char *const happenings[] = {"created", "updated", "deleted", NULL};
    static const char *const kinds[] = {"node", "relationship", NULL};
    const weir_value *meta = weir_field(json, "meta");
    const weir_value *payload = weir_field(json, "payload");
    const weir_value *schema = weir_field(json, "schema");
    const weir_value *type = weir_field(payload, "type");
    int happening = weir_text_choice(weir_as_text(weir_field(meta, "operation")), happenings);
    int kind = type->kind == WEIR_NULL ? 0 : weir_text_choice(weir_as_text(type), kinds);
    if (happening < 0)
        return weir_fail(in->err, WEIR_EDATA, "a change event's meta.operation must be created, updated or deleted");
    if (kind < 0)
        return weir_fail(in->err, WEIR_EDATA, "a change event's payload.type must be node or relationship");
    event->happening = (weir_happening)happening;
    event->replay.origin = origin_of(meta);
    /* Tombstones are not counted as events, so there even a lone event may have company. */
    event->replay.origin.known |= in->record->compacted;
    event->replay.on_relationships = kind == 1;
    const weir_value *schema_before = weir_field(schema, "before");
    return weir_source_id_read(in, weir_field(payload, "id"), &event->replay.id) &&
           (happening == WEIR_WAS_CREATED || weir_field(payload, "before")->kind == WEIR_NULL ||
            read_side(in, payload, "before", schema_before->kind == WEIR_MAP ? schema_before : schema, kind == 0,
                      &event->before)) &&
           (happening == WEIR_WAS_DELETED || read_side(in, payload, "after", schema, kind == 0, &event->after)) &&
           (kind == 0 || read_ends(in, payload, schema, event));
}
