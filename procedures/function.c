#include "procedures/function.h"

#include "core/file.h"
#include "core/wire.h"
#include "procedures/function_prototype.h"

#include <dlfcn.h>
#include <ffi.h>
#include <inttypes.h>
#include <link.h>
#include <math.h>
#include <stdlib.h>

#define MAX_RESULT_BYTES (256 * WEIR_MIB)
#define MAX_RESULT_ITEMS (4 * WEIR_MIB)

struct weir_function {
    weir_arena arena;
    weir_prototype prototype;
    void (*code)(void);
    void (*release)(void *);
    ffi_cif interface;
    ffi_type *types[WEIR_MAX_PARAMETERS];
};

/* Any one C value. */
typedef union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float narrow;
    double wide;
    void *pointer;
    ffi_arg widened; /* how libffi returns every smaller integer */
} cell;

static bool is_signed(weir_c_type type)
{
    return type.kind == WEIR_C_SIGNED || (type.kind == WEIR_C_CHAR && CHAR_MIN < 0);
}

static ffi_type *ffi_type_of(weir_c_type type)
{
    static ffi_type *const integers[][2] = {{&ffi_type_uint8, &ffi_type_sint8},
                                            {&ffi_type_uint16, &ffi_type_sint16},
                                            {&ffi_type_uint32, &ffi_type_sint32},
                                            {&ffi_type_uint64, &ffi_type_sint64}};
    if (type.pointer)
        return &ffi_type_pointer;
    if (type.kind == WEIR_C_REAL)
        return type.size == sizeof(float) ? &ffi_type_float : &ffi_type_double;
    return integers[__builtin_ctzl(type.size)][is_signed(type)];
}

static bool find_symbol(void *library, const char *name, void *code_pointer, weir_error *err)
{
    void *address = dlsym(library, name);
    Dl_info info;
    void *entry = NULL;
    if (!address)
        return weir_fail(err, WEIR_EDATA, "the library has no symbol %s", name);
    if (dladdr1(address, &info, &entry, RTLD_DL_SYMENT) && entry &&
        ELF64_ST_TYPE(((const ElfW(Sym) *)entry)->st_info) == STT_OBJECT)
        return weir_fail(err, WEIR_EDATA, "the symbol %s is a variable, not a function", name);
    memcpy(code_pointer, (const void *)&address, sizeof address);
    return true;
}

