#include "core/base64.h"
#include "core/json.h"
#include "core/temporal.h"

#include <jansson.h>
#include <math.h>

static void put_escape(weir_buffer *out, int32_t unit)
{
    static const char named[] = "\"\\\b\f\n\r\t";
    const char *found = unit > 0 && unit < 0x80 ? strchr(named, unit) : NULL;
    if (found)
        weir_put(out, (char[]){'\\', "\"\\bfnrt"[found - named]}, 2);
    else
        weir_put_printf(out, "\\u%04X", (unsigned)unit);
}

/* Escapes exactly what the Streams plugin did, since a key's bytes choose its partition. */
void weir_json_put_string(weir_buffer *out, weir_text text)
{
    weir_put_u8(out, '"');
    while (text.size > 0) {
        size_t plain = 0;
        for (; plain < text.size; plain++) {
            uint8_t byte = (uint8_t)text.data[plain];
            if (byte < 0x20 || byte == '"' || byte == '\\' || byte >= 0x80)
                break;
        }
        weir_put(out, text.data, plain);
        text = weir_text_from(text, plain);
        if (text.size == 0)
            break;
        const char *start = text.data;
        int32_t point = weir_text_take_code_point(&text);
        if (point >= 0x80 && point <= 0xFFFF) {
            weir_put(out, start, (size_t)(text.data - start));
            continue;
        }
        if (point > 0xFFFF) {
            put_escape(out, 0xD800 + ((point - 0x10000) >> 10));
            point = 0xDC00 + (point & 0x3FF);
        }
        put_escape(out, point < 0 ? 0xFFFD : point);
    }
    weir_put_u8(out, '"');
}

/* The fewest digits that read back as a positive number, which is d.ddd times ten to `exponent`. */
typedef struct {
    char digits[32];
    int count, exponent;
} decimal;

static bool shortest_decimal(double number, decimal *result)
{
    char printed[sizeof result->digits];
    json_t *json = json_real(number);
    size_t size = json ? json_dumpb(json, printed, sizeof printed, JSON_ENCODE_ANY) : 0;
    json_decref(json);
    if (size == 0 || size > sizeof printed)
        return false;
    weir_text exponent_text = {printed, size};
    weir_text mantissa;
    int64_t exponent = 0;
    weir_text_split(&exponent_text, 'e', &mantissa);
    weir_text_to_integer(exponent_text, &exponent);
    *result = (decimal){.exponent = (int)exponent - 1};
    bool in_fraction = false;
    for (size_t i = 0; i < mantissa.size; i++) {
        char c = mantissa.data[i];
        if (!weir_is_digit(c)) {
            in_fraction = true;
        } else if (c == '0' && result->count == 0) {
            result->exponent -= in_fraction;
        } else {
            result->digits[result->count++] = c;
            result->exponent += !in_fraction;
        }
    }
    while (result->count > 1 && result->digits[result->count - 1] == '0')
        result->count--;
    return true;
}

/* Java's notation: plain from 0.001 up to ten million, and always with a fraction. */
static void put_float(weir_buffer *out, double number)
{
    if (!isfinite(number)) {
        weir_put_string(out, isnan(number) ? "\"NaN\"" : number > 0 ? "\"Infinity\"" : "\"-Infinity\"");
        return;
    }
    decimal shortest = {.digits = "0", .count = 1};
    if (number != 0 && !shortest_decimal(fabs(number), &shortest)) {
        out->failed = true;
        return;
    }
    if (signbit(number))
        weir_put_u8(out, '-');
    bool scientific = shortest.exponent < -3 || shortest.exponent >= 7;
    int units = scientific ? 0 : shortest.exponent; /* the index of the digit before the point */
    for (int i = WEIR_MIN(units, 0); i < WEIR_MAX(shortest.count, units + 2); i++) {
        weir_put_u8(out, i >= 0 && i < shortest.count ? (unsigned)shortest.digits[i] : '0');
        if (i == units)
            weir_put_u8(out, '.');
    }
    if (scientific) {
        weir_put_u8(out, 'E');
        weir_put_decimal(out, shortest.exponent);
    }
}

void weir_json_put_name(weir_buffer *out, weir_text name)
{
    weir_json_separate(out);
    weir_json_put_string(out, name);
    weir_put_u8(out, ':');
}

