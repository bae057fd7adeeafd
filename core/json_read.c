#include "core/json.h"

#include <jansson.h>
#include <locale.h>
#include <pthread.h>

/* jansson converts numbers in the thread's locale, which the JVM takes from the environment, and aborts under some. */
static locale_t c_locale;
static pthread_once_t c_locale_once = PTHREAD_ONCE_INIT;

static void make_c_locale(void)
{
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* jansson's own limit lets it recurse through more stack than a JVM thread may have left. */
static bool is_too_deep(weir_text text)
{
    int depth = 0;
    bool quoted = false;
    for (size_t i = 0; i < text.size && depth <= WEIR_MAX_DEPTH; i++) {
        char c = text.data[i];
        if (c == '\\')
            i++;
        else if (c == '"')
            quoted = !quoted;
        else if (!quoted)
            depth += (c == '[' || c == '{') - (depth > 0 && (c == ']' || c == '}'));
    }
    return depth > WEIR_MAX_DEPTH;
}

static bool convert(json_t *json, weir_arena *arena, weir_value *value);

static bool convert_object(json_t *json, weir_arena *arena, weir_value *value)
{
    *value = weir_map_of(WEIR_NEW(arena, weir_member, json_object_size(json)), json_object_size(json));
    void *cursor = json_object_iter(json);
    WEIR_EACH (member, value->map) {
        member->name =
            weir_arena_copy(arena, (weir_text){json_object_iter_key(cursor), json_object_iter_key_len(cursor)});
        if (!member->name.data || !convert(json_object_iter_value(cursor), arena, &member->value))
            return false;
        cursor = json_object_iter_next(json, cursor);
    }
    return value->map.items != NULL;
}

static bool convert(json_t *json, weir_arena *arena, weir_value *value)
{
    switch (json_typeof(json)) {
    case JSON_OBJECT:
        return convert_object(json, arena, value);
    case JSON_ARRAY:
        *value = weir_list_of(WEIR_NEW(arena, weir_value, json_array_size(json)), json_array_size(json));
        WEIR_EACH (item, value->list)
            if (!convert(json_array_get(json, (size_t)(item - value->list.items)), arena, item))
                return false;
        return value->list.items != NULL;
    case JSON_STRING:
        *value = weir_string(weir_arena_copy(arena, (weir_text){json_string_value(json), json_string_length(json)}));
        return value->kind == WEIR_STRING;
    case JSON_INTEGER:
        *value = weir_integer(json_integer_value(json));
        return true;
    case JSON_REAL:
        *value = weir_float(json_real_value(json));
        return true;
    default:
        *value = json_is_null(json) ? (weir_value){0} : weir_boolean(json_is_true(json));
        return true;
    }
}

bool weir_json_read(weir_text text, weir_arena *arena, weir_value *value, weir_error *err)
{
    weir_text_take_prefix(&text, "\xEF\xBB\xBF");
    if (text.size > WEIR_MAX_DEPTH && is_too_deep(text))
        return weir_fail(err, WEIR_EDATA, "the JSON is nested more than %d levels deep", WEIR_MAX_DEPTH);
    pthread_once(&c_locale_once, make_c_locale);
    json_error_t problem;
    locale_t callers_locale = uselocale(c_locale);
    json_t *json = json_loadb(text.data ? text.data : "", text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
    uselocale(callers_locale);
    if (!json) {
        /* jansson leaves some failed allocations undescribed. */
        if (problem.text[0] == '\0' || json_error_code(&problem) == json_error_out_of_memory)
            return weir_fail_memory(err);
        const char *quotation = strstr(problem.text, " near ");
        return weir_fail(err, WEIR_EDATA, "not valid JSON at line %d, column %d: %.*s", problem.line, problem.column,
                         (int)(quotation ? (size_t)(quotation - problem.text) : strlen(problem.text)), problem.text);
    }
    bool converted = convert(json, arena, value);
    json_decref(json);
    return converted || weir_fail_memory(err);
}
