#include "core/formats/decoder.h"

#include "core/formats/claim.h"
#include "core/formats/encode.h"
#include "core/formats/reading.h"
#include "core/formats/registry.h"
#include "core/map.h"
#include "core/thread.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAX_CACHE_SIZE (32 * WEIR_MIB)
enum { MAX_REFERENCES = 200, MAX_REFERENCE_DEPTH = 32, REFUSAL_LIFETIME_MS = 5000 };

typedef struct {
    const weir_compiled *compiled;
    const char *refusal; /* if it is not compiled */
    int64_t refused_until;
} known_schema;

struct weir_decoder {
    weir_codec codec;
    weir_registry registry;
    weir_arena cache;
    weir_map by_id;
    uint32_t last_id;
    const weir_compiled *last;
};

typedef struct {
    weir_decoder *decoder;
    weir_schema_sources sources;
    weir_map asked;
    size_t size;
    weir_arena scratch;
    weir_error *err;
} gathering;

static bool gather(gathering *self, weir_text path, weir_text name, int depth, weir_text *type);

static bool gather_reference(gathering *self, const weir_value *reference, int depth)
{
    weir_text name = weir_as_text(weir_field(reference, "name"));
    weir_text type;
    if (weir_map_get(&self->asked, name))
        return true;
    if (self->asked.count == MAX_REFERENCES || depth == MAX_REFERENCE_DEPTH)
        return weir_fail(self->err, WEIR_EDATA, "it has more than %d references, or a chain of more than %d",
                         MAX_REFERENCES, MAX_REFERENCE_DEPTH);
    weir_buffer path = {0};
    weir_registry_put_subject(&path, weir_as_text(weir_field(reference, "subject")));
    /* Old records may refer to a version that has since been deleted. */
    weir_put_printf(&path, "/versions/%" PRId64 "?deleted=true", weir_as_integer(weir_field(reference, "version")));
    path.failed |= !weir_map_put(&self->asked, &self->scratch, name, self);
    bool ok = weir_buffer_check(&path, self->err) && gather(self, weir_buffer_text(&path), name, depth + 1, &type);
    weir_buffer_free(&path);
    return ok;
}

static bool gather(gathering *self, weir_text path, weir_text name, int depth, weir_text *type)
{
    weir_decoder *decoder = self->decoder;
    weir_value answer;
    if (!weir_registry_ask(&decoder->registry, path, WEIR_NO_TEXT, &self->scratch, &answer, self->err))
        return false;
    weir_text text = weir_as_text(weir_field(&answer, "schema"));
    weir_list references = weir_as_list(weir_field(&answer, "references"));
    *type = weir_as_text(weir_field(&answer, "schemaType"));
    if (!text.data)
        return weir_fail(self->err, WEIR_ERETRY, "the schema registry's answer holds no schema");
    self->size += text.size;
    if (self->size > WEIR_MAX_SCHEMA_SIZE || self->scratch.size > 4 * MAX_CACHE_SIZE)
        return weir_fail(self->err, WEIR_EDATA, "it is above the limit of %zu MiB", WEIR_MAX_SCHEMA_SIZE / WEIR_MIB);
    WEIR_EACH (reference, references)
        if (!gather_reference(self, reference, depth))
            return false;
    weir_schema_source source = {name, weir_arena_copy(&decoder->cache, text)};
    return (source.text.data && WEIR_PUSH(&self->scratch, self->sources, source)) || weir_fail_memory(self->err);
}

