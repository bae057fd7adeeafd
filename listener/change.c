#include "listener/change.h"

#include "core/wire.h"

enum { LABEL_TOKENS, TYPE_TOKENS, KEY_TOKENS };
enum { ABSENT = -1, END_OF_PROPERTIES = INT32_MIN, MAX_TOKEN = 1 << 24 };
enum { ADDED = 1, CHANGED = 2, REMOVED = 4 };

typedef struct {
    int32_t properties, property_changes, labels, label_changes, type;
} positions;

static weir_token *token_of(const weir_change_reader *in, int kind, int32_t id)
{
    weir_tokens *tokens = in->tokens;
    if (id < 0 || id > MAX_TOKEN) {
        weir_error_set(in->err, WEIR_EFATAL, "a log entry has the impossible token %d", id);
        return NULL;
    }
    while (tokens->tables[kind].count <= (size_t)id) {
        if (!WEIR_PUSH(&tokens->arena, tokens->tables[kind], (weir_token){0})) {
            (void)weir_fail_memory(in->err);
            return NULL;
        }
    }
    weir_token *token = &tokens->tables[kind].items[id];
    if (token->name.data)
        return token;
    /* Request: the kind and the id. Reply: the name. */
    WEIR_EXCHANGE(exchange);
    weir_put_u8(&exchange.request, (unsigned)kind);
    weir_put_i32(&exchange.request, id);
    if (!weir_graph_call(tokens->graph, WEIR_GRAPH_TOKEN, &exchange, in->err))
        return NULL;
    token->name = weir_arena_copy(&tokens->arena, weir_get_sized(&exchange.answer));
    return token->name.data || weir_fail_memory(in->err) ? token : NULL;
}

static bool read_details(const weir_change_reader *in, int32_t position, weir_change *change, positions *at)
{
    weir_reader details = weir_reader_at(in->entry->details, position);
    *change = (weir_change){.id = weir_get_i64(&details)};
    change->is_relationship = weir_get_u8(&details);
    change->operation = (weir_operation)(weir_get_u8(&details) & 3);
    weir_get_i32(&details); /* Community has no key constraints */
    *at = (positions){.properties = weir_get_i32(&details), .labels = ABSENT, .label_changes = ABSENT};
    at->property_changes = weir_get_i32(&details);
    if (change->is_relationship) {
        at->type = weir_get_i32(&details);
        change->start = weir_get_i32(&details);
        change->end = weir_get_i32(&details);
    } else {
        at->labels = weir_get_i32(&details);
        at->label_changes = weir_get_i32(&details);
    }
    return weir_reader_check(&details, "a log entry", in->err);
}

static bool add_name(const weir_change_reader *in, int kind, int32_t id, weir_texts *names)
{
    const weir_token *token = token_of(in, kind, id);
    return token && (WEIR_PUSH(in->arena, *names, token->name) || weir_fail_memory(in->err));
}

static bool add_labels(const weir_change_reader *in, weir_reader *changes, weir_texts *labels)
{
    for (size_t count = weir_get_count(changes); count > 0; count--)
        if (!add_name(in, LABEL_TOKENS, weir_get_i32(changes), labels))
            return false;
    weir_texts_sort(labels);
    return weir_reader_check(changes, "a log entry", in->err);
}

static bool read_labels(const weir_change_reader *in, const positions *at, weir_change *change)
{
    weir_texts *before = &change->before.labels;
    weir_reader changes = weir_reader_at(in->entry->changes, at->labels);
    if (change->is_relationship ? !add_name(in, TYPE_TOKENS, at->type, before)
                                : at->labels != ABSENT && !add_labels(in, &changes, before))
        return false;
    if (at->label_changes == ABSENT) {
        change->after.labels = *before;
        return true;
    }
    weir_texts removed = {0};
    weir_texts *after = &change->after.labels;
    changes = weir_reader_at(in->entry->changes, at->label_changes);
    if (!add_labels(in, &changes, after) || !add_labels(in, &changes, &removed))
        return false;
    WEIR_EACH (label, *before)
        if (!weir_texts_contain(&removed, *label) && !weir_texts_contain(after, *label) &&
            !WEIR_PUSH(in->arena, *after, *label))
            return weir_fail_memory(in->err);
    weir_texts_sort(after);
    return true;
}

