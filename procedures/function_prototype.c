#include "procedures/function_prototype.h"

#include "core/scanner.h"

#include <sys/types.h>

#define DELIMITERS "()[],*;/"
#define INTEGER(type) {#type, (type)(-1) < 1 ? WEIR_C_SIGNED : WEIR_C_UNSIGNED, sizeof(type)}

/* The integers that are spelt with keywords are put together in finish_type(). */
static const struct {
    const char *name;
    weir_c_kind kind;
    size_t size;
} named_types[] = {
    {"void", WEIR_C_VOID, 1},
    {"bool", WEIR_C_BOOL, sizeof(bool)},
    {"_Bool", WEIR_C_BOOL, sizeof(bool)},
    {"char", WEIR_C_CHAR, 1},
    {"float", WEIR_C_REAL, sizeof(float)},
    {"double", WEIR_C_REAL, sizeof(double)},
    INTEGER(int),
    INTEGER(int8_t),
    INTEGER(int16_t),
    INTEGER(int32_t),
    INTEGER(int64_t),
    INTEGER(uint8_t),
    INTEGER(uint16_t),
    INTEGER(uint32_t),
    INTEGER(uint64_t),
    INTEGER(size_t),
    INTEGER(ssize_t),
    INTEGER(ptrdiff_t),
    INTEGER(intptr_t),
    INTEGER(uintptr_t),
    INTEGER(intmax_t),
    INTEGER(uintmax_t),
    INTEGER(off_t),
    INTEGER(time_t),
};

static const char *const ignored_words[] = {"extern", "volatile", "restrict", "__restrict", "__restrict__", NULL};

typedef struct {
    weir_c_type type;
    weir_text base, name;
    weir_text bound; /* what stands between brackets */
    int longs, shorts, signeds, unsigneds;
} declarator;

static void skip_comments(weir_scanner *in)
{
    while (weir_scan(in, "/*"))
        while (in->rest.size > 0 && !weir_text_take_prefix(&in->rest, "*/"))
            in->rest = weir_text_from(in->rest, 1);
}

static bool sees_word(weir_scanner *in)
{
    skip_comments(in);
    return in->rest.size > 0 && !strchr(DELIMITERS, in->rest.data[0]);
}

static bool has_type(const declarator *d)
{
    return d->base.data || d->longs + d->shorts + d->signeds + d->unsigneds > 0;
}

static int *counter_of(declarator *d, weir_text word)
{
    return weir_text_is(word, "long")       ? &d->longs
           : weir_text_is(word, "short")    ? &d->shorts
           : weir_text_is(word, "signed")   ? &d->signeds
           : weir_text_is(word, "unsigned") ? &d->unsigneds
                                            : NULL;
}

static bool add_word(weir_scanner *in, weir_text word, declarator *d)
{
    int *counter = d->type.pointer ? NULL : counter_of(d, word);
    if (weir_text_is(word, "const") || weir_text_choice(word, ignored_words) >= 0) {
        /* After the star, it is the pointer that is constant. */
        d->type.constant |= weir_text_is(word, "const") && !d->type.pointer;
        return true;
    }
    if (counter) {
        ++*counter;
        return true;
    }
    for (size_t i = 0; i < WEIR_COUNT(named_types); i++) {
        if (!weir_text_is(word, named_types[i].name))
            continue;
        if (d->base.data || d->type.pointer)
            return weir_fail(in->err, WEIR_EDATA, "a comma seems to be missing before %s", word.data);
        d->base = word;
        d->type.kind = named_types[i].kind;
        d->type.size = named_types[i].size;
        return true;
    }
    if (weir_text_is(word, "..."))
        return weir_fail(in->err, WEIR_EDATA, "a function with a variable number of arguments cannot be called");
    if (!has_type(d))
        return weir_fail(in->err, WEIR_EDATA,
                         "the type %.*s is not supported. If it is a typedef, write what it stands for",
                         WEIR_SHOW(word));
    d->name = word;
    return true;
}

