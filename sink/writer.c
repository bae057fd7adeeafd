/* The weir_writer of sink/strategy.h: one transaction for each batch. */
#include "core/wire.h"
#include "sink/document/load.h"
#include "sink/strategies/template.h"
#include "sink/write/steps.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Messages choose labels and keys, so there is no end to those that could lack an index. */
enum { MOST_LACKS = 16 };
enum { REFUSED = 0 };

/* A look-up that had to scan, or a template's query. */
typedef struct {
    weir_text query;
    weir_selector selector;
    bool on_relationships;
    uint64_t checksum;
} lack;

struct weir_writer {
    const weir_graph *graph;
    atomic_bool terminated;
    weir_exchange exchange;
    weir_arena batch_arena, lack_arena;
    WEIR_VECTOR(lack) lacks;
};

weir_writer *weir_writer_new(const weir_graph *graph, weir_error *err)
{
    weir_writer *writer = calloc(1, sizeof *writer);
    if (writer)
        writer->graph = graph;
    else
        (void)weir_fail_memory(err);
    return writer;
}

void weir_writer_free(weir_writer *writer)
{
    if (!writer)
        return;
    weir_exchange_free(&writer->exchange);
    weir_arena_free(&writer->batch_arena);
    weir_arena_free(&writer->lack_arena);
    free(writer);
}

/* Request: the writer's number, as in WEIR_GRAPH_BEGIN. */
void weir_writer_terminate(weir_writer *writer)
{
    writer->terminated = true;
    WEIR_EXCHANGE(exchange);
    weir_put_i64(&exchange.request, (int64_t)(intptr_t)writer);
    weir_graph_call(writer->graph, WEIR_GRAPH_TERMINATE, &exchange, &(weir_error){0});
}

static void roll_back(const weir_writer *writer)
{
    WEIR_EXCHANGE(exchange);
    weir_graph_call(writer->graph, WEIR_GRAPH_ROLLBACK, &exchange, &(weir_error){0});
}

/* Request: a number for the writer, whether the reply is to list the indexes, and the metadata. The flag is read
 * afterwards, so that a termination finds either the flag unread or the transaction begun. */
static bool begin(weir_writer *writer, weir_members metadata, bool lists_indexes, weir_error *err)
{
    weir_buffer *out = &writer->exchange.request;
    weir_put_i64(out, (int64_t)(intptr_t)writer);
    weir_put_u8(out, lists_indexes);
    weir_wire_put(out, &(weir_value){.kind = WEIR_MAP, .map = metadata});
    if (!weir_graph_call(writer->graph, WEIR_GRAPH_BEGIN, &writer->exchange, err)) {
        err->code = err->code == WEIR_EDATA ? WEIR_ERETRY : err->code;
        return false;
    }
    return !writer->terminated || weir_fail(err, WEIR_ERETRY, "the sink is stopping");
}

static weir_draft draft_for(weir_writer *writer, weir_error *err)
{
    return (weir_draft){writer->graph, &writer->exchange, &writer->batch_arena, err, .item = -1};
}

static void discard(weir_draft *draft)
{
    weir_buffer_free(&draft->key);
    weir_arena_reset(draft->arena);
}

/* Advice is a courtesy, so a lack that there is no room for is forgotten. */
static bool is_news(const weir_writer *writer, uint64_t checksum)
{
    WEIR_EACH (known, writer->lacks)
        if (known->checksum == checksum)
            return false;
    return writer->lacks.count < MOST_LACKS;
}

static void note_query(weir_writer *writer, weir_text query)
{
    lack noted = {.checksum = weir_checksum(query)};
    if (!is_news(writer, noted.checksum))
        return;
    noted.query = weir_arena_copy(&writer->lack_arena, query);
    (void)(noted.query.data && WEIR_PUSH(&writer->lack_arena, writer->lacks, noted));
}

