#include "listener/document_echoes.h"

enum { FIRST_HOLD_MS = 1000, MEMORY_MS = 600000, MAX_VERSIONS = 100000, MAX_HOLDS = 100000 };

typedef struct {
    uint64_t version; /* the last that was sent */
    int64_t hold;     /* how long it was last held back, since it was last new */
} key_memory;

static key_memory recall(const weir_echoes *echoes, uint64_t key)
{
    for (size_t i = 0; i < WEIR_COUNT(echoes->memories); i++) {
        const key_memory *found = weir_map_get(&echoes->memories[i].keys, WEIR_BYTES_OF(key));
        if (found)
            return *found;
    }
    return (key_memory){0};
}

static void age(weir_echoes *echoes, int64_t now)
{
    weir_arena_free(&echoes->memories[1].arena);
    echoes->memories[1] = echoes->memories[0];
    memset(&echoes->memories[0], 0, sizeof echoes->memories[0]);
    echoes->ages_at = now + MEMORY_MS;
}

static bool remember(weir_echoes *echoes, uint64_t key, key_memory memory, int64_t now, weir_error *err)
{
    if (echoes->memories[0].versions.count >= MAX_VERSIONS)
        age(echoes, now);
    weir_arena *arena = &echoes->memories[0].arena;
    weir_map_entry *entry = weir_map_entry_for(&echoes->memories[0].keys, arena, WEIR_BYTES_OF(key));
    if (!entry || (!entry->value && !(entry->value = WEIR_NEW(arena, key_memory, 1))))
        return weir_fail_memory(err);
    *(key_memory *)entry->value = memory;
    return weir_map_put(&echoes->memories[0].versions, arena, WEIR_BYTES_OF(memory.version), echoes) ||
           weir_fail_memory(err);
}

bool weir_echoes_hold(weir_echoes *echoes, weir_text key, int64_t node, int64_t due, weir_error *err)
{
    weir_map_entry *entry = weir_map_entry_for(&echoes->holds_by_key, &echoes->hold_arena, key);
    weir_hold *hold = !entry ? NULL : entry->value ? entry->value : WEIR_NEW(&echoes->hold_arena, weir_hold, 1);
    if (!hold || (!entry->value && !WEIR_PUSH(&echoes->hold_arena, echoes->holds, hold)))
        return weir_fail_memory(err);
    *hold = (weir_hold){entry->key, node, due, true};
    entry->value = hold;
    echoes->holds_changed = true;
    return true;
}

bool weir_echoes_admit(weir_echoes *echoes, const weir_document_version *version, int64_t now, int64_t longest_hold,
                       bool *sends, weir_error *err)
{
    uint64_t parts[] = {weir_checksum(version->key), version->value.data ? weir_checksum(version->value) : 0};
    uint64_t print = weir_checksum(WEIR_BYTES_OF(parts));
    key_memory memory = recall(echoes, parts[0]);
    weir_hold *hold = weir_map_get(&echoes->holds_by_key, version->key);
    bool held = hold && hold->active;
    bool returns = weir_map_get(&echoes->memories[0].versions, WEIR_BYTES_OF(print)) ||
                   weir_map_get(&echoes->memories[1].versions, WEIR_BYTES_OF(print));
    *sends = false;
    /* While it is held, the other store may have a version that was never sent. */
    if (memory.version == print && !held && version->cause != WEIR_ON_DEMAND)
        return true;
    if (returns && version->cause == WEIR_BY_SINK && held)
        return weir_echoes_hold(echoes, version->key, version->node, hold->due, err);
    if (returns && version->cause == WEIR_BY_SINK && longest_hold > 0 && echoes->holds.count < MAX_HOLDS) {
        memory.hold = WEIR_MIN(WEIR_MAX(2 * memory.hold, FIRST_HOLD_MS), longest_hold);
        return remember(echoes, parts[0], memory, now, err) &&
               weir_echoes_hold(echoes, version->key, version->node, now + memory.hold, err);
    }
    if (held)
        hold->active = false;
    echoes->holds_changed |= held;
    *sends = true;
    return remember(echoes, parts[0], (key_memory){print, returns ? memory.hold : 0}, now, err);
}

/* Drops the holds that are over, once they are the greater part. */
static void compact(weir_echoes *echoes, size_t active)
{
    if (2 * active >= echoes->holds.count)
        return;
    weir_echoes fresh = {0};
    WEIR_EACH (hold, echoes->holds) {
        if ((*hold)->active && !weir_echoes_hold(&fresh, (*hold)->key, (*hold)->node, (*hold)->due, &(weir_error){0})) {
            weir_echoes_free(&fresh);
            return;
        }
    }
    weir_arena_free(&echoes->hold_arena);
    echoes->hold_arena = fresh.hold_arena;
    echoes->holds_by_key = fresh.holds_by_key;
    echoes->holds = fresh.holds;
}

bool weir_echoes_release(weir_echoes *echoes, int64_t now, weir_document_roots *roots, weir_error *err)
{
    size_t active = 0;
    if (now >= echoes->ages_at)
        age(echoes, now);
    WEIR_EACH (each, echoes->holds) {
        weir_hold *hold = *each;
        if (hold->active && hold->due <= now) {
            if (!weir_roots_demand(roots, hold->key, hold->node, err))
                return false;
            hold->active = false;
            echoes->holds_changed = true;
        }
        active += hold->active;
    }
    compact(echoes, active);
    return true;
}

void weir_echoes_forget(weir_echoes *echoes)
{
    age(echoes, 0);
    age(echoes, 0);
}

void weir_echoes_free(weir_echoes *echoes)
{
    weir_echoes_forget(echoes);
    weir_arena_free(&echoes->hold_arena);
}
