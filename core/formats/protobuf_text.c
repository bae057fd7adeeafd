/* Reads the messages and enums of a .proto file, and passes over all that does not bear on the wire format. */
#include "core/formats/names.h"
#include "core/formats/protobuf.h"

#include <stdlib.h>

static const char *const scalar_names[] = {
    [WEIR_PROTO_DOUBLE] = "double",     [WEIR_PROTO_FLOAT] = "float",   [WEIR_PROTO_INT64] = "int64",
    [WEIR_PROTO_UINT64] = "uint64",     [WEIR_PROTO_INT32] = "int32",   [WEIR_PROTO_FIXED64] = "fixed64",
    [WEIR_PROTO_FIXED32] = "fixed32",   [WEIR_PROTO_BOOL] = "bool",     [WEIR_PROTO_STRING] = "string",
    [WEIR_PROTO_BYTES] = "bytes",       [WEIR_PROTO_UINT32] = "uint32", [WEIR_PROTO_SFIXED32] = "sfixed32",
    [WEIR_PROTO_SFIXED64] = "sfixed64", [WEIR_PROTO_SINT32] = "sint32", [WEIR_PROTO_SINT64] = "sint64"};

typedef struct {
    weir_proto_schema *schema;
    weir_text whole, rest;
    weir_text token; /* the next one, which is empty at the end; a string has its quotes */
    bool proto3;
    int depth;
} parser;

static void skip_past(weir_text *text, const char *end)
{
    const char *found = memmem(text->data, text->size, end, strlen(end));
    *text = weir_text_from(*text, found ? (size_t)(found - text->data) + strlen(end) : text->size);
}

static bool is_word_character(char c)
{
    return weir_is_name_character(c) || c == '.';
}

/* Returns the token that it leaves behind. */
static weir_text advance(parser *self)
{
    weir_text passed = self->token;
    weir_text *rest = &self->rest;
    while (rest->size > 0) {
        if (weir_is_blank(rest->data[0]))
            *rest = weir_text_from(*rest, 1);
        else if (weir_text_take_prefix(rest, "//"))
            skip_past(rest, "\n");
        else if (weir_text_take_prefix(rest, "/*"))
            skip_past(rest, "*/");
        else
            break;
    }
    size_t size = rest->size > 0;
    if (size > 0 && (rest->data[0] == '"' || rest->data[0] == '\'')) {
        while (size < rest->size && rest->data[size] != rest->data[0])
            size += rest->data[size] == '\\' ? 2 : 1;
        size = WEIR_MIN(size + 1, rest->size);
    } else if (size > 0 && is_word_character(rest->data[0])) {
        while (size < rest->size && is_word_character(rest->data[size]))
            size++;
    }
    self->token = (weir_text){rest->data, size};
    *rest = weir_text_from(*rest, size);
    return passed;
}

static bool sees(const parser *self, const char *token)
{
    return weir_text_is(self->token, token);
}

static bool take(parser *self, const char *token)
{
    bool found = sees(self, token);
    if (found)
        advance(self);
    return found;
}

static bool expected(const parser *self, const char *what)
{
    size_t line = 1;
    for (const char *c = self->whole.data; c < self->token.data; c++)
        line += *c == '\n';
    return weir_fail(self->schema->err, WEIR_EDATA, "line %zu: expected %s", line, what);
}

static bool expect(parser *self, const char *token)
{
    return take(self, token) || expected(self, token);
}

static bool take_word(parser *self, weir_text *word)
{
    if (self->token.size == 0 || !is_word_character(self->token.data[0]))
        return expected(self, "a name");
    *word = advance(self);
    return true;
}

/* Decimal, octal or hexadecimal. */
static bool take_number(parser *self, int64_t *number)
{
    char digits[24] = "";
    char *end = digits;
    bool negative = take(self, "-");
    if (self->token.size < sizeof digits) {
        memcpy(digits, self->token.data, self->token.size);
        *number = strtoll(digits, &end, 0);
    }
    if (end == digits || *end)
        return expected(self, "a number");
    *number = negative ? -*number : *number;
    advance(self);
    return true;
}

/* Undoes only the escapes that Weir writes: octal ones, and a backslash before the character itself. */
static bool take_string(parser *self, weir_text *string)
{
    weir_text quoted = advance(self);
    char *text = WEIR_NEW(self->schema->arena, char, quoted.size);
    size_t size = 0;
    for (size_t i = 1; text && i + 1 < quoted.size; size++) {
        bool escaped = quoted.data[i] == '\\';
        unsigned code = 0;
        size_t first = i += escaped;
        for (; escaped && i < first + 3 && i + 1 < quoted.size && weir_is_digit(quoted.data[i]); i++)
            code = code * 8 + (unsigned)(quoted.data[i] - '0');
        text[size] = (char)(i > first ? (char)code : quoted.data[i++]);
    }
    *string = (weir_text){text, size};
    return text || weir_fail_memory(self->schema->err);
}

/* Passes the next of `ends` that is outside all brackets. */
static bool skip_to(parser *self, const char *ends)
{
    for (int64_t depth = 0; self->token.size > 0;) {
        char c = advance(self).data[0];
        depth += (c == '{' || c == '[') - (c == '}' || c == ']');
        if (depth <= 0 && c && strchr(ends, c))
            return true;
    }
    return expected(self, "more");
}

