#include "listener/end_keys.h"

#include "core/wire.h"

#define INDEX_WORTH_TRIMMING (64 * (int64_t)WEIR_MIB)

static void restart_index(weir_end_keys *keys, const weir_log_position *after)
{
    weir_key_index_clear(&keys->index);
    keys->indexed = *after;
    keys->indexed_after = after->transaction;
}

static void drop_index(weir_end_keys *keys)
{
    restart_index(keys, &(weir_log_position){0});
}

void weir_end_keys_trim(weir_end_keys *keys, int64_t oldest)
{
    /* Under constant writes the index always reaches a little past the readers. It is rebuilt once that part is
     * small beside the rest, so that rebuilding costs a fraction of the work already done. */
    int64_t useful = keys->indexed.transaction - oldest;
    if (useful <= 0 ||
        (keys->index.size > INDEX_WORTH_TRIMMING && useful < (keys->indexed.transaction - keys->indexed_after) / 4))
        drop_index(keys);
}

static bool index_node(weir_end_keys *keys, const weir_change_reader *in, const weir_change *change,
                       const weir_texts *names, bool always)
{
    weir_members before = {WEIR_NEW(in->arena, weir_member, names->count), 0};
    if (!before.items)
        return weir_fail_memory(in->err);
    bool changed = always || change->operation == WEIR_DELETED;
    WEIR_EACH (name, *names) {
        const weir_value *old = weir_members_find(change->before.properties, *name);
        const weir_value *new = weir_members_find(change->after.properties, *name);
        changed |= old && new ? !weir_value_identical(old, new) : old != new;
        if (old)
            before.items[before.count++] = (weir_member){*name, *old};
    }
    if (!changed)
        return true;
    weir_buffer_clear(&keys->scratch);
    weir_wire_put(&keys->scratch, &(weir_value){.kind = WEIR_MAP, .map = before});
    return weir_buffer_check(&keys->scratch, in->err) &&
           weir_key_index_add(&keys->index, change->id, in->entry->end.transaction, weir_buffer_text(&keys->scratch),
                              in->err);
}

static bool index_entry(weir_end_keys *keys, const weir_change_reader *in, const weir_texts *names, bool always)
{
    for (size_t i = 0; in->entry->capture == WEIR_CAPTURE_FULL && i < weir_change_count(in->entry); i++) {
        int32_t position = weir_change_position(in->entry, i);
        weir_change change;
        weir_arena_reset(in->arena);
        if (!weir_change_read(in, position, WEIR_READ_IDENTITY, &change))
            return false;
        if (!change.is_relationship && change.operation != WEIR_CREATED &&
            (!weir_change_read(in, position, WEIR_READ_ALL, &change) || !index_node(keys, in, &change, names, always)))
            return false;
    }
    return true;
}

static bool is_cancelled(const weir_end_keys *keys, weir_error *err)
{
    return *keys->cancel && !weir_fail(err, WEIR_ERETRY, "the source is stopping");
}

/* A transaction after `settled` may have been half applied when the store was read, which can hide even a property
 * that it does not change. So all its nodes are indexed, and not only those whose keys change. */
static bool extend_index(weir_end_keys *keys, int64_t until, int64_t settled, weir_error *err)
{
    weir_log_batch batch = {0};
    weir_arena scratch = {0};
    bool ok = true;
    while (ok && keys->indexed.transaction < until) {
        weir_texts names;
        ok = !is_cancelled(keys, err) && weir_log_read(keys->tokens->graph, &keys->indexed, until, &batch, err);
        WEIR_EACH (entry, batch.entries)
            ok = ok && weir_history_learn(keys->history, entry, err);
        ok = ok && (weir_history_key_names(keys->history, &batch.arena, &names) || weir_fail_memory(err));
        WEIR_EACH (entry, batch.entries) {
            ok = ok && index_entry(keys, &(weir_change_reader){entry, keys->tokens, &scratch, err}, &names,
                                   entry->end.transaction > settled);
            keys->indexed = entry->end;
        }
    }
    weir_arena_free(&scratch);
    weir_log_batch_free(&batch);
    if (!ok)
        drop_index(keys);
    return ok;
}

