#include "sink/strategies/pattern.h"

/* Each dotted name repeats those above it, so a small record could otherwise ask for gigabytes of them. */
#define MOST_NAME_BYTES (16 * WEIR_MIB)

typedef WEIR_VECTOR(weir_member) fields;

typedef struct {
    const weir_reading *in;
    const weir_pattern *pattern;
    fields leaves[WEIR_BIND_EVENT]; /* of each source; one that is no map is a leaf with an empty name */
    bool flattened[WEIR_BIND_EVENT];
    size_t name_bytes;
} record_view;

static bool add(const record_view *view, fields *list, weir_text name, const weir_value *value)
{
    return WEIR_PUSH(view->in->arena, *list, (weir_member){name, *value}) || weir_fail_memory(view->in->err);
}

static bool join(record_view *view, weir_text head, weir_text tail, weir_text *name)
{
    view->name_bytes += head.size + tail.size;
    if (view->name_bytes > MOST_NAME_BYTES)
        return weir_fail(view->in->err, WEIR_EDATA, "the dotted names of the nested fields take more than %zu MiB",
                         MOST_NAME_BYTES / WEIR_MIB);
    char *bytes = WEIR_MAKE(view->in, char, head.size + 1 + tail.size);
    if (!bytes)
        return false;
    memcpy(bytes, head.data, head.size);
    bytes[head.size] = '.';
    memcpy(bytes + head.size + 1, tail.data, tail.size);
    *name = (weir_text){bytes, head.size + 1 + tail.size};
    return true;
}

static bool flatten(record_view *view, weir_text prefix, weir_members map, fields *leaves)
{
    WEIR_EACH (member, map) {
        weir_text name = member->name;
        if (prefix.data && !join(view, prefix, name, &name))
            return false;
        if (member->value.kind == WEIR_MAP ? !flatten(view, name, member->value.map, leaves)
                                           : !add(view, leaves, name, &member->value))
            return false;
    }
    return true;
}

static const fields *leaves_of(record_view *view, weir_binding source)
{
    fields *leaves = &view->leaves[source];
    weir_value part;
    if (view->flattened[source])
        return leaves;
    view->flattened[source] = true;
    if (!weir_reading_part(view->in, source, &part))
        return NULL;
    if (part.kind != WEIR_MAP)
        return part.kind == WEIR_NULL || add(view, leaves, WEIR_TEXT(""), &part) ? leaves : NULL;
    WEIR_EACH (member, part.map)
        if (member->value.kind == WEIR_MAP)
            return flatten(view, WEIR_NO_TEXT, part.map, leaves) ? leaves : NULL;
    *leaves = (fields){part.map.items, part.map.count, part.map.count};
    return leaves;
}

static bool is_beneath(weir_text name, weir_text path)
{
    return path.size == 0 ||
           (name.size > path.size && name.data[path.size] == '.' && memcmp(name.data, path.data, path.size) == 0);
}

static bool find_leaf(record_view *view, weir_binding source, weir_text path, const weir_value **value)
{
    const fields *leaves = leaves_of(view, source);
    *value = leaves ? weir_members_find((weir_members){leaves->items, leaves->count}, path) : NULL;
    return leaves != NULL;
}

static bool find_key(record_view *view, const weir_pattern_item *item, const weir_value **value)
{
    const weir_reading *in = view->in;
    weir_binding source = in->record->tombstone && item->source == WEIR_BIND_VALUE ? WEIR_BIND_KEY : item->source;
    if (!find_leaf(view, source, item->path, value) || (!*value && !item->explicit && in->spec->habits.keys_from_key &&
                                                        !find_leaf(view, WEIR_BIND_KEY, item->path, value)))
        return false;
    static const char *const sources[] = {"value", "key", "headers", "timestamp"};
    return *value || weir_fail(in->err, WEIR_EDATA, "the record's %s lacks %s\"%.*s\", which is a key of the pattern",
                               sources[source], item->path.size ? "the field " : "a plain value for ",
                               WEIR_SHOW(item->path.size ? item->path : item->property));
}

static bool select_keys(record_view *view, const weir_pattern_part *part, weir_selector *selector)
{
    selector->labels = part->labels;
    fields keys = {0};
    WEIR_EACH (item, part->items) {
        const weir_value *value = NULL;
        if (item->role == WEIR_ITEM_KEY && (!find_key(view, item, &value) || !add(view, &keys, item->property, value)))
            return false;
    }
    selector->keys = (weir_members){keys.items, keys.count};
    return weir_check_keys(selector->keys, view->in->err);
}