/* The part that a field and an enum's value have in common. */
static bool finish_field(parser *self, weir_proto_type *type, weir_proto_field field)
{
    if (!take_word(self, &field.name) || !expect(self, "=") || !take_number(self, &field.number))
        return false;
    for (int64_t depth = take(self, "["); depth > 0 && self->token.size > 0;) {
        weir_text token = advance(self);
        depth += (token.data[0] == '{' || token.data[0] == '[') - (token.data[0] == '}' || token.data[0] == ']');
        if (depth == 1 && weir_text_is(token, "json_name") && take(self, "=") && !take_string(self, &field.json_name))
            return false;
    }
    return expect(self, ";") &&
           (WEIR_PUSH(self->schema->arena, type->fields, field) || weir_fail_memory(self->schema->err));
}

static bool take_type(parser *self, weir_proto_field *field)
{
    if (!take_word(self, &field->type_name))
        return false;
    for (size_t kind = 0; kind < WEIR_COUNT(scalar_names); kind++)
        if (weir_text_is(field->type_name, scalar_names[kind]))
            field->kind = (weir_proto_kind)kind;
    return true;
}

/* The entries' type is not in the text, so an index path does not count it. */
static bool parse_map_types(parser *self, const weir_proto_type *owner, weir_proto_field *field)
{
    weir_proto_field key = {.name = WEIR_TEXT("key"), .number = 1};
    weir_proto_field value = {.name = WEIR_TEXT("value"), .number = 2};
    if (!take_type(self, &key) || !expect(self, ",") || !take_type(self, &value) || !expect(self, ">"))
        return false;
    weir_proto_type *entry = weir_proto_declare(self->schema, owner, WEIR_TEXT("<map>"));
    if (!entry)
        return false;
    entry->is_entry = true;
    *field = (weir_proto_field){.kind = WEIR_PROTO_MESSAGE, .repeated = true, .type = entry};
    return (WEIR_PUSH(self->schema->arena, entry->fields, key) &&
            WEIR_PUSH(self->schema->arena, entry->fields, value)) ||
           weir_fail_memory(self->schema->err);
}

static bool parse_field(parser *self, weir_proto_type *type, size_t oneof)
{
    weir_proto_field field = {.repeated = take(self, "repeated")};
    field.oneof = field.repeated ? 0 : oneof;
    field.nullable = take(self, "optional") || take(self, "required") || oneof || !self->proto3;
    if (sees(self, "group") && !self->proto3)
        return weir_fail(self->schema->err, WEIR_EDATA, "groups are not supported");
    return take_type(self, &field) &&
           (!weir_text_is(field.type_name, "map") || !take(self, "<") || parse_map_types(self, type, &field)) &&
           finish_field(self, type, field);
}

static bool parse_option(parser *self, weir_proto_type *type)
{
    type->is_entry |= take(self, "map_entry") && take(self, "=") && sees(self, "true");
    return skip_to(self, ";");
}

static bool parse_type(parser *self, weir_proto_type *parent);

static bool parse_member(parser *self, weir_proto_type *type, size_t oneof);

static bool parse_body(parser *self, weir_proto_type *type, size_t oneof)
{
    bool ok = expect(self, "{") && (++self->depth <= WEIR_PROTO_MAX_NESTING ||
                                    weir_fail(self->schema->err, WEIR_EDATA, "messages are nested more than %d deep",
                                              WEIR_PROTO_MAX_NESTING));
    while (ok && !take(self, "}"))
        ok = take(self, ";") || parse_member(self, type, oneof);
    self->depth--;
    return ok;
}

static bool parse_member(parser *self, weir_proto_type *type, size_t oneof)
{
    weir_text name;
    if (take(self, "option"))
        return parse_option(self, type);
    if (take(self, "reserved"))
        return skip_to(self, ";");
    if (type->is_enum)
        return finish_field(self, type, (weir_proto_field){.kind = WEIR_PROTO_INT32});
    if (sees(self, "message") || sees(self, "enum"))
        return parse_type(self, type);
    if (take(self, "oneof"))
        return take_word(self, &name) && parse_body(self, type, ++type->oneofs);
    if (take(self, "extensions"))
        return skip_to(self, ";");
    return take(self, "extend") ? skip_to(self, "}") : parse_field(self, type, oneof);
}

static bool parse_type(parser *self, weir_proto_type *parent)
{
    bool is_enum = weir_text_is(advance(self), "enum");
    weir_text name = WEIR_NO_TEXT;
    weir_proto_type *type = take_word(self, &name) ? weir_proto_declare(self->schema, parent, name) : NULL;
    if (!type)
        return false;
    type->is_enum = is_enum;
    return (is_enum || WEIR_PUSH(self->schema->arena, parent->nested, type) || weir_fail_memory(self->schema->err)) &&
           parse_body(self, type, 0);
}

static bool parse_statement(parser *self, weir_proto_type *file)
{
    if (sees(self, "message") || sees(self, "enum"))
        return parse_type(self, file);
    if (take(self, "package"))
        return take_word(self, &file->name) && expect(self, ";");
    if (take(self, "syntax")) {
        self->proto3 = take(self, "=") && weir_text_contains(self->token, "proto3");
        return skip_to(self, ";");
    }
    if (take(self, "import") || take(self, "option") || take(self, "edition"))
        return skip_to(self, ";");
    if (take(self, "service") || take(self, "extend"))
        return skip_to(self, "}");
    return take(self, ";") || expected(self, "a message");
}

bool weir_proto_parse_text(weir_proto_schema *schema, weir_text text, weir_proto_type *file)
{
    weir_text_take_prefix(&text, "\xEF\xBB\xBF");
    parser self = {.schema = schema, .whole = text, .rest = text};
    advance(&self);
    while (self.token.size > 0)
        if (!parse_statement(&self, file))
            return false;
    return true;
}
