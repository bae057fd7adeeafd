#include "listener/change_order.h"

#include "core/map.h"

enum {
    /* A deleted relationship names its ends as they are after the commit, so their updates must come before it. */
    END_UPDATES,
    RELATIONSHIP_DELETES,
    NODE_DELETES,
    VACATED_KEYS,
    NODE_UPDATES,
    NODE_CREATES,
    RELATIONSHIP_CREATES,
    RELATIONSHIP_UPDATES,
    NO_PHASE
};

static uint8_t phase_of(const weir_change *change)
{
    static const uint8_t phases[2][4] = {{NODE_CREATES, NODE_UPDATES, NODE_DELETES, NO_PHASE},
                                         {RELATIONSHIP_CREATES, RELATIONSHIP_UPDATES, RELATIONSHIP_DELETES, NO_PHASE}};
    return phases[change->is_relationship][change->operation];
}

static bool note_updated_end(const weir_change_reader *in, int32_t position, weir_arena *arena, weir_map *ends)
{
    weir_change end;
    return weir_change_read(in, position, WEIR_READ_IDENTITY, &end) &&
           (end.operation != WEIR_UPDATED || weir_map_put(ends, arena, WEIR_BYTES_OF(position), ends) ||
            weir_fail_memory(in->err));
}

static bool assign_phases(const weir_change_reader *in, bool compact, weir_arena *arena, uint8_t *phases)
{
    weir_map updated_ends = {0};
    /* Neo4j lists deletes last, so going backwards meets them before the updates of their ends. */
    for (size_t i = weir_change_count(in->entry); i-- > 0;) {
        int32_t position = weir_change_position(in->entry, i);
        weir_change change;
        bool real = true;
        weir_arena_reset(in->arena);
        if (!weir_change_read(in, position, WEIR_READ_IDENTITY, &change) ||
            (change.operation == WEIR_UPDATED && !weir_change_is_real(in, position, &real)))
            return false;
        phases[i] = real ? phase_of(&change) : NO_PHASE;
        if (phases[i] == NODE_UPDATES && weir_map_get(&updated_ends, WEIR_BYTES_OF(position)))
            phases[i] = END_UPDATES;
        if (phases[i] == RELATIONSHIP_DELETES && !compact &&
            (!note_updated_end(in, change.start, arena, &updated_ends) ||
             !note_updated_end(in, change.end, arena, &updated_ends)))
            return false;
    }
    return true;
}

bool weir_change_order(const weir_change_reader *in, bool compact, weir_arena *lasting, weir_steps *steps)
{
    size_t count = weir_change_count(in->entry);
    uint8_t *phases = WEIR_NEW(lasting, uint8_t, count);
    *steps = (weir_steps){.items = WEIR_NEW(lasting, weir_step, compact ? 2 * count : count)};
    if (!phases || !steps->items)
        return weir_fail_memory(in->err);
    if (!assign_phases(in, compact, lasting, phases))
        return false;
    for (int phase = 0; phase < NO_PHASE; phase++) {
        bool vacates = compact && phase == VACATED_KEYS;
        for (size_t i = 0; i < count; i++)
            if (vacates ? phases[i] == NODE_UPDATES || phases[i] == RELATIONSHIP_UPDATES : phases[i] == phase)
                steps->items[steps->count++] = (weir_step){weir_change_position(in->entry, i), vacates};
    }
    return true;
}