/* Whether an item in one of `roles` names a field of the value or, if `or_above`, a map that holds it. */
static bool names(const weir_pattern_part *part, weir_text field, unsigned roles, bool or_above)
{
    WEIR_EACH (item, part->items)
        if (roles & 1U << item->role && item->source == WEIR_BIND_VALUE &&
            (weir_text_equal(item->path, field) || (or_above && is_beneath(field, item->path))))
            return true;
    return false;
}

static bool belongs_to_ends(const record_view *view, const weir_pattern_part *part, weir_text field, bool included)
{
    const weir_pattern *pattern = view->pattern;
    bool shares = view->in->spec->habits.shares_fields;
    return part == &pattern->relationship && !(shares && included) &&
           (names(&pattern->nodes[0], field, ~0U, shares) || names(&pattern->nodes[1], field, ~0U, shares));
}

static bool take(const record_view *view, const weir_step *step, weir_text name, const weir_value *value, fields *taken)
{
    return weir_members_find(step->selector.keys, name) || add(view, taken, name, value);
}

static bool take_rest(record_view *view, const weir_pattern_part *part, const weir_step *step, fields *taken)
{
    const fields *leaves = leaves_of(view, WEIR_BIND_VALUE);
    if (!leaves)
        return false;
    size_t room = leaves->count + part->items.count;
    *taken = (fields){WEIR_MAKE(view->in, weir_member, room), 0, room};
    if (!taken->items)
        return false;
    WEIR_EACH (leaf, *leaves)
        if (!names(part, leaf->name, 1U << WEIR_ITEM_KEY | 1U << WEIR_ITEM_EXCLUDE, true) &&
            !belongs_to_ends(view, part, leaf->name, false) && !take(view, step, leaf->name, &leaf->value, taken))
            return false;
    return true;
}

static bool take_included(record_view *view, const weir_pattern_part *part, const weir_pattern_item *item,
                          const weir_step *step, fields *taken)
{
    const fields *leaves = leaves_of(view, item->source);
    if (!leaves)
        return false;
    WEIR_EACH (leaf, *leaves) {
        weir_text name = item->property;
        bool exact = weir_text_equal(leaf->name, item->path);
        if ((!exact && !is_beneath(leaf->name, item->path)) ||
            (item->source == WEIR_BIND_VALUE && belongs_to_ends(view, part, leaf->name, true)))
            continue;
        weir_text below = exact ? WEIR_NO_TEXT : weir_text_from(leaf->name, item->path.size + (item->path.size > 0));
        if ((!exact && !join(view, name, below, &name)) || !take(view, step, name, &leaf->value, taken))
            return false;
    }
    return true;
}

static bool read_part(record_view *view, const weir_pattern_part *part, bool replaces, weir_step *step)
{
    if (!select_keys(view, part, &step->selector))
        return false;
    if (view->in->record->tombstone)
        return true;
    fields taken = {0};
    if (part->takes_rest && !take_rest(view, part, step, &taken))
        return false;
    WEIR_EACH (item, part->items)
        if (item->role == WEIR_ITEM_INCLUDE && !take_included(view, part, item, step, &taken))
            return false;
    WEIR_EACH (key, step->selector.keys)
        if (replaces && !add(view, &taken, key->name, &key->value))
            return false;
    step->finding = WEIR_MERGE;
    step->edit = (weir_edit){.properties = {taken.items, taken.count}, .replaces = replaces};
    return weir_check_properties(step->edit.properties, view->in->err);
}

bool weir_pattern_read(const weir_pattern *pattern, const weir_reading *in, weir_work *work)
{
    const weir_strategy_spec *spec = in->spec;
    bool tombstone = in->record->tombstone;
    if (!tombstone && in->record->value.kind != WEIR_MAP)
        return weir_fail(in->err, WEIR_EDATA, "a pattern needs a value that is a map, not %s",
                         weir_kind_name(in->record->value.kind));
    record_view view = {.in = in, .pattern = pattern};
    weir_step *steps = WEIR_MAKE(in, weir_step, pattern->relates ? 3 : 1);
    if (!steps)
        return false;
    work->step = steps;
    if (!pattern->relates) {
        steps->fate = tombstone ? WEIR_DETACH_DELETE : WEIR_KEEP;
        return read_part(&view, &pattern->nodes[0], !spec->merge_node_properties, steps);
    }
    work->ends = steps + 1;
    steps->on_relationships = true;
    steps->only_one = spec->habits.one_relationship && !pattern->relationship.keyed;
    steps->fate = tombstone ? WEIR_DELETE : WEIR_KEEP;
    return read_part(&view, &pattern->nodes[0], spec->replace_end_properties, steps + 1) &&
           read_part(&view, &pattern->nodes[1], spec->replace_end_properties, steps + 2) &&
           read_part(&view, &pattern->relationship, !spec->merge_relationship_properties, steps);
}