static void note_scan(weir_writer *writer, const weir_shape *shape)
{
    lack noted = {.on_relationships = shape->on_relationships, .checksum = weir_checksum(shape->labels.items[0]->text)};
    WEIR_EACH (key, shape->keys)
        noted.checksum = noted.checksum * 31 + weir_checksum((*key)->text);
    if (!is_news(writer, noted.checksum))
        return;
    weir_arena *arena = &writer->lack_arena;
    weir_members *keys = &noted.selector.keys;
    *keys = (weir_members){WEIR_NEW(arena, weir_member, shape->keys.count), shape->keys.count};
    bool ok = keys->items != NULL;
    for (size_t i = 0; ok && i < keys->count; i++) {
        keys->items[i] = (weir_member){weir_arena_copy(arena, shape->keys.items[i]->text), weir_integer(0)};
        ok = keys->items[i].name.data != NULL;
    }
    for (size_t i = 0; ok && i < shape->labels.count; i++) {
        weir_text label = weir_arena_copy(arena, shape->labels.items[i]->text);
        ok = label.data && WEIR_PUSH(arena, noted.selector.labels, label);
    }
    (void)(ok && WEIR_PUSH(arena, writer->lacks, noted));
}

static bool run_steps(weir_draft *draft, const weir_batch *batch, size_t *unmatched)
{
    if (batch->strategy->spec.kind == WEIR_DOCUMENT)
        return weir_documents_run(draft, batch->items, batch->count, unmatched, NULL);
    if (!batch->rider)
        return weir_steps_run(draft, batch->items, batch->count, unmatched);
    size_t count = batch->count + batch->rider->count;
    const weir_work **items = (const weir_work **)weir_draft_allocate(draft, count, sizeof(weir_work *));
    for (size_t i = 0; items && i < count; i++)
        items[i] = i < batch->count ? batch->items[i] : batch->rider->items[i - batch->count];
    return items && weir_steps_run(draft, items, count, unmatched);
}

static bool write_plan(weir_writer *writer, const weir_batch *batch, weir_outcome *outcome, weir_error *err)
{
    weir_draft draft = draft_for(writer, err);
    bool ok = weir_draft_start(&draft) && run_steps(&draft, batch, &outcome->unmatched) && weir_draft_send(&draft);
    outcome->suspect = ok ? -1 : draft.item;
    WEIR_EACH (shape, draft.shapes)
        if ((*shape)->scanned && (*shape)->labels.count > 0)
            note_scan(writer, *shape);
    discard(&draft);
    return ok;
}

static bool run_template(weir_writer *writer, const weir_batch *batch, weir_outcome *outcome, weir_error *err)
{
    const weir_template *template = batch->strategy->template;
    note_query(writer, weir_template_query(template));
    if (weir_template_run(template, writer->graph, batch, &writer->exchange, err))
        return true;
    outcome->suspect = writer->exchange.failed_item;
    return false;
}

/* Reply: whether the transaction left an enriched entry in the log. After a failure, the failed item is REFUSED if
 * the commit is known to have stopped short of the log. */
static bool commit(weir_writer *writer, weir_outcome *outcome, weir_error *err)
{
    if (!weir_graph_call(writer->graph, WEIR_GRAPH_COMMIT, &writer->exchange, err)) {
        outcome->in_doubt = writer->exchange.failed_item != REFUSED;
        return false;
    }
    outcome->logged = weir_get_u8(&writer->exchange.answer);
    return true;
}

static bool needs_cypher(const weir_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        if (batch->items[i]->row && batch->items[i]->clauses.count == 0)
            return true;
    return false;
}

/* Reply: the counts of a weir_tally. */
static bool tally_and_roll_back(weir_writer *writer, weir_tally *tally, weir_error *err)
{
    if (!weir_graph_call(writer->graph, WEIR_GRAPH_TALLY, &writer->exchange, err))
        return false;
    for (size_t i = 0; i < WEIR_COUNT(tally->counts); i++)
        tally->counts[i] = weir_get_i64(&writer->exchange.answer);
    roll_back(writer);
    return true;
}

bool weir_writer_apply(weir_writer *writer, const weir_batch *batch, weir_outcome *outcome, weir_error *err)
{
    weir_template *template = batch->strategy->template;
    *outcome = (weir_outcome){.suspect = -1};
    if (template && !weir_template_settle(template, writer->graph, err)) {
        outcome->suspect = batch->count > 0 ? 0 : -1;
        return false;
    }
    bool cypher = needs_cypher(batch);
    /* A query's rider goes first, while the reply to the beginning is still at hand. */
    if (begin(writer, batch->metadata, !cypher || batch->rider, err) &&
        (!cypher || !batch->rider || write_plan(writer, batch->rider, &(weir_outcome){0}, err)) &&
        (cypher ? run_template : write_plan)(writer, batch, outcome, err) &&
        (batch->rehearsal ? tally_and_roll_back(writer, batch->rehearsal, err) : commit(writer, outcome, err)))
        return true;
    roll_back(writer);
    outcome->unmatched = 0;
    if (outcome->suspect >= (ptrdiff_t)batch->count)
        outcome->suspect = -1;
    return false;
}

