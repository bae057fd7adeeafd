#include "listener/history.h"

#include "core/json.h"

#include <stdlib.h>

/* In force for the transactions after `after`, up to and including `until`. Oldest first. */
struct weir_constraint_span {
    weir_constraint_span *next;
    weir_arena arena;
    weir_constraint constraint;
    int64_t after, until;
};

struct weir_routes_version {
    weir_routes_version *older;
    weir_arena arena;
    int64_t after;
    weir_text json; /* absent while the routes are awaited */
    weir_routes routes;
};

static void free_versions(weir_routes_version **link)
{
    while (*link) {
        weir_routes_version *version = *link;
        *link = version->older;
        weir_arena_free(&version->arena);
        free(version);
    }
}

static void invalidate_cache(weir_history *history)
{
    history->cached_after = history->cached_until = 0;
}

static void drop_spans(weir_history *history, int64_t ended_by)
{
    for (weir_constraint_span **link = &history->spans; *link;) {
        weir_constraint_span *span = *link;
        if (span->until > ended_by) {
            link = &span->next;
            continue;
        }
        *link = span->next;
        weir_arena_free(&span->arena);
        free(span);
        invalidate_cache(history);
    }
}

void weir_history_free(weir_history *history)
{
    drop_spans(history, INT64_MAX);
    free_versions(&history->newest);
    weir_arena_free(&history->cache);
    *history = (weir_history){0};
}

static bool add_span(weir_history *history, const weir_constraint *constraint, int64_t after, int64_t until,
                     weir_error *err)
{
    weir_constraint_span *span = calloc(1, sizeof *span);
    if (!span)
        return weir_fail_memory(err);
    *span = (weir_constraint_span){.constraint = *constraint, .after = after, .until = until};
    span->constraint.properties = (weir_texts){0};
    span->constraint.label = weir_arena_copy(&span->arena, constraint->label);
    bool ok = span->constraint.label.data != NULL;
    WEIR_EACH (name, constraint->properties) {
        weir_text copy = weir_arena_copy(&span->arena, *name);
        ok = ok && copy.data && WEIR_PUSH(&span->arena, span->constraint.properties, copy);
    }
    if (!ok) {
        weir_arena_free(&span->arena);
        free(span);
        return weir_fail_memory(err);
    }
    weir_constraint_span **link = &history->spans;
    while (*link)
        link = &(*link)->next;
    *link = span;
    invalidate_cache(history);
    return true;
}

/* Ends the open span with that id, or with a negative id all of them. */
static void end_spans(weir_history *history, int64_t id, int64_t transaction)
{
    for (weir_constraint_span *span = history->spans; span; span = span->next)
        if (span->until > transaction && (id < 0 || span->constraint.id == id))
            span->until = transaction;
    invalidate_cache(history);
}

static bool apply(weir_history *history, const weir_constraints *changes, int64_t transaction, weir_error *err)
{
    WEIR_EACH (change, *changes) {
        end_spans(history, change->id, transaction);
        if (change->properties.count > 0 && !add_span(history, change, transaction, INT64_MAX, err))
            return false;
    }
    history->learned_through = transaction;
    return true;
}

bool weir_history_restart(weir_history *history, const weir_graph *graph, int64_t transaction, weir_error *err)
{
    weir_arena arena = {0};
    weir_constraints present = {0};
    bool ok = weir_graph_constraints(graph, &arena, &present, err);
    if (ok)
        end_spans(history, -1, transaction);
    ok = ok && apply(history, &present, transaction, err);
    weir_arena_free(&arena);
    return ok;
}

bool weir_history_learn(weir_history *history, const weir_log_entry *entry, weir_error *err)
{
    return entry->end.transaction != history->learned_through + 1 ||
           apply(history, &entry->constraint_changes, entry->end.transaction, err);
}

static void narrow_cache(weir_history *history, int64_t transaction, int64_t boundary)
{
    if (boundary < transaction)
        history->cached_after = WEIR_MAX(history->cached_after, boundary);
    else
        history->cached_until = WEIR_MIN(history->cached_until, boundary);
}

const weir_constraints *weir_history_constraints(weir_history *history, int64_t transaction)
{
    if (transaction > history->cached_after && transaction <= history->cached_until)
        return &history->cached;
    weir_arena_reset(&history->cache);
    history->cached = (weir_constraints){0};
    history->cached_after = 0;
    history->cached_until = INT64_MAX;
    for (const weir_constraint_span *span = history->spans; span; span = span->next) {
        narrow_cache(history, transaction, span->after);
        narrow_cache(history, transaction, span->until);
        if (transaction > span->after && transaction <= span->until &&
            !WEIR_PUSH(&history->cache, history->cached, span->constraint)) {
            invalidate_cache(history);
            return NULL;
        }
    }
    return &history->cached;
}

bool weir_history_key_names(const weir_history *history, weir_arena *arena, weir_texts *names)
{
    *names = (weir_texts){0};
    for (const weir_constraint_span *span = history->spans; span; span = span->next)
        WEIR_EACH (name, span->constraint.properties)
            if (!span->constraint.on_relationships && !weir_texts_contain(names, *name) &&
                !WEIR_PUSH(arena, *names, *name))
                return false;
    return true;
}

