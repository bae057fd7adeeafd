#include "listener/connect/payload.h"

#include "core/json.h"

bool weir_payload_plan_copy(const weir_payload_plan *from, weir_arena *arena, weir_payload_plan *to, weir_error *err)
{
    *to = *from;
    return weir_format_copy(&from->key, arena, &to->key, err) && weir_format_copy(&from->value, arena, &to->value, err);
}

static bool write_part(const weir_encoding *to, const weir_datum *datum, weir_buffer *out, weir_buffer *claim,
                       weir_text *written, weir_error *err)
{
    weir_buffer_clear(out);
    weir_buffer_clear(claim);
    *written = WEIR_NO_TEXT;
    if (datum->data.kind == WEIR_NULL)
        return true;
    if (!weir_encode(to, datum, out, claim, err))
        return weir_fail_in(err, "cannot write the %s", to->is_key ? "key" : "value");
    *written = weir_buffer_text(out);
    return true;
}

bool weir_encoder_write(weir_encoder *encoder, const weir_payload_plan *plan, const weir_datum *key,
                        const weir_datum *value, weir_message *message, weir_error *err)
{
    if (!write_part(&(weir_encoding){&plan->key, message->topic, true}, key, &encoder->key, &encoder->key_claim,
                    &message->key, err) ||
        !write_part(&(weir_encoding){&plan->value, message->topic, false}, value, &encoder->value,
                    &encoder->value_claim, &message->value, err))
        return false;
    message->claims = (weir_claims){weir_buffer_text(&encoder->key_claim), weir_buffer_text(&encoder->value_claim)};
    return true;
}

static void put_raw(weir_buffer *out, const weir_value *value);

static void put_raw_members(weir_buffer *out, weir_members members)
{
    WEIR_EACH (member, members) {
        weir_json_put_name(out, member->name);
        put_raw(out, &member->value);
    }
}

static void put_raw_entity(weir_buffer *out, const weir_entity *entity)
{
    weir_json_put_integer_member(out, "<id>", entity->id);
    if (entity->start) {
        weir_json_put_string_member(out, "<type>", entity->labels.items[0]);
        weir_json_put_integer_member(out, "<source.id>", entity->start->id);
        weir_json_put_integer_member(out, "<target.id>", entity->end->id);
    } else {
        weir_json_put_name(out, WEIR_TEXT("<labels>"));
        weir_json_put_strings(out, &entity->labels);
    }
    put_raw_members(out, entity->properties);
}

static void put_raw(weir_buffer *out, const weir_value *value)
{
    if (value->kind == WEIR_LIST || value->kind == WEIR_PATH) {
        weir_put_u8(out, '[');
        WEIR_EACH (item, value->list) {
            weir_json_separate(out);
            put_raw(out, item);
        }
        weir_put_u8(out, ']');
    } else if (value->kind == WEIR_MAP || value->kind == WEIR_NODE || value->kind == WEIR_RELATIONSHIP) {
        weir_put_u8(out, '{');
        if (value->kind == WEIR_MAP)
            put_raw_members(out, value->map);
        else
            put_raw_entity(out, value->entity);
        weir_put_u8(out, '}');
    } else {
        weir_json_put(out, value);
    }
}

bool weir_encoder_write_row(weir_encoder *encoder, const weir_payload_plan *plan, weir_members row, weir_arena *scratch,
                            weir_message *message, weir_error *err)
{
    weir_value whole = weir_map_of(row.items, row.count);
    weir_buffer json = {0};
    if (plan->raw_json)
        put_raw(&json, &whole);
    weir_datum datum = {{.type = WEIR_TYPE_STRING}, weir_string(weir_buffer_text(&json))};
    bool ok = (plan->raw_json ? weir_buffer_check(&json, err)
                              : weir_datum_infer(&(weir_inference){plan->mode, plan->uniform_maps, scratch, err},
                                                 &whole, &datum)) &&
              weir_encoder_write(encoder, plan, &datum, &datum, message, err);
    weir_buffer_free(&json);
    return ok;
}

void weir_encoder_free(weir_encoder *encoder)
{
    weir_buffer_free(&encoder->key);
    weir_buffer_free(&encoder->value);
    weir_buffer_free(&encoder->key_claim);
    weir_buffer_free(&encoder->value_claim);
}