static bool peek(weir_draft *draft, const weir_batch *batch, weir_text property, int64_t *values)
{
    weir_lookup **lookups = (weir_lookup **)weir_draft_allocate(draft, batch->count, sizeof(weir_lookup *));
    const weir_name *name = weir_draft_name(draft, property);
    bool ok = lookups && name;
    for (size_t i = 0; ok && i < batch->count; i++) {
        lookups[i] = weir_lookup_want(draft, &batch->items[i]->step->selector, false, false);
        ok = lookups[i];
    }
    ok = ok && weir_lookups_resolve(draft);
    for (size_t i = 0; ok && i < batch->count; i++) {
        weir_elements nodes = {0};
        ok = weir_lookup_matches(draft, lookups[i], &nodes);
        const weir_value *value = ok && nodes.count > 0 ? weir_draft_read(draft, nodes.items[0], name, false) : NULL;
        ok = ok && (value || nodes.count == 0);
        if (value && value->kind == WEIR_INTEGER)
            values[i] = value->integer;
    }
    return ok;
}

bool weir_writer_peek(weir_writer *writer, const weir_batch *batch, weir_text property, int64_t *values,
                      weir_error *err)
{
    weir_draft draft = draft_for(writer, err);
    bool ok = begin(writer, (weir_members){0}, false, err) && peek(&draft, batch, property, values);
    roll_back(writer);
    discard(&draft);
    return ok;
}

static bool merges_safely(const weir_step *step, const weir_constraints *constraints)
{
    if (!step || step->finding != WEIR_MERGE || step->on_relationships)
        return true;
    weir_image node = {step->selector.labels, step->selector.keys};
    WEIR_EACH (constraint, *constraints)
        if (weir_constraint_identifies(constraint, &node))
            return true;
    return false;
}

/* A relationship's merge is made safe by the locks on its ends. What a query reads and writes is unknown. */
bool weir_writer_may_share(weir_writer *writer, const weir_batch *batch)
{
    weir_constraints constraints = {0};
    bool safe = !needs_cypher(batch) && batch->strategy->spec.kind != WEIR_DOCUMENT &&
                weir_graph_constraints(writer->graph, &writer->batch_arena, &constraints, &(weir_error){0});
    for (size_t i = 0; safe && i < batch->count; i++) {
        const weir_work *work = batch->items[i];
        safe = merges_safely(work->step, &constraints) &&
               (!work->ends ||
                (merges_safely(&work->ends[0], &constraints) && merges_safely(&work->ends[1], &constraints)));
        WEIR_EACH (clause, work->clauses)
            safe &= merges_safely(&clause->step, &constraints);
    }
    weir_arena_reset(&writer->batch_arena);
    return safe;
}

/* Neo4j says how it would answer a shape even if the shape has no look-ups. */
static bool would_scan(weir_writer *writer, const lack *noted)
{
    weir_error ignored;
    weir_draft draft = draft_for(writer, &ignored);
    bool scans = true;
    if (begin(writer, (weir_members){0}, false, &ignored) &&
        weir_lookup_want(&draft, &noted->selector, noted->on_relationships, false)) {
        draft.shapes.items[0]->lookups.count = 0;
        scans = !weir_lookups_resolve(&draft) || draft.shapes.items[0]->scanned;
    }
    roll_back(writer);
    discard(&draft);
    return scans;
}

static bool advise_on(weir_writer *writer, const lack *noted, weir_arena *arena, weir_texts *statements)
{
    if (noted->query.data)
        return weir_query_advise(noted->query, writer->graph, arena, statements);
    if (!would_scan(writer, noted))
        return true;
    weir_texts keys = {0};
    WEIR_EACH (key, noted->selector.keys)
        if (!WEIR_PUSH(arena, keys, key->name))
            return false;
    return weir_advise_index(noted->selector.labels.items[0], &keys, noted->on_relationships, arena, statements);
}

bool weir_writer_advise(weir_writer *writer, weir_arena *arena, weir_texts *statements)
{
    WEIR_EACH (noted, writer->lacks)
        if (!advise_on(writer, noted, arena, statements))
            return false;
    return true;
}