static bool finish_type(weir_scanner *in, declarator *d)
{
    int signs = d->signeds + d->unsigneds;
    int sizes = d->longs + d->shorts;
    bool is_int = !d->base.data || weir_text_is(d->base, "int");
    if (!has_type(d))
        return weir_scan_fail(in, "a type");
    if (d->type.kind == WEIR_C_REAL && d->longs > 0)
        return weir_fail(in->err, WEIR_EDATA, "the type long double is not supported");
    if (signs > 1 || sizes > (d->shorts ? 1 : 2) ||
        (!is_int && (sizes > 0 || (signs > 0 && d->type.kind != WEIR_C_CHAR))))
        return weir_fail(in->err, WEIR_EDATA, "C has no type with that mix of signed, unsigned, short and long");
    if (is_int)
        d->type.size = d->shorts       ? sizeof(short)
                       : d->longs == 2 ? sizeof(long long)
                       : d->longs      ? sizeof(long)
                                       : sizeof(int);
    if (is_int || signs > 0)
        d->type.kind = d->unsigneds ? WEIR_C_UNSIGNED : WEIR_C_SIGNED;
    return true;
}

static bool add_pointer(weir_scanner *in, declarator *d)
{
    if (d->type.pointer)
        return weir_fail(in->err, WEIR_EDATA, "a pointer to a pointer is not supported");
    d->type.pointer = true;
    return true;
}

static bool scan_bound(weir_scanner *in, declarator *d)
{
    weir_text word;
    while (sees_word(in)) {
        if (!weir_scan_name(in, DELIMITERS, "a length", &word))
            return false;
        if (!weir_text_is(word, "static") && weir_text_choice(word, ignored_words) < 0)
            d->bound = word;
    }
    return weir_scan_expect(in, "]");
}

static bool scan_declarator(weir_scanner *in, declarator *d)
{
    *d = (declarator){0};
    while (!d->name.data) {
        weir_text word;
        if (sees_word(in)) {
            if (!weir_scan_name(in, DELIMITERS, "a type", &word) || !add_word(in, word, d))
                return false;
        } else if (!weir_scan(in, "*")) {
            break;
        } else if (!add_pointer(in, d)) {
            return false;
        }
    }
    while (weir_scan(in, "["))
        if (!add_pointer(in, d) || !scan_bound(in, d))
            return false;
    skip_comments(in);
    return finish_type(in, d);
}

static bool is_integer(weir_c_type type)
{
    return type.kind == WEIR_C_SIGNED || type.kind == WEIR_C_UNSIGNED;
}

static bool scan_parameters(weir_scanner *in, weir_prototype *prototype, weir_text *bounds)
{
    if (weir_scan(in, ")"))
        return true;
    do {
        declarator d;
        if (!scan_declarator(in, &d))
            return false;
        if (weir_scan_sees(in, "("))
            return weir_fail(in->err, WEIR_EDATA, "a pointer to a function is not supported");
        if (d.type.kind == WEIR_C_VOID && !d.type.pointer)
            return prototype->count == 0 ? weir_scan_expect(in, ")")
                                         : weir_fail(in->err, WEIR_EDATA, "a parameter cannot be void");
        if (prototype->count == WEIR_MAX_PARAMETERS)
            return weir_fail(in->err, WEIR_EDATA, "a function can have at most %d parameters", WEIR_MAX_PARAMETERS);
        const char *name =
            d.name.data ? d.name.data : weir_arena_printf(in->arena, "argument%zu", prototype->count + 1).data;
        if (!name)
            return weir_fail_memory(in->err);
        for (size_t i = 0; i < prototype->count; i++)
            if (strcmp(prototype->parameters[i].name, name) == 0)
                return weir_fail(in->err, WEIR_EDATA, "two parameters are named %s", name);
        bounds[prototype->count] = d.bound;
        prototype->parameters[prototype->count++] = (weir_parameter){.type = d.type, .name = name};
    } while (weir_scan(in, ","));
    return weir_scan_expect(in, ")");
}

/* The parameter that the brackets name; or, with none, the one after this run of arrays. */
static size_t find_length(const weir_prototype *prototype, size_t array, weir_text bound)
{
    for (size_t at = bound.data ? 0 : array; at < prototype->count; at++) {
        const weir_parameter *other = &prototype->parameters[at];
        if (bound.data ? weir_text_is(bound, other->name) : !other->type.pointer || other->type.kind == WEIR_C_CHAR)
            return at;
    }
    return prototype->count;
}

