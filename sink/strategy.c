#include "sink/strategy.h"

#include "core/temporal.h"
#include "sink/document/outline.h"
#include "sink/strategies/pattern.h"
#include "sink/strategies/template.h"

static bool adopt(weir_text *text, const char *usual, weir_arena *arena)
{
    *text = weir_arena_copy(arena, text->data ? weir_text_trim(*text) : weir_text_of(usual));
    return text->data != NULL;
}

static bool adopt_texts(weir_strategy_spec *spec, weir_arena *arena)
{
    static const char *const usual[WEIR_BINDINGS] = {"__value", "__key", "__header", "__timestamp", "event"};
    for (size_t i = 0; i < WEIR_BINDINGS; i++)
        if (!adopt(&spec->bindings[i], usual[i], arena))
            return false;
    return adopt(&spec->text, "", arena) && adopt(&spec->topic, "", arena) &&
           adopt(&spec->label, "SourceEvent", arena) && adopt(&spec->id_name, "sourceId", arena);
}

static bool compile(weir_strategy *strategy, weir_arena *arena, weir_error *err)
{
    weir_strategy_spec *spec = &strategy->spec;
    switch (spec->kind) {
    case WEIR_TEMPLATE:
        strategy->template = weir_template_new(spec, arena, err);
        return strategy->template != NULL;
    case WEIR_DOCUMENT:
        return weir_descriptor_parse(spec->text, arena, &strategy->descriptor, err);
    case WEIR_CUD:
    case WEIR_CDC_SCHEMA:
        return true;
    case WEIR_CDC_SOURCE_ID:
        return weir_check_name(spec->label, "the label for source ids", err) &&
               weir_check_name(spec->id_name, "the property for source ids", err);
    default:
        strategy->pattern = weir_pattern_parse(spec, arena, err);
        if (strategy->pattern)
            spec->kind = strategy->pattern->relates ? WEIR_RELATIONSHIP_PATTERN : WEIR_NODE_PATTERN;
        return strategy->pattern != NULL;
    }
}

const weir_strategy *weir_strategy_new(const weir_strategy_spec *spec, weir_arena *arena, weir_error *err)
{
    weir_strategy *strategy = WEIR_NEW(arena, weir_strategy, 1);
    if (strategy)
        strategy->spec = *spec;
    if (!strategy || !adopt_texts(&strategy->spec, arena)) {
        (void)weir_fail_memory(err);
        return NULL;
    }
    return compile(strategy, arena, err) ? strategy : NULL;
}

weir_strategy_kind weir_strategy_kind_of(const weir_strategy *strategy)
{
    return strategy->spec.kind;
}

bool weir_strategy_check(const weir_strategy *strategy, const weir_graph *graph, weir_error *err)
{
    return !strategy->template || weir_template_check(strategy->template, graph, err);
}

bool weir_strategy_reads_envelope(const weir_strategy *strategy, bool tombstone)
{
    if (strategy->template)
        return weir_template_reads_envelope(strategy->template);
    if (strategy->spec.kind == WEIR_DOCUMENT)
        return true;
    return strategy->pattern && (tombstone || strategy->pattern->reads_envelope);
}

void *weir_reading_allocate(const weir_reading *in, size_t count, size_t size)
{
    void *memory = weir_arena_alloc(in->arena, count, size);
    if (!memory)
        (void)weir_fail_memory(in->err);
    return memory;
}

bool weir_reading_part(const weir_reading *in, weir_binding binding, weir_value *value)
{
    const weir_sink_record *record = in->record;
    *value = (weir_value){0};
    if (binding == WEIR_BIND_KEY) {
        *value = record->key;
    } else if (binding == WEIR_BIND_HEADER) {
        *value = record->headers.kind == WEIR_MAP ? record->headers : weir_map_of(NULL, 0);
    } else if (binding != WEIR_BIND_TIMESTAMP) {
        *value = record->tombstone ? *value : record->value;
    } else if (record->timestamp >= 0) {
        weir_moment *moment = WEIR_MAKE(in, weir_moment, 1);
        if (!moment)
            return false;
        *moment = (weir_moment){.seconds = record->timestamp / 1000,
                                .nanos = (int32_t)(record->timestamp % 1000) * (WEIR_NANOS_PER_SECOND / 1000),
                                .zone = WEIR_NO_ZONE};
        *value = (weir_value){.kind = WEIR_DATE_TIME, .moment = moment};
    }
    return true;
}

bool weir_strategy_prepare(const weir_strategy *strategy, const weir_sink_record *record, weir_arena *arena,
                           const weir_work **work, weir_error *err)
{
    weir_reading in = {&strategy->spec, record, arena, err};
    weir_work *made = WEIR_MAKE(&in, weir_work, 1);
    *work = made;
    if (!made)
        return false;
    if (strategy->template)
        return weir_template_read(strategy->template, &in, made);
    if (strategy->pattern)
        return weir_pattern_read(strategy->pattern, &in, made);
    if (strategy->spec.kind == WEIR_DOCUMENT)
        return weir_document_read_record(&strategy->descriptor, record, strategy->spec.topic, arena, made, err);
    bool cud = strategy->spec.kind == WEIR_CUD;
    if (record->tombstone && (cud || !record->deletion.data))
        return !strategy->spec.habits.every_tombstone ||
               weir_fail(err, WEIR_EDATA, "a tombstone is not %s", cud ? "a CUD record" : "a change event");
    return cud ? weir_cud_read(&in, made) : weir_change_event_read(&in, made);
}
