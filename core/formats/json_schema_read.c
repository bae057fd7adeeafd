/* A JSON Schema is used for the types that JSON itself cannot show. Nothing is validated against it. */
#include "core/base64.h"
#include "core/codec.h"
#include "core/formats/reading.h"
#include "core/json.h"
#include "core/map.h"

enum { MAX_NODES = 20000, MAX_HOPS = 32, MAX_PASSES = 8, VISIT_COST = 16 };

typedef struct node node;
typedef WEIR_VECTOR(node *) nodes;

struct node {
    const weir_value *json, *document; /* only while compiling */
    unsigned kinds;                    /* a bit for each that its "type" allows */
    bool is_bytes, is_float;
    bool converts; /* it, or something below it */
    weir_logical logical;
    weir_map properties;
    node *others, *items, *target;
    nodes all, any;
};

typedef struct {
    weir_compiled compiled;
    const node *root; /* or NULL */
} json_schema;

typedef struct {
    weir_map documents, by_address;
    nodes all;
    weir_arena *arena, scratch;
    weir_error *err;
} compiler;

/* The node is filled in later, since references can make a chain of any length. */
static bool node_for(compiler *self, const weir_value *json, const weir_value *document, node **result)
{
    uintptr_t address = (uintptr_t)json;
    *result = weir_map_get(&self->by_address, WEIR_BYTES_OF(address));
    if (*result || json->kind != WEIR_MAP)
        return true;
    if (self->all.count == MAX_NODES)
        return weir_fail(self->err, WEIR_EDATA, "it has more than %d parts", MAX_NODES);
    *result = WEIR_NEW(self->arena, node, 1);
    if (!*result || !weir_map_put(&self->by_address, &self->scratch, WEIR_BYTES_OF(address), *result) ||
        !WEIR_PUSH(&self->scratch, self->all, *result))
        return weir_fail_memory(self->err);
    **result = (node){.json = json, .document = document};
    return true;
}

/* One step of a JSON pointer. */
static const weir_value *step_into(const weir_value *json, weir_text step)
{
    char name[WEIR_MAX_NAME_SIZE];
    size_t size = 0;
    int64_t index = 0;
    if (json->kind == WEIR_LIST)
        return weir_text_to_integer(step, &index) && (size_t)index < json->list.count ? &json->list.items[index] : NULL;
    for (; step.size > 0 && size < sizeof name; size++) {
        name[size] = step.data[0];
        if (weir_text_take_prefix(&step, "~1"))
            name[size] = '/';
        else if (!weir_text_take_prefix(&step, "~0"))
            step = weir_text_from(step, 1);
    }
    return weir_members_find(weir_as_members(json), (weir_text){name, size});
}

/* What a reference that cannot be followed describes is left as plain JSON. */
static bool follow(compiler *self, node *from, weir_text pointer)
{
    weir_text name;
    weir_text step;
    if (!weir_text_split(&pointer, '#', &name))
        return true;
    weir_text_take_prefix(&name, "./");
    const weir_value *document = name.size == 0 ? from->document : weir_map_get(&self->documents, name);
    const weir_value *json = document;
    while (json && weir_text_split(&pointer, '/', &step))
        json = step.size > 0 ? step_into(json, step) : json;
    return !json || node_for(self, json, document, &from->target);
}

static bool add_each(compiler *self, node *parent, const char *keyword, nodes *list)
{
    weir_list items = weir_as_list(weir_field(parent->json, keyword));
    node *child = NULL;
    WEIR_EACH (item, items)
        if (!node_for(self, item, parent->document, &child) ||
            (child && !WEIR_PUSH(self->arena, *list, child) && !weir_fail_memory(self->err)))
            return false;
    return true;
}

static unsigned kinds_of(const weir_value *type)
{
    static const char *const words[] = {"null", "boolean", "integer", "number", "string", "array", "object", NULL};
    static const unsigned kinds[] = {1U << WEIR_NULL,   1U << WEIR_BOOLEAN, 1U << WEIR_INTEGER, 1U << WEIR_FLOAT,
                                     1U << WEIR_STRING, 1U << WEIR_LIST,    1U << WEIR_MAP};
    int word = weir_text_choice(weir_as_text(type), words);
    unsigned all = word < 0 ? 0 : kinds[word];
    weir_list several = weir_as_list(type);
    WEIR_EACH (each, several)
        all |= kinds_of(each);
    return all;
}

