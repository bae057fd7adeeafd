#include "sink/write/lookup.h"

#include <stdlib.h>

typedef struct {
    weir_element *start, *end;
    weir_name *type;
} pair_key;

typedef struct weir_pair {
    pair_key key;
    bool wanted; /* and so read, or about to be */
    weir_elements relationships;
} weir_pair;

static weir_pair *pair_of(weir_draft *draft, weir_element *start, weir_element *end, weir_text type)
{
    pair_key key = {start, end, weir_draft_name(draft, type)};
    weir_map_entry *entry =
        key.type ? weir_map_entry_for(&draft->pairs_by_ends, draft->arena, WEIR_BYTES_OF(key)) : NULL;
    if (!entry) {
        (void)weir_fail_memory(draft->err);
        return NULL;
    }
    if (entry->value)
        return entry->value;
    weir_pair *pair = weir_draft_allocate(draft, 1, sizeof *pair);
    if (pair)
        pair->key = key;
    entry->value = pair;
    return pair;
}

static bool want(weir_draft *draft, weir_pair *pair)
{
    if (pair->wanted || pair->key.start->id < 0 || pair->key.end->id < 0)
        return true;
    pair->wanted = true;
    return WEIR_PUSH(draft->arena, draft->unread_pairs, pair) || weir_fail_memory(draft->err);
}

bool weir_pair_want(weir_draft *draft, weir_element *start, weir_element *end, weir_text type)
{
    weir_pair *pair = pair_of(draft, start, end, type);
    return pair && want(draft, pair);
}

static int compare_integers(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_nodes(const void *a, const void *b)
{
    return compare_integers((*(weir_element *const *)a)->id, (*(weir_element *const *)b)->id);
}

/* Those that compare equal are read together. */
static int compare_starts(const weir_pair *a, const weir_pair *b)
{
    int order = compare_integers(a->key.start->id, b->key.start->id);
    return order ? order : compare_integers(a->key.type->index, b->key.type->index);
}

static int compare_pairs(const void *first, const void *second)
{
    const weir_pair *a = *(weir_pair *const *)first;
    const weir_pair *b = *(weir_pair *const *)second;
    int order = compare_starts(a, b);
    return order ? order : compare_integers(a->key.end->id, b->key.end->id);
}

static void put_pairs(weir_buffer *out, weir_pair **pairs, size_t count)
{
    if (count > 1)
        qsort((void *)pairs, count, sizeof(weir_pair *), compare_pairs);
    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < count && compare_starts(pairs[first], pairs[next]) == 0)
            next++;
        weir_put_i64(out, pairs[first]->key.start->id);
        weir_put_i32(out, pairs[first]->key.type->index);
        weir_put_count(out, next - first);
        for (size_t i = first; i < next; i++)
            weir_put_i64(out, pairs[i]->key.end->id);
    }
}

/* Request: the nodes to lock, ascending; then for each start node and type, the end nodes, ascending. Reply: for each
 * relationship, its pair's place and its id. The locks keep another writer from merging the same relationship. */
bool weir_pairs_resolve(weir_draft *draft)
{
    weir_elements *nodes = &draft->stored_nodes;
    size_t count = draft->unread_pairs.count;
    if (nodes->count + count == 0)
        return true;
    if (nodes->count > 1)
        qsort((void *)nodes->items, nodes->count, sizeof(weir_element *), compare_nodes);
    weir_buffer *out = weir_draft_request(draft);
    weir_put_count(out, nodes->count);
    WEIR_EACH (node, *nodes)
        weir_put_i64(out, (*node)->id);
    put_pairs(out, draft->unread_pairs.items, count);
    nodes->count = draft->unread_pairs.count = 0;
    if (!weir_draft_call(draft, WEIR_GRAPH_FIND_BETWEEN))
        return false;
    weir_reader *answer = &draft->exchange->answer;
    while (answer->rest.size > 0) {
        size_t place = (size_t)weir_get_i32(answer);
        if (place >= count)
            return weir_fail(draft->err, WEIR_EFATAL, "Neo4j answered a look-up that was not asked for");
        weir_pair *pair = draft->unread_pairs.items[place];
        weir_element *relationship = weir_draft_stored(draft, weir_get_i64(answer), pair->key.start, pair->key.end);
        if (!relationship)
            return false;
        if (!WEIR_PUSH(draft->arena, pair->relationships, relationship))
            return weir_fail_memory(draft->err);
    }
    return weir_reader_check(answer, "a list of relationships", draft->err);
}

bool weir_pair_matches(weir_draft *draft, weir_element *start, weir_element *end, weir_text type,
                       weir_elements *matches)
{
    weir_pair *pair = pair_of(draft, start, end, type);
    if (!pair || !want(draft, pair) || !weir_pairs_resolve(draft))
        return false;
    size_t kept = 0;
    WEIR_EACH (relationship, pair->relationships)
        if (!weir_element_is_gone(*relationship))
            pair->relationships.items[kept++] = *relationship;
    pair->relationships.count = kept;
    *matches = pair->relationships;
    return true;
}

bool weir_pair_add(weir_draft *draft, weir_element *relationship, weir_text type)
{
    weir_pair *pair = pair_of(draft, relationship->start, relationship->end, type);
    return pair && (WEIR_PUSH(draft->arena, pair->relationships, relationship) || weir_fail_memory(draft->err));
}