static bool next_property(weir_reader *changes, int32_t *key)
{
    *key = weir_get_i32(changes);
    return *key != END_OF_PROPERTIES && !changes->failed;
}

static bool next_value(const weir_change_reader *in, weir_reader *changes, weir_value *value)
{
    weir_reader values = weir_reader_at(in->entry->values, weir_get_i32(changes));
    return weir_wire_get(&values, in->arena, value, in->err);
}

typedef WEIR_VECTOR(weir_member) image_draft;

/* Applies a run of properties. Each token remembers its place, so that a wide entity takes linear time. */
static bool apply_run(const weir_change_reader *in, weir_reader *changes, int how, image_draft *draft)
{
    for (int32_t key = 0; next_property(changes, &key);) {
        weir_token *token = token_of(in, KEY_TOKENS, key);
        weir_value value = {0};
        if (how != ADDED)
            weir_get_i32(changes);
        if (!token || (how != REMOVED && !next_value(in, changes, &value)))
            return false;
        if (token->slot == 0 || token->slot > draft->count ||
            draft->items[token->slot - 1].name.data != token->name.data) {
            if (!WEIR_PUSH(in->arena, *draft, (weir_member){.name = token->name}))
                return weir_fail_memory(in->err);
            token->slot = draft->count;
        }
        draft->items[token->slot - 1].value = value;
    }
    return weir_reader_check(changes, "a log entry", in->err);
}

static bool read_properties(const weir_change_reader *in, const positions *at, weir_change *change)
{
    image_draft draft = {0};
    weir_reader changes = weir_reader_at(in->entry->changes, at->properties);
    if (at->properties != ABSENT && !apply_run(in, &changes, ADDED, &draft))
        return false;
    change->before.properties = change->after.properties = (weir_members){draft.items, draft.count};
    if (at->property_changes == ABSENT)
        return true;
    /* Growing copies the items, which leaves the before image as it is. */
    if (!weir_arena_grow(in->arena, (void *)&draft.items, &draft.capacity, sizeof *draft.items))
        return weir_fail_memory(in->err);
    changes = weir_reader_at(in->entry->changes, at->property_changes);
    int flags = weir_get_u8(&changes);
    for (int how = ADDED; how <= REMOVED; how *= 2)
        if ((flags & how) && !apply_run(in, &changes, how, &draft))
            return false;
    weir_members *after = &change->after.properties;
    *after = (weir_members){draft.items, 0};
    WEIR_EACH (member, draft)
        if (member->value.kind != WEIR_NULL)
            after->items[after->count++] = *member;
    return true;
}

int32_t weir_change_position(const weir_log_entry *entry, size_t index)
{
    weir_reader entities = weir_reader_at(entry->entities, (int64_t)(index * sizeof(int32_t)));
    return weir_get_i32(&entities);
}

bool weir_change_read(const weir_change_reader *in, int32_t position, weir_change_depth depth, weir_change *change)
{
    positions at;
    if (!read_details(in, position, change, &at) || (depth >= WEIR_READ_LABELS && !read_labels(in, &at, change)) ||
        (depth >= WEIR_READ_ALL && !read_properties(in, &at, change)))
        return false;
    if (change->operation == WEIR_CREATED)
        change->before = (weir_image){0};
    if (change->operation == WEIR_DELETED)
        change->after = (weir_image){0};
    return true;
}

bool weir_change_is_real(const weir_change_reader *in, int32_t position, bool *real)
{
    weir_change change;
    positions at;
    if (!read_details(in, position, &change, &at))
        return false;
    weir_reader labels = weir_reader_at(in->entry->changes, at.label_changes);
    weir_reader changes = weir_reader_at(in->entry->changes, at.property_changes);
    int flags = weir_get_u8(&changes);
    /* With no label added and none removed, the two counts read as one zero. */
    *real = change.operation != WEIR_UPDATED || weir_get_i64(&labels) != 0 || (flags & ~CHANGED) != 0;
    for (int32_t key = 0; !*real && flags == CHANGED && next_property(&changes, &key);) {
        weir_value before;
        weir_value after;
        if (!next_value(in, &changes, &before) || !next_value(in, &changes, &after))
            return false;
        *real = !weir_value_identical(&before, &after);
    }
    return true;
}
