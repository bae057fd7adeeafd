#include "tests/unit/fake_store.h"

#include "core/json.h"
#include "core/wire.h"
#include "sink/write/work.h"
#include "tests/unit/unit.h"

enum { LABELS, PROPERTIES, START, END };

fake_store fake;
static weir_texts names;
static weir_buffer transcript;

weir_value fake_json(const char *text)
{
    char *copy = (char *)unit_string(weir_text_of(text));
    for (char *quote = strchr(copy, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    return unit_parse(copy);
}

static weir_list entities(void)
{
    return fake_json(fake.entities ? fake.entities : "[]").list;
}

static weir_value get_value(weir_reader *in)
{
    weir_value value;
    ASSERT_OK(weir_wire_get(in, &unit_arena, &value, &unit_err));
    return value;
}

static weir_text get_name(weir_reader *in)
{
    size_t index = (size_t)weir_get_i32(in);
    ck_assert_uint_lt(index, names.count);
    return names.items[index];
}

static weir_texts get_names(weir_reader *in)
{
    weir_texts some = {0};
    for (size_t count = weir_get_count(in); count > 0; count--)
        ck_assert(WEIR_PUSH(&unit_arena, some, get_name(in)));
    return some;
}

static weir_texts labels_of(const weir_value *entity)
{
    weir_texts labels;
    ASSERT_OK(weir_read_labels(&entity->list.items[LABELS], &unit_arena, &labels, &unit_err));
    return labels;
}

static bool fits(const weir_value *entity, const weir_texts *labels, const weir_texts *keys, const weir_value *values)
{
    weir_texts present = labels_of(entity);
    WEIR_EACH (label, *labels)
        if (!weir_texts_contain(&present, *label))
            return false;
    for (size_t i = 0; i < keys->count; i++)
        if (!weir_stored_equal(weir_field(&entity->list.items[PROPERTIES], keys->items[i].data), &values[i]))
            return false;
    return true;
}

static void find(weir_reader *in, weir_buffer *reply)
{
    bool on_relationships = weir_get_u8(in);
    bool by_id = weir_get_u8(in);
    weir_texts labels = get_names(in);
    weir_texts keys = get_names(in);
    bool unique = labels.count == 1 && keys.count == 1 && fake.unique && weir_text_is(keys.items[0], fake.unique);
    weir_put_u8(reply, !unique);
    weir_put_i64(reply, unique ? 7 : -1);
    weir_list all = entities();
    weir_value *values = WEIR_NEW(&unit_arena, weir_value, keys.count);
    for (size_t place = 0, count = weir_get_count(in); place < count; place++) {
        weir_get(in, 5);
        int64_t id = by_id ? weir_get_i64(in) : -1;
        for (size_t i = 0; i < keys.count; i++)
            values[i] = get_value(in);
        WEIR_EACH (entity, all) {
            if ((entity->list.count > START) != on_relationships || (by_id && id != entity - all.items) ||
                !fits(entity, &labels, &keys, values))
                continue;
            weir_put_count(reply, place);
            for (size_t end = START; end < entity->list.count; end++)
                weir_put_i64(reply, entity->list.items[end].integer);
            weir_put_i64(reply, entity - all.items);
        }
    }
}

static void find_between(weir_reader *in, weir_buffer *reply)
{
    weir_list all = entities();
    weir_get(in, 8 * weir_get_count(in));
    for (size_t place = 0; in->rest.size > 0;) {
        int64_t start = weir_get_i64(in);
        weir_text type = get_name(in);
        for (size_t count = weir_get_count(in); count > 0; count--, place++) {
            int64_t end = weir_get_i64(in);
            WEIR_EACH (entity, all)
                if (entity->list.count > START && entity->list.items[START].integer == start &&
                    entity->list.items[END].integer == end && weir_text_equal(labels_of(entity).items[0], type)) {
                    weir_put_count(reply, place);
                    weir_put_i64(reply, entity - all.items);
                }
        }
    }
}

static void inspect(weir_reader *in, weir_buffer *reply)
{
    weir_get_u8(in);
    const weir_value *entity = &entities().items[weir_get_i64(in)];
    weir_texts labels = labels_of(entity);
    weir_wire_put_texts(reply, &labels);
    weir_put_count(reply, entity->list.items[PROPERTIES].map.count);
    WEIR_EACH (property, entity->list.items[PROPERTIES].map) {
        weir_put_sized(reply, property->name);
        weir_wire_put(reply, &property->value);
    }
}

static void spell_value(weir_value value)
{
    if (!weir_json_is_plain(&value) && value.kind != WEIR_MAP && value.stored_as < 34)
        weir_put_text(&transcript, weir_wire_type_name(&value));
    for (const char *c = unit_json(value); *c; c++)
        weir_put_u8(&transcript, *c == '"' ? '\'' : (uint8_t)*c);
}

static void spell_assignments(weir_reader *in, bool with_labels, const char *plus)
{
    for (size_t count = with_labels ? weir_get_count(in) : 0; count > 0; count--) {
        weir_text label = get_name(in);
        weir_put_printf(&transcript, " %s:%s", weir_get_u8(in) ? plus : "-", label.data);
    }
    weir_put_string(&transcript, " {");
    for (size_t count = weir_get_count(in); count > 0; count--) {
        weir_put_printf(&transcript, "%s: ", get_name(in).data);
        spell_value(get_value(in));
        weir_put_string(&transcript, count > 1 ? ", " : "");
    }
    weir_put_u8(&transcript, '}');
}

static void spell_write(weir_reader *in)
{
    weir_get_i32(in);
    int kind = weir_get_u8(in);
    bool relationship = weir_get_u8(in);
    long long id = weir_get_i64(in);
    if (kind > 1) {
        weir_put_printf(&transcript, "%s %lld", kind == 2 ? "delete" : "detach", id);
        return;
    }
    if (kind == 1) {
        weir_put_printf(&transcript, "%s %lld", weir_get_u8(in) ? "replace" : "edit", id);
    } else if (relationship) {
        long long end = weir_get_i64(in);
        weir_put_printf(&transcript, "relate %lld-%s->%lld", id, get_name(in).data, end);
    } else {
        weir_put_string(&transcript, id < 0 ? "create" : "create unchecked");
    }
    spell_assignments(in, !relationship, kind == 1 ? "+" : "");
}

static bool refuse(weir_buffer *reply, const char *status, const char *message)
{
    weir_put_sized(reply, weir_text_of(status));
    weir_put_sized(reply, weir_text_of(message));
    weir_put_i32(reply, fake.failing_item);
    return false;
}

static void spell_run(weir_reader *in)
{
    weir_put_text(&transcript, weir_get_sized(in));
    while (in->rest.size > 0) {
        weir_put_printf(&transcript, " $%s:", unit_string(weir_get_sized(in)));
        for (size_t count = weir_get_count(in); count > 0; count--) {
            weir_put_u8(&transcript, ' ');
            spell_value(get_value(in));
        }
    }
}

static bool call(void *context, weir_graph_request kind, weir_text request, weir_buffer *reply)
{
    (void)context;
    weir_reader in = {.rest = request};
    fake.calls[kind]++;
    if (kind >= WEIR_GRAPH_FIND && kind <= WEIR_GRAPH_WRITE)
        for (size_t count = weir_get_count(&in); count > 0; count--)
            ck_assert(WEIR_PUSH(&unit_arena, names, weir_arena_copy(&unit_arena, weir_get_sized(&in))));
    if (fake.failure && (kind == WEIR_GRAPH_WRITE || kind == WEIR_GRAPH_RUN))
        return refuse(reply, fake.failure, "refused");
    switch (kind) {
    case WEIR_GRAPH_EXPLAIN:
        return !fake.refused_query || !weir_text_contains(request, fake.refused_query) ||
               refuse(reply, "Neo.ClientError.Statement.SyntaxError", "Invalid input (line 3, column 4 (offset: 70))");
    case WEIR_GRAPH_BEGIN:
        names = (weir_texts){0};
        if (fake.unique) {
            weir_put_sized(reply, weir_text_of(fake.unique));
            weir_put_u8(reply, true);
        }
        return true;
    case WEIR_GRAPH_RUN:
        spell_run(&in);
        break;
    case WEIR_GRAPH_FIND:
        find(&in, reply);
        break;
    case WEIR_GRAPH_FIND_BETWEEN:
        find_between(&in, reply);
        break;
    case WEIR_GRAPH_INSPECT:
        inspect(&in, reply);
        break;
    case WEIR_GRAPH_WRITE:
        for (weir_get_i32(&in); in.rest.size > 0; weir_put_string(&transcript, in.rest.size ? "; " : ""))
            spell_write(&in);
        break;
    default:
        return true;
    }
    ck_assert(!in.failed && in.rest.size == 0);
    return true;
}

const weir_graph fake_graph = {.call = call, .database = "neo4j", .database_id = "db", .hostname = "host"};

static weir_sink_record record_of(const weir_value *item)
{
    weir_list parts = weir_as_list(item);
    weir_text form = parts.count > 1 ? weir_as_text(&parts.items[0]) : WEIR_NO_TEXT;
    weir_sink_record record = {.value = *item, .timestamp = 1700000000123};
    if (weir_text_is(form, "tombstone")) {
        record = (weir_sink_record){.key = parts.items[1], .tombstone = true, .timestamp = -1};
        record.deletion = parts.count > 2 ? weir_text_of(unit_json(parts.items[2])) : WEIR_NO_TEXT;
    } else if (weir_text_is(form, "record")) {
        record.key = parts.items[1];
        record.value = parts.items[2];
        record.headers = parts.items[3];
    }
    return record;
}

const char *fake_apply(weir_strategy_spec spec, const char *records)
{
    weir_list items = fake_json(records).list;
    const weir_work **works = WEIR_NEW(&unit_arena, const weir_work *, items.count);
    weir_batch batch = {
        .strategy = weir_strategy_new(&spec, &unit_arena, &unit_err), .items = works, .count = items.count};
    bool ok = batch.strategy != NULL;
    for (size_t i = 0; ok && i < items.count; i++) {
        weir_sink_record record = record_of(&items.items[i]);
        ok = weir_strategy_prepare(batch.strategy, &record, &unit_arena, &works[i], &unit_err);
    }
    weir_writer *writer = weir_writer_new(&fake_graph, &unit_err);
    ok = ok && weir_writer_apply(writer, &batch, &fake.outcome, &unit_err);
    weir_writer_free(writer);
    const char *result = ok ? unit_string(weir_buffer_text(&transcript))
                            : weir_arena_printf(&unit_arena, "error: %s", unit_err.message).data;
    weir_buffer_free(&transcript);
    return result;
}
