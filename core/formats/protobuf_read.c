#include "core/formats/protobuf.h"

#include <inttypes.h>
#include <stdio.h>

static bool read_message(const weir_proto_type *type, weir_text bytes, weir_reading *reading, weir_value *value);

static void get_content(weir_reader *in, weir_proto_item *item)
{
    if (item->wire == WEIR_WIRE_VARINT)
        item->bits = weir_get_varint(in);
    else if (item->wire == WEIR_WIRE_SIZED)
        item->bytes = weir_get(in, weir_get_varint(in));
    else if (item->wire == WEIR_WIRE_64_BITS)
        item->bits = weir_get_unsigned(in, 8);
    else if (item->wire == WEIR_WIRE_32_BITS)
        item->bits = weir_get_unsigned(in, 4);
    else
        *in = (weir_reader){.failed = true};
}

bool weir_proto_next(weir_reader *in, weir_proto_item *item)
{
    if (in->rest.size == 0)
        return false;
    uint64_t tag = weir_get_varint(in);
    *item = (weir_proto_item){.number = tag >> 3, .wire = (weir_proto_wire)(tag & 7)};
    get_content(in, item);
    in->failed |= item->number == 0;
    return !in->failed;
}

static weir_proto_wire wire_of(weir_proto_kind kind)
{
    static const weir_proto_wire wires[WEIR_PROTO_SINT64 + 1] = {
        [WEIR_PROTO_DOUBLE] = WEIR_WIRE_64_BITS,   [WEIR_PROTO_FIXED64] = WEIR_WIRE_64_BITS,
        [WEIR_PROTO_SFIXED64] = WEIR_WIRE_64_BITS, [WEIR_PROTO_FLOAT] = WEIR_WIRE_32_BITS,
        [WEIR_PROTO_FIXED32] = WEIR_WIRE_32_BITS,  [WEIR_PROTO_SFIXED32] = WEIR_WIRE_32_BITS,
        [WEIR_PROTO_STRING] = WEIR_WIRE_SIZED,     [WEIR_PROTO_BYTES] = WEIR_WIRE_SIZED,
        [WEIR_PROTO_MESSAGE] = WEIR_WIRE_SIZED};
    return wires[kind];
}

