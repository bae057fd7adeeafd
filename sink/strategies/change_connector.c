/* Values arrive here with their types, since decoding has unwrapped those of the EXTENDED payload mode. */
#include "core/temporal.h"
#include "sink/strategies/change.h"

/* Zero if it is no date and time. */
static int64_t epoch_millis(const weir_reading *in, weir_value time)
{
    int64_t millis = 0;
    bool is_moment = time.kind == WEIR_STRING
                         ? weir_temporal_parse(WEIR_DATE_TIME, time.text, in->arena, &time, &(weir_error){0})
                         : time.kind == WEIR_DATE_TIME;
    return is_moment && !__builtin_mul_overflow(time.moment->seconds, 1000, &millis) ? millis : 0;
}

/* A list with a map for each key constraint, in which the other constraints' properties are null. */
static bool add_keys(const weir_reading *in, weir_text label, const weir_value *list, weir_selector *identity)
{
    weir_list maps = weir_as_list(list);
    WEIR_EACH (map, maps) {
        weir_members keys;
        if (!weir_members_read(in, map, &keys) || (keys.count > 0 && !weir_identity_add(in, identity, label, keys)))
            return false;
    }
    return true;
}

static bool read_node_keys(const weir_reading *in, const weir_value *node, weir_selector *identity)
{
    weir_members by_label = weir_as_members(weir_field(node, "keys"));
    WEIR_EACH (each, by_label)
        if (!add_keys(in, each->name, &each->value, identity))
            return false;
    return true;
}

static bool read_ends(const weir_reading *in, const weir_value *json, weir_change_event *event)
{
    static const char *const names[] = {"start", "end"};
    for (int i = 0; i < 2; i++) {
        const weir_value *end = weir_field(json, names[i]);
        if (!weir_source_id_read(in, weir_field(end, "elementId"), &event->replay.end_ids[i]) ||
            !read_node_keys(in, end, &event->ends[i].identity))
            return weir_fail_in(in->err, "\"%s\"", names[i]);
    }
    return true;
}

/* An event's keys are those from before the change. */
static bool derive_keys_after(const weir_reading *in, weir_change_event *event)
{
    weir_selector identity = event->before.identity;
    weir_member *keys = WEIR_MAKE(in, weir_member, identity.keys.count);
    if (!keys)
        return false;
    for (size_t i = 0; i < identity.keys.count; i++) {
        keys[i] = identity.keys.items[i];
        const weir_value *now = weir_members_find(event->after.image.properties, keys[i].name);
        if (now)
            keys[i].value = *now;
    }
    identity.keys.items = keys;
    event->after.identity = identity;
    return true;
}

bool weir_connector_event_read(const weir_reading *in, const weir_value *json, weir_change_event *event)
{
    static const char *const happenings[] = {"create", "update", "delete", "c", "u", "d", NULL};
    static const char *const kinds[] = {"node", "relationship", "n", "r", NULL};
    const weir_value *body = weir_field(json, "event");
    const weir_value *metadata = weir_field(json, "metadata");
    const weir_value *state = weir_field(body, "state");
    int happening = weir_text_choice(weir_as_text(weir_field(body, "operation")), happenings);
    int kind = weir_text_choice(weir_as_text(weir_field(body, "eventType")), kinds);
    if (happening < 0)
        return weir_fail(in->err, WEIR_EDATA, "a change event's operation must be CREATE, UPDATE or DELETE");
    if (kind < 0)
        return weir_fail(in->err, WEIR_EDATA, "a change event's eventType must be NODE or RELATIONSHIP");
    event->happening = (weir_happening)(happening % 3);
    event->partial = weir_text_is_loosely(weir_as_text(weir_field(metadata, "captureMode")), "DIFF");
    event->type = weir_as_text(weir_field(body, "type"));
    event->replay.on_relationships = kind % 2 == 1;
    event->replay.origin = (weir_origin){.known = weir_field(json, "txId")->kind == WEIR_INTEGER,
                                         .id = weir_as_integer(weir_field(json, "txId")),
                                         .time = epoch_millis(in, *weir_field(metadata, "txCommitTime")),
                                         .host = weir_as_text(weir_field(metadata, "serverId")),
                                         .database = weir_as_text(weir_field(metadata, "databaseId"))};
    if (!weir_source_id_read(in, weir_field(body, "elementId"), &event->replay.id) ||
        (event->happening != WEIR_WAS_CREATED &&
         !weir_image_read(in, weir_field(state, "before"), "state.before", &event->before.image)) ||
        (event->happening != WEIR_WAS_DELETED &&
         !weir_image_read(in, weir_field(state, "after"), "state.after", &event->after.image)))
        return false;
    bool keyed =
        event->replay.on_relationships
            ? add_keys(in, event->type, weir_field(body, "keys"), &event->before.identity) && read_ends(in, body, event)
            : read_node_keys(in, body, &event->before.identity);
    return keyed && derive_keys_after(in, event);
}