/* Request: the property names, a count and the node ids. Reply: for each node, a map of those that it has. */
static bool read_store(weir_end_keys *keys, const weir_node_ids *nodes, weir_error *err)
{
    weir_texts names;
    weir_members *properties = WEIR_NEW(&keys->arena, weir_members, nodes->count);
    if (!properties || !weir_history_key_names(keys->history, &keys->arena, &names))
        return weir_fail_memory(err);
    weir_wire_put_texts(&keys->stored.request, &names);
    weir_put_count(&keys->stored.request, nodes->count);
    WEIR_EACH (node, *nodes)
        weir_put_i64(&keys->stored.request, *node);
    if (!weir_graph_call(keys->tokens->graph, WEIR_GRAPH_READ_KEYS, &keys->stored, err)) {
        /* A read that races a write can fail in any way, and none of them is for good. */
        err->code = WEIR_ERETRY;
        return weir_fail_in(err, "cannot read the keys of a relationship's ends");
    }
    WEIR_EACH (node, *nodes) {
        if (!weir_wire_get_members(&keys->stored.answer, &keys->arena, properties, err))
            return false;
        if (!weir_map_put(&keys->loaded, &keys->arena, WEIR_BYTES_OF(*node), properties++))
            return weir_fail_memory(err);
    }
    return true;
}

static bool load(weir_end_keys *keys, const weir_node_ids *nodes, weir_error *err)
{
    const weir_graph *graph = keys->tokens->graph;
    weir_log_position settled;
    weir_log_position closed;
    int64_t newest = 0;
    if (!weir_log_end(graph, &settled, NULL, err) || !read_store(keys, nodes, err) ||
        !weir_log_end(graph, &closed, &newest, err))
        return false;
    return (closed.transaction >= newest || weir_log_await(graph, newest, keys->cancel, err)) &&
           extend_index(keys, newest, settled.transaction, err);
}

bool weir_end_keys_load(weir_end_keys *keys, const weir_node_ids *nodes, const weir_log_position *first, int64_t oldest,
                        weir_error *err)
{
    weir_end_keys_forget(keys);
    weir_end_keys_trim(keys, oldest);
    if (keys->indexed.transaction == 0 || first->transaction < keys->indexed_after)
        restart_index(keys, first);
    if (load(keys, nodes, err))
        return true;
    weir_end_keys_forget(keys);
    return false;
}

bool weir_end_keys_has(const weir_end_keys *keys, int64_t node)
{
    return weir_map_get(&keys->loaded, WEIR_BYTES_OF(node)) != NULL;
}

bool weir_end_keys_get(weir_end_keys *keys, int64_t node, int64_t transaction, weir_arena *arena,
                       weir_members *properties, weir_error *err)
{
    if (!weir_key_index_find(&keys->index, node, transaction, &keys->scratch, err))
        return false;
    if (keys->scratch.size == 0) {
        *properties = *(const weir_members *)weir_map_get(&keys->loaded, WEIR_BYTES_OF(node));
        return true;
    }
    weir_value before;
    weir_reader reader = {.rest = weir_arena_copy(arena, weir_buffer_text(&keys->scratch))};
    if (!(reader.rest.data || weir_fail_memory(err)) || !weir_wire_get(&reader, arena, &before, err))
        return false;
    *properties = weir_as_members(&before);
    return true;
}

void weir_end_keys_forget(weir_end_keys *keys)
{
    weir_arena_reset(&keys->arena);
    keys->loaded = (weir_map){0};
}

void weir_end_keys_free(weir_end_keys *keys)
{
    drop_index(keys);
    weir_arena_free(&keys->arena);
    weir_exchange_free(&keys->stored);
    weir_buffer_free(&keys->scratch);
}
