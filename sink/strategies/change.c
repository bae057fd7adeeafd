/* Turns a change event into work. The two strategies differ only in what identifies an entity. */
#include "sink/strategies/change.h"

#include "core/json.h"

#include <inttypes.h>

bool weir_members_read(const weir_reading *in, const weir_value *map, weir_members *members)
{
    if (map->kind != WEIR_MAP && map->kind != WEIR_NULL)
        return weir_fail(in->err, WEIR_EDATA, "properties must be a map, not %s", weir_kind_name(map->kind));
    weir_members all = weir_as_members(map);
    /* With room for a source id. */
    *members = (weir_members){WEIR_MAKE(in, weir_member, all.count + 1), 0};
    if (!members->items)
        return false;
    WEIR_EACH (member, all)
        if (member->value.kind != WEIR_NULL)
            members->items[members->count++] = *member;
    return true;
}

bool weir_image_read(const weir_reading *in, const weir_value *json, const char *what, weir_image *image)
{
    if (json->kind != WEIR_MAP)
        return weir_fail(in->err, WEIR_EDATA, "this change event needs a map for \"%s\"", what);
    return weir_read_labels(weir_field(json, "labels"), in->arena, &image->labels, in->err) &&
           weir_members_read(in, weir_field(json, "properties"), &image->properties);
}

bool weir_identity_add(const weir_reading *in, weir_selector *identity, weir_text label, weir_members keys)
{
    if (!weir_check_name(label, "a label or a type", in->err))
        return false;
    if (!weir_texts_contain(&identity->labels, label) && !WEIR_PUSH(in->arena, identity->labels, label))
        return weir_fail_memory(in->err);
    weir_members former = identity->keys;
    identity->keys = keys;
    if (former.count == 0)
        return true;
    weir_member *all = WEIR_MAKE(in, weir_member, former.count + keys.count);
    if (!all)
        return false;
    identity->keys = (weir_members){memcpy(all, former.items, former.count * sizeof *all), former.count};
    WEIR_EACH (key, keys)
        if (!weir_members_find(former, key->name))
            all[identity->keys.count++] = *key;
    return true;
}

bool weir_source_id_read(const weir_reading *in, const weir_value *id, weir_text *text)
{
    if (id->kind != WEIR_STRING && id->kind != WEIR_INTEGER)
        return weir_fail(in->err, WEIR_EDATA, "a change event needs its entity's id, not %s", weir_kind_name(id->kind));
    *text = id->kind == WEIR_STRING ? id->text : weir_arena_printf(in->arena, "%" PRId64, id->integer);
    return text->data || weir_fail_memory(in->err);
}

static bool identify_by_id(const weir_reading *in, weir_text label, weir_text id, weir_side *side)
{
    weir_member *key = WEIR_MAKE(in, weir_member, 1);
    if (!key)
        return false;
    *key = (weir_member){in->spec->id_name, weir_string(id)};
    side->identity = (weir_selector){0};
    return weir_identity_add(in, &side->identity, label, (weir_members){key, 1});
}

/* The source's own marks, if it is a replica too, give way to ours. */
static void put_mark(const weir_reading *in, weir_side *side)
{
    weir_members *properties = &side->image.properties;
    size_t kept = 0;
    WEIR_EACH (property, *properties)
        if (!weir_text_equal(property->name, in->spec->id_name))
            properties->items[kept++] = *property;
    if (properties->items)
        properties->items[kept++] = side->identity.keys.items[0];
    properties->count = kept;
}

static bool identify_by_ids(const weir_reading *in, weir_change_event *event)
{
    const weir_replay *replay = &event->replay;
    if (!identify_by_id(in, replay->on_relationships ? event->type : in->spec->label, replay->id, &event->before))
        return false;
    event->after.identity = event->before.identity;
    put_mark(in, &event->before);
    put_mark(in, &event->after);
    for (int i = 0; replay->on_relationships && i < 2; i++)
        if (!identify_by_id(in, in->spec->label, replay->end_ids[i], &event->ends[i]))
            return false;
    return true;
}

/* Both images usually come in one order, which saves the search. */
static const weir_value *counterpart(weir_members others, const weir_member *member, size_t place)
{
    return place < others.count && weir_text_equal(others.items[place].name, member->name)
               ? &others.items[place].value
               : weir_members_find(others, member->name);
}

static bool find_delta(const weir_reading *in, weir_members before, weir_members after, weir_members *delta)
{
    *delta = (weir_members){WEIR_MAKE(in, weir_member, before.count + after.count), 0};
    if (!delta->items)
        return false;
    for (size_t i = 0; i < before.count; i++)
        if (!counterpart(after, &before.items[i], i))
            delta->items[delta->count++] = (weir_member){.name = before.items[i].name};
    for (size_t i = 0; i < after.count; i++) {
        const weir_value *former = counterpart(before, &after.items[i], i);
        if (!former || !weir_value_identical(former, &after.items[i].value))
            delta->items[delta->count++] = after.items[i];
    }
    return true;
}

static bool add_missing(const weir_reading *in, const weir_texts *labels, const weir_texts *others, weir_texts *missing)
{
    bool marked = in->spec->kind == WEIR_CDC_SOURCE_ID;
    WEIR_EACH (label, *labels)
        if (!weir_texts_contain(others, *label) && !(marked && weir_text_equal(*label, in->spec->label)) &&
            !WEIR_PUSH(in->arena, *missing, *label))
            return weir_fail_memory(in->err);
    return true;
}

/* The edits of an entity that is found as it was, and of one that is not. Compaction drops events, and their deltas
 * with them, so there the latest image must stand for all. */
