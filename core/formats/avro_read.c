#include "core/formats/avro.h"
#include "core/temporal.h"

#include <inttypes.h>

enum { UUID_TEXT_SIZE = 36 };

static bool read_value(const weir_avro_type *type, weir_reader *in, weir_reading *reading, weir_value *value);

static int64_t get_long(weir_reader *in)
{
    return weir_unzigzag(weir_get_varint(in));
}

static weir_text get_bytes(weir_reader *in)
{
    return weir_get(in, (size_t)get_long(in));
}

static bool get_index(weir_reader *in, size_t count, weir_reading *reading, size_t *index)
{
    int64_t number = get_long(in);
    *index = (size_t)number;
    return (!in->failed || weir_reading_cut_short(reading)) &&
           (*index < count ||
            weir_fail(reading->err, WEIR_EDATA, "it chooses number %" PRId64 " of %zu alternatives", number, count));
}

static bool read_record(const weir_avro_type *type, weir_reader *in, weir_reading *reading, weir_value *value)
{
    if (!weir_layout_fill(&type->layout, reading, value))
        return false;
    for (size_t i = 0; i < type->parts.count; i++)
        if (!read_value(type->parts.items[i], in, reading, &value->map.items[i].value))
            return weir_reading_blame(reading, value->map.items[i].name);
    return true;
}

static bool read_blocks(const weir_avro_type *type, weir_reader *in, weir_reading *reading, weir_value *value)
{
    const weir_avro_type *item = type->parts.items[0];
    bool is_map = type->kind == WEIR_AVRO_MAP;
    weir_list items = {0};
    for (int64_t said = get_long(in); said != 0; said = get_long(in)) {
        size_t count = said < 0 ? 0 - (size_t)said : (size_t)said;
        size_t next = items.count;
        if (said < 0)
            get_long(in);
        if (!weir_reading_extend(reading, &items, WEIR_MIN(count, SIZE_MAX / 2) * (is_map ? 2 : 1)))
            return false;
        while (next < items.count)
            if ((is_map && !weir_reading_string(reading, get_bytes(in), &items.items[next++])) ||
                !read_value(item, in, reading, &items.items[next++]))
                return false;
    }
    if (is_map)
        return weir_reading_pairs(reading, items, value);
    *value = weir_list_of(items.items, items.count);
    return !item->is_entry || weir_reading_entries(reading, value);
}

static bool read_branch_as_field(const weir_avro_type *type, const weir_avro_type *branch, weir_reader *in,
                                 weir_reading *reading, weir_value *value)
{
    bool ok = weir_reading_descend(reading) && weir_layout_fill(&type->layout, reading, value) &&
              read_value(branch, in, reading, (weir_value *)weir_members_find(value->map, branch->name));
    reading->depth--;
    return ok;
}

static bool read_duration(weir_reader *in, weir_reading *reading, weir_value *value)
{
    weir_duration *duration = weir_reading_alloc(reading, 1, sizeof *duration);
    if (!duration)
        return false;
    duration->months = (int64_t)weir_get_unsigned(in, 4);
    duration->days = (int64_t)weir_get_unsigned(in, 4);
    int64_t milliseconds = (int64_t)weir_get_unsigned(in, 4);
    duration->seconds = milliseconds / 1000;
    duration->nanos = (int32_t)(milliseconds % 1000 * (WEIR_NANOS_PER_SECOND / 1000));
    *value = (weir_value){.kind = WEIR_DURATION, .duration = duration};
    return true;
}

static bool read_uuid(weir_reader *in, weir_reading *reading, weir_value *value)
{
    char text[UUID_TEXT_SIZE];
    for (size_t i = 0; i < sizeof text;) {
        if (i == 8 || i == 13 || i == 18 || i == 23)
            text[i++] = '-';
        uint8_t byte = weir_get_u8(in);
        text[i++] = "0123456789abcdef"[byte >> 4];
        text[i++] = "0123456789abcdef"[byte & 15];
    }
    return weir_reading_symbol(reading, (weir_text){text, sizeof text}, value);
}

static bool read_underlying(const weir_avro_type *type, weir_reader *in, weir_reading *reading, weir_value *value)
{
    size_t index = 0;
    switch (type->kind) {
    case WEIR_AVRO_BOOLEAN:
        index = weir_get_u8(in);
        *value = weir_boolean(index == 1);
        return index <= 1 || weir_reading_cut_short(reading);
    case WEIR_AVRO_INT:
    case WEIR_AVRO_LONG:
        *value = weir_integer(get_long(in));
        return true;
    case WEIR_AVRO_FLOAT:
        *value = weir_float(weir_float32_of((uint32_t)weir_get_i32(in)));
        return true;
    case WEIR_AVRO_DOUBLE:
        *value = weir_float(weir_get_f64(in));
        return true;
    case WEIR_AVRO_BYTES:
        *value = weir_bytes(get_bytes(in));
        return true;
    case WEIR_AVRO_STRING:
        return weir_reading_string(reading, get_bytes(in), value);
    case WEIR_AVRO_FIXED:
        *value = weir_bytes(weir_get(in, type->size));
        return true;
    case WEIR_AVRO_ENUM:
        return get_index(in, type->layout.names.count, reading, &index) &&
               weir_reading_symbol(reading, type->layout.names.items[index], value);
    case WEIR_AVRO_DURATION:
        return read_duration(in, reading, value);
    case WEIR_AVRO_UUID:
        return read_uuid(in, reading, value);
    default: {
        bool ok = weir_reading_descend(reading) &&
                  (type->kind == WEIR_AVRO_RECORD ? read_record : read_blocks)(type, in, reading, value);
        reading->depth--;
        return ok;
    }
    }
}

/* `value` is null at first. */
static bool read_value(const weir_avro_type *type, weir_reader *in, weir_reading *reading, weir_value *value)
{
    size_t index = 0;
    if (type->kind == WEIR_AVRO_UNION) {
        if (!get_index(in, type->parts.count, reading, &index))
            return false;
        const weir_avro_type *branch = type->parts.items[index];
        if (type->layout.names.count > 0 && branch->kind != WEIR_AVRO_NULL)
            return read_branch_as_field(type, branch, in, reading, value);
        type = branch;
    }
    return type->kind == WEIR_AVRO_NULL ||
           (read_underlying(type, in, reading, value) && (!in->failed || weir_reading_cut_short(reading)) &&
            (type->logical.meaning == WEIR_MEANS_ITSELF ||
             weir_logical_apply(type->logical, value, reading->arena, reading->err)));
}

bool weir_avro_read(const weir_compiled *compiled, weir_text body, weir_reading *reading, weir_value *value, bool *bare)
{
    const weir_avro_type *root = ((const weir_avro_schema *)compiled)->root;
    const weir_avro_type *chosen = root;
    weir_reader in = {.rest = body};
    size_t index = (size_t)get_long(&(weir_reader){.rest = body});
    if (root->kind == WEIR_AVRO_UNION && index < root->parts.count)
        chosen = root->parts.items[index];
    *bare = (chosen->kind == WEIR_AVRO_STRING || chosen->kind == WEIR_AVRO_BYTES) && !chosen->logical.meaning;
    *value = (weir_value){0};
    /* Confluent's serializers leave out the length when the whole datum is bytes. */
    if (root->kind == WEIR_AVRO_BYTES) {
        *value = weir_bytes(body);
        return weir_logical_apply(root->logical, value, reading->arena, reading->err);
    }
    return read_value(root, &in, reading, value) &&
           (in.rest.size == 0 || weir_fail(reading->err, WEIR_EDATA, "%zu bytes are left over", in.rest.size));
}
