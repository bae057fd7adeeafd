/* Reads a FileDescriptorProto. The numbers are those of descriptor.proto. */
#include "core/formats/protobuf.h"

enum { NAME = 1 };
enum { FILE_PACKAGE = 2, FILE_MESSAGE = 4, FILE_ENUM = 5, FILE_SYNTAX = 12 };
enum { TYPE_FIELD = 2, TYPE_MESSAGE = 3, TYPE_ENUM = 4, TYPE_OPTIONS = 7, TYPE_ONEOF = 8, OPTION_MAP_ENTRY = 7 };
enum { FIELD_NUMBER = 3, FIELD_LABEL = 4, FIELD_KIND = 5, FIELD_TYPE = 6 };
enum { FIELD_ONEOF = 9, FIELD_JSON_NAME = 10, FIELD_OPTIONAL = 17 };
enum { VALUE_NUMBER = 2, LABEL_REPEATED = 3 };

typedef struct {
    weir_proto_schema *schema;
    bool proto3;
} parser;

static bool damaged(const parser *self)
{
    return weir_fail(self->schema->err, WEIR_EDATA, "the descriptor is damaged");
}

static weir_proto_item last_item(weir_text bytes, uint64_t number)
{
    weir_proto_item last = {0};
    weir_reader in = {.rest = bytes};
    for (weir_proto_item item; weir_proto_next(&in, &item);)
        if (item.number == number)
            last = item;
    return last;
}

static bool parse_field(const parser *self, weir_text bytes, weir_proto_type *type)
{
    weir_proto_field field = {.name = last_item(bytes, NAME).bytes,
                              .number = (int32_t)last_item(bytes, type->is_enum ? VALUE_NUMBER : FIELD_NUMBER).bits};
    uint64_t kind = last_item(bytes, FIELD_KIND).bits;
    weir_proto_item oneof = last_item(bytes, FIELD_ONEOF);
    if (field.name.size == 0 || kind > WEIR_PROTO_SINT64 || (oneof.number && oneof.bits >= type->oneofs))
        return damaged(self);
    if (kind == WEIR_PROTO_GROUP)
        return weir_fail(self->schema->err, WEIR_EDATA, "groups are not supported");
    field.kind = kind == WEIR_PROTO_MESSAGE || kind == WEIR_PROTO_ENUM ? WEIR_PROTO_NAMED : (weir_proto_kind)kind;
    field.type_name = last_item(bytes, FIELD_TYPE).bytes;
    field.json_name = last_item(bytes, FIELD_JSON_NAME).bytes;
    field.repeated = last_item(bytes, FIELD_LABEL).bits == LABEL_REPEATED;
    field.nullable = !self->proto3 || oneof.number;
    if (oneof.number && !field.repeated && !last_item(bytes, FIELD_OPTIONAL).bits)
        field.oneof = oneof.bits + 1;
    return WEIR_PUSH(self->schema->arena, type->fields, field) || weir_fail_memory(self->schema->err);
}

static bool parse_type(const parser *self, weir_text bytes, bool is_enum, weir_proto_type *parent, int depth)
{
    weir_proto_schema *schema = self->schema;
    if (depth > WEIR_PROTO_MAX_NESTING)
        return weir_fail(schema->err, WEIR_EDATA, "messages are nested more than %d deep", WEIR_PROTO_MAX_NESTING);
    weir_proto_type *type = weir_proto_declare(schema, parent, last_item(bytes, NAME).bytes);
    if (!type || (!is_enum && !WEIR_PUSH(schema->arena, parent->nested, type) && !weir_fail_memory(schema->err)))
        return false;
    type->is_enum = is_enum;
    type->is_entry = !is_enum && last_item(last_item(bytes, TYPE_OPTIONS).bytes, OPTION_MAP_ENTRY).bits;
    weir_proto_item item;
    weir_reader in = {.rest = bytes};
    while (weir_proto_next(&in, &item))
        type->oneofs += item.number == TYPE_ONEOF;
    bool ok = !in.failed || damaged(self);
    for (in.rest = bytes; ok && weir_proto_next(&in, &item);) {
        if (item.number == TYPE_FIELD)
            ok = parse_field(self, item.bytes, type);
        else if (!is_enum && (item.number == TYPE_MESSAGE || item.number == TYPE_ENUM))
            ok = parse_type(self, item.bytes, item.number == TYPE_ENUM, type, depth + 1);
    }
    return ok;
}

bool weir_proto_parse_descriptor(weir_proto_schema *schema, weir_text bytes, weir_proto_type *file)
{
    parser self = {schema, weir_text_is(last_item(bytes, FILE_SYNTAX).bytes, "proto3")};
    weir_reader in = {.rest = bytes};
    file->name = last_item(bytes, FILE_PACKAGE).bytes;
    for (weir_proto_item item; weir_proto_next(&in, &item);)
        if ((item.number == FILE_MESSAGE || item.number == FILE_ENUM) &&
            !parse_type(&self, item.bytes, item.number == FILE_ENUM, file, 1))
            return false;
    return !in.failed || damaged(&self);
}
