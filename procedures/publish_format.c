#include "procedures/publish_format.h"

#include "core/formats/encode.h"
#include "core/json.h"

#include <stdlib.h>

static const struct {
    const char *format, *schema, *name, *what;
} option_names[] = {{"format", "schema", "schemaName", "the payload"},
                    {"keyFormat", "keySchema", "keySchemaName", "the key"}};

static const weir_value *given(const weir_call *call, const char *name)
{
    const weir_value *option = weir_option(&call->arguments[2], name);
    return option && option->kind != WEIR_NULL ? option : NULL;
}

bool weir_publish_has_format(const weir_call *call, bool is_key)
{
    return given(call, option_names[is_key].format);
}

static int compare_members(const void *a, const void *b)
{
    return weir_text_compare(((const weir_member *)a)->name, ((const weir_member *)b)->name);
}

/* Cypher's maps have no order, and each order would be another schema. */
static void sort_fields(weir_value *value)
{
    bool is_entity = value->kind == WEIR_NODE || value->kind == WEIR_RELATIONSHIP;
    weir_members members = is_entity ? value->entity->properties : weir_as_members(value);
    weir_list items = weir_as_list(value);
    if (members.count > 1)
        qsort(members.items, members.count, sizeof *members.items, compare_members);
    WEIR_EACH (member, members)
        sort_fields(&member->value);
    WEIR_EACH (item, items)
        sort_fields(item);
}

static bool apply_schema(weir_call *call, const char *option, const weir_value *value, weir_datum *datum)
{
    weir_value json = *given(call, option);
    if ((json.kind == WEIR_STRING && !weir_json_read(json.text, &call->arena, &json, call->err)) ||
        !weir_schema_parse(&json, &call->arena, &datum->schema, call->err))
        return weir_fail_in(call->err, "the option %s", option);
    return weir_datum_lower(value, &call->arena, &datum->data) || weir_fail_memory(call->err);
}

static bool infer_schema(weir_call *call, const weir_format *format, weir_value *value, weir_datum *datum)
{
    weir_text word = WEIR_TEXT("COMPACT");
    if (!weir_option_text(&call->arguments[2], "payloadMode", &word, call->err))
        return false;
    int mode = weir_text_choice(word, weir_payload_mode_words);
    if (mode < 0)
        return weir_fail(call->err, WEIR_EDATA, "the option payloadMode must be EXTENDED or COMPACT");
    bool is_raw = format->kind == WEIR_FORMAT_STRING || format->kind == WEIR_FORMAT_BYTES;
    weir_inference how = {
        .mode = is_raw ? WEIR_COMPACT : (weir_payload_mode)mode, .arena = &call->arena, .err = call->err};
    sort_fields(value);
    return weir_datum_infer(&how, value, datum);
}

/* A name that is there already says what the value is. */
static bool give_name(weir_call *call, const char *option, weir_schema *schema)
{
    weir_text name = WEIR_NO_TEXT;
    if (!weir_option_text(&call->arguments[2], option, &name, call->err))
        return false;
    if (name.size == 0)
        return true;
    if (schema->name)
        return weir_fail(call->err, WEIR_EDATA, "the option %s cannot rename the schema %.250s", option, schema->name);
    schema->name = weir_arena_copy(&call->arena, name).data;
    return schema->name || weir_fail_memory(call->err);
}

bool weir_publish_write(weir_call *call, weir_text topic, bool is_key, weir_value *value, weir_buffer *out,
                        weir_buffer *claim)
{
    const __typeof__(*option_names) *names = &option_names[is_key];
    weir_format format = call->configuration->source.delivery.formats;
    weir_text format_name = WEIR_NO_TEXT;
    weir_datum datum;
    if (!weir_option_text(&call->arguments[2], names->format, &format_name, call->err))
        return false;
    if (!format_name.data) {
        weir_json_put(out, value);
        return !(given(call, names->schema) || given(call, names->name) || (!is_key && given(call, "payloadMode"))) ||
               weir_fail(call->err, WEIR_EDATA, "a schema or a payloadMode needs the option %s", names->format);
    }
    if (!weir_format_choose(&format, format_name, call->err) || !weir_format_check(&format, call->err))
        return weir_fail_in(call->err, "the option %s", names->format);
    return (given(call, names->schema) ? apply_schema(call, names->schema, value, &datum)
                                       : infer_schema(call, &format, value, &datum)) &&
           give_name(call, names->name, &datum.schema) &&
           (weir_encode(&(weir_encoding){&format, topic, is_key}, &datum, out, claim, call->err) ||
            weir_fail_in(call->err, "%s", names->what));
}