static const weir_proto_field *field_numbered(const weir_proto_type *type, int64_t number)
{
    const weir_proto_field *fields = type->fields.items;
    size_t low = 0;
    size_t high = type->fields.count;
    if (number >= 1 && (size_t)number <= high && fields[number - 1].number == number)
        return &fields[number - 1];
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (fields[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low < type->fields.count && fields[low].number == number ? &fields[low] : NULL;
}

/* Neo4j's integers end at 2^63, so the rest are given as decimals are. */
static bool read_unsigned(uint64_t bits, weir_reading *reading, weir_value *value)
{
    char digits[24];
    *value = weir_integer((int64_t)bits);
    if (bits <= INT64_MAX)
        return true;
    snprintf(digits, sizeof digits, "%" PRIu64, bits);
    return weir_reading_symbol(reading, weir_text_of(digits), value);
}

static bool read_single(const weir_proto_field *field, const weir_proto_item *item, weir_reading *reading,
                        weir_value *value)
{
    uint64_t bits = item->bits;
    const weir_proto_field *symbol = NULL;
    switch (field->kind) {
    case WEIR_PROTO_DOUBLE:
        *value = weir_float(0);
        memcpy(&value->real, &bits, sizeof bits);
        return true;
    case WEIR_PROTO_FLOAT:
        *value = weir_float(weir_float32_of((uint32_t)bits));
        return true;
    case WEIR_PROTO_BOOL:
        *value = weir_boolean(bits != 0);
        return true;
    case WEIR_PROTO_STRING:
        return weir_reading_string(reading, item->bytes, value);
    case WEIR_PROTO_BYTES:
        *value = weir_bytes(item->bytes);
        return true;
    case WEIR_PROTO_MESSAGE:
        return read_message(field->type, item->bytes, reading, value);
    case WEIR_PROTO_ENUM:
        symbol = field_numbered(field->type, (int32_t)bits);
        *value = weir_integer((int32_t)bits);
        return !symbol || weir_reading_symbol(reading, symbol->name, value);
    case WEIR_PROTO_UINT64:
    case WEIR_PROTO_FIXED64:
        return read_unsigned(bits, reading, value);
    case WEIR_PROTO_UINT32:
    case WEIR_PROTO_FIXED32:
        *value = weir_integer((uint32_t)bits);
        return true;
    case WEIR_PROTO_INT32:
    case WEIR_PROTO_SFIXED32:
        *value = weir_integer((int32_t)bits);
        return true;
    case WEIR_PROTO_SINT32:
    case WEIR_PROTO_SINT64:
        *value = weir_integer(weir_unzigzag(bits));
        return true;
    default:
        *value = weir_integer((int64_t)bits);
        return true;
    }
}

static bool append(const weir_proto_field *field, const weir_proto_item *item, weir_reading *reading, weir_value *value)
{
    if (value->kind == WEIR_NULL)
        *value = weir_list_of(NULL, 0);
    return weir_reading_extend(reading, &value->list, 1) &&
           read_single(field, item, reading, &value->list.items[value->list.count - 1]);
}

static bool read_packed(const weir_proto_field *field, weir_text bytes, weir_reading *reading, weir_value *value)
{
    weir_proto_item item = {.wire = wire_of(field->kind), .bytes = WEIR_TEXT("")};
    for (weir_reader in = {.rest = bytes}; in.rest.size > 0;) {
        get_content(&in, &item);
        if (in.failed)
            return weir_reading_cut_short(reading);
        if (!append(field, &item, reading, value))
            return false;
    }
    return true;
}

/* A message that comes in several pieces is their bytes joined, so it is kept as bytes until its parent has ended. */
static bool collect(weir_text piece, weir_reading *reading, weir_value *value)
{
    if (value->kind == WEIR_NULL) {
        *value = weir_bytes(piece);
        return true;
    }
    if (!piece.data)
        return weir_reading_cut_short(reading);
    char *joined = weir_reading_alloc(reading, value->text.size + piece.size, 1);
    if (!joined)
        return false;
    memcpy(mempcpy(joined, value->text.data, value->text.size), piece.data, piece.size);
    value->text = (weir_text){joined, value->text.size + piece.size};
    return true;
}

static bool take_item(const weir_proto_field *field, const weir_proto_item *item, weir_reading *reading,
                      weir_value *value)
{
    if (field->kind == WEIR_PROTO_NAMED)
        return weir_fail(reading->err, WEIR_EDATA, "the type %.*s is not defined", WEIR_SHOW(field->type_name));
    if (item->wire != wire_of(field->kind))
        return field->repeated && item->wire == WEIR_WIRE_SIZED
                   ? read_packed(field, item->bytes, reading, value)
                   : weir_fail(reading->err, WEIR_EDATA, "it is not of the type that the schema gives it");
    if (field->repeated)
        return append(field, item, reading, value);
    return field->kind == WEIR_PROTO_MESSAGE ? collect(item->bytes, reading, value)
                                             : read_single(field, item, reading, value);
}

static bool complete(const weir_proto_field *field, weir_reading *reading, weir_value *value)
{
    if (field->repeated) {
        if (value->kind == WEIR_NULL)
            *value = weir_list_of(NULL, 0);
        return !field->type || !field->type->is_entry || weir_reading_entries(reading, value);
    }
    if (field->kind == WEIR_PROTO_MESSAGE)
        return value->kind == WEIR_NULL || read_message(field->type, value->text, reading, value);
    if (value->kind != WEIR_NULL || field->nullable || field->kind == WEIR_PROTO_NAMED)
        return true;
    return field->kind == WEIR_PROTO_ENUM
               ? weir_reading_symbol(reading, field->type->first_symbol, value)
               : read_single(field, &(weir_proto_item){.bytes = WEIR_TEXT("")}, reading, value);
}

static bool read_fields(const weir_proto_type *type, weir_text bytes, weir_reading *reading, weir_member *members)
{
    weir_reader in = {.rest = bytes};
    weir_member **chosen =
        type->oneofs == 0 ? NULL : weir_reading_alloc(reading, type->oneofs + 1, sizeof(weir_member *));
    if (!chosen && type->oneofs > 0)
        return false;
    for (weir_proto_item item; weir_proto_next(&in, &item);) {
        const weir_proto_field *field = field_numbered(type, (int64_t)item.number);
        if (!field)
            continue;
        weir_member *member = &members[field - type->fields.items];
        if (chosen && field->oneof) {
            if (chosen[field->oneof] && chosen[field->oneof] != member)
                chosen[field->oneof]->value = (weir_value){0};
            chosen[field->oneof] = member;
        }
        if (!take_item(field, &item, reading, &member->value))
            return weir_reading_blame(reading, member->name);
    }
    if (in.failed)
        return weir_reading_cut_short(reading);
    for (size_t i = 0; i < type->fields.count; i++)
        if (!complete(&type->fields.items[i], reading, &members[i].value))
            return weir_reading_blame(reading, members[i].name);
    return true;
}

/* Each message may be in a list, and so counts as two levels. */
static bool read_message(const weir_proto_type *type, weir_text bytes, weir_reading *reading, weir_value *value)
{
    reading->depth++;
    bool ok = weir_reading_descend(reading) && weir_layout_fill(&type->layout, reading, value) &&
              read_fields(type, bytes, reading, value->map.items) &&
              weir_logical_apply(type->logical, value, reading->arena, reading->err);
    reading->depth -= 2;
    return ok;
}

bool weir_proto_read(const weir_compiled *compiled, weir_text body, weir_reading *reading, weir_value *value,
                     bool *bare)
{
    const weir_proto_type *type = &((const weir_proto_schema *)compiled)->file;
    weir_reader in = {.rest = body};
    uint64_t steps = (uint64_t)weir_unzigzag(weir_get_varint(&in));
    /* No path stands for the first message. */
    for (uint64_t step = 0; step == 0 || step < steps; step++) {
        uint64_t index = steps == 0 ? 0 : (uint64_t)weir_unzigzag(weir_get_varint(&in));
        if (in.failed || index >= type->nested.count)
            return weir_fail(reading->err, WEIR_EDATA, "its message index leads to none of the schema's messages");
        type = type->nested.items[index];
    }
    *bare = type->logical.meaning == WEIR_MEANS_CONTENT;
    return read_message(type, in.rest, reading, value);
}