static bool plan_array(weir_prototype *prototype, size_t index, weir_text bound, weir_error *err)
{
    weir_parameter *array = &prototype->parameters[index];
    int64_t count = 0;
    array->passing = WEIR_PASS_ARRAY;
    if (weir_text_to_integer(bound, &count) && count > 0) {
        array->fixed_count = (size_t)count;
        return true;
    }
    array->length_at = find_length(prototype, index, bound);
    weir_parameter *length = &prototype->parameters[array->length_at];
    if (array->length_at == prototype->count || length->type.pointer || !is_integer(length->type))
        return weir_fail(err, WEIR_EDATA,
                         "%s has no length. Follow it with an integer parameter, or name one in brackets: %s[n]",
                         array->name, array->name);
    length->passing = WEIR_PASS_LENGTH;
    return true;
}

static bool plan_pointer(weir_prototype *prototype, size_t index, weir_text bound, weir_error *err)
{
    weir_parameter *parameter = &prototype->parameters[index];
    weir_c_type type = parameter->type;
    if (type.constant && type.kind == WEIR_C_CHAR && !bound.data) {
        parameter->passing = WEIR_PASS_STRING;
        return true;
    }
    if (type.constant)
        return plan_array(prototype, index, bound, err);
    if (!prototype->result.pointer || index + 1 < prototype->count || !is_integer(type) || type.size < sizeof(int) ||
        bound.data)
        return weir_fail(err, WEIR_EDATA, "the function could write through %s. If it only reads, declare it const",
                         parameter->name);
    parameter->passing = WEIR_PASS_RESULT_LENGTH;
    prototype->result_length = parameter;
    return true;
}

static bool check_result(const weir_prototype *prototype, weir_error *err)
{
    weir_c_type result = prototype->result;
    if (result.kind == WEIR_C_VOID && !result.pointer)
        return weir_fail(err, WEIR_EDATA, "a function that returns void has no value to give Cypher");
    if (result.pointer && result.kind != WEIR_C_CHAR && !prototype->result_length)
        return weir_fail(err, WEIR_EDATA,
                         "the result has no length. The last parameter must receive it: size_t *length");
    return result.pointer || !prototype->freed_by ||
           weir_fail(err, WEIR_EDATA, "the result is no pointer, so it cannot be freed");
}

/* The library's path may hold blanks, so the clause after it is found from the end. */
static bool scan_origin(weir_scanner *in, weir_prototype *prototype)
{
    weir_scan(in, ";");
    if (!weir_scan(in, "from") || in->rest.size == 0 || !weir_is_blank(in->rest.data[0]))
        return weir_scan_fail(in, "\"from\" and a library");
    weir_text library = weir_text_trim(in->rest);
    for (size_t i = library.size; i-- > 1;) {
        weir_scanner clause = {in->whole, weir_text_from(library, i), in->arena, in->err};
        weir_text name;
        if (!weir_is_blank(library.data[i]) || !weir_scan(&clause, "freed ") || !weir_scan(&clause, "by"))
            continue;
        if (!weir_scan_name(&clause, DELIMITERS, "the name of a function", &name) ||
            !(weir_scan_at_end(&clause) || weir_scan_fail(&clause, "nothing more")))
            return false;
        prototype->freed_by = name.data;
        library = weir_text_trim((weir_text){library.data, i});
        break;
    }
    prototype->library = weir_arena_copy(in->arena, library).data;
    return prototype->library || weir_fail_memory(in->err);
}

bool weir_prototype_parse(weir_text declaration, weir_arena *arena, weir_prototype *prototype, weir_error *err)
{
    weir_scanner in = {declaration, declaration, arena, err};
    weir_text bounds[WEIR_MAX_PARAMETERS] = {0};
    declarator head;
    *prototype = (weir_prototype){.parameters = WEIR_NEW(arena, weir_parameter, WEIR_MAX_PARAMETERS)};
    if (!prototype->parameters)
        return weir_fail_memory(err);
    if (!scan_declarator(&in, &head) || !(head.name.data || weir_scan_fail(&in, "the function's name")) ||
        !weir_scan_expect(&in, "(") || !scan_parameters(&in, prototype, bounds) || !scan_origin(&in, prototype))
        return false;
    prototype->symbol = head.name.data;
    prototype->result = head.type;
    for (size_t i = 0; i < prototype->count; i++)
        if (prototype->parameters[i].type.pointer && !plan_pointer(prototype, i, bounds[i], err))
            return false;
    return check_result(prototype, err);
}