static bool fill(compiler *self, node *it)
{
    const weir_value *json = it->json;
    const weir_value *described = weir_field(json, "properties");
    weir_members properties = weir_as_members(described);
    it->kinds = kinds_of(weir_field(json, "type"));
    it->logical = weir_logical_described(json, weir_as_text(weir_field(json, "title")), properties.count > 0);
    if (it->logical.meaning == WEIR_MEANS_TUPLE && weir_field(described, "e0")->kind == WEIR_NULL)
        it->logical.meaning = WEIR_MEANS_ITSELF;
    it->is_bytes = weir_text_is(weir_as_text(weir_field(json, "connect.type")), "bytes") && !it->logical.meaning;
    it->is_float = (it->kinds & 1U << WEIR_FLOAT) && !(it->kinds & 1U << WEIR_INTEGER) && !it->logical.meaning;
    it->kinds |= it->kinds & 1U << WEIR_FLOAT ? 1U << WEIR_INTEGER : 0;
    /* Connect writes a decimal's Base64, and NaN, as strings. */
    if (it->logical.meaning == WEIR_MEANS_DECIMAL ||
        (it->is_float && weir_field(json, "connect.type")->kind != WEIR_NULL))
        it->kinds |= 1U << WEIR_STRING;
    it->converts = it->is_bytes || it->is_float || it->logical.meaning;
    node *child = NULL;
    WEIR_EACH (property, properties)
        if (!node_for(self, &property->value, it->document, &child) ||
            (child && !weir_map_put(&it->properties, self->arena, property->name, child) &&
             !weir_fail_memory(self->err)))
            return false;
    return node_for(self, weir_field(json, "additionalProperties"), it->document, &it->others) &&
           node_for(self, weir_field(json, "items"), it->document, &it->items) &&
           add_each(self, it, "allOf", &it->all) && add_each(self, it, "oneOf", &it->any) &&
           add_each(self, it, "anyOf", &it->any) && follow(self, it, weir_as_text(weir_field(json, "$ref")));
}

static bool converts(const node *it)
{
    return it && it->converts;
}

static bool leads_to_conversion(const node *it)
{
    bool found = converts(it->others) || converts(it->items) || converts(it->target);
    for (size_t i = 0; i < it->properties.capacity; i++)
        found |= converts(it->properties.slots[i].value);
    WEIR_EACH (part, it->all)
        found |= converts(*part);
    WEIR_EACH (part, it->any)
        found |= converts(*part);
    return found;
}

/* So that most of a record need not be visited. Parents come before their children, save through references; where
 * those are too tangled to settle soon, everything is visited. */
static void mark_conversions(const nodes *all)
{
    bool changed = true;
    for (int pass = 1; changed && pass <= MAX_PASSES; pass++) {
        changed = false;
        for (size_t i = all->count; i-- > 0;)
            if (!all->items[i]->converts && (pass == MAX_PASSES || leads_to_conversion(all->items[i])))
                changed = all->items[i]->converts = true;
    }
}

static bool allows(const node *it, const weir_value *value)
{
    return it->kinds == 0 || (it->kinds & 1U << value->kind);
}

/* An object suits the alternative that knows most of its members. */
static bool choose(const nodes *alternatives, const weir_value *value, weir_reading *reading, const node **best)
{
    weir_members members = weir_as_members(value);
    size_t best_score = 0;
    WEIR_EACH (alternative, *alternatives) {
        const node *it = *alternative;
        for (int hops = 0; it->target && it->kinds == 0 && hops < MAX_HOPS; hops++)
            it = it->target;
        size_t score = allows(it, value);
        bool contested = score > 0 && alternatives->count > 1 && it->properties.count > 0;
        if (!weir_reading_pay(reading, 1 + (contested ? members.count : 0), VISIT_COST))
            return false;
        for (size_t i = 0; contested && i < members.count; i++)
            score += weir_map_get(&it->properties, members.items[i].name) != NULL;
        if (score > best_score)
            *best = it;
        best_score = WEIR_MAX(score, best_score);
    }
    return true;
}