void weir_json_put_integer_member(weir_buffer *out, const char *name, int64_t value)
{
    weir_json_put_name(out, weir_text_of(name));
    weir_put_decimal(out, value);
}

void weir_json_put_string_member(weir_buffer *out, const char *name, weir_text value)
{
    weir_json_put_name(out, weir_text_of(name));
    weir_json_put_string(out, value);
}

void weir_json_put_strings(weir_buffer *out, const weir_texts *texts)
{
    weir_put_u8(out, '[');
    WEIR_EACH (text, *texts) {
        weir_json_separate(out);
        weir_json_put_string(out, *text);
    }
    weir_put_u8(out, ']');
}

void weir_json_put_members(weir_buffer *out, weir_members members)
{
    weir_put_u8(out, '{');
    WEIR_EACH (member, members) {
        weir_json_put_name(out, member->name);
        weir_json_put(out, &member->value);
    }
    weir_put_u8(out, '}');
}

static void put_items(weir_buffer *out, weir_list list, size_t first, size_t step)
{
    weir_put_u8(out, '[');
    for (size_t i = first; i < list.count; i += step) {
        weir_json_separate(out);
        weir_json_put(out, &list.items[i]);
    }
    weir_put_u8(out, ']');
}

static void put_point(weir_buffer *out, const weir_point *point)
{
    weir_put_u8(out, '{');
    weir_json_put_string_member(out, "crs", weir_text_of(point->crs->name));
    for (size_t i = 0; i < point->crs->dimensions; i++) {
        weir_json_put_name(out, weir_text_of(point->crs->axes[i]));
        put_float(out, point->coordinates[i]);
    }
    weir_put_u8(out, '}');
}

static void put_entity(weir_buffer *out, const weir_entity *entity)
{
    weir_put_string(out, "{\"id\":\"");
    weir_put_decimal(out, entity->id);
    weir_put_string(out, "\",\"properties\":");
    weir_json_put_members(out, entity->properties);
    if (entity->start) {
        weir_json_put_string_member(out, "label", entity->labels.items[0]);
        weir_put_string(out, ",\"start\":");
        put_entity(out, entity->start);
        weir_put_string(out, ",\"end\":");
        put_entity(out, entity->end);
        weir_put_string(out, ",\"type\":\"relationship\"}");
    } else {
        weir_put_string(out, ",\"labels\":");
        weir_json_put_strings(out, &entity->labels);
        weir_put_string(out, ",\"type\":\"node\"}");
    }
}

void weir_json_put(weir_buffer *out, const weir_value *value)
{
    switch (value->kind) {
    case WEIR_NULL:
        weir_put_string(out, "null");
        break;
    case WEIR_BOOLEAN:
        weir_put_string(out, value->boolean ? "true" : "false");
        break;
    case WEIR_INTEGER:
        weir_put_decimal(out, value->integer);
        break;
    case WEIR_FLOAT:
        put_float(out, value->real);
        break;
    case WEIR_STRING:
        weir_json_put_string(out, value->text);
        break;
    case WEIR_POINT:
        put_point(out, value->point);
        break;
    case WEIR_LIST:
        put_items(out, value->list, 0, 1);
        break;
    case WEIR_MAP:
        weir_json_put_members(out, value->map);
        break;
    case WEIR_NODE:
    case WEIR_RELATIONSHIP:
        put_entity(out, value->entity);
        break;
    case WEIR_PATH:
        weir_put_printf(out, "{\"length\":%zu,\"rels\":", value->list.count / 2);
        put_items(out, value->list, 1, 2);
        weir_put_string(out, ",\"nodes\":");
        put_items(out, value->list, 0, 2);
        weir_put_u8(out, '}');
        break;
    default:
        weir_put_u8(out, '"');
        if (value->kind == WEIR_BYTES)
            weir_put_base64(out, value->text);
        else
            weir_put_temporal(out, value);
        weir_put_u8(out, '"');
    }
}

weir_text weir_json_text(const weir_value *value, weir_arena *arena)
{
    weir_buffer json = {0};
    weir_json_put(&json, value);
    weir_text text = json.failed ? WEIR_NO_TEXT : weir_arena_copy(arena, weir_buffer_text(&json));
    weir_buffer_free(&json);
    return text;
}
