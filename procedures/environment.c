#include "procedures/environment.h"

#include "core/file.h"

#include <stdlib.h>

/* "_" stands for ".", "__" for "_" and "___" for "-". */
static weir_text key_of(weir_text name, weir_arena *arena)
{
    char *key = WEIR_NEW(arena, char, name.size + 1);
    size_t size = 0;
    while (key && name.size > 0) {
        if (weir_text_take_prefix(&name, "___")) {
            key[size++] = '-';
        } else if (weir_text_take_prefix(&name, "__")) {
            key[size++] = '_';
        } else {
            key[size++] = (char)(name.data[0] == '_' ? '.' : name.data[0]);
            name = weir_text_from(name, 1);
        }
    }
    return (weir_text){key, size};
}

static bool is_ours(weir_text key)
{
    return weir_text_take_prefix(&key, "streams.") || weir_text_take_prefix(&key, "kafka.");
}

static bool read_variable(const char *variable, const char *prefix, weir_arena *arena, weir_properties *properties)
{
    weir_text value = weir_text_of(variable);
    weir_text name;
    weir_text_split(&value, '=', &name);
    weir_text rest = name;
    if (!value.data || !weir_text_take_prefix(&rest, prefix))
        return true;
    weir_property property = {key_of(rest, arena), weir_arena_copy(arena, weir_text_trim(value)),
                              weir_arena_printf(arena, "the variable %.*s", WEIR_ALL(name)).data, WEIR_NO_TEXT};
    return property.key.data && property.value.data && property.origin &&
           (!is_ours(property.key) || weir_properties_find(properties, property.key) ||
            WEIR_PUSH(arena, *properties, property));
}

bool weir_environment_read(char *const *variables, weir_arena *arena, weir_properties *properties, weir_error *err)
{
    static const char *const prefixes[] = {"WEIR_", "NEO4J_"};
    for (size_t i = 0; i < WEIR_COUNT(prefixes); i++)
        for (char *const *variable = variables; *variable; variable++)
            if (!read_variable(*variable, prefixes[i], arena, properties))
                return weir_fail_memory(err);
    return true;
}

static bool cut_reference(const weir_property *property, const char *opening, weir_text *name)
{
    weir_text key = property->key;
    *name = property->value;
    return weir_text_take_prefix(&key, "kafka.") && weir_text_take_prefix(name, opening) &&
           weir_text_take_suffix(name, "}");
}

bool weir_is_reference(const weir_property *property)
{
    weir_text name;
    return cut_reference(property, "${env:", &name) || cut_reference(property, "${file:", &name);
}

static bool resolve(weir_property *property, weir_arena *arena, weir_error *err)
{
    weir_text name;
    bool from_file = cut_reference(property, "${file:", &name);
    if (!from_file && !cut_reference(property, "${env:", &name))
        return true;
    name = weir_arena_copy(arena, weir_text_trim(name));
    if (!name.data)
        return weir_fail_memory(err);
    weir_buffer file = {0};
    bool ok = from_file ? weir_file_read(name.data, WEIR_MIB, &file, err)
                        : getenv(name.data) || weir_fail(err, WEIR_EDATA, "the variable %s is not set", name.data);
    weir_text content = from_file ? weir_buffer_text(&file) : weir_text_of(getenv(name.data));
    weir_text_take_prefix(&content, "\xEF\xBB\xBF");
    property->value = weir_arena_copy(arena, weir_text_trim(content));
    weir_buffer_free(&file);
    return ok && (property->value.data || weir_fail_memory(err));
}

bool weir_references_resolve(const weir_properties *properties, weir_arena *arena, weir_properties *resolved,
                             weir_error *err)
{
    WEIR_EACH (property, *properties) {
        if (!WEIR_PUSH(arena, *resolved, *property))
            return weir_fail_memory(err);
        if (!resolve(&resolved->items[resolved->count - 1], arena, err))
            return weir_fail_in(err, "%s: %s", property->origin, property->key.data);
    }
    return true;
}