static bool link_function(weir_function *function, const char *folder, weir_error *err)
{
    const weir_prototype *prototype = &function->prototype;
    bool relative = prototype->library[0] != '/' && strchr(prototype->library, '/');
    weir_path path = weir_path_join(relative ? folder : ".", prototype->library);
    /* An empty name would give the JVM's own symbols. And with lazy binding, a missing one would end the process. */
    if (!path.text[0])
        return weir_fail(err, WEIR_EDATA, "the library's path is too long");
    void *library = dlopen(relative ? path.text : prototype->library, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return weir_fail(err, WEIR_EDATA, "cannot load the library: %s", dlerror());
    /* The C library's free() is not a symbol of a library that never calls it, nor the one that a preload gives. */
    bool plain_free = prototype->freed_by && strcmp(prototype->freed_by, "free") == 0;
    function->release = plain_free ? free : NULL;
    return find_symbol(library, prototype->symbol, (void *)&function->code, err) &&
           (!prototype->freed_by || plain_free ||
            find_symbol(library, prototype->freed_by, (void *)&function->release, err));
}

static bool prepare(weir_function *function, weir_error *err)
{
    const weir_prototype *prototype = &function->prototype;
    for (size_t i = 0; i < prototype->count; i++)
        function->types[i] = ffi_type_of(prototype->parameters[i].type);
    return ffi_prep_cif(&function->interface, FFI_DEFAULT_ABI, (unsigned)prototype->count,
                        ffi_type_of(prototype->result), function->types) == FFI_OK ||
           weir_fail(err, WEIR_EDATA, "libffi cannot call this prototype");
}

weir_function *weir_function_load(weir_text declaration, const char *folder, weir_error *err)
{
    weir_function *function = calloc(1, sizeof *function);
    if (!function) {
        (void)weir_fail_memory(err);
        return NULL;
    }
    if (weir_prototype_parse(declaration, &function->arena, &function->prototype, err) &&
        link_function(function, folder, err) && prepare(function, err))
        return function;
    weir_function_free(function);
    return NULL;
}

void weir_function_free(weir_function *function)
{
    weir_arena_free(&function->arena);
    free(function);
}

/* Cypher has no name for bytes in a signature. It would cut a float to fit an input declared INTEGER,
 * and refuse [0, 1] for a list of FLOAT. */
static const char *cypher_type_of(weir_c_type type, bool is_string, bool is_input)
{
    if (type.pointer && (is_string || weir_c_is_bytes(type)))
        return is_string ? "STRING" : "ANY";
    if (type.kind == WEIR_C_BOOL)
        return type.pointer ? "BOOLEANS" : "BOOLEAN";
    if (is_input && (type.pointer || type.kind != WEIR_C_REAL))
        return type.pointer ? "NUMBERS" : "NUMBER";
    if (type.kind == WEIR_C_REAL)
        return type.pointer ? "FLOATS" : "FLOAT";
    return type.pointer ? "INTEGERS" : "INTEGER";
}

void weir_function_describe(const weir_function *function, weir_buffer *out)
{
    const weir_prototype *prototype = &function->prototype;
    weir_buffer inputs = {0};
    for (const weir_parameter *each = prototype->parameters; each < prototype->parameters + prototype->count; each++)
        if (each->passing < WEIR_PASS_LENGTH)
            weir_put_printf(&inputs, "%s%s:%s", inputs.size ? " " : "", each->name,
                            cypher_type_of(each->type, each->passing == WEIR_PASS_STRING, true));
    weir_put_sized(out, weir_buffer_text(&inputs));
    weir_put_sized(out, weir_text_of(cypher_type_of(prototype->result, prototype->result.kind == WEIR_C_CHAR, false)));
    out->failed |= inputs.failed;
    weir_buffer_free(&inputs);
}

static cell cell_of_bits(uint64_t bits, size_t size)
{
    return size == 1   ? (cell){.u8 = (uint8_t)bits}
           : size == 2 ? (cell){.u16 = (uint16_t)bits}
           : size == 4 ? (cell){.u32 = (uint32_t)bits}
                       : (cell){.u64 = bits};
}

static bool integer_to_c(int64_t value, weir_c_type type, cell *out, weir_error *err)
{
    int64_t highest = (int64_t)(UINT64_MAX >> WEIR_MAX(64 - 8 * type.size + is_signed(type), 1));
    int64_t lowest = is_signed(type) ? -highest - 1 : 0;
    *out = cell_of_bits((uint64_t)value, type.size);
    return (value >= lowest && value <= highest) ||
           weir_fail(err, WEIR_EDATA, "%" PRId64 " does not fit its C type, which holds %" PRId64 " to %" PRId64, value,
                     lowest, highest);
}

static bool wrong_kind(const weir_value *value, const char *wanted, weir_error *err)
{
    return weir_fail(err, WEIR_EDATA, "expected %s, not %s", wanted, weir_kind_name(value->kind));
}

static bool scalar_to_c(const weir_value *value, weir_c_type type, cell *out, weir_error *err)
{
    if (type.kind == WEIR_C_BOOL) {
        out->u8 = weir_is_true(value);
        return value->kind == WEIR_BOOLEAN || wrong_kind(value, "a boolean", err);
    }
    if (value->kind != WEIR_INTEGER && value->kind != WEIR_FLOAT)
        return wrong_kind(value, "a number", err);
    if (type.kind != WEIR_C_REAL && value->kind == WEIR_INTEGER)
        return integer_to_c(value->integer, type, out, err);
    double real = value->kind == WEIR_FLOAT ? value->real : (double)value->integer;
    if (type.kind != WEIR_C_REAL)
        return real >= -0x1p63 && real < 0x1p63 && real == trunc(real)
                   ? integer_to_c((int64_t)real, type, out, err)
                   : weir_fail(err, WEIR_EDATA, "the float is not a whole number that fits its C type");
    *out = type.size == sizeof(float) ? (cell){.narrow = (float)real} : (cell){.wide = real};
    return type.size != sizeof(float) || !isinf(out->narrow) || isinf(real) ||
           weir_fail(err, WEIR_EDATA, "the number is too large for a C float");
}

static bool string_to_c(const weir_value *value, weir_arena *arena, cell *out, weir_error *err)
{
    if (value->kind != WEIR_STRING)
        return wrong_kind(value, "a string", err);
    if (memchr(value->text.data, 0, value->text.size))
        return weir_fail(err, WEIR_EDATA, "a C string cannot hold the character U+0000");
    out->pointer = (void *)weir_arena_copy(arena, value->text).data;
    return out->pointer || weir_fail_memory(err);
}

static bool array_to_c(const weir_value *value, weir_c_type type, weir_arena *arena, cell *out, size_t *count,
                       weir_error *err)
{
    if (weir_c_is_bytes(type) && (value->kind == WEIR_BYTES || value->kind == WEIR_STRING)) {
        /* A copy is aligned, as what a void pointer points to may need to be. */
        out->pointer = (void *)weir_arena_copy(arena, value->text).data;
        *count = value->text.size;
        return out->pointer || weir_fail_memory(err);
    }
    if (value->kind != WEIR_LIST)
        return wrong_kind(value, weir_c_is_bytes(type) ? "bytes, a string or a list" : "a list", err);
    *count = value->list.count;
    char *items = out->pointer = weir_arena_alloc(arena, *count, type.size);
    for (size_t i = 0; items && i < *count; i++) {
        cell item;
        if (!scalar_to_c(&value->list.items[i], type, &item, err))
            return weir_fail_in(err, "item %zu", i);
        memcpy(items + i * type.size, &item, type.size);
    }
    return items || weir_fail_memory(err);
}

/* The arguments of one call. */
typedef struct {
    cell cells[WEIR_MAX_PARAMETERS];
    size_t lengths[WEIR_MAX_PARAMETERS];
    uint32_t lengths_set; /* a bit for each */
    cell result_length;
} frame;

static bool set_length(const weir_prototype *prototype, const weir_parameter *array, size_t count, frame *call,
                       weir_error *err)
{
    size_t at = array->length_at;
    size_t wanted = array->fixed_count ? array->fixed_count : call->lengths_set >> at & 1 ? call->lengths[at] : count;
    if (count != wanted)
        return weir_fail(err, WEIR_EDATA, "its length must be %zu, not %zu", wanted, count);
    if (array->fixed_count)
        return true;
    call->lengths[at] = count;
    call->lengths_set |= 1U << at;
    return integer_to_c((int64_t)count, prototype->parameters[at].type, &call->cells[at], err) ||
           weir_fail_in(err, "its length");
}

static bool pass(const weir_prototype *prototype, size_t index, weir_reader *arguments, weir_arena *arena, frame *call,
                 weir_error *err)
{
    const weir_parameter *parameter = &prototype->parameters[index];
    cell *out = &call->cells[index];
    weir_value value;
    size_t count = 0;
    if (parameter->passing == WEIR_PASS_RESULT_LENGTH)
        out->pointer = &call->result_length;
    if (parameter->passing >= WEIR_PASS_LENGTH)
        return true;
    if (!weir_wire_get(arguments, arena, &value, err))
        return false;
    if (parameter->passing == WEIR_PASS_ARRAY)
        return array_to_c(&value, parameter->type, arena, out, &count, err) &&
               set_length(prototype, parameter, count, call, err);
    return parameter->passing == WEIR_PASS_STRING ? string_to_c(&value, arena, out, err)
                                                  : scalar_to_c(&value, parameter->type, out, err);
}

static bool scalar_from_c(cell in, weir_c_type type, weir_value *value, weir_error *err)
{
    uint64_t bits = type.size == 1 ? in.u8 : type.size == 2 ? in.u16 : type.size == 4 ? in.u32 : in.u64;
    uint64_t sign = is_signed(type) ? (uint64_t)1 << (8 * type.size - 1) : 0;
    if (type.kind == WEIR_C_REAL)
        *value = weir_float(type.size == sizeof(float) ? in.narrow : in.wide);
    else if (type.kind == WEIR_C_BOOL)
        *value = weir_boolean(bits != 0);
    else if (sign || bits <= INT64_MAX)
        *value = weir_integer((int64_t)((bits ^ sign) - sign));
    else
        return weir_fail(err, WEIR_EDATA, "the result %" PRIu64 " is too large for a Cypher integer", bits);
    return true;
}

static bool list_from_c(const char *items, size_t count, weir_c_type type, weir_arena *arena, weir_value *result,
                        weir_error *err)
{
    *result = weir_list_of(WEIR_NEW(arena, weir_value, count), count);
    for (size_t i = 0; result->list.items && i < count; i++) {
        cell item = {0};
        memcpy(&item, items + i * type.size, type.size);
        if (!scalar_from_c(item, type, &result->list.items[i], err))
            return false;
    }
    return result->list.items || weir_fail_memory(err);
}

static bool pointer_from_c(const weir_prototype *prototype, const char *items, cell length, weir_arena *arena,
                           weir_value *result, weir_error *err)
{
    weir_c_type type = prototype->result;
    size_t limit = weir_c_is_bytes(type) ? MAX_RESULT_BYTES : MAX_RESULT_ITEMS;
    weir_value count = weir_integer(prototype->result_length ? 0 : (int64_t)strnlen(items, limit + 1));
    if (prototype->result_length && !scalar_from_c(length, prototype->result_length->type, &count, err))
        return false;
    if ((uint64_t)count.integer > limit)
        return weir_fail(err, WEIR_EDATA, "the result's length is %" PRId64 ", and must be from 0 to %zu",
                         count.integer, limit);
    if (!weir_c_is_bytes(type))
        return list_from_c(items, (size_t)count.integer, type, arena, result, err);
    weir_text copy = weir_arena_copy(arena, (weir_text){items, (size_t)count.integer});
    *result = type.kind == WEIR_C_CHAR ? weir_string(copy) : weir_bytes(copy);
    return (copy.data || weir_fail_memory(err)) && (type.kind != WEIR_C_CHAR || weir_text_is_utf8(copy) ||
                                                    weir_fail(err, WEIR_EDATA, "the result is not UTF-8"));
}

bool weir_function_call(const weir_function *function, weir_text arguments, weir_arena *arena, weir_value *result,
                        weir_error *err)
{
    const weir_prototype *prototype = &function->prototype;
    weir_c_type type = prototype->result;
    weir_reader reader = {.rest = arguments};
    void *addresses[WEIR_MAX_PARAMETERS];
    frame call;
    call.lengths_set = 0;
    call.result_length.u64 = 0;
    for (size_t i = 0; i < prototype->count; i++) {
        addresses[i] = &call.cells[i];
        if (!pass(prototype, i, &reader, arena, &call, err))
            return weir_fail_in(err, "%s", prototype->parameters[i].name);
    }
    cell returned = {.u64 = 0};
    ffi_call((ffi_cif *)&function->interface, function->code, &returned, addresses);
    if (!type.pointer) {
        bool widened = type.kind != WEIR_C_REAL && type.size < sizeof(ffi_arg);
        return scalar_from_c(widened ? cell_of_bits(returned.widened, type.size) : returned, type, result, err);
    }
    *result = (weir_value){0};
    if (!returned.pointer)
        return true;
    bool ok = pointer_from_c(prototype, returned.pointer, call.result_length, arena, result, err);
    if (function->release)
        function->release(returned.pointer);
    return ok;
}