static bool make_edits(const weir_reading *in, const weir_change_event *event, weir_step *former, weir_step *latest)
{
    const weir_image *before = &event->before.image;
    const weir_image *after = &event->after.image;
    bool replaces = !event->partial && (!in->spec->habits.applies_delta || in->record->compacted);
    latest->edit = (weir_edit){.properties = after->properties, .replaces = replaces};
    if (!weir_check_properties(after->properties, in->err) ||
        !add_missing(in, &before->labels, &after->labels, &latest->edit.removed_labels) ||
        !add_missing(in, &after->labels, &latest->selector.labels, &latest->edit.added_labels))
        return false;
    if (!former)
        return true;
    former->edit = (weir_edit){after->properties, .removed_labels = latest->edit.removed_labels, .replaces = replaces};
    return add_missing(in, &after->labels, &former->selector.labels, &former->edit.added_labels) &&
           (replaces || (find_delta(in, before->properties, after->properties, &former->edit.properties) &&
                         weir_check_properties(former->edit.properties, in->err)));
}

static bool make_step(const weir_reading *in, const weir_change_event *event, const weir_side *side, weir_step **step)
{
    *step = WEIR_MAKE(in, weir_step, 1);
    if (!*step)
        return false;
    **step = (weir_step){.on_relationships = event->replay.on_relationships, .selector = side->identity};
    weir_texts *labels = &(*step)->selector.labels;
    if (event->replay.on_relationships && labels->count == 0 && !WEIR_PUSH(in->arena, *labels, event->type))
        return weir_fail_memory(in->err);
    return weir_check_keys(side->identity.keys, in->err);
}

static bool lacks_key(const weir_reading *in, const char *what)
{
    return weir_fail(in->err, WEIR_EDATA,
                     "%s has no key: give it a uniqueness constraint at the source, or replicate by source id", what);
}

static bool make_ends(const weir_reading *in, const weir_change_event *event, weir_work *work)
{
    if (event->ends[0].identity.keys.count == 0 || event->ends[1].identity.keys.count == 0) {
        bool findable = event->happening != WEIR_WAS_CREATED && event->before.identity.keys.count > 0;
        return findable || lacks_key(in, "an end of the relationship");
    }
    weir_step *ends = WEIR_MAKE(in, weir_step, 2);
    work->ends = ends;
    for (int i = 0; ends && i < 2; i++) {
        ends[i] = (weir_step){.finding = event->happening == WEIR_WAS_DELETED ? WEIR_MATCH : WEIR_MERGE,
                              .edits_only_new = true,
                              .selector = event->ends[i].identity,
                              .edit.added_labels = event->ends[i].image.labels};
        if (!weir_check_keys(ends[i].selector.keys, in->err))
            return false;
    }
    return ends != NULL;
}

static bool make_work(const weir_reading *in, const weir_change_event *event, weir_replay *replay, weir_work *work)
{
    const weir_strategy_habits *habits = &in->spec->habits;
    bool relationship = replay->on_relationships;
    bool keyed_before = event->before.identity.keys.count > 0;
    bool keyed_after = event->after.identity.keys.count > 0;
    if (relationship &&
        (!weir_check_name(event->type, "a relationship's type", in->err) || !make_ends(in, event, work)))
        return false;
    if (!relationship && !keyed_before && !keyed_after)
        return lacks_key(in, "the node");
    weir_step *former = NULL;
    if (event->happening != WEIR_WAS_CREATED && (relationship || keyed_before) &&
        !make_step(in, event, &event->before, &former))
        return false;
    replay->former = former;
    replay->before = event->before.image.properties;
    replay->after = event->after.image.properties;
    replay->by_likeness = relationship && !keyed_before;
    replay->or_sole = !habits->whole_identity;
    if (replay->by_likeness && !weir_check_properties(replay->before, in->err))
        return false;
    if (former && event->happening == WEIR_WAS_DELETED) {
        former->fate = relationship || habits->keeps_attached ? WEIR_DELETE : WEIR_DETACH_DELETE;
        return true;
    }
    weir_step *latest = NULL;
    if (!make_step(in, event, &event->after, &latest) || !make_edits(in, event, former, latest))
        return false;
    latest->finding = keyed_after ? WEIR_MERGE : WEIR_CREATE;
    work->step = (relationship ? work->ends != NULL : keyed_after) ? latest : NULL;
    return true;
}

bool weir_change_event_read(const weir_reading *in, weir_work *work)
{
    weir_value json = in->record->value;
    if (in->record->tombstone) {
        weir_text deletion = weir_arena_copy(in->arena, in->record->deletion);
        if (deletion.data ? !weir_json_read_record(deletion, in->arena, &json, in->err) : !weir_fail_memory(in->err))
            return weir_fail_in(in->err, "the tombstone's header");
    }
    weir_change_event event = {0};
    bool from_connector = weir_field(&json, "event")->kind == WEIR_MAP;
    if (!from_connector && weir_field(&json, "payload")->kind != WEIR_MAP)
        return weir_fail(in->err, WEIR_EDATA, "not a change event: it has neither \"payload\" nor \"event\"");
    weir_replay *replay = WEIR_MAKE(in, weir_replay, 1);
    if (!replay || !(from_connector ? weir_connector_event_read : weir_streams_event_read)(in, &json, &event) ||
        (in->spec->kind == WEIR_CDC_SOURCE_ID && !identify_by_ids(in, &event)))
        return false;
    *replay = event.replay;
    replay->vacates = in->record->tombstone;
    work->replay = replay;
    return make_work(in, &event, replay, work);
}
