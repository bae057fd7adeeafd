#include "sink/strategies/script.h"

/* As in Cypher, a member of null is null. A member of anything else that is no map is for Cypher to judge. */
static bool evaluate(const weir_term *term, const weir_reading *in, weir_value *value)
{
    *value = term->constant;
    if (!term->is_constant && !weir_reading_part(in, term->source, value))
        return false;
    WEIR_EACH (step, term->path) {
        if (value->kind != WEIR_MAP)
            return value->kind == WEIR_NULL;
        const weir_value *member = weir_members_find(value->map, *step);
        *value = member ? *member : (weir_value){0};
    }
    return true;
}

static bool evaluate_all(const weir_script_line *line, const weir_reading *in, weir_members *members)
{
    *members = (weir_members){WEIR_MAKE(in, weir_member, line->terms.count), line->terms.count};
    for (size_t i = 0; members->items && i < line->terms.count; i++) {
        weir_member *member = &members->items[i];
        member->name = line->terms.items[i].property;
        if (!evaluate(&line->terms.items[i], in, &member->value))
            return false;
        if (!member->name.data) {
            *members = weir_as_members(&member->value);
            return member->value.kind == WEIR_MAP;
        }
    }
    return members->items != NULL;
}

void weir_script_read(const weir_script *script, const weir_reading *in, weir_work *work)
{
    weir_clause *clauses = script->count > 0 ? WEIR_MAKE(in, weir_clause, script->count) : NULL;
    if (!clauses)
        return;
    for (size_t i = 0; i < script->count; i++) {
        clauses[i] = script->items[i].model;
        weir_step *step = &clauses[i].step;
        bool are_keys = !clauses[i].only_edits && step->finding != WEIR_CREATE;
        weir_members *members = are_keys ? &step->selector.keys : &step->edit.properties;
        if (!evaluate_all(&script->items[i], in, members) ||
            !(are_keys ? weir_check_keys : weir_check_properties)(*members, in->err))
            return;
    }
    work->clauses = (weir_clauses){clauses, script->count};
}