static bool convert(const node *it, weir_value *value, weir_reading *reading, int hops);

static bool convert_inside(const node *it, weir_value *value, weir_reading *reading)
{
    weir_members members = weir_as_members(value);
    weir_list items = weir_as_list(value);
    if (it->properties.count == 0 && !it->others && !it->items)
        return true;
    if (!weir_reading_pay(reading, members.count + items.count, VISIT_COST))
        return false;
    WEIR_EACH (member, members) {
        const node *property = weir_map_get(&it->properties, member->name);
        if (!convert(property ? property : it->others, &member->value, reading, 0))
            return weir_reading_blame(reading, member->name);
    }
    WEIR_EACH (item, items)
        if (!convert(it->items, item, reading, 0))
            return false;
    return true;
}

static bool convert_by_others(const node *it, weir_value *value, weir_reading *reading, int hops)
{
    const node *chosen = NULL;
    if (hops > MAX_HOPS)
        return weir_fail(reading->err, WEIR_EDATA, "the schema's references go round in a circle");
    if (!weir_reading_pay(reading, 1 + it->all.count, VISIT_COST))
        return false;
    WEIR_EACH (part, it->all)
        if (!convert(*part, value, reading, hops + 1))
            return false;
    return choose(&it->any, value, reading, &chosen) && convert(chosen, value, reading, hops + 1) &&
           convert(it->target, value, reading, hops + 1);
}

static bool convert(const node *it, weir_value *value, weir_reading *reading, int hops)
{
    if (!converts(it) || value->kind == WEIR_NULL || !allows(it, value))
        return true;
    if (it->is_float && (value->kind == WEIR_INTEGER || value->kind == WEIR_STRING))
        return weir_json_restore(value, WEIR_TEXT("Double"), reading->arena, reading->err);
    if (it->is_bytes && value->kind == WEIR_STRING) {
        value->kind = WEIR_BYTES;
        return weir_base64_decode(value->text, reading->arena, &value->text, reading->err);
    }
    bool ok = true;
    if (it->properties.count > 0 || it->others || it->items || it->target || it->all.count + it->any.count > 0) {
        ok = weir_reading_descend(reading) && convert_inside(it, value, reading) &&
             convert_by_others(it, value, reading, hops);
        reading->depth--;
    }
    return ok && (!it->logical.meaning || weir_logical_apply(it->logical, value, reading->arena, reading->err));
}

static bool read_json(const weir_compiled *compiled, weir_text body, weir_reading *reading, weir_value *value,
                      bool *bare)
{
    if (!weir_decode(&weir_codec_json, body, reading->arena, value, reading->err))
        return false;
    const char *text = weir_as_text(value).data;
    /* A level of the value takes two of an optional schema, and the value's own depth has been checked. */
    reading->depth = -WEIR_MAX_DEPTH;
    if (!convert(((const json_schema *)compiled)->root, value, reading, 0))
        return false;
    *bare = value->kind == WEIR_BYTES || (text && weir_as_text(value).data == text);
    return true;
}

const weir_compiled *weir_json_schema_compile(const weir_schema_sources *sources, const weir_format *format,
                                              weir_arena *arena, weir_error *err)
{
    (void)format;
    compiler self = {.arena = arena, .err = err};
    json_schema *schema = WEIR_NEW(arena, json_schema, 1);
    weir_value *documents = WEIR_NEW(&self.scratch, weir_value, sources->count);
    node *root = NULL;
    bool ok = (schema && documents) || weir_fail_memory(err);
    for (size_t i = 0; ok && i < sources->count; i++) {
        weir_text name = sources->items[i].name;
        weir_text_take_prefix(&name, "./");
        ok = weir_json_read(sources->items[i].text, &self.scratch, &documents[i], err) &&
             (weir_map_put(&self.documents, &self.scratch, name, &documents[i]) || weir_fail_memory(err)) &&
             (i + 1 < sources->count || node_for(&self, &documents[i], &documents[i], &root));
    }
    for (size_t i = 0; ok && i < self.all.count; i++)
        ok = fill(&self, self.all.items[i]);
    mark_conversions(&self.all);
    weir_arena_free(&self.scratch);
    if (!ok)
        return NULL;
    *schema = (json_schema){{read_json}, root};
    return &schema->compiled;
}