static bool add_version(weir_history *history, weir_text json, int64_t after, weir_error *err)
{
    weir_routes_version *version = calloc(1, sizeof *version);
    if (!version)
        return weir_fail_memory(err);
    version->after = after;
    weir_value parsed;
    if (json.data) {
        version->json = weir_arena_copy(&version->arena, json);
        if (!(version->json.data || weir_fail_memory(err)) ||
            !weir_json_read(version->json, &version->arena, &parsed, err) ||
            !weir_routes_from_json(&parsed, &version->arena, &version->routes, err)) {
            free_versions(&version);
            return false;
        }
    }
    weir_routes_version *replaced = history->newest;
    version->older = replaced;
    history->newest = version;
    if (replaced && (!replaced->json.data || replaced->after >= after)) {
        version->after = replaced->after;
        version->older = replaced->older;
        replaced->older = NULL;
        free_versions(&replaced);
    }
    return true;
}

bool weir_history_adopt(weir_history *history, const weir_routes *routes, int64_t transaction, weir_error *err)
{
    weir_buffer buffer = {0};
    if (routes)
        weir_routes_put_json(&buffer, routes);
    weir_text json = routes ? weir_buffer_text(&buffer) : WEIR_NO_TEXT;
    bool ok = weir_buffer_check(&buffer, err) && ((history->newest && weir_text_equal(history->newest->json, json)) ||
                                                  add_version(history, json, transaction, err));
    weir_buffer_free(&buffer);
    return ok;
}

const weir_routes *weir_history_routes(const weir_history *history, int64_t transaction)
{
    static const weir_routes none;
    for (const weir_routes_version *version = history->newest; version; version = version->older)
        if (transaction > version->after)
            return &version->routes;
    return &none;
}

bool weir_history_routes_after(const weir_history *history, int64_t transaction, weir_text topic)
{
    for (const weir_routes_version *version = history->newest; version; version = version->older) {
        if (!version->json.data ||
            (topic.data ? weir_routes_find(&version->routes, topic) != NULL : version->routes.all.count > 0))
            return true;
        if (version->after <= transaction)
            break;
    }
    return false;
}

void weir_history_forget(weir_history *history, int64_t transaction)
{
    drop_spans(history, transaction);
    weir_routes_version *version = history->newest;
    while (version && version->after > transaction)
        version = version->older;
    if (version)
        free_versions(&version->older);
}

void weir_history_keep_newest_routes(weir_history *history)
{
    drop_spans(history, INT64_MAX);
    if (history->newest) {
        free_versions(&history->newest->older);
        history->newest->after = 0;
    }
}

void weir_history_put_json(weir_buffer *out, const weir_history *history)
{
    weir_put_u8(out, '{');
    weir_json_put_integer_member(out, "learnedThrough", history->learned_through);
    weir_put_string(out, ",\"constraints\":[");
    for (const weir_constraint_span *span = history->spans; span; span = span->next) {
        const weir_constraint *constraint = &span->constraint;
        weir_json_separate(out);
        weir_put_printf(out, "{\"onRelationships\":%s,\"unique\":%s", constraint->on_relationships ? "true" : "false",
                        constraint->unique ? "true" : "false");
        weir_json_put_integer_member(out, "id", constraint->id);
        weir_json_put_integer_member(out, "after", span->after);
        weir_json_put_integer_member(out, "until", span->until);
        weir_json_put_string_member(out, "label", constraint->label);
        weir_put_string(out, ",\"properties\":");
        weir_json_put_strings(out, &constraint->properties);
        weir_put_u8(out, '}');
    }
    weir_put_string(out, "],\"routes\":[");
    for (const weir_routes_version *version = history->newest; version; version = version->older) {
        weir_json_separate(out);
        weir_put_u8(out, '{');
        weir_json_put_integer_member(out, "after", version->after);
        if (version->json.data)
            weir_json_put_string_member(out, "json", version->json);
        weir_put_u8(out, '}');
    }
    weir_put_string(out, "]}");
}

static bool span_from_json(weir_history *history, const weir_value *json, weir_error *err)
{
    weir_constraint constraint = {.id = weir_as_integer(weir_field(json, "id")),
                                  .on_relationships = weir_is_true(weir_field(json, "onRelationships")),
                                  .unique = weir_is_true(weir_field(json, "unique")),
                                  .label = weir_as_text(weir_field(json, "label"))};
    weir_list names = weir_as_list(weir_field(json, "properties"));
    WEIR_EACH (name, names)
        if (!WEIR_PUSH(&history->cache, constraint.properties, weir_as_text(name)))
            return weir_fail_memory(err);
    return add_span(history, &constraint, weir_as_integer(weir_field(json, "after")),
                    weir_as_integer(weir_field(json, "until")), err);
}

bool weir_history_from_json(weir_history *history, const weir_value *json, weir_error *err)
{
    history->learned_through = weir_as_integer(weir_field(json, "learnedThrough"));
    weir_list spans = weir_as_list(weir_field(json, "constraints"));
    weir_list versions = weir_as_list(weir_field(json, "routes"));
    WEIR_EACH (span, spans)
        if (!span_from_json(history, span, err))
            return false;
    for (size_t i = versions.count; i-- > 0;)
        if (!add_version(history, weir_as_text(weir_field(&versions.items[i], "json")),
                         weir_as_integer(weir_field(&versions.items[i], "after")), err))
            return false;
    return true;
}
