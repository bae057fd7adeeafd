#include "core/formats/encode.h"

#include "core/formats/claim.h"
#include "core/formats/writing.h"

/* As deep as protoc goes. In a schema's JSON each level takes up to five. */
enum { MAX_SCHEMA_DEPTH = 30 };

static bool is_too_deep(const weir_schema *schema, int depth)
{
    if (depth > MAX_SCHEMA_DEPTH)
        return true;
    WEIR_EACH (field, schema->fields)
        if (is_too_deep(&field->schema, depth + 1))
            return true;
    return schema->items && is_too_deep(schema->items, depth + 1);
}

static bool put_subject(weir_buffer *out, const weir_encoding *to, const weir_schema *schema, weir_error *err)
{
    weir_text strategy = to->format->options[to->is_key ? WEIR_KEY_SUBJECTS : WEIR_VALUE_SUBJECTS];
    if (!weir_text_take_suffix(&strategy, "RecordNameStrategy")) {
        weir_put_printf(out, "%.*s-%s", WEIR_ALL(to->topic), to->is_key ? "key" : "value");
        return true;
    }
    if (schema->type != WEIR_TYPE_STRUCT)
        return weir_fail(err, WEIR_EDATA, "the subject name strategy needs a record, which only a map is");
    if (weir_text_take_suffix(&strategy, "Topic"))
        weir_put_printf(out, "%.*s-", WEIR_ALL(to->topic));
    if (to->format->kind == WEIR_FORMAT_JSON_SCHEMA) {
        weir_put_text(out, weir_text_of(schema->name));
        return schema->name || weir_fail(err, WEIR_EDATA, "the subject name strategy needs a schema with a name");
    }
    const char *unnamed =
        to->format->kind == WEIR_FORMAT_AVRO ? "io.confluent.connect.avro.ConnectDefault" : "ConnectDefault1";
    weir_put_legal_path(out, weir_text_of(schema->name ? schema->name : unnamed));
    return true;
}

static bool put_frame(const weir_encoding *to, weir_datum datum, weir_buffer *out, weir_buffer *claim, weir_error *err)
{
    weir_format_kind kind = to->format->kind;
    weir_buffer subject = {0};
    weir_buffer text = {0};
    if (datum.data.kind == WEIR_NULL)
        return weir_fail(err, WEIR_EDATA, "a null has no frame");
    datum.schema.optional = false;
    weir_put(out, (char[WEIR_FRAME_SIZE]){0}, WEIR_FRAME_SIZE);
    bool ok = (kind == WEIR_FORMAT_AVRO       ? weir_avro_write
               : kind == WEIR_FORMAT_PROTOBUF ? weir_protobuf_write
                                              : weir_json_schema_write)(&datum, out, &text, err) &&
              put_subject(&subject, to, &datum.schema, err) && weir_buffer_check(&subject, err) &&
              weir_buffer_check(&text, err) &&
              (text.size <= WEIR_MAX_SCHEMA_SIZE ||
               weir_fail(err, WEIR_EDATA, "its schema is above the limit of %zu MiB", WEIR_MAX_SCHEMA_SIZE / WEIR_MIB));
    if (ok)
        weir_claim_put(claim, &(weir_claim){kind, weir_buffer_text(&subject), weir_buffer_text(&text)});
    weir_buffer_free(&subject);
    weir_buffer_free(&text);
    return ok && weir_buffer_check(claim, err);
}

bool weir_encode(const weir_encoding *to, const weir_datum *datum, weir_buffer *out, weir_buffer *claim,
                 weir_error *err)
{
    weir_format_kind kind = to->format->kind;
    const weir_value *data = &datum->data;
    bool is_raw = (kind == WEIR_FORMAT_STRING && data->kind == WEIR_STRING) || kind == WEIR_FORMAT_BYTES;
    if (!weir_datum_check(datum, err))
        return false;
    if ((kind == WEIR_FORMAT_ENVELOPE || weir_format_is_framed(to->format)) && is_too_deep(&datum->schema, 1))
        return weir_fail(err, WEIR_EDATA, "its schema is nested more than %d levels deep", MAX_SCHEMA_DEPTH);
    if (weir_format_is_framed(to->format))
        return put_frame(to, *datum, out, claim, err) && weir_buffer_check(out, err);
    if (is_raw && data->kind != WEIR_STRING && data->kind != WEIR_BYTES)
        return weir_fail(err, WEIR_EDATA, "the format bytes takes a byte array or a string, not %s",
                         weir_kind_name(data->kind));
    /* An empty text must not be left with no bytes behind it, which would make it absent. */
    if (is_raw && weir_buffer_reserve(out, data->text.size))
        weir_put_text(out, data->text);
    else if (kind == WEIR_FORMAT_ENVELOPE)
        weir_json_put_envelope(out, datum);
    else
        weir_json_put_data(out, &datum->schema, data);
    return weir_buffer_check(out, err);
}