/* The registry says which format a schema is in, so any of the three settings reads them all. */
static const weir_compiled *fetch(weir_decoder *self, uint32_t id, weir_error *err)
{
    gathering all = {.decoder = self, .err = err};
    const weir_format *format = self->registry.format;
    const weir_compiled *compiled = NULL;
    weir_text path = weir_arena_printf(&all.scratch, "/schemas/ids/%" PRIu32, id);
    weir_text type;
    if ((path.data || weir_fail_memory(err)) && gather(&all, path, WEIR_TEXT(""), 0, &type)) {
        if (!type.data || weir_text_is(type, weir_registry_schema_type(WEIR_FORMAT_AVRO)))
            compiled = weir_avro_compile(&all.sources, format, &self->cache, err);
        else if (weir_text_is(type, weir_registry_schema_type(WEIR_FORMAT_JSON_SCHEMA)))
            compiled = weir_json_schema_compile(&all.sources, format, &self->cache, err);
        else if (weir_text_is(type, weir_registry_schema_type(WEIR_FORMAT_PROTOBUF)))
            compiled = weir_protobuf_compile(&all.sources, format, &self->cache, err);
        else
            weir_error_set(err, WEIR_EDATA, "it is of the unknown type %.*s", WEIR_SHOW(type));
    }
    weir_arena_free(&all.scratch);
    return compiled;
}

/* A refusal is remembered for a while, so that a run of bad records is not a run of requests. */
static const weir_compiled *find(weir_decoder *self, uint32_t id, weir_error *err)
{
    known_schema *known = weir_map_get(&self->by_id, WEIR_BYTES_OF(id));
    if (known && known->compiled)
        return known->compiled;
    if (known && weir_now() < known->refused_until) {
        weir_error_set(err, WEIR_EDATA, "%s", known->refusal);
        return NULL;
    }
    if (self->cache.size > MAX_CACHE_SIZE) {
        weir_arena_free(&self->cache);
        self->by_id = (weir_map){0};
    }
    const weir_compiled *compiled = fetch(self, id, err);
    const char *refusal =
        !compiled && err->code == WEIR_EDATA ? weir_arena_copy(&self->cache, weir_text_of(err->message)).data : NULL;
    known = compiled || refusal ? WEIR_NEW(&self->cache, known_schema, 1) : NULL;
    if (known && weir_map_put(&self->by_id, &self->cache, WEIR_BYTES_OF(id), known))
        *known = (known_schema){compiled, refusal, weir_now() + REFUSAL_LIFETIME_MS};
    return compiled;
}

static bool decode(const weir_codec *codec, weir_text bytes, weir_arena *arena, weir_value *value, weir_error *err)
{
    weir_decoder *self = (weir_decoder *)codec;
    uint32_t id = 0;
    if (bytes.size >= WEIR_FRAME_SIZE)
        memcpy(&id, bytes.data + 1, sizeof id);
    id = be32toh(id);
    if (bytes.size < WEIR_FRAME_SIZE || bytes.data[0] != 0 || id > INT32_MAX)
        return weir_fail(err, WEIR_EDATA,
                         "it does not begin with a zero byte and a schema's id, as Confluent's formats do");
    if (!self->last || id != self->last_id) {
        self->last = find(self, id, err);
        self->last_id = id;
    }
    weir_reading reading = weir_reading_begin(bytes, arena, err);
    bool bare = false;
    if (!self->last || !self->last->read(self->last, weir_text_from(bytes, WEIR_FRAME_SIZE), &reading, value, &bare))
        return weir_fail_in(err, "schema %" PRIu32, id);
    /* Both predecessors look for JSON in bare bytes, and the connector in a bare string too. */
    weir_value parsed;
    if (!bare || !(value->kind == WEIR_BYTES || (value->kind == WEIR_STRING && self->registry.format->as_connect)))
        return true;
    if (!weir_decode(&weir_codec_json, value->text, arena, &parsed, err))
        return err->code == WEIR_EDATA;
    *value = parsed;
    return true;
}

bool weir_decoder_open(const weir_format *format, const atomic_bool *cancel, weir_decoder **decoder,
                       const weir_codec **codec, weir_error *err)
{
    if (!weir_format_is_framed(format))
        return true;
    *decoder = malloc(sizeof **decoder);
    if (!*decoder)
        return weir_fail_memory(err);
    **decoder =
        (weir_decoder){.codec = {"Confluent's framing", decode}, .registry = {.format = format, .cancel = cancel}};
    *codec = &(*decoder)->codec;
    return true;
}

void weir_decoder_free(weir_decoder *decoder)
{
    if (!decoder)
        return;
    weir_registry_close(&decoder->registry);
    weir_arena_free(&decoder->cache);
    free(decoder);
}
